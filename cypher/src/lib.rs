//! Cypher: syntax tree, parser, printer, scopes and types, dialects and reference evaluator.

pub mod ast;
mod bind;
mod check;
mod csv;
mod dialect;
mod eval;
mod feature;
mod fingerprint;
mod function;
mod operator;
mod parse;
mod print;
pub mod samples;
mod shape;
pub mod shrink;
mod standard;
mod types;

pub use self::csv::{CsvFormat, CsvStyle};
pub use check::{Scope, scope_after, type_of, validate};
pub use dialect::{ColumnType, Restriction};
pub use dialect::{Departure, DepartureEntry, Dialect, IndexTemplate, IterationShape};
pub use dialect::{DialectError, DialectReader, ErrorRule};
pub use dialect::{Housekeeping, is_dialect_name, write_dialect};
pub use eval::{Answer, ErrorKind, EvalError, Openness, Options, Store, evaluate};
pub use feature::{Feature, Features, features_of};
pub use fingerprint::{traits_of_graph, traits_of_index, traits_of_query};
pub use function::{AGGREGATES, FUNCTIONS, Function, is_aggregate};
pub use parse::{MAX_NESTING, MAX_STATEMENT_BYTES, ParseError, ParseErrorKind, parse, parse_query};
pub use shape::{shape, stable_hash};
pub use types::{Kind, Type};
