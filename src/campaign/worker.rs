//! One worker: generates an iteration, logs it, runs it, and hands its alarms to the triage.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use gdbfuzz_case::{Case, Check, Statement, Step};
use gdbfuzz_findings::{Finding, Skipper, Triage};
use gdbfuzz_oracles::Aim;
use gdbfuzz_replay::{Alarm, Executor, Lost, Observer, Outcome, Record, Suspect};
use itertools::Itertools;
use serde_json::json;

use super::{Begun, Campaign, Meter, Tally, iteration_file, lock};
use crate::args::Plan;
use crate::evidence::check_of;
use crate::output::{Output, clip};
use crate::session::tester_of;

/// How long a worker's first failure waits for its iteration to end.
const PATIENCE: Duration = Duration::from_secs(1);

impl<'a> Campaign<'a> {
    /// `number` is kept at the iteration in hand.
    pub(super) fn work(&self, number: &mut u64) -> anyhow::Result<()> {
        let Some(mut executor) = self.session.start(&self.targets, &self.args.engine)? else {
            return Ok(());
        };
        let Begun { plan, gate, .. } = self.begin(&mut executor)?;
        let baseline = lock(&self.gate_plan).start_baseline(self.session, &self.args.engine)?;
        let announce = |finding: &Finding, first_seen: &Step| {
            lock(&self.tally).add_finding(first_seen);
            gate.announce(finding, first_seen);
            if self.args.fail_fast && gate.is_failed_by(finding) {
                self.session.stop.cancel();
            }
        };
        let mut triage = Triage::new(&gate.findings, baseline, &announce).until(self.deadline());
        let mut fuzz = || {
            while !executor.is_stopped() && !is_past(self.deadline()) {
                *number = self.next_iteration.fetch_add(1, Ordering::Relaxed);
                if self.args.iterations.is_some_and(|last| *number > last) {
                    break;
                }
                self.iterate(&mut executor, plan, *number, &mut triage)?;
            }
            anyhow::Ok(triage.finish(&mut executor)?)
        };
        let ended = fuzz();
        ended.and(triage.abandon().map_err(Into::into))?;
        Ok(executor.stop().into_iter().try_for_each(|crash| triage.logged_at_exit(crash))?)
    }

    /// The first worker whose engine is up settles the plan and replays the known issues.
    fn begin(&self, executor: &mut Executor) -> anyhow::Result<&Begun<'a>> {
        let gate_plan = lock(&self.gate_plan);
        if let Some(begun) = self.begun.get() {
            return Ok(begun);
        }
        let plan = self.args.aim.plan(tester_of(executor)?, self.seed)?;
        let mut gate = gate_plan.open(self.session, &self.targets, executor)?;
        gate.observe_departures(executor)?;
        self.announce(&plan);
        Ok(self.begun.get_or_init(|| Begun { plan, gate, at: Instant::now() }))
    }

    fn announce(&self, plan: &Plan) {
        let Aim { oracles, focus, .. } = &plan.aim;
        let (seed, folder) = (self.seed, self.args.output_dir().display().to_string());
        let are_all =
            oracles.len() == plan.tester.oracles().iter().filter(|oracle| oracle.fits).count();
        let focus_line = format!("Focus:   {}\n", focus.join(", "));
        let is_endless = self.args.duration.is_none() && self.args.iterations.is_none();
        let text = format!(
            "Oracles: {}\n{}Fuzzing with seed {seed}{}. The iterations are logged in {folder}.",
            if are_all { format!("all {}", oracles.len()) } else { oracles.join(", ") },
            if focus.is_empty() { "" } else { &focus_line },
            if is_endless { " until Ctrl-C" } else { "" },
        );
        // A seed is a string, as many JSON readers round 64-bit numbers.
        let fields = json!({"Seed": seed.to_string(), "Oracles": oracles, "Focus": focus, "OutputDir": folder});
        self.session.output.report("plan", fields, &text);
    }

    fn iterate(
        &self,
        executor: &mut Executor,
        plan: &Plan,
        number: u64,
        triage: &mut Triage,
    ) -> anyhow::Result<()> {
        let file = iteration_file(&self.targets, plan, number);
        let (case, text) = (&file.cases[0], file.to_string());
        let engine = self.targets.main.engine_name();
        let entry = lock(&self.log).begin(engine, self.seed, number, &text)?;

        let mut watcher = Watcher::new(self, case, triage.skipper(case));
        watcher.pauses_at = triage.is_fresh().then(|| Instant::now() + PATIENCE);
        let (mut record, mut lost) = run(executor, case, &mut watcher);
        let mut taken = 0;
        if watcher.resumes_at > 0 && lost.is_none() && !is_past(self.deadline()) {
            triage.take(executor, &file.header, Suspect::all_in(case.clone(), record.clone()))?;
            let rest;
            (rest, lost) = run(executor, case, &mut watcher);
            taken = record.alarms.len();
            record
                .alarms
                .extend(rest.alarms.into_iter().filter(|alarm| alarm.step >= watcher.resumes_at));
            record.outcomes.extend(rest.outcomes.into_iter().skip(watcher.resumes_at));
            record.restarts += rest.restarts;
            record.statements += rest.statements;
        }
        lock(&self.tally).add_iteration(watcher.oracles, record.restarts);

        let has_failed = !record.alarms.is_empty() || lost.is_some();
        let mut log = lock(&self.log);
        let path = log.case_path(&entry);
        let mut saved = path.clone();
        if has_failed {
            saved = log.offer_for_replay(&text)?.unwrap_or(saved);
            *lock(&self.newest_failure) = Some(saved.clone());
        }
        log.finish(entry, &record, has_failed)?;
        drop(log);

        if let Some(lost) = lost {
            let statement = lost.statement.iter().map(|text| clip(text, 600));
            let statement = statement.map(|text| format!("\nIn flight was: {text}")).join("");
            let saved = saved.display();
            return Err(anyhow!("{lost}{statement}\nThe iteration is saved as {saved}"));
        }
        record.alarms.drain(..taken);
        Ok(triage.take(executor, &file.header, Suspect::all_in(case.clone(), record))?)
    }
}

