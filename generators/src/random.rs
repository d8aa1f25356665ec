use gdbfuzz_language::{Weight, Weights};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// One alternative of a weighted choice: a way for a builder to make a `T`.
pub(crate) type Way<'w, B, T> = &'w dyn Fn(&mut B) -> Option<T>;

/// The only source of chance in an iteration, with the weights that its draws go by.
pub struct Random {
    generator: ChaCha8Rng,
    weights: Weights,
}

impl Random {
    /// Each iteration has a stream of its own, so that it can be made without those before it.
    pub fn new(seed: u64, iteration: u64) -> Random {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        generator.set_stream(iteration);
        Random { generator, weights: Weights::default() }
    }

    pub fn with_weights(self, weights: Weights) -> Random {
        Random { weights, ..self }
    }

    /// A second stream for the same iteration. Drawing from it changes nothing in this one.
    pub fn aside(&self) -> Random {
        let mut generator = ChaCha8Rng::from_seed(self.generator.get_seed().map(|byte| !byte));
        generator.set_stream(self.generator.get_stream());
        Random { generator, weights: self.weights.clone() }
    }

    pub fn weight(&self, name: impl Weight) -> u32 {
        self.weights.get(name)
    }

    /// Whether the thing happens that this weight is the chance of.
    pub fn chance(&mut self, name: impl Weight) -> bool {
        self.percent(self.weight(name))
    }

    pub(crate) fn percent(&mut self, chance: u32) -> bool {
        self.generator.random_ratio(chance, 100)
    }

    /// Both ends are included.
    pub fn between(&mut self, low: i64, high: i64) -> i64 {
        self.generator.random_range(low..=high)
    }

    /// Both ends are included.
    pub fn count(&mut self, low: usize, high: usize) -> usize {
        self.generator.random_range(low..=high)
    }

    pub fn choose<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.choose(&mut self.generator)
    }

    /// One of a list that cannot be empty.
    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.count(0, items.len() - 1)].clone()
    }

    /// `None` if every weight is zero.
    pub fn weighted<T: Copy>(&mut self, choices: &[(u32, T)]) -> Option<T> {
        choices.choose_weighted(&mut self.generator, |choice| choice.0).ok().map(|choice| choice.1)
    }

    /// Like `weighted`, for items that each come with whether they are possible and their share.
    pub(crate) fn among<T: Copy, const N: usize>(
        &mut self,
        items: [(bool, impl Weight, T); N],
    ) -> Option<T> {
        self.weighted(
            &items.map(|(is_possible, share, item)| {
                (u32::from(is_possible) * self.weight(share), item)
            }),
        )
    }

    /// The place of one among all the shares of a choice, which validation keeps from all being zero.
    pub fn choice(&mut self, shares: &[impl Weight]) -> usize {
        let total: u32 = shares.iter().map(|share| self.weight(*share)).sum();
        let (draw, mut sum) = (self.count(1, total as usize), 0);
        let drawn = shares.iter().position(|share| {
            sum += self.weight(*share) as usize;
            sum >= draw
        });
        drawn.expect("the draw is at most the sum of the shares")
    }

    /// Up to `count` different items, in any order.
    pub fn some<T: Clone>(&mut self, items: &[T], count: usize) -> Vec<T> {
        items.choose_multiple(&mut self.generator, count).cloned().collect()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        items.shuffle(&mut self.generator);
    }
}
