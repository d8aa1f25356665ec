//! What a reduction asks of the baseline.

use super::{Halt, Reduced, Reducer};
use crate::{Evidence, OnBaseline};

/// How often a reduced case must pass on the baseline, for each run that it takes to fail here.
const BASELINE_RUNS: u32 = 20;
/// And so often on a fresh process there.
const FRESH_RUNS: u32 = 3;

impl Reducer<'_> {
    fn compare(&mut self, evidence: &Evidence, runs: u32) -> Result<Option<OnBaseline>, Halt> {
        let outcome = self.baseline.as_mut().map(|it| it.compare(evidence, runs)).transpose();
        self.unless_interrupted(outcome)
    }

    pub(super) fn passes_on_baseline(&mut self, evidence: &Evidence) -> Result<bool, Halt> {
        Ok(!self.keeps_regression || self.compare(evidence, 1)? == Some(OnBaseline::Passes))
    }

    /// Whether the baseline, if there is one, does not fail in the same way.
    pub fn is_regression(&mut self, evidence: &Evidence) -> bool {
        self.compare(evidence, 1).is_ok_and(|verdict| verdict != Some(OnBaseline::Fails))
    }

    /// The verdict of many runs, since the fault may be an old one that shows only sometimes.
    pub fn on_baseline(&mut self, reduced: &Reduced) -> Option<OnBaseline> {
        let Reduced { evidence, rate, kept_server, .. } = reduced;
        // One that did not fail here again is no regression, whatever the baseline does.
        let runs = if rate.failures == 0 { 1 } else { BASELINE_RUNS * rate.runs_to_see_it() };
        let verdict = self.compare(evidence, runs).ok()??;
        if verdict != OnBaseline::Passes || *kept_server || rate.failures == 0 {
            return Some(verdict);
        }
        // The case failed here on a fresh process, so it must pass on a fresh one there too.
        self.baseline.as_mut()?.restart();
        self.compare(evidence, FRESH_RUNS).ok()?
    }
}
