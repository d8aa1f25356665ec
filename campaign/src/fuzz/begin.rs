//! What a run does once, when its first engine is up.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Instant;

use gdbfuzz_findings::text::count;
use gdbfuzz_language::Aim;
use gdbfuzz_replay::Executor;
use itertools::Itertools;

use super::resume::adopt_plan;
use super::{Begun, Campaign, learning};
use crate::event::Event;
use crate::ledger::{Ledger, Totals};
use crate::plan::Plan;
use crate::session::tester_of;
use crate::steering::{self, Steering};
use crate::{departures, lock};

impl<'a> Campaign<'a> {
    /// The first worker whose engine is up fixes the plan, replays the known issues and reports
    /// the departures.
    pub(super) fn begin(
        &self,
        executor: &mut Executor,
        baseline: Option<&mut Executor>,
    ) -> anyhow::Result<&Begun<'a>> {
        let gate_plan = lock(&self.gate_plan);
        if let Some(begun) = self.begun.get() {
            return Ok(begun);
        }
        let mut plan =
            self.settings.selection.plan_for(&self.targets, tester_of(executor)?, self.seed)?;
        adopt_plan(&mut lock(&self.run), &self.targets, &plan)?;
        // An iteration's bytes depend on these too.
        plan.aim.without.extend(departures::absent(executor));
        let gate = gate_plan.open(self.session, &self.targets, executor)?;
        if let Some(saved) = &self.earlier_findings {
            let attributed = gate.findings.restore(&saved.findings)?;
            let progress = lock(&self.progress);
            // A failure that was in no iteration is met again, if it is still there.
            let totals = Totals { failures: progress.tally.total.failures, ..saved.totals };
            *lock(&gate.ledger) =
                Ledger::resumed(totals, attributed, &progress.unfinished_failures);
        }
        let departures = gate.report_departures(&self.targets, executor, baseline)?;
        let returned = if self.earlier_findings.is_none() { gate.returned } else { 0 };
        lock(&self.progress).tally.total.findings += departures + returned;
        lock(&self.progress).tally.expect(&plan);
        self.announce(&plan);
        let steering = Mutex::new(self.read_steering(&plan));
        let at = Instant::now();
        let deadline = self.settings.duration.map(|all| at + all.saturating_sub(self.earlier_time));
        Ok(self.begun.get_or_init(|| Begun { plan, gate, steering, at, deadline }))
    }

    pub(super) fn steering_path(&self, plan: &Plan) -> PathBuf {
        let (family, name) = (learning::family(&self.targets.main), plan.tester.dialect_name());
        steering::path(
            self.settings.output_dir(),
            if name.starts_with(&family) { &family } else { name },
        )
    }

    /// No verdict rests on what was learned, so a run goes on without it.
    fn read_steering(&self, plan: &Plan) -> Steering {
        let path = self.steering_path(plan);
        Steering::read(&path).unwrap_or_else(|error| {
            eprintln!("Steering starts afresh, as {} cannot be read: {error}", path.display());
            Steering::default()
        })
    }

    fn announce(&self, plan: &Plan) {
        let output = &self.session.output;
        if !self.settings.selection.corpus.is_empty() {
            output.report(&Event::Corpus(&plan.corpus), &plan.corpus.text(output.is_verbose()));
        }
        let Aim { oracles, focus, .. } = &plan.aim;
        let (seed, folder) = (self.seed, self.settings.output_dir().display().to_string());
        let are_all =
            oracles.len() == plan.tester.oracles().iter().filter(|oracle| oracle.fits).count();
        let focus_line = format!("Focus:   {}\n", focus.join(", "));
        let is_endless = self.settings.duration.is_none() && self.settings.iterations.is_none();
        let shard = (self.shard.count > 1).then(|| self.shard.to_string());
        let done = self.earlier_findings.as_ref().map(|_| lock(&self.progress).done.count());
        let text = format!(
            "Oracles: {}\n{}{} with seed {seed}{}{}. The iterations are logged in {folder}.",
            if are_all { format!("all {}", oracles.len()) } else { oracles.join(", ") },
            if focus.is_empty() { "" } else { &focus_line },
            done.map_or("Fuzzing".into(), |done| format!(
                "Resuming after {},",
                count(done, "iteration")
            )),
            shard.iter().map(|shard| format!(", shard {shard}")).join(""),
            if is_endless { " until Ctrl-C" } else { "" },
        );
        let (seed, output_dir) = (seed.to_string(), &folder);
        let event = Event::Plan { seed, oracles, focus, output_dir, shard, resumed_after: done };
        output.report(&event, &text);
    }
}
