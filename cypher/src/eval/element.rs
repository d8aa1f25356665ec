//! Reading nodes and relationships, and turning values into results.

use std::sync::Arc;

use gdbfuzz_graph::{Id, Node, Path, Properties, Relationship, Value};

use super::access::Place;
use super::doubt::{TRUSTED_DIGITS, is_nearly_exact};
use super::function::spatial;
use super::val::{Doubt, Entries, Order, Val};
use super::{ErrorKind, Eval, Run, failure, temporal, wrong_type};
use crate::Departure;
use crate::ast::LabelExpr;

pub(super) const DELETED: &str = "a deleted element is used";

fn not_found<T>() -> Eval<T> {
    failure(ErrorKind::EntityNotFound, "the element has been deleted")
}

impl LabelExpr {
    pub(super) fn accepts(&self, has: &dyn Fn(&str) -> bool, has_any: bool) -> bool {
        match self {
            LabelExpr::Name(name) => has(name),
            LabelExpr::Any => has_any,
            LabelExpr::Dynamic { .. } => false,
            LabelExpr::Not(inner) => !inner.accepts(has, has_any),
            LabelExpr::And(left, right) => {
                left.accepts(has, has_any) && right.accepts(has, has_any)
            }
            LabelExpr::Or(left, right) => left.accepts(has, has_any) || right.accepts(has, has_any),
        }
    }

    /// A name that everything it accepts must have.
    pub(super) fn required(&self) -> Option<&String> {
        match self {
            LabelExpr::Name(name) => Some(name),
            LabelExpr::And(left, right) => left.required().or(right.required()),
            _ => None,
        }
    }

    fn each_name(&self, each: &mut dyn FnMut(Option<&String>)) {
        match self {
            LabelExpr::Name(name) => each(Some(name)),
            LabelExpr::Any | LabelExpr::Dynamic { .. } => each(None),
            LabelExpr::Not(inner) => inner.each_name(each),
            LabelExpr::And(left, right) | LabelExpr::Or(left, right) => {
                left.each_name(each);
                right.each_name(each);
            }
        }
    }
}

