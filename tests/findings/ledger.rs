//! What becomes of each failure when there are too many, when a signal comes, and on resuming.

use std::sync::Mutex;
use std::time::Instant;

use gdbfuzz_campaign::gate::fails;
use gdbfuzz_campaign::ledger::{Ledger, Totals};
use gdbfuzz_campaign::triage::{Scheduler, Triage};
use gdbfuzz_case::Header;
use gdbfuzz_findings::{Finding, Findings, Rank};
use gdbfuzz_replay::{Ending, Executor, Standing, Suspect};
use itertools::Itertools;
use tempfile::TempDir;

use crate::moody::Signal;
use crate::{engine_with, failure_in, failures, findings_in, finish, text_of};

const MODULO: &str = "UNWIND [-9, 5] AS n RETURN n % 4 AS x";
const XOR: &str = "WITH null AS n RETURN true XOR n AS x";
const CRASH: &str = "MATCH ()-[*2]->(:A) RETURN 1 AS x";
const FAULTS: [&str; 3] = ["modulo-sign", "xor-with-null", "crash-on-fixed-length"];

struct Process {
    findings: Findings,
    ledger: Mutex<Ledger>,
}

impl Process {
    fn new(folder: &TempDir) -> Process {
        Process { findings: findings_in(folder.path()), ledger: Mutex::default() }
    }

    /// The failures are those of iteration 1, each at the step of its index.
    fn triage(&self, baseline: Option<Executor>, suspects: Vec<Suspect>) -> Triage<'_> {
        let enter = |(step, it)| (self.ledger.lock().unwrap().enter(Some((1, step))), it);
        let mut triage = Triage::new(&self.findings, &self.ledger, baseline);
        triage.add(&Header::default(), suspects.into_iter().enumerate().map(enter).collect());
        triage
    }

    /// The totals, and how many failures are left for `--resume`.
    fn state(&self) -> (Totals, usize) {
        let ledger = self.ledger.lock().unwrap();
        (ledger.totals(), ledger.unfinished().len())
    }
}

fn suspects(queries: &[&str]) -> Vec<Suspect> {
    queries.iter().map(|query| failure_in(&mut engine_with(&FAULTS), query)).collect()
}

#[test]
fn no_failure_of_a_flood_is_dropped() {
    let folder = TempDir::new().unwrap();
    let (process, mut flood) = (Process::new(&folder), vec![suspects(&[MODULO]).remove(0); 500]);
    flood.extend(suspects(&[CRASH]));
    let met = finish(&mut process.triage(None, flood), &mut engine_with(&FAULTS));
    let totals =
        Totals { failures: 501, reductions: 11, presumed: 490, audits: 9, ..Totals::default() };
    assert_eq!((met.len(), process.state()), (2, (totals, 0)));
}

#[test]
fn past_the_deadline_the_failures_in_hand_are_examined_until_the_run_is_stopped() {
    let (folder, engine) = (TempDir::new().unwrap(), &mut engine_with(&FAULTS));
    let process = Process::new(&folder);
    let late = |queries: &[&str], engine: &mut Executor| {
        let mut triage = process.triage(None, suspects(queries));
        triage.scheduler = Scheduler::until(Some(Instant::now()));
        finish(&mut triage, engine)
    };
    assert_eq!(late(&[MODULO], engine).len(), 1);
    engine.settings().stop.cancel();
    let [crash] = &late(&[XOR, CRASH], engine)[..] else { panic!("not one finding") };
    assert_eq!((crash.rank, crash.reduced.ending), (Rank::Crash, Ending::Unreduced));
    let totals = Totals { failures: 3, reductions: 1, unexamined: 1, ..Totals::default() };
    assert_eq!(process.state(), (totals, 0));
}

#[test]
fn only_a_regression_of_a_chosen_rank_fails_the_gate() {
    let folder = TempDir::new().unwrap();
    let process = Process::new(&folder);
    let baseline = engine_with(&["crash-on-fixed-length"]);
    let mut triage = process.triage(Some(baseline), suspects(&[CRASH, MODULO]));
    let [regression] = &finish(&mut triage, &mut engine_with(&FAULTS))[..] else {
        panic!("not one finding")
    };
    let fails_on = |rank| fails(regression.novelty(), regression.rank, &[rank]);
    assert!(fails_on(regression.rank) && !fails_on(Rank::Crash));
}

