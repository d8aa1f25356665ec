//! What it gains to run each query on several graphs and parameter bindings.

use std::sync::Arc;
use std::time::{Duration, Instant};

use gdbfuzz_connectors::{Settings, Target};
use gdbfuzz_cypher::{Cypher, Dialect, Feature, IterationShape};
use gdbfuzz_oracles::Oracle;
use gdbfuzz_planner::Plan;
use gdbfuzz_replay::Executor;

use crate::plan;

struct Side {
    plan: Plan<Cypher>,
    iterations: u64,
    checks: usize,
    spent: Duration,
}

impl Side {
    fn new(dialect: Dialect, seed: u64) -> Side {
        let mut plan = plan(Arc::new(dialect), None, Oracle::named("partition"), seed);
        // One such iteration would outweigh all the others of a short run.
        plan.without = [Feature::ManyRows, Feature::Maintenance].into();
        Side { plan, iterations: 0, checks: 0, spent: Duration::ZERO }
    }

    fn run_one(&mut self, executor: &mut Executor) {
        let start = Instant::now();
        self.iterations += 1;
        self.checks += executor.run(&self.plan.iteration(self.iterations)).unwrap().checks();
        self.spent += start.elapsed();
    }

    fn rate(&self) -> f64 {
        self.checks as f64 / self.spent.as_secs_f64()
    }
}

/// The two sides take turns on one server, so that both meet the same warmth and the same load.
#[test]
#[ignore = "a benchmark: set GDBFUZZ_BENCHMARK_DB and GDBFUZZ_BENCHMARK_SECONDS"]
fn benchmark_reuse() {
    let database = std::env::var("GDBFUZZ_BENCHMARK_DB").unwrap();
    let seconds = std::env::var("GDBFUZZ_BENCHMARK_SECONDS").unwrap().parse().unwrap();
    let executable = Some(env!("CARGO_BIN_EXE_gdbfuzz").into());
    let target = Target::parse(&database, Settings { executable, ..Settings::default() }).unwrap();
    let mut executor = Executor::start(&target, None, Default::default()).unwrap().unwrap();

    let reusing = Dialect::clone(&target.dialect().cypher().unwrap());
    let iteration = IterationShape { graphs: 1, bindings: 1, ..reusing.iteration };
    let single = Dialect { iteration, ..reusing.clone() };
    Side::new(single.clone(), 0).run_one(&mut executor);
    let [mut on, mut off] = [Side::new(reusing, 1), Side::new(single, 2)];
    while on.spent + off.spent < Duration::from_secs(seconds) {
        let behind = if on.spent <= off.spent { &mut on } else { &mut off };
        behind.run_one(&mut executor);
    }

    let (with, without) = (on.rate(), off.rate());
    println!(
        "{target}: {with:.1} checks/s with reuse, {without:.1} without: {:.1} times",
        with / without
    );
    assert!(on.checks > 0 && off.checks > 0, "a side judged nothing");
}
