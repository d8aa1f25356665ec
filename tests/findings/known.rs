//! The life of a known issue: accepted, met again, fixed, back, or found to be a twin.

use std::fs;

use gdbfuzz_findings::Finding;
use gdbfuzz_findings::known::{self, Added, Fixed};
use gdbfuzz_replay::Standing;
use itertools::Itertools;
use tempfile::TempDir;

use crate::grouping::{TWO_FAULTS, both_failures};
use crate::{accept, accepted, engine_with, failure_in, findings_in, text_of, triage};

/// Leaves the finding of a script in an output folder.
fn found_in(output: &TempDir, script: &str) {
    let engine = &mut engine_with(&TWO_FAULTS);
    let suspect = failure_in(engine, script);
    triage(&findings_in(&output.path().join("findings")), engine, None, vec![suspect]);
}

fn folders() -> [TempDir; 2] {
    [(); 2].map(|()| TempDir::new().unwrap())
}

const MODULO: &str = "UNWIND [-5, 3] AS n RETURN n % 3 AS rest";

#[test]
fn a_known_issue_hides_its_fault_and_no_other_until_it_is_fixed() {
    let ([first, known], [second, third]) = (folders(), folders());
    found_in(&first, MODULO);
    let (issues, engine) = (accepted(first.path(), known.path()), &mut engine_with(&TWO_FAULTS));

    let findings = findings_in(second.path());
    assert_eq!(accept(&findings, engine, &issues), [Standing::Fails]);
    let list = triage(&findings, engine, None, both_failures());
    let news = list.iter().map(|finding| (text_of(finding).contains("XOR"), finding.is_new()));
    assert_eq!(news.collect_vec(), [(true, true), (false, false)]);

    let findings = findings_in(third.path());
    assert_eq!(accept(&findings, &mut engine_with(&[]), &issues), [Standing::Passes]);
    assert!(triage(&findings, engine, None, both_failures()).iter().all(Finding::is_new));
}

#[test]
fn an_issue_keeps_the_id_of_its_folder() {
    let ([first, known], second) = (folders(), TempDir::new().unwrap());
    found_in(&first, MODULO);
    let issue = accepted(first.path(), known.path()).remove(0);
    fs::rename(issue.path, known.path().join("wrong-result-0ld1d")).unwrap();
    let (findings, engine) = (findings_in(second.path()), &mut engine_with(&TWO_FAULTS));
    accept(&findings, engine, &known::read(known.path()).unwrap());
    assert_eq!(triage(&findings, engine, None, both_failures())[1].id, "wrong-result-0ld1d");
}

#[test]
fn a_second_folder_of_one_finding_becomes_a_variant_and_no_twin() {
    let [output, known] = folders();
    found_in(&output, MODULO);
    let case = fs::read_dir(output.path().join("findings"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path()
        .join("case.test");
    fs::write(&case, fs::read_to_string(&case).unwrap().replace("% 2", "% 3")).unwrap();
    found_in(&output, MODULO);
    let add = || {
        let added = known::add(output.path(), known.path(), &Default::default()).unwrap();
        added.into_iter().map(|(_, added)| added).collect_vec()
    };
    assert_eq!(add(), [Added::Issue, Added::Variant]);
    assert_eq!(add(), [Added::Nothing; 2]);
    let [issue] = &known::read(known.path()).unwrap()[..] else { panic!("not one issue") };
    assert_eq!(issue.variants.len(), 1);
}

#[test]
fn an_issue_is_back_only_after_the_release_that_fixed_it_and_until_it_is_accepted_again() {
    let [output, known] = folders();
    found_in(&output, MODULO);
    let mut issue = accepted(output.path(), known.path()).remove(0);
    issue.file.header.engine = Some("engine@2.0".into());
    let is_back_on = |engine| Fixed::read(output.path()).unwrap().before(&issue, engine).is_some();

    Fixed::read(output.path()).unwrap().note(&issue, "engine@1.9").unwrap();
    assert!(!is_back_on("engine@2.0"));
    Fixed::read(output.path()).unwrap().note(&issue, "engine@2.1").unwrap();
    let builds = ["engine@2.0", "engine@2.1", "engine@2.10", "engine@/own/build", "other@3"];
    assert_eq!(builds.map(is_back_on), [false, false, true, true, false]);
    accepted(output.path(), known.path());
    assert!(!is_back_on("engine@2.10"));
}
