//! Every planted fault is caught, and every oracle catches one.

use gdbfuzz_language::Aim;
use itertools::Itertools;

use super::engine::executor;
use super::faults::{FAULTS, fault};
use super::{aim, iterations, tester};
use crate::verdicts;

/// The search for a fault gives up after this many iterations.
const PATIENCE: usize = 400;

#[test]
fn every_fault_is_caught() {
    let mut open = FAULTS.iter().map(|fault| (fault, executor(Some(fault), false))).collect_vec();
    let (tester, mut checks) = (tester(false), 0);
    for case in iterations(&tester, aim(&tester, 1)).take(PATIENCE) {
        checks += case
            .steps
            .iter()
            .filter(|step| matches!(step, gdbfuzz_case::Step::Check(it) if !it.is_guard()))
            .count();
        open.retain_mut(|(fault, engine)| {
            let record = engine.run(&case).unwrap();
            let oracles =
                verdicts(&case, &record).filter(|it| it.1).map(|it| it.0).unique().join(", ");
            if !oracles.is_empty() {
                println!("| `{}` | {} | {checks} | {oracles} |", fault.name, fault.summary);
            }
            oracles.is_empty()
        });
        if open.is_empty() {
            break;
        }
    }
    assert_eq!(
        open.iter().map(|(fault, _)| fault.name).collect_vec(),
        [""; 0],
        "these were missed"
    );
    assert!(FAULTS.len() >= 10);
}

#[test]
fn every_oracle_catches_a_fault_by_itself() {
    let tester = tester(true);
    for oracle in aim(&tester, 1).oracles {
        let fault = fault(match oracle {
            "partition" => "neq-without-the-key",
            "empty-result" => "filter-lost-after-drop",
            "non-empty-result" => "drop-takes-neighbours",
            "refinement" => "two-equalities",
            "error" => "unique-index-ignored",
            "index" => "index-not-backfilled",
            "rewrite" => "both-forgets-labels",
            "model" | "differential" => "or-loses-a-branch",
            "plan" => "count-strategy-off-by-one",
            other => panic!("name a fault for {other} to catch"),
        });
        let mut engine = executor(Some(fault), true);
        let alone = Aim { oracles: vec![oracle], ..aim(&tester, 1) };
        let is_caught = iterations(&tester, alone)
            .take(PATIENCE)
            .any(|case| verdicts(&case, &engine.run(&case).unwrap()).contains(&(oracle, true)));
        assert!(is_caught, "{oracle} missed {}", fault.name);
    }
}

/// Or the tests above could pass on alarms that have nothing to do with the faults.
#[test]
fn the_engine_raises_nothing_without_a_fault() {
    let (tester, mut correct) = (tester(true), executor(None, true));
    for case in iterations(&tester, aim(&tester, 1)).take(8) {
        assert_eq!(correct.run(&case).unwrap().alarms, [], "in {}", case.name);
    }
}
