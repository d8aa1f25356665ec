//! What a Neo4j that holds a user's data is spared. These share a server, which is slow to start.

use std::path::Path;
use std::time::Duration;

use gdbfuzz_case::{Failure, FailureKind};
use gdbfuzz_connectors::{Error, Settings, read_dialect_file};
use gdbfuzz_graph::Parameters;
use itertools::Itertools;
use neo4rs::Graph;

use super::{PASSWORD, reach, refusal};
use crate::{PATIENCE, gdbfuzz, outcome, rows, send};

/// The owner of the server, who has a client of their own.
pub struct Owner(pub Graph);

impl Owner {
    /// The first column, which is named `c` and holds strings.
    pub async fn run(&self, text: &str) -> Vec<String> {
        let mut stream = self.0.execute(neo4rs::query(text)).await.unwrap();
        let mut column = Vec::new();
        while let Some(row) = stream.next().await.unwrap() {
            column.push(row.get("c").unwrap());
        }
        column.into_iter().sorted().collect()
    }

    async fn names(&self) -> Vec<String> {
        self.run("MATCH (n) WHERE n.name IS NOT NULL RETURN n.name AS c").await
    }
}

/// Each part leaves the database empty.
pub async fn is_spared(owner: &Owner, settings: &Settings, folder: &Path) {
    nothing_is_written_when_it_is_only_read(owner, settings).await;
    for engine in ["neo4j", "bolt"] {
        data_that_turns_up_later_is_left_alone(owner, engine, settings).await;
    }
    what_gdbfuzz_made_is_known_again(settings).await;
    more_than_a_transaction_holds_is_wiped(owner, settings).await;
    a_query_that_needs_too_much_memory_is_not_judged(settings, folder);
    data_is_refused_before_any_dialect_exists(owner, settings, folder).await;
}

async fn nothing_is_written_when_it_is_only_read(owner: &Owner, settings: &Settings) {
    owner.run("CREATE (:Customer {name: 'Ann'})").await;
    let settings = Settings { read_only: true, ..settings.clone() };
    assert!(refusal("bolt", settings.clone()).await.contains("only a hint"));
    let mut server = reach("neo4j", settings).await.unwrap();
    let connection = &mut *server.connect().await.unwrap();
    connection.reset(PATIENCE).await.unwrap();
    connection.clear(PATIENCE).await.unwrap();
    for write in [
        "MATCH (n) DETACH DELETE n",
        "profile MATCH (n) SET n.name = 'Bob'",
        "MATCH (n) CALL (n) { DELETE n } IN TRANSACTIONS",
        "CREATE INDEX FOR (n:Customer) ON (n.name)",
        "CREATE USER eve SET PASSWORD 'long-enough'",
        "DROP USER neo4j",
        "CALL db.createLabel('New')",
        "CALL db.clearQueryCaches()",
        "MATCH (n) CALL db.prepareForReplanning() RETURN 1",
        "CALL dbms.killConnections(['bolt-99999'])",
        "TERMINATE TRANSACTIONS 'sales-transaction-99999'",
    ] {
        for is_in_transaction in [false, true] {
            if is_in_transaction {
                rows(connection, "BEGIN TRANSACTION").await;
            }
            let Failure { kind, code, message } = send(connection, write).await.expect_err(write);
            let is_refused = (kind, &*code) == (FailureKind::Refused, Failure::READ_ONLY);
            assert!(is_refused || is_in_transaction, "{write}: {code} {message}");
            let _ = send(connection, "COMMIT").await;
        }
    }
    for read in ["", "PROFILE ", "CYPHER runtime=slotted ", "CALL db.labels() YIELD label "] {
        assert_eq!(rows(connection, &format!("{read}MATCH (n) RETURN n.name")).await, "'Ann'");
    }
    let endless = "UNWIND range(1, 999999) AS a UNWIND range(1, 999999) AS b RETURN count(*)";
    let limit = Duration::from_millis(500);
    let overrun = connection.execute(endless, &Parameters::new(), false, limit).await;
    assert_eq!(overrun.unwrap_err().kind, FailureKind::Timeout);
    server.revive().await.unwrap();
    server.stop().await;
    assert_eq!(owner.names().await, ["Ann"]);
    assert_eq!(owner.run("SHOW USERS YIELD user AS c").await, ["neo4j"]);
    assert_eq!(owner.run("SHOW INDEXES YIELD type AS c").await, ["LOOKUP"; 2]);
    owner.run("MATCH (n) DELETE n").await;
}

