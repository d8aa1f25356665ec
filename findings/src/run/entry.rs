//! A finding in a run's record: all that a report shows of it, as text.

use serde::{Deserialize, Serialize};

use crate::{Harm, Novelty, Rank, VariantKey};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Entry {
    pub id: String,
    pub title: String,
    pub rank: Rank,
    /// 0.3.0 recorded none.
    pub harm: Option<Harm>,
    pub novelty: Novelty,
    /// Whether it fails the run.
    pub fails: bool,
    pub count: u64,
    /// In seconds of fuzzing.
    pub first_seen: f64,
    /// The name of its folder in `findings/`.
    pub folder: Option<String>,
    /// The name of its known issue.
    pub issue: Option<String>,
    pub is_minimal: bool,
    /// The case, and perhaps the same fault as a contradiction.
    pub exhibits: Vec<Exhibit>,
    /// The graph that the failing statement runs on, if the evaluator can follow the setup.
    pub graph: Option<Picture>,
    pub remarks: Vec<String>,
    /// The start of the server's log, for a crash.
    pub log: String,
    /// What happened when, for a fault that takes more than statements.
    pub events: Vec<Event>,
    /// A merge finds by this the variants that other runs took for findings.
    #[serde(rename = "Kinship")]
    pub variant_key: Option<VariantKey>,
    pub variants: Vec<Variant>,
}

/// Another reduced case that is taken for the same fault.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Variant {
    pub id: String,
    pub title: String,
    pub exhibit: Exhibit,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Exhibit {
    /// For the engine's own shell.
    pub statements: String,
    pub why: String,
    /// What must hold, where neither side was known beforehand.
    pub relation: Option<String>,
    /// What was expected and what came, or the sides of the relation.
    pub sides: Vec<Rows>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Rows {
    pub name: String,
    /// How many rows there are, or `None` if the lines are not rows.
    pub count: Option<usize>,
    /// The first few.
    pub lines: Vec<Line>,
}

impl Rows {
    pub(crate) fn left_out(&self) -> usize {
        self.count.unwrap_or(0).saturating_sub(self.lines.len())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Line {
    pub text: String,
    /// The other side lacks it.
    pub differs: bool,
}

/// A graph, or the part of it that can be drawn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Picture {
    pub nodes: Vec<Element>,
    #[serde(rename = "Links")]
    pub relationships: Vec<Relationship>,
    pub node_count: usize,
    #[serde(rename = "LinkCount")]
    pub relationship_count: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Element {
    /// Such as `:A:B`.
    pub labels: String,
    /// Each such as `p: 1`.
    pub properties: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Relationship {
    /// Places in the list of nodes.
    pub ends: [usize; 2],
    pub element: Element,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Event {
    pub seconds: f64,
    pub text: String,
}
