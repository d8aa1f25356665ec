use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Entity {
    Node,
    Relationship,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum IndexKind {
    Range,
    Text,
    Point,
    /// This and the next are read only by a procedure.
    FullText,
    Vector,

    /// A uniqueness constraint. Unlike the others, it changes what a write does.
    Unique,
}

/// An index or a constraint over the elements of one label or relationship type.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Index {
    pub name: Option<String>,
    pub kind: IndexKind,
    pub entity: Entity,
    pub label: String,
    pub keys: Vec<String>,
}
