//! Which iterations are done and which come next, kept in step with the counts, so that a run
//! that is resumed from any moment loses no check and counts none twice.

use std::collections::BTreeMap;

use gdbfuzz_findings::run::{Ranges, Shard};
use serde::{Deserialize, Serialize};

use super::Tally;
use crate::ledger::Place;

#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    pub tally: Tally,
    pub done: Ranges,
    /// How many iterations have been handed out for the first time.
    handed_out: u64,
    /// The iterations that are begun and not done, and how many steps of each are counted.
    counted: BTreeMap<u64, usize>,
    /// The ledger's unfinished failures, as of the last record.
    #[serde(rename = "waiting")]
    pub unfinished_failures: Vec<Place>,
    /// The iterations that an earlier process had begun, until they are handed out again.
    #[serde(skip)]
    inherited: BTreeMap<u64, usize>,
}

impl Progress {
    /// Takes up what the process that saved this had in hand.
    pub fn resumed(self) -> Progress {
        Progress { inherited: self.counted.clone(), ..self }
    }

    /// An iteration to run, and how many of its steps are already counted.
    pub fn next(&mut self, shard: Shard, last: Option<u64>) -> Option<(u64, usize)> {
        let is_due = |number: &u64| last.is_none_or(|last| *number <= last);
        if let Some(first) = self.inherited.first_entry().filter(|first| is_due(first.key())) {
            return Some(first.remove_entry());
        }
        let number = self.next_new(shard).filter(is_due)?;
        self.handed_out += 1;
        self.tally.iterations += 1;
        self.counted.insert(number, 0);
        Some((number, 0))
    }

    fn next_new(&self, Shard { index, count }: Shard) -> Option<u64> {
        self.handed_out.checked_mul(count)?.checked_add(index)
    }

    /// Whether the shard's iterations up to `last` are done.
    pub fn has_reached(&self, shard: Shard, last: u64) -> bool {
        self.counted.keys().copied().chain(self.next_new(shard)).all(|number| number > last)
    }

    /// Another version makes other steps, so the iterations in hand start again.
    pub fn start_iterations_again(&mut self) {
        self.counted.values_mut().for_each(|steps| *steps = 0);
    }

    pub fn step_counted(&mut self, number: u64, step: usize) {
        self.counted.insert(number, step + 1);
    }

    pub fn finish(&mut self, number: u64, shard: Shard) {
        self.counted.remove(&number);
        self.done.insert(number, shard.count);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHARD: Shard = Shard { index: 2, count: 3 };

    /// Iteration 2 is done, and seven steps of iteration 5 are counted.
    fn killed() -> Progress {
        let mut progress = Progress::default();
        assert_eq!([(); 2].map(|()| progress.next(SHARD, None)), [Some((2, 0)), Some((5, 0))]);
        progress.finish(2, SHARD);
        progress.step_counted(5, 6);
        serde_json::from_value(serde_json::to_value(progress).unwrap()).unwrap()
    }

    #[test]
    fn a_resumed_run_ends_its_iteration_before_it_begins_another() {
        let mut progress = killed().resumed();
        assert_eq!(progress.next(SHARD, Some(4)), None);
        let next = [(); 3].map(|()| progress.next(SHARD, Some(8)));
        assert_eq!(next, [Some((5, 7)), Some((8, 0)), None]);
        assert_eq!((progress.tally.iterations, progress.done.count()), (3, 1));
    }

    #[test]
    fn another_version_counts_the_iteration_in_hand_from_its_start() {
        let mut progress = killed();
        progress.start_iterations_again();
        assert_eq!(progress.resumed().next(SHARD, None), Some((5, 0)));
    }

    #[test]
    fn a_bound_is_reached_when_nothing_up_to_it_is_in_hand_or_to_come() {
        let mut progress = killed();
        assert_eq!([4, 5].map(|last| progress.has_reached(SHARD, last)), [true, false]);
        progress.finish(5, SHARD);
        assert_eq!([7, 8].map(|last| progress.has_reached(SHARD, last)), [true, false]);
    }
}
