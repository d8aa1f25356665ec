//! Queries that change the graph.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Feature, Kind, Type};
use gdbfuzz_graph::{Entity, KEY};

use super::{Builder, Variable};
use crate::cypher::{Meaning, W};

/// The keys of new elements lie above those of the loaded ones.
const NEW_KEYS: (i64, i64) = (200, 999);

impl Builder<'_> {
    /// Sets a property of some nodes, by way of the engine's own functions.
    pub(super) fn foreign_write(&mut self) -> Option<Query> {
        let label = self.random.pick(&self.schema.labels);
        let (scan, target) = self.scan(Entity::Node, Some(label));
        let scan = self.add_filter(&[], scan.clone()).unwrap_or(scan);
        let key = self.key()?;
        let value = self.call(key.of, 2)?;
        Some(Query::of(vec![
            scan,
            Clause::Set(vec![SetItem::Property { target, key: key.name, value }]),
        ]))
    }

    /// Fills a table of nodes from the rows of a query.
    fn copy_query(&mut self) -> Option<Query> {
        let mut clauses = Vec::new();
        self.grow(&mut clauses, Self::step);
        let copy = |it: &mut Self, _: &[Clause]| {
            let number = it
                .leaf(Type::INTEGER)?
                .binary(BinaryOp::Add, Expr::of(it.random.between(NEW_KEYS.0, NEW_KEYS.1)));
            let others = (0..it.random.count(0, 2)).filter_map(|_| it.assignment());
            let entries = [(KEY.to_string(), number)].into_iter().chain(others).collect();
            let labels = Some(LabelExpr::Name(it.random.pick(&it.schema.labels)));
            let node = NodePattern {
                labels,
                properties: Some(Expr::Map(entries)),
                ..NodePattern::default()
            };
            Some(Clause::Create(vec![Pattern { is_copied: true, ..Pattern::of(node) }]))
        };
        self.grow(&mut clauses, copy).then(|| Query::of(clauses))
    }

    pub(super) fn write_query(&mut self) -> Option<Query> {
        if self.maybe(Feature::CopySubquery, W::WriteIsCopy) {
            return self.copy_query();
        }
        let upserts = self.dialect.has(Feature::Unwind) && self.maybe(Feature::Merge, W::Upsert);
        let mut clauses = if upserts { self.upsert()? } else { self.first_update()? };
        if self.random.chance(W::SecondUpdate) || self.is_long {
            self.grow(&mut clauses, |it, _| it.update(true));
        }
        self.read_on(&mut clauses);
        let must_return = !clauses.last().is_some_and(Clause::is_update);
        if self.maybe(Feature::Finish, W::Finish) {
            clauses.push(Clause::Finish);
            return Some(Query::of(clauses));
        }
        let returns = must_return || self.random.chance(W::ReturnAfterWrite);
        if returns && !self.grow(&mut clauses, |it, _| it.return_clause()) {
            return None;
        }
        Some(Query::of(clauses))
    }

    fn first_update(&mut self) -> Option<Vec<Clause>> {
        let mut clauses = self.opening();
        for _ in 0..self.random.pick(&[0, 1, 1, 1, 1, 2]) + usize::from(self.is_long) {
            self.grow(&mut clauses, Self::step);
        }
        self.maybe_collect_and_unwind(&mut clauses);
        self.grow(&mut clauses, |it, _| it.update(true)).then_some(clauses)
    }

    /// Sometimes reads after the writes, and writes again. A CALL that writes needs no WITH first.
    fn read_on(&mut self, clauses: &mut Vec<Clause>) {
        let goes_straight_on = matches!(clauses.last(), Some(Clause::Call { .. }))
            && self.random.chance(W::ReadStraightAfterCall);
        if !(goes_straight_on
            || self.maybe(Feature::With, W::ReadAfterWrite)
                && self.grow(clauses, |it, _| it.with_clause()))
        {
            return;
        }
        for _ in 0..self.random.pick(&[1, 1, 2, 3]) {
            if !self.dead && self.maybe(Feature::DeadPart, W::DeadClauseAfterWrite) {
                self.dead = true;
                self.grow(clauses, Self::dead_clause);
            } else {
                self.grow(clauses, Self::step);
            }
        }
        if self.random.chance(W::WriteAfterRead) {
            self.grow(clauses, |it, _| it.update(true));
        }
    }

    /// `may_call` is false inside a FOREACH, which takes only updates.
    pub(super) fn update(&mut self, may_call: bool) -> Option<Clause> {
        // Some update is always on, or a write could not be made at all.
        let weight =
            |feature, share| u32::from(self.dialect.has(feature)) + self.weight(feature, share);
        self.one_of(&[
            (weight(Feature::Create, W::Create), &|it| {
                Some(Clause::Create(vec![it.new_pattern(false)?]))
            }),
            (self.weight(Feature::Merge, W::Merge), &|it| {
                it.merging = true;
                let merge = it.merge();
                it.merging = false;
                merge
            }),
            (weight(Feature::Set, W::Set), &|it| {
                let items = (0..it.random.pick(&[1, 1, 2])).map(|_| it.set_item());
                Some(Clause::Set(items.collect::<Option<_>>()?))
            }),
            (self.weight(Feature::Remove, W::Remove), &Self::remove),
            (self.weight(Feature::Delete, W::Delete), &Self::delete),
            (self.weight(Feature::Foreach, W::Foreach), &Self::foreach),
            (if may_call { self.call_weight(W::WritingCall) } else { 0 }, &Self::writing_call),
        ])
    }

    pub(super) fn new_pattern(&mut self, merging: bool) -> Option<Pattern> {
        let outer = self.scope.clone();
        if !self.maybe(Feature::Hop, W::NewRelationship) {
            return Some(Pattern::of(self.new_node(&outer, merging)));
        }
        let end = |it: &mut Self| match it.variable(Type::NODE) {
            Some(bound) if it.random.chance(W::NewRelationshipAtBoundNode) => {
                NodePattern::named(&bound.name)
            }
            _ => it.new_node(&outer, merging),
        };
        let (start, other) = (end(self), end(self));
        let link = RelationshipPattern {
            direction: self.random.pick(&[Direction::Right, Direction::Left]),
            types: self
                .dynamic_name(Entity::Relationship)
                .or_else(|| Some(LabelExpr::Name(self.random.pick(&self.schema.types)))),
            properties: self.new_properties(&outer, merging),
            variable: self
                .random
                .chance(W::NamedNewRelationship)
                .then(|| self.declare(Type::RELATIONSHIP)),
            ..RelationshipPattern::default()
        };
        Some(Pattern::of(start).then(link, other))
    }

    fn new_node(&mut self, outer: &[Variable], merging: bool) -> NodePattern {
        let count = self.random.pick(&[0, 1, 1, 1, if self.label_expressions { 1 } else { 2 }]);
        let count = if self.has_tables() { 1 } else { count };
        NodePattern {
            labels: self
                .dynamic_name(Entity::Node)
                .or_else(|| LabelExpr::all(self.random.some(&self.schema.labels, count))),
            properties: self.new_properties(outer, merging),
            variable: (merging || self.random.chance(W::NamedNewNode)).then(|| self.declare_node()),
            filter: None,
        }
    }

    fn new_properties(&mut self, outer: &[Variable], merging: bool) -> Option<Expr> {
        let mut entries = Vec::new();
        if self.has_tables() {
            entries.push((KEY.to_string(), self.primary_key(outer)));
        } else if self.random.chance(if merging { W::KeyInMerge } else { W::KeyInCreate }) {
            entries.push((KEY.to_string(), Expr::of(self.random.between(NEW_KEYS.0, NEW_KEYS.1))));
        }
        if self.random.chance(W::PropertyOnNewElement) {
            entries.extend(self.scoped(|it| {
                it.scope = outer.to_vec();
                it.assignment()
            }));
        }
        (!entries.is_empty()).then_some(Expr::Map(entries))
    }

    /// The key is new, or one that may be taken or freed, or different for each row.
    fn primary_key(&mut self, outer: &[Variable]) -> Expr {
        let new = Expr::of(self.random.between(NEW_KEYS.0, NEW_KEYS.1));
        let element = self.random.choose(outer).filter(|variable| variable.is_element());
        match element {
            _ if self.random.chance(W::TakenPrimaryKey) => Expr::of(self.random.between(0, 12)),
            Some(element) if self.maybe(Feature::Arithmetic, W::PrimaryKeyForEachRow) => {
                element.expr().property(KEY).binary(BinaryOp::Add, new)
            }
            _ => new,
        }
    }

    /// A key, and a value of its type.
    pub(super) fn assignment(&mut self) -> Option<(String, Expr)> {
        let key = self.key()?;
        let depth = if key.of.kind == Kind::Any { 0 } else { self.random.pick(&[0, 0, 1, 2]) };
        Some((key.name, self.expr(key.of, depth)))
    }

    fn merge(&mut self) -> Option<Clause> {
        let pattern = self.new_pattern(true)?;
        let [on_create, on_match] = [(); 2].map(|()| {
            Vec::from_iter(self.random.chance(W::MergeAction).then(|| self.set_item()).flatten())
        });
        Some(Clause::Merge { pattern, on_create, on_match })
    }

    fn set_item(&mut self) -> Option<SetItem> {
        let element = self.variable_where(Variable::is_element)?;
        let (variable, (key, value)) = (element.name.clone(), self.assignment()?);
        // Setting null removes the key.
        let value = if self.random.chance(W::SetNull) { Expr::NULL } else { value };
        Some(match self.random.count(1, 10) {
            _ if self.has_tables() => SetItem::Property { target: element.expr(), key, value },
            1 | 2 if element.of == Type::NODE => match self.dynamic_name(Entity::Node) {
                Some(LabelExpr::Dynamic { names, .. }) => {
                    SetItem::DynamicLabels { variable, names: *names }
                }
                _ => SetItem::Labels {
                    variable,
                    labels: vec![self.random.pick(&self.schema.labels)],
                },
            },
            3 | 5 if self.on(Feature::Map) => {
                SetItem::Update { variable, value: Expr::Map(vec![(key, value)]) }
            }
            4 if self.on(Feature::Map) => {
                let entries = vec![(KEY.into(), element.expr().property(KEY)), (key, value)];
                SetItem::Replace { variable, value: Expr::Map(entries) }
            }
            6 | 7 if self.on(Feature::Map) || self.on(Feature::Function) => {
                let value = self.properties_to_set(&element, key)?;
                match self.random.count(0, 2) {
                    0 => SetItem::Replace { variable, value },
                    _ => SetItem::Update { variable, value },
                }
            }
            _ => SetItem::Property { target: element.expr(), key, value },
        })
    }

    /// A whole map that a client sends, or all that another element has.
    fn properties_to_set(&mut self, target: &Variable, key: String) -> Option<Expr> {
        let other = self.variable_where(|it| it.is_element() && it.name != target.name);
        let Some(other) = other.filter(|_| self.random.chance(W::SetFromElement)) else {
            let keys = vec![key, self.key()?.name];
            return Some(self.drawn(Meaning::Properties(keys)));
        };
        // Cypher 25 takes only a map here.
        let is_bare = self.schema.features.is_disjoint(&self.dialect.prefixed.features)
            && self.random.count(0, 1) == 0;
        Some(if is_bare { other.expr() } else { Expr::call("properties", [other.expr()]) })
    }

    fn remove(&mut self) -> Option<Clause> {
        let element = self.variable_where(Variable::is_element)?;
        let item = if element.of == Type::NODE && self.random.chance(W::RemoveLabel) {
            let (variable, labels) = (element.name, vec![self.random.pick(&self.schema.labels)]);
            match self.dynamic_name(Entity::Node) {
                Some(LabelExpr::Dynamic { names, .. }) => {
                    RemoveItem::DynamicLabels { variable, names: *names }
                }
                _ => RemoveItem::Labels { variable, labels },
            }
        } else {
            RemoveItem::Property { target: element.expr(), key: self.key()?.name }
        };
        Some(Clause::Remove(vec![item]))
    }

    fn delete(&mut self) -> Option<Clause> {
        let target = self.variable_where(|it| it.is_element() || it.of == Type::PATH)?;
        // Any element in scope may be the deleted one, and engines differ on reading that.
        self.scope.retain(|variable| variable.of.kind.is_plain());
        let detach = target.of != Type::RELATIONSHIP && self.random.chance(W::DetachDelete);
        Some(Clause::Delete { detach, targets: vec![target.expr()] })
    }

    fn foreach(&mut self) -> Option<Clause> {
        // Not every engine lets a query begin with it.
        self.scope.first()?;
        let of = self.item_type();
        let list = self.list(of, 1)?;
        self.nested(|it| {
            let variable = it.declare(of);
            Some(Clause::Foreach { variable, list, body: vec![it.update(false)?] })
        })
    }

    fn writing_call(&mut self) -> Option<Clause> {
        let (imports, imported, opening) = self.imports();
        let clauses = self.nested(|it| {
            it.scope = imported.clone();
            let mut clauses = if it.random.chance(W::ReadInWritingCall) {
                it.inner_clauses(opening, true)?
            } else {
                opening
            };
            clauses.push(it.update(false)?);
            if !it.scope.is_empty() && it.maybe(Feature::With, W::ReadAfterWrite) {
                clauses.push(Clause::With { projection: Projection::star(), filter: None });
                clauses = it.inner_clauses(clauses, true)?;
                clauses.push(it.update(false)?);
            }
            Some(clauses)
        })?;
        let is_conditional = imports.is_some() && self.maybe(Feature::When, W::When);
        let body = if is_conditional {
            self.conditional(vec![clauses], &imported)?
        } else {
            Query::of(clauses)
        };
        let mut mode = CallMode::Plain;
        if self.maybe(Feature::InTransactions, W::InTransactions) {
            mode = CallMode::InTransactions {
                rows: self.random.chance(W::SizeOfBatch).then(|| self.random.pick(&[1, 2, 3])),
            };
        }
        Some(Clause::Call { imports, body, mode })
    }
}
