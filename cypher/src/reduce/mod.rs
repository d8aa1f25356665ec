//! What the reducer and the findings need to know of Cypher.

pub mod data;
pub mod names;
pub mod rejections;
pub mod repair;
pub mod script;
pub mod statements;
pub mod tables;
mod trades;
pub mod traits;
