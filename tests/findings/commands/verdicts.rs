//! No run passes beside a fault that it saw: errors, departures, baselines and known issues.

use std::fs;

use gdbfuzz_case::{Case, CaseFile, Statement};
use gdbfuzz_findings::Rank;
use gdbfuzz_replay::{OnBaseline, Standing};
use itertools::Itertools;
use serde_json::Value;

use super::Folder;
use crate::{engine_with, failure_in, failures, findings_in, text_of, triage};

/// Too short a run to meet anything but the departures.
const BRIEF: &str = "-o partition --preset gdbmeter --without edge-values --seed 1 --iterations 1";

fn new_departures(summary: &Value) -> Vec<&str> {
    let is_new = |finding: &&Value| finding["Rank"] == "departure" && finding["New"] == true;
    let list = summary["List"].as_array().unwrap().iter().filter(is_new);
    list.map(|finding| finding["Id"].as_str().unwrap()).collect()
}

#[test]
fn faults_of_errors_are_reduced_and_grouped_like_any_other() {
    for (fault, statements, title, reduced) in [
        (
            "overflow-in-abs",
            "CREATE (:A {p: -3}), (:B);\nMATCH (n:A) WHERE n.p < 0 RETURN abs(n.p) + 2 AS c;",
            "fails: integer overflow",
            "RETURN abs(1)",
        ),
        (
            "refusal-of-star-then-unwind",
            "MATCH (n) WHERE n.p > 2 WITH * UNWIND [n.p, 4] AS x RETURN x ORDER BY x;",
            "variable is declared twice",
            "WITH * UNWIND",
        ),
        (
            "modulo-zero-is-null",
            "CREATE (:A {p: 0}), (:B);\nMATCH (n:A) RETURN n.p AS p, 7 % n.p AS c;",
            "succeeds where an error is due",
            " % ",
        ),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let (findings, engine) = (findings_in(folder.path()), &mut engine_with(&[fault]));
        let twice = vec![failure_in(engine, statements); 2];
        let [finding] = &triage(&findings, engine, None, twice)[..] else { panic!("{fault}") };
        assert_eq!((finding.rank, finding.count), (Rank::Disagreement, 2));
        assert!(finding.title.contains(title), "{}", finding.title);
        let text = text_of(finding);
        assert!(text.contains(reduced) && !text.contains("WHERE"), "{text}");
        let case = finding.reduced.evidence.case("finding");
        assert_eq!(engine.standing(&case, 1).unwrap(), Standing::Fails);
        assert_eq!(engine_with(&[]).standing(&case, 1).unwrap(), Standing::Passes);
    }
}

#[test]
fn an_error_that_some_plan_may_raise_is_no_failure() {
    let texts =
        ["CREATE (:A {p: 1}), (:B {p: -9223372036854775808})", "MATCH (n:A) RETURN abs(n.p)"];
    let steps = texts.map(|text| Statement::write(text.into(), Default::default()).into());
    let case = Case { name: "lawful".into(), steps: steps.into() };
    assert_eq!(engine_with(&["overflow-in-abs"]).standing(&case, 1).unwrap(), Standing::Unjudged);
}

#[test]
fn no_error_is_missed_for_a_constraint_that_was_never_made() {
    let file = "-FORMAT gdbfuzz 2\n--\n-CASE it\n-STATEMENT RETURN 1 / 0\n---- ok\n\
        -STATEMENT CREATE CONSTRAINT one FOR (x:A) REQUIRE x.p IS UNIQUE\n---- ok\n-CLEAR\n\
        -CHECK error\n-STATEMENT CREATE (:A {p: 1}), (:A {p: 1})\n---- error\n-END_CHECK\n";
    let case = file.parse::<CaseFile>().unwrap().cases.remove(0);
    assert_eq!(engine_with(&[]).standing(&case, 1).unwrap(), Standing::Unjudged);
}

#[test]
fn only_the_same_symptom_on_the_baseline_excuses_a_failure() {
    let engine = &mut engine_with(&["error-on-top-zero"]);
    let failure = failure_in(engine, "UNWIND [1] AS x RETURN abs(x) AS c ORDER BY c LIMIT 0;");
    let on = |faults: &[&str]| engine_with(faults).compare(&failure.isolated(), 2).unwrap();
    assert_eq!(on(&["error-on-top-zero"]), OnBaseline::Fails);
    assert_eq!(on(&["overflow-in-abs"]), OnBaseline::FailsOtherwise);
    assert_eq!(on(&[]), OnBaseline::Passes);

    let folder = tempfile::tempdir().unwrap();
    let suspects = failures(engine, &failure.case);
    let baseline = Some(engine_with(&["overflow-in-abs"]));
    let list = triage(&findings_in(folder.path()), engine, baseline, suspects);
    assert_eq!(list.iter().map(|finding| finding.is_new()).collect_vec(), [true]);
}

