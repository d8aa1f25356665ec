mod properties;
mod redis;
mod shell;

use gdbfuzz_case::{Control, FileError, Input, ParseError, PlainLanguage, PlainStatement, Step};
use gdbfuzz_graph::Value;

pub fn read(text: &str, language: PlainLanguage) -> Result<Vec<PlainStatement>, ParseError> {
    let Input::Plain(file) = Input::parse(text)? else { panic!("read as a case file") };
    file.statements(language).map_err(|error| match error {
        FileError::Malformed { error, .. } => error,
        other => panic!("{other}"),
    })
}

#[track_caller]
fn statements(text: &str) -> Vec<PlainStatement> {
    read(text, PlainLanguage::CYPHER).unwrap()
}

#[track_caller]
fn texts(text: &str) -> Vec<String> {
    statements(text).into_iter().map(|statement| statement.text).collect()
}

/// Each step in a few words, with the parameters of a statement that has any.
#[track_caller]
fn steps(text: &str) -> Vec<String> {
    statements(text).iter().flat_map(PlainStatement::steps).map(describe).collect()
}

fn describe(step: Step) -> String {
    match step {
        Step::Statement(it) if it.parameters.is_empty() => it.text,
        Step::Statement(it) => format!("{} <- {}", it.text, Value::map(it.parameters)),
        Step::Control(Control::Log(remark)) => remark,
        other => format!("{other:?}"),
    }
}

#[track_caller]
fn refusal(text: &str) -> String {
    read(text, PlainLanguage::CYPHER).unwrap_err().to_string()
}

/// The statements come back as they are, when they stand under each other without semicolons.
#[track_caller]
fn assert_split(expected: &[&str]) {
    assert_eq!(texts(&expected.join("\n")), expected);
}

#[test]
fn statements_are_lines_or_end_with_semicolons() {
    for text in [
        "CREATE (a)\nMATCH (n) RETURN n",
        "CREATE (a);\nMATCH (n) RETURN n;\n",
        "```cypher\nCREATE (a)\nMATCH (n) RETURN n\n```",
        "CREATE (a); MATCH (n) RETURN n",
        "CREATE (a);;\n;\nMATCH (n) RETURN n ;",
        "\u{feff}CREATE (a)\r\n\r\n  MATCH (n) RETURN n  \r\n",
        "// it's the setup;\nCREATE (a) // one\n# the query\n/* a;\n'b */ MATCH (n) RETURN n /* c */",
    ] {
        assert_eq!(texts(text), ["CREATE (a)", "MATCH (n) RETURN n"], "{text:?}");
    }
}

#[test]
fn a_statement_may_run_over_lines() {
    assert_eq!(texts("CREATE (a)\nCREATE (b);\nRETURN 1"), ["CREATE (a)\nCREATE (b)", "RETURN 1"]);
    for statement in [
        "MATCH (n)\nWHERE n.p > 1\nRETURN n\nORDER BY n.p",
        "CREATE (a),\n  (b {\n p: 1\n})",
        "MATCH (a)\nMATCH (b)\nCREATE (a)-[:T]->(b)",
        "MATCH (a) WHERE EXISTS { MATCH (b) RETURN b } AND a.s = 'return'\nRETURN a",
        "RETURN 1 AS x\nUNION ALL\nRETURN 2 AS x",
        "RETURN 'a\n\n# b'",
    ] {
        assert_eq!(texts(&format!("CREATE ()\n{statement}")), ["CREATE ()", statement]);
    }
}

#[test]
fn a_forgotten_semicolon_does_not_join_whole_statements() {
    let whole = ["CREATE (a)", "CREATE INDEX FOR (n:A) ON (n.p)", "MATCH (n) RETURN n", "RETURN 1"];
    assert_eq!(texts(&format!("{};", whole.join("\n"))), whole);
}

#[test]
fn strings_and_quoted_names_hide_what_is_in_them() {
    let statement = r#"RETURN 'a;b//c', "it's /* \" (", '\\' AS `x;\`"#;
    assert_eq!(texts(&format!("{statement}\n{statement}")), [statement, statement]);
}

