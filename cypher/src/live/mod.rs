//! What can be told of the statements that a user wrote for a live database.

mod doubts;
mod effect;
mod latitude;
mod ranking;
pub mod slices;

pub use effect::{effect_by_words, is_about_the_schema};
pub use latitude::latitude;
