//! Statements on one graph key.

use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::{Failure, FailureKind, ServerOption, Setting};
use gdbfuzz_graph::{Parameters, Table, Value};
use itertools::Itertools;
use redis::aio::MultiplexedConnection;
use redis::{Cmd, cmd};

use super::errors::{classify, is_passing};
use super::parameters::with_parameters;
use super::reply::{Names, invalid_text};
use crate::query_plan::QueryPlan;
use crate::server::{connection_lost, refused_write, unable, within};
use crate::{AnyDialect, Connection};

/// gdbfuzz gives up first. The server's own limit only frees a server that cannot be restarted.
const SERVER_GRACE: Duration = Duration::from_secs(1);
pub(super) const POLL: Duration = Duration::from_millis(1);
const READ_COMMAND: &str = "GRAPH.RO_QUERY";
/// How often a command that the server has turned away unrun is sent, before the executor hears of it.
const SENDS: u32 = 8;

pub(super) struct GraphConnection {
    redis: MultiplexedConnection,
    key: String,
    query_command: &'static str,
    dialect: AnyDialect,
    names: Names,
    /// The server cuts a result off at this many rows, and does not say so.
    row_limit: Option<u64>,
    /// The server refuses a query that asks for more milliseconds than this.
    time_limit: Option<u64>,
    /// Whether a query has been answered since the graph was last deleted.
    has_graph: bool,
    /// The values that the options had before this connection changed them.
    usual_options: BTreeMap<String, i64>,
    pub is_experiment: bool,
}

async fn configured_limit(redis: &mut MultiplexedConnection, name: &str) -> Option<u64> {
    let mut get = cmd("GRAPH.CONFIG");
    let (_, limit): (String, i64) = get.arg("GET").arg(name).query_async(redis).await.ok()?;
    u64::try_from(limit).ok().filter(|limit| *limit > 0)
}

impl GraphConnection {
    pub async fn new(mut redis: MultiplexedConnection, key: String, dialect: AnyDialect) -> Self {
        let row_limit = configured_limit(&mut redis, "RESULTSET_SIZE").await;
        let time_limit = configured_limit(&mut redis, "TIMEOUT_MAX").await;
        let (names, query_command) = (Names::default(), "GRAPH.QUERY");
        GraphConnection {
            redis,
            key,
            query_command,
            dialect,
            names,
            row_limit,
            time_limit,
            has_graph: false,
            usual_options: BTreeMap::new(),
            is_experiment: false,
        }
    }

    /// The server then refuses each query that would write. A replica takes no other command.
    pub fn read_only(self) -> Self {
        GraphConnection { query_command: READ_COMMAND, ..self }
    }

    async fn send(&mut self, command: &Cmd) -> Result<redis::Value, Failure> {
        let mut sends = 0;
        loop {
            let reply = self.redis.send_packed_command(command).await.map_err(connection_lost)?;
            let message = match reply.extract_error() {
                Ok(reply) => return Ok(reply),
                // The client takes an error's first word for its code.
                Err(error) => error.code().into_iter().chain(error.detail()).join(" "),
            };
            sends += 1;
            if sends == SENDS || !is_passing(&message) {
                return Err(classify(&self.dialect, &message, self.is_experiment));
            }
            tokio::time::sleep(POLL * (1 << sends)).await;
        }
    }

    /// Only these commands are passed on, and always for gdbfuzz's own graph, whatever key they
    /// name. Anything else is sent as a query, so a case file cannot command the Redis server.
    async fn run(&mut self, text: &str, timeout: Duration) -> Result<Table, Failure> {
        let words = text.split_whitespace().take(64).collect_vec();
        let is = |command: &str| words.first().is_some_and(|it| it.eq_ignore_ascii_case(command));
        match words[..] {
            _ if self.query_command == READ_COMMAND
                && (is("GRAPH.CONSTRAINT") || is("GRAPH.COPY")) =>
            {
                return Err(refused_write("the command writes, and the server is only read"));
            }
            [_, action, _, ref rest @ ..] if is("GRAPH.CONSTRAINT") => {
                self.change_constraint(action, rest).await?;
            }
            [_, _, _] if is("GRAPH.COPY") => self.replace_by_copy().await?,
            _ => return self.query(text, timeout).await,
        }
        Ok(Table::default())
    }

    async fn query(&mut self, text: &str, timeout: Duration) -> Result<Table, Failure> {
        let wanted = timeout.saturating_add(SERVER_GRACE).as_millis();
        let limit = wanted.min(self.time_limit.unwrap_or(i32::MAX as u64).into());
        let mut query = cmd(self.query_command);
        query.arg(&self.key).arg(text).arg("--compact").arg("timeout").arg(limit);
        let reply = self.send(&query).await?;
        self.has_graph = true;
        if let Some(bytes) = invalid_text(&reply) {
            let why = format!("a string is not valid UTF-8: \"{}\"", bytes.escape_ascii());
            return Err(Failure::new(FailureKind::Internal, why));
        }
        let mut table = self.names.table(&reply);
        if table.is_none() {
            self.names = Names {
                labels: self.list("CALL db.labels()").await?,
                types: self.list("CALL db.relationshipTypes()").await?,
                keys: self.list("CALL db.propertyKeys()").await?,
            };
            table = self.names.table(&reply);
        }
        let table = table.ok_or_else(malformed)?;
        if self.row_limit.is_some_and(|limit| table.rows.len() as u64 >= limit) {
            let why = "the server's RESULTSET_SIZE may have cut the result short";
            return Err(Failure::new(FailureKind::Limit, why));
        }
        Ok(table)
    }

