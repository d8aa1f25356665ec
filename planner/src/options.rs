//! The options of the server: those that an iteration sets, and what a reduction does with them.

use gdbfuzz_case::{ServerOption, Step};
use gdbfuzz_generators::Random;
use gdbfuzz_language::{OptionValues, Scenario, Traits};
use itertools::Itertools;

/// The feature that every language has for them.
pub const FEATURE: &str = "server-options";
const MOST_AT_ONCE: usize = 4;

pub fn draw(random: &mut Random, options: &[OptionValues]) -> Vec<ServerOption> {
    let count = random.count(1, MOST_AT_ONCE);
    let chosen = random.some(options, count);
    chosen.iter().filter_map(|option| random.choose(&option.each()).cloned()).collect()
}

/// The steps that set the options which are in force after a setup, and its other steps.
pub fn split(setup: &[Step]) -> (Vec<Step>, Vec<Step>) {
    let since_reset = setup.iter().rev().take_while(|step| **step != Step::Reset);
    let in_force = since_reset.filter_map(Step::option).unique_by(|option| &option.name);
    let others = setup.iter().filter(|step| step.option().is_none());
    (in_force.sorted().cloned().map(Step::from).collect(), others.cloned().collect())
}

fn key(option: &ServerOption) -> String {
    format!("{}{option}", Traits::OPTION)
}

pub fn traits(steps: &[Step]) -> Traits {
    let mut traits = Traits::default();
    for option in steps.iter().filter_map(Step::option) {
        traits.tell_outline(&key(option));
        traits.features.insert(FEATURE.into());
    }
    traits
}

/// The scenario without the option that has this trait.
pub fn without(scenario: &Scenario, need: &str) -> Scenario {
    let mut scenario = scenario.clone();
    scenario.setup.retain(|step| step.option().is_none_or(|option| key(option) != need));
    scenario
}
