//! Dialect files of any language, and the lists of allowed errors that they all have.

mod errors;
mod options;
mod read;
mod refused;
mod store;
mod write;

pub use errors::ErrorRule;
pub use options::{OptionValues, PlanOption};
pub use read::{DialectError, DialectReader, is_dialect_name};
pub use refused::Refused;
pub use store::{Isolation, StoreFacts};
pub use write::write_dialect;
