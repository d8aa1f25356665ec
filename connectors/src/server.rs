//! What the executor asks of every engine.

use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::{Ability, Failure, FailureKind, Setting, Transaction};
use gdbfuzz_graph::{Parameters, Table, Value};

use crate::{AnyDialect, Error, QueryPlan, Signals};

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

    fn can(&self, _ability: Ability) -> bool {
        false
    }

    /// Whether a reset can drop only the indexes that its dialect's housekeeping lists.
    fn needs_a_listing_of_indexes(&self) -> bool {
        false
    }

    /// The name of the one option that it takes only as it starts.
    fn startup_option(&self) -> Option<&'static str> {
        None
    }

    /// Goes on with a process that has that option, or with one that lacks it. The other idles and
    /// stays warm. Says whether this is another process, to which a new connection must be made.
    async fn choose_process(&mut self, _has_option: bool) -> bool {
        false
    }

    /// With [`Ability::Connections`], each connection has a transaction of its own.
    async fn connect(&mut self) -> Result<Box<dyn Connection>, Error>;

    /// With [`Ability::Overlap`], its statements run beside those of other such connections.
    async fn connect_client(&mut self) -> Result<Box<dyn Connection>, Error> {
        self.connect().await
    }

    /// Runs the engine's consistency checker on the store. Every connection is dropped before.
    async fn check_store(&mut self) -> Result<(), Failure> {
        Err(unable(Ability::StoreCheck))
    }

    /// Closes the database and opens the same store again. Every connection is dropped before.
    async fn reopen(&mut self, _timeout: Duration) -> Result<(), Failure> {
        Err(unable(Ability::Reopening))
    }

    /// Starts it again on the store that it left, after a kill. Every connection is dropped before.
    async fn recover(&mut self) -> Result<(), Error> {
        Err(Error::Start(unable(Ability::Reopening).message))
    }

    /// If gdbfuzz started it, and can `recover` it.
    fn signals(&self) -> Option<Signals> {
        None
    }

    /// Its port on loopback, if gdbfuzz started it. Each start has another.
    fn port(&self) -> Option<u16> {
        None
    }

    /// The file that holds the server's log, if gdbfuzz started it.
    fn log_file(&self) -> Option<PathBuf> {
        None
    }

    /// Whether a healthy process can be replaced. That of a server that the user runs never is.
    fn is_replaceable(&self) -> bool {
        true
    }

    /// Whether a fresh process is up in a moment.
    fn restarts_quickly(&self) -> bool {
        true
    }

    /// Replaces the process with a fresh one. A server that the user runs is only revived.
    async fn restart(&mut self) -> Result<(), Error>;

    /// Replaces a process that answers but cannot do its work, even if the user runs it.
    async fn unstick(&mut self) -> Result<(), Error> {
        self.restart().await
    }

    /// Goes on with a fresh process until `take_back`. One that was slow to warm up is kept meanwhile.
    async fn set_aside(&mut self) -> Result<(), Error> {
        self.restart().await
    }

    /// Returns to the process that was set aside, if there is one. Every connection is dropped before.
    async fn take_back(&mut self) {}

    /// Makes the server answer again, by a restart unless it is alive and idle.
    async fn revive(&mut self) -> Result<(), Error> {
        self.restart().await
    }

    /// How the server died, or `None` if it is still alive. May wait a moment for it to exit.
    /// Every engine that has a process of its own must answer this.
    async fn death(&mut self) -> Option<Crash> {
        None
    }

    /// After a death: the failure to give in its place, if gdbfuzz's memory cap ended the process.
    fn over_memory_cap(&mut self) -> Option<Failure> {
        None
    }

    /// Whether it is well on its way to a memory cap that no small query comes near.
    fn is_swollen(&mut self) -> bool {
        false
    }

    /// An answer as it may be shown: without secrets, and with a limit of gdbfuzz named as such.
    fn review(&self, answer: Result<Table, Failure>) -> Result<Table, Failure> {
        answer
    }

    /// The sanitizer, assertion and panic reports that the server logged since the last call.
    fn logged_faults(&mut self) -> Vec<Crash> {
        Vec::new()
    }

    /// What the server has leaked since this was first asked of its process, if that is reason
    /// enough to replace it.
    fn wear(&mut self) -> Option<String> {
        None
    }

    /// Shuts the server down, or removes gdbfuzz's data from one that the user runs. Returns the
    /// faults that it logged up to its exit, such as leaks.
    async fn stop(&mut self) -> Vec<Crash> {
        Vec::new()
    }
}

