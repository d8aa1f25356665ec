//! One worker: takes an iteration, logs it, runs it, and hands its failures to the triage.

use std::sync::{Arc, Mutex};

use anyhow::anyhow;
use gdbfuzz_case::{Activity, Case, CaseFile, Header};
use gdbfuzz_findings::Skipper;
use gdbfuzz_findings::text::clip;
use gdbfuzz_replay::{Alarm, Executor, LogEntry, Lost, Policy, Record, Run, Suspect};
use itertools::Itertools;

use super::progress::Progress;
use super::pupil::Pupil;
use super::watcher::Watcher;
use super::{Begun, Campaign, MOST_FINDINGS};
use crate::gate::Gate;
use crate::ledger::{FailureId, State};
use crate::lock;
use crate::plan::Plan;
use crate::steering::{Harvest, Steering};
use crate::supply::Archive;
use crate::triage::{Met, Move, Scheduler, Triage};

struct Worker<'a, 'c> {
    campaign: &'a Campaign<'c>,
    gate: &'a Gate<'c>,
    pupil: Pupil<'a, 'c>,
    triage: Triage<'a>,
    steering: &'a Mutex<Steering>,
    /// What the iteration in hand has brought and cost.
    harvest: Harvest,
}

impl Campaign<'_> {
    /// `number` is kept at the iteration in hand, for the message after a panic.
    pub(super) fn work(&self, number: &mut u64) -> anyhow::Result<()> {
        let Some(mut executor) = self.session.start(&self.targets_to_start())? else {
            return Ok(());
        };
        let mut baseline = lock(&self.gate_plan).start_baseline(self.session)?;
        let Begun { plan, gate, steering, deadline, .. } =
            self.begin(&mut executor, baseline.as_mut())?;
        let pupil = Pupil::new(self, plan.clone());
        let triage = gate.triage(baseline);
        let mut worker =
            Worker { campaign: self, gate, pupil, triage, steering, harvest: Harvest::default() };
        worker.triage.scheduler = Scheduler::until(*deadline);
        self.check(worker.fuzz(&mut executor, number));
        worker.abandon();
        for met in worker.triage.logged_at_exit(executor.stop()) {
            worker.announce(&met);
        }
        Ok(())
    }
}

impl Worker<'_, '_> {
    fn fuzz(&mut self, executor: &mut Executor, number: &mut u64) -> anyhow::Result<()> {
        for suspect in self.gate.take_changed() {
            self.triage.enter(self.gate.findings.header(), suspect);
            self.examine(executor)?;
            self.abandon();
        }
        while !executor.is_stopped() {
            let inherited = lock(&self.gate.ledger).take_inherited();
            if let Some((iteration, failures)) = inherited {
                *number = iteration;
                self.reproduce(executor, iteration, failures);
                self.examine(executor)?;
            } else if let Some(start) = self.next_iteration() {
                (*number, self.harvest) = (start.0, Harvest::default());
                self.iterate(executor, start)?;
                self.examine(executor)?;
                self.learn(start.0);
            } else {
                break;
            }
            self.gate.findings.check_disk()?;
        }
        Ok(())
    }

    /// For a server, the iterations that each worker will take next are made meanwhile. An engine that
    /// is built in has a core to itself only by `--jobs`.
    fn next_iteration(&self) -> Option<(u64, usize)> {
        let Campaign { progress, settings, targets, supply, .. } = self.campaign;
        if self.campaign.is_out_of_time() {
            return None;
        }
        let (mut progress, last) = (lock(progress), settings.iterations);
        if progress.waiting(last) == 0 {
            self.choose(&mut progress);
        }
        let start = progress.next(last)?;
        if !targets.main.is_built_in()
            && progress.waiting(last) < settings.jobs.into()
            && let Some(number) = self.choose(&mut progress)
        {
            supply.order(targets, &self.pupil.plan, number);
        }
        Some(start)
    }

