//! A whole graph as rows, in the layout that `Relation::SameGraph` compares.

use gdbfuzz_case::{Statement, Step, Term, Tolerance};
use gdbfuzz_graph::{Graph, Parameters, Row, Value};

use crate::{Departure, Dialect};

const NODES: &str =
    "MATCH (n) RETURN id(n) AS c0, labels(n) AS c1, properties(n) AS c2, null AS c3";
const RELATIONSHIPS: &str =
    "MATCH (a)-[r]->(b) RETURN id(a) AS c0, type(r) AS c1, properties(r) AS c2, id(b) AS c3";

/// For an engine that gives `['']` for a node with no label.
const NODES_WITHOUT_BLANK: &str = "MATCH (n) RETURN id(n) AS c0, \
    CASE labels(n) WHEN [''] THEN [] ELSE labels(n) END AS c1, properties(n) AS c2, null AS c3";

/// A row of a table has one label, and the element itself stands for its properties.
const TABLE_NODES: &str = "MATCH (n) RETURN id(n) AS c0, label(n) AS c1, n AS c2, null AS c3";
const TABLE_RELATIONSHIPS: &str =
    "MATCH (a)-[r]->(b) RETURN id(a) AS c0, label(r) AS c1, r AS c2, id(b) AS c3";

/// The function by which tables are read.
pub const LABEL: &str = "label";

pub fn can_read(dialect: &Dialect) -> bool {
    dialect.functions.contains("properties") || reads_tables(dialect)
}

fn reads_tables(dialect: &Dialect) -> bool {
    dialect.declares_tables() && dialect.functions.contains(LABEL)
}

/// The statements that read an engine's graph, and the term for all their rows.
pub fn reading(dialect: &Dialect) -> ([Step; 2], Term) {
    let statements = if reads_tables(dialect) {
        [("nodes", TABLE_NODES), ("relationships", TABLE_RELATIONSHIPS)]
    } else if dialect.departs(Departure::NoLabelIsEmptyText) {
        [("nodes", NODES_WITHOUT_BLANK), ("relationships", RELATIONSHIPS)]
    } else {
        [("nodes", NODES), ("relationships", RELATIONSHIPS)]
    };
    let steps =
        statements.map(|(name, text)| Statement::read(name, text.into(), Parameters::new()).into());
    (steps, Term::Sum(statements.map(|(name, _)| name.into()).into()))
}

pub fn rows(graph: &Graph, dialect: &Dialect) -> Vec<Row> {
    let reads_tables = reads_tables(dialect);
    let nodes = graph.nodes.values().map(|node| {
        let mut labels = node.labels.iter().map(|label| Value::from(label.as_str()));
        let (labels, properties) = if reads_tables {
            (labels.next().into(), Value::Node(node.clone()))
        } else {
            (Value::list(labels), Value::map(node.properties.clone()))
        };
        vec![node.id.into(), labels, properties, Value::Null]
    });
    let relationships = graph.relationships.values().map(|each| {
        let properties = if reads_tables {
            Value::Relationship(each.clone())
        } else {
            Value::map(each.properties.clone())
        };
        vec![each.start.into(), each.kind.as_str().into(), properties, each.end.into()]
    });
    nodes.chain(relationships).collect()
}

pub fn tolerance(dialect: &Dialect) -> Tolerance {
    Tolerance { float_digits: dialect.float_digits, ..Tolerance::default() }
}
