//! The ledger of a run's failures. Each has an id and one state, and the counts of failures and
//! what `--resume` must look at again follow from those states.

use std::collections::BTreeMap;

use gdbfuzz_findings::FindingIndex;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FailureId(u64);

/// The number of an iteration, and the index of the step that failed in it.
pub type Place = (u64, usize);

/// A failure begins as `Waiting` or `Inherited`, and leaves `Waiting` once and for all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// An earlier process left it, and no worker has taken it up yet.
    Inherited,
    /// A worker has it, and has not yet decided what it is.
    Waiting,
    /// An experiment showed it to be this finding again.
    Repeat(FindingIndex),
    Reduced(FindingIndex),
    /// It was taken for a repeat, and was reduced all the same to test that.
    Audited {
        presumed: FindingIndex,
        found: FindingIndex,
    },
    /// It counts towards this finding, though no reduction of it came to an end.
    Unreduced(FindingIndex),
    /// It did not fail again, and counts towards the finding that stands for such failures.
    Flaky(FindingIndex),
    /// The baseline fails in the same way.
    OnBaseline,
    /// It was an error that the learned dialect accounts for.
    Learned,
    /// It was a hang, and answered when it was given longer.
    Slow,
    /// It was inherited, and its step did not fail again.
    Vanished,
    /// The run's time was up before its turn.
    Dropped,
    /// The run was stopped before its turn, and `--resume` takes it up.
    Postponed,
}

impl State {
    /// The finding that the failure counts towards.
    pub fn finding(self) -> Option<FindingIndex> {
        match self {
            State::Repeat(found)
            | State::Reduced(found)
            | State::Audited { found, .. }
            | State::Unreduced(found)
            | State::Flaky(found) => Some(found),
            State::Inherited
            | State::Waiting
            | State::OnBaseline
            | State::Slow
            | State::Vanished
            | State::Learned
            | State::Dropped
            | State::Postponed => None,
        }
    }
}

/// How many failures have come to each end. A run's record holds it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    pub failures: u64,
    /// This includes the audits.
    pub reductions: u64,
    pub presumed: u64,
    pub audits: u64,
    /// The audits that ended in another finding than the presumed one.
    pub wrong_merges: u64,
    /// The failures that were dropped or postponed.
    pub unexamined: u64,
    pub slow: u64,
    pub flaky: u64,
    pub on_baseline: u64,
    pub vanished: u64,
}

/// A failure that needs no more work is kept only in the totals, so the ledger stays small.
#[derive(Default)]
pub struct Ledger {
    open: BTreeMap<FailureId, Entry>,
    next_id: u64,
    totals: Totals,
}

struct Entry {
    /// Only a failure in an iteration has one, and so can be met again by another process.
    place: Option<Place>,
    state: State,
}

impl Ledger {
    /// Goes on from a record, whose findings stand for `attributed` of its `totals.failures`.
    pub fn resumed(totals: Totals, attributed: u64, unfinished: &[Place]) -> Ledger {
        // The record's own count includes the postponed failures, which now get their turn.
        let explained =
            [attributed, totals.slow, totals.on_baseline, totals.vanished, unfinished.len() as u64];
        let unexamined = explained.into_iter().fold(totals.failures, u64::saturating_sub);
        let mut ledger = Ledger { totals: Totals { unexamined, ..totals }, ..Ledger::default() };
        for place in unfinished {
            ledger.insert(Some(*place), State::Inherited);
        }
        ledger
    }

    /// Enters a failure that has just been seen.
    pub fn enter(&mut self, place: Option<Place>) -> FailureId {
        self.totals.failures += 1;
        self.insert(place, State::Waiting)
    }

    fn insert(&mut self, place: Option<Place>, state: State) -> FailureId {
        let id = FailureId(self.next_id);
        self.next_id += 1;
        self.open.insert(id, Entry { place, state });
        id
    }

    /// Says what became of a failure. Only one that is waiting can change, so none counts twice.
    pub fn decide(&mut self, id: FailureId, state: State) {
        let Some(entry) = self.open.get_mut(&id).filter(|it| it.state == State::Waiting) else {
            return;
        };
        entry.state = state;
        let totals = &mut self.totals;
        match state {
            State::Inherited | State::Waiting => return,
            State::Repeat(_) => totals.presumed += 1,
            State::Reduced(_) => totals.reductions += 1,
            State::Audited { presumed, found } => {
                totals.reductions += 1;
                totals.audits += 1;
                totals.wrong_merges += u64::from(presumed != found);
            }
            State::Unreduced(_) | State::Learned => {}
            State::Flaky(_) => totals.flaky += 1,
            State::OnBaseline => totals.on_baseline += 1,
            State::Vanished => totals.vanished += 1,
            State::Slow => totals.slow += 1,
            State::Dropped | State::Postponed => totals.unexamined += 1,
        }
        if state != State::Postponed {
            self.open.remove(&id);
        }
    }

