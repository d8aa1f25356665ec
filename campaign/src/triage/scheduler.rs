//! What a worker does next: which checks it skips, when it stops fuzzing to examine failures, and
//! which of them goes first.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use gdbfuzz_findings::{Attribution, Skipper};
use gdbfuzz_replay::{Run, Symptom};

use super::pending::Pending;
use crate::ledger::{State, Totals};

/// Examining gets half of a worker's time, and this much in advance.
const HEAD_START: Duration = Duration::from_secs(2);
/// A worker's first failure waits this long for its iteration to end, as a user waits for it.
const FIRST_WAIT: Duration = Duration::from_secs(1);
/// The kinds of symptom share the time in turns of this length. A crash or a hang can take a
/// hundred times as long as a wrong result.
const TURN_SECONDS: u64 = 5;
/// One presumed repeat in so many is reduced all the same, to measure the presumption.
const REPEATS_PER_AUDIT: u64 = 50;
/// How many failures of each kind may wait.
const QUEUE_LENGTH: usize = 48;
/// A failure with more rows is large, and takes a megabyte or more.
const LARGE_ROWS: usize = 300;
const LARGE_IN_QUEUE: usize = 2;
/// Small failures go first, as they are reduced soonest. But a large one waits only this long.
const LARGE_WAIT: Duration = Duration::from_secs(120);

/// How long examining may go on.
#[derive(Clone, Copy, PartialEq)]
pub enum Budget {
    /// There is more to fuzz, so it gets its share of the time.
    Share,
    All,
}

pub struct Scheduler {
    began: Instant,
    deadline: Option<Instant>,
    /// The time that examining has taken, by the kind of symptom.
    spent: HashMap<&'static str, Duration>,
}

impl Scheduler {
    /// After the deadline nothing is fuzzed, and only failures that look like no finding are
    /// examined, as the verdict may hang on them.
    pub fn until(deadline: Option<Instant>) -> Scheduler {
        Scheduler { began: Instant::now(), deadline, spent: HashMap::new() }
    }

    pub fn for_iteration<'a>(&self, skipper: Skipper<'a>) -> StepScheduler<'a> {
        let examines_at = self.spent.is_empty().then(|| Instant::now() + FIRST_WAIT);
        StepScheduler { skipper, deadline: self.deadline, examines_at }
    }

    /// Whether the next presumed repeat is to be reduced.
    pub(super) fn is_audit_due(&self, totals: Totals) -> bool {
        totals.presumed / (REPEATS_PER_AUDIT - 1) > totals.audits
    }

    /// Puts the most promising failure last, and takes out those that there is no room for.
    pub(super) fn sort<'a>(&self, queue: &mut Vec<Pending<'a>>) -> Vec<Pending<'a>> {
        queue.sort_by_cached_key(|pending| self.priority(pending));
        let (mut large, mut of_kind) = (0, HashMap::new());
        let has_no_room = |pending: &mut Pending| {
            if rows(pending) > LARGE_ROWS {
                large += 1;
                if large > LARGE_IN_QUEUE {
                    return true;
                }
            }
            *of_kind.entry(pending.kind()).and_modify(|count| *count += 1).or_insert(1)
                > QUEUE_LENGTH
        };
        let dropped = queue.extract_if(.., has_no_room).collect();
        queue.reverse();
        dropped
    }

    /// The lowest goes first.
    fn priority(&self, pending: &Pending) -> impl Ord + use<> {
        let familiarity = match pending.attribution {
            Attribution::Unseen => (0, 0, 0),
            Attribution::Presumed(finding) | Attribution::Certain(finding) => (1, 0, finding),
            Attribution::Resembles { finding, trials } => (2, trials, finding),
        };
        let turns = self.spent.get(pending.kind()).map_or(0, Duration::as_secs) / TURN_SECONDS;
        let size = match (pending.clues.symptom(), rows(pending)) {
            (_, rows) if rows > LARGE_ROWS && pending.since.elapsed() > LARGE_WAIT => 0,
            (Symptom::Mismatch(_), rows) => pending.clues.text_length() + rows,
            _ => 0,
        };
        (!pending.clues.is_regression(), familiarity, turns, size)
    }

    pub(super) fn examines_now(&self, pending: &Pending, budget: Budget) -> bool {
        let has_time =
            self.spent.values().sum::<Duration>() < HEAD_START + self.began.elapsed() / 2;
        (has_time || budget == Budget::All)
            && (!is_past(self.deadline) || pending.attribution == Attribution::Unseen)
    }

    pub(super) fn charge(&mut self, kind: &'static str, time: Duration) {
        *self.spent.entry(kind).or_default() += time;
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
    skipper: Skipper<'a>,
    deadline: Option<Instant>,
    examines_at: Option<Instant>,
}

impl StepScheduler<'_> {
    pub fn next(&mut self, run: &Run) -> Move {
        let record = run.record();
        if let Some((step, outcome)) = record.outcomes.iter().enumerate().next_back() {
            self.skipper.learn(step, outcome, record.alarms_of(step));
        }
        let Some(step) = run.next_step().filter(|_| !is_past(self.deadline)) else {
            return Move::End;
        };
        if !record.alarms.is_empty() && is_past(self.examines_at) {
            self.examines_at = None;
            Move::Examine
        } else if run.skippable().is_some_and(|check| self.skipper.skips(step, check)) {
            Move::Skip
        } else {
            Move::Send
        }
    }
}

fn is_past(time: Option<Instant>) -> bool {
    time.is_some_and(|time| time <= Instant::now())
}

fn rows(pending: &Pending) -> usize {
    match pending.clues.symptom() {
        Symptom::Mismatch(mismatch) => mismatch.left.len() + mismatch.right.len(),
        _ => 0,
    }
}
