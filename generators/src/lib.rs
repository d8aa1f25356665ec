//! From a seed to schemas, graphs, update histories and queries, with a folder for each language.

pub mod cypher;
pub mod gremlin;
mod random;
mod request;
mod swarm;

use gdbfuzz_language::Preset;
pub use random::Random;
pub use request::{Form, Parent, Request};
pub use swarm::{ROTATION, SwarmFeature, SwarmWeight, swarm};

#[cfg(test)]
mod tests;
