//! Cypher: syntax tree, parser, printer, scopes and types, dialects and reference evaluator.

pub mod ast;
mod dialect;
mod feature;
mod shape;
mod types;

pub use dialect::{Departure, DepartureEntry, Dialect, IndexTemplate, IterationShape};
pub use dialect::{DialectError, DialectReader, ErrorRule};
pub use feature::{Feature, Features, features_of};
pub use shape::shape;
pub use types::{Kind, Type};
