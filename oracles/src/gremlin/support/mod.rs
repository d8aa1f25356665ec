//! What the rules for Gremlin share.

mod drafting;
mod soundness;

pub use drafting::STEPS;
pub use soundness::{looks_back, monotone, spliced};
