//! Runs cases. Fuzzing, replay, `check` and reduction all go through here.

mod engine;
mod experiment;
mod pace;
mod recent;
mod referee;
mod run;
mod session;
mod state;

use std::sync::Arc;
use std::time::{Duration, Instant};

use gdbfuzz_case::{Case, Statement, Step};
use gdbfuzz_connectors::{AnyDialect, Crash, Error, Server, Target};
use tokio::runtime::Runtime;
pub use tokio_util::sync::CancellationToken;

use crate::{Lost, Observer, Outcome, Record};
use engine::Engine;
pub use experiment::Runner;
pub use referee::Referee;
pub use run::{Policy, Run};

#[derive(Clone, Debug)]
pub struct Settings {
    /// For one statement. One that overruns is sent again with twice as long.
    pub timeout: Duration,
    /// Once cancelled, a run ends at once and returns the record so far.
    pub stop: CancellationToken,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { timeout: Duration::from_secs(10), stop: CancellationToken::new() }
    }
}

/// Holds one database, or two for the differential oracle. Its methods block: it drives the
/// connectors on a runtime of its own, so it must not be used inside another.
pub struct Executor {
    engines: Vec<Engine>,
    referees: Vec<Referee>,
    settings: Settings,
    runner: Option<Box<dyn Runner>>,
    runtime: Arc<Runtime>,
    /// The setup whose state the database holds, if nothing but reads has run since.
    loaded: Option<Vec<Step>>,
}

fn runtime() -> Result<Runtime, Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|cause| Error::Io { action: "start a runtime".into(), cause })
}

impl Executor {
    /// Installs and starts the targets. Returns `None` if it was stopped first.
    pub fn start(
        main: &Target,
        against: Option<&Target>,
        settings: Settings,
    ) -> Result<Option<Executor>, Error> {
        let mut executor = Executor::empty(settings)?;
        for target in [main].into_iter().chain(against) {
            let start = executor.settings.stop.run_until_cancelled(target.start());
            let Some(server) = executor.runtime.block_on(start) else { return Ok(None) };
            executor.add(server?);
        }
        Ok(Some(executor))
    }

    /// For servers that were made without a runtime, as in tests.
    pub fn new(
        main: Box<dyn Server>,
        against: Option<Box<dyn Server>>,
        settings: Settings,
    ) -> Result<Executor, Error> {
        let mut executor = Executor::empty(settings)?;
        [main].into_iter().chain(against).for_each(|server| executor.add(server));
        Ok(executor)
    }

    fn empty(settings: Settings) -> Result<Executor, Error> {
        let (engines, referees, runner, loaded) = Default::default();
        Ok(Executor { engines, referees, settings, runner, runtime: Arc::new(runtime()?), loaded })
    }

    fn add(&mut self, server: Box<dyn Server>) {
        self.engines.push(Engine::new(server, self.settings.timeout));
    }

    /// Without one, the steps of a fault experiment are refused.
    pub fn with_runner(mut self, runner: impl Runner + 'static) -> Executor {
        self.runner = Some(Box::new(runner));
        self
    }

    /// One for each engine. Without them, any rejection of a statement is taken for lawful.
    pub fn with_referees(mut self, referees: Vec<Referee>) -> Executor {
        self.referees = referees;
        self
    }

    /// Puts another in place of the main engine's referee.
    pub fn replace_referee(&mut self, referee: Referee) {
        self.referees.splice(..self.referees.len().min(1), [referee]);
    }

    /// Each engine's dialect: that of its referee, which may have fewer departures than its own.
    pub fn dialects(&self) -> Vec<AnyDialect> {
        match &self.referees[..] {
            [] => self.engines.iter().map(|engine| engine.server().dialect()).collect(),
            referees => referees.iter().map(|referee| referee.dialect.clone()).collect(),
        }
    }

    pub fn server(&self) -> &dyn Server {
        self.engines[0].server()
    }

