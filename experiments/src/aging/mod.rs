//! One database through a long history of bulk writes, beside a model that is cheap at that size.
//!
//! A history is an ordinary case. Each statement also says which [operation](operation::Operation) it
//! stands for, so the reducer can change the operations and work out the right answers again.

mod author;
mod checks;
mod history;
mod model;
mod operation;
mod plainer;
mod reads;
mod shrink;
mod spelling;
mod traits;
mod weights;
mod writes;

pub use author::{Aging, Scale};
pub use checks::PROMISES;
pub(crate) use checks::{checks_of, stand_in};
pub(crate) use history::History;
pub(crate) use shrink::{repaired, smaller};
pub(crate) use traits::{setup_traits, subject_traits};
