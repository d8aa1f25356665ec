//! `gdbfuzz experiment --list`.

use gdbfuzz_connectors::profiles;
use gdbfuzz_experiments::{EXPERIMENTS, HEALTH_CHECKS};
use itertools::Itertools;

use crate::event::Event;
use crate::output::Output;

pub fn list(output: &Output) {
    output.say("Experiments:");
    for experiment in EXPERIMENTS {
        let (name, summary) = (experiment.name(), experiment.summary());
        let affects = experiment.affects().to_string();
        let fitting = profiles().into_iter().filter(|profile| experiment.misfit(profile).is_none());
        let engines = fitting.map(|profile| profile.engine).collect_vec();
        output.report(
            &Event::Experiment { name, description: summary, affects: &affects, engines: &engines },
            &format!(
                "  {name:19}{summary}.\n{:21}Affects: {affects}. Engines: {}.",
                "",
                engines.join(", ")
            ),
        );
    }
    output.say("\nHealth checks:");
    for (name, promise) in HEALTH_CHECKS.iter().map(|check| (check.name(), check.promise())) {
        output.report(
            &Event::HealthCheck { name, description: promise },
            &format!("  {name:19}{promise}"),
        );
    }
}
