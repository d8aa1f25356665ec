//! What the rules for Cypher share.

mod drafting;
mod edits;
mod hints;
mod soundness;

pub use drafting::{CLAUSES, PARTS, load_again};
pub use edits::*;
pub use hints::*;
pub use soundness::*;
