//! Runs a failure again, to learn what it needs and how often it shows.

use std::fmt;
use std::time::{Duration, Instant};

use gdbfuzz_case::Step;

use super::experiment::replays_exactly;
use super::{Care, Halt, Reducer, flattened};
use crate::{Alarm, Evidence, Suspect, Symptom};

/// The most runs that a failure which did not show again at once is given.
pub const FLAKY_RUNS: u32 = 20;
/// It gets these runs however long they take, and the others only within this time.
const FEWEST_RUNS: u32 = 2;
const FLAKY_TIME: Duration = Duration::from_secs(3);
/// So many failures give a rate that is good enough to reduce by.
const FAILURES_FOR_A_RATE: u32 = 3;

#[derive(Clone, Debug)]
pub struct Confirmed {
    pub evidence: Evidence,
    pub rate: Rate,
    pub(super) care: Care,
    /// The outcome of its setup as one statement, if it fails after that too. It is only a place to
    /// start from: a check's rows were worked out for the setup itself.
    pub(super) flat: Option<Vec<Step>>,
}

impl Confirmed {
    fn new(evidence: Evidence, rate: Rate, care: Care) -> Confirmed {
        Confirmed { evidence, rate, care, flat: None }
    }

    /// A failure that has just been seen after a reset.
    pub fn assumed(evidence: Evidence) -> Confirmed {
        Confirmed::new(evidence, Rate::ONCE, Care::Reset)
    }

    /// Whether it shows every time, with no help from what a cache or the process holds.
    pub fn is_plain(&self) -> bool {
        self.rate.is_steady() && self.care == Care::Reset
    }

    /// Whether it rests on chance, or on all that ran before it. An experiment's violation is expected to.
    pub(super) fn is_flaky(&self) -> bool {
        let is_violation = matches!(self.evidence.alarm.symptom, Symptom::Violation(_));
        !self.is_plain() && self.care != Care::Restart && !is_violation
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
    pub fn confirm(&mut self, suspect: &Suspect) -> Confirmed {
        let flat = flattened(&suspect.isolated().setup, self.language);
        self.confirm_on(suspect, flat.as_deref(), FLAKY_RUNS)
    }

    /// Runs the failure again after a reset and with no cached plans: on the `flat` outcome of its
    /// writes, after those writes, up to `runs` times more, and after everything that ran before
    /// it. It is kept even if it never shows again.
    pub fn confirm_on(&mut self, suspect: &Suspect, flat: Option<&[Step]>, runs: u32) -> Confirmed {
        let isolated = suspect.isolated();
        // It has overrun twice already, the second time on a state that was built afresh.
        if suspect.alarm.symptom.is_runaway() {
            return Confirmed::assumed(isolated);
        }
        let confirmed = self.find_conditions(suspect, &isolated, flat, runs);
        confirmed.unwrap_or_else(|_| Confirmed::new(isolated, Rate::NOT_RUN, Care::Reset))
    }

    fn find_conditions(
        &mut self,
        suspect: &Suspect,
        isolated: &Evidence,
        flat: Option<&[Step]>,
        runs: u32,
    ) -> Result<Confirmed, Halt> {
        // What clients met by chance shows every time, if it does with their statements in order.
        if let Symptom::Violation(violation) = &suspect.alarm.symptom {
            for setup in violation.smaller.iter().filter(|setup| replays_exactly(setup)) {
                let ordered = Evidence { setup: setup.clone(), ..isolated.clone() };
                if let Some(evidence) = self.rerun(&ordered, Care::Reset)? {
                    return Ok(Confirmed::assumed(evidence));
                }
            }
        }
        // Most faults need only the state, and not the way to it.
        if let Some(flat) = flat.filter(|_| !matches!(suspect.alarm.symptom, Symptom::Violation(_)))
            && self
                .rerun(&Evidence { setup: flat.to_vec(), ..isolated.clone() }, Care::ClearPlans)?
                .is_some()
        {
            return Ok(Confirmed {
                flat: Some(flat.to_vec()),
                ..Confirmed::assumed(isolated.clone())
            });
        } else if let Some(evidence) = self.rerun(isolated, Care::ClearPlans)? {
            return Ok(Confirmed::assumed(evidence));
        }
        // A sanitizer may report each fault only once in the life of a process.
        if matches!(&suspect.alarm, Alarm { symptom: Symptom::Crash(_), statement: None, .. })
            && let Some(evidence) = self.rerun(isolated, Care::Restart)?
        {
            return Ok(Confirmed::new(evidence, Rate::ONCE, Care::Restart));
        }
        let rate = self.rate(isolated, Care::Reset, Rate { failures: 0, runs: 1 }, runs)?;
        let history = suspect.with_history();
        if rate.failures == 0 && history != *isolated {
            let rate = self.rate(&history, Care::ClearPlans, Rate::NOT_RUN, FEWEST_RUNS)?;
            if rate.failures > 0 {
                return Ok(Confirmed::new(history, rate, Care::ClearPlans));
            }
        }
        Ok(Confirmed::new(isolated.clone(), rate, Care::Reset))
    }

    /// Adds runs to `rate` until it is known well enough, or there are `most` of them.
    pub(super) fn rate(
        &mut self,
        evidence: &Evidence,
        care: Care,
        mut rate: Rate,
        most: u32,
    ) -> Result<Rate, Halt> {
        let start = Instant::now();
        // The reruns of an experiment are slow by nature, and its faults rest on timing.
        let is_timed = !matches!(evidence.alarm.symptom, Symptom::Violation(_));
        while rate.runs < most && rate.failures < FAILURES_FOR_A_RATE {
            if is_timed && rate.runs >= FEWEST_RUNS && start.elapsed() > FLAKY_TIME {
                break;
            }
            rate.failures += u32::from(self.rerun(evidence, care)?.is_some());
            rate.runs += 1;
        }
        Ok(rate)
    }

    /// The evidence afresh, if its last step fails in the same way again.
    pub(super) fn rerun(
        &mut self,
        evidence: &Evidence,
        care: Care,
    ) -> Result<Option<Evidence>, Halt> {
        let steps = std::slice::from_ref(&evidence.step);
        self.executor.forget_setup();
        Ok(self.failures(&evidence.setup, steps, &evidence.alarm, care)?.into_iter().next())
    }
}
