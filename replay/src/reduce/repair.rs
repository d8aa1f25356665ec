//! Experiments that tell whose a failure is: does it pass once it is rid of what a fault needs?

use gdbfuzz_case::Step;
use gdbfuzz_language::{Judges, Scenario};

use super::{Goal, Reducer, from_source, starts};
use crate::{Confirmed, Evidence, Symptom};

/// What came of a repair.
pub enum Repaired {
    Passes(Scenario),
    /// With the same symptom, so there is another fault in it.
    Fails(Box<Evidence>),
    /// The failure lacks the trait, cannot do without it, or is not judged without it.
    Untested,
}

impl Reducer<'_> {
    /// Runs a failure without some traits. Those that it lacks are passed over.
    pub fn repair(&mut self, failure: &Confirmed, needs: &[&str]) -> Repaired {
        let Some((original, goal)) = self.scenario_of(&failure.evidence) else {
            return Repaired::Untested;
        };
        let mut scenario = original.clone();
        for need in needs {
            scenario = self.language.repaired(&scenario, need).unwrap_or(scenario);
        }
        let language = self.language;
        let misbehaves =
            |it: &Scenario| !language.is_well_behaved(it) && language.is_well_behaved(&original);
        if scenario == original || (matches!(goal, Goal::Breaks) && misbehaves(&scenario)) {
            return Repaired::Untested;
        }
        self.steps = 0;
        let Ok(mut trip) = self.try_out(&scenario, &goal, failure) else {
            return Repaired::Untested;
        };
        match trip.failures.pop() {
            Some(_) if misbehaves(&scenario) => Repaired::Untested,
            Some(evidence) => Repaired::Fails(Box::new(evidence)),
            None if trip.has_passed => Repaired::Passes(scenario),
            None => Repaired::Untested,
        }
    }

    /// Whether each of the repairs that can be tested makes the failure pass, and there is one.
    pub fn is_mended_by(&mut self, failure: &Confirmed, repairs: &[String]) -> bool {
        let mut is_mended = false;
        for need in repairs {
            match self.repair(failure, &[need]) {
                Repaired::Passes(_) => is_mended = true,
                Repaired::Fails(_) => return false,
                Repaired::Untested => {}
            }
        }
        is_mended
    }

    /// The traits without which the failure passes, the gentlest first, each with what passed.
    pub fn repairs(&mut self, failure: &Confirmed) -> Vec<(String, Scenario)> {
        let mut repairs = Vec::new();
        for need in failure.evidence.traits(self.language).gentlest_first() {
            if let Repaired::Passes(scenario) = self.repair(failure, &[&need]) {
                repairs.push((need, scenario));
            }
        }
        repairs
    }

    /// The statement at fault and how it is judged, if that can be done again after a change.
    pub(super) fn scenario_of(&self, evidence: &Evidence) -> Option<(Scenario, Goal)> {
        match (&evidence.alarm.symptom, &evidence.step) {
            (Symptom::Violation(_), _) => None,
            _ if evidence.shows_departure() => None,
            (Symptom::Mismatch(mismatch), Step::Check(check)) => {
                let (scenario, by_its_rule) = from_source(evidence)?;
                let is_model =
                    self.language.trusts_evaluator(&check.oracle) && !mismatch.is_missing_error();
                Some((scenario, if is_model { Goal::Fails(Judges::Answers) } else { by_its_rule }))
            }
            _ => starts(evidence).into_iter().find(|(_, goal)| matches!(goal, Goal::Breaks)),
        }
    }
}
