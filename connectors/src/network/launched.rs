//! A server that gdbfuzz starts, on loopback and with a temporary store.

use std::mem::replace;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::{Ability, Failure, FailureKind};
use gdbfuzz_graph::Table;
use tokio::time::{Instant, sleep, timeout};

use super::imports::{self, Root, WithImports};
use super::{
    CHORE_LIMIT, Checker, Client, Endpoint, Greeting, Launcher, Protocol, Unready, choose_dialect,
};
use crate::error::IoContext;
use crate::process::{Oversight, Process, Streams, describe_exit};
use crate::store::Store;
use crate::target::Build;
use crate::{
    AnyDialect, Connection, Crash, Error, Server, Settings, Signals, Target, confine, unable,
};

const PORT_ATTEMPTS: usize = 3;

pub(super) struct Launched {
    // Dropped first, so that nothing writes to the store while it is removed.
    process: Process,
    starter: Starter,
    build: String,
    dialect: AnyDialect,
    checker: Option<Checker>,
    aside: Option<Aside>,
    /// The server that differs from this one in the startup option.
    twin: Option<Aside>,
    /// This is false once a twin has failed to start, as there may be no room for two.
    may_have_twin: bool,
}

/// A warm server that idles while another stands in for it.
struct Aside {
    process: Process,
    store: Store,
    port: u16,
}

/// All that it takes to start the server again.
struct Starter {
    client: Client,
    launcher: Launcher,
    settings: Settings,
    target: Target,
    oversight: Oversight,
    store: Store,
    has_option: bool,
}

impl Launched {
    pub async fn start(
        protocol: Box<dyn Protocol>,
        launcher: Launcher,
        checker: Option<Checker>,
        target: &Target,
    ) -> Result<Launched, Error> {
        let settings = match target.build {
            Build::External(_) => target.settings.clone(),
            _ => target.settings.for_another_build(),
        };
        let client = Client { endpoint: Endpoint::new(protocol.schemes(), &settings)?, protocol };
        let (oversight, store) = (target.oversight(), Store::new(target)?);
        let mut starter = Starter {
            client,
            launcher,
            settings,
            target: target.clone(),
            oversight,
            store,
            has_option: false,
        };
        let (process, greeting) = starter.start().await?;
        let build = match &target.build {
            Build::Local(path) => format!("{} from {}", greeting.build, path.display()),
            Build::External(_) => {
                // The user's command may well open a store of their own.
                starter.client.claim(starter.settings.wipe).await?;
                format!("{} from --launch", greeting.build)
            }
            Build::Version(_) | Build::Only => greeting.build.clone(),
        };
        Ok(Launched {
            process,
            starter,
            build,
            dialect: choose_dialect(target, &greeting),
            checker,
            aside: None,
            twin: None,
            may_have_twin: true,
        })
    }

    /// Goes on with a fresh server, and gives the one so far.
    async fn start_another(&mut self) -> Result<Aside, Error> {
        let Starter { client, target, store, .. } = &mut self.starter;
        let (port, store) = (client.endpoint.port, replace(store, Store::new(target)?));
        match self.starter.start().await {
            Ok((fresh, _)) => Ok(Aside { process: replace(&mut self.process, fresh), store, port }),
            Err(error) => {
                (self.starter.store, self.starter.client.endpoint.port) = (store, port);
                Err(error)
            }
        }
    }

    /// Goes on with `other`, and gives the server so far.
    fn swap(&mut self, other: Aside) -> Aside {
        Aside {
            process: replace(&mut self.process, other.process),
            store: replace(&mut self.starter.store, other.store),
            port: replace(&mut self.starter.client.endpoint.port, other.port),
        }
    }

    async fn replace_process(&mut self) -> Result<(), Error> {
        self.process.kill().await;
        self.process = self.starter.start().await?.0;
        Ok(())
    }

    async fn shut_down(&mut self) -> Result<(), Failure> {
        let Client { protocol, endpoint } = &self.starter.client;
        protocol.save(endpoint).await.map_err(internal)?;
        self.process.stop().await.into_iter().next().map_or(Ok(()), |it| Err(internal(it.message)))
    }

    async fn start_again(&mut self) -> Result<(), Failure> {
        self.process = self.starter.start_on_its_store().await.map_err(internal)?.0;
        Ok(())
    }