impl Run<'_> {
    pub(super) fn node(&mut self, id: Id) -> Eval<&Arc<Node>> {
        self.note_read(|| Place::Element(id));
        self.graph.nodes.get(&id).map_or_else(not_found, Ok)
    }

    /// Its type and ends outlast a deletion in some engines.
    pub(crate) fn relationship(&mut self, id: Id) -> Eval<&Arc<Relationship>> {
        self.note_read(|| Place::Element(id));
        if !self.graph.relationships.contains_key(&id) {
            self.undetermined(DELETED);
        }
        let relationship = self.graph.relationships.get(&id);
        relationship.or_else(|| self.deleted.relationships.get(&id)).map_or_else(not_found, Ok)
    }

    pub(super) fn stored(&self, id: Id) -> Option<&Properties> {
        let of_node = self.graph.nodes.get(&id).map(|node| &node.properties);
        of_node.or_else(|| self.graph.relationships.get(&id).map(|each| &each.properties))
    }

    fn read_stored(&mut self, id: Id, key: Option<&str>) -> Eval<&Properties> {
        self.note_read(|| Place::Element(id));
        self.note_read(|| Place::Property(id, key.map(String::from)));
        self.stored(id).map_or_else(not_found, Ok)
    }

    pub(super) fn property(&mut self, target: &Val, key: &str) -> Eval<Val> {
        match target {
            Val::Null => Ok(Val::Null),
            Val::Node(id) | Val::Rel(id) => {
                Ok(self.read_stored(*id, Some(key))?.get(key).map_or(Val::Null, Val::from))
            }
            Val::Map(entries) => Ok(entries.get(key).cloned().unwrap_or(Val::Null)),
            Val::Atom(atom) if let Value::Point(point) = &**atom => spatial::component(point, key),
            Val::Atom(atom) => temporal::component(self, atom, key),
            other => wrong_type("a map, node or relationship", other),
        }
    }

    pub(crate) fn entries(&mut self, target: &Val) -> Eval<Entries> {
        match target {
            Val::Node(id) | Val::Rel(id) => {
                let properties = self.read_stored(*id, None)?.iter();
                Ok(properties.map(|(key, value)| (key.clone(), value.into())).collect())
            }
            Val::Map(entries) => Ok((**entries).clone()),
            other => wrong_type("a map, node or relationship", other),
        }
    }

    pub(crate) fn labels(&mut self, id: Id) -> Eval<Vec<Val>> {
        self.note_read(|| Place::Label(id, None));
        Ok(self.node(id)?.labels.iter().map(|label| label.as_str().into()).collect())
    }

    pub(super) fn has_labels(&mut self, target: &Val, labels: &LabelExpr) -> Eval<Option<bool>> {
        match *target {
            Val::Null => Ok(None),
            Val::Node(id) => {
                if !self.watches.is_empty() {
                    labels
                        .each_name(&mut |name| self.note_read(|| Place::Label(id, name.cloned())));
                }
                let are_alternatives = self.departs(Departure::LabelsAreAlternatives);
                let own = &self.node(id)?.labels;
                if are_alternatives && let Some(names) = labels.conjunction() {
                    return Ok(Some(names.into_iter().any(|name| own.contains(name))));
                }
                Ok(Some(labels.accepts(&|name| own.contains(name), !own.is_empty())))
            }
            Val::Rel(id) => {
                let kind = &self.relationship(id)?.kind;
                Ok(Some(labels.accepts(&|name| name == kind, true)))
            }
            _ => wrong_type("a node or relationship", target),
        }
    }

    /// A value of the answer. What is open about it becomes the answer's tolerance.
    pub(super) fn exported(&mut self, value: &Val) -> Eval<Value> {
        self.spend(1)?;
        Ok(match value {
            Val::Null => Value::Null,
            Val::Bool(boolean) => Value::Boolean(*boolean),
            Val::Int(integer) => Value::Integer(*integer),
            Val::Float(float) => Value::Float(*float),
            Val::Str(text) => Value::String(text.clone()),
            Val::Atom(atom) => (**atom).clone(),
            Val::List(items, order) => {
                self.open.tolerance.list_order |= *order == Order::Any;
                Value::List(items.iter().map(|item| self.exported(item)).collect::<Eval<_>>()?)
            }
            Val::Map(entries) => {
                let entries =
                    entries.iter().map(|(key, each)| Ok((key.clone(), self.exported(each)?)));
                Value::Map(Arc::new(entries.collect::<Eval<_>>()?))
            }
            Val::Node(id) => Value::Node(self.last_state(*id)?),
            Val::Rel(id) => Value::Relationship(self.relationship(*id)?.clone()),
            Val::Path(trail) => Value::Path(Arc::new(Path {
                nodes: trail.nodes.iter().map(|id| self.last_state(*id)).collect::<Eval<_>>()?,
                relationships: (trail.relationships.iter())
                    .map(|id| self.relationship(*id).cloned())
                    .collect::<Eval<_>>()?,
            })),
            Val::Open(open) => {
                match open.1 {
                    Doubt::Form => self.open.tolerance.number_form = true,
                    Doubt::Error(_) if is_nearly_exact(value) => {
                        self.open.tolerance.float_digits = Some(TRUSTED_DIGITS)
                    }
                    Doubt::Error(_) | Doubt::Choice(_) => drop(self.observed(value)),
                }
                self.exported(&open.0)?
            }
        })
    }

    fn last_state(&mut self, id: Id) -> Eval<Arc<Node>> {
        if let Some(node) = self.deleted.nodes.get(&id).cloned() {
            self.undetermined(DELETED);
            return Ok(node);
        }
        self.node(id).cloned()
    }
}
