//! What the rules for Cypher share.

mod drafting;
mod edits;
mod soundness;

pub use drafting::{CLAUSES, PARTS};
pub use edits::*;
pub use soundness::*;
