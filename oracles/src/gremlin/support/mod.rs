//! What the rules for Gremlin share.

mod drafting;
mod indexes;
mod soundness;

pub use drafting::STEPS;
pub use indexes::new_indexes;
pub use soundness::{looks_back, monotone, spliced};