#[test]
fn a_gdbmeter_log_gives_its_last_iteration_without_the_stack_trace() {
    let log = "RETURN 'old\nFinished iteration, closing database\nCREATE (a)\nRETURN 2\n\
        java.lang.AssertionError: it's 1; not 2\nmore of the message\n\tat a.B.c(B.java:1)\n\n\
        Finished iteration, closing database\n\n";
    let lines = statements(log).into_iter().map(|each| (each.line, each.text)).collect::<Vec<_>>();
    assert_eq!(lines, [(3, "CREATE (a)".into()), (4, "RETURN 2".into())]);
}

#[test]
fn what_only_resembles_a_stack_trace_is_kept() {
    assert_split(&["MATCH (n)\nRETURN n.p OR\nn.lastError", "RETURN 2"]);
    assert_split(&["MATCH (n)\nRETURN 1,\nn.info.parseException"]);
    let quoted = "RETURN 1;\n/*\njava.lang.AssertionError: 1\n\tat a.B.c(B.java:1)\n*/\nRETURN 2;";
    assert_eq!(texts(quoted), ["RETURN 1", "RETURN 2"]);
}

#[test]
fn a_line_runs_on_in_any_letter_case() {
    for statement in [
        "create (:A)\n  , (:B)",
        "create (a)\n-[:T]->\n(b)",
        "match (n) where n.p = 1 and\nn.q = 2 return\nn.p as\nmatch",
        "match (n) return n.s starts\nwith 'a'",
        "match (n)\nreturn n.p *\nn.q\norder by n.p\ndesc\nlimit 1",
        "merge (n:A)\non create set n.p = 1\non match\nset n.p = 2",
        "match (n)\nset n\n:Label",
        "match (n)\nreturn case\nwhen n.p then 1\nelse 2\nend",
        "call db.labels()\nyield label\nreturn label",
        "call db.index.fulltext.queryNodes('i', 'a') yield node\nmatch (node)-->(m) return m",
        "show indexes yield *\nreturn name",
        "match (a)\ncall {\nwith a\nreturn 1 as x\n}\nreturn x",
        "load csv with headers\nfrom 'file:///a.csv' as row\ncreate (:A {p: row.p})",
        "create (a:A)\nwith *\nmatch (b) return b",
        "create constraint c\nfor (n:A)\nrequire n.p is unique",
        "return 1 as x\nnext\nreturn x",
    ] {
        assert_split(&["CREATE ()", statement, "MATCH (z) RETURN z"]);
    }
}

#[test]
fn a_keyword_that_is_a_name_ends_its_line() {
    assert_split(&[
        "MATCH (n) RETURN n.set",
        "MATCH (n) RETURN n AS return",
        "MATCH (n)-->(next) RETURN next",
        "MATCH (from)-->(to) RETURN from, to",
        "MATCH (n) RETURN n:With",
        "MATCH (n) RETURN $limit",
        "MATCH (n) RETURN *",
        "RETURN 1 = 1.0",
        "MTACH (n) RETURN n",
        "create node table A(k INT64, primary key(k))",
        "copy A from 'a.csv'",
        "GRAPH.CONSTRAINT CREATE g UNIQUE NODE A PROPERTIES 1 k",
        "RETURN 1",
    ]);
}

#[test]
fn lines_that_share_variables_are_one_statement() {
    let cast = "CREATE (Heat:Film {title: 'Heat'})\nCREATE (Al:Person)\nCREATE (Extra:Person)\n\
        CREATE\n(Al)-[:ACTED_IN {roles: ['Hanna']}]->(Heat)\nCREATE (Ronin:Film)\n\
        CREATE (Al)-[:SAW]->(Ronin)\nWITH Al AS a\nMATCH (a)-->(m) RETURN m";
    assert_split(&["MATCH (n) DETACH DELETE n", cast, "MATCH (Al) RETURN Al"]);
    assert_eq!(texts(&cast.replace("\nCREATE (Ronin", "\n\n// Later.\nCREATE (Ronin")), [cast]);
    assert_split(&["MERGE (a:A)\nMERGE (`b c`:B)\nMERGE (a)<-[:T]-(`b c`)", "MERGE (a:C)"]);
    assert_split(&["CREATE (a:A {p: 1})\nCREATE (:B {p: a.p})", "CREATE (b:B)\nRETURN b"]);
    assert_split(&["MATCH (a:A)\nCREATE (b:B)\nCREATE (a)-[:T]->(b)"]);
}

