//! Statements over one session of PostgreSQL.

use std::error::Error;
use std::pin::pin;
use std::time::Duration;

use async_trait::async_trait;
use bytes::BytesMut;
use futures_util::TryStreamExt;
use gdbfuzz_case::{Failure, FailureKind, ServerOption, Setting, Transaction};
use gdbfuzz_graph::{Parameters, Table, Value};
use itertools::Itertools;
use tokio_postgres::Client;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{FromSql, IsNull, Kind, ToSql, Type, to_sql_checked};

use super::agtype::{self, Flaw};
use super::sql::{Graph, Sql, dollar_quoted, literal};
use crate::network::Unready;
use crate::query_plan::QueryPlan;
use crate::server::{connection_lost, misplaced, unable, within};
use crate::{AnyDialect, Connection, housekeeping};

const SESSION: &str = "RESET ALL; SET search_path = ag_catalog; SET jit = off; \
    SET client_min_messages = error; SET max_parallel_workers_per_gather = 0";
/// A statement whose columns cannot be counted is tried with up to so many.
const MOST_COLUMNS: usize = 64;
const LARGEST_ANSWER: usize = 256 << 20;

type Boxed = Box<dyn Error + Sync + Send>;

pub(super) struct AgeConnection {
    client: Client,
    graph: String,
    dialect: AnyDialect,
    agtype: Type,
    /// The graph is made for the first statement, so that a reset leaves nothing on the server.
    has_graph: bool,
    is_in_transaction: bool,
}

impl AgeConnection {
    pub async fn new(client: Client, graph: String, dialect: AnyDialect) -> Result<Self, Unready> {
        client.batch_execute(SESSION).await?;
        // Only a superuser may load a library by its name. A call of any function in it does too.
        let row = client.query_one("SELECT 'agtype'::regtype::oid, '1'::agtype::text", &[]).await?;
        let agtype = Type::new("agtype".into(), row.try_get(0)?, Kind::Simple, "ag_catalog".into());
        Ok(AgeConnection {
            client,
            graph,
            dialect,
            agtype,
            has_graph: false,
            is_in_transaction: false,
        })
    }

    async fn command(&self, sql: &str) -> Result<(), Failure> {
        self.client.batch_execute(sql).await.map_err(|error| self.failure(&error))
    }

    async fn make_graph(&mut self) -> Result<(), Failure> {
        if !self.has_graph {
            self.command(&Graph(&self.graph).create()).await?;
            self.has_graph = true;
        }
        Ok(())
    }

    /// The bytes of each value, or `None` for SQL's null.
    async fn select(
        &self,
        sql: &str,
        parameters: &Parameters,
    ) -> Result<Vec<Vec<Option<Bytes>>>, Failure> {
        let map = (!parameters.is_empty()).then(|| agtype::write_map(parameters)).transpose()?;
        let given = map.map(|text| (Bytes([&[1], text.as_bytes()].concat()), self.agtype.clone()));
        let failure = |error| self.failure(&error);
        let mut stream = pin!(self.client.query_typed_raw(sql, given).await.map_err(failure)?);
        let (mut rows, mut size) = (Vec::new(), 0);
        while let Some(row) = stream.try_next().await.map_err(failure)? {
            size += row.raw_size_bytes();
            if size <= LARGEST_ANSWER {
                rows.push((0..row.len()).map(|at| row.try_get(at)).try_collect().map_err(failure)?);
            }
        }
        if size > LARGEST_ANSWER {
            return Err(Failure::new(FailureKind::Limit, "the answer is larger than 256 MiB"));
        }
        Ok(rows)
    }

    async fn query(
        &self,
        text: &str,
        columns: Vec<String>,
        parameters: &Parameters,
    ) -> Result<Table, Failure> {
        let sql = Graph(&self.graph).select(text, columns.len(), !parameters.is_empty());
        let rows = self.select(&sql, parameters).await?.into_iter().filter(|_| !columns.is_empty());
        let rows = rows.map(|row| row.into_iter().map(value).try_collect()).try_collect()?;
        Ok(Table { columns, rows })
    }

    /// The wrong number of columns is refused before anything runs.
    async fn query_of_any_width(
        &self,
        text: &str,
        parameters: &Parameters,
    ) -> Result<Table, Failure> {
        let mut columns = vec!["c0".to_string()];
        loop {
            match self.query(text, columns.clone(), parameters).await {
                Err(failure)
                    if failure.message.contains("column definition list do not match")
                        && columns.len() < MOST_COLUMNS
                        && !self.is_in_transaction =>
                {
                    columns.push(format!("c{}", columns.len()))
                }
                answer => return answer,
            }
        }
    }

    async fn send(&mut self, text: &str, parameters: &Parameters) -> Result<Table, Failure> {
        self.make_graph().await?;
        if let Some(action) = Transaction::of(text) {
            let begins = matches!(action, Transaction::Begin | Transaction::BeginReadOnly);
            if begins == self.is_in_transaction {
                return Err(misplaced(action));
            }
            self.is_in_transaction = begins;
        }
        let answer = match Graph(&self.graph).translate(text) {
            Sql::Commands(sql) => self.command(&sql).await.map(|()| Table::default()),
            Sql::Cypher { columns: Some(columns) } => self.query(text, columns, parameters).await,
            Sql::Cypher { columns: None } => self.query_of_any_width(text, parameters).await,
        };
        self.unless_failed(answer).await
    }

