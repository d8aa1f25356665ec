//! A server that the user runs.

use std::io::{Read, Seek};
use std::process::Stdio;
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::Ability;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};

use super::{CHORE_LIMIT, Client, Endpoint, Greeting, Protocol, ReadOnly, Unready, choose_dialect};
use crate::error::IoContext;
use crate::process::{describe_exit, shell};
use crate::{AnyDialect, Connection, Crash, Error, Secrets, Server, Settings, Target};

const GREETING_LIMIT: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(100);

/// Workers that share a server all see it die, and only the first may restart it.
static REVIVING: Mutex<()> = Mutex::const_new(());

pub(super) struct Remote {
    client: Client,
    settings: Settings,
    secrets: Secrets,
    greeting: Greeting,
    dialect: AnyDialect,
}

impl Remote {
    pub async fn reach(protocol: Box<dyn Protocol>, target: &Target) -> Result<Remote, Error> {
        let settings = target.settings.clone();
        let client = Client { endpoint: Endpoint::new(protocol.schemes(), &settings)?, protocol };
        let greeting = client.greet(CHORE_LIMIT).await.map_err(|why| client.unusable(why))?;
        if settings.read_only {
            client.protocol.check_read_only(&client.endpoint).await?;
        } else {
            client.claim(settings.wipe).await?;
        }
        let (dialect, secrets) = (choose_dialect(target, &greeting), target.secrets());
        Ok(Remote { dialect, client, settings, secrets, greeting })
    }

    /// Stops what gdbfuzz left running, and waits for a server that says that it is starting.
    /// One that refuses a request is alive, and a restart would lose what it holds.
    async fn is_down_or_stuck(&self) -> bool {
        let started = Instant::now();
        loop {
            match self.client.greet(GREETING_LIMIT.min(self.settings.server_wait)).await {
                Ok(_) => break,
                Err(Unready::Down(_) | Unready::Stuck(_)) => return true,
                Err(Unready::NotYet(_)) if started.elapsed() >= self.settings.server_wait => {
                    return true;
                }
                Err(Unready::NotYet(_)) => sleep(POLL).await,
                Err(_) => return false,
            }
        }
        let idle = self.client.protocol.await_idle(&self.client.endpoint).await;
        matches!(idle, Err(Unready::Down(_) | Unready::Stuck(_)))
    }

    /// Returns when the command has ended, or has brought up a server that it runs in the
    /// foreground. That server is the user's, so it is not tied to gdbfuzz's life.
    async fn run_restart_command(&self) -> Result<(), Error> {
        const RUNNING: &str = "run the --restart command";
        let Some(script) = &self.settings.restart else { return Ok(()) };
        let mut output = tempfile::tempfile().during(RUNNING)?;
        let mut command = shell(script);
        command.stdin(Stdio::null()).stdout(Stdio::null()).process_group(0);
        let child = command.stderr(output.try_clone().during(RUNNING)?).spawn();
        let mut child = child.during(RUNNING)?;
        let started = Instant::now();
        let mut was_down = false;
        while started.elapsed() < self.settings.server_wait {
            match child.try_wait().during(RUNNING)? {
                Some(status) if status.success() => break,
                Some(status) => {
                    let mut said = String::new();
                    let _ = output.rewind().and_then(|()| output.read_to_string(&mut said));
                    let (how, said) = (describe_exit(status), self.secrets.hide(&said));
                    return Err(Error::Start(format!("the --restart command {how}: {said}")));
                }
                None => {}
            }
            match self.client.greet(GREETING_LIMIT).await {
                Ok(greeting) if was_down || greeting.instance != self.greeting.instance => break,
                greeting => was_down = greeting.is_err(),
            }
            sleep(POLL).await;
        }
        Ok(())
    }

    async fn wait_for_return(&mut self) -> Result<(), Error> {
        let (started, waited) = (Instant::now(), self.settings.server_wait);
        let mut has_told = self.settings.restart.is_some();
        loop {
            let why = match self.client.greet(GREETING_LIMIT).await {
                Ok(greeting) => {
                    self.greeting = greeting;
                    return Ok(());
                }
                Err(why) => why.to_string(),
            };
            let address = self.client.endpoint.to_string();
            if started.elapsed() >= waited {
                return Err(Error::Gone { address, waited, why });
            }
            if !std::mem::replace(&mut has_told, true) {
                eprintln!("Waiting up to {waited:?} for the server at {address} to come back");
            }
            sleep(POLL).await;
        }
    }
}

#[async_trait]
impl Server for Remote {
    fn build(&self) -> String {
        format!("{} at {}", self.greeting.build, self.client.endpoint)
    }

    fn can(&self, ability: Ability) -> bool {
        match ability {
            Ability::Reopening => false,
            Ability::Options => self.client.protocol.has_session_options(),
            _ => self.client.protocol.can(ability),
        }
    }

    fn needs_a_listing_of_indexes(&self) -> bool {
        self.client.protocol.needs_a_listing_of_indexes()
    }

    fn dialect(&self) -> AnyDialect {
        self.dialect.clone()
    }

    async fn connect(&mut self) -> Result<Box<dyn Connection>, Error> {
        let connection = self.client.connect(self.dialect()).await?;
        Ok(if self.settings.read_only { Box::new(ReadOnly(connection)) } else { connection })
    }

    fn is_replaceable(&self) -> bool {
        false
    }

    async fn restart(&mut self) -> Result<(), Error> {
        let reviving = REVIVING.lock().await;
        if self.is_down_or_stuck().await {
            self.run_restart_command().await?;
        }
        // Without a command there is nothing to do twice, and each worker waits by itself.
        let _reviving = self.settings.restart.is_some().then_some(reviving);
        self.wait_for_return().await
    }

    async fn unstick(&mut self) -> Result<(), Error> {
        let _reviving = REVIVING.lock().await;
        let greeting = self.client.greet(GREETING_LIMIT).await;
        if !greeting.is_ok_and(|greeting| greeting.instance != self.greeting.instance) {
            self.run_restart_command().await?;
        }
        self.wait_for_return().await
    }

    async fn death(&mut self) -> Option<Crash> {
        match self.client.greet(Duration::from_secs(2)).await {
            Ok(greeting) if greeting.instance == self.greeting.instance => None,
            // A supervisor may have started it again already.
            Ok(_) | Err(Unready::Down(_)) => Some(Crash {
                message: "the server went down".into(),
                function: None,
                log: "gdbfuzz does not run this server, so see its own log.".into(),
                outside: true,
            }),
            Err(_) => None,
        }
    }

    async fn stop(&mut self) -> Vec<Crash> {
        if !self.settings.read_only {
            self.client.clean_up(self.dialect()).await;
        }
        Vec::new()
    }
}