#[async_trait]
pub trait Connection: Send {
    /// Runs one statement, in a transaction of its own unless a [`gdbfuzz_case::Transaction`] is
    /// open. `writes` says whether later statements rely on its effects; a statement that writes
    /// is run either way.
    async fn execute(
        &mut self,
        text: &str,
        parameters: &Parameters,
        writes: bool,
        timeout: Duration,
    ) -> Result<Table, Failure>;

    /// Runs a list of statements, and gives the result of each up to the first failure. An engine
    /// that has a text of its own for values gives each as a [`Value::Opaque`] of that text.
    async fn execute_as_text(
        &mut self,
        text: &str,
        parameters: &Parameters,
        timeout: Duration,
    ) -> Vec<Result<Table, Failure>> {
        vec![self.execute(text, parameters, true, timeout).await]
    }

    /// The engine's plan for a statement, which is not run. `None` if it has no way to show one.
    async fn explain(
        &mut self,
        _text: &str,
        _parameters: &Parameters,
        _timeout: Duration,
    ) -> Result<Option<QueryPlan>, Failure> {
        Ok(None)
    }

    /// Lasts until the next reset.
    async fn configure(&mut self, setting: Setting, _timeout: Duration) -> Result<(), Failure> {
        Err(unable(setting.ability()))
    }

    /// Stores a data file under a name that [`gdbfuzz_case::Control::is_file_name`] allows.
    async fn put_file(
        &mut self,
        _name: &str,
        _text: &str,
        _timeout: Duration,
    ) -> Result<(), Failure> {
        Err(unable(Ability::Files))
    }

    /// Goes on with a new, empty database, and keeps the data files.
    async fn renew(&mut self, _timeout: Duration) -> Result<(), Failure> {
        Err(unable(Ability::Files))
    }

    /// Deletes every node and relationship, and keeps the indexes and constraints.
    async fn clear(&mut self, timeout: Duration) -> Result<(), Failure>;

    /// Rolls back an open transaction, and deletes the data, indexes, constraints and data files.
    async fn reset(&mut self, timeout: Duration) -> Result<(), Failure>;

    /// Waits until every index and constraint is online.
    async fn await_indexes(&mut self, _timeout: Duration) -> Result<(), Failure> {
        Ok(())
    }

    /// Call it beside a reset: some engines drop their plans only together with the data.
    async fn clear_plan_cache(&mut self, _timeout: Duration) -> Result<(), Failure> {
        Ok(())
    }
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

/// The failure of a step that needs what the engine lacks.
pub fn unable(ability: Ability) -> Failure {
    Failure::new(FailureKind::Limit, format!("the engine has no {ability}"))
}

/// The failure of a statement that starts or ends a transaction at the wrong time.
pub(crate) fn misplaced(transaction: Transaction) -> Failure {
    let why = match transaction {
        Transaction::Begin | Transaction::BeginReadOnly => "a transaction is already open",
        Transaction::Commit | Transaction::Rollback => "no transaction is open",
    };
    Failure::new(FailureKind::Refused, why)
}

pub(crate) fn connection_lost(why: impl ToString) -> Failure {
    Failure::new(FailureKind::ConnectionLost, why.to_string())
}

/// The refusal of a write, on a server that is only read.
pub(crate) fn refused_write(why: impl Into<String>) -> Failure {
    Failure { code: Failure::READ_ONLY.into(), ..Failure::new(FailureKind::Refused, why) }
}

pub(crate) fn unsendable(value: &Value) -> Failure {
    Failure::new(FailureKind::Limit, format!("the engine takes no parameter like {value}"))
}
