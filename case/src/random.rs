//! The random numbers of a test file. Expected results rest on them, so they must never change.

use rand_pcg::Pcg32;
use rand_pcg::rand_core::RngCore;

/// PCG's default stream, from which Kuzu's files draw too.
const STREAM: u64 = 1442695040888963407 >> 1;

pub struct Random(Pcg32);

impl Random {
    pub fn new(seed: u64) -> Random {
        Random(Pcg32::new(seed, STREAM))
    }

    /// `bound` is at least 1.
    pub fn below(&mut self, bound: u32) -> u32 {
        // The lowest draws would favour small results.
        let least = bound.wrapping_neg() % bound;
        loop {
            let draw = self.0.next_u32();
            if draw >= least {
                return draw % bound;
            }
        }
    }
}
