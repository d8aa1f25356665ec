//! Runs a failure again, to learn what it needs and how often it shows.

use std::fmt;
use std::time::Instant;

use super::{Care, Halt, Reducer};
use crate::{Alarm, Evidence, Suspect, Symptom};

/// How often a failure that did not show again at once is given the chance to.
const FLAKY_RUNS: u32 = 20;
/// How often a reduced case must fail in a row to count as steady.
const STEADY_RUNS: u32 = 4;

#[derive(Clone, Debug)]
pub struct Confirmed {
    pub evidence: Evidence,
    pub rate: Rate,
    /// A hang that turned out to be a slow answer. It is no fault.
    pub is_only_slow: bool,
    pub(super) care: Care,
}

impl Confirmed {
    fn new(evidence: Evidence, rate: Rate, care: Care) -> Confirmed {
        Confirmed { evidence, rate, is_only_slow: false, care }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    pub failures: u32,
    pub runs: u32,
}

impl Rate {
    pub const NOT_RUN: Rate = Rate { failures: 0, runs: 0 };
    pub const ONCE: Rate = Rate { failures: 1, runs: 1 };

    pub fn is_steady(self) -> bool {
        self.failures == self.runs && self.runs > 0
    }

    /// How many runs it takes to see the failure with a chance of about 95%.
    pub fn runs_to_see_it(self) -> u32 {
        if self.is_steady() {
            1
        } else {
            (3 * self.runs).div_ceil(self.failures.max(1)).clamp(1, 3 * FLAKY_RUNS)
        }
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.runs {
            0 => f.write_str("was not run again"),
            runs => write!(f, "failed {} of {runs} reruns", self.failures),
        }
    }
}

impl Reducer<'_> {
    /// Runs the failure again after a reset and with no cached plans: alone, then after everything
    /// that ran before it, and then many times over. It is kept even if it never shows again.
    pub fn confirm(&mut self, suspect: &Suspect) -> Confirmed {
        let isolated = suspect.isolated();
        let confirmed = self.find_conditions(suspect, &isolated);
        confirmed.unwrap_or_else(|_| Confirmed::new(isolated, Rate::NOT_RUN, Care::Reset))
    }

    fn find_conditions(
        &mut self,
        suspect: &Suspect,
        isolated: &Evidence,
    ) -> Result<Confirmed, Halt> {
        let start = Instant::now();
        if let Some(evidence) = self.rerun(isolated, Care::ClearPlans)? {
            return Ok(Confirmed::new(evidence, Rate::ONCE, Care::Reset));
        }
        // A flaky hang would have answered at once this time.
        let timeout = self.executor.settings().timeout;
        if suspect.alarm.symptom == Symptom::Hang && start.elapsed() > timeout / 2 {
            let passed =
                Confirmed::new(isolated.clone(), Rate { failures: 0, runs: 1 }, Care::Reset);
            return Ok(Confirmed { is_only_slow: true, ..passed });
        }
        // A sanitizer may report each fault only once in the life of a process.
        if matches!(&suspect.alarm, Alarm { symptom: Symptom::Crash(_), statement: None, .. })
            && let Some(evidence) = self.rerun(isolated, Care::Restart)?
        {
            return Ok(Confirmed::new(evidence, Rate::ONCE, Care::Restart));
        }
        let rate = self.rate(isolated, Care::Reset, FLAKY_RUNS)?;
        let history = suspect.with_history();
        if rate.failures == 0 && history != *isolated {
            let rate = self.steadiness(&history, Care::ClearPlans)?;
            if rate.failures > 0 {
                return Ok(Confirmed::new(history, rate, Care::ClearPlans));
            }
        }
        Ok(Confirmed::new(isolated.clone(), rate, Care::Reset))
    }

    /// How often the evidence holds, the first time on a fresh process.
    pub(super) fn fresh_rate(
        &mut self,
        evidence: &Evidence,
        like: &Confirmed,
    ) -> Result<Rate, Halt> {
        match evidence.alarm.symptom {
            Symptom::InternalError(_) | Symptom::Mismatch(_) => self.executor.set_aside(),
            // These may take all the memory that there is for one server.
            Symptom::Crash(_) | Symptom::Hang | Symptom::Violation(_) => self.executor.restart(),
        }
        let care = like.care.max(Care::ClearPlans);
        let rate = if like.rate.is_steady() {
            self.steadiness(evidence, care)
        } else {
            self.rate(evidence, care, FLAKY_RUNS.max(like.rate.runs_to_see_it()))
        };
        self.executor.take_back();
        rate
    }

    /// A few runs, and more if the failure shows in only some of them.
    fn steadiness(&mut self, evidence: &Evidence, care: Care) -> Result<Rate, Halt> {
        let runs = match evidence.alarm.symptom {
            Symptom::Hang => 1,
            Symptom::Crash(_) => 2,
            Symptom::InternalError(_) | Symptom::Mismatch(_) | Symptom::Violation(_) => STEADY_RUNS,
        };
        let first = self.rate(evidence, care, runs)?;
        if first.is_steady() {
            return Ok(first);
        }
        let more = self.rate(evidence, care, FLAKY_RUNS - runs)?;
        Ok(Rate { failures: first.failures + more.failures, runs: FLAKY_RUNS })
    }

    fn rate(&mut self, evidence: &Evidence, care: Care, runs: u32) -> Result<Rate, Halt> {
        let mut failures = 0;
        for _ in 0..runs {
            failures += u32::from(self.rerun(evidence, care)?.is_some());
        }
        Ok(Rate { failures, runs })
    }

    /// The evidence afresh, if its last step fails in the same way again.
    fn rerun(&mut self, evidence: &Evidence, care: Care) -> Result<Option<Evidence>, Halt> {
        let steps = std::slice::from_ref(&evidence.step);
        Ok(self.failures(&evidence.setup, steps, &evidence.alarm, care)?.into_iter().next())
    }
}
