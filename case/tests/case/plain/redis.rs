//! Scripts and sessions of `redis-cli`.

use super::{refusal, statements, steps};

#[test]
fn a_session_gives_what_was_typed() {
    let session = r#"$ redis-cli -p 6380
127.0.0.1:6380> GRAPH.DELETE films
(error) ERR Invalid graph operation on empty key
127.0.0.1:6380> graph.query films "CREATE (:Film {title: \"Am\xc3\xa9lie\"})"
1) 1) "Labels added: 1"
   2) "Query internal execution time: 0.4 milliseconds"
127.0.0.1:6380[1]> GRAPH.RO_QUERY films 'CYPHER t=\'x\' MATCH (f)
  RETURN f.title > $t;' TIMEOUT 100 --compact
1) 1) "it's > GRAPH.QUERY"
127.0.0.1:6380> GRAPH.EXPLAIN films "RETURN 1"
Results
127.0.0.1:6380>
"#;
    let read = "MATCH (f)\n  RETURN f.title > $t <- {t: 'x'}";
    assert_eq!(
        steps(session),
        ["Reset", "CREATE (:Film {title: \"Amélie\"})", read, "EXPLAIN RETURN 1"]
    );
    assert_eq!(statements(session).iter().map(|it| it.line).collect::<Vec<_>>(), [2, 4, 7, 10]);
}

#[test]
fn no_query_is_taken_for_a_reply() {
    let session = "$ docker exec -it db redis-cli\nredis-cli> GRAPH.QUERY g 'RETURN 1'\n\
        my.shell> GRAPH.QUERY g 'RETURN 2'\nGRAPH.QUERY g 'RETURN 3'";
    assert_eq!(steps(session), ["RETURN 1", "RETURN 2", "RETURN 3"]);
}

#[test]
fn a_script_needs_no_prompts() {
    let script = "# The setup.\nFLUSHALL\nGRAPH.CONSTRAINT CREATE a UNIQUE NODE A PROPERTIES 1 p\n\
        GRAPH.COPY a b\nGRAPH.DELETE a\nRENAME b a\nGRAPH.PROFILE a \"RETURN 1\"\n1) \"Results\"\n";
    let constraint = "GRAPH.CONSTRAINT CREATE g UNIQUE NODE A PROPERTIES 1 p";
    assert_eq!(
        steps(script),
        ["Reset", constraint, "AwaitIndexes", "GRAPH.COPY g copy", "RETURN 1"]
    );
}

#[test]
fn a_shell_has_its_own_quoting() {
    let script = "redis-cli -h localhost GRAPH.QUERY g \\\n  \"CYPHER a=1 RETURN \\$a, '\\n'\"\n\
        redis-cli GRAPH.QUERY g 'RETURN '\\''b'\\'";
    assert_eq!(steps(script), ["RETURN $a, '\\n' <- {a: 1}", "RETURN 'b'"]);
}

#[test]
fn a_line_that_cannot_be_followed_is_named() {
    for (line, cause) in [
        ("GRAPH.QUERY other \"RETURN 1\"", "the file uses the graph g and now other"),
        ("GRAPH.QUERY g RETURN 1 AS x", "expected GRAPH.QUERY GRAPH \"QUERY\""),
        ("GRAPH.QUERY g \"RETURN 1", "a quote on this line is never closed"),
        ("GRAPH.QUERY g \"RETURN 1; RETURN 2\"", "this query holds more than one statement"),
        ("GRAPH.QUERY g \"RETURN '\\xe9'\"", "the \\x escapes on this line are not UTF-8"),
        ("GRAPH.RO_QUERY g \"CREATE ()\"", "GRAPH.RO_QUERY does not run a write"),
        ("MATCH (n) RETURN n", "this file holds commands for redis-cli, and MATCH is none"),
    ] {
        let found = refusal(&format!("GRAPH.QUERY g \"RETURN 0\"\n{line}"));
        assert!(found.starts_with(&format!("line 2: {cause}")), "{found}");
    }
}
