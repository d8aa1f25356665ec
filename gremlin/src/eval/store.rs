//! The database that the evaluator runs on: a typed graph and its schema.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gdbfuzz_graph::{Id, Node, Relationship, Value};
use itertools::Itertools;

use super::{EvalError, Evaluated, Properties, fails, unsupported};
use crate::ast::{Action, Cardinality, Change, Entity, Index, IndexId, Multiplicity};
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
    pub properties: Properties,
    /// The vertices that an edge goes out of and into.
    pub ends: Option<(Id, Id)>,
}

/// The keys that take several values.
pub type Cardinalities = BTreeMap<String, Cardinality>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schema {
    /// A key that was not declared has the type of its first value.
    pub keys: BTreeMap<String, Type>,
    /// A key that was not declared has the cardinality of its first write.
    pub cardinalities: Cardinalities,
    pub labels: BTreeSet<(Entity, String)>,
    /// The edge labels that limit the number of their edges.
    pub multiplicities: BTreeMap<String, Multiplicity>,
    /// Those in use.
    pub indexes: Vec<Index>,
    /// Their names stay taken.
    pub disabled: BTreeSet<IndexId>,
    /// Made over data, and not reindexed in so many words.
    unfilled: BTreeSet<IndexId>,
}

impl Element {
    /// Of a vertex that is made without one.
    pub const DEFAULT_LABEL: &str = "vertex";

    pub fn entity(&self) -> Entity {
        if self.ends.is_some() { Entity::Relationship } else { Entity::Node }
    }

    pub(super) fn value(&self, id: Id, is_bare: bool) -> Value {
        let held = |values: Vec<&Scalar>| match values[..] {
            [only] => only.into(),
            _ => Value::list(values.into_iter().map(Value::from).sorted()),
        };
        let shown = self.properties.by_key().filter(|_| !is_bare);
        let properties = shown.map(|(key, values)| (key.into(), held(values))).collect();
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
        self.index_ids().any(|id| id.name == name)
    }

    fn index_ids(&self) -> impl Iterator<Item = IndexId> {
        self.indexes.iter().map(Index::id).chain(self.disabled.iter().cloned())
    }

    pub fn cardinality(&self, key: &str) -> Cardinality {
        self.cardinalities.get(key).copied().unwrap_or_default()
    }

    pub fn multiplicity(&self, label: &str) -> Multiplicity {
        self.multiplicities.get(label).copied().unwrap_or_default()
    }

    /// JanusGraph sorts the edges at a vertex only where there can be several.
    pub fn can_sort_edges_for(&self, index: &Index) -> bool {
        let sorted = index.vertex_centric.zip(index.only.as_ref());
        sorted.is_none_or(|(order, label)| !self.multiplicity(label).allows_one(order.direction))
    }

    pub fn takes_several(&self, key: &str) -> bool {
        self.cardinalities.contains_key(key)
    }

    /// Whether the value loses nothing in the type of the key.
    pub(super) fn holds(&self, key: &str, value: &Scalar) -> bool {
        self.keys.get(key).is_none_or(|of| value.converted(*of).is_some())
    }

    /// Says whether the key is new.
    fn declare(&mut self, key: &str, of: Type, cardinality: Cardinality) -> bool {
        if cardinality != Cardinality::Single {
            self.cardinalities.insert(key.into(), cardinality);
        }
        self.keys.insert(key.into(), of).is_none()
    }
}

impl Store {
    /// Deletes the data, and keeps the schema.
    pub fn clear(&mut self) {
        self.graph = Graph::default();
    }

    pub(super) fn add(&mut self, element: Element) -> Evaluated<Id> {
        let label = (element.entity(), element.label.clone());
        if !self.schema.labels.contains(&label) {
            Arc::make_mut(&mut self.schema).labels.insert(label);
        }
        let is_limited =
            element.ends.is_some() && self.schema.multiplicities.contains_key(&element.label);
        let id = self.graph.add(element);
        if is_limited && self.graph.breaks(&self.schema) {
            return fails("the multiplicity of its label refuses the edge");
        }
        Ok(id)
    }

