//! The database that the evaluator runs on: a typed graph and its schema.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gdbfuzz_graph::{Id, Node, Properties, Relationship, Value};
use itertools::Itertools;

use super::{EvalError, Evaluated, fails, unsupported};
use crate::ast::{Action, Change, Entity, Index};
use crate::{Scalar, Type};

/// A copy is cheap.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Store {
    pub graph: Graph,
    pub schema: Arc<Schema>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Graph {
    pub elements: BTreeMap<Id, Arc<Element>>,
    last_id: Id,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Element {
    pub label: String,
    pub properties: BTreeMap<String, Scalar>,
    /// The vertices that an edge goes out of and into.
    pub ends: Option<(Id, Id)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schema {
    /// A key that was not declared has the type of its first value.
    pub keys: BTreeMap<String, Type>,
    pub labels: BTreeSet<(Entity, String)>,
    /// Those in use.
    pub indexes: Vec<Index>,
    /// Their names stay taken.
    pub disabled: BTreeSet<String>,
    /// Made over data, and not reindexed in so many words.
    unfilled: BTreeSet<String>,
}

impl Element {
    /// Of a vertex that is made without one.
    pub const DEFAULT_LABEL: &str = "vertex";

    pub fn entity(&self) -> Entity {
        if self.ends.is_some() { Entity::Relationship } else { Entity::Node }
    }

    pub(super) fn value(&self, id: Id, is_bare: bool) -> Value {
        let shown = self.properties.iter().filter(|_| !is_bare);
        let properties: Properties = shown.map(|(key, it)| (key.clone(), it.into())).collect();
        let label = self.label.clone();
        match self.ends {
            None => Value::Node(Node { id, labels: [label].into(), properties }.into()),
            Some((start, end)) => {
                Value::Relationship(Relationship { id, kind: label, start, end, properties }.into())
            }
        }
    }
}

impl Graph {
    pub fn add(&mut self, element: Element) -> Id {
        self.last_id += 1;
        self.elements.insert(self.last_id, element.into());
        self.last_id
    }

    /// A vertex goes with its edges.
    pub fn remove(&mut self, id: Id) {
        self.elements.remove(&id);
        self.elements.retain(|_, it| it.ends.is_none_or(|(from, to)| from != id && to != id));
    }

    pub fn of(&self, entity: Entity) -> impl Iterator<Item = (Id, &Element)> {
        let all = self.elements.iter().map(|(id, element)| (*id, &**element));
        all.filter(move |(_, element)| element.entity() == entity)
    }

    pub fn elements_mut(&mut self) -> impl Iterator<Item = (Id, &mut Element)> {
        self.elements.iter_mut().map(|(id, element)| (*id, Arc::make_mut(element)))
    }

    /// Without the widths of its types.
    pub fn untyped(&self) -> gdbfuzz_graph::Graph {
        let mut graph = gdbfuzz_graph::Graph::default();
        for (id, element) in &self.elements {
            match element.value(*id, false) {
                Value::Node(node) => drop(graph.nodes.insert(*id, node)),
                Value::Relationship(edge) => drop(graph.relationships.insert(*id, edge)),
                _ => {}
            }
        }
        graph
    }
}

impl Schema {
    pub fn has_index_named(&self, name: &str) -> bool {
        self.disabled.contains(name) || self.indexes.iter().any(|index| index.name == name)
    }
}

impl Store {
    /// Deletes the data, and keeps the schema.
    pub fn clear(&mut self) {
        self.graph = Graph::default();
    }

    pub(super) fn add(&mut self, element: Element) -> Id {
        let label = (element.entity(), element.label.clone());
        if !self.schema.labels.contains(&label) {
            Arc::make_mut(&mut self.schema).labels.insert(label);
        }
        self.graph.add(element)
    }

    pub(super) fn set(&mut self, id: Id, key: &str, value: &Scalar) -> Evaluated<()> {
        let of = self.schema.keys.get(key).copied().or(value.type_of());
        let Some((of, value)) = of.and_then(|of| Some((of, value.converted(of)?))) else {
            return unsupported("a value that does not fit the type of its key");
        };
        if !self.schema.keys.contains_key(key) {
            Arc::make_mut(&mut self.schema).keys.insert(key.into(), of);
        }
        let Some(element) = self.graph.elements.get_mut(&id) else {
            return unsupported("a write to a dropped element");
        };
        Arc::make_mut(element).properties.insert(key.into(), value);
        let mut unique = self.schema.indexes.iter().filter(|index| index.unique);
        if unique.any(|index| self.entries(index).sorted().tuple_windows().any(|(a, b)| a == b)) {
            return fails("a unique index refuses the value");
        }
        Ok(())
    }

    fn entries<'a>(&'a self, index: &'a Index) -> impl Iterator<Item = Vec<&'a Scalar>> {
        let covered = self.graph.of(index.entity).map(|(_, element)| element);
        covered
            .filter(|element| index.only.as_ref().is_none_or(|only| *only == element.label))
            .filter_map(|it| index.keys.iter().map(|(key, _)| it.properties.get(key)).collect())
    }

    pub(super) fn apply(&mut self, change: &Change) -> Evaluated<()> {
        let has_data = !self.graph.elements.is_empty();
        let schema = Arc::make_mut(&mut self.schema);
        let is_valid = match change {
            Change::Label(entity, name) => schema.labels.insert((*entity, name.clone())),
            Change::Key(name, of) => schema.keys.insert(name.clone(), *of).is_none(),
            Change::Index(index) => {
                let fits = |(key, mapping): &(String, Option<_>)| match schema.keys.get(key) {
                    Some(Type::String) => mapping.is_none() || index.backend.is_some(),
                    other => other.is_some() && mapping.is_none(),
                };
                let is_label =
                    |only: &String| schema.labels.contains(&(index.entity, only.clone()));
                let is_valid = !schema.has_index_named(&index.name)
                    && !index.keys.is_empty()
                    && index.keys.iter().all(fits)
                    && index.keys.iter().map(|(key, _)| key).all_unique()
                    && index.only.as_ref().is_none_or(is_label);
                schema.unfilled.extend(has_data.then(|| index.name.clone()));
                schema.indexes.push(index.clone());
                is_valid
            }
            Change::Update(name, action) => {
                let is_in_use = schema.indexes.iter().any(|index| index.name == *name);
                match action {
                    Action::EnableIndex if schema.unfilled.contains(name) => {
                        return unsupported("an index that is enabled before it is filled");
                    }
                    Action::DisableIndex => {
                        schema.indexes.retain(|index| index.name != *name);
                        schema.disabled.insert(name.clone());
                    }
                    Action::Reindex => drop(schema.unfilled.remove(name)),
                    Action::RegisterIndex | Action::EnableIndex => {}
                }
                is_in_use
            }
        };
        if is_valid {
            Ok(())
        } else {
            Err(EvalError::Fails("the schema does not allow the change"))
        }
    }
}
