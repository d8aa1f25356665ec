//! Runs a known issue at start-up, to learn what it hides on this build.

use gdbfuzz_case::{CaseFile, Check};
use gdbfuzz_replay::{
    DEFAULT_STEPS, Ending, Executor, Reduced, Reducer, Standing, Suspect, Symptom,
};

use crate::known::{Issue, SYMPTOMS};
use crate::{Error, Finding, Findings, Fingerprint};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// One clean run does not show that a flaky fault is gone.
const RUNS_TO_CALL_IT_FIXED: u32 = 20;

impl Issue {
    /// Runs the issue's cases. If one fails, the issue becomes a finding that does not fail the run,
    /// with those of its variants that fail too. A failure of another kind than the one that was
    /// accepted is handed back, to be examined like any other.
    pub fn replay(
        &self,
        executor: &mut Executor,
        findings: &Findings,
    ) -> Result<(Standing, Option<Suspect>), Error> {
        let (standing, suspect) = first_failure(&self.file, executor)?;
        let Some(suspect) = suspect else { return Ok((standing, None)) };
        if !self.accepts(&suspect) {
            return Ok((Standing::Unjudged, Some(suspect)));
        }
        let finding = self.finding(&suspect, executor, findings)?;
        let evidence = finding.reduced.evidence.clone();
        let (at, _) = findings.add(finding, None);
        findings.learn_signature(at, &evidence, None);
        for variant in &self.variants {
            if let Some(suspect) = first_failure(variant, executor)?.1.filter(|it| self.accepts(it))
            {
                findings.add_variant(at, self.finding(&suspect, executor, findings)?);
            }
        }
        Ok((standing, None))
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
        findings: &Findings,
    ) -> Result<Finding, Error> {
        let language = findings.language();
        let mut reduced = Reduced::as_it_is(suspect.with_history());
        if self.acceptance.reduced_by.as_deref() == Some(VERSION) {
            reduced.ending = Ending::Minimal;
        } else if !matches!(suspect.alarm.symptom, Symptom::Violation(_)) {
            let mut reducer = Reducer::new(executor, language, DEFAULT_STEPS);
            let confirmed = reducer.confirm(suspect);
            reduced = reducer.reduce(&confirmed);
            reducer.finish()?;
        }
        Ok(Finding {
            known: Some(self.acceptance.clone()),
            folder: Some(self.path.clone()),
            ..Finding::new(Fingerprint::of_known(&reduced, language), reduced, language)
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
