//! Counts each step of an iteration as it ends, and enters its failures into the ledger.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Instant;

use gdbfuzz_case::{Case, Statement};
use gdbfuzz_connectors::QueryPlan;
use gdbfuzz_probe::Learner;
use gdbfuzz_replay::{Alarm, Observer, Outcome};

use super::trace::Request;
use super::{Campaign, Meter};
use crate::evidence::check_of;
use crate::ledger::{FailureId, Ledger};
use crate::lock;
use crate::steering::{Harvest, Novelty, SHAPE_WORTH, Steering};

pub struct Watcher<'a, 'c> {
    campaign: &'a Campaign<'c>,
    ledger: &'a Mutex<Ledger>,
    steering: &'a Mutex<Steering>,
    number: u64,
    case: &'a Case,
    /// The steps before this one were counted by the process that began the iteration.
    counts_from: usize,
    /// An error that a learned dialect does not yet list counts against its acceptance.
    is_learning: bool,
    oracles: BTreeSet<&'a str>,
    meter: Meter,
    /// The worth of the new plans of the step in hand.
    plan_worth: f64,
    pub harvest: Harvest,
    pub requests: Vec<Request>,
    /// The failures that have not yet been handed to the triage.
    pub failures: Vec<(FailureId, Alarm)>,
}

impl<'a, 'c> Watcher<'a, 'c> {
    pub fn new(
        campaign: &'a Campaign<'c>,
        ledger: &'a Mutex<Ledger>,
        steering: &'a Mutex<Steering>,
        (number, counts_from): (u64, usize),
        case: &'a Case,
    ) -> Watcher<'a, 'c> {
        let (oracles, meter, plan_worth, harvest, requests, failures) = Default::default();
        Watcher {
            campaign,
            ledger,
            steering,
            number,
            case,
            counts_from,
            is_learning: !lock(&campaign.run).stretches.is_empty(),
            oracles,
            meter,
            plan_worth,
            harvest,
            requests,
            failures,
        }
    }

    /// The time since the last step was none of the next one's.
    pub fn restart_clock(&mut self) {
        self.meter.began = Instant::now();
    }
}

impl Observer for Watcher<'_, '_> {
    fn requesting(&mut self, step: usize, part: usize) {
        self.requests.push((step as u32, part as u32));
    }

    fn sending(&mut self, statement: &Statement) {
        self.meter.statements += 1;
        self.campaign.session.output.sending(statement);
    }

    fn planned(&mut self, plan: &QueryPlan) {
        let Novelty { is_new, worth } = lock(self.steering).see(plan);
        self.meter.plans += u64::from(is_new);
        self.plan_worth += worth;
    }

    fn finished(&mut self, index: usize, outcome: &Outcome, alarms: &[Alarm]) {
        let step = &self.case.steps[index];
        let (time, worth) = (self.meter.began.elapsed(), std::mem::take(&mut self.plan_worth));
        if let Some((trace, check)) = self.campaign.trace.as_ref().zip(check_of(step)) {
            lock(trace).add_check(check, outcome);
        }
        let oracle = check_of(step).map(|check| check.oracle.as_str());
        let new_oracle = oracle.filter(|oracle| self.oracles.insert(oracle));
        let rejection = alarms.iter().find_map(|it| as_rejection(it).filter(|_| self.is_learning));
        let outcome = rejection.as_ref().unwrap_or(outcome);
        // The lock is held to the end, so that no record has a failure counted and not entered.
        let mut progress = lock(&self.campaign.progress);
        if index < self.counts_from {
            progress.tally.learn_shape(step, outcome);
            self.meter = Meter::default();
            return;
        }
        let shapes = progress.tally.total.shapes;
        progress.tally.add(step, outcome, alarms.len(), &mut self.meter);
        self.harvest.add_step(
            step,
            time,
            worth + SHAPE_WORTH * (progress.tally.total.shapes - shapes) as f64,
        );
        if let Some(begun) = self.campaign.begun.get() {
            progress.tally.add_calls(step, outcome, &*begun.plan.tester);
        }
        if let Some(oracle) = new_oracle {
            progress.tally.add_iteration_of(oracle);
        }
        progress.step_counted(self.number, index);
        for alarm in alarms {
            let id = lock(self.ledger).enter(Some((self.number, index)));
            self.failures.push((id, alarm.clone()));
        }
    }
}

fn as_rejection(alarm: &Alarm) -> Option<Outcome> {
    let (statement, failure) = Learner::may_excuse(alarm)?;
    Some(Outcome::Rejected { statement: statement.text.clone(), failure: failure.clone() })
}
