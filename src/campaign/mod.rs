//! A fuzzing run: workers take iterations in turn until the run is over.

mod summary;
mod tally;
mod worker;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use anyhow::anyhow;
use gdbfuzz_case::CaseFile;
use gdbfuzz_replay::IterationLog;

pub use tally::{Meter, Tally};

use crate::STACK_BYTES;
use crate::args::{FuzzArgs, Plan};
use crate::exit::Exit;
use crate::gate::{Gate, GatePlan};
use crate::session::{Session, Targets};

const TICK: Duration = Duration::from_millis(100);
/// Without a terminal, progress lines come this far apart at first, and then ever further.
const FIRST_PROGRESS_GAP: Duration = Duration::from_secs(5);
const LONGEST_PROGRESS_GAP: Duration = Duration::from_secs(60);

pub struct Campaign<'a> {
    args: &'a FuzzArgs,
    session: &'a Session,
    targets: Targets,
    seed: u64,
    /// Set by the first worker whose engine is up. Installs and start-up are not fuzzing time.
    begun: OnceLock<Begun<'a>>,
    next_iteration: AtomicU64,
    log: Mutex<IterationLog>,
    /// Where the newest failing iteration can be replayed from.
    newest_failure: Mutex<Option<PathBuf>>,
    tally: Mutex<Tally>,
    /// Locked by the worker that begins, while the others wait for it.
    gate_plan: Mutex<GatePlan<'a>>,
}

struct Begun<'a> {
    plan: Plan,
    gate: Gate<'a>,
    at: Instant,
}

/// How long past --duration the last reductions may go on.
fn grace(duration: Duration) -> Duration {
    (duration / 50).clamp(Duration::from_secs(3), Duration::from_secs(60))
}

pub fn iteration_file(targets: &Targets, plan: &Plan, number: u64) -> CaseFile {
    CaseFile {
        header: targets.header(plan, number),
        cases: vec![plan.tester.iteration(&plan.aim, number)],
    }
}

/// A worker that panics ends the run, and the summary is still worth writing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Campaign<'a> {
    pub fn new(
        args: &'a FuzzArgs,
        session: &'a Session,
        targets: Targets,
        seed: u64,
        log: IterationLog,
        gate_plan: GatePlan<'a>,
    ) -> Campaign<'a> {
        Campaign {
            args,
            session,
            targets,
            seed,
            begun: OnceLock::new(),
            next_iteration: AtomicU64::new(1),
            log: Mutex::new(log),
            newest_failure: Mutex::default(),
            tally: Mutex::default(),
            gate_plan: Mutex::new(gate_plan),
        }
    }

    pub fn run(&self) -> anyhow::Result<Exit> {
        let ended = thread::scope(|scope| {
            let spawn = |_| {
                let worker = thread::Builder::new().stack_size(STACK_BYTES);
                worker.spawn_scoped(scope, || self.work_or_stop_all())
            };
            let workers: Result<Vec<_>, _> = (0..self.args.jobs).map(spawn).collect();
            let workers = workers.inspect_err(|_| self.session.stop.cancel())?;
            self.watch(&workers);
            workers.into_iter().try_for_each(|worker| worker.join().unwrap_or(Ok(())))
        });
        self.session.output.end_status();
        let exit = self.summarise(ended.as_ref().err());
        ended.and(exit)
    }

    fn work_or_stop_all(&self) -> anyhow::Result<()> {
        let mut iteration = 0;
        let work = catch_unwind(AssertUnwindSafe(|| self.work(&mut iteration)));
        let seed = self.seed;
        work.unwrap_or_else(|_| {
            Err(anyhow!("gdbfuzz itself failed, in iteration {iteration} of seed {seed}"))
        })
        .inspect_err(|_| self.session.stop.cancel())
    }

    /// Keeps the time and shows the progress until every worker has ended.
    fn watch<T>(&self, workers: &[ScopedJoinHandle<T>]) {
        let output = &self.session.output;
        let mut next_line = FIRST_PROGRESS_GAP;
        while !workers.iter().all(ScopedJoinHandle::is_finished) {
            thread::sleep(TICK);
            let Some(elapsed) = self.elapsed() else { continue };
            if self.args.duration.is_some_and(|duration| elapsed >= duration + grace(duration)) {
                self.session.stop.cancel();
            }
            if output.has_status_line() {
                let line = lock(&self.tally).status_line(elapsed);
                output.set_status(line);
            } else if elapsed >= next_line && !self.session.stop.is_cancelled() {
                next_line += next_line.min(LONGEST_PROGRESS_GAP);
                let tally = lock(&self.tally);
                output.report("progress", tally.fields(elapsed), &tally.status_line(elapsed));
            }
        }
    }

    fn deadline(&self) -> Option<Instant> {
        Some(self.begun.get()?.at + self.args.duration?)
    }

    fn elapsed(&self) -> Option<Duration> {
        self.begun.get().map(|begun| begun.at.elapsed())
    }
}
