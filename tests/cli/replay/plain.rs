//! Plain files as people have them, on engines.

use super::replay;

/// The rows of the last statement, none of which the engine may reject.
#[track_caller]
fn last_rows(engine: &str, contents: impl AsRef<[u8]>) -> Vec<String> {
    let run = replay(&format!("-db {engine} --json"), contents).exits(0);
    assert!(run.events("answer").iter().all(|it| it["Error"].is_null()), "{}", run.stdout);
    serde_json::from_value(run.events("answer").pop().unwrap()["Rows"].take()).unwrap()
}

const SCRIPT: &str = ":param names => ['Zoë', \"Al\"]\n:param count => size($names) * 2\n\
    :begin\nUNWIND $names AS name\nCREATE (:P {name: name});\n:commit\n\
    :begin\nCREATE (:P {name: 'Zz'});\n:rollback\n\
    PROFILE MATCH (p:P) RETURN max(p.name) AS name, $count AS n;\n";

#[test]
fn a_script_for_the_shell_runs_however_it_was_saved() {
    let windows = format!("\u{feff}{}", SCRIPT.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect();
    let files: [Vec<u8>; 5] = [
        SCRIPT.into(),
        SCRIPT.replace('\n', "\r").into(),
        windows.clone().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for file in files {
        assert_eq!(last_rows("model", file), ["'Zoë' | 4"]);
    }
}

#[test]
fn lines_that_share_variables_make_one_graph() {
    let text = "CREATE (a:P)\nCREATE (b:P)\nCREATE (a)-[:K]->(b)\n\nMATCH (n)\nRETURN count(n)";
    assert_eq!(last_rows("grafeo", text), ["2"]);
}

#[test]
fn the_engine_decides_the_language() {
    assert_eq!(last_rows("model", "RETURN 1 = 1.0 AS c\nRETURN 2 AS c"), ["2"]);
    assert_eq!(last_rows("model@janusgraph-1.1.0", "g.addV('A')\ng.V().count()"), ["1"]);
}

#[test]
#[ignore = "needs FalkorDB"]
fn falkordb_runs_a_session_and_a_script_with_transactions() {
    assert_eq!(last_rows("falkordb", SCRIPT), ["'Zoë' | 4"]);
    let session = "127.0.0.1:6379> GRAPH.QUERY g \"CREATE (:A {p: 2})\"\n1) 1) \"Nodes created: 1\"\n\
        127.0.0.1:6379> GRAPH.EXPLAIN g \"CREATE (:A {p: 3})\"\n1) \"Create\"\n\
        127.0.0.1:6379> GRAPH.QUERY g 'CYPHER least=1 MATCH (a:A) WHERE a.p > $least RETURN a.p'\n";
    assert_eq!(last_rows("falkordb", session), ["2"]);
}

#[test]
fn a_dump_past_the_limit_is_refused_unread() {
    let folder = crate::support::Folder::new();
    std::fs::File::create(folder.path("dump")).unwrap().set_len(1 << 40).unwrap();
    folder.run("--replay dump").exits(2).says("larger than the limit of 512 MiB");
}

#[test]
fn a_statement_that_meets_a_limit_leaves_no_verdict() {
    let unmodelled = "RETURN date()";
    replay("-db model", format!("RETURN 1;\n{unmodelled};")).exits(3).says("1 met a limit");
    let folder = crate::support::Folder::new();
    folder.write("a.test", format!("--\n-CASE c\n-STATEMENT {unmodelled}\n---- error\n"));
    folder.run("test -db model a.test").exits(1).says("not judged");
}
