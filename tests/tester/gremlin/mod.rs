//! The same tests for the Gremlin oracles, and those of reducing and grouping what they find.

mod engine;
mod faults;
mod findings;
mod iterations;
mod sharp;
mod sound;

use std::sync::Arc;

use gdbfuzz_case::Case;
use gdbfuzz_gremlin::{Dialect, Gremlin};
use gdbfuzz_language::{Aim, Dialects, Language};
use gdbfuzz_planner::Tester;

fn tester(has_second_engine: bool) -> Tester<Gremlin> {
    let main = Arc::new(Dialect::standard());
    Tester::new(Dialects { against: has_second_engine.then(|| main.clone()), main })
}

/// Every oracle that fits.
fn aim(tester: &Tester<Gremlin>, seed: u64) -> Aim {
    let oracles = tester.oracles().into_iter().filter(|it| it.fits).map(|it| it.name).collect();
    Aim { oracles, seed, ..Aim::default() }
}

fn iterations(tester: &Tester<Gremlin>, aim: Aim) -> impl Iterator<Item = Case> {
    (0..).map(move |number| tester.iteration(&aim, number))
}
