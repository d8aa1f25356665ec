//! Which iterations are done and which come next, kept in step with the counts, so that a run
//! that is resumed from any moment loses no check and counts none twice.

use std::collections::{BTreeMap, VecDeque};

use gdbfuzz_findings::run::{Ranges, Shard};
use serde::{Deserialize, Serialize};

use super::Tally;
use crate::ledger::Place;

#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    pub tally: Tally,
    pub done: Ranges,
    /// How many of the shard's iterations have been chosen or passed over.
    #[serde(rename = "handed_out")]
    position: u64,
    /// The iterations that are chosen and not yet begun.
    #[serde(default)]
    upcoming: VecDeque<u64>,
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
    /// Takes up what the process that saved this had in hand. A run that is not steered also goes back
    /// for the iterations that were passed over.
    pub fn resumed(mut self, shard: Shard, steers: bool) -> Progress {
        if !steers {
            (self.position, self.upcoming) = (0, VecDeque::new());
            self.pass_those_begun(shard);
        }
        Progress { inherited: self.counted.clone(), ..self }
    }

    /// How many iterations `next` has to give.
    pub fn waiting(&self, last: Option<u64>) -> usize {
        self.inherited.keys().chain(&self.upcoming).filter(|it| is_due(**it, last)).count()
    }

    /// Lets `pick` choose one of the next so many iterations of the shard, and passes over the others.
    pub fn choose(
        &mut self,
        shard: Shard,
        last: Option<u64>,
        window: usize,
        pick: impl FnOnce(&[u64]) -> usize,
    ) -> Option<u64> {
        let numbers = (self.position..).map_while(|position| number_at(position, shard));
        let numbers = numbers.take_while(|number| is_due(*number, last)).take(window);
        let numbers = Vec::from_iter(numbers);
        self.position += numbers.len() as u64;
        let numbers = Vec::from_iter(numbers.into_iter().filter(|number| !self.has_begun(*number)));
        self.pass_those_begun(shard);
        let chosen = *numbers.get(pick(&numbers))?;
        self.upcoming.push_back(chosen);
        Some(chosen)
    }

    fn has_begun(&self, number: u64) -> bool {
        self.counted.contains_key(&number) || self.done.contains(number)
    }

    fn pass_those_begun(&mut self, shard: Shard) {
        while number_at(self.position, shard).is_some_and(|number| self.has_begun(number)) {
            self.position += 1;
        }
    }

    /// An iteration to run, and how many of its steps are already counted.
    pub fn next(&mut self, last: Option<u64>) -> Option<(u64, usize)> {
        if let Some(first) = self.inherited.first_entry().filter(|it| is_due(*it.key(), last)) {
            return Some(first.remove_entry());
        }
        let number = self.upcoming.pop_front_if(|number| is_due(*number, last))?;
        self.tally.iterations += 1;
        self.counted.insert(number, 0);
        Some((number, 0))
    }

    /// Whether the shard's iterations up to `last` are done.
    pub fn has_reached(&self, shard: Shard, last: u64) -> bool {
        let in_hand = self.counted.keys().chain(&self.upcoming).copied();
        in_hand.chain(number_at(self.position, shard)).all(|number| number > last)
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

fn number_at(position: u64, Shard { index, count }: Shard) -> Option<u64> {
    position.checked_mul(count)?.checked_add(index)
}

fn is_due(number: u64, last: Option<u64>) -> bool {
    last.is_none_or(|last| number <= last)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHARD: Shard = Shard { index: 2, count: 3 };

    fn next(progress: &mut Progress, last: Option<u64>) -> Option<(u64, usize)> {
        if progress.waiting(last) == 0 {
            progress.choose(SHARD, last, 1, |_| 0);
        }
        progress.next(last)
    }

    #[test]
    fn only_a_run_that_is_not_steered_goes_back_for_what_was_passed_over() {
        let steered = || {
            let mut progress = Progress::default();
            assert_eq!(progress.choose(SHARD, None, 3, |_| 1), Some(5));
            assert_eq!(progress.next(None), Some((5, 0)));
            progress.finish(5, SHARD);
            progress
        };
        assert_eq!(next(&mut steered().resumed(SHARD, true), None), Some((11, 0)));
        let mut progress = steered().resumed(SHARD, false);
        assert_eq!(
            [(); 3].map(|()| next(&mut progress, Some(8))),
            [Some((2, 0)), Some((8, 0)), None]
        );
    }

    /// Iteration 2 is done, and seven steps of iteration 5 are counted.
    fn killed() -> Progress {
        let mut progress = Progress::default();
        assert_eq!([(); 2].map(|()| next(&mut progress, None)), [Some((2, 0)), Some((5, 0))]);
        progress.finish(2, SHARD);
        progress.step_counted(5, 6);
        serde_json::from_value(serde_json::to_value(progress).unwrap()).unwrap()
    }

    #[test]
    fn a_resumed_run_ends_its_iteration_before_it_begins_another() {
        let mut progress = killed().resumed(SHARD, false);
        assert_eq!(next(&mut progress, Some(4)), None);
        let numbers = [(); 3].map(|()| next(&mut progress, Some(8)));
        assert_eq!(numbers, [Some((5, 7)), Some((8, 0)), None]);
        assert_eq!((progress.tally.iterations, progress.done.count()), (3, 1));
    }

    #[test]
    fn another_version_counts_the_iteration_in_hand_from_its_start() {
        let mut progress = killed();
        progress.start_iterations_again();
        assert_eq!(progress.resumed(SHARD, false).next(None), Some((5, 0)));
    }

    #[test]
    fn a_bound_is_reached_when_nothing_up_to_it_is_in_hand_or_to_come() {
        let mut progress = killed();
        assert_eq!([4, 5].map(|last| progress.has_reached(SHARD, last)), [true, false]);
        progress.finish(5, SHARD);
        assert_eq!([7, 8].map(|last| progress.has_reached(SHARD, last)), [true, false]);
    }
}
