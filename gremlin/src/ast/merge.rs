//! `mergeV` and `mergeE`, with maps that are written out.

use gdbfuzz_graph::Entity;

use super::{Direction, Operand};
use crate::Scalar;

#[derive(Clone, Debug, PartialEq)]
pub struct Merge {
    pub entity: Entity,
    pub search: Vec<Entry>,
    /// A new element gets these beside those of the search.
    pub on_create: Option<Vec<Entry>>,
    pub on_match: Option<Vec<Entry>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Label(String),
    End(Direction, Operand),
    Property(String, Scalar),
}

impl Merge {
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        let options = self.on_create.iter().chain(&self.on_match).flatten();
        self.search.iter().chain(options)
    }

    pub fn entries_mut(&mut self) -> impl Iterator<Item = &mut Entry> {
        let options = self.on_create.iter_mut().chain(&mut self.on_match).flatten();
        self.search.iter_mut().chain(options)
    }
}

impl Entry {
    /// Whether the two stand under the same key of a map.
    pub fn has_key_of(&self, other: &Entry) -> bool {
        match (self, other) {
            (Entry::Label(_), Entry::Label(_)) => true,
            (Entry::End(own, _), Entry::End(other, _)) => own == other,
            (Entry::Property(own, _), Entry::Property(other, _)) => own == other,
            _ => false,
        }
    }
}