#[test]
fn a_resumed_run_examines_what_was_postponed_and_shows_no_finding_twice() {
    let (folder, engine) = (TempDir::new().unwrap(), &mut engine_with(&FAULTS));
    let (first, left) = (Process::new(&folder), suspects(&[MODULO, XOR]));
    finish(&mut first.triage(None, suspects(&[MODULO])), engine);
    engine.settings().stop.cancel();
    assert!(finish(&mut first.triage(None, left.clone()), engine).is_empty());
    let (totals, _) = first.state();
    assert_eq!(totals.unexamined, 2);

    let saved = serde_json::to_string(&first.findings.save()).unwrap();
    let second = Process::new(&folder);
    let attributed = second.findings.restore(&serde_json::from_str::<Vec<_>>(&saved).unwrap());
    let unfinished = first.ledger.lock().unwrap().unfinished();
    let mut ledger = Ledger::resumed(totals, attributed.unwrap(), &unfinished);
    let (_, inherited) = ledger.take_inherited().unwrap();
    *second.ledger.lock().unwrap() = ledger;
    let mut triage = Triage::new(&second.findings, &second.ledger, None);
    triage.add(
        &Header::default(),
        inherited.iter().map(|(step, id)| (*id, left[*step].clone())).collect(),
    );
    let [finding] = &finish(&mut triage, &mut engine_with(&FAULTS))[..] else { panic!("not one") };
    assert!(text_of(finding).contains("XOR"));
    assert_eq!(
        second.state(),
        (Totals { failures: 3, reductions: 2, presumed: 1, ..Totals::default() }, 0)
    );
    let counts =
        second.findings.finish().into_iter().map(|it| (it.count, text_of(&it).contains("XOR")));
    assert_eq!(Vec::from_iter(counts.sorted()), [(1, true), (2, false)]);
}

/// Runs a failing case and examines its failure, with a signal after each number of statements in
/// turn, until one comes too late. Gives the findings of all those runs.
fn with_a_signal_at_every_moment(has_baseline: bool) -> Vec<Finding> {
    let (case, mut all) = (suspects(&[MODULO]).remove(0).case, Vec::new());
    for statements in 0.. {
        let (folder, signal) = (TempDir::new().unwrap(), Signal::after(statements));
        let (process, engine) = (Process::new(&folder), &mut signal.engine_with("modulo-sign"));
        let baseline = has_baseline.then(|| signal.engine_with("modulo-sign"));
        let found = finish(&mut process.triage(baseline, failures(engine, &case)), engine);
        let (totals, unfinished) = process.state();
        assert_eq!(
            (totals.failures - totals.on_baseline) as usize,
            found.len() + unfinished,
            "after {statements}"
        );
        all.extend(found);
        if !signal.stop.is_cancelled() {
            break;
        }
    }
    all
}

#[test]
fn a_signal_in_a_statement_a_confirmation_or_a_reduction_gives_no_false_finding() {
    let findings = with_a_signal_at_every_moment(false);
    for finding in &findings {
        let (reduced, case) = (&finding.reduced, finding.reduced.evidence.case("finding"));
        assert_eq!(reduced.evidence.alarm.symptom.name(), "wrong result", "{case}");
        assert_eq!(engine_with(&["modulo-sign"]).standing(&case, 1).unwrap(), Standing::Fails);
        // A rerun that was cut short is not one that passed.
        assert_eq!(reduced.rate.failures, reduced.rate.runs, "{case}");
        assert!(
            reduced.ending != Ending::Minimal || text_of(finding) == "RETURN -1 % 2 AS c0",
            "{case}"
        );
    }
    for ending in [Ending::Unreduced, Ending::Minimal] {
        assert!(findings.iter().any(|it| it.reduced.ending == ending), "none is {ending:?}");
    }
}

#[test]
fn a_signal_does_not_make_a_fault_of_the_baseline_a_regression() {
    assert!(with_a_signal_at_every_moment(true).is_empty());
}
