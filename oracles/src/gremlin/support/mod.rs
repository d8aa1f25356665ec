//! What several oracles need.

pub mod draft;
pub mod dump;
pub mod soundness;
