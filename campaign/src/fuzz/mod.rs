//! A fuzzing run: workers take iterations in turn until the run is over.

mod begin;
mod folder;
mod gaps;
mod learning;
mod progress;
mod pupil;
mod record;
mod resume;
mod settings;
mod summary;
mod tally;
mod trace;
mod watcher;
mod worker;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use anyhow::anyhow;
use gdbfuzz_findings::run::{Run, Shard};
use gdbfuzz_replay::IterationLog;

use crate::event::Event;
use crate::exit::{self, Exit};
use crate::gate::{Gate, GatePlan};
use crate::plan::Plan;
use crate::session::Session;
use crate::steering::Steering;
use crate::supply::Supply;
use crate::targets::Targets;
use crate::{STACK_BYTES, diagnostics, lock};
use folder::OutputFolder;
use learning::Learning;
use progress::Progress;
use record::Refresh;
use resume::{SavedFindings, Start};

pub use crate::supply::iteration_file;
pub use settings::Settings;
pub use tally::{Meter, Tally};
pub(crate) use trace::Trace;

const TICK: Duration = Duration::from_millis(100);
/// Without a terminal, progress lines come this far apart at first, and then ever further.
const FIRST_PROGRESS_GAP: Duration = Duration::from_secs(5);
const LONGEST_PROGRESS_GAP: Duration = Duration::from_secs(60);
/// How long after a signal the run ends without the workers that are still at their servers.
const WAIT_FOR_WORKERS: Duration = Duration::from_secs(5);
/// A worker that is still busy this long after the run's end is stuck in gdbfuzz itself.
const STUCK_AFTER: Duration = Duration::from_secs(300);
/// Findings are kept in memory and never pruned from the disk, so a run ends at this many.
const MOST_FINDINGS: u64 = 1_000;

pub(crate) struct Campaign<'a> {
    settings: &'a Settings,
    session: &'a Session,
    targets: Targets,
    seed: u64,
    shard: Shard,
    /// The fuzzing time and the findings of the run that this one resumes.
    earlier_time: Duration,
    earlier_findings: Option<SavedFindings>,
    /// Set by the first worker whose engine is up. Installs and start-up are not fuzzing time.
    begun: OnceLock<Begun<'a>>,
    /// It is locked before all the others.
    learning: Mutex<Option<Learning>>,
    supply: Supply,
    trace: Option<Mutex<Trace>>,
    folder: OutputFolder,
    log: Mutex<IterationLog>,
    /// Where the newest failing iteration can be replayed from.
    newest_failure: Mutex<Option<PathBuf>>,
    /// The order of locking is `run`, then `progress`, then the gate's ledger.
    run: Mutex<Run>,
    progress: Mutex<Progress>,
    /// The first thing that kept the run from going on.
    error: Mutex<Option<anyhow::Error>>,
    /// Locked by the worker that begins, while the others wait for it.
    gate_plan: Mutex<GatePlan<'a>>,
}

struct Begun<'a> {
    plan: Plan,
    gate: Gate<'a>,
    /// It is locked last of all.
    steering: Mutex<Steering>,
    at: Instant,
    deadline: Option<Instant>,
}

/// Fuzzes until the run is over or is stopped.
pub fn run(session: &Session, mut settings: Settings) -> anyhow::Result<Exit> {
    Campaign::open(&mut settings, session)?.run()
}

/// How long past --duration the failures in hand may still be examined.
fn grace(duration: Duration) -> Duration {
    (duration / 5).clamp(Duration::from_secs(15), Duration::from_secs(60))
}

