//! The executor, the iteration log and the reducer.

mod executor;
mod record;

pub use executor::{CancellationToken, Executor, Observer, Settings};
pub use record::{Alarm, Lost, Outcome, Record, Symptom};
