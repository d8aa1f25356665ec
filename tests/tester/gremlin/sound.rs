//! On the reference evaluator, which makes every open choice from a seed, nothing is raised.

use std::collections::BTreeMap;
use std::sync::Arc;

use gdbfuzz_connectors::{AnyDialect, Settings, Target, built_in_dialects};
use gdbfuzz_gremlin::{Dialect, Gremlin};
use gdbfuzz_language::{Dialects, Language};
use gdbfuzz_planner::Tester;
use gdbfuzz_replay::{Executor, Outcome};

use super::aim;
use crate::verdicts;

fn model(dialect: &Dialect) -> Target {
    Target::parse(&format!("model@{}", dialect.name), Settings::default()).unwrap()
}

/// Runs each Gremlin dialect in turn against the next, until every oracle has `each` checks.
fn assert_silent(seed: u64, each: usize) {
    let dialects = built_in_dialects().into_iter().filter_map(|dialect| match dialect {
        AnyDialect::Gremlin(dialect) => Some(dialect),
        AnyDialect::Cypher(_) => None,
    });
    let dialects: Vec<Arc<Dialect>> = dialects.collect();
    let mut campaigns = Vec::new();
    for (main, against) in dialects.iter().zip(dialects.iter().cycle().skip(1)) {
        let executor = Executor::start(&model(main), Some(&model(against)), Default::default());
        let dialects = Dialects::<Gremlin> { main: main.clone(), against: Some(against.clone()) };
        campaigns.push((Tester::new(dialects), executor.unwrap().unwrap()));
    }
    let mut checks: BTreeMap<_, usize> =
        aim(&super::tester(true), seed).oracles.into_iter().map(|it| (it, 0)).collect();
    assert_eq!(checks.len(), 10);
    for number in 0.. {
        let (tester, executor) = &mut campaigns[number as usize % dialects.len()];
        // Those that have enough make way for the others.
        let mut aim = aim(tester, seed);
        aim.oracles.retain(|oracle| checks[oracle] < each || number % 3 == 0);
        let case = tester.iteration(&aim, number);
        let record = executor.run(&case).unwrap();
        for (step, outcome) in case.steps.iter().zip(&record.outcomes) {
            let is_well = matches!(outcome, Outcome::Done | Outcome::Passed { .. });
            assert!(is_well, "{outcome:?} in iteration {number}:\n{step}");
        }
        checks.iter_mut().for_each(|(name, count)| {
            *count += verdicts(&case, &record).filter(|it| it.0 == *name).count()
        });
        if checks.values().all(|count| *count >= each) {
            break;
        }
        assert!(number < 2 * each as u64, "an oracle gets too few checks: {checks:?}");
    }
    println!("{} judged checks: {checks:?}", checks.values().sum::<usize>());
}

#[test]
fn every_oracle_is_silent_under_every_dialect() {
    assert_silent(100, 150);
}

#[test]
#[ignore = "a benchmark: it takes some minutes"]
fn benchmark_many_checks_raise_nothing() {
    assert_silent(
        std::env::var("GDBFUZZ_TEST_SEED").map_or(1000, |seed| seed.parse().unwrap()),
        2000,
    );
}
