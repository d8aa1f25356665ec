//! One fault is one finding, and two faults are two.

use std::fs;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use gdbfuzz_campaign::ledger::Totals;
use gdbfuzz_campaign::triage::{Move, Scheduler, Triage};
use gdbfuzz_case::{Case, Header};
use gdbfuzz_findings::{Attribution, Examiner, Finding, Findings, Harm, Settings, Skipper};
use gdbfuzz_language::{Judges, Scenario};
use gdbfuzz_planner::Tester;
use gdbfuzz_replay::{Ending, Executor, Outcome, Policy, Record, Run, Suspect};
use itertools::Itertools;

use crate::moody::sluggish;
use crate::{
    accept, accepted, dialects, engine_with, failure_in, findings_in, finish, plain, settings_in,
    text_of, triage,
};

fn run_skipping(engine: &mut Executor, findings: &Findings, case: &Case) -> Record {
    let mut steps = Scheduler::until(None).for_iteration(case, Skipper::new(findings));
    let mut run = Run::begin(engine, case, Policy::default());
    loop {
        match steps.next(&mut run) {
            Move::Send => run.send(&mut ()),
            Move::Skip => run.skip(&mut ()),
            Move::Examine => {}
            Move::End => return run.finish().unwrap(),
        }
    }
}

/// The findings of the failures in some scripts, and what became of those.
fn examined(faults: &[&str], scripts: &[&str]) -> (Vec<Finding>, Totals) {
    let (folder, engine) = (tempfile::tempdir().unwrap(), &mut engine_with(faults));
    let (findings, ledger) = (findings_in(folder.path()), Mutex::default());
    let mut triage = Triage::new(&findings, &ledger, None);
    for script in scripts {
        triage.enter(&Header::default(), failure_in(engine, script));
        finish(&mut triage, engine);
    }
    (findings.finish(), ledger.lock().unwrap().totals())
}

fn titles(findings: &[Finding]) -> Vec<&str> {
    findings.iter().map(|finding| finding.title.as_str()).collect()
}

#[test]
fn a_fault_beside_a_known_one_is_found_with_the_repair_held() {
    let both = "UNWIND [-9] AS n RETURN n % 4 AS x, true XOR null AS y";
    for first in ["RETURN -7 % 4 AS x", "RETURN true XOR null AS x"] {
        let (findings, totals) = examined(&TWO_FAULTS, &[first, both]);
        assert_eq!((findings.len(), totals.failures), (2, 2), "{:?}", titles(&findings));
    }
}

#[test]
fn a_failure_that_only_has_what_a_finding_needs_is_not_its_repeat() {
    let harmless = "RETURN 7 % 4 AS x, true XOR null AS y";
    let (findings, _) = examined(&TWO_FAULTS, &["RETURN -7 % 4 AS x", harmless]);
    assert_eq!(findings.iter().map(|it| it.count).collect_vec(), [1, 1]);
}

#[test]
fn two_faults_of_merge_are_two_findings() {
    let scripts = ["CREATE ()\nMERGE ()", "MERGE (a:A) ON MATCH SET a.p = 1"];
    let (findings, _) = examined(&["merge-without-label", "merge-on-match"], &scripts);
    assert_eq!(findings.len(), 2, "{:?}", titles(&findings));
}

#[test]
fn a_hang_that_its_repairs_mend_is_not_reduced_again() {
    let hang = |rest| format!("CREATE (a:A)-[:T]->(a)\nMATCH (a)-[*0..]-(b) RETURN {rest}");
    let (findings, totals) = examined(&["hang-on-loop"], &[&hang("a"), &hang("count(b) AS c")]);
    assert_eq!((findings.len(), totals.reductions, totals.presumed), (1, 1, 1));
}

