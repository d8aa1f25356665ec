//! The failures of one fault reduce to small cases, and to few findings.

use std::collections::BTreeMap;

use gdbfuzz_case::Step;
use gdbfuzz_findings::Fingerprint;
use gdbfuzz_replay::{DEFAULT_STEPS, Ending, Reducer, Standing, Suspect};
use itertools::Itertools;

use super::engine::executor;
use super::faults::{FAULTS, Fault, fault};
use super::{aim, iterations, tester};

/// Reduces the first failure of each iteration until there are `wanted`, and gives the cases by
/// their fingerprint.
fn reduced(fault: &'static Fault, focus: &[&str], wanted: usize) -> BTreeMap<String, Vec<String>> {
    let (tester, mut aim) = (tester(false), aim(&tester(false), 7));
    aim.focus = focus.iter().map(ToString::to_string).collect();
    let (mut faulty, mut correct) = (executor(Some(fault), false), executor(None, false));
    let cases = iterations(&tester, aim).take(2000).filter_map(|case| {
        let record = faulty.run(&case).unwrap();
        let suspect = Suspect::all_in(case, record).into_iter().next()?;
        let mut reducer = Reducer::new(&mut faulty, &tester, DEFAULT_STEPS);
        let confirmed = reducer.confirm(&suspect);
        let reduced = reducer.reduce(&confirmed);
        let (evidence, case) = (&reduced.evidence, reduced.evidence.case("reduced"));
        let statements = evidence.setup.iter().flat_map(Step::subjects).chain(evidence.subjects());
        let text = statements.map(|statement| statement.text).join("\n");
        assert_eq!(reduced.ending, Ending::Minimal, "{text}");
        assert_eq!(correct.standing(&case, 3).unwrap(), Standing::Passes, "{text}");
        Some((format!("{:?}", Fingerprint::of(evidence, &tester)), text))
    });
    cases.take(wanted).into_group_map().into_iter().collect()
}

#[test]
fn a_fault_in_a_filter_is_one_small_finding() {
    let findings = reduced(fault("neq-without-the-key"), &[], 5);
    let cases = findings.values().exactly_one().unwrap_or_else(|_| panic!("{findings:#?}"));
    assert_eq!(cases.len(), 5);
    assert!(cases.iter().all(|case| case.len() < 120), "{cases:#?}");
}

#[test]
fn a_reduced_case_keeps_the_index_or_the_transaction_that_its_fault_needs() {
    for (name, focus, needed) in [
        ("mixed-index-open-bound", ["mixed-index", "schema"], "mixed-index"),
        ("count-of-committed", ["transaction", "count"], "open-transaction"),
    ] {
        let findings = reduced(fault(name), &focus, 2);
        let (fingerprint, cases) =
            findings.iter().exactly_one().unwrap_or_else(|_| panic!("{findings:#?}"));
        assert!(fingerprint.contains(needed), "{fingerprint}");
        assert!(cases.iter().all(|case| case.len() < 350), "{cases:#?}");
    }
}

#[test]
#[ignore = "a benchmark: it takes some minutes"]
fn benchmark_ten_failures_of_one_fault_give_at_most_two_findings() {
    let mut total = 0;
    for fault in FAULTS {
        let findings = reduced(fault, &[], 10);
        total += findings.len();
        for (fingerprint, cases) in findings {
            println!(
                "{}: {} times {fingerprint}\n    {}",
                fault.name,
                cases.len(),
                cases[0].replace('\n', "\n    ")
            );
        }
    }
    println!("{total} findings for {} faults", FAULTS.len());
    assert!(total <= 2 * FAULTS.len());
}
