//! What a Gremlin server that holds a user's data is spared.

use std::fs;
use std::path::Path;

use gdbfuzz_case::FailureKind;
use gdbfuzz_connectors::{Connection, Error, Settings};
use gdbfuzz_graph::Parameters;

use super::managing;
use crate::own_server::{reach, refusal};
use crate::{PATIENCE, file_names, rows, send};

/// gdbfuzz knows a backend only by its short name, so this stands for Solr and the rest.
pub const UNKNOWN_BACKEND: &str = "org.janusgraph.diskstorage.lucene.LuceneIndex";

pub async fn is_spared(settings: &Settings, home: &Path) {
    let source = |name: &str| Settings { database: Some(name.into()), ..settings.clone() };
    for (engine, name) in [("janus", "g"), ("gremlin", "plain")] {
        let reading = Settings { read_only: true, ..source(name) };
        assert!(refusal(engine, reading).await.contains("--read-only"));
        data_that_turns_up_later_is_left_alone(engine, &source(name)).await;
    }
    only_its_own_index_files_are_deleted(settings, &home.join("index")).await;
    let message = refusal("janus", Settings { wipe: true, ..source("unknown") }).await;
    assert!(message.contains(&format!("cannot empty the backend {UNKNOWN_BACKEND}")), "{message}");

    let mut frozen = reach("gremlin", source("unwritable")).await.unwrap();
    let failure = send(&mut *frozen.connect().await.unwrap(), "g.addV('A')").await.unwrap_err();
    assert_eq!(failure.kind, FailureKind::Host, "{failure:?}");
}

/// To any other run, what this one writes is a user's data.
async fn owner(engine: &str, settings: &Settings) -> Box<dyn Connection> {
    let settings = Settings { wipe: true, allow_groovy: true, ..settings.clone() };
    reach(engine, settings).await.unwrap().connect().await.unwrap()
}

async fn data_that_turns_up_later_is_left_alone(engine: &str, settings: &Settings) {
    for (change, says) in [
        ("g.addV('Customer').iterate()", "the name \"Customer\""),
        ("g.getGraph().variables().remove('gdbfuzz')", "another store"),
    ] {
        let mut server = reach(engine, Settings { wipe: true, ..settings.clone() }).await.unwrap();
        let connection = &mut *server.connect().await.unwrap();
        connection.reset(PATIENCE).await.unwrap();
        rows(connection, "g.addV('A').property('k', 1).iterate()").await;
        let owner = &mut *owner(engine, settings).await;
        rows(owner, change).await;
        let before = rows(owner, "g.V()").await;

        assert!(connection.reset(PATIENCE).await.is_err());
        let error = server.connect().await.err().unwrap();
        assert!(
            matches!(error, Error::Foreign { .. }) && error.to_string().contains(says),
            "{error}"
        );
        server.stop().await;
        assert!(before.contains(":A") && rows(owner, "g.V()").await == before);
        rows(owner, "g.V().drop().iterate()").await;
    }
    let owner = &mut *owner(engine, settings).await;
    rows(owner, "(1..5001).each { g.addV('A').iterate() }; null").await;
    owner.clear(PATIENCE).await.unwrap();
    assert_eq!(rows(owner, "g.V().count()").await, "0");
    owner.reset(PATIENCE).await.unwrap();
    let marks = "g.getGraph().variables().keys()";
    assert!(
        owner.execute(marks, &Parameters::new(), false, PATIENCE).await.unwrap().rows.is_empty()
    );
}

async fn only_its_own_index_files_are_deleted(settings: &Settings, folder: &Path) {
    fs::create_dir(folder.join("theirs")).unwrap();
    for file in ["notes.txt", "theirs/segments_1"] {
        fs::write(folder.join(file), "precious").unwrap();
    }
    let message = refusal("janus", Settings { wipe: true, ..settings.clone() }).await;
    assert!(message.contains("theirs holds a Lucene index"), "{message}");
    fs::rename(folder.join("theirs/segments_1"), folder.join("theirs/photo")).unwrap();

    let mut server = reach("janus", settings.clone()).await.unwrap();
    let connection = &mut *server.connect().await.unwrap();
    let index = "k=m.makePropertyKey('k').dataType(Integer).make();\
        m.buildIndex('ours',Vertex.class).addKey(k).buildMixedIndex('search')";
    rows(connection, &managing(index)).await;
    rows(connection, "g.addV('A').property('k', 1).iterate()").await;
    assert_eq!(file_names(folder), ["notes.txt", "ours", "theirs"]);
    server.stop().await;
    assert_eq!(file_names(folder), ["notes.txt", "theirs"]);
    assert_eq!(file_names(&folder.join("theirs")), ["photo"]);
}
