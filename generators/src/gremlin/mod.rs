//! From a seed to schemas, graphs, updates and traversals for Gremlin.

mod ends;
pub mod failing;
mod features;
mod graphs;
pub mod history;
mod indexes;
mod merges;
mod predicates;
mod query;
mod schema;
mod values;
mod weights;

pub use graphs::generate_graph;
pub use indexes::generate_schema;
pub use query::{generate_query, mutate_query};
pub use schema::Schema;
pub use weights::GremlinWeight;
use weights::GremlinWeight as W;
