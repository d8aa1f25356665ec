//! A maintainer may doubt gdbfuzz's evaluator, but not two answers of their own engine.

use gdbfuzz_case::Step;
use gdbfuzz_language::{Judges, Scenario};

use super::{Care, Ending, Halt, Reduced, Reducer, each_statement, from_source};
use crate::{Confirmed, Evidence, Symptom};

impl Reducer<'_> {
    /// Whether the evidence stands or falls with the reference evaluator.
    pub fn rests_on_evaluator(&self, evidence: &Evidence) -> bool {
        matches!((&evidence.step, &evidence.alarm.symptom),
            (Step::Check(check), Symptom::Mismatch(_)) if self.language.trusts_evaluator(&check.oracle))
    }

    /// Looks for a query that is equivalent to the wrong one, and that the engine answers otherwise.
    pub fn contradict(&mut self, mut reduced: Reduced, original: &Confirmed) -> Reduced {
        if !self.rests_on_evaluator(&reduced.evidence) || reduced.ending != Ending::Minimal {
            return reduced;
        }
        reduced.contradiction = self.contradiction(&reduced).ok().flatten();
        if reduced.contradiction.is_some() || self.rests_on_evaluator(&original.evidence) {
            return reduced;
        }
        // The failure began as a contradiction, and the way through the evaluator lost that. So start
        // again and keep the check whole, unless that leads to another fault in the same statement.
        let starts = from_source(&original.evidence);
        let whole = self.reduce_first(starts, original, &mut |_| false).reduced;
        if whole.ending != Ending::Minimal {
            return reduced;
        }
        let single = self.reduce(&Confirmed {
            evidence: whole.evidence.clone(),
            flat: None,
            ..original.clone()
        });
        let needs = |it: &Reduced| it.evidence.traits(self.language).telling;
        if self.rests_on_evaluator(&single.evidence) && needs(&single) == needs(&reduced) {
            Reduced { contradiction: Some(whole.evidence), ..single }
        } else {
            reduced
        }
    }

    fn contradiction(&mut self, reduced: &Reduced) -> Result<Option<Evidence>, Halt> {
        let (evidence, subjects) = (&reduced.evidence, reduced.evidence.subjects());
        let [subject] = subjects.as_slice() else { return Ok(None) };
        let scenario = Scenario { setup: evidence.setup.clone(), subject: subject.clone() };
        let checks = self.checks(&scenario, &Judges::Engine);
        let mut failures = self.failures(&scenario.setup, &checks, &evidence.alarm, Care::Reset)?;
        failures.sort_by_cached_key(|failure| failure.step.to_string().len());
        let needed = self.language.statement_traits(subject).telling;
        for failure in failures {
            // Otherwise the equivalent query may only have run into a fault of its own.
            if let [wrong] = self.wrong_statements(&failure)?.as_slice()
                && self.language.statement_traits(&wrong.subject).telling == needed
                && self.passes_on_baseline(&failure)?
            {
                return Ok(Some(failure));
            }
        }
        Ok(None)
    }

    fn wrong_statements(&mut self, failure: &Evidence) -> Result<Vec<Scenario>, Halt> {
        let mut wrong = Vec::new();
        let reads =
            |scenario: &Scenario| scenario.setup.iter().filter(|step| step.only_reads()).count();
        let setup_reads = failure.setup.iter().filter(|step| step.only_reads()).count();
        for scenario in
            each_statement(failure).into_iter().filter(|scenario| reads(scenario) == setup_reads)
        {
            let checks = self.checks(&scenario, &Judges::Evaluator);
            if !self.trip(&scenario.setup, &checks, Care::Reset)?.failures.is_empty() {
                wrong.push(scenario);
            }
        }
        Ok(wrong)
    }
}
