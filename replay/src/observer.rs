//! What can be seen of a run as it goes.

use gdbfuzz_case::{Failure, Side, Statement};
use gdbfuzz_connectors::QueryPlan;
use gdbfuzz_graph::Table;

use crate::{Alarm, Outcome};

/// Watches a run, and has no say in it. `step` is always the index of a top-level step.
pub trait Observer {
    /// This one of the step's [parts](gdbfuzz_case::Step::parts) is about to be sent.
    fn requesting(&mut self, _step: usize, _part: usize) {}

    fn sending(&mut self, _statement: &Statement) {}

    /// This is not called for a statement that crashed or hung.
    fn answered(&mut self, _statement: &Statement, _side: Side, _: Result<&Table, &Failure>) {}

    /// The engine has shown the plan of a statement in the step that is under way.
    fn planned(&mut self, _plan: &QueryPlan) {}

    fn finished(&mut self, _step: usize, _outcome: &Outcome, _alarms: &[Alarm]) {}
}

impl Observer for () {}
