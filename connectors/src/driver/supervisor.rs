//! Starts a driver, and starts it again after a crash or a hang.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::FailureKind::{ConnectionLost, Timeout};
use gdbfuzz_case::{Ability, Failure};
use gdbfuzz_graph::Table;
use tokio::process::Command;
use tokio::sync::Mutex;

use super::channel::Channel;
use super::connection::{DriverConnection, RunningDriver};
use super::messages::{self, PROTOCOL, Request, Route};
use crate::process::{Oversight, Scratch};
use crate::target::Build;
use crate::{AnyDialect, Connection, Crash, Error, Server, Signals, Target, confine};

const STORE: &str = "store";

/// Makes the command that runs the driver, given the folders for its store and its data files.
pub(crate) type Launcher = Box<dyn Fn(&Path, &Path) -> Result<Command, Error> + Send + Sync>;

pub(crate) struct Supervisor {
    // Dropped first, so that nothing writes to the store while it is removed.
    driver: Arc<RunningDriver>,
    connections: u64,
    starter: Starter,
}

/// All that it takes to start the driver again.
struct Starter {
    launcher: Launcher,
    target: Target,
    oversight: Oversight,
    scratch: Scratch,
}

impl Supervisor {
    pub async fn start(
        launcher: Launcher,
        target: &Target,
        scratch: Scratch,
    ) -> Result<Supervisor, Error> {
        let starter =
            Starter { launcher, target: target.clone(), oversight: target.oversight(), scratch };
        Ok(Supervisor { driver: starter.start().await?, connections: 0, starter })
    }

    fn connection(&mut self, overlap: bool) -> Box<dyn Connection> {
        self.connections += 1;
        let connection = self.driver.can(Ability::Connections).then_some(self.connections);
        Box::new(DriverConnection {
            driver: self.driver.clone(),
            route: Route { connection, overlap },
        })
    }

    /// A driver that cannot get through one statement would make a finding of every check.
    pub(super) async fn try_out(&mut self) -> Result<(), Error> {
        let limit = self.starter.target.settings.server_wait;
        let mut connection = self.connect().await?;
        let (request, failure) = match connection.reset(limit).await {
            Err(failure) => ("its first reset", failure),
            Ok(()) => match connection.clear(limit).await {
                Err(failure) if matches!(failure.kind, Timeout | ConnectionLost) => {
                    ("its first statement", failure)
                }
                _ => return Ok(()),
            },
        };
        Err(self.starter.explain(request, failure, &mut *self.driver.channel.lock().await).await)
    }
}

impl Starter {
    fn log(&self) -> PathBuf {
        self.scratch.path().join("driver.log")
    }

    async fn start(&self) -> Result<Arc<RunningDriver>, Error> {
        self.scratch.fresh_folder(STORE)?;
        self.start_on_its_store().await
    }

    async fn start_on_its_store(&self) -> Result<Arc<RunningDriver>, Error> {
        let settings = &self.target.settings;
        let store = self.scratch.path().join(STORE);
        let files = self.scratch.fresh_folder("files")?;
        let command = (self.launcher)(&store, &files)?;
        let mut channel = Mutex::new(Channel::open(command, &self.log(), &self.oversight)?);
        let options = settings.engine_options.iter().map(|(key, value)| (&**key, &**value));
        let (store, options) = (&store, options.collect());
        let hello = Request::Hello { protocol: PROTOCOL, store, files: &files, options };
        let dialect = self.target.dialect();
        let read = |reply: &_| messages::greeting(reply, &dialect);
        let asking = Channel::ask(&channel, hello, Route::default(), settings.server_wait, read);
        let greeting = match asking.await.flatten() {
            Ok(greeting) => greeting,
            Err(failure) => return Err(self.explain("hello", failure, channel.get_mut()).await),
        };
        let dialect = self.target.dialect_for(greeting.version.as_deref());
        let signals = channel.get_mut().process.signals();
        let (turn, opening) = Default::default();
        Ok(Arc::new(RunningDriver { channel, turn, signals, opening, greeting, dialect, files }))
    }

    async fn explain(&self, request: &str, failure: Failure, channel: &mut Channel) -> Error {
        let settings = &self.target.settings;
        let (why, log) = match (channel.death().await, failure.kind) {
            (Some(crash), _) => (crash.message, crash.log),
            (None, Timeout) => {
                let advice = "it must flush each reply; a slow one needs --server-wait";
                let why = format!("no answer within {:?} ({advice})", settings.server_wait);
                (why, channel.process.log_tail())
            }
            (None, _) => {
                (self.oversight.secrets.hide(&failure.message), channel.process.log_tail())
            }
        };
        let advice = confine::advice(settings);
        Error::Driver(format!("{request}: {why}{advice}\n{log}").trim_end().into())
    }
}

#[async_trait]
impl Server for Supervisor {
    fn build(&self) -> String {
        let greeting = &self.driver.greeting;
        let name = format!("{} {}", greeting.engine, greeting.version.as_deref().unwrap_or(""));
        let name = name.trim().replace(char::is_control, " ");
        match &self.starter.target.build {
            Build::Local(path) => format!("{name} from {}", path.display()),
            Build::External(_) => format!("{name} through --driver"),
            Build::Version(_) | Build::Only => name,
        }
    }

    fn dialect(&self) -> AnyDialect {
        self.driver.dialect.clone()
    }

    fn can(&self, ability: Ability) -> bool {
        self.driver.can(ability)
    }

    fn log_file(&self) -> Option<PathBuf> {
        Some(self.starter.log())
    }

    async fn connect(&mut self) -> Result<Box<dyn Connection>, Error> {
        Ok(self.connection(false))
    }

    async fn connect_client(&mut self) -> Result<Box<dyn Connection>, Error> {
        Ok(self.connection(self.driver.can(Ability::Overlap)))
    }

    async fn reopen(&mut self, timeout: Duration) -> Result<(), Failure> {
        self.driver.needs(Ability::Reopening)?;
        let opening = *self.driver.opening.lock().await;
        self.driver.tell(Request::Reopen(opening), Route::default(), timeout).await
    }

    async fn recover(&mut self) -> Result<(), Error> {
        self.driver.channel.lock().await.process.kill().await;
        self.driver = self.starter.start_on_its_store().await?;
        Ok(())
    }

    /// The protocol promises a user's driver an empty store at each start.
    fn signals(&self) -> Option<Signals> {
        (!self.starter.target.is_external()).then_some(self.driver.signals)
    }

    async fn restart(&mut self) -> Result<(), Error> {
        self.driver.channel.lock().await.process.kill().await;
        self.driver = self.starter.start().await?;
        Ok(())
    }

    async fn death(&mut self) -> Option<Crash> {
        self.driver.channel.lock().await.death().await
    }

    fn over_memory_cap(&mut self) -> Option<Failure> {
        self.driver.channel.try_lock().ok()?.process.over_memory_cap()
    }

    fn is_swollen(&mut self) -> bool {
        self.driver.channel.try_lock().is_ok_and(|channel| channel.process.is_swollen())
    }

    fn review(&self, answer: Result<Table, Failure>) -> Result<Table, Failure> {
        self.starter.oversight.review(answer)
    }

    fn logged_faults(&mut self) -> Vec<Crash> {
        let channel = self.driver.channel.try_lock();
        channel.map(|mut channel| channel.process.logged_faults()).unwrap_or_default()
    }

    fn wear(&mut self) -> Option<String> {
        self.driver.channel.try_lock().ok()?.process.wear()
    }

    async fn stop(&mut self) -> Vec<Crash> {
        self.driver.channel.lock().await.stop().await
    }
}
