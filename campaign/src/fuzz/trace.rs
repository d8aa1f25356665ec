//! What a benchmark needs to know of a run, and no night has the memory for.

use std::collections::HashSet;

use gdbfuzz_case::Check;
use gdbfuzz_replay::Outcome;

#[derive(Default)]
pub struct Trace {
    /// The number of each iteration, and what was sent of it.
    pub runs: Vec<(u64, Vec<Request>)>,
    /// The shapes of the checks that were judged.
    pub shapes: HashSet<u64>,
    pub informative_shapes: HashSet<u64>,
}

/// The index of a step, and of one of its [parts](gdbfuzz_case::Step::parts).
pub type Request = (u32, u32);

impl Trace {
    pub fn add_check(&mut self, check: &Check, outcome: &Outcome) {
        if let (Outcome::Passed { informative } | Outcome::Failed { informative }, Some(source)) =
            (outcome, &check.source)
        {
            self.shapes.insert(source.shape);
            self.informative_shapes.extend(informative.then_some(source.shape));
        }
    }
}
