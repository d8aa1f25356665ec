//! One trip to the engine.

use std::time::{Duration, Instant};

use gdbfuzz_case::{Case, Step};
use gdbfuzz_language::Scenario;

use super::experiment;
use super::{Care, Goal, Halt, Reducer};
use crate::{Alarm, Confirmed, Evidence, Lost, Outcome, Record, Symptom};

/// Without a margin, a hang would shrink until it only just overran, and then not replay.
const HANG_TIMEOUTS: f64 = 2.2;
/// At first a hang's candidates get only so many times as long as their setup takes, within these
/// bounds. A case that ends up merely slow fails its verification.
const HASTY_LOADS: f64 = 20.0;
const HASTY_TIME: Duration = Duration::from_millis(200);
const HASTY_TIMEOUTS: f64 = 0.25;
/// What a candidate that overruns costs, for a whole timeout and at most.
const STEPS_PER_TIMEOUT: f64 = 400.0;
const STEPS_PER_HANG: u64 = 300;
/// A long history on a large store may take a minute to run.
const STEPS_PER_SECOND_OF_HISTORY: f64 = 5.0;
/// The reduction of another fault may stray into a hang. After that its candidates get only so many
/// times as long as the slowest one that showed the fault.
const SLOWEST_TRIPS: f64 = 10.0;

/// What came of some steps after a setup.
#[derive(Default)]
pub(super) struct Trip {
    pub failures: Vec<Evidence>,
    /// Whether a step ran to its end, and held if it was a check.
    pub has_passed: bool,
    /// Whether the engine crashed or hung, in whatever way.
    pub has_broken: bool,
}

