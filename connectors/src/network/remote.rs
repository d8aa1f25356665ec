//! A server that the user runs.

use std::io::{Read, Seek};
use std::process::Stdio;
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::Ability;
use tokio::time::{Instant, sleep};

use super::{CHORE_LIMIT, Endpoint, Greeting, Link, Protocol, Unready, choose_dialect};
use crate::error::IoContext;
use crate::process::{describe_exit, shell};
use crate::{AnyDialect, Connection, Crash, Error, Server, Settings, Target};

const GREETING_LIMIT: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(100);

pub(super) struct Remote {
    link: Link,
    settings: Settings,
    greeting: Greeting,
    dialect: AnyDialect,
}

impl Remote {
    pub async fn reach(protocol: Box<dyn Protocol>, target: &Target) -> Result<Remote, Error> {
        let settings = target.settings.clone();
        let link = Link { endpoint: Endpoint::new(protocol.schemes(), &settings)?, protocol };
        let greeting = link.greet(CHORE_LIMIT).await.map_err(|why| link.unusable(why))?;
        link.claim(settings.wipe).await?;
        Ok(Remote { dialect: choose_dialect(target, &greeting), link, settings, greeting })
    }

    /// Returns when the command has ended, or has brought up a server that it runs in the
    /// foreground. That server is the user's, so it is not tied to gdbfuzz's life.
    async fn run_restart_command(&self, script: &str) -> Result<(), Error> {
        const RUNNING: &str = "run the --restart command";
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
                    let how = describe_exit(status);
                    return Err(Error::Start(format!("the --restart command {how}: {said}")));
                }
                None => {}
            }
            match self.link.greet(GREETING_LIMIT).await {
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
            let why = match self.link.greet(GREETING_LIMIT).await {
                Ok(greeting) => {
                    self.greeting = greeting;
                    return Ok(());
                }
                Err(why) => why.to_string(),
            };
            let address = self.link.endpoint.to_string();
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
        format!("{} at {}", self.greeting.build, self.link.endpoint)
    }

    fn can(&self, ability: Ability) -> bool {
        ability != Ability::Reopening && self.link.protocol.can(ability)
    }

    fn dialect(&self) -> AnyDialect {
        self.dialect.clone()
    }

    async fn connect(&mut self) -> Result<Box<dyn Connection>, Error> {
        self.link.connect(self.dialect()).await
    }

    async fn restart(&mut self) -> Result<(), Error> {
        if let Some(script) = &self.settings.restart {
            self.run_restart_command(script).await?;
        }
        self.wait_for_return().await
    }

    async fn revive(&mut self) -> Result<(), Error> {
        if self.link.protocol.settle(&self.link.endpoint).await {
            return self.wait_for_return().await;
        }
        self.restart().await
    }

    async fn death(&mut self) -> Option<Crash> {
        match self.link.greet(Duration::from_secs(2)).await {
            Ok(greeting) if greeting.instance == self.greeting.instance => None,
            Err(Unready::NotYet(_) | Unready::Unusable(_)) => None,
            // A supervisor may have started it again already.
            Ok(_) | Err(Unready::Down(_)) => Some(Crash {
                message: "the server went down".into(),
                function: None,
                log: "gdbfuzz does not run this server, so see its own log.".into(),
                outside: true,
            }),
        }
    }

    async fn stop(&mut self) -> Vec<Crash> {
        self.link.clean_up(self.dialect()).await;
        Vec::new()
    }
}
