//! A finding names the prefix or the option that it needs, and no other.

use gdbfuzz_case::{ServerOption, Step};
use gdbfuzz_findings::Finding;
use gdbfuzz_language::{Judges, Language, Scenario};
use gdbfuzz_planner::Tester;

use crate::{dialects, engine_with, failures, findings_in, plain, text_of, triage};

const GRAPH: &str = "CREATE (:A {p: 1})-[:T]->(:B {p: 2}), (:A {p: 3})";
const OPTIONAL: &str =
    "MATCH (a:A) OPTIONAL MATCH (a)-->(b) WHERE b.p > 5 OR a.q = 1 RETURN a.p AS c0, b.p AS c1";

/// The finding from a rule's checks of the query, which run with the option set.
fn finding(fault: &str, [oracle, rule]: [&str; 2], query: &str) -> Finding {
    let mut case = plain(&format!("{GRAPH}; {query}"));
    let Some(Step::Statement(subject)) = case.steps.pop() else { panic!("{query}") };
    case.steps.insert(0, ServerOption { name: "threshold".into(), value: "1".into() }.into());
    let judges = Judges::Rule { oracle: oracle.into(), rule: rule.into() };
    let checks =
        Tester::new(dialects()).derive(&Scenario { setup: case.steps.clone(), subject }, &judges);
    case.steps.extend(checks.into_iter().map(Step::from));
    let (folder, engine) = (tempfile::tempdir().unwrap(), &mut engine_with(&[fault]));
    let suspects = failures(engine, &case);
    triage(&findings_in(folder.path()), engine, None, suspects).remove(0)
}

#[test]
fn a_prefix_that_a_read_needs_stays_and_the_option_goes() {
    let finding = finding("other-planner-forgets-optional", ["plan", "prefix"], OPTIONAL);
    assert_eq!(
        finding.title,
        "`CYPHER planner=other OPTIONAL MATCH ()` returns 0 rows instead of 1"
    );
    assert!(
        finding.repairs.contains(&"prefix:CYPHER planner=other".into()),
        "{:?}",
        finding.repairs
    );
    assert_eq!(finding.reduced.evidence.setup, []);
    assert!(finding.reduced.contradiction.is_some());
}

#[test]
fn a_prefix_that_a_write_needs_stays() {
    let query = "MATCH (a:A) WHERE a.p < 9 DETACH DELETE a";
    let finding = finding("other-planner-forgets-detach", ["plan", "prefix"], query);
    assert_eq!(text_of(&finding), "CREATE ()\nCYPHER planner=other MATCH (a) DETACH DELETE a");
}

#[test]
fn a_prefix_that_the_fault_does_not_need_goes() {
    let query = "CYPHER planner=other MATCH (a:A) WHERE a.q = 1 OR a.p = 1 RETURN a.p AS c0";
    let finding = finding("or-stops-at-null", ["model", "rows"], query);
    assert!(!text_of(&finding).contains("CYPHER"), "{}", text_of(&finding));
}

#[test]
fn an_option_that_the_fault_needs_stays_and_is_named() {
    let finding = finding("low-threshold-drops-filter", ["model", "rows"], OPTIONAL);
    assert!(finding.title.ends_with(" with threshold=1"), "{}", finding.title);
    assert_eq!(finding.repairs[0], "option:threshold=1");
    assert!(
        finding
            .case_file(&Default::default())
            .to_string()
            .contains("-COMMAND :option threshold=1\n")
    );
}

#[test]
fn a_contradiction_ends_as_one_wrong_statement_once_the_evaluator_can_follow_it() {
    let query = "MATCH (a:A) WHERE a.q = 1 OR a.p = 1 RETURN a.p AS c0";
    let mut case = plain(&format!("{GRAPH}; CREATE (:Z {{r: rand()}}); {query}"));
    let Some(Step::Statement(subject)) = case.steps.pop() else { panic!("{query}") };
    let (tester, scenario) =
        (Tester::new(dialects()), Scenario { setup: case.steps.clone(), subject });
    assert_eq!(tester.derive(&scenario, &Judges::Answers), []);
    case.steps.extend(tester.derive(&scenario, &Judges::Engine).into_iter().map(Step::from));
    let (folder, engine) = (tempfile::tempdir().unwrap(), &mut engine_with(&["or-stops-at-null"]));
    let suspects = failures(engine, &case);
    let findings = triage(&findings_in(folder.path()), engine, None, suspects);
    let [finding] = findings.as_slice() else { panic!("{} findings", findings.len()) };
    assert!(matches!(&finding.reduced.evidence.step, Step::Check(it) if it.oracle == "model"));
}
