//! Every planted fault is caught, and every oracle catches some.

use std::collections::BTreeMap;
use std::sync::Arc;

use gdbfuzz_case::Case;
use gdbfuzz_cypher::Dialect;
use gdbfuzz_oracles::{ORACLES, Oracle};
use gdbfuzz_replay::{Executor, Symptom};
use itertools::Itertools;

use crate::planted::{Fault, executor, fault, faults};
use crate::{plan, verdicts};

const SEED: u64 = 1;
/// The search for a fault gives up after this many iterations.
const PATIENCE: u64 = 1500;
const TABLE_ITERATIONS: u64 = 50;

/// The search for one fault.
struct Hunt {
    fault: &'static Fault,
    executor: Executor,
    /// Judged so far, of all oracles together.
    checks: usize,
    /// How many checks had been judged when each oracle, or kind of failure, first showed it.
    caught_by: BTreeMap<String, usize>,
}

impl Hunt {
    fn new(fault: &'static Fault) -> Hunt {
        Hunt { fault, executor: executor(&[fault]), checks: 0, caught_by: [].into() }
    }

    fn run(&mut self, case: &Case) {
        let record = self.executor.run(case).unwrap();
        for (oracle, failed) in verdicts(case, &record) {
            self.checks += 1;
            if failed {
                self.caught_by.entry(oracle.into()).or_insert(self.checks);
            }
        }
        for alarm in record.alarms.iter().filter(|it| !matches!(it.symptom, Symptom::Mismatch(_))) {
            self.caught_by.entry(alarm.symptom.name().into()).or_insert(self.checks);
        }
    }

    fn is_open(&self) -> bool {
        self.caught_by.is_empty()
    }
}

fn iterations(oracles: impl IntoIterator<Item = &'static Oracle>) -> impl Iterator<Item = Case> {
    let plan = plan(Arc::new(Dialect::standard()), None, oracles, SEED);
    (0..PATIENCE).map(move |number| plan.iteration(number))
}

/// Runs every oracle on each fault for `TABLE_ITERATIONS`, and then until it is caught.
fn hunt_all() -> Vec<Hunt> {
    let mut hunts = faults().into_iter().map(Hunt::new).collect_vec();
    for (case, number) in iterations(ORACLES.iter()).zip(0..) {
        let open = hunts.iter_mut().filter(|hunt| number < TABLE_ITERATIONS || hunt.is_open());
        if open.map(|hunt| hunt.run(&case)).count() == 0 {
            break;
        }
    }
    hunts
}

#[test]
fn every_fault_is_caught() {
    let mut open = faults();
    assert!(open.len() >= 40);
    for case in iterations(ORACLES.iter()) {
        let shows =
            |faults: &[&'static Fault]| !executor(faults).run(&case).unwrap().alarms.is_empty();
        // Most iterations show none of a group's faults, which one run with all of them tells.
        let suspects = open.chunks(6).filter(|group| shows(group)).flatten();
        let caught = suspects.filter(|fault| shows(&[fault])).map(|fault| fault.name).collect_vec();
        open.retain(|fault| !caught.contains(&fault.name));
        caught.iter().for_each(|name| println!("{} caught {name}", case.name));
        if open.is_empty() {
            return;
        }
    }
    panic!("these faults were missed: {}", open.iter().map(|fault| fault.name).format(", "));
}

#[test]
fn every_oracle_catches_a_fault_by_itself() {
    for oracle in ORACLES.iter() {
        let mut hunt = Hunt::new(fault(match oracle.name {
            "partition" | "norec" | "law" | "model" => "or-stops-at-null",
            "empty-result" | "non-empty-result" => "delete-leaves-labels",
            "refinement" | "index" => "index-backfill",
            "rewrite" => "false-after-call",
            "pattern" => "backward-range-short",
            "params" => "cached-filter",
            "write" => "create-leftwards",
            "equivalence" => "dead-end-undoes-write",
            "error" => "modulo-zero-is-null",
            "integrity" => "stale-node-count",
            "differential" => "other-runtime-distinct",
            "plan" => "other-planner-forgets-optional",
            other => panic!("name a fault for {other} to catch"),
        }));
        let caught = iterations([oracle]).take(200).any(|case| {
            hunt.run(&case);
            hunt.caught_by.contains_key(oracle.name)
        });
        assert!(caught, "{} missed {}", oracle.name, hunt.fault.name);
        println!("{} caught {} within {} checks", oracle.name, hunt.fault.name, hunt.checks);
    }
}

#[test]
fn each_fault_of_errors_is_caught_with_its_own_symptom() {
    for (name, symptom) in [
        ("overflow-in-abs", Symptom::WRONG_ERROR),
        ("refusal-of-star-then-unwind", Symptom::WRONG_ERROR),
        ("modulo-zero-is-null", Symptom::MISSING_ERROR),
        ("set-escapes-constraints", Symptom::MISSING_ERROR),
    ] {
        let mut engine = executor(&[fault(name)]);
        let mut alarms =
            iterations(ORACLES.iter()).flat_map(|case| engine.run(&case).unwrap().alarms);
        assert_eq!(alarms.next().map(|alarm| alarm.symptom.name()), Some(symptom), "{name}");
    }
}

/// Or the tests above could pass on alarms that have nothing to do with the faults.
#[test]
fn the_engine_raises_nothing_without_a_fault() {
    let mut correct = executor(&[]);
    for case in iterations(ORACLES.iter()).take(20) {
        let record = correct.run(&case).unwrap();
        assert_eq!(record.alarms, [], "in {}", case.name);
    }
}

#[test]
#[ignore = "a benchmark: prints how soon each oracle catches each fault"]
fn benchmark_table() {
    let hunts = hunt_all();
    println!("| Fault | What goes wrong | Caught by, after so many checks |\n|---|---|---|");
    for Hunt { fault, caught_by, .. } in &hunts {
        let catches = caught_by.iter().sorted_by_key(|(_, checks)| **checks);
        let catches = catches.map(|(oracle, checks)| format!("{oracle} {checks}")).join(", ");
        println!("| `{}` | {} | {catches} |", fault.name, fault.summary.replace('|', r"\|"));
    }
    println!("\n| Oracle | Faults that it caught | That no other caught |\n|---|---|---|");
    for Oracle { name, .. } in ORACLES.iter() {
        let caught = hunts.iter().filter(|hunt| hunt.caught_by.contains_key(*name));
        let alone = caught.clone().filter(|hunt| hunt.caught_by.len() == 1).count();
        println!("| `{name}` | {} | {alone} |", caught.count());
    }
    let missed = hunts.iter().filter(|hunt| hunt.is_open()).map(|hunt| hunt.fault.name);
    assert_eq!(missed.collect_vec(), [""; 0], "these faults were missed");
}
