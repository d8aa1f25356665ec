//! A whole graph as rows, in the layout that `Relation::SameGraph` compares.

use gdbfuzz_case::{Check, Leeway, Relation, Statement, Step, Term};
use gdbfuzz_cypher::Dialect;
use gdbfuzz_graph::{Graph, Parameters, Row, Value};

const NODES: &str =
    "MATCH (n) RETURN id(n) AS c0, labels(n) AS c1, properties(n) AS c2, null AS c3";
const RELATIONSHIPS: &str =
    "MATCH (a)-[r]->(b) RETURN id(a) AS c0, type(r) AS c1, properties(r) AS c2, id(b) AS c3";

pub fn can_read(dialect: &Dialect) -> bool {
    dialect.functions.contains("properties")
}

/// The statements that read an engine's graph, and the term for all their rows.
pub fn reading() -> ([Step; 2], Term) {
    let statements = [("nodes", NODES), ("relationships", RELATIONSHIPS)];
    let steps =
        statements.map(|(name, text)| Statement::read(name, text.into(), Parameters::new()).into());
    (steps, Term::Sum(statements.map(|(name, _)| name.into()).into()))
}

pub fn rows(graph: &Graph) -> Vec<Row> {
    let nodes = graph.nodes.values().map(|node| {
        let labels = Value::list(node.labels.iter().map(|label| label.as_str().into()));
        vec![node.id.into(), labels, Value::map(node.properties.clone()), Value::Null]
    });
    let relationships = graph.relationships.values().map(|each| {
        let properties = Value::map(each.properties.clone());
        vec![each.start.into(), each.kind.as_str().into(), properties, each.end.into()]
    });
    nodes.chain(relationships).collect()
}

/// Holds back the checks after it unless the engine has `graph`. They were all made for that one.
pub fn guard(graph: &Graph, dialect: &Dialect) -> Check {
    let (steps, actual) = reading();
    Check {
        oracle: "guard".into(),
        steps: steps.into(),
        tables: vec![("loaded".into(), rows(graph))],
        assumptions: vec![Relation::SameGraph(actual, "loaded".into())],
        leeway: Leeway { float_digits: dialect.float_digits, ..Leeway::default() },
        ..Check::default()
    }
}