#[test]
#[ignore = "needs FalkorDB"]
fn a_new_crash_does_not_hide_behind_an_old_wrong_result() {
    let case = "-FORMAT gdbfuzz 2\n--\n-CASE both\n-STATEMENT CREATE (:A)\n---- ok\n\
        -STATEMENT MATCH (:A)-[*2 {q: 0}]->() RETURN 0 AS c UNION ALL RETURN 9007199254740995 / 1 AS c\n\
        ---- 1\n9007199254740995\n";
    let folder = Folder::with("both.test", case);
    let against = |version| format!("both.test -db falkordb@4.22.1 --baseline falkordb@{version}");
    for command in ["--replay", "reduce"] {
        assert_eq!(folder.run(&format!("{command} {}", against("4.14.2"))).0, 1);
        assert_eq!(folder.run(&format!("{command} {}", against("4.22.1"))).0, 0);
    }
}

#[test]
#[ignore = "needs FalkorDB"]
fn falkordb_is_held_to_the_errors_of_the_language() {
    for (query, status) in [
        ("RETURN localdatetime('1969-12-31T23:59:59') AS c", 1),
        ("MATCH ()-[r]->() WITH * MATCH ()-[r]->() RETURN 1 AS c", 1),
        ("RETURN date('2031-02-30') AS c", 1),
        ("RETURN 1 / 0 AS c;\nRETURN 1 AS c", 0),
    ] {
        let (actual, text) = Folder::with("it.cypher", query).run("reduce it.cypher -db falkordb");
        assert_eq!(actual, status, "{text}");
    }
}

#[test]
fn an_undeclared_departure_fails_the_run_until_it_is_accepted() {
    let folder = Folder::with("empty", "");
    let summary = folder.summary(BRIEF);
    let found = new_departures(&summary);
    assert!(summary["Exit"] == 1 && found.contains(&"departure-size-counts-bytes"), "{summary}");
    let listed = include_str!("../../../connectors/src/grafeo/departures.toml").matches("name = ");
    assert_eq!(found.len(), listed.count());
    for id in ["departure-size-counts-bytes", "departure-arithmetic-errors-give-null"] {
        let replay = format!("--replay logs/findings/{id}/case.test");
        assert_eq!(folder.run(&replay).0, 1);
        assert_eq!(folder.run(&format!("{replay} -db model")).0, 0);
    }
    assert_eq!(folder.summary(&format!("{BRIEF} --baseline grafeo"))["Exit"], 0);
    assert_eq!(new_departures(&folder.summary(&format!("{BRIEF} --baseline model"))), found);
    assert_eq!(folder.run("known add logs known/deep/er").0, 0);
    assert_eq!(folder.summary(&format!("{BRIEF} --known known"))["Exit"], 0);
}

#[test]
fn a_departure_that_the_build_lacks_is_not_followed() {
    let dialect = "format = 1\nname = \"mended\"\nextends = \"grafeo-0.5.44\"\n\
        [[add.departures]]\nname = \"sum-is-float\"\n\
        probe = [\"UNWIND [1, 2] AS x RETURN sum(x) AS c\"]\n";
    let folder = Folder::with("mended.toml", dialect);
    fs::write(folder.path("sum.cypher"), "UNWIND [3, 4] AS x RETURN sum(x) AS c;").unwrap();
    let engine = "-db grafeo --dialect mended.toml";
    assert_eq!(folder.run(&format!("reduce sum.cypher {engine}")).0, 0);
    let summary = folder.summary(&format!("{engine} {BRIEF}"));
    assert!(!new_departures(&summary).contains(&"departure-sum-is-float"));

    let flags = BRIEF.replace("--iterations", "--iteration");
    let (_, made) = folder.run(&format!("generate {engine} {flags} --without sum-is-float"));
    let logged = fs::read_dir(folder.path("logs/iterations")).unwrap().flatten();
    let logged = logged.filter_map(|entry| fs::read_to_string(entry.path()).ok());
    assert!(made.contains("sum-is-float") && logged.into_iter().contains(&made));
}

#[test]
fn a_known_issue_that_fails_in_another_way_hides_nothing() {
    let case = "-FORMAT gdbfuzz 2\n--\n-CASE it\n-STATEMENT RETURN count(*) AS c\n---- 1\n1\n";
    let folder = Folder::with("empty", "");
    fs::create_dir_all(folder.path("known/it")).unwrap();
    fs::write(folder.path("known/it/case.test"), case).unwrap();
    for (title, status) in [("Internal error: empty plan", 0), ("Wrong result with count", 1)] {
        fs::write(folder.path("known/it/known.toml"), format!("title = {title:?}")).unwrap();
        let summary = folder.summary(&format!("{BRIEF} --known known --fail-on internal-error"));
        assert_eq!(summary["Exit"], status, "{summary}");
    }
}
