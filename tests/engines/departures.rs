//! Each departure of each dialect is real, and the evaluator follows it.

use gdbfuzz_cypher::Dialect;
use gdbfuzz_cypher::samples::{Prediction, predict};

use crate::{PATIENCE, send, target};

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
        let actual = send(connection, last).await;
        let actual = actual.map_or(Prediction::Error, |table| Prediction::of(&table.rows));
        let about = format!("{} on {name}", entry.name);
        let standard = predict(&entry.probe, &Dialect::standard()).unwrap();
        assert_ne!(standard, Prediction::Open, "the language must fix the answer for {about}");
        assert_ne!(actual, standard, "{about} is no departure");
        let predicted = predict(&entry.probe, &dialect).unwrap();
        assert!(predicted == Prediction::Open || predicted == actual, "{about}: {actual:?}");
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

#[tokio::test]
#[ignore = "needs Python and pip"]
async fn kuzu_and_ladybug() {
    for name in ["kuzu@0.11.3", "ladybug@0.18.2", "ladybug@0.22.0"] {
        probes_hold(name).await;
    }
}

#[tokio::test]
#[ignore = "needs apt-get"]
async fn age() {
    probes_hold("age").await;
}
