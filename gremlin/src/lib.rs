//! Gremlin: traversal tree, parser, printer, dialects and reference evaluator.
//!
//! A statement is one Groovy script with `g` and `graph` bound. It commits at its end, unless it
//! has rolled back, and its variables end with it.

mod dialect;
mod feature;
mod scalar;
mod table;

pub use dialect::{Dialect, IterationShape, MixedIndexes};
pub use feature::{Feature, Features};
pub use scalar::{Scalar, Type};
pub use table::{map_of, table_of};
