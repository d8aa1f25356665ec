//! What the engines that listen on a port share: launching one, or reaching the user's.

mod endpoint;
mod launched;
mod remote;

use std::path::Path;
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::Ability;
use tokio::process::Command;

pub(crate) use endpoint::{Endpoint, Schemes};
use launched::Launched;
use remote::Remote;

use crate::process::{cap_memory, shell};
use crate::{AnyDialect, Connection, Error, Server, Target};

/// The limit on a request of gdbfuzz's own, such as asking for the version.
pub(crate) const CHORE_LIMIT: Duration = Duration::from_secs(60);

/// Makes the command that starts a server on a port, with an empty folder for its store.
pub(crate) type Launcher = Box<dyn Fn(u16, &Path) -> Result<Command, Error> + Send + Sync>;

#[async_trait]
pub(crate) trait Protocol: Send + Sync {
    fn schemes(&self) -> &'static Schemes;

    /// Asks the server what it is.
    async fn greet(&self, endpoint: &Endpoint) -> Result<Greeting, Unready>;

    async fn connect(
        &self,
        endpoint: &Endpoint,
        dialect: AnyDialect,
    ) -> Result<Box<dyn Connection>, Unready>;

    /// With [`Ability::Reopening`], a server that gdbfuzz started keeps its data in its store folder.
    fn can(&self, _ability: Ability) -> bool {
        false
    }

    /// Makes the server write to its store what it would lose by being shut down.
    async fn save(&self, _endpoint: &Endpoint) -> Result<(), Unready> {
        Ok(())
    }

    /// Describes the user's data that a reset would delete, if there is any.
    async fn data_at_risk(&self, _endpoint: &Endpoint) -> Result<Option<String>, Unready> {
        Ok(None)
    }

    /// Stops what gdbfuzz left running. Returns whether the server is then fit to go on.
    async fn settle(&self, _endpoint: &Endpoint) -> bool {
        false
    }

    /// Whether a server that gdbfuzz launched is cheaper to replace than to settle.
    fn restarts_quickly(&self) -> bool;
}

pub(crate) struct Greeting {
    pub build: String,
    pub dialect: AnyDialect,
    /// Changes whenever the server starts, if the server has such a thing.
    pub instance: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Unready {
    /// Nothing listens, or the connection broke.
    #[error("{0}")]
    Down(String),
    /// It is starting, or busy.
    #[error("{0}")]
    NotYet(String),
    /// Waiting will not help: a wrong password, certificate, database or kind of server.
    #[error("{0}")]
    Unusable(String),
}

/// Reaches the server at `--url`, or runs the `--launch` command.
pub(crate) async fn start_external(
    protocol: Box<dyn Protocol>,
    target: &Target,
) -> Result<Box<dyn Server>, Error> {
    let Some(script) = target.settings.launch.clone() else {
        return Ok(Box::new(Remote::reach(protocol, target).await?));
    };
    let cap = target.settings.memory_cap;
    let launcher = move |port: u16, folder: &Path| {
        // Quoting could not be right both inside and outside the user's own quotes.
        let is_plain = |each: char| each.is_alphanumeric() || "/._-+".contains(each);
        let Some(folder) = folder.to_str().filter(|folder| folder.chars().all(is_plain)) else {
            let advice = "set TMPDIR to a folder without spaces or punctuation";
            return Err(Error::Usage(format!("{folder:?} cannot stand for {{dir}}: {advice}")));
        };
        let mut command =
            shell(&script.replace("{port}", &port.to_string()).replace("{dir}", folder));
        cap_memory(&mut command, cap);
        Ok(command)
    };
    launch(protocol, Box::new(launcher), target).await
}

pub(crate) async fn launch(
    protocol: Box<dyn Protocol>,
    launcher: Launcher,
    target: &Target,
) -> Result<Box<dyn Server>, Error> {
    Ok(Box::new(Launched::start(protocol, launcher, target).await?))
}

/// A protocol, and the server that it is spoken to.
struct Link {
    protocol: Box<dyn Protocol>,
    endpoint: Endpoint,
}

impl Link {
    async fn greet(&self, limit: Duration) -> Result<Greeting, Unready> {
        let greeting = tokio::time::timeout(limit, self.protocol.greet(&self.endpoint)).await;
        greeting.unwrap_or_else(|_| Err(Unready::NotYet(format!("no answer within {limit:?}"))))
    }

    async fn connect(&self, dialect: AnyDialect) -> Result<Box<dyn Connection>, Error> {
        let connection = self.protocol.connect(&self.endpoint, dialect).await;
        connection.map_err(|why| self.unusable(why))
    }

    /// Makes sure that the database is gdbfuzz's to empty.
    async fn claim(&self, wipe: bool) -> Result<(), Error> {
        if wipe {
            return Ok(());
        }
        match self.protocol.data_at_risk(&self.endpoint).await.map_err(|why| self.unusable(why))? {
            None => Ok(()),
            Some(data) => Err(Error::Usage(format!(
                "the database at {} holds {data}, which gdbfuzz would delete: \
                 pass --wipe to allow that, or use an empty database",
                self.endpoint
            ))),
        }
    }

    /// Removes what gdbfuzz made, if the server is there to ask.
    async fn clean_up(&self, dialect: AnyDialect) {
        const LIMIT: Duration = Duration::from_secs(20);
        let work = async {
            self.protocol.settle(&self.endpoint).await;
            self.connect(dialect).await.ok()?.reset(LIMIT).await.ok()
        };
        if !matches!(tokio::time::timeout(LIMIT, work).await, Ok(Some(()))) {
            tracing::warn!(server = %self.endpoint, "could not remove gdbfuzz's data");
        }
    }

    fn unusable(&self, why: Unready) -> Error {
        Error::Connect { address: self.endpoint.to_string(), why: why.to_string() }
    }
}

/// A file or a version that the user named picks the dialect.
fn choose_dialect(target: &Target, greeting: &Greeting) -> AnyDialect {
    if target.settings.dialect.is_some() || target.version().is_some() {
        target.dialect()
    } else {
        greeting.dialect.clone()
    }
}
