//! Is the graph still right after a crash, after a long history, or among several clients?
//!
//! A [`FaultExperiment`] turns a seed into a case whose effects are directives. The [`Runner`] runs
//! such a case twice, first with no effects, and the health checks then judge the history. It also
//! runs the cases of [`Concurrent`]. Those of [`Aging`] are ordinary ones.

mod aging;
mod catalogue;
mod cluster;
mod concurrent;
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
mod tester;
mod weights;
mod workload;

pub use aging::{Aging, Scale};
pub use catalogue::{Experiment, promises};
pub use concurrent::{Concurrent, Requests};
pub use experiments::FaultExperiment;
pub use gdbfuzz_connectors::Profile;
pub use runner::{Runner, profile_of};
pub use tester::WithHistories;
pub use workload::Workload;
