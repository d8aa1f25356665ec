//! Every experiment that the command takes.

use gdbfuzz_connectors::profiles;

use crate::experiments::{FAULT_EXPERIMENTS, FaultExperiment};
use crate::health::HEALTH_CHECKS;
use crate::{aging, concurrent};

/// `aging` and `concurrent` run on these, and on any driver that has the abilities.
const STORES: [&str; 7] = ["grafeo", "neo4j", "falkordb", "kuzu", "ladybug", "janusgraph", "model"];

#[derive(Clone, Copy)]
pub enum Experiment {
    Fault(&'static dyn FaultExperiment),
    Aging,
    Concurrent,
}

impl Experiment {
    pub fn all() -> impl Iterator<Item = Experiment> {
        let faults = FAULT_EXPERIMENTS.iter().map(|it| Experiment::Fault(*it));
        faults.chain([Experiment::Aging, Experiment::Concurrent])
    }

    pub fn name(self) -> &'static str {
        match self {
            Experiment::Fault(experiment) => experiment.name(),
            Experiment::Aging => "aging",
            Experiment::Concurrent => "concurrent",
        }
    }

    pub fn summary(self) -> &'static str {
        match self {
            Experiment::Fault(experiment) => experiment.summary(),
            Experiment::Aging => {
                "a large store through bulk loads, deletes, rollbacks, checkpoints and reopenings"
            }
            Experiment::Concurrent => {
                "several clients at once, held to the isolation that the engine promises"
            }
        }
    }

    pub fn affects(self) -> String {
        match self {
            Experiment::Fault(experiment) => experiment.affects().to_string(),
            Experiment::Aging | Experiment::Concurrent => "primary".into(),
        }
    }

    pub fn engines(self) -> Vec<&'static str> {
        let Experiment::Fault(experiment) = self else { return STORES.into() };
        let fitting = profiles().into_iter().filter(|profile| experiment.misfit(profile).is_none());
        fitting.map(|profile| profile.engine).collect()
    }
}

/// The name of every health check, and what it holds an engine to.
pub fn promises() -> impl Iterator<Item = (&'static str, &'static str)> {
    let of_faults = HEALTH_CHECKS.iter().map(|check| (check.name(), check.promise()));
    of_faults.chain(aging::PROMISES).chain(concurrent::PROMISES)
}
