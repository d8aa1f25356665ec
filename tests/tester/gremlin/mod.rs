//! The same tests for the Gremlin oracles, and those of reducing and grouping what they find.

mod engine;
mod faults;
mod findings;
mod iterations;
mod sharp;
mod sound;

use std::sync::Arc;

use gdbfuzz_case::Case;
use gdbfuzz_gremlin::Dialect;
use gdbfuzz_oracles::{Aim, Gremlin, Tester};

fn tester(has_second_engine: bool) -> Gremlin {
    let dialect = Arc::new(Dialect::standard());
    Gremlin::new(dialect.clone(), has_second_engine.then_some(dialect))
}

/// Every oracle that fits.
fn aim(tester: &Gremlin, seed: u64) -> Aim {
    let oracles = tester.oracles().into_iter().filter(|it| it.fits).map(|it| it.name).collect();
    Aim { oracles, seed, ..Aim::default() }
}

fn iterations(tester: &Gremlin, aim: Aim) -> impl Iterator<Item = Case> {
    (0..).map(move |number| tester.iteration(&aim, number))
}
