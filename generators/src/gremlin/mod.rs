//! From a seed to schemas, graphs, updates and traversals for Gremlin.

mod graphs;
pub mod history;
pub mod load;
mod query;
mod schema;
mod swarm;
mod values;

pub use graphs::generate_graph;
pub use query::generate_query;
pub use schema::Schema;
pub use swarm::{preset_features, swarm};