    fn choose(&self, progress: &mut Progress) -> Option<u64> {
        let (Campaign { shard, settings, .. }, plan) = (self.campaign, &self.pupil.plan);
        let mut steering = lock(self.steering);
        let window = if settings.steers() { steering.next_window() } else { 1 };
        progress.choose(*shard, settings.iterations, window, |numbers| match numbers {
            [_] => 0,
            _ => steering.choose(&plan.tester.ingredients(&plan.aim, numbers)),
        })
    }

    fn learn(&mut self, number: u64) {
        let Plan { tester, aim, .. } = &self.pupil.plan;
        for recipe in tester.ingredients(aim, &[number]) {
            lock(self.steering).learn(&recipe, std::mem::take(&mut self.harvest));
        }
    }

    /// `start` is an iteration, and how many of its steps are already counted.
    fn iterate(
        &mut self,
        executor: &mut Executor,
        start @ (number, _): (u64, usize),
    ) -> anyhow::Result<()> {
        let (campaign, gate) = (self.campaign, self.gate);
        let (file, text) = campaign.supply.take(&campaign.targets, &self.pupil.plan, number);
        let (header, case) = only_case(file);
        let engine = campaign.targets.main.engine_name();
        let entry = Activity::Logging
            .time(|| lock(&campaign.log).begin(engine, campaign.seed, number, &text))?;

        let mut watcher = Watcher::new(campaign, &gate.ledger, self.steering, start, &case);
        let mut steps = self.triage.scheduler.for_iteration(&case, Skipper::new(&gate.findings));
        let mut run =
            Run::begin(executor, &case, Policy { shares_answers: true, ..Policy::default() });
        loop {
            match Activity::Judging.time(|| steps.next(&mut run)) {
                Move::Send => run.send(&mut watcher),
                Move::Skip => run.skip(&mut watcher),
                Move::Examine => {
                    let failures = std::mem::take(&mut watcher.failures);
                    self.hand_over(&header, &case, run.record(), failures);
                    run.lend(|executor| self.examine(executor))?;
                    watcher.restart_clock();
                }
                Move::End => break,
            }
        }
        let (record, lost) = ended(run);
        self.harvest.join(watcher.harvest);
        if let Some(trace) = &campaign.trace {
            lock(trace).runs.push((number, watcher.requests));
        }
        let mut progress = lock(&campaign.progress);
        progress.tally.restarts += record.restarts;
        if record.outcomes.len() == case.steps.len() {
            progress.finish(number, campaign.shard);
        }
        drop(progress);

        let logged = self.log(entry, &text, &record, lost);
        // Neither a lost engine nor a full disk loses the failures before it.
        self.hand_over(&header, &case, &record, watcher.failures);
        if logged.is_err() {
            self.examine(executor)?;
        }
        logged
    }

    /// Logs what came back, and ends the run if the engine was lost.
    fn log(
        &self,
        entry: LogEntry,
        text: &str,
        record: &Record,
        lost: Option<Box<Lost>>,
    ) -> anyhow::Result<()> {
        let has_failed = !record.alarms.is_empty() || lost.is_some();
        let saved = Activity::Logging.time(|| {
            let mut log = lock(&self.campaign.log);
            let mut saved = log.case_path(&entry);
            if has_failed {
                saved = log.offer_for_replay(text)?.unwrap_or(saved);
                *lock(&self.campaign.newest_failure) = Some(saved.clone());
            }
            log.finish(entry, record, has_failed)?;
            anyhow::Ok(saved)
        });
        if let Some(lost) = lost {
            let mut message = lost.to_string();
            if let Some(statement) = &lost.statement {
                message += &format!("\nIn flight was: {}", clip(statement, 600));
            }
            if let Ok(path) = &saved {
                message += &format!("\nThe iteration is saved as {}", path.display());
            }
            self.campaign.fail(anyhow!(message));
        }
        saved.map(drop)
    }

