//! What the Python driver adds for Kuzu and Ladybug, beyond what every connector does.

use std::time::Duration;

use gdbfuzz_case::{FailureKind, Setting};
use gdbfuzz_connectors::{Connection, Server, Settings, Target};
use gdbfuzz_graph::Parameters;
use itertools::Itertools;

use crate::{PATIENCE, file_names, installed, rows, send, settings, target};

const TABLE: &str = "CREATE NODE TABLE A(k INT64, PRIMARY KEY(k))";
const KEYS: &str = "MATCH (a) RETURN a.k";

async fn transactions_connections_and_reopening(server: &mut dyn Server) {
    let (mut one, mut two) = (server.connect().await.unwrap(), server.connect().await.unwrap());
    for text in [TABLE, "CREATE (:A {k: 1})", "BEGIN TRANSACTION", "CREATE (:A {k: 2})"] {
        rows(&mut *one, text).await;
    }
    assert_eq!([rows(&mut *one, KEYS).await, rows(&mut *two, KEYS).await], ["1; 2", "1"]);
    drop((one, two));
    server.reopen(PATIENCE).await.unwrap();
    assert_eq!(rows(&mut *server.connect().await.unwrap(), KEYS).await, "1");
}

async fn elements_keep_their_shape(connection: &mut dyn Connection) {
    rows(connection, "CREATE REL TABLE T(FROM A TO A, p INT64, q INT64)").await;
    rows(connection, "CREATE (:A {k: 2})-[:T {p: 4}]->(:A {k: 3})").await;
    let found = rows(connection, "MATCH p = (a)<-[r*1..2]-(b) RETURN p, r, {a: a}").await;
    let path = "<(:A {k: 3})<-[:T {p: 4}]-(:A {k: 2})>";
    assert_eq!(found, format!("{path}, [[:T {{p: 4}}]], {{a: (:A {{k: 3}})}}"));
}

async fn settings_and_files_last_until_a_reset(connection: &mut dyn Connection) {
    const THREADS: &str = "CALL current_setting('threads') RETURN *";
    connection.put_file("a.csv", "7\n", PATIENCE).await.unwrap();
    connection.renew(PATIENCE).await.unwrap();
    connection.configure(Setting::Threads(3), PATIENCE).await.unwrap();
    connection.configure(Setting::Timeout(Duration::from_secs(99)), PATIENCE).await.unwrap();
    assert_eq!(rows(connection, &format!("{TABLE}; COPY A FROM 'a.csv'; {KEYS}")).await, "7");
    assert_eq!(rows(connection, THREADS).await, "'3'");
    assert_eq!(rows(connection, "CALL current_setting('timeout') RETURN *").await, "'99000'");
    connection.reset(PATIENCE).await.unwrap();
    assert_eq!(rows(connection, THREADS).await, "'1'");
    assert!(send(connection, "LOAD FROM 'a.csv' RETURN *").await.is_err());
}

async fn statements_load_no_code_and_write_only_their_own_files(connection: &mut dyn Connection) {
    let folder = tempfile::tempdir().unwrap();
    let outside = folder.path().join("out").display().to_string();
    let copy = format!("COPY (RETURN 1) TO '{outside}.csv'");
    connection.put_file("schema.cypher", &format!("{copy};"), PATIENCE).await.unwrap();
    for text in [
        copy.clone(),
        format!("RETURN ';'; /* ' */ profile {}", copy.to_lowercase()),
        format!("EXPORT DATABASE \"{outside}\""),
        format!("LOAD EXTENSION '{outside}'"),
        "COPY (RETURN 1) TO 'a/../../out.csv'".into(),
        "IMPORT DATABASE '.'".into(),
    ] {
        let failure = send(connection, &text).await.unwrap_err();
        assert_eq!(failure.kind, FailureKind::Limit, "{text}");
        assert!(failure.message.contains("gdbfuzz"), "{text}: {failure}");
    }
    assert_eq!(file_names(folder.path()), [""; 0]);
    let own = "COPY (RETURN '; INSTALL x') TO 'own.parquet'; LOAD FROM 'own.parquet' RETURN *";
    assert_eq!(rows(connection, own).await, "'; INSTALL x'");
}

