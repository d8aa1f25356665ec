//! What the engines that listen on a port share: launching one, or reaching the user's.

mod endpoint;
pub(crate) mod imports;
mod launched;
mod ledger;
mod ownership;
mod read_only;
mod remote;
pub(crate) mod tls;

use std::io;
use std::path::Path;
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::{Ability, Failure, FailureKind};
use tokio::process::Command;

pub(crate) use endpoint::{Endpoint, Schemes};
use launched::Launched;
pub(crate) use ledger::{Inventory, SAMPLE, Size};
pub(crate) use ownership::{Inspect, Ownership};
use read_only::ReadOnly;
use remote::Remote;

use crate::process::shell;
use crate::{AnyDialect, Connection, Error, Server, Settings, Target};

/// The limit on a request of gdbfuzz's own, such as asking for the version.
pub(crate) const CHORE_LIMIT: Duration = Duration::from_secs(60);

/// Makes the command that starts a server on a port, with an empty folder for its store, and with or
/// without its [startup option](Server::startup_option).
pub(crate) type Launcher = Box<dyn Fn(u16, &Path, bool) -> Result<Command, Error> + Send + Sync>;

/// Makes a command for the store in a server's home.
pub(crate) type CheckerCommand = Box<dyn Fn(&Path) -> Result<Command, Error> + Send + Sync>;

/// An engine's own consistency checker, which needs the server to be stopped.
pub(crate) struct Checker {
    pub command: CheckerCommand,
    /// What it has reported to be wrong, after a run in this home.
    pub report: fn(&Path) -> Option<String>,
}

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

    /// See [`Server::needs_a_listing_of_indexes`].
    fn needs_a_listing_of_indexes(&self) -> bool {
        false
    }

    /// Whether an option holds only for the connection that sets it.
    fn has_session_options(&self) -> bool {
        false
    }

    /// See [`Server::startup_option`].
    fn startup_option(&self) -> Option<&'static str> {
        None
    }

    /// `None` if the server has no LOAD CSV.
    fn import_root(&self, _settings: &Settings) -> Option<imports::Root> {
        None
    }

    /// Makes the server write to its store what it would lose by being shut down.
    async fn save(&self, _endpoint: &Endpoint) -> Result<(), Unready> {
        Ok(())
    }

    /// Describes the user's data that a reset would delete, if there is any. From then on, the
    /// database must hold only that and what gdbfuzz writes, or no connection is made.
    async fn claim(&self, _endpoint: &Endpoint) -> Result<Option<String>, Unready> {
        Ok(None)
    }

    /// Makes sure that the engine itself will refuse every write, and that there is a graph to read.
    async fn check_read_only(&self, endpoint: &Endpoint) -> Result<(), Error>;

    /// Stops what gdbfuzz left running, and waits for it to end.
    async fn await_idle(&self, endpoint: &Endpoint) -> Result<(), Unready>;

    /// Whether a server that gdbfuzz launched is cheaper to replace than to wait for.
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
    /// It has not answered, or not ended its work, in all the time that it had.
    #[error("{0}")]
    Stuck(String),
    /// It holds this, which is not gdbfuzz's.
    #[error("it now holds {0}")]
    Foreign(String),
    /// Waiting will not help: a wrong password, certificate, database or kind of server.
    #[error("{0}")]
    Unusable(String),
}

impl From<io::Error> for Unready {
    fn from(error: io::Error) -> Unready {
        match error.kind() {
            // TLS reports a bad certificate as invalid data.
            io::ErrorKind::InvalidData => Unready::Unusable(error.to_string()),
            _ => Unready::Down(error.to_string()),
        }
    }
}

impl From<Failure> for Unready {
    fn from(Failure { kind, message, .. }: Failure) -> Unready {
        match kind {
            FailureKind::ConnectionLost => Unready::Down(message),
            FailureKind::Timeout => Unready::Stuck(message),
            FailureKind::Host | FailureKind::OutOfMemory => Unready::NotYet(message),
            _ => Unready::Unusable(message),
        }
    }
}