    /// Sends again the checks whose failures an earlier process left, and counts nothing.
    fn reproduce(
        &mut self,
        executor: &mut Executor,
        number: u64,
        mut inherited: Vec<(usize, FailureId)>,
    ) {
        let Campaign { targets, log, .. } = self.campaign;
        let (header, case) =
            only_case(Archive { targets, plan: &self.pupil.plan, log }.as_it_ran(number));
        let steps = inherited.iter().map(|(step, _)| *step).collect_vec();
        let mut run = Run::begin(executor, &case, Policy::default());
        while let Some(step) = run.next_step().filter(|step| Some(step) <= steps.iter().max()) {
            if steps.contains(&step) { run.send(&mut ()) } else { run.skip(&mut ()) }
        }
        let (record, lost) = ended(run);
        if let Some(lost) = lost {
            self.campaign.fail(lost.into());
        }
        // A run that was cut short says nothing of the steps that it did not reach.
        let reached = if executor.is_stopped() { record.outcomes.len() } else { usize::MAX };
        inherited.retain(|(step, _)| *step < reached);
        let (mut ledger, mut failures) = (lock(&self.gate.ledger), Vec::new());
        for alarm in record.alarms.iter().filter(|it| it.step < reached && steps.contains(&it.step))
        {
            let id = match inherited.iter().position(|(step, _)| *step == alarm.step) {
                Some(at) => inherited.swap_remove(at).1,
                None => ledger.enter(Some((number, alarm.step))),
            };
            failures.push((id, alarm.clone()));
        }
        for (_, id) in inherited {
            ledger.decide(id, State::Vanished);
        }
        drop(ledger);
        self.hand_over(&header, &case, &record, failures);
    }

    fn hand_over(
        &mut self,
        header: &Header,
        case: &Arc<Case>,
        record: &Record,
        failures: Vec<(FailureId, Alarm)>,
    ) {
        let outcomes = Arc::from(&record.outcomes[..]);
        let suspect = |(id, alarm)| {
            (id, Suspect { case: case.clone(), outcomes: Arc::clone(&outcomes), alarm })
        };
        let suspects = failures.into_iter().map(suspect).collect();
        self.pupil.sift((header, case, record), suspects, &mut self.triage);
    }

    fn examine(&mut self, executor: &mut Executor) -> anyhow::Result<()> {
        Activity::Reducing
            .time(|| self.pupil.study(executor, &mut self.triage, &self.gate.ledger))?;
        loop {
            let charge = &mut |step: &_, time| self.harvest.add_examination(step, time);
            let Some(met) = self.triage.next_finding(executor, charge)? else { return Ok(()) };
            self.announce(&met);
            if met.finding.is_new() && lock(self.steering).meet(&met.finding.id) {
                self.harvest.add_finding(&met.step);
            }
        }
    }

    fn abandon(&mut self) {
        self.pupil.abandon(&self.gate.ledger);
        for met in self.triage.abandon() {
            self.announce(&met);
        }
    }

    fn announce(&self, met: &Met) {
        let (campaign, gate) = (self.campaign, self.gate);
        lock(&campaign.progress).tally.add_finding(&met.step);
        // The record goes first, so that no finding which was shown is missing after a kill.
        let written = campaign.write_record();
        gate.announce(met);
        campaign.check(gate.findings.check_disk().map_err(Into::into).and(written));
        let is_full = lock(&campaign.progress).tally.total.findings >= MOST_FINDINGS;
        if is_full || (campaign.settings.fail_fast && gate.is_failed_by(&met.finding)) {
            campaign.session.stop.cancel();
        }
    }
}

fn only_case(CaseFile { header, cases }: CaseFile) -> (Header, Arc<Case>) {
    (header, Arc::new(cases.into_iter().next().unwrap_or_default()))
}

fn ended(run: Run) -> (Record, Option<Box<Lost>>) {
    match run.finish() {
        Ok(record) => (record, None),
        Err(lost) => (lost.record.clone(), Some(lost)),
    }
}