impl Reducer<'_> {
    /// The candidate's failure, if it is like the confirmed one and the baseline lacks it.
    pub(super) fn attempt(
        &mut self,
        candidate: &Scenario,
        goal: &Goal,
        like: &Confirmed,
    ) -> Result<Option<Evidence>, Halt> {
        let Some(evidence) = self.try_out(candidate, goal, like)?.failures.into_iter().next()
        else {
            return Ok(None);
        };
        Ok(self.passes_on_baseline(&evidence)?.then_some(evidence))
    }

    /// Runs a candidate as often as it takes to see the confirmed failure, and counts the steps.
    pub(super) fn try_out(
        &mut self,
        candidate: &Scenario,
        goal: &Goal,
        like: &Confirmed,
    ) -> Result<Trip, Halt> {
        self.unless_interrupted(Ok(()))?;
        let steps = match goal {
            Goal::Breaks => vec![candidate.subject.clone().into()],
            Goal::Fails(judges) => self.checks(candidate, judges),
            Goal::Violates(Step::Check(check)) if !check.tables.is_empty() => {
                let check = experiment::check_after(&candidate.setup, check, self.language);
                Vec::from_iter(check.map(Step::from))
            }
            Goal::Keeps(step) | Goal::Violates(step) => vec![step.clone()],
        };
        let mut trip = Trip::default();
        let runs = if experiment::replays_exactly(&candidate.setup) {
            1
        } else {
            like.rate.runs_to_see_it()
        };
        for _ in (0..runs).filter(|_| !steps.is_empty()) {
            if self.steps >= self.budget || self.deadline.is_some_and(|it| Instant::now() >= it) {
                return Err(Halt::OutOfSteps);
            } else if like.is_flaky() && self.flaky_deadline.is_some_and(|it| Instant::now() >= it)
            {
                return Err(Halt::OutOfTime);
            }
            self.steps += 1;
            let (patience, start) = (self.patience(&candidate.setup, like)?, Instant::now());
            trip = self.trip_like(
                patience,
                &candidate.setup,
                &steps,
                &like.evidence.alarm,
                like.care,
            )?;
            if let Some(evidence) = trip.failures.first() {
                self.slowest = self.slowest.max(start.elapsed());
                if evidence.alarm.symptom.cause().is_runaway() {
                    self.steps += STEPS_PER_HANG.min((patience * STEPS_PER_TIMEOUT) as u64);
                }
                break;
            } else if trip.has_broken {
                // It has another fault, and each further run would cost a restart.
                break;
            }
        }
        Ok(trip)
    }

    /// How many timeouts a candidate's statements get.
    fn patience(&mut self, setup: &[Step], like: &Confirmed) -> Result<f64, Halt> {
        let (symptom, timeout) = (&like.evidence.alarm.symptom, self.executor.settings().timeout);
        if !symptom.is_runaway() {
            let has_strayed = self.has_met_a_hang && !symptom.cause().is_runaway();
            let trips = SLOWEST_TRIPS * self.slowest.div_duration_f64(timeout);
            let is_measured = has_strayed && !self.slowest.is_zero();
            return Ok(if is_measured { trips.clamp(0.1, 1.0) } else { 1.0 });
        } else if like.care != Care::Reset || !like.rate.is_steady() {
            return Ok(HANG_TIMEOUTS);
        } else if let Some(patience) = self.hasty_patience {
            return Ok(patience);
        }
        // The first run may have to wait for a restart.
        let mut load = timeout;
        for steps in [Vec::new(), setup.to_vec()] {
            let start = Instant::now();
            let outcome = self.executor.run(&Case { name: "setup".into(), steps });
            self.unless_interrupted(outcome)?;
            load = start.elapsed();
        }
        let time = load.mul_f64(HASTY_LOADS).max(HASTY_TIME);
        let patience = time.div_duration_f64(timeout).min(HASTY_TIMEOUTS);
        Ok(*self.hasty_patience.insert(patience))
    }

    /// Those of `steps` that fail as `like` did, each taken as coming straight after `setup`.
    pub(super) fn failures(
        &mut self,
        setup: &[Step],
        steps: &[Step],
        like: &Alarm,
        care: Care,
    ) -> Result<Vec<Evidence>, Halt> {
        let patience = if like.symptom.is_runaway() { HANG_TIMEOUTS } else { 1.0 };
        Ok(self.trip_like(patience, setup, steps, like, care)?.failures)
    }

    /// Each statement gets one try, and `patience` times the timeout.
    pub(super) fn trip_like(
        &mut self,
        patience: f64,
        setup: &[Step],
        steps: &[Step],
        like: &Alarm,
        care: Care,
    ) -> Result<Trip, Halt> {
        match like.symptom {
            Symptom::Violation(_) => self.executor.set_patience(patience),
            _ => self.executor.set_single_try(patience),
        }
        let trip = self.trip(setup, steps, care);
        self.executor.set_patience(1.0);
        let (mut trip, symptom) = (trip?, like.symptom.normalized());
        trip.failures.retain(|evidence| {
            evidence.alarm.side == like.side && evidence.alarm.symptom.normalized() == symptom
        });
        Ok(trip)
    }

    /// Steps that only read share one run.
    pub(super) fn trip(
        &mut self,
        setup: &[Step],
        steps: &[Step],
        care: Care,
    ) -> Result<Trip, Halt> {
        let (reads, writes): (Vec<_>, Vec<_>) = steps.iter().cloned().partition(Step::only_reads);
        let batches = [reads].into_iter().filter(|reads| !reads.is_empty());
        let mut trip = Trip::default();
        for batch in batches.chain(writes.into_iter().map(|write| vec![write])) {
            let case = Case { name: "candidate".into(), steps: [setup, &batch].concat() };
            match care {
                Care::Reset => {}
                Care::ClearPlans => self.executor.clear_plan_cache(),
                Care::Restart => self.executor.restart(),
            }
            let began = Instant::now();
            let outcome = self.executor.run_after(setup.len(), &case);
            let Record { mut alarms, outcomes, statements, .. } =
                self.unless_interrupted(outcome)?;
            self.has_met_a_hang |= alarms.iter().any(|alarm| alarm.symptom.is_runaway());
            trip.has_broken |= alarms.iter().any(|alarm| alarm.symptom.is_costly());
            if case.is_experiment() {
                self.steps += experiment::extra_steps(&case, statements);
            } else if setup.iter().any(Step::has_operation) {
                self.steps += (began.elapsed().as_secs_f64() * STEPS_PER_SECOND_OF_HISTORY) as u64;
            }
            // A setup that fails makes a case that would not pass once the fault is mended.
            if outcomes.iter().take(setup.len()).all(|outcome| *outcome == Outcome::Done) {
                let has_passed =
                    |it: &Outcome| matches!(it, Outcome::Done | Outcome::Passed { .. });
                trip.has_passed |= outcomes.iter().skip(setup.len()).any(has_passed);
                alarms.retain(|alarm| alarm.step >= setup.len());
                trip.failures.extend(alarms.into_iter().map(|alarm| {
                    Evidence::new(setup.to_vec(), case.steps[alarm.step].clone(), alarm)
                }));
            }
        }
        Ok(trip)
    }

    pub(super) fn unless_interrupted<T>(
        &mut self,
        outcome: Result<T, Box<Lost>>,
    ) -> Result<T, Halt> {
        match outcome {
            Ok(value) if !self.is_interrupted() => Ok(value),
            Ok(_) => Err(Halt::Interrupted),
            Err(lost) => {
                self.lost = Some(lost);
                Err(Halt::Interrupted)
            }
        }
    }
}
