//! `gdbfuzz experiment --list`.

use gdbfuzz_experiments::{Experiment, promises};

use crate::event::Event;
use crate::output::Output;

pub fn list(output: &Output) {
    output.say("Experiments:");
    for experiment in Experiment::all() {
        let (name, summary) = (experiment.name(), experiment.summary());
        let (affects, engines) = (experiment.affects(), experiment.engines());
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
    for (name, promise) in promises() {
        output.report(
            &Event::HealthCheck { name, description: promise },
            &format!("  {name:19}{promise}"),
        );
    }
}
