//! What the oracles share.

pub mod draft;
pub mod dump;
pub mod edits;
pub mod soundness;
