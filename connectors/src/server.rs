//! What the executor asks of every engine.

use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::{Failure, FailureKind};
use gdbfuzz_graph::{Parameters, Table, Value};

use crate::{AnyDialect, Error};

/// A running engine with one database. Dropping it kills what gdbfuzz started.
///
/// After a timeout or a lost connection: drop the connection, ask for the [`death`](Self::death),
/// [`revive`](Self::revive), connect again and reset.
#[async_trait]
pub trait Server: Send {
    /// The engine and its version as the server reports them, and where it runs.
    fn build(&self) -> String;

    /// The dialect for the version that the server reports.
    fn dialect(&self) -> AnyDialect;

    async fn connect(&mut self) -> Result<Box<dyn Connection>, Error>;

    /// Replaces the process with a fresh one. A server that the user runs can be replaced only
    /// through their restart command; without one, this waits until it answers.
    async fn restart(&mut self) -> Result<(), Error>;

    /// Makes the server answer again, by a restart unless it is alive and idle.
    async fn revive(&mut self) -> Result<(), Error> {
        self.restart().await
    }

    /// How the server died, or `None` if it is still alive. May wait a moment for it to exit.
    async fn death(&mut self) -> Option<Crash>;

    /// The sanitizer, assertion and panic reports that the server logged since the last call.
    fn logged_faults(&mut self) -> Vec<Crash> {
        Vec::new()
    }

    /// Shuts the server down, or removes gdbfuzz's data from one that the user runs. Returns the
    /// faults that it logged up to its exit, such as leaks.
    async fn stop(&mut self) -> Vec<Crash>;
}

#[async_trait]
pub trait Connection: Send {
    /// Runs one statement in a transaction of its own. `writes` says whether later statements
    /// rely on its effects; a statement that writes is run either way.
    async fn execute(
        &mut self,
        text: &str,
        parameters: &Parameters,
        writes: bool,
        timeout: Duration,
    ) -> Result<Table, Failure>;

    /// Deletes every node and relationship, and keeps the indexes and constraints.
    async fn clear(&mut self, timeout: Duration) -> Result<(), Failure>;

    /// Deletes the data, the indexes and the constraints.
    async fn reset(&mut self, timeout: Duration) -> Result<(), Failure>;

    /// Waits until every index and constraint is online.
    async fn await_indexes(&mut self, timeout: Duration) -> Result<(), Failure>;

    /// Call it beside a reset: some engines drop their plans only together with the data.
    async fn clear_plan_cache(&mut self, timeout: Duration) -> Result<(), Failure>;
}

/// A server's death, or a fault that it wrote to its log.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Crash {
    /// One line: the panic, assertion or sanitizer message, or else the signal or exit status.
    pub message: String,
    /// The innermost function of the engine on the stack, or its source file, without line numbers.
    pub function: Option<String>,
    /// The part of the server's log that tells of it.
    pub log: String,
    /// Whether something else may have ended it: it was told to stop or killed, and logged no
    /// fault, or it is a server of the user's.
    pub outside: bool,
}

/// Gives up on `work` after `timeout`. The engine may still be busy with it.
pub(crate) async fn within<T>(
    timeout: Duration,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    let overrun = |_| Failure::new(FailureKind::Timeout, format!("no answer within {timeout:?}"));
    tokio::time::timeout(timeout, work).await.map_err(overrun)?
}

pub(crate) fn connection_lost(why: impl ToString) -> Failure {
    Failure::new(FailureKind::ConnectionLost, why.to_string())
}

pub(crate) fn unsendable(value: &Value) -> Failure {
    Failure::new(FailureKind::Refused, format!("the engine takes no parameter like {value}"))
}
