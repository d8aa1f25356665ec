//! The language of hand-written tests: Kuzu's rules, results, reuse and their limits.

use std::fs;

use gdbfuzz_case::*;
use gdbfuzz_graph::{Table, Value};

pub const FORMAT_2: &str = include_str!("format-2.test");

fn statements(file: &CaseFile) -> Vec<&Statement> {
    let steps = file.cases.iter().flat_map(|case| &case.steps).flat_map(Step::parts);
    steps.filter_map(|step| if let Step::Statement(it) = step { Some(it) } else { None }).collect()
}

fn texts(file: &str) -> Vec<String> {
    statements(&file.parse().unwrap()).iter().map(|it| it.text.clone()).collect()
}

/// Reads `main.test` from a folder that holds these files.
fn read(files: &[(&str, &str)]) -> Result<TestFile, String> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let without_folder = |error: FileError| {
        error
            .to_string()
            .replace(&format!("{}/", folder.path().canonicalize().unwrap().display()), "")
    };
    TestFile::read(&folder.path().join("main.test"), None).map_err(without_folder)
}

/// Whether these rows, in the exact notation, are what the first statement of a file expects.
fn holds(file: &TestFile, rows: &[&str]) -> bool {
    let Step::Statement(statement) = &file.cases[0].case.steps[0].parts()[0] else {
        panic!("a statement")
    };
    let rows = rows.iter().map(|row| gdbfuzz_graph::notation::parse_row(row).unwrap()).collect();
    statement
        .expected
        .as_ref()
        .unwrap()
        .mismatch(&[Ok(&Table { columns: vec!["c".into()], rows })])
        .is_none()
}

#[test]
fn format_2_is_written_out_and_reads_back() {
    let file: CaseFile = FORMAT_2.parse().unwrap();
    assert_eq!(file.to_string().parse(), Ok(file.clone()));
    assert!(file.to_string().starts_with("-FORMAT gdbfuzz 2\n"));
    let all = statements(&file);
    assert_eq!(all[6].text, "RETURN [0,1,2,3],        'c1,c2,'");
    assert_eq!(all[10].connection.as_deref(), Some("conn1"));
    let answer = |index: usize| all[index].expected.as_ref().unwrap().answers[0].clone();
    let lines =
        |lines: &[&str]| Answer::Rows(lines.iter().map(|it| vec![Value::from(*it)]).collect());
    assert_eq!(answer(6), lines(&["[0,1,2,3]|c1,c2,"]));
    assert_eq!(answer(10), lines(&["# a row", "-1", ""]));
    assert_eq!([answer(13), answer(14)], [Answer::Count(5), lines(&["a", ""])]);
    let needs = [Ability::Transactions, Ability::Connections, Ability::Reopening, Ability::Files];
    assert_eq!(file.cases[0].needs(), needs.into());
}

#[test]
fn how_a_file_in_kuzus_syntax_is_saved_makes_no_difference() {
    for variant in [
        FORMAT_2.replace('\n', "\r\n"),
        format!("\u{feff}{FORMAT_2}"),
        FORMAT_2.replace('\n', " \t\n"),
        FORMAT_2.trim_end().to_string(),
        FORMAT_2.replace("-LOOP", "-loop"),
    ] {
        assert_eq!(Input::parse(&variant).unwrap(), Input::parse(FORMAT_2).unwrap(), "{variant}");
    }
}

#[test]
fn in_format_1_brackets_and_dollars_are_still_text() {
    let body = "--\n-CASE c\n-STATEMENT [conn1] RETURN '${DATABASE_PATH}${x}'\n---- ok";
    assert_eq!(
        texts(&format!("-FORMAT gdbfuzz 1\n{body}")),
        ["[conn1] RETURN '${DATABASE_PATH}${x}'"]
    );
}

#[test]
fn loops_nest_and_draw_the_same_numbers_for_good() {
    let nested = "--\n-LOOP a [x, y]\n-CASE ${a}\n-LOOP b 1 3 2\n-STATEMENT ${a}${b}\n---- ok\n-ENDLOOP\n-ENDLOOP";
    assert_eq!(texts(nested), ["x1", "x3", "y1", "y3"]);
    let random = "--\n-CASE c\n-SET _ random.set_seed(42)\n-SET n random.randInt32(1000000)\n-STATEMENT ${n}\n---- ok";
    // PCG32's first number for this seed is 3270867926.
    assert_eq!(texts(random), ["867926"]);
}

