//! From a query to checks.
//!
//! An oracle is one file, and one line of its language's `RULE_SETS`. Where several languages have
//! it, the oracle and what they share are one file here, and each language's folder has its rules.

pub mod cypher;
mod derive;
mod differential;
mod draft;
mod empty_result;
mod error;
pub mod gremlin;
mod index;
mod model;
mod non_empty_result;
mod oracle;
mod partition;
mod plan;
mod refinement;
mod registry;
mod rewrite;
mod rule;
pub mod stored;

pub use derive::{derive, derive_on, source_of};
pub use draft::{Draft, Subject};
pub use error::ORACLE as ERROR;
pub use model::ORACLE as MODEL;
pub use oracle::{Need, Oracle, Stage};
pub use plan::ORACLE as PLAN;
pub use registry::ORACLES;
pub use rule::{Rule, RuleSet, Rulebook};