    /// Only a report counts against the engine. A checker that does not run says nothing of the store.
    async fn run_checker(&mut self) -> Result<(), Failure> {
        let checker = self.checker.as_ref().ok_or_else(|| unable(Ability::StoreCheck))?;
        let unjudged = |why: String| {
            Failure::new(FailureKind::Limit, format!("the consistency checker did not run: {why}"))
        };
        let home = self.starter.store.home();
        let spawn = |command| Process::spawn(command, &home.join("checker.log"), Streams::Logged);
        let mut process =
            (checker.command)(&home).and_then(spawn).map_err(|it| unjudged(it.to_string()))?;
        let status = timeout(self.starter.settings.server_wait + CHORE_LIMIT, process.wait()).await;
        match (status, (checker.report)(&home)) {
            (Ok(Ok(status)), _) if status.success() => Ok(()),
            (_, Some(report)) => Err(internal(report)),
            _ => Err(unjudged(process.log_tail())),
        }
    }

    /// Leaves only a server without the startup option.
    async fn drop_twin(&mut self) {
        self.choose_process(false).await;
        if let Some(mut twin) = self.twin.take() {
            twin.process.kill().await;
        }
    }
}

fn internal(why: impl ToString) -> Failure {
    Failure::new(FailureKind::Internal, why.to_string())
}

impl Starter {
    fn import_root(&self) -> Option<Root> {
        self.client
            .protocol
            .import_root(&self.settings)
            .filter(|_| self.settings.leave_imports_to_gdbfuzz())
    }

    async fn start(&mut self) -> Result<(Process, Greeting), Error> {
        self.store.empty()?;
        self.start_on_its_store().await
    }

    /// Another program may take the port between its choice and the server's start.
    async fn start_on_its_store(&mut self) -> Result<(Process, Greeting), Error> {
        for _ in 1..PORT_ATTEMPTS {
            match self.start_on_a_free_port().await {
                Err(Error::Start(why)) if why.contains("already in use") => {}
                outcome => return outcome,
            }
        }
        self.start_on_a_free_port().await
    }

    async fn start_on_a_free_port(&mut self) -> Result<(Process, Greeting), Error> {
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|it| it.local_addr());
        let port = address.during("find a free port")?.port();
        self.client.endpoint.port = port;
        let command = (self.launcher)(port, &self.store.home(), self.has_option)?;
        let process = Process::spawn(command, &self.store.log(), Streams::Logged)?;
        let mut process = process.under(&self.oversight)?;
        let started = Instant::now();
        loop {
            let left = self.settings.server_wait.saturating_sub(started.elapsed());
            let greeting = self.client.greet(left.min(CHORE_LIMIT)).await;
            let why = match (process.exit_status(), greeting) {
                (Some(status), _) if status.success() => {
                    "it exited at once, and must stay in the foreground".into()
                }
                (Some(status), _) => {
                    format!("it {}", describe_exit(status).replace("killed", "was killed"))
                }
                (None, Ok(greeting)) => return Ok((process, greeting)),
                (None, Err(Unready::Unusable(why))) => {
                    return Err(self
                        .client
                        .unusable(Unready::Unusable(process.hide_secrets(&why))));
                }
                (None, Err(why)) if left.is_zero() => {
                    let why = process.hide_secrets(&why.to_string());
                    format!("it was not ready within {:?} ({why})", self.settings.server_wait)
                }
                (None, Err(_)) => {
                    process.trim_log();
                    // Often at first, since a quick server restarts after every crash.
                    sleep(Duration::from_millis(2) + started.elapsed() / 50).await;
                    continue;
                }
            };
            let why = process.over_memory_cap().map_or(why, |failure| failure.message);
            return Err(self.explain(&why, &process.log_tail()));
        }
    }

    fn explain(&self, why: &str, log: &str) -> Error {
        let advice = if log.contains("OutOfMemoryError") || log.contains("maximum heap") {
            " (it may need more than --memory-cap)"
        } else {
            confine::advice(&self.settings)
        };
        Error::Start(format!("{why}{advice}.\nIts log ends:\n{log}"))
    }
}

#[async_trait]
impl Server for Launched {
    fn build(&self) -> String {
        self.build.clone()
    }

    fn needs_a_listing_of_indexes(&self) -> bool {
        self.starter.client.protocol.needs_a_listing_of_indexes()
    }

    fn dialect(&self) -> AnyDialect {
        self.dialect.clone()
    }

    async fn connect(&mut self) -> Result<Box<dyn Connection>, Error> {
        let inner = self.starter.client.connect(self.dialect()).await?;
        let Some(root) = self.starter.import_root() else { return Ok(inner) };
        Ok(Box::new(WithImports {
            inner,
            folder: self.starter.store.home().join(imports::FOLDER),
            root,
        }))
    }

