//! What is particular to Apache AGE: the SQL round its Cypher, and the server that it shares.

use std::fs;
use std::process::Command;

use gdbfuzz_case::FailureKind;
use gdbfuzz_connectors::{Settings, Target};
use gdbfuzz_graph::Parameters;

use crate::own_server::at;
use crate::{PATIENCE, files_under, gdbfuzz, installed, outcome, rows, send, settings, target};

async fn psql(url: &str) -> Command {
    let programs = files_under(&installed("age").await.join("usr/lib/postgresql"));
    let mut psql = Command::new(programs.iter().find(|it| it.ends_with("bin/psql")).unwrap());
    psql.args(["--no-psqlrc", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1", url]);
    psql
}

#[tokio::test]
#[ignore = "needs apt-get"]
async fn text_stays_text_and_a_statement_reads_no_file() {
    let mut server = target("age").start().await.unwrap();
    let connection = &mut *server.connect().await.unwrap();
    let text = "$$) AS (c agtype); DROP SCHEMA ag_catalog; -- $q$ $q1$ $1";
    assert_eq!(rows(connection, &format!("RETURN '{text}' AS c")).await, format!("'{text}'"));
    let parameters = Parameters::from([("p".into(), text.into())]);
    let echo = connection.execute("RETURN $p AS c", &parameters, false, PATIENCE).await;
    assert_eq!(echo.unwrap().rows, [[text.into()]]);
    let read = send(connection, "RETURN pg_catalog.pg_read_file('PG_VERSION'::pg_text) AS c").await;
    assert_eq!(read.unwrap_err().kind, FailureKind::Limit);
}

#[tokio::test]
#[ignore = "needs apt-get"]
async fn on_a_users_server_it_keeps_to_a_graph_of_its_own_and_its_scripts_run_in_psql() {
    let folder = tempfile::tempdir().unwrap();
    let mut server = target("age").start().await.unwrap();
    let theirs = &mut *server.connect().await.unwrap();
    rows(theirs, "CREATE (:A {k: 1})").await;
    let url = format!("postgres://postgres@127.0.0.1:{}/postgres", server.port().unwrap());

    // AGE takes a null bound of a slice for none.
    fs::write(folder.path().join("q.cypher"), "RETURN [1, 2, 3][1..null] AS c;").unwrap();
    let (status, output) =
        outcome(&mut gdbfuzz(folder.path(), &["check", "--url", &url, "q.cypher"]));
    assert!(status == Some(1) && output.contains("Apache AGE"), "{output}");
    let fuzz = ["--url", &url, "--seed=1", "--iterations=1", "--focus=index", "--no-reduce"];
    let (status, output) = outcome(&mut gdbfuzz(folder.path(), &fuzz));
    assert!(matches!(status, Some(0 | 1)), "{output}");
    assert_eq!(rows(theirs, "MATCH (n) RETURN n").await, "(:A {k: 1})");
    let graphs = outcome(psql(&url).await.args(["-c", "SELECT count(*) FROM ag_catalog.ag_graph"]));
    assert_eq!(graphs, (Some(0), "1\n".into()));

    let scripts = files_under(&folder.path().join("logs/check"));
    let script = scripts.iter().find(|it| it.ends_with("repro.sql")).unwrap();
    let (status, output) = outcome(psql(&url).await.arg("--file").arg(script));
    assert!(status == Some(0) && output.lines().any(|line| line == "[]"), "{output}");

    let elsewhere = Settings { database: Some("absent".into()), ..at(url) };
    let refusal = Target::parse("age", elsewhere).unwrap().start().await.err().unwrap();
    assert!(refusal.to_string().contains("does not exist"), "{refusal}");
}

#[test]
#[ignore = "needs apt-get"]
fn check_flags_the_faults_of_public_reports() {
    let folder = tempfile::tempdir().unwrap();
    let reports = [
        (2534, "UNWIND [] AS x MERGE (n) WITH x WHERE false RETURN x", "it crashes"),
        (2509, "CREATE (n) WITH n WHERE EXISTS { RETURN 1 } RETURN 1 AS c", "it crashes"),
        (2516, "MATCH p = ()-->() WHERE all(n IN nodes(p) WHERE true) RETURN p", "it raises an"),
        (2392, "RETURN [1, 2, 3][1..null] AS c", "it differs"),
    ];
    let statements = String::from_iter(reports.map(|(_, statement, _)| format!("{statement};\n")));
    fs::write(folder.path().join("q.cypher"), statements).unwrap();
    let (_, output) = outcome(&mut gdbfuzz(folder.path(), &["check", "-db", "age", "q.cypher"]));
    for (line, (report, _, verdict)) in (1..).zip(reports) {
        let verdict = format!("q.cypher:{line}: WRONG: {verdict}");
        assert!(output.contains(&verdict), "apache/age {report}: {output}");
    }
}

#[test]
fn without_apt_the_message_says_what_to_install() {
    let folder = tempfile::tempdir().unwrap();
    let mut install = gdbfuzz(folder.path(), &["install", "age"]);
    install.env("GDBFUZZ_CACHE_DIR", folder.path()).env("PATH", folder.path());
    let (status, output) = outcome(&mut install);
    assert!(status == Some(3) && output.contains("install PostgreSQL with AGE"), "{output}");
}

#[tokio::test]
async fn a_folder_without_postgresql_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let build = Target::parse(&format!("age@{}", folder.path().display()), settings()).unwrap();
    let refusal = build.start().await.err().unwrap();
    assert!(refusal.is_usage() && refusal.to_string().contains("bin/initdb"), "{refusal}");
}
