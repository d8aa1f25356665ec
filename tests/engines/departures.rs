//! Each departure of each dialect is real, and the evaluator follows it.

use gdbfuzz_cypher::{Answer, DepartureEntry, Dialect, EvalError, Options, Store};
use gdbfuzz_graph::{Parameters, Row, Value};
use itertools::Itertools;

use crate::{PATIENCE, send, target};

/// The sorted rows, or None for an error. No engine sends fewer than 15 digits of a float.
fn comparable(rows: Option<Vec<Row>>) -> Option<Vec<String>> {
    let text = |value: &Value| match value {
        Value::Float(float) => format!("{float:.14e}"),
        other => other.to_string(),
    };
    Some(rows?.iter().map(|row| row.iter().map(text).join(", ")).sorted().collect())
}

/// What the evaluator answers to the last statement of a probe, unless that is undetermined.
fn predicted(entry: &DepartureEntry, dialect: &Dialect) -> Option<Option<Vec<String>>> {
    let mut store = Store::default();
    let answers = entry
        .probe
        .iter()
        .map(|text| store.run(text, &Parameters::new(), dialect, Options::default()));
    match answers.collect_vec().pop().expect("a probe needs a statement") {
        Ok(Answer { table, open, .. }) => {
            open.undetermined.is_none().then(|| comparable(Some(table.rows)))
        }
        Err(EvalError::Runtime { .. }) => Some(None),
        Err(other) => panic!("{}: {other}", entry.name),
    }
}

async fn probes_hold(name: &str) {
    let mut server = target(name).start().await.unwrap();
    let dialect = server.dialect().cypher().unwrap();
    let connection = &mut *server.connect().await.unwrap();
    assert!(!dialect.departures.is_empty());
    for entry in &dialect.departures {
        connection.reset(PATIENCE).await.unwrap();
        let (last, setup) = entry.probe.split_last().unwrap();
        for text in setup {
            send(connection, text).await.unwrap();
        }
        let actual = comparable(send(connection, last).await.ok().map(|table| table.rows));
        let about = format!("{} on {name}", entry.name);
        let standard =
            predicted(entry, &Dialect::standard()).expect("the language fixes a probe's answer");
        assert_ne!(actual, standard, "{about} is no departure");
        assert!(
            predicted(entry, &dialect).is_none_or(|rows| rows == actual),
            "{about}: {actual:?}"
        );
    }
    server.stop().await;
}

#[tokio::test]
async fn grafeo() {
    probes_hold("grafeo").await;
}

#[tokio::test]
#[ignore = "needs redis-server, and pip to install FalkorDB"]
async fn falkordb() {
    for version in ["4.14.2", "4.14.7", "4.16.2", "4.18.3", "4.22.1"] {
        probes_hold(&format!("falkordb@{version}")).await;
    }
}

#[tokio::test]
#[ignore = "needs Java, and Maven to install Neo4j"]
async fn neo4j() {
    probes_hold("neo4j@5.26.30").await;
}