#[test]
fn each_kind_of_result_can_fail() {
    for (result, right, wrong) in [
        (
            "---- 2\n1.500000|\nTrue|a",
            &["true | 'a'", "1.5 | null"][..],
            &["true | 'a'", "1.6 | null"][..],
        ),
        ("-CHECK_ORDER\n---- 2\n1\n2", &["1", "2"], &["2", "1"]),
        ("---- 2\n1\n1", &["1", "1"], &["1"]),
        ("---- 2", &["1", "1"], &["1"]),
        ("-CHECK_COLUMN_NAMES\n---- 2\nc\n1", &["1"], &["'c'", "1"]),
        ("-CHECK_PRECISION\n---- 1\n0.3", &["0.30000000000000004"], &["0.3000000001"]),
        ("-CHECK_PRECISION\n---- 1\na|0.3", &["'a' | 0.30000000000000004"], &["'b' | 0.3"]),
        // Kuzu's six digits would make these two alike.
        ("-CHECK_PRECISION\n---- 1\n0.300000", &["0.3"], &["0.3000001"]),
        ("---- hash\n2 6ddb4095eb719e2a9f0a3f95677d24e0", &["2", "1"], &["2", "2"]),
    ] {
        let file = read(&[("main.test", &format!("--\n-CASE c\n-QUERY q\n{result}"))]).unwrap();
        assert!(holds(&file, right) && !holds(&file, wrong), "{result}");
    }
}

#[test]
fn exact_results_tell_types_and_digits_apart() {
    for (result, right, wrong) in [
        ("-CHECK_PRECISION\n---- 1\n'1'", "'1'", "1"),
        ("-CHECK_PRECISION\n---- 1\n0.3", "0.30000000000000004", "0.3000000001"),
        ("---- cells 1\n'9007199254740993'", "9007199254740993", "9007199254740992"),
        ("---- cells 1\n'abc'", "'abc'", "'ABC'"),
    ] {
        let main = format!("-FORMAT gdbfuzz 2\n--\n-CASE c\n-QUERY q\n{result}");
        let file = read(&[("main.test", &main)]).unwrap();
        assert!(holds(&file, &[right]) && !holds(&file, &[wrong]), "{result}");
    }
}

#[test]
fn a_list_of_statements_must_give_every_result() {
    let expected = Expected { answers: vec![Answer::Ok; 2], ..Expected::default() };
    let table = Table::default();
    let holds = |count| expected.mismatch(&vec![Ok(&table); count]).is_none();
    assert_eq!([1, 2, 3].map(holds), [false, true, true]);
}

#[test]
fn an_error_must_have_its_message_and_phase() {
    let failure = Failure::new(FailureKind::Refused, "Binder exception: x \n");
    for (result, is_right) in [
        ("error", true),
        ("error\nBinder exception: x", true),
        ("error\n\"Binder exception: x\"", true),
        ("error\nBinder exception", false),
        ("error(regex)\nBinder.*", true),
        ("error(regex)\nBinder|x", false),
        ("error(compile)", true),
        ("error run time", false),
    ] {
        let file = format!("--\n-CASE c\n-QUERY q\n---- {result}").parse().unwrap();
        let expected = statements(&file)[0].expected.clone().unwrap();
        let mismatch = expected.mismatch(&[Err(&failure)]);
        assert_eq!(mismatch.is_none(), is_right, "{result}");
        if let Some(mismatch) = mismatch {
            assert!(!mismatch.is_missing_error());
            assert!(mismatch.left[0][0].to_string().contains("Binder exception: x"));
        }
        assert!(expected.mismatch(&[Ok(&Table::default())]).unwrap().is_missing_error());
    }
}

#[test]
fn rows_in_a_csv_file_are_read_as_spreadsheets_save_them() {
    for header in ["", "-FORMAT gdbfuzz 2\n"] {
        for csv in [
            "a, b|1.500000|True\nc||False\n",
            "\"a, b\",1.5,TRUE\nc,,FALSE",
            "\u{feff}\"a, b\",\"1.5\",\"TRUE\"\r\n\"c\",\"\",\"FALSE\"\r\n,,\r\n\r\n",
            "sep=;\r\na, b;1,5;TRUE;\r\n  \r\nc;;FALSE;\r\n",
            "\"a, b\", 1.50E+00 ,TRUE\nc,,FALSE\n",
            "a, b;1.5;TRUE\r\nc;;FALSE\r\n",
            "a, b\t1.5\tTRUE\nc\t\tFALSE \n",
        ] {
            let main = format!("{header}--\n-CASE c\n-QUERY q\n---- 2\n<FILE>:rows.CSV");
            let file = read(&[("main.test", &main), ("rows.CSV", csv)]).unwrap();
            assert!(holds(&file, &["'c' | null | false", "'a, b' | 1.5 | true"]), "{csv}");
            assert!(!holds(&file, &["'c' | null | false", "'a, b' | 15 | true"]), "{csv}");
        }
    }
}

