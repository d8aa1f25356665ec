//! One worker: generates an iteration, logs it, runs it, and hands its alarms to the triage.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::time::Instant;

use anyhow::anyhow;
use gdbfuzz_case::{Case, Check, Statement, Step};
use gdbfuzz_findings::{Finding, Skipper, Triage};
use gdbfuzz_oracles::Plan;
use gdbfuzz_replay::{Alarm, Executor, Observer, Outcome, Suspect};
use itertools::Itertools;
use serde_json::json;

use super::{Begun, Campaign, Meter, Tally, iteration_file, lock};
use crate::evidence::check_of;
use crate::output::{Output, clip};
use crate::session::dialects_of;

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
        let mut triage = Triage::new(&gate.findings, baseline, &announce);
        let mut fuzz = || {
            while !executor.is_stopped() {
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
        let plan = self.args.aim.plan(dialects_of(executor), self.seed)?;
        let mut gate = gate_plan.open(self.session, &self.targets, executor)?;
        gate.observe_departures(executor)?;
        self.announce(&plan);
        Ok(self.begun.get_or_init(|| Begun { plan, gate, at: Instant::now() }))
    }

    fn announce(&self, plan: &Plan) {
        let oracles = plan.oracles.iter().map(|oracle| oracle.name).collect_vec();
        let (seed, folder) = (self.seed, self.args.output_dir.display().to_string());
        let focus = plan.focus.iter().map(ToString::to_string).collect_vec();
        let focus_line = format!("Focus:   {}\n", focus.join(", "));
        let is_endless = self.args.duration.is_none() && self.args.iterations.is_none();
        let text = format!(
            "Oracles: {}\n{}Fuzzing with seed {seed}{}. The iterations are logged in {folder}.",
            oracles.join(", "),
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
        let (record, lost) = match executor.run_with(case, &mut watcher) {
            Ok(record) => (record, None),
            Err(lost) => (lost.record.clone(), Some(lost)),
        };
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
        Ok(triage.take(executor, &file.header, Suspect::all_in(case.clone(), record))?)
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
            skipper,
        }
    }
}

impl Observer for Watcher<'_> {
    fn skips(&mut self, step: usize, check: &Check) -> bool {
        self.skipper.skips(step, check)
    }

    fn sending(&mut self, statement: &Statement) {
        self.meter.statements += 1;
        self.output.sending(statement);
    }

    fn finished(&mut self, index: usize, outcome: &Outcome, alarms: &[Alarm]) -> bool {
        let step = &self.case.steps[index];
        lock(self.tally).add(step, outcome, alarms.len(), &mut self.meter);
        self.oracles.extend(check_of(step).map(|check| check.oracle.as_str()));
        self.skipper.finished(index, outcome, alarms)
    }
}