    /// After an error, PostgreSQL takes nothing in a transaction but its end.
    async fn unless_failed<T>(&mut self, answer: Result<T, Failure>) -> Result<T, Failure> {
        if answer.as_ref().is_err_and(|it| !it.is_unanswered()) {
            self.roll_back().await?;
        }
        answer
    }

    async fn roll_back(&mut self) -> Result<(), Failure> {
        if std::mem::take(&mut self.is_in_transaction) {
            self.command("ROLLBACK").await
        } else {
            Ok(())
        }
    }

    fn failure(&self, error: &tokio_postgres::Error) -> Failure {
        // The graph's name differs from run to run, and one fault must have one message.
        let message = describe(error).replace(&self.graph, "gdbfuzz");
        let Some(state) = error.code() else {
            let is_unsent = message.starts_with("error encoding message");
            return if is_unsent {
                Failure::new(FailureKind::Limit, message)
            } else {
                connection_lost(message)
            };
        };
        let kind = match *state {
            SqlState::ADMIN_SHUTDOWN | SqlState::CRASH_SHUTDOWN => FailureKind::ConnectionLost,
            SqlState::OUT_OF_MEMORY => FailureKind::OutOfMemory,
            SqlState::DISK_FULL | SqlState::QUERY_CANCELED => FailureKind::Host,
            SqlState::INSUFFICIENT_PRIVILEGE | SqlState::PROGRAM_LIMIT_EXCEEDED => {
                FailureKind::Limit
            }
            _ => return self.dialect.classify(state.code(), &message),
        };
        Failure { kind, code: state.code().into(), message }
    }
}

/// The server's own message, or else the client's with its cause.
pub(super) fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(answer), _) => answer.message().into(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

/// The binary form of an agtype is a byte for its version, and then its text.
fn value(bytes: Option<Bytes>) -> Result<Value, Failure> {
    let Some(Bytes(bytes)) = bytes else { return Ok(Value::Null) };
    let text = str::from_utf8(bytes.get(1..).unwrap_or_default()).map_err(|_| Flaw::Malformed);
    text.and_then(agtype::read).map_err(|flaw| match flaw {
        Flaw::Malformed => Failure::new(FailureKind::Internal, "a value cannot be read back"),
        Flaw::TooDeep => Failure::new(
            FailureKind::Limit,
            "gdbfuzz cannot read a value that is nested this deeply",
        ),
    })
}

#[async_trait]
impl Connection for AgeConnection {
    async fn execute(
        &mut self,
        text: &str,
        parameters: &Parameters,
        _writes: bool,
        timeout: Duration,
    ) -> Result<Table, Failure> {
        within(timeout, self.send(text, parameters)).await
    }

    async fn explain(
        &mut self,
        text: &str,
        parameters: &Parameters,
        timeout: Duration,
    ) -> Result<Option<QueryPlan>, Failure> {
        let Sql::Cypher { columns: Some(columns) } = Graph(&self.graph).translate(text) else {
            return Ok(None);
        };
        let select = Graph(&self.graph).select(text, columns.len(), !parameters.is_empty());
        let explained = async {
            self.make_graph().await?;
            let rows = self.select(&format!("EXPLAIN (COSTS OFF) {select}"), parameters).await;
            self.unless_failed(rows).await
        };
        let rows = within(timeout, explained).await?.into_iter().flatten().flatten();
        let text = rows.map(|Bytes(line)| String::from_utf8_lossy(&line).into_owned()).join("\n");
        Ok(Some(QueryPlan::of_arrows(text)))
    }

    async fn configure(&mut self, setting: Setting, timeout: Duration) -> Result<(), Failure> {
        let Setting::Option(ServerOption { name, value }) = &setting else {
            return Err(unable(setting.ability()));
        };
        // An older release may lack the setting, and a user the right to change it.
        let block = format!(
            "BEGIN PERFORM set_config(name, {}, false) FROM pg_settings WHERE name = {}; \
             EXCEPTION WHEN insufficient_privilege THEN NULL; END",
            literal(value),
            literal(name)
        );
        let sql = format!("DO {}", dollar_quoted(&block));
        within(timeout, self.command(&sql)).await
    }

    async fn clear(&mut self, timeout: Duration) -> Result<(), Failure> {
        let dialect = self.dialect.clone();
        housekeeping::run(self, &housekeeping::of(&dialect).clear, timeout).await
    }

    async fn reset(&mut self, timeout: Duration) -> Result<(), Failure> {
        within(timeout, async {
            self.roll_back().await?;
            self.has_graph = false;
            self.command(&format!("{SESSION}; {}", Graph(&self.graph).drop())).await
        })
        .await
    }
}

/// A value of any type, as the protocol's binary format has it.
#[derive(Debug)]
struct Bytes(Vec<u8>);

impl FromSql<'_> for Bytes {
    fn from_sql(_: &Type, raw: &[u8]) -> Result<Bytes, Boxed> {
        Ok(Bytes(raw.into()))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

impl ToSql for Bytes {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Boxed> {
        out.extend_from_slice(&self.0);
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}