#[test]
fn lines_that_only_reuse_a_name_stay_apart() {
    assert_split(&[
        "CREATE (n:A)",
        "CREATE (n:A)-[r:T]->(m {n: 1})",
        "CREATE (n), (m)",
        "CREATE (n:n)-[r:T]->(n)",
        "MATCH (n)-[r]->(m) SET n.p = 1",
        "CREATE (:B)",
        "UNWIND [1] AS n RETURN n",
        "CREATE (s:B)",
        "RETURN reduce(s = 0, x IN [1] | s + x)",
    ]);
}

#[test]
fn two_readings_are_refused_with_both_lines() {
    for (text, line) in [
        ("RETURN 0\nMATCH (a:A)\nSET a.p = 1\nCREATE (:B)", 4),
        ("RETURN 0\nMATCH (a:A) SET a.p = 1\nCREATE (a)-[:T]->(:B)", 3),
    ] {
        let start = format!(
            "line {line}: this line may start a statement, or go on with the one from line 2"
        );
        assert!(refusal(text).starts_with(&start), "{}", refusal(text));
        assert_eq!(texts(&format!("{text};")).len(), 2);
    }
    assert_eq!(texts("MATCH (a:A)\nSET a.p = 1\n\nCREATE (:B)").len(), 2);
}

#[test]
fn prefixes_are_taken_off() {
    let text = "profile MATCH (n) RETURN n\nEXPLAIN\nCREATE INDEX FOR (n:A) ON (n.p)\n\
        CYPHER 5 runtime = slotted\nPROFILE RETURN 1\ncypher a=-1 b=[1, {c: \"x\"}] d=true RETURN $a, $b";
    let explained = "Line 2 is not sent: it only explains a write.";
    let bound = "RETURN $a, $b <- {a: -1, b: [1, {c: 'x'}]}";
    assert_eq!(steps(text), ["MATCH (n) RETURN n", explained, "RETURN 1", bound]);
    let neo4j = PlainLanguage::Cypher { takes_options: true, evaluate: |_, _| Err(String::new()) };
    let [_, explained, with_options, _] = &read(text, neo4j).unwrap()[..] else { panic!() };
    assert_eq!(describe(explained.steps().remove(0)), "EXPLAIN CREATE INDEX FOR (n:A) ON (n.p)");
    assert_eq!(with_options.text, "RETURN 1");
    assert_eq!(with_options.statement().text, "CYPHER 5 runtime=slotted RETURN 1");
}

#[test]
fn only_an_index_is_waited_for() {
    let text = "create text index for (n:A) on (n.p)\nCREATE (:Index {index: 'constraint'})\n\
        CALL db.idx.fulltext.createNodeIndex('A', 'p')";
    let waits = statements(text).into_iter().map(|it| it.steps().contains(&Step::AwaitIndexes));
    assert_eq!(waits.collect::<Vec<_>>(), [true, false, true]);
}

#[test]
fn reads_are_told_by_their_clauses() {
    for (text, only_reads) in [
        ("MATCH (n {set: 'create'}) RETURN n.delete, n:Merge", true),
        ("CALL { MATCH (n) RETURN n } RETURN n", true),
        ("SHOW INDEXES", true),
        ("MATCH (n) CALL (n) { SET n.p = 1 } RETURN n", false),
        ("MATCH (n) CALL some.procedure(n) RETURN n", false),
        ("LOAD EXTENSION json", false),
        ("COPY A FROM (RETURN 1)", false),
    ] {
        assert_eq!(statements(text)[0].surely_only_reads(), only_reads, "{text}");
    }
}

#[test]
fn a_malformed_file_gets_its_line_and_cause() {
    for (text, error) in [
        ("RETURN 1\nRETURN 'a\nRETURN 2", "line 2: a quote on this line is never closed"),
        ("RETURN 1\n/* a\nRETURN 2", "line 2: the comment that starts here is never closed"),
        ("RETURN 1\nRETURN (1\nRETURN 2", "line 2: a bracket in the statement"),
        ("// nothing\n", "line 1: the file holds no statement"),
        ("RETURN 1;\nPROFILE;", "line 2: a statement is missing here"),
        ("\u{1b}[32mRETURN 1", "line 1: there is a terminal's colour code"),
        ("R\0E\0", "line 1: there is a NUL byte"),
        (&"(".repeat(501), "line 1: brackets nest deeper than the limit of 500"),
        (&"1".repeat(17 << 20), "line 1: the statement is longer than the limit of 16 MiB"),
    ] {
        let found = refusal(text);
        assert!(found.starts_with(error), "{found}");
    }
}
