use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The only source of chance in an iteration.
pub struct Random(ChaCha8Rng);

impl Random {
    /// Each iteration has a stream of its own, so that it can be made without those before it.
    pub fn new(seed: u64, iteration: u64) -> Random {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        generator.set_stream(iteration);
        Random(generator)
    }

    pub fn percent(&mut self, chance: u32) -> bool {
        self.0.random_ratio(chance, 100)
    }

    /// Both ends are included.
    pub fn between(&mut self, low: i64, high: i64) -> i64 {
        self.0.random_range(low..=high)
    }

    /// Both ends are included.
    pub fn count(&mut self, low: usize, high: usize) -> usize {
        self.0.random_range(low..=high)
    }

    pub fn choose<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.choose(&mut self.0)
    }

    /// One of a list that cannot be empty.
    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.count(0, items.len() - 1)].clone()
    }

    /// `None` if every weight is zero.
    pub fn weighted<T: Copy>(&mut self, choices: &[(u32, T)]) -> Option<T> {
        choices.choose_weighted(&mut self.0, |choice| choice.0).ok().map(|choice| choice.1)
    }

    /// Up to `count` different items, in any order.
    pub fn some<T: Clone>(&mut self, items: &[T], count: usize) -> Vec<T> {
        items.choose_multiple(&mut self.0, count).cloned().collect()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        items.shuffle(&mut self.0);
    }
}
