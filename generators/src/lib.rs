//! From a seed to schemas, graphs, update histories and queries.

mod bindings;
pub mod copy;
pub mod graphs;
pub mod gremlin;
pub mod history;
pub mod load;
mod query;
mod random;
mod schema;
mod swarm;
mod tables;
mod values;

pub use bindings::Placeholder;
pub use query::{Form, Generated, generate_query};
pub use random::Random;
pub use schema::{Key, Schema};
pub use swarm::{Preset, swarm};
