//! Statements over one Bolt connection.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::{Failure, Transaction};
use gdbfuzz_graph::{Parameters, Properties, Table, Value};

use super::errors::{ACCESS_MODE, classify};
use super::socket::{Answer, BEGIN, COMMIT, ROLLBACK, RequestError, Socket};
use super::{plan, read_only};
use crate::housekeeping;
use crate::network::{Endpoint, Unready};
use crate::query_plan::QueryPlan;
use crate::server::{misplaced, refused_write, within};
use crate::{AnyDialect, Connection};

/// gdbfuzz gives up first. The server's own limit only frees a server that others use.
const SERVER_GRACE: Duration = Duration::from_secs(1);

/// Tells this run's transactions from everyone else's.
pub(super) static MARK: LazyLock<String> =
    LazyLock::new(|| format!("gdbfuzz-{:016x}", RandomState::new().hash_one(())));

pub(super) struct BoltConnection {
    socket: Socket,
    database: Option<String>,
    pub dialect: AnyDialect,
    /// Whether every transaction is in read access mode.
    pub only_reads: bool,
    /// Whether its transactions carry the [`MARK`]. Those that look for the mark do not.
    pub is_marked: bool,
    /// Whether a case has begun a transaction.
    pub is_in_transaction: bool,
}

impl BoltConnection {
    pub async fn open(endpoint: &Endpoint, dialect: AnyDialect) -> Result<Self, Unready> {
        Ok(BoltConnection {
            socket: Socket::open(endpoint).await?,
            database: endpoint.database.clone(),
            dialect,
            only_reads: false,
            is_marked: false,
            is_in_transaction: false,
        })
    }

    /// The options of a new transaction.
    fn options(&self) -> Properties {
        let mut options = Properties::new();
        if self.is_marked {
            let metadata = Value::map([("app".to_string(), MARK.as_str().into())]);
            options.insert("tx_metadata".into(), metadata);
        }
        if let Some(database) = &self.database {
            options.insert("db".into(), database.as_str().into());
        }
        if self.only_reads {
            options.insert("mode".into(), "r".into());
        }
        options
    }

    async fn transact(&mut self, action: Transaction) -> Result<(), Failure> {
        let mut options = self.options();
        if action == Transaction::BeginReadOnly {
            options.insert("mode".into(), "r".into());
        }
        let (tag, fields) = match (action, self.is_in_transaction) {
            (Transaction::Begin | Transaction::BeginReadOnly, false) => {
                (BEGIN, vec![Value::map(options)])
            }
            (Transaction::Commit, true) => (COMMIT, Vec::new()),
            (Transaction::Rollback, true) => (ROLLBACK, Vec::new()),
            _ => return Err(misplaced(action)),
        };
        self.is_in_transaction = tag == BEGIN;
        self.socket.request(tag, fields).await.map_err(|error| self.fail(error))
    }

    async fn run(
        &mut self,
        text: &str,
        parameters: &Parameters,
        timeout: Duration,
    ) -> Result<Answer, Failure> {
        let mut options = Properties::new();
        if !self.is_in_transaction {
            options = self.options();
            if self.only_reads {
                let limit = timeout.saturating_add(SERVER_GRACE).as_millis().min(i32::MAX as u128);
                options.insert("tx_timeout".into(), Value::Integer(limit as i64));
            }
        }
        let answer = self.socket.run(text, parameters, Value::map(options)).await;
        answer.map_err(|error| self.fail(error))
    }

    fn fail(&mut self, error: RequestError) -> Failure {
        self.is_in_transaction = false;
        match error {
            RequestError::Answered { code, message } if self.only_reads && code == ACCESS_MODE => {
                refused_write(message)
            }
            RequestError::Answered { code, message } => classify(&self.dialect, &code, &message),
            RequestError::Failed(failure) => failure,
        }
    }
}

#[async_trait]
impl Connection for BoltConnection {
    async fn execute(
        &mut self,
        text: &str,
        parameters: &Parameters,
        _writes: bool,
        timeout: Duration,
    ) -> Result<Table, Failure> {
        within(timeout, async {
            if let Some(action) = Transaction::of(text) {
                return self.transact(action).await.map(|()| Table::default());
            }
            if self.only_reads {
                let explained = self.run(&read_only::explain(text), parameters, timeout).await?;
                if let Some(why) = read_only::objection(&explained.summary) {
                    return Err(refused_write(format!("{why}, and the server is only read")));
                }
            }
            Ok(self.run(text, parameters, timeout).await?.table)
        })
        .await
    }

    async fn explain(
        &mut self,
        text: &str,
        parameters: &Parameters,
        timeout: Duration,
    ) -> Result<Option<QueryPlan>, Failure> {
        let text = read_only::explain(text);
        let explained = within(timeout, self.run(&text, parameters, timeout)).await?;
        Ok(plan::text_of(&explained.summary).map(|text| QueryPlan::indented(text, " ")))
    }

    async fn clear(&mut self, timeout: Duration) -> Result<(), Failure> {
        let dialect = self.dialect.clone();
        housekeeping::clear(self, &dialect, timeout).await
    }

    async fn reset(&mut self, timeout: Duration) -> Result<(), Failure> {
        if self.is_in_transaction {
            within(timeout, self.transact(Transaction::Rollback)).await?;
        }
        let dialect = self.dialect.clone();
        housekeeping::reset(self, &dialect, timeout).await
    }

    async fn await_indexes(&mut self, timeout: Duration) -> Result<(), Failure> {
        let dialect = self.dialect.clone();
        housekeeping::await_indexes(self, housekeeping::of(&dialect), timeout).await
    }

    async fn clear_plan_cache(&mut self, timeout: Duration) -> Result<(), Failure> {
        let dialect = self.dialect.clone();
        housekeeping::run(self, &housekeeping::of(&dialect).clear_plans, timeout).await
    }
}