    pub(super) fn set(
        &mut self,
        id: Id,
        key: &str,
        value: &Scalar,
        given: Option<Cardinality>,
    ) -> Evaluated<()> {
        let of = self.schema.keys.get(key).copied().or(value.type_of());
        let Some((of, value)) = of.and_then(|of| Some((of, value.converted(of)?))) else {
            return unsupported("a value that does not fit the type of its key");
        };
        if !self.schema.keys.contains_key(key) {
            Arc::make_mut(&mut self.schema).declare(key, of, given.unwrap_or_default());
        }
        let Some(element) = self.graph.elements.get_mut(&id) else {
            return unsupported("a write to a dropped element");
        };
        let declared = self.schema.cardinality(key);
        let cardinality = given.unwrap_or(declared);
        let fits = match element.entity() {
            Entity::Node => cardinality == declared || cardinality == Cardinality::Single,
            Entity::Relationship => given.is_none() && declared == Cardinality::Single,
        };
        if !fits {
            return unsupported("a cardinality that does not fit its key or its element");
        }
        Arc::make_mut(element).properties.write(cardinality, key, value);
        let is_unique =
            |index: &Index| index.unique && index.keys.iter().any(|(own, _)| own == key);
        if self.schema.indexes.iter().any(is_unique) && self.graph.breaks(&self.schema) {
            return fails("a unique index refuses the value");
        }
        Ok(())
    }

    pub(super) fn apply(&mut self, change: &Change) -> Evaluated<()> {
        let has_data = !self.graph.elements.is_empty();
        let schema = Arc::make_mut(&mut self.schema);
        let is_valid = match change {
            Change::VertexLabel(name) => schema.labels.insert((Entity::Node, name.clone())),
            Change::EdgeLabel(name, multiplicity) => {
                if *multiplicity != Multiplicity::Multi {
                    schema.multiplicities.insert(name.clone(), *multiplicity);
                }
                schema.labels.insert((Entity::Relationship, name.clone()))
            }
            Change::Key(name, of, cardinality) => schema.declare(name, *of, *cardinality),
            Change::Index(index) => {
                let needs_one_value = index.unique || index.entity == Entity::Relationship;
                if needs_one_value && index.keys.iter().any(|(key, _)| schema.takes_several(key)) {
                    return unsupported("this index on a key with several values");
                }
                if index.unique && !self.graph.duplicates_in(index).is_empty() {
                    return unsupported("a unique index over values that are not");
                }
                let fits = |(key, mapping): &(String, Option<_>)| match schema.keys.get(key) {
                    Some(Type::String) => mapping.is_none() || index.backend.is_some(),
                    other => other.is_some() && mapping.is_none(),
                };
                let is_label =
                    |only: &String| schema.labels.contains(&(index.entity, only.clone()));
                let is_valid = !schema.index_ids().contains(&index.id())
                    && (!index.unique || (index.entity == Entity::Node && index.backend.is_none()))
                    && schema.can_sort_edges_for(index)
                    && !index.keys.is_empty()
                    && index.keys.iter().all(fits)
                    && index.keys.iter().map(|(key, _)| key).all_unique()
                    && index.only.as_ref().is_none_or(is_label);
                schema.unfilled.extend(has_data.then(|| index.id()));
                schema.indexes.push(index.clone());
                is_valid
            }
            Change::Update(name, action) => {
                let is_in_use = schema.indexes.iter().any(|index| index.id() == *name);
                match action {
                    Action::EnableIndex if schema.unfilled.contains(name) => {
                        return unsupported("an index that is enabled before it is filled");
                    }
                    Action::DisableIndex => {
                        schema.indexes.retain(|index| index.id() != *name);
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