#[test]
fn a_suite_spans_files() {
    let part = "-SET n 7\n-CASE included\n-STATEMENT ${n}\n---- ok";
    let file = read(&[
        ("main.test", "--\n-INCLUDE part\n-CASE own\n-QUERY ${n}\n---- ok"),
        ("part", part),
    ])
    .unwrap();
    let places: Vec<_> = file.cases.iter().map(|it| it.places[0].to_string()).collect();
    assert!(places[0].ends_with("part:3") && places[1].ends_with("main.test:4"), "{places:?}");
}

#[test]
fn a_slip_or_a_limit_gets_its_file_line_and_cause() {
    let deep = format!("{}{}", "-LOOP i 1 1\n".repeat(40), "-ENDLOOP\n".repeat(40));
    let doubling = format!("-SET a 12345678\n{}", "-SET a ${a}${a}\n".repeat(60));
    for (body, error) in [
        ("-RELOAD", "main.test:3: unknown directive -RELOAD; did you mean -RELOADDB?"),
        ("-INCLUDE slip", "slip:2: unknown directive -QUERRY; did you mean -QUERY?"),
        ("-DEFINE_STATEMENT_BLOCK b [\n-QUERRY a\n]", "main.test:4: unknown directive -QUERRY"),
        ("-INCLUDE back", "back:1: there is a cycle: main.test includes back includes main.test"),
        (
            "-DEFINE_STATEMENT_BLOCK b [\n-STATEMENT_BLOCK b\n]\n-STATEMENT_BLOCK b",
            "main.test:4: there is a cycle",
        ),
        ("-INCLUDE absent", "main.test:3: there is no file absent"),
        ("-STATEMENT_BLOCK b FROM slip", "main.test:3: slip has no block b"),
        ("-LOOP i 1 2", "main.test:3: this -LOOP has no -ENDLOOP"),
        ("-LOOP i 0 100000\n-ENDLOOP", "main.test:3: the range has more values than the limit"),
        ("-SET a [0..99999999999]", "main.test:3: the range has more values than the limit"),
        (
            "-SET a REPEAT 99999999999 \"a\"",
            "main.test:3: loops, blocks, includes and variables add",
        ),
        (
            "-LOOP i 1 99999\n-LOOP j 1 99999\n-ENDLOOP\n-ENDLOOP",
            "main.test:5: loops, blocks, includes and variables add",
        ),
        (&doubling, "main.test:24: loops, blocks, includes and variables add"),
        (&deep, "main.test:50: loops, blocks and includes nest deeper"),
        ("-COMMAND rm -r x", "main.test:3: expected :thread, :timeout, :buffer_pool or :option"),
        ("-DATA_FILE '../a' 'b'", "main.test:3: expected a file name"),
        ("-QUERY ${typo}\n---- ok", "main.test:3: no -SET, -DEFINE or -LOOP above gives ${typo}"),
        ("-QUERY [c] a\n---- ok", "main.test:3: no -CREATE_CONNECTION above"),
        ("-STATEMENT a", "main.test:3: the statement needs a result"),
        ("-QUERY a\n---- 3\n1\n-CLEAR", "main.test:5: the rows end after 1 of the 3"),
        ("-QUERY a\n---- error(regex)\na)|(b", "main.test:5: this is no regular expression"),
        ("-CHECK c\n-QUERY a\n---- as a", "main.test:3: this check states no relation"),
        ("-CHECK c\n-TABLE a 0\n-ASSUME a = a", "main.test:2: this case checks nothing"),
    ] {
        let main = format!("--\n-CASE c\n{body}");
        let files =
            [("main.test", main.as_str()), ("slip", "\n-QUERRY a"), ("back", "-INCLUDE main.test")];
        let found = read(&files).unwrap_err();
        assert!(found.starts_with(error), "{found}");
    }
}

#[test]
fn a_version_is_compared_as_far_as_it_is_spelt() {
    for (pattern, is_match) in [
        ("Neo4j", true),
        ("neo4j@5", true),
        ("neo4j@5.2", false),
        ("neo4j>5", false),
        ("neo4j >= 5.9", true),
        ("neo4j<2026", true),
        ("kuzu", false),
    ] {
        let file =
            read(&[("main.test", &format!("-ONLY_ON {pattern}\n--\n-CASE c\n-SKIP"))]).unwrap();
        let Condition::OnlyOn(list) = &file.cases[0].conditions[0] else { panic!("a list") };
        assert_eq!(list[0].matches("neo4j", Some("5.26.30")), is_match, "{pattern}");
    }
}
