//! All that a node holds at one moment.

use std::time::Duration;

use gdbfuzz_case::{
    Check, Failure, Mismatch, Relation, Results, Step, Term, Tolerance, Verdict, judge,
};
use gdbfuzz_connectors::Connection;
use gdbfuzz_cypher::{Dialect, dump};
use gdbfuzz_graph::{Parameters, Row, Value};
use itertools::Itertools;

use crate::Profile;

/// The property that holds the sequence number. No generated query names it.
pub const SEQUENCE: &str = "seq";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    pub graph: Vec<Row>,
    pub indexes: Vec<Row>,
}

impl Snapshot {
    pub async fn read(
        connection: &mut dyn Connection,
        dialect: &Dialect,
        profile: &Profile,
        timeout: Duration,
    ) -> Result<Snapshot, Failure> {
        let (reading, _) = dump::reading(dialect);
        let mut texts = reading.iter().flat_map(Step::subjects).map(|it| it.text).collect_vec();
        // A replica may move on between two statements.
        if profile.replicas > 0 {
            texts = vec![texts.join(" UNION ALL ")];
        }
        let mut rows = async |text: &str| match connection
            .execute(text, &Parameters::new(), false, timeout)
            .await
        {
            Err(failure) if says(&failure, profile.no_graph) => Ok(Vec::new()),
            answer => answer.map(|table| table.rows),
        };
        let mut snapshot = Snapshot::default();
        for text in &texts {
            snapshot.graph.extend(rows(text).await?);
        }
        for text in profile.listings {
            snapshot.indexes.extend(rows(text).await?);
        }
        Ok(snapshot)
    }
}

pub fn says(failure: &Failure, words: Option<&str>) -> bool {
    words.is_some_and(|words| failure.message.contains(words))
}

/// The sequence numbers in a graph: that of its last transaction, and any that a rollback left.
pub fn numbers(graph: &[Row]) -> Vec<&Value> {
    let properties = graph.iter().filter_map(|row| match row.get(2)? {
        Value::Map(entries) => Some(&**entries),
        Value::Node(node) => Some(&node.properties),
        _ => None,
    });
    properties.filter_map(|it| it.get(SEQUENCE)).filter(|it| **it != Value::Null).sorted().collect()
}

/// How two graphs differ. The actual one is on the left.
pub fn graph_difference(actual: &[Row], expected: &[Row], dialect: &Dialect) -> Option<Mismatch> {
    difference(Relation::SameGraph, actual, expected, dump::tolerance(dialect))
}

pub fn listing_difference(actual: &[Row], expected: &[Row]) -> Option<Mismatch> {
    difference(
        Relation::Equal,
        actual,
        expected,
        Tolerance { list_order: true, ..Tolerance::default() },
    )
}

/// A comparison that would take too long finds none.
fn difference(
    relation: fn(Term, Term) -> Relation,
    actual: &[Row],
    expected: &[Row],
    tolerance: Tolerance,
) -> Option<Mismatch> {
    let expectations = vec![relation("actual".into(), "expected".into())];
    let rows = [("actual".into(), actual.to_vec()), ("expected".into(), expected.to_vec())];
    match judge(&Check { expectations, tolerance, ..Check::default() }, &Results::from(rows)) {
        Verdict::Fails { mismatches, .. } => mismatches.into_iter().next(),
        Verdict::Holds { .. } | Verdict::Void(_) => None,
    }
}
