//! Is the graph still right after a crash, a pause or a cut link?
//!
//! An [`Experiment`] turns a seed into a case whose effects are directives. The [`Runner`] runs such
//! a case twice, first with no effects, and the health checks then judge the history.

mod cluster;
mod effects;
mod experiments;
mod health;
mod history;
mod lookups;
mod proxy;
mod run;
mod runner;
mod schedule;
mod script;
mod snapshot;
mod weights;
mod workload;

pub use experiments::{EXPERIMENTS, Experiment};
pub use gdbfuzz_connectors::Profile;
pub use health::{HEALTH_CHECKS, HealthCheck};
pub use runner::{Runner, profile_of};
pub use workload::Workload;
