//! A maximum matching between the rows of two bags.

use std::collections::VecDeque;

use itertools::Itertools;

pub fn free(partners: &[Option<usize>]) -> impl Iterator<Item = usize> {
    partners.iter().positions(Option::is_none)
}

pub struct Pairing {
    pub of_left: Vec<Option<usize>>,
    pub of_right: Vec<Option<usize>>,
}

impl Pairing {
    pub fn pair(&mut self, left: usize, right: usize) {
        self.of_left[left] = Some(right);
        self.of_right[right] = Some(left);
    }

    /// Grows to a maximum matching. Sorting cannot give one: a rounding error in one column
    /// reorders the rows, and likeness within a tolerance is not transitive.
    pub fn extend(
        &mut self,
        alike: impl Fn(usize, usize) -> bool,
        is_exhausted: impl Fn() -> bool,
    ) {
        let mut free_right: VecDeque<usize> = free(&self.of_right).collect();
        let mut left_over = Vec::new();
        for left in free(&self.of_left).collect_vec() {
            if is_exhausted() {
                return;
            }
            let place = free_right.iter().position(|right| alike(left, *right));
            match place.and_then(|place| free_right.remove(place)) {
                Some(right) => self.pair(left, right),
                None => left_over.push(left),
            }
        }
        if free_right.is_empty() {
            return;
        }
        // What a failed search has reached stays a dead end until the pairing changes.
        let mut reached_from = vec![None; self.of_right.len()];
        for left in left_over {
            if is_exhausted() {
                return;
            }
            if self.augment(left, &alike, &mut reached_from) {
                reached_from.fill(None);
            }
        }
    }

    /// Finds `start` a partner by moving others along a chain that ends at a free row.
    fn augment(
        &mut self,
        start: usize,
        alike: impl Fn(usize, usize) -> bool,
        reached_from: &mut [Option<usize>],
    ) -> bool {
        let mut queue = VecDeque::from([start]);
        while let Some(left) = queue.pop_front() {
            for right in 0..reached_from.len() {
                if reached_from[right].is_some() || !alike(left, right) {
                    continue;
                }
                reached_from[right] = Some(left);
                if let Some(holder) = self.of_right[right] {
                    queue.push_back(holder);
                    continue;
                }
                let mut link = Some((left, right));
                while let Some((left, right)) = link {
                    link = self.of_left[left].and_then(|old| Some((reached_from[old]?, old)));
                    self.pair(left, right);
                }
                return true;
            }
        }
        false
    }
}
