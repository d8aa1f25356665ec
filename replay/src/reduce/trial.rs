//! One trip to the engine.

use gdbfuzz_case::{Case, Step};

use super::experiment::STEPS_PER_EXPERIMENT;
use super::{Care, Halt, Reducer};
use crate::{Alarm, Evidence, Lost, Outcome, Record, Standing, Symptom};

impl Reducer<'_> {
    /// Those of `steps` that fail as `like` did, each taken as coming straight after `setup`.
    /// Steps that only read share one run.
    pub(super) fn failures(
        &mut self,
        setup: &[Step],
        steps: &[Step],
        like: &Alarm,
        care: Care,
    ) -> Result<Vec<Evidence>, Halt> {
        // Without a margin, a hang would shrink until it only just overran, and then not replay.
        let patience = if like.symptom == Symptom::Hang { 2.0 } else { 1.0 };
        self.failures_within(patience, setup, steps, like, care)
    }

    /// Each statement gets `patience` times the timeout.
    pub(super) fn failures_within(
        &mut self,
        patience: f64,
        setup: &[Step],
        steps: &[Step],
        like: &Alarm,
        care: Care,
    ) -> Result<Vec<Evidence>, Halt> {
        let symptom = like.symptom.normalized();
        self.executor.set_patience(patience);
        let found = self.alarms(setup, steps, care);
        self.executor.set_patience(1.0);
        let mut found = found?;
        found.retain(|evidence| {
            evidence.alarm.side == like.side && evidence.alarm.symptom.normalized() == symptom
        });
        Ok(found)
    }

    pub(super) fn alarms(
        &mut self,
        setup: &[Step],
        steps: &[Step],
        care: Care,
    ) -> Result<Vec<Evidence>, Halt> {
        let (reads, writes): (Vec<_>, Vec<_>) = steps.iter().cloned().partition(Step::only_reads);
        let batches = [reads].into_iter().filter(|reads| !reads.is_empty());
        let mut found = Vec::new();
        for batch in batches.chain(writes.into_iter().map(|write| vec![write])) {
            let case = Case { name: "candidate".into(), steps: [setup, &batch].concat() };
            match care {
                Care::Reset => {}
                Care::ClearPlans => self.executor.clear_plan_cache(),
                Care::Restart => self.executor.restart(),
            }
            let outcome = self.executor.run(&case);
            let Record { mut alarms, outcomes, statements, .. } =
                self.unless_interrupted(outcome)?;
            self.has_met_a_hang |= alarms.iter().any(|alarm| alarm.symptom == Symptom::Hang);
            if case.is_experiment() && statements > 0 {
                self.steps += STEPS_PER_EXPERIMENT - 1;
            }
            // A setup that fails makes a case that would not pass once the fault is mended.
            if outcomes.iter().take(setup.len()).all(|outcome| *outcome == Outcome::Done) {
                alarms.retain(|alarm| alarm.step >= setup.len());
                found.extend(alarms.into_iter().map(|alarm| {
                    Evidence::new(setup.to_vec(), case.steps[alarm.step].clone(), alarm)
                }));
            }
        }
        Ok(found)
    }

    pub(super) fn passes_on_baseline(&mut self, evidence: &Evidence) -> Result<bool, Halt> {
        let Some(baseline) = &mut self.baseline else { return Ok(true) };
        let outcome = baseline.standing(&evidence.case("candidate"), 1);
        Ok(self.unless_interrupted(outcome)? == Standing::Passes)
    }

    pub(super) fn unless_interrupted<T>(
        &mut self,
        outcome: Result<T, Box<Lost>>,
    ) -> Result<T, Halt> {
        match outcome {
            Ok(value) if !self.executor.is_stopped() && self.lost.is_none() => Ok(value),
            Ok(_) => Err(Halt::Interrupted),
            Err(lost) => {
                self.lost = Some(lost);
                Err(Halt::Interrupted)
            }
        }
    }
}