async fn data_that_turns_up_later_is_left_alone(owner: &Owner, engine: &str, settings: &Settings) {
    owner.run("CREATE (:Old)").await;
    let mut server = reach(engine, Settings { wipe: true, ..settings.clone() }).await.unwrap();
    let mut connection = server.connect().await.unwrap();
    connection.reset(PATIENCE).await.unwrap();
    rows(&mut *connection, "CREATE (:A {name: 'ours'})").await;
    connection.execute("RETURN 1", &Parameters::new(), false, PATIENCE).await.unwrap();

    // To a client this is a restart. What comes back looks like gdbfuzz's own data.
    let ours = "CALL dbms.listConnections() YIELD connectionId, userAgent \
        WHERE userAgent STARTS WITH 'gdbfuzz' \
        CALL dbms.killConnection(connectionId) YIELD message RETURN message AS c";
    assert!(!owner.run(ours).await.is_empty());
    owner.run("MATCH (n) SET n.name = 'Ann' CREATE (:A {name: 'Bob'})").await;
    let lost = connection.execute("RETURN 1", &Parameters::new(), false, PATIENCE).await;
    assert_eq!(lost.unwrap_err().kind, FailureKind::ConnectionLost);
    server.revive().await.unwrap();
    let error = server.connect().await.err().unwrap();
    assert!(matches!(error, Error::Foreign { .. }) && error.to_string().contains("2 nodes"));
    server.stop().await;
    let lost = send(&mut *connection, "MATCH (n) DELETE n").await;
    assert_eq!(lost.unwrap_err().kind, FailureKind::ConnectionLost);
    assert_eq!(owner.names().await, ["Ann", "Bob"]);
    owner.run("MATCH (n) DELETE n").await;

    // Here the connection never breaks.
    let mut server = reach(engine, settings.clone()).await.unwrap();
    let connection = &mut *server.connect().await.unwrap();
    rows(connection, "CREATE (:A)").await;
    owner.run("CREATE (:Customer {name: 'Cy'})").await;
    assert!(connection.clear(PATIENCE).await.is_err() && connection.reset(PATIENCE).await.is_err());
    server.stop().await;
    assert_eq!(owner.names().await, ["Cy"]);
    owner.run("MATCH (n) DELETE n").await;
}

async fn what_gdbfuzz_made_is_known_again(settings: &Settings) {
    let mut server = reach("neo4j", settings.clone()).await.unwrap();
    for statement in [
        "CREATE (:`odd name` {p: 1})-[:T]->()",
        "CREATE INDEX FOR (n:A) ON (n.p)",
        "CREATE (:$(toUpper('made') + 'Up'))",
        "MATCH (n) SET n['k' + 1] = 1",
    ] {
        rows(&mut *server.connect().await.unwrap(), statement).await;
    }
    server.stop().await;
    reach("neo4j", settings.clone()).await.unwrap();
}

async fn more_than_a_transaction_holds_is_wiped(owner: &Owner, settings: &Settings) {
    owner.run("CREATE (:Hub)").await;
    let spokes = "MATCH (hub:Hub) UNWIND range(1, 1000) AS k CREATE (hub)-[:T {k: k}]->({k: k})";
    for _ in 0..30 {
        owner.run(spokes).await;
    }
    let mut server = reach("neo4j", Settings { wipe: true, ..settings.clone() }).await.unwrap();
    let connection = &mut *server.connect().await.unwrap();
    // A transient error is shown as it is, and not sent again until the time is up.
    let at_once = send(connection, "MATCH (n) DETACH DELETE n").await.unwrap_err();
    assert_eq!(at_once.kind, FailureKind::OutOfMemory, "{at_once:?}");
    connection.reset(PATIENCE).await.unwrap();
    assert_eq!(rows(connection, "MATCH (n) RETURN count(n)").await, "0");
}

/// The dialect's own statement is used, and cannot delete a node that has a relationship.
pub async fn a_reset_that_fails_says_what_is_left(settings: &Settings, folder: &Path) {
    let file = folder.join("own.toml");
    let own = "format = 1\nname = 'own'\nextends = 'neo4j-5.26.30'\n\
        housekeeping.clear = ['MATCH (n) DELETE n']\n";
    std::fs::write(&file, own).unwrap();
    let settings =
        Settings { dialect: Some(read_dialect_file(&file).unwrap()), ..settings.clone() };
    let connection = &mut *reach("neo4j", settings).await.unwrap().connect().await.unwrap();
    rows(connection, "CREATE ()-[:T]->()").await;
    let failure = connection.reset(PATIENCE).await.unwrap_err();
    assert!(failure.message.ends_with("(2 nodes and 1 relationship are left)"), "{failure}");
}

fn a_query_that_needs_too_much_memory_is_not_judged(settings: &Settings, folder: &Path) {
    let statements =
        "UNWIND range(1, 9999999) AS a RETURN size(collect(toString(a)))\nRETURN 6 * 7\n";
    std::fs::write(folder.join("q.cypher"), statements).unwrap();
    let url = settings.url.as_ref().unwrap().replace("+s:", "+ssc:");
    let mut replay = gdbfuzz(folder, &["-db", "neo4j", "--url", &url, "--replay", "q.cypher"]);
    let (status, output) = outcome(replay.env("GDBFUZZ_PASSWORD", PASSWORD));
    assert!(
        status == Some(3) && output.contains("1 met a limit") && output.contains("42"),
        "{output}"
    );
}

async fn data_is_refused_before_any_dialect_exists(
    owner: &Owner,
    settings: &Settings,
    folder: &Path,
) {
    owner.run("CREATE (:Customer {name: 'Ann'})").await;
    let url = settings.url.as_ref().unwrap().replace("+s:", "+ssc:");
    let (status, output) =
        outcome(gdbfuzz(folder, &["--url", &url]).env("GDBFUZZ_PASSWORD", PASSWORD));
    assert!(status == Some(2) && output.contains("--wipe"), "{output}");
    assert_eq!(owner.run("MATCH (n) RETURN toString(n.name) AS c").await, ["Ann"]);
    owner.run("MATCH (n) DELETE n").await;
}
