//! From a seed to schemas, graphs, update histories and queries for Cypher.

mod bindings;
pub mod copy;
pub mod failing;
mod features;
pub mod graphs;
pub mod history;

mod query;
mod real_values;
mod schema;
pub mod tables;
mod values;
mod weights;

pub use bindings::{Meaning, Placeholder};
pub use query::{Generated, generate_query, mutate_query};
pub use schema::{Key, Schema};
pub use weights::CypherWeight;
use weights::CypherWeight as W;
