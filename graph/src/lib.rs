//! Values, rows, the property graph and its indexes.

mod graph;
mod index;
pub mod notation;
mod temporal;
mod value;

use std::collections::BTreeMap;

pub use graph::{Graph, KEY};
pub use index::{Entity, Index, IndexKind};
pub use temporal::{DateTime, Duration, Time};
pub use value::{Id, Node, Path, Point, Properties, Relationship, Value};

pub type Row = Vec<Value>;
pub type Parameters = BTreeMap<String, Value>;

/// What a statement returned. The rows are in the order in which they arrived.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
}
