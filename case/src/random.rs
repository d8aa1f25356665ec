//! The random numbers of a test file. Expected results rest on them, so they must never change.

/// PCG32 on its default stream, from which Kuzu's files draw too.
pub struct Random(u64);

const MULTIPLIER: u64 = 6364136223846793005;
const INCREMENT: u64 = 1442695040888963407;

impl Random {
    pub fn new(seed: u64) -> Random {
        let mut random = Random(seed.wrapping_add(INCREMENT));
        random.next();
        random
    }

    fn next(&mut self) -> u32 {
        let state = self.0;
        self.0 = state.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
        ((((state >> 18) ^ state) >> 27) as u32).rotate_right((state >> 59) as u32)
    }

    /// `bound` is at least 1.
    pub fn below(&mut self, bound: u32) -> u32 {
        // The lowest draws would favour small results.
        let least = bound.wrapping_neg() % bound;
        loop {
            if let Some(draw) = Some(self.next()).filter(|draw| *draw >= least) {
                return draw % bound;
            }
        }
    }
}
