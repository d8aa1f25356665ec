//! Runs a history of `aging`, which is an ordinary case, and counts it as an experiment.

use std::time::Instant;

use gdbfuzz_case::{Case, Control, Step, Transaction};
use gdbfuzz_experiments::promises;
use gdbfuzz_replay::{Executor, Lost, Observer, Outcome, Policy, Record, Run};

/// Any statement of a history is a check that the engine answers.
pub const LIVENESS: &str = "liveness";

/// The health check that a step belongs to, unless it only has to run.
pub fn check_name(step: &Step) -> Option<&'static str> {
    let name = match step {
        Step::Check(check) if check.source.is_some() => "queries",
        Step::Check(check) => &check.oracle,
        Step::Statement(statement) if statement.must_fail() => "failed-writes",
        Step::Control(Control::CheckStore) => "consistency",
        _ => return None,
    };
    promises().map(|(own, _)| own).find(|own| *own == name)
}

/// It ends at the first step that goes wrong, as the model then no longer knows the store.
pub fn run(
    executor: &mut Executor,
    case: &Case,
    deadline: Option<Instant>,
    observer: &mut dyn Observer,
) -> Result<Record, Box<Lost>> {
    let ends_at =
        |outcome: &Outcome, alarms: &[_]| !alarms.is_empty() || *outcome == Outcome::StateUnknown;
    let mut run = Run::begin(executor, case, Policy { ends_at, ..Policy::default() });
    while run.next_step().is_some() && deadline.is_none_or(|it| Instant::now() < it) {
        run.send(observer);
    }
    let (mut record, mut is_in_transaction) = (run.finish()?, false);
    for (step, outcome) in case.steps.iter().zip(&record.outcomes) {
        is_in_transaction =
            step.transaction().map_or(is_in_transaction, |it| it == Transaction::Begin);
        let is_write = matches!(step, Step::Statement(statement) if statement.writes);
        record.course.transactions += u64::from(is_write && !is_in_transaction);
        if matches!(
            outcome,
            Outcome::Done | Outcome::Passed { .. } | Outcome::Failed { .. } | Outcome::Broke
        ) {
            *record.course.checks.entry(check_name(step).unwrap_or(LIVENESS)).or_default() += 1;
        }
    }
    Ok(record)
}
