//! What a worker does next: which checks it skips, and when it stops fuzzing to examine failures.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use gdbfuzz_case::{Case, Step};
use gdbfuzz_findings::Skipper;
use gdbfuzz_replay::Run;

use crate::ledger::{State, Totals};

/// Failures come too fast once they take more than half of a worker's time, and this much more.
const HEAD_START: Duration = Duration::from_secs(2);
/// A worker's first failure waits this long for its iteration to end, as a user waits for it.
const FIRST_WAIT: Duration = Duration::from_secs(1);
/// One repeat in so many is reduced all the same, to measure the attribution.
const REPEATS_PER_AUDIT: u64 = 50;

pub struct Scheduler {
    began: Instant,
    deadline: Option<Instant>,
    /// The time that examining has taken.
    spent: Duration,
}

impl Scheduler {
    /// After the deadline nothing is fuzzed, but the failures in hand are still examined.
    pub fn until(deadline: Option<Instant>) -> Scheduler {
        Scheduler { began: Instant::now(), deadline, spent: Duration::ZERO }
    }

    pub fn for_iteration<'a>(&self, case: &'a Case, skipper: Skipper<'a>) -> StepScheduler<'a> {
        let examines_at = self.spent.is_zero().then(|| Instant::now() + FIRST_WAIT);
        // Without a deadline there is time for all, and a seed then always sends the same checks.
        let is_behind =
            self.deadline.is_some() && self.spent > HEAD_START + self.began.elapsed() / 2;
        let failed = (is_behind && skipper.is_on()).then(HashSet::new);
        StepScheduler { case, skipper, failed, deadline: self.deadline, examines_at }
    }

    /// Whether the next repeat is to be reduced.
    pub(super) fn is_audit_due(&self, totals: Totals) -> bool {
        totals.presumed / (REPEATS_PER_AUDIT - 1) > totals.audits && !is_past(self.deadline)
    }

    pub(super) fn charge(&mut self, time: Duration) {
        self.spent += time;
    }

    /// What becomes of a failure that the run ends without. One whose time is up is not resumed.
    pub(super) fn leftover(&self) -> State {
        if is_past(self.deadline) { State::Dropped } else { State::Postponed }
    }
}

/// What to do between two steps of an iteration.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Move {
    Send,
    Skip,
    /// Examine the failures so far, and then ask again.
    Examine,
    End,
}

pub struct StepScheduler<'a> {
    case: &'a Case,
    skipper: Skipper<'a>,
    /// While failures come too fast: the queries that have failed, which are not sent again. What
    /// is known has no say in this, and the failure of each is examined in full.
    failed: Option<HashSet<&'a str>>,
    deadline: Option<Instant>,
    examines_at: Option<Instant>,
}

impl<'a> StepScheduler<'a> {
    pub fn next(&mut self, run: &mut Run<'a>) -> Move {
        self.learn(run);
        if run.next_step().is_none() || is_past(self.deadline) {
            return Move::End;
        } else if !run.record().alarms.is_empty() && is_past(self.examines_at) {
            self.examines_at = None;
            return Move::Examine;
        }
        let Some(check) = run.skippable() else { return Move::Send };
        let mut queries = self.failed.iter().zip(&check.source);
        let has_failed = queries.any(|(failed, source)| failed.contains(source.query.as_str()));
        if has_failed || self.skipper.skips(check, run) { Move::Skip } else { Move::Send }
    }

    fn learn(&mut self, run: &Run) {
        let Some(step) = run.record().outcomes.len().checked_sub(1) else { return };
        let alarms = run.record().alarms_of(step);
        if let (Step::Check(check), [_, ..]) = (&self.case.steps[step], alarms) {
            self.skipper.learn(check, alarms);
            if let Some((failed, source)) = self.failed.as_mut().zip(check.source.as_ref()) {
                failed.insert(&source.query);
            }
        }
    }
}

fn is_past(time: Option<Instant>) -> bool {
    time.is_some_and(|time| time <= Instant::now())
}
