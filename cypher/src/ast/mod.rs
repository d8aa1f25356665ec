//! The syntax tree. `Display` prints it, and parsing the printed text gives the same tree.

mod build;
mod names;
mod query;
mod statement;
mod visit;

pub use names::{NameKind, rename};
pub use query::*;
pub use statement::*;
pub use visit::{Part, PartMut, Walk};
