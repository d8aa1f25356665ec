mod plain;

use crate::support::{Folder, Run, shared};

fn replay(flags: &str, contents: impl AsRef<[u8]>) -> Run {
    let folder = Folder::with("file", contents);
    folder.run(&format!("--replay file {flags}"))
}

fn case(body: &str) -> String {
    format!("-FORMAT gdbfuzz 1\n-ENGINE model\n--\n-CASE c\n{body}")
}

#[test]
fn a_format_1_file_still_replays() {
    let run = replay("-db model --json", include_str!("../../case/tests/case/format-1.test"));
    assert_eq!(run.exits(0).summary()["Checks"], 2);
}

#[test]
fn the_example_in_the_docs_passes() {
    let example = include_str!("../../docs/case-format.md").split("```").nth(1).unwrap();
    replay("-db model", example.trim_start_matches("test")).exits(0).says("judged 2 checks");
}

#[test]
fn a_failed_check_shows_the_rows_that_differ() {
    let text = case("-STATEMENT UNWIND [1, 2] AS x RETURN x\n---- 2\n1\n2.0\n");
    replay("", &text)
        .exits(1)
        .says("2    <- unmatched in expected")
        .says("2.0    <- unmatched in actual");
    let failure = &replay("--json", &text).events("failure")[0];
    assert_eq!([&failure["OnlyLeft"][0], &failure["OnlyRight"][0]], ["2", "2.0"]);
}

#[test]
fn the_file_names_its_engine_and_db_overrides_it() {
    let text = case("-STATEMENT RETURN 1 AS x\n---- 1\n1\n");
    assert_eq!(replay("--json", &text).exits(0).events("start")[0]["Engine"], "model");
    replay("-db grafeo", &text).exits(0).says("grafeo");
}

#[test]
fn a_case_that_cannot_be_judged_is_status_3() {
    let check = "-STATEMENT RETURN 1\n---- 1\n1\n";
    replay("", case(&format!("{check}-STATEMENT CRATE ()\n---- ok\n{check}")))
        .exits(3)
        .says("CRATE ()");
    replay("", case("")).exits(3);
    replay("-db model", "g.V().count()").exits(3);
}

#[test]
fn plain_statements_show_their_rows_and_go_on_past_errors() {
    let run = replay("-db model", "CREATE (:A {p: 'x'})\nRETURN 1 / 0\nMATCH (n) RETURN n\n");
    run.exits(0).says("(:A {p: 'x'})").says("expected error").says("nothing else was judged");
}

#[test]
fn a_hang_is_reported_and_the_state_is_rebuilt() {
    let endless =
        "MATCH (a), (b), (c), (d), (e), (f), (g), (h) WHERE a.p + h.p < 0 RETURN count(*)";
    let text =
        format!("UNWIND range(1, 30) AS p CREATE ({{p: p}})\n{endless}\nMATCH (n) RETURN count(n)");
    let run = replay("--timeout 1s --json", text).exits(1);
    assert_eq!(run.events("failure")[0]["Symptom"], "hang");
    assert_eq!(run.events("answer")[1]["Rows"][0], "30");
}

#[test]
fn a_bad_file_is_status_2_with_its_line_and_cause() {
    replay("", case("-STATEMENT RETURN 1\n---- 1\nx")).exits(2).says("file:7: expected a value");
    replay("", "-FORMAT gdbfuzz 4\n--").exits(2).says("file:1: the file has format 4");
    replay("", b"RETURN 1\nRETURN '\xe9'").exits(2).says("file:2: this is not UTF-8");
    replay("", case(&" ".repeat(64 << 20))).exits(2).says("limit of 64 MiB");
}

#[test]
fn no_text_can_act_on_the_terminal() {
    let text = "RETURN '\u{1b}[2J\u{9b}\u{202e}' AS `\u{1b}]0;title\u{7}`\nRETURN \u{9b}31m";
    for flags in ["-db model", "-db model --json"] {
        let run = replay(flags, text).says("[2J").says("title");
        assert!(run.stdout.chars().all(|each| each == '\n' || (' '..='~').contains(&each)));
    }
}

/// Also tests that every statement of the log is answered, in order.
fn replay_log(name: &str, engine: &str) -> Run {
    let log = std::fs::read_to_string(shared(&format!("gdbmeter-logs/{name}.log"))).unwrap();
    let run = replay(&format!("-db {engine} --json"), &log);
    let logged = log.lines().filter(|line| !line.is_empty() && !line.starts_with(['\t', 'j']));
    let answers = run.events("answer");
    assert_eq!(answers.len(), logged.clone().count(), "{name}: {:?}", run.events("failure"));
    for (line, answer) in logged.zip(answers).filter(|(line, _)| !line.starts_with('[')) {
        assert_eq!(answer["Statement"], line.trim());
    }
    run
}

#[test]
#[ignore = "needs FalkorDB and GDBFUZZ_SHARED_DIR"]
fn gdbmeters_logs_replay_as_they_are() {
    let answers = replay_log("falkordb-4.22.1", "falkordb@4.22.1").exits(0).events("answer");
    let count = |back: usize| {
        answers[answers.len() - back]["Rows"][0].as_str().unwrap().parse::<u32>().unwrap()
    };
    assert_ne!(count(4), count(3) + count(2) + count(1), "the log ends in a wrong partition");
    // The real engines take too long over these. The evaluator shows that they are read,
    // though it does not model every statement of the first.
    replay_log("neo4j-5.1.0", "model").exits(3);
    let run = replay_log("janusgraph-0.6.2", "model@janusgraph-0.6.2").exits(0);
    assert!(run.events("answer").iter().all(|answer| answer["Error"].is_null()));
}

#[test]
#[ignore = "needs Neo4j, JanusGraph with Java 11, and GDBFUZZ_SHARED_DIR"]
fn benchmark_gdbmeters_logs_replay_on_the_versions_that_wrote_them() {
    replay_log("janusgraph-0.6.2", "janus@0.6.2").exits(0);
    replay_log("neo4j-5.1.0", "neo4j@5.1.0").exits(0);
}