#[test]
fn titles_say_what_goes_wrong_and_the_most_harmful_comes_first() {
    let faults =
        ["nan-is-greatest", "crash-on-fixed-length", "index-number-form", "foreach-stops-early"];
    let scripts = [
        "RETURN 0.0 / 0.0 >= 1 AS x",
        "MATCH ()-[*2]->(:A) RETURN 1 AS x",
        "CREATE INDEX i FOR (n:A) ON (n.p)\nCREATE (:A {p: 2})\nMATCH (n:A) WHERE n.p = 2.0 RETURN n",
        "FOREACH (x IN [1, 2] | CREATE ())",
    ];
    let (findings, _) = examined(&faults, &scripts);
    let harms = findings.iter().map(|finding| finding.harm).collect_vec();
    assert_eq!(harms, [Harm::Data, Harm::Answer, Harm::Failure, Harm::Boundary]);
    assert_eq!(
        titles(&findings),
        [
            "`FOREACH (a IN [1, 1] | CREATE ())` leaves 1 element instead of 2",
            "Index lookup misses 1 in `MATCH (a:A) WHERE a.p = 1.0`",
            "`MATCH ()-[*2]->(:A)` crashes the server in expand_fixed_length: crashed by signal: 11",
            "`RETURN 0.0 / 0.0 >= 1` gives true instead of false",
        ]
    );
}

#[test]
fn without_reduction_two_wrong_results_are_still_two_findings() {
    let (folder, engine) = (tempfile::tempdir().unwrap(), &mut engine_with(&TWO_FAULTS));
    let settings = Settings { reduction_steps: None, ..settings_in(folder.path()) };
    let findings = Findings::new(Arc::new(Tester::new(dialects())), settings);
    let list = triage(&findings, engine, None, [both_failures(), both_failures()].concat());
    let ends = list.iter().map(|finding| (finding.count, finding.reduced.ending));
    assert_eq!(ends.collect_vec(), [(2, Ending::Unreduced); 2]);
    assert!(list.iter().any(|finding| text_of(finding).contains("-9 % 4")));
}

#[test]
fn a_check_is_skipped_only_if_it_hangs_and_the_repairs_of_a_finding_mend_it() {
    let engine = &mut sluggish(|text| {
        let hangs = text.contains("sqrt") || (text.contains("trim") && text.contains("'a'"));
        if hangs { Duration::MAX } else { Duration::ZERO }
    });
    let folder = tempfile::tempdir().unwrap();
    let findings = findings_in(folder.path());
    let known = failure_in(engine, "RETURN trim('a') AS x");
    triage(&findings, engine, None, vec![known]);

    let check = |text: &str| {
        let scenario =
            Scenario { setup: Vec::new(), subject: plain(text).steps[0].subjects().remove(0) };
        findings.language().derive(&scenario, &Judges::Evaluator).remove(0).into()
    };
    let queries = [
        "RETURN trim('a') AS x, 2 AS y",
        "RETURN trim('b') AS x",
        "RETURN trim('a') AS x, sqrt(4) AS y",
    ];
    let case = Case { name: "checks".into(), steps: queries.map(check).into() };
    let outcomes = run_skipping(engine, &findings, &case).outcomes;
    assert_eq!(outcomes, [Outcome::Skipped, Outcome::Passed { informative: true }, Outcome::Broke]);
}

#[test]
fn one_repeat_in_fifty_is_reduced() {
    let (folder, engine) = (tempfile::tempdir().unwrap(), &mut engine_with(&["modulo-sign"]));
    let findings = findings_in(folder.path());
    let ledger = Mutex::default();
    let mut triage = Triage::new(&findings, &ledger, None);
    for repeat in vec![failure_in(engine, "RETURN -7 % 4 AS c0"); 104] {
        triage.enter(&Header::default(), repeat);
        finish(&mut triage, engine);
    }
    let (list, tally) = (findings.finish(), ledger.lock().unwrap().totals());
    assert_eq!(
        (tally.reductions, tally.presumed, tally.audits, tally.wrong_merges),
        (3, 101, 2, 0)
    );
    assert_eq!((list.len(), list[0].count), (1, 104));
    let names =
        fs::read_dir(list[0].folder.as_ref().unwrap()).unwrap().map(|it| it.unwrap().file_name());
    assert_eq!(
        names.sorted().collect_vec(),
        [
            "actual.txt",
            "case.test",
            "expected.txt",
            "finding.json",
            "original-2.test",
            "original-3.test",
            "original.test",
            "report.md",
            "repro.cypher"
        ]
    );
}

