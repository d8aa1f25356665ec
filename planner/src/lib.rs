//! From a seed to an iteration full of checks, in any language.
//!
//! [`Plan`] has the one loop. A language's folder says how its queries and schemas are generated,
//! and with which statements its database is made and changed. [`Tester`] puts a language together
//! with its oracles and the plan, for the rest of gdbfuzz.

mod cypher;
mod gremlin;
mod manner;
mod options;
mod plan;
mod recipe;
mod setting;
mod source;
mod task;
mod tester;
mod weights;
mod writer;

pub use cypher::{cypher_tester, reading_checks};
pub use gremlin::gremlin_tester;

pub use plan::Plan;
pub use tester::Tester;
pub use weights::{CypherPlanWeight, GremlinPlanWeight, PlanWeight};
