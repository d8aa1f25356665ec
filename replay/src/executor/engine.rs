//! One engine, kept usable: it is revived after a crash or a hang, and its state is built again.

use std::time::Duration;

use gdbfuzz_case::{Failure, FailureKind, Statement, Step};
use gdbfuzz_connectors::{Connection, Crash, Error, Server};
use gdbfuzz_graph::Table;

use crate::Symptom;

/// Housekeeping may rightly take longer than a statement.
const HOUSEKEEPING_TIMEOUTS: u32 = 3;
const RESET_ATTEMPTS: usize = 3;

/// Why the engine cannot be used any more.
pub struct Gone(pub String);

impl From<Error> for Gone {
    fn from(error: Error) -> Gone {
        Gone(error.to_string())
    }
}

#[derive(Clone, Copy)]
pub enum Request<'a> {
    Statement(&'a Statement),
    Clear,
    Reset,
    AwaitIndexes,
}

pub enum Reply {
    Rows(Table),
    /// The engine answered with an error, and lives.
    Error(Failure),
    /// A crash or a hang.
    Fault(Symptom),
    /// The request was not sent, as the steps before it did not work a second time.
    StateLost,
}

#[derive(Clone, Copy, PartialEq)]
enum Health {
    Up,
    /// It died, overran or was left in mid-request.
    NeedsRevival,
    NeedsRestart,
}

pub struct Engine {
    server: Box<dyn Server>,
    connection: Option<Box<dyn Connection>>,
    health: Health,
    pub timeout: Duration,
    clears_plans: bool,
    /// The steps since the last reset that made the present state.
    history: Vec<Step>,
    pub restarts: u64,
}

impl Engine {
    pub fn new(server: Box<dyn Server>, timeout: Duration) -> Engine {
        Engine {
            server,
            connection: None,
            health: Health::Up,
            timeout,
            clears_plans: false,
            history: Vec::new(),
            restarts: 0,
        }
    }

    pub fn server(&self) -> &dyn Server {
        self.server.as_ref()
    }

    pub fn restart_before_next_case(&mut self) {
        (self.connection, self.health) = (None, Health::NeedsRestart);
    }

    pub fn clear_plans_before_next_case(&mut self) {
        self.clears_plans = true;
    }

    pub fn logged_faults(&mut self) -> Vec<Crash> {
        self.server.logged_faults()
    }

    pub async fn stop(mut self) -> Vec<Crash> {
        self.connection = None;
        self.server.stop().await
    }

    /// Empties the database. What goes wrong here is the last case's doing, and not this one's.
    pub async fn begin_case(&mut self) -> Result<(), Gone> {
        self.history.clear();
        if self.connection.is_some() && self.send(Request::Reset, self.timeout).await.is_err() {
            self.connection = None;
            self.health = Health::NeedsRevival;
        }
        if self.connection.is_none() {
            self.reopen().await?;
        }
        if let Some(connection) = self.connection.as_mut().filter(|_| self.clears_plans) {
            self.clears_plans = false;
            if let Err(failure) = connection.clear_plan_cache(self.timeout).await {
                tracing::warn!(%failure, "could not clear the plan cache");
            }
        }
        Ok(())
    }

    /// Sends a request, and once more if it overran or the server was killed from outside.
    pub async fn ask(&mut self, request: Request<'_>) -> Result<Reply, Gone> {
        if matches!(request, Request::Reset) {
            self.history.clear();
        }
        let (mut has_overrun, mut was_cut_off) = (false, false);
        loop {
            if self.connection.is_none() && !self.rebuild().await? {
                return Ok(Reply::StateLost);
            }
            let timeout = self.timeout.saturating_mul(if has_overrun { 2 } else { 1 });
            let failure = match self.send(request, timeout).await {
                Ok(table) => {
                    self.remember(request);
                    return Ok(Reply::Rows(table));
                }
                Err(failure) if self.connection.is_some() => return Ok(Reply::Error(failure)),
                Err(failure) => failure,
            };
            let death = self.server.death().await;
            tracing::warn!(%failure, ?death, "the engine stopped answering");
            match death {
                Some(crash) if was_cut_off || !crash.outside => {
                    return Ok(Reply::Fault(Symptom::Crash(crash)));
                }
                None if failure.kind == FailureKind::Timeout => {
                    if std::mem::replace(&mut has_overrun, true) {
                        return Ok(Reply::Fault(Symptom::Hang));
                    }
                }
                None if was_cut_off => return Ok(Reply::Fault(Symptom::InternalError(failure))),
                _ => was_cut_off = true,
            }
        }
    }

    fn remember(&mut self, request: Request) {
        match request {
            Request::Statement(statement) if statement.writes => {
                self.history.push(statement.clone().into());
            }
            Request::Clear => self.history.push(Step::Clear),
            Request::AwaitIndexes => self.history.push(Step::AwaitIndexes),
            Request::Statement(_) | Request::Reset => {}
        }
    }

    /// Keeps the connection only if the engine answered, so a run that is stopped here drops it.
    async fn send(&mut self, request: Request<'_>, timeout: Duration) -> Result<Table, Failure> {
        let Some(mut connection) = self.connection.take() else {
            return Err(Failure::new(FailureKind::ConnectionLost, "there is no connection"));
        };
        self.health = Health::NeedsRevival;
        let longer = timeout.saturating_mul(HOUSEKEEPING_TIMEOUTS);
        let no_rows = |()| Table::default();
        let result = match request {
            Request::Statement(Statement { text, parameters, writes, .. }) => {
                connection.execute(text, parameters, *writes, timeout).await
            }
            Request::Clear => connection.clear(longer).await.map(no_rows),
            Request::Reset => connection.reset(longer).await.map(no_rows),
            Request::AwaitIndexes => connection.await_indexes(longer).await.map(no_rows),
        };
        let kind = result.as_ref().err().map(|failure| failure.kind);
        if !matches!(kind, Some(FailureKind::Timeout | FailureKind::ConnectionLost)) {
            (self.connection, self.health) = (Some(connection), Health::Up);
        }
        result
    }

    /// Ends with a connection to an empty database.
    async fn reopen(&mut self) -> Result<(), Gone> {
        let mut cause = String::new();
        for _ in 0..RESET_ATTEMPTS {
            self.restarts += u64::from(self.health != Health::Up);
            match self.health {
                Health::Up => {}
                Health::NeedsRevival => self.server.revive().await?,
                Health::NeedsRestart => self.server.restart().await?,
            }
            match self.server.connect().await {
                Ok(connection) => self.connection = Some(connection),
                Err(error) => cause = error.to_string(),
            }
            if self.connection.is_some() {
                match self.send(Request::Reset, self.timeout).await {
                    Ok(_) => return Ok(()),
                    Err(failure) => cause = format!("the database cannot be emptied: {failure}"),
                }
            }
            tracing::warn!(cause, "restarting the engine");
            self.restart_before_next_case();
        }
        Err(Gone(cause))
    }

    /// Returns whether the state is as it was. If not, the next request tries again.
    async fn rebuild(&mut self) -> Result<bool, Gone> {
        self.reopen().await?;
        for step in self.history.clone() {
            let request = match &step {
                Step::Statement(statement) => Request::Statement(statement),
                Step::Clear => Request::Clear,
                _ => Request::AwaitIndexes,
            };
            if let Err(failure) = self.send(request, self.timeout.saturating_mul(2)).await {
                tracing::warn!(%failure, "could not rebuild the state");
                self.connection = None;
                return Ok(false);
            }
        }
        Ok(true)
    }
}
