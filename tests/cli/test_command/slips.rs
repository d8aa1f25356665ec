//! Slips that would make a case pass unjudged, or be skipped, are bad input.

use crate::support::Folder;

const SOUND: &str = "-CASE sound\n-STATEMENT RETURN 1\n---- ok\n";
const ROWS: &str = "-STATEMENT RETURN 1\n---- as a\n-STATEMENT RETURN 2\n---- as b\n";

/// The body starts on line 7.
fn with_case(body: &str) -> Folder {
    Folder::with("suite/a.test", format!("-FORMAT gdbfuzz 2\n--\n{SOUND}-CASE c\n{body}\n"))
}

#[test]
fn a_check_that_cannot_fail_is_refused_with_its_line() {
    for (body, cause) in [
        (
            format!("-CHECK c\n{ROWS}"),
            "this check states no relation: add a line such as -EXPECT a = b",
        ),
        (format!("-CHECK c\n-SOURCE RETURN 1\n{ROWS}-WITNESS a"), "this check states no relation"),
        ("-CHECK c\n-END_CHECK".into(), "this check states no relation"),
        (
            format!("-CHECK c\n{ROWS}-EXPECT a = a"),
            "in this check, -EXPECT a = a holds for any rows",
        ),
        (
            format!("-CHECK c\n{ROWS}-EXPECT a + b sorted by"),
            "in this check, -EXPECT a + b sorted by holds",
        ),
        (
            format!("-CHECK c\n{ROWS}-EXPECT a sorted by 0"),
            "no -EXPECT in this check compares the rows named b",
        ),
        (ROWS.into(), "nothing can compare the rows named a"),
        ("-CHECK ORDER\n-STATEMENT RETURN 1\n---- 1\n1".into(), "did you mean -CHECK_ORDER"),
        ("-SKIP ON kuzu\n-STATEMENT RETURN 1\n---- 0".into(), "did you mean -SKIP_ON"),
        ("-BATCH_STATEMENTS <FILE>:empty\n---- ok".into(), "empty holds no statement"),
    ] {
        let folder = with_case(&body);
        folder.write("suite/empty", "\n");
        for command in ["test", "--replay"] {
            folder
                .run(&format!("{command} suite/a.test -db model"))
                .exits(2)
                .says(&format!("a.test:7: {cause}"));
        }
    }
}

#[test]
fn a_guard_and_a_check_of_results_still_state_something() {
    let guard = format!("-CHECK guard\n{ROWS}-ASSUME count(a) = count(b)\n");
    let results = "-CHECK results\n-STATEMENT RETURN unbound\n---- error";
    with_case(&(guard + results)).run("test -db model suite").exits(0).says("2 passed");
}

#[test]
fn a_misspelt_engine_is_refused_with_the_nearest_name() {
    let run = |condition: &str| {
        with_case(&format!("{condition}\n-STATEMENT RETURN 1\n---- ok")).run("test -db model suite")
    };
    for (condition, cause) in [
        ("-ONLY_ON model, grafoe", "grafoe; did you mean grafeo?"),
        ("-SKIP_ON Falkor>=4", "Falkor; did you mean falkordb?"),
        ("-ONLY_ON neo4j5", "neo4j5; did you mean neo4j?"),
        ("-ONLY_ON janus", "janus; did you mean janusgraph?"),
    ] {
        run(condition).exits(2).says(&format!("a.test:7: unknown engine {cause}"));
    }
    run("-ONLY_ON Memgraph, our-engine, 'kuzu2'@1").exits(0).says("1 skipped");
    run("-ONLY_ON 'model'").exits(0).says("2 passed");

    let folder = Folder::with("a.test", format!("-SKIP_ON kuzo\n--\n{SOUND}"));
    folder.run("test --list a.test").exits(2).says("a.test:1: unknown engine kuzo");
}

#[test]
fn each_filter_must_match() {
    let folder = with_case("-STATEMENT RETURN 1\n---- ok");
    folder.run("test -db model suite --case c --case suond").exits(2).says("did you mean sound?");
    folder.run("test -db model suite --group a --group b").exits(2).says("--group b");
}

#[test]
fn a_seed_that_was_typed_excuses_no_rejected_check() {
    let folder = Folder::new();
    let rows = "-STATEMENT RETURN 1\n---- 1\n1\n-STATEMENT RETRUN 1\n---- 1\n1";
    folder.write("a.test", format!("-FORMAT gdbfuzz 2\n-SEED 1\n--\n-CASE c\n{rows}"));
    folder.run("test -db model a.test").exits(1).says("RETRUN");
}

#[test]
fn a_case_names_no_file_outside_its_folders() {
    for line in [
        "-BATCH_STATEMENTS <FILE>:../private/notes\n---- ok",
        "-INCLUDE link",
        "-STATEMENT RETURN 1\n---- 1\n<FILE>:../private/notes",
        "-CREATE_DATASET_SCHEMA ../../private",
    ] {
        let folder = with_case(line);
        folder.write("suite/dataset/other", "");
        folder.write("private/notes", "top secret");
        folder.write("private/schema.cypher", "top secret");
        std::os::unix::fs::symlink(folder.path("private/notes"), folder.path("suite/link"))
            .unwrap();
        for command in ["test -v", "-v --replay"] {
            let run = folder.run(&format!("{command} suite/a.test -db model")).says("is outside");
            assert!(run.exit != 0 && !(run.stdout + &run.stderr).contains("secret"), "{line}");
        }
    }
    let folder = with_case("-INCLUDE ../shared/steps");
    folder.write("shared/steps", "-STATEMENT RETURN 1\n---- ok");
    folder.run("test -db model .").exits(0).says("2 passed");
    folder.run("--replay suite/a.test -db model --allow-path shared").exits(0);

    let folder = with_case("-INCLUDE .credentials");
    folder.write("suite/.credentials", "top secret");
    folder.run("test -db model suite").exits(2).says("is hidden");
}

#[test]
fn a_cell_that_a_spreadsheet_rewrote_is_named() {
    let folder = with_case("-STATEMENT RETURN 1200, '2020-01-31'\n---- 1\n<FILE>:rows.csv");
    for (row, cell) in [("\"1,200\",2020-01-31", "1,200"), ("1200;31.01.2020", "31.01.2020")] {
        folder.write("suite/rows.csv", row);
        folder.run("test -db model suite").exits(1).says(&format!("rewritten the cell {cell}:"));
    }
}
