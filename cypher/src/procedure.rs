//! The procedures that the evaluator knows. Each of them only reads.

use gdbfuzz_graph::Entity::{self, Node, Relationship};

use crate::Type;

#[derive(Debug, PartialEq)]
pub struct Procedure {
    pub name: &'static str,
    pub job: Job,
    pub columns: &'static [(&'static str, Type)],
}

/// What a procedure does, and so which arguments it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    /// It takes an index and a word.
    TextSearch(Entity, Lookup),
    /// It takes an index, a number of elements and a vector.
    VectorSearch(Entity, Lookup),
    /// It takes a map of settings, and gives the lightest paths that meet no node twice.
    LightestPaths { has_target: bool },
    /// It takes a node, a depth and a type, and gives the nodes within that depth.
    Reach,
    /// It takes a map with labels and types, and gives each node a number of the engine's own.
    Scores,
    /// The same, with one label and one type in place of the map.
    Ranks,
    /// It lists the labels or the types that some element has.
    Names(Entity),
}

/// How a search names its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    ByName,
    /// A search for a vector gives the key after the label.
    ByLabel,
}

const SCORE: (&str, Type) = ("score", Type::FLOAT);
const NODE: (&str, Type) = ("node", Type::NODE);
const NODES: &[(&str, Type)] = &[NODE, SCORE];
const LINKS: &[(&str, Type)] = &[("relationship", Type::RELATIONSHIP), SCORE];
const PATHS: &[(&str, Type)] =
    &[("path", Type::PATH), ("pathWeight", Type::FLOAT), ("pathCost", Type::FLOAT)];

const fn row(name: &'static str, job: Job, columns: &'static [(&'static str, Type)]) -> Procedure {
    Procedure { name, job, columns }
}

pub static PROCEDURES: &[Procedure] = {
    use Job::*;
    use Lookup::*;
    &[
        row("db.index.fulltext.queryNodes", TextSearch(Node, ByName), NODES),
        row("db.index.fulltext.queryRelationships", TextSearch(Relationship, ByName), LINKS),
        row("db.index.vector.queryNodes", VectorSearch(Node, ByName), NODES),
        row("db.index.vector.queryRelationships", VectorSearch(Relationship, ByName), LINKS),
        row("db.idx.fulltext.queryNodes", TextSearch(Node, ByLabel), NODES),
        row("db.idx.fulltext.queryRelationships", TextSearch(Relationship, ByLabel), LINKS),
        row("db.idx.vector.queryNodes", VectorSearch(Node, ByLabel), NODES),
        row("db.idx.vector.queryRelationships", VectorSearch(Relationship, ByLabel), LINKS),
        row("algo.SPpaths", LightestPaths { has_target: true }, PATHS),
        row("algo.SSpaths", LightestPaths { has_target: false }, PATHS),
        row("algo.BFS", Reach, &[("nodes", Type::NODE.list())]),
        row("algo.WCC", Scores, &[NODE, ("componentId", Type::INTEGER)]),
        row("algo.labelPropagation", Scores, &[NODE, ("communityId", Type::INTEGER)]),
        row("algo.betweenness", Scores, NODES),
        row("algo.HarmonicCentrality", Scores, NODES),
        row("algo.pageRank", Ranks, NODES),
        row("db.labels", Names(Node), &[("label", Type::STRING)]),
        row("db.relationshipTypes", Names(Relationship), &[("relationshipType", Type::STRING)]),
    ]
};

impl Job {
    /// The types of its first arguments.
    pub(crate) fn parameters(self) -> &'static [Type] {
        match self {
            Job::TextSearch(..) | Job::Ranks => &[Type::STRING, Type::STRING],
            Job::VectorSearch(_, Lookup::ByName) => &[Type::STRING, Type::INTEGER],
            Job::VectorSearch(..) => &[Type::STRING, Type::STRING, Type::INTEGER],
            Job::LightestPaths { .. } | Job::Scores => &[Type::MAP],
            Job::Reach => &[Type::NODE, Type::INTEGER, Type::STRING],
            Job::Names(_) => &[],
        }
    }
}

impl Procedure {
    pub fn named(name: &str) -> Option<&'static Procedure> {
        PROCEDURES.iter().find(|procedure| procedure.name == name)
    }

    /// The first that needs nothing but a graph, and gives its nodes.
    pub(crate) fn plainest() -> Option<&'static Procedure> {
        PROCEDURES.iter().find(|procedure| procedure.job == Job::Scores)
    }

    /// The place and the type of a column.
    pub fn column(&self, name: &str) -> Option<(usize, Type)> {
        self.columns.iter().zip(0..).find(|(it, _)| it.0 == name).map(|(it, at)| (at, it.1))
    }
}