impl<'a> Campaign<'a> {
    /// With `--resume`, the settings that were left out are filled in from the record.
    pub fn open(settings: &'a mut Settings, session: &'a Session) -> anyhow::Result<Campaign<'a>> {
        session.end_soon_after_a_signal()?;
        let Start { targets, run, earlier } = Start::of(settings)?;
        let settings = &*settings;
        let gate_plan = GatePlan::new(&settings.policy, settings.output_dir(), &targets)?;
        let (output_dir, budget) = (settings.output_dir(), settings.log_budget);
        let log = IterationLog::open(output_dir, budget)?;
        let folder = OutputFolder::claim(output_dir, &run)?;
        diagnostics::keep(output_dir, budget)?;
        let (progress, earlier_findings) = earlier.map(|it| (it.progress, it.findings)).unzip();
        let shard = run.shard.unwrap_or(Shard { index: 1, count: 1 });
        Ok(Campaign {
            settings,
            session,
            targets,
            seed: run.seed,
            shard,
            earlier_time: Duration::try_from_secs_f64(run.total.seconds).unwrap_or_default(),
            earlier_findings,
            begun: OnceLock::new(),
            learning: Mutex::default(),
            supply: Supply::default(),
            trace: None,
            folder,
            log: Mutex::new(log),
            newest_failure: Mutex::default(),
            run: Mutex::new(run),
            progress: Mutex::new(progress.unwrap_or_default().resumed(shard, settings.steers())),
            error: Mutex::default(),
            gate_plan: Mutex::new(gate_plan),
        })
    }

    pub fn keep_trace(&mut self) {
        self.trace = Some(Mutex::default());
    }

    pub fn into_trace(self) -> (Targets, Run, Trace) {
        let trace = self.trace.map(|trace| std::mem::take(&mut *lock(&trace)));
        let run = lock(&self.run).clone();
        (self.targets, run, trace.unwrap_or_default())
    }

    pub fn run(&self) -> anyhow::Result<Exit> {
        self.keep_to_budget();
        // The reports of an earlier run must not pass for this one's.
        if self.earlier_findings.is_none() {
            self.write_reports()?;
        }
        self.check(self.prepare_dialect());
        thread::scope(|scope| {
            let spawn = |_| {
                let worker = thread::Builder::new().stack_size(STACK_BYTES);
                let worker = worker.spawn_scoped(scope, || self.work_or_stop_all());
                worker.map_err(|error| self.fail(error.into())).ok()
            };
            let workers = Vec::from_iter((0..self.settings.jobs).map_while(spawn));
            self.watch(&workers);
            self.session.output.end_status();
            let ended = self.summarise();
            if !workers.iter().all(ScopedJoinHandle::is_finished) {
                // The watchdogs end their servers.
                std::process::exit(ended.unwrap_or_else(|error| exit::report(&error)) as i32);
            }
            ended
        })
    }

    fn work_or_stop_all(&self) {
        let mut iteration = 0;
        let work = catch_unwind(AssertUnwindSafe(|| self.work(&mut iteration)));
        let seed = self.seed;
        self.check(work.unwrap_or_else(|_| {
            Err(anyhow!("gdbfuzz itself failed, in iteration {iteration} of seed {seed}"))
        }));
    }

    fn check(&self, outcome: anyhow::Result<()>) {
        outcome.unwrap_or_else(|error| self.fail(error));
    }

    fn fail(&self, error: anyhow::Error) {
        lock(&self.error).get_or_insert(error);
        self.session.stop.cancel();
    }

    /// Keeps the time and the record, and shows the progress, until every worker has ended.
    fn watch<T>(&self, workers: &[ScopedJoinHandle<T>]) {
        let (output, stop) = (&self.session.output, &self.session.stop);
        let (mut next_line, mut refresh) = (FIRST_PROGRESS_GAP, Refresh::default());
        while !workers.iter().all(ScopedJoinHandle::is_finished)
            && self.session.time_since_signal().is_none_or(|time| time < WAIT_FOR_WORKERS)
        {
            thread::sleep(TICK);
            let Some(Begun { at, deadline, .. }) = self.begun.get() else { continue };
            let end =
                deadline.zip(self.settings.duration).map(|(end, duration)| end + grace(duration));
            if end.is_some_and(|end| end <= Instant::now()) {
                stop.cancel();
            }
            if end.is_some_and(|end| end + STUCK_AFTER <= Instant::now()) {
                let seed = self.seed;
                self.fail(anyhow!("gdbfuzz itself is stuck, in the last iteration of seed {seed}"));
                return;
            }
            if stop.is_cancelled() {
                continue;
            }
            self.check(self.refresh_if_due(&mut refresh));
            let (line, totals) = {
                let tally = &lock(&self.progress).tally;
                (tally.status_line(self.elapsed()), tally.totals(self.elapsed()))
            };
            if output.has_status_line() {
                output.set_status(line);
            } else if at.elapsed() >= next_line {
                next_line += next_line.min(LONGEST_PROGRESS_GAP);
                output.report(&Event::Progress(totals), &line);
            }
        }
    }

    fn is_out_of_time(&self) -> bool {
        self.begun.get().and_then(|begun| begun.deadline).is_some_and(|end| end <= Instant::now())
    }

    fn elapsed(&self) -> Duration {
        self.earlier_time + self.begun.get().map_or(Duration::ZERO, |begun| begun.at.elapsed())
    }
}
