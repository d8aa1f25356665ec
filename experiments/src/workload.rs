//! From a seed to an experiment's case.

use std::sync::Arc;

use gdbfuzz_case::Case;
use gdbfuzz_cypher::Dialect;
use gdbfuzz_language::stable_hash;

use crate::schedule::Schedule;
use crate::{FaultExperiment, Profile};

/// A case is made of parts, each drawn from a stream of its own: a transaction, or all the queries.
/// One that the engine gets wrong with no effects can so be drawn again, in the same schedule.
pub struct Workload {
    experiment: &'static dyn FaultExperiment,
    profile: &'static Profile,
    dialect: Arc<Dialect>,
    seed: u64,
    redrawn: Vec<u64>,
    /// The part of each step of the last case.
    parts: Vec<u64>,
}

impl Workload {
    pub fn new(
        experiment: &'static dyn FaultExperiment,
        profile: &'static Profile,
        dialect: Arc<Dialect>,
        seed: u64,
    ) -> Workload {
        Workload { experiment, profile, dialect, seed, redrawn: Vec::new(), parts: Vec::new() }
    }

    pub fn case(&mut self) -> Case {
        let name = self.experiment.name();
        let seed = self.seed ^ stable_hash(name);
        let mut schedule = Schedule::new(seed, &self.redrawn, &self.dialect, self.profile);
        self.experiment.schedule(&mut schedule);
        let steps;
        (self.parts, steps) = schedule.finish().into_iter().unzip();
        Case { name: format!("{}_{}", name.replace('-', "_"), self.seed), steps }
    }

    /// Has the next case differ from the last in the part that holds this step.
    pub fn redraw(&mut self, step: usize) {
        self.redrawn.extend(self.parts.get(step));
    }
}

#[cfg(test)]
mod tests {
    use gdbfuzz_case::{CaseFile, Step};
    use gdbfuzz_connectors::{Settings, Target, profiles};

    use super::*;
    use crate::experiments::FAULT_EXPERIMENTS;
    use crate::script::{Script, strike};

    fn workloads(seed: u64) -> impl Iterator<Item = Workload> {
        profiles().into_iter().flat_map(move |profile| {
            let target = Target::parse(profile.engine, Settings::default()).unwrap();
            let dialect = target.dialect().cypher().unwrap();
            let fitting = FAULT_EXPERIMENTS.iter().filter(|it| it.misfit(profile).is_none());
            fitting.map(move |it| Workload::new(*it, profile, dialect.clone(), seed))
        })
    }

    #[test]
    fn a_seed_makes_one_case_which_the_evaluator_can_follow_from_its_file() {
        for mut workload in workloads(1) {
            let file = CaseFile { cases: vec![workload.case()], ..CaseFile::default() };
            assert_eq!(workload.case(), file.cases[0]);
            let read: CaseFile = file.to_string().parse().unwrap();
            let script = Script::read(&read.cases[0], &workload.dialect, workload.profile);
            let script = script.unwrap_or_else(|flaw| panic!("{flaw:?} in {file}"));
            assert!(script.steps.iter().any(|step| strike(step).is_some()), "{file}");
            assert!(!script.units[script.last()].graph.is_empty(), "{file}");
        }
    }

    #[test]
    fn a_redraw_keeps_the_steps_before_it_and_the_effects() {
        let mut workload = workloads(2).next().unwrap();
        let effects = |steps: &[Step]| Vec::from_iter(steps.iter().filter_map(strike).copied());
        let (first, at) =
            (workload.case().steps, workload.parts.iter().position(|it| *it == 4).unwrap());
        workload.redraw(at);
        let second = workload.case().steps;
        assert_eq!((&first[..at], effects(&first)), (&second[..at], effects(&second)));
        assert_ne!(first[at..at + 2], second[at..at + 2]);
    }
}
