//! Runs a saved file again: to judge it, to reduce its failures, or to find the versions that fail.

pub mod bisect;
mod halving;
pub mod known;
pub mod reduce;
pub mod replay;
mod script;

pub use script::Script;