    /// The user's own command may keep its data anywhere, or nowhere.
    fn can(&self, ability: Ability) -> bool {
        if ability == Ability::Files {
            return self.starter.import_root().is_some();
        } else if ability == Ability::StoreCheck {
            return self.checker.is_some();
        }
        self.starter.client.protocol.can(ability)
            && (!matches!(ability, Ability::Reopening | Ability::Options)
                || self.starter.settings.launch.is_none())
    }

    /// It has as long to come back as it had to start.
    async fn reopen(&mut self, _timeout: Duration) -> Result<(), Failure> {
        self.shut_down().await?;
        self.start_again().await
    }

    async fn check_store(&mut self) -> Result<(), Failure> {
        self.shut_down().await?;
        let checked = self.run_checker().await;
        self.start_again().await.and(checked)
    }

    async fn recover(&mut self) -> Result<(), Error> {
        self.process.kill().await;
        self.process = self.starter.start_on_its_store().await?.0;
        Ok(())
    }

    fn signals(&self) -> Option<Signals> {
        self.can(Ability::Reopening).then(|| self.process.signals())
    }

    fn port(&self) -> Option<u16> {
        Some(self.starter.client.endpoint.port)
    }

    fn log_file(&self) -> Option<PathBuf> {
        Some(self.starter.store.log())
    }

    fn restarts_quickly(&self) -> bool {
        self.starter.client.protocol.restarts_quickly()
    }

    fn startup_option(&self) -> Option<&'static str> {
        self.starter.client.protocol.startup_option()
    }

    async fn choose_process(&mut self, has_option: bool) -> bool {
        if has_option == self.starter.has_option || !self.may_have_twin {
            return false;
        }
        let warn = |error: &Error| {
            eprintln!(
                "Going on without the server's startup option, as a second server did not start: \
                 {error}"
            )
        };
        self.starter.has_option = has_option;
        self.twin = match self.twin.take() {
            Some(twin) => Some(self.swap(twin)),
            None => self.start_another().await.inspect_err(warn).ok(),
        };
        self.may_have_twin = self.twin.is_some();
        self.starter.has_option &= self.may_have_twin;
        self.may_have_twin
    }

    async fn restart(&mut self) -> Result<(), Error> {
        self.drop_twin().await;
        self.replace_process().await
    }

    /// The user's own command may not bear running twice at once.
    async fn set_aside(&mut self) -> Result<(), Error> {
        let Starter { client, settings, .. } = &self.starter;
        if client.protocol.restarts_quickly() || settings.launch.is_some() || self.aside.is_some() {
            return self.restart().await;
        }
        self.drop_twin().await;
        // There may be no room for two.
        self.aside = self.start_another().await.ok();
        if self.aside.is_none() { self.restart().await } else { Ok(()) }
    }

    async fn take_back(&mut self) {
        if let Some(aside) = self.aside.take() {
            self.drop_twin().await;
            self.swap(aside).process.kill().await;
        }
    }

    async fn revive(&mut self) -> Result<(), Error> {
        let Client { protocol, endpoint } = &self.starter.client;
        let is_worth_keeping = !protocol.restarts_quickly() && self.process.exit_status().is_none();
        if is_worth_keeping && protocol.await_idle(endpoint).await.is_ok() {
            return Ok(());
        }
        self.replace_process().await
    }

    async fn death(&mut self) -> Option<Crash> {
        if let Some(crash) = self.process.death().await {
            return Some(crash);
        }
        // The process may be a wrapper that lives on, or still be writing its report.
        let Err(Unready::Down(_)) = self.starter.client.greet(Duration::from_secs(2)).await else {
            return None;
        };
        let death = self.process.death().await;
        Some(death.unwrap_or_else(|| self.process.crash("stopped listening".into(), true)))
    }

    fn over_memory_cap(&mut self) -> Option<Failure> {
        self.process.over_memory_cap()
    }

    fn is_swollen(&mut self) -> bool {
        self.process.is_swollen()
    }

    fn review(&self, answer: Result<Table, Failure>) -> Result<Table, Failure> {
        self.process.review(answer)
    }

    fn logged_faults(&mut self) -> Vec<Crash> {
        self.process.logged_faults()
    }

    fn wear(&mut self) -> Option<String> {
        self.process.wear()
    }

    async fn stop(&mut self) -> Vec<Crash> {
        if self.starter.settings.launch.is_some() && self.process.exit_status().is_none() {
            self.starter.client.clean_up(self.dialect.clone()).await;
        }
        if matches!(self.starter.target.build, Build::Version(_)) {
            // Only the user's own build may report at its exit, and Neo4j takes ten seconds over it.
            self.drop_twin().await;
            self.process.kill().await;
        }
        let mut faults = self.process.stop().await;
        if let Some(mut twin) = self.twin.take() {
            faults.extend(twin.process.stop().await);
        }
        faults
    }
}
