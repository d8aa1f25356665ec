//! The evaluator follows an engine's departures from the language, so that they do not flood a run.
//! One that its makers have not declared intended is a finding all the same, and is reported once.

use gdbfuzz_case::Case;
use gdbfuzz_replay::{Ending, Executor, Rate, Reduced, Suspect};

use crate::{Error, Finding, Findings, Fingerprint};

impl Findings {
    /// Runs the case of one of the language's observed departures, which resets the database. Gives
    /// its finding, unless the case passes, the run is stopped or it has met that finding before.
    pub fn add_departure(
        &self,
        case: &Case,
        executor: &mut Executor,
        baseline: Option<&mut Executor>,
    ) -> Result<Option<Finding>, Error> {
        let suspects = Suspect::all_in(case.clone(), executor.run(case)?);
        let Some(suspect) = suspects.iter().find(|it| it.step().departure().is_some()) else {
            return Ok(None);
        };
        let evidence = suspect.with_history();
        let baseline = baseline.map(|it| it.compare(&evidence, 1)).transpose()?;
        if executor.is_stopped() {
            return Ok(None);
        }
        let fingerprint = Fingerprint::of(&evidence, self.language());
        let reduced =
            Reduced { rate: Rate::ONCE, ending: Ending::Minimal, ..Reduced::as_it_is(evidence) };
        let finding = Finding { baseline, ..Finding::new(fingerprint, reduced, self.language()) };
        let original = finding.case_file(self.header());
        let (at, _) = self.add(finding, Some(&original));
        let finding = &mut self.groups().list[at].finding;
        let is_first = std::mem::replace(&mut finding.count, 1) == 0;
        Ok(is_first.then(|| finding.clone()))
    }
}
