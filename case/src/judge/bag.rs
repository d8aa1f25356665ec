//! Pairs the rows of two bags.

use std::cmp::Ordering;
use std::collections::VecDeque;

use gdbfuzz_graph::{Row, Value};
use itertools::Itertools;

use super::Likeness;

pub struct Difference {
    pub only_left: Vec<Row>,
    pub only_right: Vec<Row>,
}

impl Difference {
    pub fn if_any(self) -> Option<Difference> {
        (!self.only_left.is_empty() || !self.only_right.is_empty()).then_some(self)
    }
}

pub fn difference(left: &[Row], right: &[Row], likeness: &Likeness) -> Difference {
    let (only_left, only_right) = unpaired(left, right, likeness);
    Difference {
        only_left: only_left.into_iter().map(|index| left[index].clone()).collect(),
        only_right: only_right.into_iter().map(|index| right[index].clone()).collect(),
    }
}

/// The indexes of the rows that are left on each side when as many as possible are paired.
pub fn unpaired<R: AsRef<[Value]>>(
    left: &[R],
    right: &[R],
    likeness: &Likeness,
) -> (Vec<usize>, Vec<usize>) {
    let sorted = |rows| {
        let canonical = <[R]>::iter(rows).map(|row| likeness.canonical_row(row.as_ref()));
        canonical.zip(0..).sorted().collect_vec()
    };
    let (sorted_left, sorted_right) = (sorted(left), sorted(right));
    // From here on, a row is known by its place in the sorted bag.
    let mut pairing =
        Pairing { of_left: vec![None; left.len()], of_right: vec![None; right.len()] };
    let (mut at_left, mut at_right) = (0, 0);
    while let (Some(a), Some(b)) = (sorted_left.get(at_left), sorted_right.get(at_right)) {
        let order = a.0.cmp(&b.0);
        if order == Ordering::Equal {
            pairing.pair(at_left, at_right);
        }
        at_left += usize::from(order.is_le());
        at_right += usize::from(order.is_ge());
    }
    if likeness.is_tolerant() {
        let alike = |a: usize, b: usize| {
            !likeness.is_exhausted()
                && likeness.rows(left[sorted_left[a].1].as_ref(), right[sorted_right[b].1].as_ref())
        };
        pairing.extend(alike, likeness);
    }
    (
        free(&pairing.of_left).map(|place| sorted_left[place].1).collect(),
        free(&pairing.of_right).map(|place| sorted_right[place].1).collect(),
    )
}

fn free(partners: &[Option<usize>]) -> impl Iterator<Item = usize> {
    partners.iter().positions(Option::is_none)
}

struct Pairing {
    of_left: Vec<Option<usize>>,
    of_right: Vec<Option<usize>>,
}

impl Pairing {
    fn pair(&mut self, left: usize, right: usize) {
        self.of_left[left] = Some(right);
        self.of_right[right] = Some(left);
    }

    /// Grows to a maximum matching. Sorting cannot give one: a rounding error in one column
    /// reorders the rows, and likeness within a tolerance is not transitive.
    fn extend(&mut self, alike: impl Fn(usize, usize) -> bool, likeness: &Likeness) {
        let mut free_right: VecDeque<usize> = free(&self.of_right).collect();
        let mut left_over = Vec::new();
        for left in free(&self.of_left).collect_vec() {
            if likeness.is_exhausted() {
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
            if likeness.is_exhausted() {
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
