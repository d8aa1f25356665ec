//! Runs a known issue, to learn what it hides on this build.

use gdbfuzz_case::{CaseFile, Check};
use gdbfuzz_language::Language;
use gdbfuzz_replay::{
    Confirmed, DEFAULT_STEPS, Ending, Executor, Rate, Reduced, Reducer, Standing, Suspect, Symptom,
};

use super::Issue;
use crate::acceptance::SYMPTOMS;
use crate::{Error, Finding, Fingerprint};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// One clean run does not show that a flaky fault is gone.
const RUNS_TO_CALL_IT_FIXED: u32 = 20;

/// How a known issue fares on a build.
pub struct Replayed {
    pub standing: Standing,
    /// The first of its cases that fails as was accepted, with the others that do as its variants.
    pub finding: Option<Finding>,
    /// A failure of another kind than the one that was accepted, to be examined like any other.
    pub changed: Option<Suspect>,
}

impl Issue {
    pub fn replay(
        &self,
        executor: &mut Executor,
        language: &dyn Language,
    ) -> Result<Replayed, Error> {
        let mut replayed = Replayed { standing: Standing::Passes, finding: None, changed: None };
        for (file, at) in [&self.file].into_iter().chain(&self.variants).zip(0..) {
            let (mut standing, suspect) = first_failure(file, executor)?;
            match suspect {
                Some(suspect) if self.accepts(&suspect) => {
                    let finding = self.finding(&suspect, executor, language)?;
                    match &mut replayed.finding {
                        Some(first) => first.variants.push(finding),
                        None => replayed.finding = Some(Finding { id: self.id(), ..finding }),
                    }
                }
                Some(suspect) => {
                    standing = Standing::Unjudged;
                    replayed.changed = replayed.changed.or(Some(suspect).filter(|_| at == 0));
                }
                None => {}
            }
            replayed.standing = replayed.standing.max(standing);
        }
        Ok(replayed)
    }

    fn accepts(&self, suspect: &Suspect) -> bool {
        match self.acceptance.symptom() {
            None => true,
            Some(Check::DEPARTURE) => suspect.isolated().shows_departure(),
            Some(accepted) => {
                let names = [accepted, suspect.alarm.symptom.name()];
                SYMPTOMS.iter().any(|kind| names.iter().all(|name| kind.contains(name)))
            }
        }
    }

    /// A case that this version has reduced is taken as it is. Reducing it again could only lead to
    /// a fault that is new in this build, and hide that.
    fn finding(
        &self,
        suspect: &Suspect,
        executor: &mut Executor,
        language: &dyn Language,
    ) -> Result<Finding, Error> {
        let mut reducer = Reducer::new(executor, language, DEFAULT_STEPS);
        let mut reduced = Reduced { rate: Rate::ONCE, ..Reduced::as_it_is(suspect.with_history()) };
        if self.acceptance.reduced_by.as_deref() == Some(VERSION) {
            reduced.ending = Ending::Minimal;
        } else if !matches!(suspect.alarm.symptom, Symptom::Violation(_)) {
            let confirmed = reducer.confirm(suspect);
            reduced = reducer.reduce(&confirmed);
        }
        let repairs = reducer.repairs(&Confirmed::assumed(reduced.evidence.clone()));
        reducer.finish()?;
        // Whoever accepted it has reduced it, even if this version cannot take it further.
        let fingerprint = Fingerprint::of(&reduced.evidence, language);
        Ok(Finding {
            repairs: repairs.into_iter().map(|(need, _)| need).collect(),
            known: Some(self.acceptance.clone()),
            folder: Some(self.path.clone()),
            ..Finding::new(fingerprint, reduced, language)
        })
    }
}

fn first_failure(
    file: &CaseFile,
    executor: &mut Executor,
) -> Result<(Standing, Option<Suspect>), Error> {
    let mut standing = Standing::Passes;
    for case in &file.cases {
        let record = executor.insist(case, RUNS_TO_CALL_IT_FIXED)?;
        standing = standing.max(Standing::of(&record, case));
        if let Some(suspect) = Suspect::all_in(case.clone(), record).into_iter().next() {
            return Ok((standing, Some(suspect)));
        }
    }
    Ok((standing, None))
}
