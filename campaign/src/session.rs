//! What every command that runs an engine needs: its output, a way to be stopped, and executors.

use std::sync::{Arc, Once, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Context;
use gdbfuzz_case::Side;
use gdbfuzz_connectors::Crash;
use gdbfuzz_experiments::Runner;
use gdbfuzz_language::Language;
use gdbfuzz_replay::{CancellationToken, Executor, Referee, Settings};
use tokio::signal::unix::{SignalKind, signal};

use crate::event::{self, Build, Event};
use crate::exit::{Exit, Usage};
use crate::output::{Format, Output};
use crate::targets::Targets;
use crate::{departures, evidence, languages};

/// A container is killed ten seconds after it is told to stop.
const LAST_MOMENT: Duration = Duration::from_millis(9500);

pub struct Session {
    pub output: Output,
    /// It is cancelled with `interruption`, or by the command itself.
    pub stop: CancellationToken,
    /// It is cancelled by Ctrl-C, SIGTERM or a closed standard output.
    interruption: CancellationToken,
    signalled: Arc<OnceLock<Instant>>,
    announced: Once,
}

/// The tester for the dialects that the running engines turned out to have.
pub fn tester_of(executor: &Executor) -> Result<Arc<dyn Language>, Usage> {
    let dialects = executor.dialects();
    languages::tester(dialects[0].clone(), dialects.get(1).cloned())
}

impl Session {
    pub fn begin(format: Format, verbose: bool) -> anyhow::Result<Session> {
        let interruption = CancellationToken::new();
        let signalled = Arc::<OnceLock<_>>::default();
        cancel_on_signal(interruption.clone(), signalled.clone())
            .context("cannot listen for signals")?;
        Ok(Session {
            output: Output::new(format, verbose, interruption.clone()),
            stop: interruption.child_token(),
            interruption,
            signalled,
            announced: Once::new(),
        })
    }

    /// Takes back a stop that the command itself asked for.
    pub fn go_on(&mut self) {
        self.stop = self.interruption.child_token();
    }

    pub fn time_since_signal(&self) -> Option<Duration> {
        self.signalled.get().map(Instant::elapsed)
    }

    /// Ends the process soon after a signal even if it is stuck, as on an output that nobody reads.
    pub fn end_soon_after_a_signal(&self) -> std::io::Result<()> {
        let signalled = self.signalled.clone();
        let end = move || {
            signalled.wait();
            thread::sleep(LAST_MOMENT);
            std::process::exit(Exit::Incomplete as i32)
        };
        thread::Builder::new().spawn(end).map(drop)
    }

    /// Starts the engines, and says what they are the first time. `None` if stopped before that.
    pub fn start(&self, targets: &Targets) -> anyhow::Result<Option<Executor>> {
        let executor = self.start_quietly(targets)?;
        if let Some(executor) = &executor {
            self.announced.call_once(|| self.announce(targets, executor));
        }
        Ok(executor)
    }

    pub fn settings_for(&self, targets: &Targets) -> Settings {
        Settings { timeout: targets.timeout(), stop: self.stop.clone() }
    }

    pub fn start_quietly(&self, targets: &Targets) -> anyhow::Result<Option<Executor>> {
        let Targets { main, against, .. } = targets;
        let Some(mut executor) =
            Executor::start(main, against.as_ref(), self.settings_for(targets))?
        else {
            return Ok(None);
        };
        let mut referees = Vec::new();
        let sides = [(main, Side::Main)].into_iter().chain(against.iter().zip([Side::Against]));
        for ((target, side), mut dialect) in sides.zip(executor.dialects()) {
            let has_other_data = target.is_read_only();
            if !target.is_evaluator() {
                dialect = departures::probed(&mut executor, side, dialect, has_other_data)?;
            }
            let language = languages::tester(dialect.clone(), None)?;
            referees.push(Referee { dialect, language, has_other_data });
        }
        Ok(Some(executor.with_referees(referees).with_runner(Runner(main.clone()))))
    }

    fn announce(&self, targets: &Targets, executor: &Executor) {
        let (main, against) = (Build::of(executor.server()), executor.against().map(Build::of));
        let absent_departures = departures::absent(executor);
        let mut text = format!("Engine:  {main}");
        if !absent_departures.is_empty() {
            let names = absent_departures.join(", ");
            text += &format!("\n         This build lacks its departures {names}");
        }
        if let Some(against) = &against {
            text += &format!("\nAgainst: {against}");
        }
        tracing::info!(text, "started");
        let (format, version) = (event::FORMAT, env!("CARGO_PKG_VERSION"));
        let engine = targets.main.to_string();
        let event = Event::Start { format, version, engine, main, absent_departures, against };
        self.output.report(&event, &text);
    }

    /// Shuts the engines down, and reports the faults that they logged on the way.
    pub fn shut_down(&self, executor: Executor) -> Exit {
        let faults = executor.stop();
        faults.iter().for_each(|crash| self.report_fault_at_exit(crash));
        if faults.is_empty() { Exit::NothingNew } else { Exit::Found }
    }

    pub fn report_fault_at_exit(&self, crash: &Crash) {
        let text = format!("\nThe server logged a fault as it ended:\n{}", evidence::crash(crash));
        self.output
            .report(&Event::FailureAtExit { symptom: "crash", message: &crash.message }, &text);
    }
}

/// The first signal asks for an orderly end. Another, a second later or more, ends gdbfuzz at once.
fn cancel_on_signal(
    stop: CancellationToken,
    signalled: Arc<OnceLock<Instant>>,
) -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let listen = |kind| runtime.block_on(async { signal(kind) });
    let (mut interrupt, mut terminate) =
        (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    // Unless it is caught, it ends a process whose file passes `ulimit -f`, and no error is seen.
    drop(listen(SignalKind::from_raw(libc::SIGXFSZ))?);
    thread::Builder::new().spawn(move || {
        let mut wait = || {
            runtime.block_on(async {
                tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
            });
            Instant::now()
        };
        let first = *signalled.get_or_init(&mut wait);
        stop.cancel();
        // `timeout` and `cargo run` deliver one signal twice: to the process and to its group.
        while wait().duration_since(first).as_secs() < 1 {}
        std::process::exit(Exit::Incomplete as i32);
    })?;
    Ok(())
}