    pub fn against(&self) -> Option<&dyn Server> {
        self.engines.get(1).map(Engine::server)
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn is_stopped(&self) -> bool {
        self.settings.stop.is_cancelled()
    }

    /// Resets the database and runs the case on it.
    pub fn run(&mut self, case: &Case) -> Result<Record, Box<Lost>> {
        self.run_with(case, &mut ())
    }

    pub fn run_with(
        &mut self,
        case: &Case,
        observer: &mut dyn Observer,
    ) -> Result<Record, Box<Lost>> {
        self.run_by(Policy::default(), case, observer)
    }

    /// Runs a case on what the run before it left behind, with the same connections.
    pub fn continue_with(
        &mut self,
        case: &Case,
        observer: &mut dyn Observer,
    ) -> Result<Record, Box<Lost>> {
        self.run_by(Policy { continues: true, ..Policy::default() }, case, observer)
    }

    /// Like `run`, for a case that begins with so many steps of setup. If the run before had the
    /// same setup and then only read, it is not loaded again.
    pub fn run_after(&mut self, setup_length: usize, case: &Case) -> Result<Record, Box<Lost>> {
        let (setup, steps) = case.steps.split_at(setup_length);
        let loaded = self.loaded.take().filter(|loaded| loaded == setup && !case.is_experiment());
        let record = if loaded.is_some() {
            let rest = Case { name: case.name.clone(), steps: steps.to_vec() };
            let mut record = self.continue_with(&rest, &mut ())?;
            record.outcomes.splice(..0, vec![Outcome::Done; setup_length]);
            record.alarms.iter_mut().for_each(|alarm| alarm.step += setup_length);
            record
        } else {
            self.run(case)?
        };
        let is_loaded = record.outcomes.len() == case.steps.len()
            && record.outcomes[..setup_length].iter().all(|outcome| *outcome == Outcome::Done);
        // A read in a setup is there for what it leaves in a cache, and an error ends a transaction.
        let is_plain = !setup.iter().any(|step| step.only_reads() || step.transaction().is_some());
        let is_well = !record.alarms.iter().any(|alarm| alarm.symptom.is_costly());
        let is_unchanged = steps.iter().all(|step| step.only_reads() && !step.has_options());
        if is_loaded && is_plain && is_well && is_unchanged {
            self.loaded = Some(loaded.unwrap_or_else(|| setup.to_vec()));
        }
        Ok(record)
    }

    /// Makes the next `run_after` load its setup.
    pub(crate) fn forget_setup(&mut self) {
        self.loaded = None;
    }

    /// The engine's plan for a statement after a setup, if it can show one.
    pub fn explain(
        &mut self,
        setup: &[Step],
        statement: &Statement,
    ) -> Result<Option<String>, Box<Lost>> {
        self.run(&Case { name: "explain".into(), steps: setup.to_vec() })?;
        let explain = self.settings.stop.run_until_cancelled(self.engines[0].explain(statement));
        let plan = self.runtime.block_on(explain);
        // Planning may be the very thing that fails, and that is already known.
        self.engines[0].logged_faults();
        Ok(plan.and_then(Result::ok).flatten().map(|plan| plan.text))
    }

    pub fn run_by(
        &mut self,
        policy: Policy,
        case: &Case,
        observer: &mut dyn Observer,
    ) -> Result<Record, Box<Lost>> {
        self.loaded = None;
        if let Some(runner) = self.runner.as_deref().filter(|_| case.is_experiment()) {
            let run = experiment::run(runner, &mut self.engines[0], case, observer);
            let ended = self.runtime.block_on(self.settings.stop.run_until_cancelled(run));
            return ended.unwrap_or(Ok(Record::default()));
        }
        let mut run = Run::begin(self, case, policy);
        while run.next_step().is_some() {
            run.send(observer);
        }
        run.finish()
    }

    /// The time to empty the database and send the steps, with nothing judged, counted or logged.
    /// `None` if it was stopped.
    pub fn time_bare(&mut self, steps: &[&Step]) -> Result<Option<Duration>, Box<Lost>> {
        self.loaded = None;
        let (began, engines) = (Instant::now(), &mut self.engines);
        let send = async {
            for engine in engines.iter_mut() {
                engine.begin_case().await?;
            }
            for step in steps {
                for (engine, _) in run::recipients(step, engines.len()) {
                    engines[engine].ask(step).await?;
                }
            }
            Ok(began.elapsed())
        };
        let ended = self.runtime.block_on(self.settings.stop.run_until_cancelled(send));
        ended.transpose().map_err(|engine::Gone(cause)| {
            Box::new(Lost { cause, statement: None, record: Record::default() })
        })
    }

    /// Gives each statement this many times the timeout, from now on.
    pub fn set_patience(&mut self, timeouts: f64) {
        self.engines.iter_mut().for_each(|it| (it.patience, it.tries_once) = (timeouts, false));
    }

    /// Likewise, but one that overruns gets no second try.
    pub(crate) fn set_single_try(&mut self, timeouts: f64) {
        self.engines.iter_mut().for_each(|it| (it.patience, it.tries_once) = (timeouts, true));
    }

    /// Makes the next run start on fresh processes.
    pub fn restart(&mut self) {
        self.loaded = None;
        self.engines.iter_mut().for_each(Engine::restart_before_next_case);
    }

    /// Like `restart`, but `take_back` returns to the processes that were slow to warm up.
    pub fn set_aside(&mut self) {
        self.loaded = None;
        self.engines.iter_mut().for_each(Engine::set_aside_before_next_case);
    }

    pub fn take_back(&mut self) {
        self.loaded = None;
        self.engines.iter_mut().for_each(|engine| self.runtime.block_on(engine.take_back()));
    }

    /// Makes the next run start without cached plans.
    pub fn clear_plan_cache(&mut self) {
        self.loaded = None;
        self.engines.iter_mut().for_each(Engine::clear_plans_before_next_case);
    }

    /// Shuts the servers down. Returns the faults that they logged on the way, such as leaks.
    pub fn stop(mut self) -> Vec<Crash> {
        self.shut_down()
    }

    fn shut_down(&mut self) -> Vec<Crash> {
        self.runtime.block_on(async {
            let mut faults = Vec::new();
            for engine in self.engines.drain(..) {
                faults.extend(engine.stop().await);
            }
            faults
        })
    }
}

impl Drop for Executor {
    fn drop(&mut self) {
        self.shut_down();
    }
}
