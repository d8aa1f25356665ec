//! The syntax tree. `Display` prints it, and parsing the printed text gives the same tree.

mod build;
mod query;
mod statement;
mod visit;

pub use query::*;
pub use statement::*;
pub use visit::{Part, PartMut, Walk};