/// Gives up on a request of gdbfuzz's own after `limit`.
pub(crate) async fn in_time<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, Unready>>,
) -> Result<T, Unready> {
    let overrun = |_| Unready::Stuck(format!("no answer within {limit:?}"));
    tokio::time::timeout(limit, work).await.map_err(overrun)?
}

/// Reaches the server at `--url`, or runs the `--launch` command.
pub(crate) async fn start_external(
    protocol: Box<dyn Protocol>,
    target: &Target,
) -> Result<Box<dyn Server>, Error> {
    let Some(script) = target.settings.launch.clone() else {
        return Ok(Box::new(Remote::reach(protocol, target).await?));
    };
    let launcher = move |port: u16, folder: &Path, _| {
        // Quoting could not be right both inside and outside the user's own quotes.
        let is_plain = |each: char| each.is_alphanumeric() || "/._-+".contains(each);
        let Some(folder) = folder.to_str().filter(|folder| folder.chars().all(is_plain)) else {
            let advice = "set TMPDIR to a folder without spaces or punctuation";
            return Err(Error::Usage(format!("{folder:?} cannot stand for {{dir}}: {advice}")));
        };
        Ok(shell(&script.replace("{port}", &port.to_string()).replace("{dir}", folder)))
    };
    launch(protocol, Box::new(launcher), target).await
}

pub(crate) async fn launch(
    protocol: Box<dyn Protocol>,
    launcher: Launcher,
    target: &Target,
) -> Result<Box<dyn Server>, Error> {
    Ok(Box::new(Launched::start(protocol, launcher, None, target).await?))
}

pub(crate) async fn launch_with_checker(
    protocol: Box<dyn Protocol>,
    launcher: Launcher,
    checker: Checker,
    target: &Target,
) -> Result<Box<dyn Server>, Error> {
    Ok(Box::new(Launched::start(protocol, launcher, Some(checker), target).await?))
}

/// A protocol, and the server that it is spoken to.
struct Client {
    protocol: Box<dyn Protocol>,
    endpoint: Endpoint,
}

impl Client {
    async fn greet(&self, limit: Duration) -> Result<Greeting, Unready> {
        in_time(limit, self.protocol.greet(&self.endpoint)).await
    }

    async fn connect(&self, dialect: AnyDialect) -> Result<Box<dyn Connection>, Error> {
        let connection = self.protocol.connect(&self.endpoint, dialect).await;
        connection.map_err(|why| self.unusable(why))
    }

    /// Makes sure that the database is gdbfuzz's to empty.
    async fn claim(&self, wipe: bool) -> Result<(), Error> {
        match self.protocol.claim(&self.endpoint).await.map_err(|why| self.unusable(why))? {
            Some(data) if !wipe => Err(Error::Usage(format!(
                "the database at {} holds {data}, which gdbfuzz would delete: \
                 pass --wipe to allow that, or use an empty database",
                self.endpoint
            ))),
            _ => Ok(()),
        }
    }

    /// Removes what gdbfuzz made, if the server is there to ask and holds nothing else.
    async fn clean_up(&self, dialect: AnyDialect) {
        const LIMIT: Duration = Duration::from_secs(20);
        let work = async {
            let _ = self.protocol.await_idle(&self.endpoint).await;
            Ok(self.protocol.connect(&self.endpoint, dialect).await?.reset(LIMIT).await?)
        };
        if let Err(why) = in_time(LIMIT, work).await {
            tracing::warn!(server = %self.endpoint, %why, "could not remove gdbfuzz's data");
            eprintln!("gdbfuzz has not cleaned up the database at {}: {why}", self.endpoint);
        }
    }

    fn unusable(&self, why: Unready) -> Error {
        self.endpoint.unusable(why)
    }
}

/// A file or a version that the user named picks the dialect.
fn choose_dialect(target: &Target, greeting: &Greeting) -> AnyDialect {
    if target.has_own_dialect() || (target.is_external() && target.version().is_some()) {
        target.dialect()
    } else {
        greeting.dialect.clone()
    }
}