    /// The strings in the first column.
    async fn list(&mut self, query: &str) -> Result<Vec<String>, Failure> {
        let key = self.key.clone();
        let reply = self.send(cmd(self.query_command).arg(key).arg(query).arg("--compact")).await?;
        let rows = self.names.table(&reply).ok_or_else(malformed)?.rows;
        let first = |row: &Vec<Value>| match row.first() {
            Some(Value::String(string)) => Ok(string.to_string()),
            _ => Err(malformed()),
        };
        rows.iter().map(first).collect()
    }

    /// A constraint is checked in the background. One that the data violates is taken away again
    /// and reported, so that the statement has either succeeded or left nothing.
    async fn change_constraint(&mut self, action: &str, rest: &[&str]) -> Result<(), Failure> {
        let command = |action: &str, key: &str| {
            cmd("GRAPH.CONSTRAINT").arg(action).arg(key).arg(rest).clone()
        };
        self.send(&command(action, &self.key)).await?;
        if !action.eq_ignore_ascii_case("CREATE") {
            return Ok(());
        }
        if self.await_status("db.constraints").await?.iter().any(|status| status == "FAILED") {
            self.send(&command("DROP", &self.key)).await?;
            return Err(Failure::new(FailureKind::Expected, "the data violates the constraint"));
        }
        Ok(())
    }

    async fn await_status(&mut self, procedure: &str) -> Result<Vec<String>, Failure> {
        loop {
            let statuses = self.list(&format!("CALL {procedure}() YIELD status")).await?;
            if statuses.iter().all(|status| status == "OPERATIONAL" || status == "FAILED") {
                return Ok(statuses);
            }
            tokio::time::sleep(POLL).await;
        }
    }

    async fn await_online(&mut self) -> Result<(), Failure> {
        // RedisGraph 2.8 builds an index before it answers, and reports no status.
        if self.dialect.name().starts_with("redisgraph") {
            return Ok(());
        }
        self.await_status("db.indexes").await.map(drop)
    }

    /// Saves and loads the graph, as a restart would, without touching the server's other data.
    async fn replace_by_copy(&mut self) -> Result<(), Failure> {
        let (key, copy) = (self.key.clone(), self.copy_key());
        self.list("RETURN 'a graph exists from its first query on'").await?;
        self.delete(&copy).await?;
        self.send(cmd("GRAPH.COPY").arg(&key).arg(&copy)).await?;
        self.delete(&key).await?;
        self.send(cmd("RENAME").arg(&copy).arg(&key)).await?;
        self.await_online().await
    }

    /// An option holds for the whole server, so only one that gdbfuzz has started is asked for this.
    async fn set_option(
        &mut self,
        ServerOption { name, value }: ServerOption,
    ) -> Result<(), Failure> {
        let reply = self.send(cmd("GRAPH.CONFIG").arg("GET").arg(&name)).await?;
        let (_, usual): (String, i64) = redis::from_redis_value(reply).map_err(|_| malformed())?;
        self.send(cmd("GRAPH.CONFIG").arg("SET").arg(&name).arg(value)).await?;
        self.usual_options.entry(name).or_insert(usual);
        Ok(())
    }

    fn copy_key(&self) -> String {
        format!("{}:copy", self.key)
    }

    async fn delete(&mut self, key: &str) -> Result<(), Failure> {
        (self.names, self.has_graph) = (Names::default(), false);
        if self.send(cmd("EXISTS").arg(key)).await? != redis::Value::Int(0) {
            self.send(cmd("GRAPH.DELETE").arg(key)).await?;
        }
        Ok(())
    }
}

fn malformed() -> Failure {
    Failure::new(FailureKind::Internal, "the reply does not follow the compact protocol")
}

// Each graph has a plan cache of its own, which goes with it at a reset.
#[async_trait]
impl Connection for GraphConnection {
    async fn execute(
        &mut self,
        text: &str,
        parameters: &Parameters,
        _writes: bool,
        timeout: Duration,
    ) -> Result<Table, Failure> {
        within(timeout, self.run(&with_parameters(text, parameters)?, timeout)).await
    }

    async fn explain(
        &mut self,
        text: &str,
        parameters: &Parameters,
        timeout: Duration,
    ) -> Result<Option<QueryPlan>, Failure> {
        let mut command = cmd("GRAPH.EXPLAIN");
        command.arg(&self.key).arg(with_parameters(text, parameters)?);
        within(timeout, async {
            if !self.has_graph {
                // A graph exists from its first query on.
                self.list("RETURN ''").await?;
            }
            let lines = redis::from_redis_value::<Vec<String>>(self.send(&command).await?);
            Ok(lines.ok().map(|lines| QueryPlan::indented(lines.join("\n"), "|")))
        })
        .await
    }

    async fn configure(&mut self, setting: Setting, timeout: Duration) -> Result<(), Failure> {
        let Setting::Option(option) = setting else { return Err(unable(setting.ability())) };
        within(timeout, self.set_option(option)).await
    }

    async fn clear(&mut self, timeout: Duration) -> Result<(), Failure> {
        within(timeout, self.query("MATCH (n) DETACH DELETE n", timeout)).await.map(drop)
    }

    async fn reset(&mut self, timeout: Duration) -> Result<(), Failure> {
        within(timeout, async {
            for (name, usual) in std::mem::take(&mut self.usual_options) {
                self.send(cmd("GRAPH.CONFIG").arg("SET").arg(name).arg(usual)).await?;
            }
            self.delete(&self.copy_key()).await?;
            self.delete(&self.key.clone()).await
        })
        .await
    }

    async fn await_indexes(&mut self, timeout: Duration) -> Result<(), Failure> {
        within(timeout, self.await_online()).await
    }
}
