use gdbfuzz_case::{Input, PlainStatement, Step};

pub fn statements(text: &str) -> Vec<PlainStatement> {
    match Input::parse(text).unwrap() {
        Input::Plain(statements) => statements,
        Input::Cases(_) => panic!("read as a case file"),
    }
}

pub fn texts(text: &str) -> Vec<String> {
    statements(text).into_iter().map(|statement| statement.text).collect()
}

#[test]
fn statements_are_lines_or_end_with_semicolons() {
    for text in [
        "CREATE (a)\nMATCH (n) RETURN n",
        "CREATE (a);\nMATCH (n) RETURN n;\n",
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
fn parameters_hold_for_the_statements_after_them() {
    let all = statements("RETURN 0;\n:param {p: 'a;'}\n:param q => [1]\nRETURN $p, $q;");
    let parameters =
        all.into_iter().map(|each| gdbfuzz_graph::Value::map(each.parameters).to_string());
    assert_eq!(parameters.collect::<Vec<_>>(), ["{}", "{p: 'a;', q: [1]}"]);
}

#[test]
fn an_index_is_waited_for() {
    let file = Input::parse("create index for (n:A) on (n.p)\nRETURN 1").unwrap().into_case_file();
    assert_eq!(file.cases[0].steps[1], Step::AwaitIndexes);
    assert_eq!(file.cases[0].steps.len(), 3);
}

#[test]
fn a_malformed_file_gets_its_line_and_cause() {
    for (text, error) in [
        ("RETURN 1\nRETURN 'a\nRETURN 2", "line 2: a quote on this line is never closed"),
        ("RETURN 1\n/* a\nRETURN 2", "line 2: the comment that starts here is never closed"),
        ("RETURN 1\nRETURN (1\nRETURN 2", "line 2: a bracket in the statement"),
        ("// nothing\n", "line 1: the file holds no statement"),
        (":begin\nRETURN 1", "line 1: the only command here is :param"),
        ("RETURN 1\rRETURN 2\r", "line 1: the lines end with CR alone"),
        ("\u{1b}[32mRETURN 1", "line 1: there is a terminal's colour code"),
        ("R\0E\0", "line 1: there is a NUL byte"),
        (&"(".repeat(501), "line 1: brackets nest deeper than the limit of 500"),
        (&"1".repeat(2 << 20), "line 1: the statement is longer than the limit of 1 MiB"),
    ] {
        let found = Input::parse(text).unwrap_err().to_string();
        assert!(found.starts_with(error), "{found}");
    }
}
