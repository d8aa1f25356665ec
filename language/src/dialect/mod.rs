//! Dialect files of any language, and the lists of allowed errors that they all have.

mod errors;
mod read;
mod write;

pub use errors::ErrorRule;
pub use read::{DialectError, DialectReader, is_dialect_name};
pub use write::write_dialect;
