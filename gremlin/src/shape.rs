//! A script's shape: its text with literals and names masked.

use gdbfuzz_language::stable_hash;

use crate::Scalar;
use crate::ast::{Script, Step};

/// A hash of the shape, the same on every machine and build.
pub fn shape(script: &Script) -> u64 {
    let mut masked = script.clone();
    masked.each_name(|_, name| name.clear());
    masked.each_scalar(|value| *value = Scalar::Null);
    masked.each_step(|step| match step {
        Step::Range(low, high) => (*low, *high) = ((*low).min(1), high.map(|_| 1)),
        Step::Tail(count) => *count = 1,
        _ => {}
    });
    stable_hash(&masked.to_string())
}
