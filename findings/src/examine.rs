//! Takes one failure to its finding: confirms it, reduces it, and looks the reduced case up.

use gdbfuzz_case::{CaseFile, Header};
use gdbfuzz_replay::{
    Confirmed, Ending, Evidence, Executor, Lost, OnBaseline, Reduced, Reducer, Suspect,
};

use crate::attribution::resemblance;
use crate::signature::Sampler;
use crate::{Clues, Finding, FindingIndex, Findings, Fingerprint, Rank};

/// How often a case must pass on the baseline, for each run that it takes to fail here.
pub const BASELINE_RUNS: u32 = 20;
/// How often a contradiction is looked for, for each finding that rests on the evaluator.
const SEARCHES_FOR_CONTRADICTION: u32 = 3;

pub enum Examined {
    /// It belongs to this finding, and is yet to be counted towards it.
    Found { finding: FindingIndex, original: Box<CaseFile>, is_reduced: bool },
    /// A hang that answered when it was given longer.
    Slow,
    /// The run was stopped, or an engine lost, before anything was proved.
    Interrupted,
}

impl Findings {
    /// What was proved before an engine was lost still holds, so the loss is given beside it.
    pub fn examine(
        &self,
        executor: &mut Executor,
        mut baseline: Option<&mut Executor>,
        suspect: &Suspect,
        clues: &Clues,
    ) -> (Examined, Option<Box<Lost>>) {
        let (_, signature) = self.attribute_with_signature(clues);
        let budget = self.settings().reduction_steps;
        // What else the baseline trips over must be free to go, or an old fault would seem new.
        let passing =
            baseline.as_deref_mut().filter(|_| clues.baseline == Some(OnBaseline::Passes));
        let mut reducer =
            Reducer::new(executor, self.language(), budget.unwrap_or_default()).passing_on(passing);
        let confirmed = reducer.confirm(suspect);
        if confirmed.is_only_slow {
            return (Examined::Slow, reducer.finish().err());
        }
        let reduced =
            if budget.is_some() { reducer.reduce(&confirmed) } else { confirmed.clone().into() };
        let (reduced, earlier) = self.find_or_verify(&mut reducer, clues, &confirmed, reduced);
        let lost = reducer.finish().err();

        let original = Box::new(original(&clues.header, &confirmed.evidence));
        let finding = match earlier {
            Some(finding) => finding,
            None => match self.proved(&reduced, clues, executor, baseline) {
                Ok(Some(finding)) => self.add(finding, Some(&original)).0,
                Ok(None) => return (Examined::Interrupted, lost),
                Err(lost) => return (Examined::Interrupted, Some(lost)),
            },
        };
        let is_reduced = matches!(reduced.ending, Ending::Minimal | Ending::OutOfSteps);
        if is_reduced {
            self.learn_signature(finding, &reduced.evidence, Some(&clues.sample));
            if let Some(signature) = signature {
                self.groups().signatures[signature].learn(finding);
            }
        }
        (Examined::Found { finding, original, is_reduced }, lost)
    }

    /// Makes a finding of a failure that cannot be run again. It is yet to be counted.
    pub fn add_unreduced(&self, header: &Header, evidence: Evidence) -> (FindingIndex, CaseFile) {
        let (original, fingerprint) =
            (original(header, &evidence), Fingerprint::of_unreduced(&evidence));
        let finding = Finding::new(fingerprint, Reduced::as_it_is(evidence), self.language());
        (self.add(finding, Some(&original)).0, original)
    }

    /// Finds the finding that a reduced failure belongs to. Only if there is none is the failure
    /// worth a search for a contradiction and a fresh process.
    fn find_or_verify(
        &self,
        reducer: &mut Reducer,
        clues: &Clues,
        confirmed: &Confirmed,
        reduced: Reduced,
    ) -> (Reduced, Option<FindingIndex>) {
        if let Some(at) = self.find(&reduced, clues) {
            if !reducer.rests_on_evaluator(&confirmed.evidence) && self.wants_contradiction(at) {
                let stronger = reducer.contradict(reduced.clone(), confirmed);
                if stronger.contradiction.is_some() && self.find(&stronger, clues) == Some(at) {
                    let group = &mut self.groups().list[at];
                    group.finding.reduced.contradiction = stronger.contradiction;
                    group.finding.rank = Rank::Contradiction;
                    group.update_folder(&self.writer);
                }
            }
            return (reduced, Some(at));
        }
        let mut reduced = reducer.contradict(reduced, confirmed);
        if self.find(&reduced, clues).is_none() {
            reduced = reducer.verify(reduced, confirmed);
        }
        let at = self.find(&reduced, clues);
        (reduced, at)
    }

    fn wants_contradiction(&self, at: FindingIndex) -> bool {
        let group = &mut self.groups().list[at];
        group.searches_for_contradiction += 1;
        group.finding.rank == Rank::Disagreement
            && group.finding.known.is_none()
            && group.searches_for_contradiction <= SEARCHES_FOR_CONTRADICTION
    }

    /// A case whose reduction was cut short still holds more than its fault needs, so a resemblance
    /// is enough.
    fn find(&self, reduced: &Reduced, clues: &Clues) -> Option<FindingIndex> {
        let fingerprint = Fingerprint::of_outcome(reduced, self.language());
        let same = self.groups().find(&fingerprint, clues.is_regression());
        if same.is_some() || reduced.ending == Ending::Minimal {
            return same;
        }
        let evidence @ Evidence { setup, step, alarm } = &reduced.evidence;
        let sample = Sampler::new(self.language()).sample(setup, step, alarm.statement.as_ref());
        resemblance(&self.groups(), evidence, &sample, clues.is_regression()).0.finding()
    }

    /// Gives the new finding, unless the work on it was cut short before it proved anything.
    fn proved(
        &self,
        reduced: &Reduced,
        clues: &Clues,
        executor: &Executor,
        baseline: Option<&mut Executor>,
    ) -> Result<Option<Finding>, Box<Lost>> {
        let mut baseline = baseline.map(|it| on_baseline(it, reduced)).transpose()?;
        if reduced.rate.runs == 0 {
            return Ok(None);
        }
        // A baseline that was stopped has judged nothing, so only its earlier word counts.
        if executor.is_stopped() && baseline.is_some() {
            if !clues.is_regression() {
                return Ok(None);
            }
            baseline = clues.baseline;
        }
        let fingerprint = Fingerprint::of_outcome(reduced, self.language());
        Ok(Some(Finding {
            baseline,
            ..Finding::new(fingerprint, reduced.clone(), self.language())
        }))
    }
}

/// The case failed here on a fresh process, so it must pass on a fresh one there too.
fn on_baseline(baseline: &mut Executor, reduced: &Reduced) -> Result<OnBaseline, Box<Lost>> {
    let runs = BASELINE_RUNS * reduced.rate.runs_to_see_it();
    let verdict = baseline.compare(&reduced.evidence, runs)?;
    if verdict != OnBaseline::Passes {
        return Ok(verdict);
    }
    baseline.restart();
    baseline.compare(&reduced.evidence, BASELINE_RUNS)
}

/// An unreduced failure as a finding's folder keeps it.
pub fn original(header: &Header, evidence: &Evidence) -> CaseFile {
    CaseFile { header: header.clone(), cases: vec![evidence.case("original")] }
}