#[test]
fn a_query_that_has_had_its_time_is_not_sent_again_unless_a_fault_could_be_hidden() {
    let is_presumed = |time_per_query, skips, is_known| {
        let (folder, engine) = (tempfile::tempdir().unwrap(), &mut engine_with(&["modulo-sign"]));
        let settings = Settings { skips, ..settings_in(folder.path()) };
        let findings = Findings::new(Arc::new(Tester::new(dialects())), settings);
        let failure = failure_in(engine, "RETURN -7 % 4 AS c0");
        if is_known {
            let [first, known] = [(); 2].map(|()| tempfile::tempdir().unwrap());
            triage(&findings_in(first.path()), engine, None, vec![failure.clone()]);
            accept(&findings, engine, &accepted(first.path(), known.path()));
        }
        let mut examiner = Examiner::new(&findings, Header::default());
        examiner.time_per_query = time_per_query;
        assert_eq!(examiner.explain(engine, None, &failure).attribution.finding(), Some(0));
        // No experiment on an engine without the fault would show it to be a repeat.
        examiner.explain(&mut engine_with(&[]), None, &failure).attribution
            == Attribution::Repeat(0)
    };
    assert!(is_presumed(Duration::ZERO, true, false));
    assert!(!is_presumed(Duration::MAX, true, false));
    assert!(!is_presumed(Duration::ZERO, false, false));
    assert!(!is_presumed(Duration::ZERO, true, true));
}

pub const TWO_FAULTS: [&str; 2] = ["modulo-sign", "xor-with-null"];

pub fn both_failures() -> Vec<Suspect> {
    let engine = &mut engine_with(&TWO_FAULTS);
    ["RETURN -9 % 4 AS x", "WITH null AS n RETURN true XOR n AS x"]
        .map(|text| failure_in(engine, text))
        .into()
}

#[test]
fn what_the_baseline_fails_in_the_same_way_is_not_reduced() {
    let (folder, ledger) = (tempfile::tempdir().unwrap(), Mutex::default());
    let findings = findings_in(folder.path());
    let mut triage = Triage::new(&findings, &ledger, Some(engine_with(&["modulo-sign"])));
    both_failures().into_iter().for_each(|suspect| triage.enter(&Header::default(), suspect));
    let [finding] = &finish(&mut triage, &mut engine_with(&TWO_FAULTS))[..] else {
        panic!("not one")
    };
    assert!(finding.is_new() && text_of(finding).contains("XOR"));
    let totals = Totals { failures: 2, reductions: 1, on_baseline: 1, ..Totals::default() };
    assert_eq!(ledger.lock().unwrap().totals(), totals);
}

#[test]
fn a_later_run_never_changes_a_folder() {
    let (folder, engine) = (tempfile::tempdir().unwrap(), &mut engine_with(&TWO_FAULTS));
    let mut run = || {
        triage(&findings_in(folder.path()), engine, None, both_failures()).remove(0).folder.unwrap()
    };
    let first = run();
    fs::write(first.join("report.md"), "my notes").unwrap();
    assert_eq!(run(), first);
    fs::write(first.join("case.test"), "my case").unwrap();
    assert_ne!(run(), first);
    assert_eq!(
        ["report.md", "case.test"].map(|name| fs::read_to_string(first.join(name)).unwrap()),
        ["my notes", "my case"]
    );
}
