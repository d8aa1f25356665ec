//! What the rules for Cypher share.

mod drafting;
mod edits;
mod soundness;

pub use drafting::{CLAUSES, PARTS, load_again};
pub use edits::*;
pub use soundness::*;