    /// Hands a worker the inherited failures of one iteration: its number, and each with its step.
    pub fn take_inherited(&mut self) -> Option<(u64, Vec<(usize, FailureId)>)> {
        let inherited = self.open.values().filter(|entry| entry.state == State::Inherited);
        let (first, _) = inherited.filter_map(|entry| entry.place).min()?;
        let mut failures = Vec::new();
        for (id, entry) in &mut self.open {
            if let (State::Inherited, Some((iteration, step))) = (entry.state, entry.place)
                && iteration == first
            {
                entry.state = State::Waiting;
                failures.push((step, *id));
            }
        }
        Some((first, failures))
    }

    /// The failures that `--resume` must look at again, if the process ends now.
    pub fn unfinished(&self) -> Vec<Place> {
        self.open.values().filter_map(|entry| entry.place).collect()
    }

    pub fn totals(&self) -> Totals {
        self.totals
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The totals and the unfinished places after one failure has come to this state.
    fn after(state: State) -> (Totals, Vec<Place>) {
        let mut ledger = Ledger::default();
        let id = ledger.enter(Some((3, 7)));
        ledger.decide(id, state);
        (ledger.totals(), ledger.unfinished())
    }

    #[test]
    fn each_end_has_its_count_and_its_finding() {
        let one = Totals { failures: 1, ..Totals::default() };
        let audit = Totals { reductions: 1, audits: 1, ..one };
        for (state, totals, finding) in [
            (State::Repeat(4), Totals { presumed: 1, ..one }, Some(4)),
            (State::Reduced(4), Totals { reductions: 1, ..one }, Some(4)),
            (State::Audited { presumed: 4, found: 4 }, audit, Some(4)),
            (
                State::Audited { presumed: 4, found: 5 },
                Totals { wrong_merges: 1, ..audit },
                Some(5),
            ),
            (State::Unreduced(4), one, Some(4)),
            (State::Slow, Totals { slow: 1, ..one }, None),
            (State::Flaky(4), Totals { flaky: 1, ..one }, Some(4)),
            (State::OnBaseline, Totals { on_baseline: 1, ..one }, None),
            (State::Vanished, Totals { vanished: 1, ..one }, None),
            (State::Dropped, Totals { unexamined: 1, ..one }, None),
        ] {
            assert_eq!((after(state), state.finding()), ((totals, vec![]), finding), "{state:?}");
        }
    }

    #[test]
    fn a_kill_or_a_stop_leaves_a_failure_for_the_next_process() {
        let one = Totals { failures: 1, ..Totals::default() };
        assert_eq!(after(State::Waiting), (one, vec![(3, 7)]));
        assert_eq!(after(State::Postponed), (Totals { unexamined: 1, ..one }, vec![(3, 7)]));
    }

    #[test]
    fn a_failure_outside_an_iteration_cannot_be_resumed() {
        let mut ledger = Ledger::default();
        let id = ledger.enter(None);
        ledger.decide(id, State::Postponed);
        assert_eq!((ledger.totals().unexamined, ledger.unfinished()), (1, vec![]));
    }

    #[test]
    fn no_failure_is_counted_twice() {
        for first in [State::Dropped, State::Postponed] {
            let mut ledger = Ledger::default();
            let id = ledger.enter(Some((3, 7)));
            ledger.decide(id, first);
            ledger.decide(id, State::Repeat(0));
            assert_eq!((ledger.totals(), ledger.unfinished()), after(first));
        }
    }

    #[test]
    fn only_the_failures_that_need_work_take_memory() {
        let mut ledger = Ledger::default();
        let ids = Vec::from_iter((0..5000).map(|step| ledger.enter(Some((1, step)))));
        for id in &ids[1..] {
            ledger.decide(*id, State::Repeat(0));
        }
        assert_eq!((ledger.open.len(), ledger.unfinished()), (1, vec![(1, 0)]));
    }

    #[test]
    fn a_resumed_run_counts_as_unexamined_only_what_nothing_explains() {
        let saved = Totals {
            failures: 20,
            presumed: 6,
            slow: 1,
            vanished: 1,
            unexamined: 7,
            ..Totals::default()
        };
        let ledger = Ledger::resumed(saved, 11, &[(1, 1), (1, 2), (2, 1)]);
        assert_eq!(ledger.totals(), Totals { unexamined: 4, ..saved });
        // A failure that was counted while the record was written is in both of its parts.
        assert_eq!(Ledger::resumed(saved, 18, &[(1, 1)]).totals().unexamined, 0);
    }

    #[test]
    fn inherited_failures_are_handed_out_once_and_an_iteration_at_a_time() {
        let places = [(9, 1), (2, 5), (2, 8)];
        let mut ledger = Ledger::resumed(Totals::default(), 0, &places);
        ledger.enter(Some((2, 40)));
        let taken = Vec::from_iter((0..3).map_while(|_| ledger.take_inherited()));
        let [(2, early), (9, late)] = &taken[..] else { panic!("{taken:?}") };
        let [(5, vanished), (8, _)] = early[..] else { panic!("{early:?}") };
        assert_eq!(late.len(), 1);
        ledger.decide(vanished, State::Vanished);
        assert_eq!(ledger.unfinished(), [(9, 1), (2, 8), (2, 40)]);
    }
}