fn is_past(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| deadline <= Instant::now())
}

fn run(executor: &mut Executor, case: &Case, watcher: &mut Watcher) -> (Record, Option<Box<Lost>>) {
    match executor.run_with(case, watcher) {
        Ok(record) => (record, None),
        Err(lost) => (lost.record.clone(), Some(lost)),
    }
}

/// Counts each step as it ends, so that the status line moves within an iteration.
struct Watcher<'a> {
    tally: &'a Mutex<Tally>,
    output: &'a Output,
    case: &'a Case,
    oracles: BTreeSet<&'a str>,
    meter: Meter,
    skipper: Skipper<'a>,
    deadline: Option<Instant>,
    /// From then on, a failure pauses the iteration, so that a first finding shows soon.
    pauses_at: Option<Instant>,
    has_failed: bool,
    /// After a pause, the steps before this one run again only for the state that they leave.
    resumes_at: usize,
}

impl<'a> Watcher<'a> {
    fn new(campaign: &'a Campaign, case: &'a Case, skipper: Skipper<'a>) -> Watcher<'a> {
        let oracles = BTreeSet::new();
        Watcher {
            tally: &campaign.tally,
            output: &campaign.session.output,
            case,
            oracles,
            meter: Meter::default(),
            deadline: campaign.deadline(),
            pauses_at: None,
            has_failed: false,
            resumes_at: 0,
            skipper,
        }
    }
}

impl Observer for Watcher<'_> {
    fn skips(&mut self, step: usize, check: &Check) -> bool {
        step < self.resumes_at || self.skipper.skips(step, check)
    }

    fn sending(&mut self, statement: &Statement) {
        self.meter.statements += 1;
        self.output.sending(statement);
    }

    fn finished(&mut self, index: usize, outcome: &Outcome, alarms: &[Alarm]) -> bool {
        if index < self.resumes_at {
            self.meter = Meter::default();
            return true;
        }
        let step = &self.case.steps[index];
        lock(self.tally).add(step, outcome, alarms.len(), &mut self.meter);
        self.oracles.extend(check_of(step).map(|check| check.oracle.as_str()));
        self.skipper.finished(index, outcome, alarms);
        self.has_failed |= !alarms.is_empty();
        let pauses =
            self.pauses_at.take_if(|at| self.has_failed && *at <= Instant::now()).is_some();
        if pauses {
            self.resumes_at = index + 1;
        }
        !pauses && !is_past(self.deadline)
    }
}
