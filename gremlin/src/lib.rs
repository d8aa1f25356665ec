//! Gremlin: traversal tree, parser, printer, dialects and reference evaluator.
//!
//! A statement is one Groovy script with `g` and `graph` bound. It commits at its end, unless it
//! has rolled back, and its variables end with it.

pub mod ast;
mod dialect;
pub mod dump;
mod eval;
mod feature;
mod fingerprint;
mod latitude;
pub mod load;
mod parse;
mod print;
mod reduce;
mod reference;
mod rounding;
mod scalar;
mod setup;
mod shape;
pub mod shrink;
mod table;

pub use dialect::{Dialect, IterationShape, MixedIndexes};
pub use eval::{
    Answer, Cardinalities, Element, EvalError, Graph, Openness, Options, Properties, ROUNDING,
    Schema, Store, evaluate,
};
pub use feature::{Feature, Features, features_of, features_of_index};
pub use fingerprint::{traits_of_graph, traits_of_script};
pub use latitude::latitude;
pub use parse::{Call, MAX_NESTING, ParseError, calls_of, parse};
pub use reference::Gremlin;
pub use rounding::{evaluate_rounded, with_operands_as_stored};
pub use scalar::{Scalar, Type};
pub use setup::{follow, store_after};
pub use shape::shape;
pub use table::{map_of, table_of};
