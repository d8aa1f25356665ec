//! The memory cap.
#![cfg(target_os = "linux")]

use std::fs;

use gdbfuzz_connectors::{Settings, Target};

use crate::{gdbfuzz, outcome, send, settings};

/// The statement that reaches the cap is named as such, and the next case runs.
fn runs_past_the_cap(engine: &str, cap: &str, runaway: &str) {
    let folder = tempfile::tempdir().unwrap();
    let case = format!(
        "-FORMAT gdbfuzz 1\n--\n-CASE a\n-STATEMENT {runaway}\n---- ok\n\
         -CASE b\n-STATEMENT RETURN 7 AS c\n---- 1\n7\n"
    );
    fs::write(folder.path().join("case.test"), case).unwrap();
    let arguments = ["-db", engine, "--memory-cap", cap, "--timeout=1m", "--replay", "case.test"];
    let (status, output) = outcome(&mut gdbfuzz(folder.path(), &arguments));
    assert!(status == Some(3) && output.contains("gdbfuzz's memory cap"), "{output}");
    assert!(output.contains("a: No verdict") && output.contains("b: No failure"), "{output}");
}

const MANY_LISTS: &str =
    "UNWIND range(1, 20000) AS x RETURN size(collect(range(x, x + 5000))) AS c";

#[test]
fn the_embedded_engine_at_its_cap_is_neither_a_crash_nor_a_pass() {
    runs_past_the_cap("grafeo", "100MiB", MANY_LISTS);
}

#[test]
#[ignore = "needs redis-server, Python and pip"]
fn an_installed_engine_at_its_cap_is_neither_a_crash_nor_a_pass() {
    runs_past_the_cap("falkordb", "100MiB", MANY_LISTS);
    runs_past_the_cap("kuzu", "150MiB", "RETURN size(range(1, 100000000)) AS c");
}

#[tokio::test]
#[ignore = "needs Java 17 and Maven"]
async fn a_full_java_heap_is_named_as_the_cap() {
    let capped = Settings { memory_cap: Some(256 << 20), ..settings() };
    let mut server = Target::parse("neo4j@5.1.0", capped).unwrap().start().await.unwrap();
    let doubling = "RETURN size(reduce(s = 'x', i IN range(1, 30) | toUpper(s + s))) AS c";
    send(&mut *server.connect().await.unwrap(), doubling).await.unwrap_err();
    let death = server.death().await;
    assert!(server.over_memory_cap().is_some_and(|it| it.message.contains("256 MiB")), "{death:?}");
}

#[test]
#[ignore = "needs Python and pip"]
fn memory_that_is_only_reserved_does_not_count() {
    let folder = tempfile::tempdir().unwrap();
    let case = "-DATASET CSV empty\n-BUFFER_POOL_SIZE 4000000000\n--\n-CASE a\n-STATEMENT RETURN 3;\n---- 1\n3\n";
    fs::write(folder.path().join("pool.test"), case).unwrap();
    let (status, output) =
        outcome(&mut gdbfuzz(folder.path(), &["test", "-db", "kuzu", "pool.test"]));
    assert!(status == Some(0) && output.contains("1 passed"), "{output}");
}
