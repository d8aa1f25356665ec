//! Statements over one connection to a Gremlin server.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::{Failure, FailureKind};
use gdbfuzz_graph::{Parameters, Table};
use gdbfuzz_gremlin::ast::Line;
use gdbfuzz_gremlin::table_of;
use itertools::Itertools;
use regex::Regex;

use super::socket::{FORBIDDEN, NOT_LOGGED_IN, TEMPORARY, TIMEOUT, TOO_MANY_REQUESTS};
use super::socket::{ScriptError, Socket};
use super::{Management, graphson, guard};
use crate::server::{connection_lost, plan_in, unsendable, within};
use crate::{AnyDialect, Connection, housekeeping};

const OUT_OF_MEMORY: &str = "java.lang.OutOfMemoryError";

/// The names of the indexes that gdbfuzz has asked for. Their files may outlive the schema.
#[derive(Clone, Default)]
pub(super) struct BuiltIndexes(Arc<Mutex<BTreeSet<String>>>);

impl BuiltIndexes {
    fn names(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note(&self, script: &str) {
        static BUILD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"buildIndex\(\s*['"](\w+)"#).expect("a fixed pattern"));
        self.names().extend(BUILD.captures_iter(script).map(|found| found[1].to_string()));
    }
}

pub(super) struct GremlinConnection {
    pub socket: Socket,
    pub dialect: AnyDialect,
    pub management: Option<&'static Management>,
    pub allows_groovy: bool,
    pub built: BuiltIndexes,
    /// Whether the last change to an index was to disable it, which its status does not show.
    pub is_disabling: bool,
}

impl GremlinConnection {
    pub async fn run(&mut self, script: &str, timeout: Duration) -> Result<Table, Failure> {
        self.run_with(script, &[], timeout).await
    }

    /// Runs one of the scripts of [`Management`].
    pub async fn manage(&mut self, script: &str, timeout: Duration) -> Result<(), Failure> {
        let built = self.built.names().iter().join(" ");
        self.run_with(script, &[("built", &built)], timeout).await.map(drop)
    }

    async fn run_with(
        &mut self,
        script: &str,
        variables: &[(&str, &str)],
        timeout: Duration,
    ) -> Result<Table, Failure> {
        let sent = async { Ok(self.socket.run(script, variables, timeout).await) };
        let answer = within(timeout, sent).await?;
        match answer {
            Ok(items) => Ok(table_of(items.iter().map(graphson::value).collect())),
            Err(ScriptError::Broken(why)) => Err(connection_lost(why)),
            Err(ScriptError::Answered { status: TIMEOUT, message, .. }) => {
                Err(Failure::new(FailureKind::Timeout, message))
            }
            Err(ScriptError::Answered { status: TOO_MANY_REQUESTS | TEMPORARY, code, message }) => {
                Err(Failure { kind: FailureKind::Host, code, message })
            }
            Err(ScriptError::Answered { status: FORBIDDEN | NOT_LOGGED_IN, code, message }) => {
                Err(Failure { kind: FailureKind::Limit, code, message })
            }
            Err(ScriptError::Answered { code, message, .. }) if code == OUT_OF_MEMORY => {
                Err(Failure { kind: FailureKind::OutOfMemory, code, message })
            }
            Err(ScriptError::Answered { code, message, .. }) if is_trouble(&code) => {
                Err(Failure { kind: FailureKind::Host, code, message })
            }
            Err(ScriptError::Unreadable(failure)) => Err(failure),
            Err(ScriptError::Answered { code, message, .. }) => {
                Err(self.dialect.classify(&code, &message))
            }
        }
    }
}

/// Whether JanusGraph's store is read-only, full or out of reach.
fn is_trouble(code: &str) -> bool {
    [".ReadOnlyTransactionException", ".DiskLimitException", ".TemporaryBackendException"]
        .iter()
        .any(|class| code.ends_with(class))
}

// There is no plan cache to clear, as a traversal is planned anew each time that it runs.
#[async_trait]
impl Connection for GremlinConnection {
    async fn execute(
        &mut self,
        text: &str,
        parameters: &Parameters,
        _writes: bool,
        timeout: Duration,
    ) -> Result<Table, Failure> {
        if let Some(value) = parameters.values().next() {
            return Err(unsendable(value));
        }
        if !self.allows_groovy {
            guard::admit(text).map_err(|why| Failure::new(FailureKind::Limit, why.to_string()))?;
        }
        if text.contains("Index") {
            self.built.note(text);
            self.is_disabling = text.contains("DISABLE_INDEX");
        }
        let mut table = self.run(text, timeout).await?;
        // Groovy gives null for a method that returns nothing.
        if ["commit()", "rollback()", "remove()"].iter().any(|call| text.ends_with(call)) {
            table.rows.clear();
        }
        Ok(table)
    }

    async fn explain(
        &mut self,
        text: &str,
        parameters: &Parameters,
        timeout: Duration,
    ) -> Result<Option<String>, Failure> {
        // The lines before the last would be run.
        let script = gdbfuzz_gremlin::parse(text).ok().filter(|script| {
            let is_open = |line: &Line| matches!(line, Line::Run(run) if run.ending.is_none());
            !script.lines.iter().any(Line::writes) && script.lines.last().is_some_and(is_open)
        });
        let Some(script) = script else { return Ok(None) };
        let text = format!("{script}.explain().toString()");
        Ok(plan_in(self.execute(&text, parameters, false, timeout).await?))
    }

    async fn clear(&mut self, timeout: Duration) -> Result<(), Failure> {
        let dialect = self.dialect.clone();
        housekeeping::clear(self, &dialect, timeout).await
    }

    async fn reset(&mut self, timeout: Duration) -> Result<(), Failure> {
        match self.management {
            Some(management) => self.manage(management.reset, timeout).await,
            None => self.clear(timeout).await,
        }
    }

    async fn await_indexes(&mut self, timeout: Duration) -> Result<(), Failure> {
        let Some(Management { await_indexes, .. }) = self.management else { return Ok(()) };
        let script = format!("{await_indexes}\nawaitIndexes({})", self.is_disabling);
        self.run(&script, timeout).await.map(drop)
    }
}
