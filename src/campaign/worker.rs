//! One worker: generates an iteration, logs it, runs it, and hands its alarms to the triage.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::time::Instant;

use anyhow::anyhow;
use gdbfuzz_case::{Case, Statement};
use gdbfuzz_oracles::Plan;
use gdbfuzz_replay::{Alarm, Executor, Observer, Outcome};
use itertools::Itertools;
use serde_json::json;

use super::triage::Iteration;
use super::{Campaign, Meter, iteration_file, lock};
use crate::evidence::check_of;
use crate::output::clip;
use crate::session::dialects_of;

impl Campaign<'_> {
    /// `number` is kept at the iteration in hand.
    pub(super) fn work(&self, number: &mut u64) -> anyhow::Result<()> {
        let Some(mut executor) = self.session.start(&self.targets, &self.args.engine)? else {
            return Ok(());
        };
        let plan = self.args.aim.plan(dialects_of(&executor), self.seed)?;
        let (plan, _) = self.begun.get_or_init(|| {
            self.announce(&plan);
            (plan, Instant::now())
        });
        while !executor.is_stopped() {
            *number = self.next_iteration.fetch_add(1, Ordering::Relaxed);
            if self.args.iterations.is_some_and(|last| *number > last) {
                break;
            }
            self.iterate(&mut executor, plan, *number)?;
        }
        self.triage_faults_at_exit(executor.stop());
        Ok(())
    }

    fn announce(&self, plan: &Plan) {
        let oracles = plan.oracles.iter().map(|oracle| oracle.name).collect_vec();
        let (seed, folder) = (self.seed, self.args.output_dir.display().to_string());
        let is_endless = self.args.duration.is_none() && self.args.iterations.is_none();
        let text = format!(
            "Oracles: {}\nFuzzing with seed {seed}{}. The iterations are logged in {folder}.",
            oracles.join(", "),
            if is_endless { " until Ctrl-C" } else { "" },
        );
        // A seed is a string, as many JSON readers round 64-bit numbers.
        let fields = json!({"Seed": seed.to_string(), "Oracles": oracles, "OutputDir": folder});
        self.session.output.report("plan", fields, &text);
    }

    fn iterate(&self, executor: &mut Executor, plan: &Plan, number: u64) -> anyhow::Result<()> {
        let file = iteration_file(&self.targets, plan, number);
        let (case, text) = (&file.cases[0], file.to_string());
        let engine = self.targets.main.engine_name();
        let entry = lock(&self.log).begin(engine, self.seed, number, &text)?;

        let mut watcher = Watcher::new(self, case);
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
        self.triage(executor, &Iteration { number, file: &file, path: &path }, &record.alarms)
    }
}

/// Counts each step as it ends, so that the status line moves within an iteration.
struct Watcher<'a> {
    campaign: &'a Campaign<'a>,
    case: &'a Case,
    oracles: BTreeSet<&'a str>,
    meter: Meter,
}

impl<'a> Watcher<'a> {
    fn new(campaign: &'a Campaign<'a>, case: &'a Case) -> Watcher<'a> {
        let oracles = BTreeSet::new();
        Watcher { campaign, case, oracles, meter: Meter::default() }
    }
}

impl Observer for Watcher<'_> {
    fn sending(&mut self, statement: &Statement) {
        self.meter.statements += 1;
        self.campaign.session.output.sending(statement);
    }

    fn finished(&mut self, index: usize, outcome: &Outcome, alarms: &[Alarm]) -> bool {
        let step = &self.case.steps[index];
        lock(&self.campaign.tally).add(step, outcome, alarms.len(), &mut self.meter);
        self.oracles.extend(check_of(step).map(|check| check.oracle.as_str()));
        true
    }
}
