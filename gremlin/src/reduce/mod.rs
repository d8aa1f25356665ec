//! What the reducer and the findings need to know of Gremlin.

pub mod data;
pub mod repair;
pub mod statements;
pub mod traits;
