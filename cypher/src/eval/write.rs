//! CREATE, SET, REMOVE, DELETE and FOREACH.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use gdbfuzz_graph::{Id, IndexKind, Properties, Value};
use itertools::Itertools;

use super::access::Place;
use super::compare::identical;
use super::element::DELETED;
use super::store::check_unique;
use super::table::check_tables;
use super::val::{Entries, Order, Trail, Val};
use super::{Due, Eval, Row, Run, get, unsupported, wrong_type};
use crate::ast::*;
use crate::{Departure, Type};

impl<'q> Run<'q> {
    pub(super) fn update(
        &mut self,
        clause: &'q Clause,
        mut rows: Vec<Row<'q>>,
    ) -> Eval<Vec<Row<'q>>> {
        match clause {
            Clause::Create(patterns) => self.in_turns(&mut rows, patterns, Self::create)?,
            Clause::Merge { .. } => rows = self.merge(clause, rows)?,
            Clause::Set(items) => self.set_all(items, &mut rows)?,
            Clause::Remove(items) => self.in_turns(&mut rows, items, Self::remove)?,
            Clause::Delete { detach, targets } => self.delete(*detach, targets, &mut rows)?,
            Clause::Foreach { variable, list, body } => {
                self.in_turns(&mut rows, std::slice::from_ref(list), |run, list, row| {
                    run.foreach(variable, list, body, row)
                })?
            }
            _ => return unsupported("this clause"),
        }
        if self.indexes.iter().any(|index| index.kind == IndexKind::Unique) {
            // Inside a FOREACH or a CALL, this is done for each row.
            self.spend(self.graph.nodes.len() + self.graph.relationships.len())?;
        }
        // An engine may check a constraint at once, though a later clause mends it.
        self.open.may_fail |= self.check_constraints().is_err();
        Ok(rows)
    }

    fn check_constraints(&self) -> Eval<()> {
        check_tables(&self.graph, self.tables)?;
        self.indexes.iter().try_for_each(|index| check_unique(&self.graph, index))
    }

    /// What must hold at the end of a statement.
    pub(super) fn commit(&self) -> Eval<()> {
        let is_deleted = |node| self.deleted.nodes.contains_key(&node);
        if self
            .graph
            .relationships
            .values()
            .any(|each| is_deleted(each.start) || is_deleted(each.end))
        {
            return Due::ConnectedNode.raise();
        }
        self.check_constraints()
    }

    /// Engines differ on whether an item of a clause sees what an earlier one wrote, so each item
    /// of each row is a turn of its own.
    fn in_turns<T>(
        &mut self,
        rows: &mut [Row<'q>],
        items: &'q [T],
        apply: impl Fn(&mut Self, &'q T, &mut Row<'q>) -> Eval<()>,
    ) -> Eval<()> {
        self.watched(true, |run| {
            for row in rows {
                for item in items {
                    run.next_turn();
                    apply(run, item, row)?;
                }
            }
            Ok(())
        })
    }

    fn foreach(
        &mut self,
        variable: &'q str,
        list: &'q Expr,
        body: &'q [Clause],
        row: &mut Row<'q>,
    ) -> Eval<()> {
        let Some((items, order)) = self.items(list, row)? else { return Ok(()) };
        // The items reach the body as rows, and a clause that gathers its rows may pass them on in any order.
        let may_gather = body.iter().any(|it| !matches!(it, Clause::Set(_) | Clause::Remove(_)));
        let are_alike = items.iter().tuple_windows().all(|(one, next)| identical(one, next));
        let is_unordered = order == Order::Any || (may_gather && !are_alike);
        self.watched(true, |run| {
            for item in items.iter() {
                if is_unordered {
                    run.next_turn();
                }
                let inner = row.iter().cloned().chain([(variable, item.clone())]).collect();
                run.clauses(body, inner, &Row::new())?;
            }
            Ok(())
        })
    }

    pub(super) fn create(&mut self, pattern: &'q Pattern, row: &mut Row<'q>) -> Eval<()> {
        let nodes: Vec<Id> =
            pattern.nodes().map(|node| self.create_node(node, row)).try_collect()?;
        let mut relationships = Vec::new();
        for (hop, ends) in pattern.hops.iter().zip(nodes.windows(2)) {
            let Segment::Relationship(link) = &hop.segment else {
                return unsupported("creating this relationship");
            };
            let types = self.resolved(link.types.as_ref(), row)?;
            let Some(LabelExpr::Name(kind)) = types.as_deref() else {
                return unsupported("creating this relationship");
            };
            let (start, end) = match link.direction {
                Direction::Left => (ends[1], ends[0]),
                Direction::Right | Direction::Either => (ends[0], ends[1]),
            };
            if link.direction == Direction::Either && start != end {
                self.undetermined("MERGE creates a relationship with no direction");
            }
            let properties = self.new_properties(link.properties.as_ref(), row)?;
            let properties = self.new_row(kind, properties)?;
            let id = self.graph.to_mut().add_relationship(start, kind.clone(), end, properties).id;
            for (node, kind) in [start, end].into_iter().cartesian_product([None, Some(kind)]) {
                self.note_new(Place::Links(node, kind.cloned()));
            }
            row.extend(link.variable.as_deref().map(|name| (name, Val::Rel(id))));
            relationships.push(id);
        }
        if let Some(name) = &pattern.variable {
            row.push((name, Val::Path(Rc::new(Trail { nodes, relationships }))));
        }
        Ok(())
    }

    fn create_node(&mut self, node: &'q NodePattern, row: &mut Row<'q>) -> Eval<Id> {
        self.spend(1 + row.len() / 64)?;
        match node.variable.as_ref().and_then(|name| get(row, name)).map(|it| self.revealed(it)) {
            Some(Val::Node(id)) => return self.node(id).map(|node| node.id),
            Some(other) => return wrong_type("a node", &other),
            None => {}
        }
        let labels = self.resolved(node.labels.as_ref(), row)?;
        let labels = labels.as_deref().and_then(LabelExpr::conjunction).unwrap_or_default();
        let labels: BTreeSet<String> = labels.into_iter().map(String::from).collect();
        let properties = self.new_properties(node.properties.as_ref(), row)?;
        let properties = self.new_row(labels.first().map_or("", String::as_str), properties)?;
        for label in labels.iter().cloned().map(Some).chain([None]) {
            self.note_new(Place::Nodes(label));
        }
        let id = self.graph.to_mut().add_node(labels, properties).id;
        row.extend(node.variable.as_deref().map(|name| (name, Val::Node(id))));
        Ok(id)
    }

    pub(super) fn given_entries(
        &mut self,
        map: Option<&'q Expr>,
        row: &mut Row<'q>,
    ) -> Eval<Entries> {
        let Some(map) = map else { return Ok(Entries::new()) };
        let map = self.eval(map, row)?;
        self.entries(&map)
    }

    /// The nulls are still among them, since a null that is given overrides a default.
    fn new_properties(&mut self, map: Option<&'q Expr>, row: &mut Row<'q>) -> Eval<Properties> {
        let entries = self.given_entries(map, row)?.into_iter();
        entries.map(|(key, value)| Ok((key, self.storable(&value)?))).collect()
    }

    fn storable(&mut self, value: &Val) -> Eval<Value> {
        let is_simple = |value: &Val| {
            matches!(
                value.plain(),
                Val::Bool(_) | Val::Int(_) | Val::Float(_) | Val::Str(_) | Val::Atom(_)
            )
        };
        match value {
            // The type of the column has been checked, and a list in one may hold null.
            _ if self.dialect.declares_tables() => {}
            Val::List(items, _) if items.iter().all(is_simple) => {
                if !items.iter().map(Val::type_of).all_equal() {
                    if !value.is(Type::NUMBER.list()) {
                        return wrong_type("a list of one type", value);
                    }
                    self.undetermined(
                        "an engine may store a list of integers and floats as floats",
                    );
                }
            }
            _ if value.is_null() || is_simple(value) => {}
            _ => return wrong_type("a value that a property can hold", value),
        }
        if !value.is_certain() {
            self.undetermined("an unordered list or an open number is stored");
        }
        self.exported(value)
    }

    pub(super) fn set_all(&mut self, items: &'q [SetItem], rows: &mut [Row<'q>]) -> Eval<()> {
        self.in_turns(rows, items, Self::set)
    }

    fn set(&mut self, item: &'q SetItem, row: &mut Row<'q>) -> Eval<()> {
        match item {
            SetItem::Property { target, key, value } => {
                let target = self.eval(target, row)?;
                let Some(id) = self.writable(&target)? else { return Ok(()) };
                let value = self.eval(value, row)?;
                self.set_property(id, key, &value)
            }
            SetItem::Replace { variable, value } | SetItem::Update { variable, value } => {
                let target = self.variable(variable, row)?;
                let Some(id) = self.writable(&target)? else { return Ok(()) };
                let mut entries = self.given_entries(Some(value), row)?;
                if let SetItem::Replace { .. } = item {
                    for key in self.entries(&target)?.into_keys() {
                        entries.entry(key).or_insert(Val::Null);
                    }
                }
                entries.iter().try_for_each(|(key, value)| self.set_property(id, key, value))
            }
            SetItem::Labels { variable, labels } => self.set_labels(variable, labels, true, row),
            SetItem::DynamicLabels { variable, names } => {
                let labels = self.names(names, row)?;
                self.set_labels(variable, &labels, true, row)
            }
        }
    }

    fn remove(&mut self, item: &'q RemoveItem, row: &mut Row<'q>) -> Eval<()> {
        match item {
            RemoveItem::Property { target, key } => {
                let target = self.eval(target, row)?;
                self.writable(&target)?.map_or(Ok(()), |id| self.set_property(id, key, &Val::Null))
            }
            RemoveItem::DynamicLabels { variable, names } => {
                let labels = self.names(names, row)?;
                self.set_labels(variable, &labels, false, row)
            }
            RemoveItem::Labels { variable, labels } => {
                self.set_labels(variable, labels, false, row)
            }
        }
    }

    /// The element to write to. A write to null does nothing.
    fn writable(&mut self, target: &Val) -> Eval<Option<Id>> {
        match *target {
            Val::Null => Ok(None),
            Val::Node(id) | Val::Rel(id) => {
                self.note_read(|| Place::Element(id));
                if self.stored(id).is_none() {
                    self.undetermined(DELETED);
                }
                Ok(self.stored(id).map(|_| id))
            }
            _ => wrong_type("a node or relationship", target),
        }
    }

    fn set_property(&mut self, id: Id, key: &str, value: &Val) -> Eval<()> {
        let value = self.storable(value)?;
        let label = self.graph.nodes.get(&id).and_then(|node| node.labels.first());
        let table = label.or_else(|| Some(&self.graph.relationships.get(&id)?.kind));
        let value = self.fitted(table.map_or("", String::as_str), key, value)?;
        let graph = self.graph.to_mut();
        let properties = match (graph.nodes.get_mut(&id), graph.relationships.get_mut(&id)) {
            (Some(node), _) => &mut Arc::make_mut(node).properties,
            (_, Some(relationship)) => &mut Arc::make_mut(relationship).properties,
            (None, None) => return Ok(()),
        };
        let old = match value.is_null() {
            true => properties.remove(key),
            false => properties.insert(key.into(), value.clone()),
        };
        let changed = old.unwrap_or(Value::Null) != value;
        self.note_write(Place::Property(id, Some(key.into())), Some(&value), changed);
        self.note_write(Place::Property(id, None), None, changed);
        Ok(())
    }

    fn set_labels(
        &mut self,
        variable: &str,
        labels: &[String],
        present: bool,
        row: &Row,
    ) -> Eval<()> {
        let target = self.variable(variable, row)?;
        let Some(id) = self.writable(&target)? else { return Ok(()) };
        for label in labels {
            let Some(node) = self.graph.to_mut().nodes.get_mut(&id) else {
                return wrong_type("a node", &target);
            };
            let own = &mut Arc::make_mut(node).labels;
            let changed = if present { own.insert(label.clone()) } else { own.remove(label) };
            self.note_write(Place::Label(id, Some(label.clone())), Some(&present.into()), changed);
            self.note_write(Place::Label(id, None), None, changed);
            self.note_write(Place::Nodes(Some(label.clone())), None, changed);
        }
        Ok(())
    }

    fn delete(&mut self, detach: bool, targets: &'q [Expr], rows: &mut [Row<'q>]) -> Eval<()> {
        let (mut nodes, mut relationships) = (BTreeSet::new(), BTreeSet::new());
        for row in rows {
            for target in self.eval_all(targets, row)? {
                match target {
                    Val::Null => {}
                    Val::Node(id) => nodes.extend([id]),
                    Val::Rel(id) => relationships.extend([id]),
                    Val::Path(trail) => {
                        nodes.extend(&trail.nodes);
                        relationships.extend(&trail.relationships);
                    }
                    other => return wrong_type("a node, relationship or path", &other),
                }
            }
        }
        self.spend(self.graph.relationships.len() / 8)?;
        let attached = (self.graph.relationships.values())
            .filter(|each| nodes.contains(&each.start) || nodes.contains(&each.end));
        let attached: BTreeSet<Id> = attached.map(|each| each.id).collect();
        if detach || self.departs(Departure::DeleteDetaches) {
            relationships.extend(attached);
        } else {
            // An engine may refuse at once, though a later clause deletes the relationships.
            self.open.may_fail |= !attached.is_subset(&relationships);
        }
        for id in relationships {
            let Some(gone) = self.graph.to_mut().relationships.remove(&id) else { continue };
            for (node, kind) in
                [gone.start, gone.end].into_iter().cartesian_product([None, Some(&gone.kind)])
            {
                self.note_write(Place::Links(node, kind.cloned()), None, true);
            }
            self.note_write(Place::Element(id), None, true);
            self.deleted.relationships.insert(id, gone);
        }
        for id in nodes {
            let Some(gone) = self.graph.to_mut().nodes.remove(&id) else { continue };
            for label in gone.labels.iter().cloned().map(Some).chain([None]) {
                self.note_write(Place::Nodes(label), None, true);
            }
            self.note_write(Place::Element(id), None, true);
            self.deleted.nodes.insert(id, gone);
        }
        Ok(())
    }
}
