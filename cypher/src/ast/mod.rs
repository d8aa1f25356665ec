//! The syntax tree. `Display` prints it, and parsing the printed text gives the same tree.

mod build;
mod clause;
mod expr;
mod pattern;
mod table;
mod visit;

pub use clause::*;
pub use expr::*;
pub use pattern::*;
pub use table::*;
pub use visit::{Part, PartMut, Walk};