async fn broken_text_is_a_fault_and_a_limit_of_gdbfuzz_is_not(connection: &mut dyn Connection) {
    // The pattern takes one byte of a character that has two.
    const BROKEN: &str = r"RETURN regexp_extract('é', '\\C')";
    let as_text = connection.execute_as_text(BROKEN, &Parameters::new(), PATIENCE).await.remove(0);
    for failure in [send(connection, BROKEN).await.unwrap_err(), as_text.unwrap_err()] {
        assert_eq!(failure.kind, FailureKind::Internal);
        assert!(failure.message.contains("UTF-8"), "{failure}");
    }
    let keyed_by_lists = send(connection, "RETURN map([[1]], [2])").await;
    assert_eq!(keyed_by_lists.unwrap_err().kind, FailureKind::Limit);
}

#[tokio::test]
#[ignore = "needs Python and pip"]
async fn both_do_what_the_driver_offers() {
    for name in ["kuzu", "ladybug"] {
        let mut server = target(name).start().await.unwrap();
        transactions_connections_and_reopening(&mut *server).await;
        let connection = &mut *server.connect().await.unwrap();
        elements_keep_their_shape(connection).await;
        settings_and_files_last_until_a_reset(connection).await;
        statements_load_no_code_and_write_only_their_own_files(connection).await;
        broken_text_is_a_fault_and_a_limit_of_gdbfuzz_is_not(connection).await;
        assert_eq!(server.stop().await, []);
    }
}

#[tokio::test]
#[ignore = "needs Python and pip"]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
async fn kuzu_gives_its_own_text_for_each_statement() {
    let mut server = target("kuzu").start().await.unwrap();
    let mut connection = server.connect().await.unwrap();
    let text = "RETURN 1.5, null, interval('14 months 2 days'), map([1], ['a|b']); RETURN 1 / 0";
    let results = connection.execute_as_text(text, &Parameters::new(), PATIENCE).await;
    let [Ok(table), Err(failure)] = &results[..] else { panic!("{results:?}") };
    let expected =
        "opaque('1.500000') opaque('') opaque('1 year 2 months 2 days') opaque('{1=a|b}')";
    assert_eq!(table.rows.concat().iter().join(" "), expected);
    assert_eq!(failure.message, "Runtime exception: Divide by zero.");
}

#[tokio::test]
#[ignore = "needs Python and pip"]
async fn an_environment_of_your_own_gets_the_dialect_of_its_version() {
    let environment = installed("ladybug@0.18.2").await.display().to_string();
    let server = target(&format!("ladybug@{environment}")).start().await.unwrap();
    assert_eq!(server.build(), format!("Ladybug 0.18.2 from {environment}"));
    assert_eq!(server.dialect().name(), "ladybug-0.18.2");

    let engine_options = vec![("compresion".into(), "false".into())];
    let misspelt = Target::parse("ladybug", Settings { engine_options, ..settings() }).unwrap();
    for (target, cause) in [
        (target(&format!("kuzu@{environment}")), "No module named 'kuzu'"),
        (target(&format!("ladybug@{environment}/lib")), "not a virtual environment"),
        (misspelt, "compresion"),
    ] {
        let error = target.start().await.err().unwrap().to_string();
        assert!(error.contains(cause), "{target}: {error}");
    }
}

#[test]
fn a_version_is_one_of_the_makers_releases() {
    assert_eq!(target("ladybug@0.20.4").dialect().name(), "ladybug-0.18.2");
    for text in ["ladybug@0.0.2", "ladybug@0.22.0 --pre", "kuzu@0.11.*", "kuzu@newest"] {
        assert!(Target::from_header(text, &[], settings()).unwrap_err().is_usage(), "{text}");
    }
}
