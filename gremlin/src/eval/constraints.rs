//! What unique indexes and the multiplicities of edge labels rule out.

use std::collections::BTreeSet;

use gdbfuzz_graph::Id;

use super::{Graph, Schema};
use crate::ast::{Direction, Entity, Index, Multiplicity};

impl Graph {
    /// The elements that have the same values in the index as an earlier one.
    pub fn duplicates_in(&self, index: &Index) -> Vec<Id> {
        let (mut seen, mut duplicates) = (BTreeSet::new(), Vec::new());
        for (id, element) in self.of(index.entity) {
            let values: Option<Vec<_>> =
                index.keys.iter().map(|(key, _)| element.properties.get(key)).collect();
            let is_covered = index.only.as_ref().is_none_or(|only| *only == element.label);
            if is_covered && values.is_some_and(|values| !seen.insert(values)) {
                duplicates.push(id);
            }
        }
        duplicates
    }

    /// The edges with this label that earlier ones leave no room for.
    pub fn surplus_edges(&self, label: &str, multiplicity: Multiplicity) -> Vec<Id> {
        let (mut kept, mut surplus) = (Vec::<(Id, Id)>::new(), Vec::new());
        for (id, edge) in self.of(Entity::Relationship).filter(|(_, it)| it.label == label) {
            let Some(ends) = edge.ends else { continue };
            let is_in_the_way = |other: &(Id, Id)| {
                (*other == ends && multiplicity != Multiplicity::Multi)
                    || (other.0 == ends.0 && multiplicity.allows_one(Direction::Out))
                    || (other.1 == ends.1 && multiplicity.allows_one(Direction::In))
            };
            if kept.iter().any(is_in_the_way) {
                surplus.push(id);
            } else {
                kept.push(ends);
            }
        }
        surplus
    }

    pub fn breaks(&self, schema: &Schema) -> bool {
        let mut unique = schema.indexes.iter().filter(|index| index.unique);
        let mut limited = schema.multiplicities.iter();
        unique.any(|index| !self.duplicates_in(index).is_empty())
            || limited.any(|(label, it)| !self.surplus_edges(label, *it).is_empty())
    }
}

impl Schema {
    pub fn without_constraints(&self) -> Schema {
        let mut schema = self.clone();
        schema.indexes.retain(|index| !index.unique);
        schema.multiplicities.clear();
        schema
    }
}
