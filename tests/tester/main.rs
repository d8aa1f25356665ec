//! Tests the tester: it raises nothing on a correct engine, and catches every planted fault.

mod gremlin;
mod planted;
mod reuse;
mod sharp;
mod sound;

use std::sync::Arc;

use gdbfuzz_case::{Case, Step};
use gdbfuzz_cypher::{Cypher, Dialect};
use gdbfuzz_language::Dialects;
use gdbfuzz_oracles::Oracle;
use gdbfuzz_planner::Plan;
use gdbfuzz_replay::{Outcome, Record};

/// A plan for those of `oracles` that fit the dialects.
fn plan(
    main: Arc<Dialect>,
    against: Option<Arc<Dialect>>,
    oracles: impl IntoIterator<Item = &'static Oracle>,
    seed: u64,
) -> Plan<Cypher> {
    let dialects = Dialects { main, against };
    let oracles = oracles.into_iter().filter(|oracle| oracle.fits(&dialects)).collect();
    let (focus, without) = Default::default();
    Plan { dialects, oracles, focus, without, preset: None, corpus: Default::default(), seed }
}

/// The oracle of each check that was judged, and whether the check failed.
fn verdicts<'a>(case: &'a Case, record: &'a Record) -> impl Iterator<Item = (&'a str, bool)> {
    case.steps.iter().zip(&record.outcomes).filter_map(|pair| match pair {
        (Step::Check(check), Outcome::Passed { .. }) => Some((check.oracle.as_str(), false)),
        (Step::Check(check), Outcome::Failed { .. }) => Some((check.oracle.as_str(), true)),
        _ => None,
    })
}
