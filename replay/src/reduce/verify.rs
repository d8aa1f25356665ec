//! Makes sure that a reduced case fails by itself, and not on what earlier candidates left behind.

use std::time::Instant;

use gdbfuzz_language::UnstoredNames;

use super::{Care, Ending, FLAKY_RUNS, Halt, Rate, Reduced, Reducer, starts};
use crate::{Confirmed, Evidence, Symptom};

/// A statement that answers within so many timeouts is slow, and has not hung.
const SLOW_TIMEOUTS: f64 = 4.0;

impl Reducer<'_> {
    /// Runs a reduced case again. If it does not fail, the reduction is done again with more care.
    /// `None` if a hang turns out to be a slow answer, which is no fault.
    pub fn verify(&mut self, mut reduced: Reduced, confirmed: &Confirmed) -> Option<Reduced> {
        let mut confirmed = confirmed.clone();
        if confirmed.rate.failures == 0 {
            return Some(reduced);
        } else if confirmed.evidence.alarm.symptom.is_runaway() {
            // A hang that was reduced in haste is not known to be one.
            let interrupted = Reduced { ending: Ending::Interrupted, ..confirmed.clone().into() };
            return self.verify_runaway(reduced, confirmed).unwrap_or(Some(interrupted));
        }
        loop {
            let Ok((rate, kept_server)) = self.fresh_rate(&reduced.evidence, &confirmed) else {
                return Some(reduced);
            };
            // It was taken for steady, so candidates that fail only sometimes were passed over.
            if rate.failures > 0
                && !rate.is_steady()
                && confirmed.rate.is_steady()
                && reduced.ending == Ending::Minimal
            {
                (confirmed.evidence, confirmed.rate, confirmed.flat) =
                    (reduced.evidence, rate, None);
                reduced = self.reduce(&confirmed);
                continue;
            } else if rate.failures > 0 || reduced.ending == Ending::Unreduced {
                if kept_server && reduced.ending == Ending::Minimal && rate.is_steady() {
                    self.introduce_names(&mut reduced);
                }
                return Some(Reduced { rate, kept_server, ..reduced });
            }
            reduced = match confirmed.care {
                Care::Reset => {
                    confirmed.care = Care::ClearPlans;
                    self.reduce(&confirmed)
                }
                Care::ClearPlans | Care::Restart => Reduced::from(confirmed.clone()),
            };
        }
    }

    /// A server that was kept knows the labels and keys of earlier cases, and a fresh one does not. A case
    /// that fails only for names that are known must make them known itself.
    fn introduce_names(&mut self, reduced: &mut Reduced) -> Option<()> {
        let like = Confirmed::assumed(reduced.evidence.clone());
        let (scenario, goal) = starts(&like.evidence).into_iter().next()?;
        let UnstoredNames { renamed, introduction } = self.language.unstored_names(&scenario)?;
        // A key may mean something to a function, as a point's x does.
        if self.language.is_well_behaved(&renamed) != self.language.is_well_behaved(&scenario)
            || self.attempt(&scenario, &goal, &like).ok()?.is_none()
            || self.attempt(&renamed, &goal, &like).ok()?.is_some()
        {
            return None;
        }
        let introduced = |Evidence { setup, step, alarm }: Evidence| {
            Evidence::new([introduction.clone(), setup].concat(), step, alarm)
        };
        reduced.evidence = self.rerun(&introduced(like.evidence), Care::ClearPlans).ok()??;
        reduced.contradiction = reduced.contradiction.take().map(introduced);
        Some(())
    }

    fn verify_runaway(
        &mut self,
        reduced: Reduced,
        mut confirmed: Confirmed,
    ) -> Result<Option<Reduced>, Halt> {
        let kept_server = !self.executor.server().is_replaceable();
        if reduced.ending != Ending::Unreduced
            && let Some(evidence) = self.rerun(&reduced.evidence, Care::Restart)?
        {
            return Ok(Some(Reduced { evidence, rate: Rate::ONCE, kept_server, ..reduced }));
        }
        let (Evidence { setup, step, alarm }, start) = (&confirmed.evidence, Instant::now());
        let steps = std::slice::from_ref(step);
        let trip = self.trip_like(SLOW_TIMEOUTS, setup, steps, alarm, Care::ClearPlans)?;
        if trip.failures.is_empty() {
            // A flaky hang would have answered at once this time.
            let is_slow = start.elapsed() > self.executor.settings().timeout / 2;
            let rate = Rate { failures: 0, runs: 1 };
            return Ok((!is_slow).then(|| Reduced { rate, ..confirmed.into() }));
        }
        confirmed.care = Care::ClearPlans;
        Ok(Some(Reduced { kept_server, ..self.reduce(&confirmed) }))
    }

    /// How often the evidence holds, the first time on a fresh process. Also gives whether the
    /// process was kept instead.
    fn fresh_rate(&mut self, evidence: &Evidence, like: &Confirmed) -> Result<(Rate, bool), Halt> {
        let care = like.care.max(Care::ClearPlans);
        let (server, symptom) = (self.executor.server(), &evidence.alarm.symptom);
        let (is_replaceable, is_quick) = (server.is_replaceable(), server.restarts_quickly());
        let most = FLAKY_RUNS.max(like.rate.runs_to_see_it());
        // A failure that has needed no cache so far, and shows each time that they are cleared, is
        // not worth the start of another JVM.
        if !is_quick && !symptom.is_costly() && like.is_plain() {
            let rate = self.rate(evidence, care, Rate::NOT_RUN, most)?;
            if rate.is_steady() {
                return Ok((rate, true));
            }
        }
        match symptom {
            Symptom::InternalError(_) | Symptom::Mismatch(_) => self.executor.set_aside(),
            // These may take all the memory that there is for one server.
            _ => self.executor.restart(),
        }
        let rate = self.rate(evidence, care, Rate::NOT_RUN, most);
        self.executor.take_back();
        Ok((rate?, !is_replaceable))
    }
}
