//! Statements over one connection to a Gremlin server.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::{Ability, Failure, FailureKind, Setting, Transaction};
use gdbfuzz_graph::{Parameters, Table};
use gdbfuzz_gremlin::ast::Line;
use gdbfuzz_gremlin::{Call, calls_of, table_of};
use itertools::Itertools;
use regex::Regex;
use serde_json::{Value as Json, json};

use super::socket::{FORBIDDEN, NOT_LOGGED_IN, TEMPORARY, TIMEOUT, TOO_MANY_REQUESTS};
use super::socket::{ScriptError, Socket};
use super::{Management, graphson, guard, interpreter};
use crate::network::CHORE_LIMIT;
use crate::query_plan::{QueryPlan, text_in};
use crate::server::{connection_lost, misplaced, unable, unsendable, within};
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

/// The options that the graph was last opened with, as `name=value`. All connections share them.
#[derive(Clone, Default)]
pub(super) struct OptionsInForce(Arc<Mutex<Vec<String>>>);

impl OptionsInForce {
    fn list(&self) -> MutexGuard<'_, Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct GremlinConnection {
    pub socket: Socket,
    pub dialect: AnyDialect,
    pub management: Option<&'static Management>,
    pub clearing: Option<&'static str>,
    pub allows_groovy: bool,
    pub built: BuiltIndexes,
    /// Whether the last change to an index was to disable it, which its status does not show.
    pub is_disabling: bool,
    pub options: OptionsInForce,
    /// Whether it has sent a statement since the graph was last opened.
    pub is_in_use: bool,
    /// Whether the server lets a script call a method by its name, once that is known.
    pub can_interpret: Option<bool>,
}

impl GremlinConnection {
    pub async fn run(&mut self, script: &str, timeout: Duration) -> Result<Table, Failure> {
        self.run_with(script, json!({}), timeout).await
    }

    /// Runs `text`, and then these methods on its value, if possible without having it compiled.
    async fn interpret(
        &mut self,
        text: &str,
        methods: &[&str],
        timeout: Duration,
    ) -> Result<Table, Failure> {
        if let Some(mut calls) = calls_of(text)
            && self.can_interpret(timeout).await?
        {
            calls.extend(methods.iter().map(|name| Call::Method(name.to_string(), 0)));
            match self.run_with(interpreter::SCRIPT, interpreter::bindings(&calls), timeout).await {
                // An error is reported as the script itself gives it. A write may have left something.
                Err(failure) if !failure.is_unanswered() && !has_writes(text) => {}
                answer => return answer,
            }
        }
        self.run(
            &format!("{text}{}", methods.iter().map(|name| format!(".{name}()")).join("")),
            timeout,
        )
        .await
    }

    async fn can_interpret(&mut self, timeout: Duration) -> Result<bool, Failure> {
        if self.can_interpret.is_none() {
            let trial = interpreter::bindings(&calls_of("g.inject(1)").unwrap_or_default());
            self.can_interpret =
                match self.run_with(interpreter::SCRIPT, trial, timeout.max(CHORE_LIMIT)).await {
                    Err(failure) if failure.is_unanswered() => return Err(failure),
                    answer => Some(answer.is_ok()),
                };
        }
        Ok(self.can_interpret == Some(true))
    }

    /// The server commits after each script, unless that is sent in a session.
    async fn transact(&mut self, action: Transaction, timeout: Duration) -> Result<(), Failure> {
        let script = match (action, self.socket.is_in_session) {
            _ if self.management.is_none() => return Err(unable(Ability::Transactions)),
            (Transaction::Begin, false) => {
                self.socket.is_in_session = true;
                return Ok(());
            }
            (Transaction::BeginReadOnly, false) => {
                return Err(Failure::new(
                    FailureKind::Limit,
                    "Gremlin has no read-only transactions",
                ));
            }
            (Transaction::Commit, true) => "g.tx().commit()",
            (Transaction::Rollback, true) => "g.tx().rollback()",
            _ => return Err(misplaced(action)),
        };
        let ended = self.run(script, timeout).await;
        self.socket.is_in_session = false;
        ended.map(drop)
    }

    /// Runs one of the scripts of [`Management`].
    pub async fn manage(&mut self, script: &str, timeout: Duration) -> Result<(), Failure> {
        let built = self.built.names().iter().join(" ");
        let options = self.options.list().join(" ");
        self.run_with(script, json!({"built": built, "chosen": options}), timeout).await.map(drop)
    }

    async fn run_with(
        &mut self,
        script: &str,
        bindings: Json,
        timeout: Duration,
    ) -> Result<Table, Failure> {
        let sent = async { Ok(self.socket.run(script, bindings, timeout).await) };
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
            Err(other @ ScriptError::OtherSerializer) => Err(connection_lost(other)),
            Err(ScriptError::Answered { code, message, .. }) => {
                Err(self.dialect.classify(&code, &message))
            }
        }
    }
}

fn has_writes(text: &str) -> bool {
    gdbfuzz_gremlin::parse(text).is_ok_and(|script| script.lines.iter().any(Line::writes))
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
        if let Some(action) = Transaction::of(text) {
            return self.transact(action, timeout).await.map(|()| Table::default());
        }
        if !self.allows_groovy {
            guard::admit(text).map_err(|why| Failure::new(FailureKind::Limit, why.to_string()))?;
        }
        self.is_in_use = true;
        if text.contains("Index") {
            self.built.note(text);
            self.is_disabling = text.contains("DISABLE_INDEX");
        }
        let mut table = self.interpret(text, &[], timeout).await?;
        // Groovy gives null for a method that returns nothing.
        if ["commit()", "rollback()", "remove()"].iter().any(|call| text.ends_with(call)) {
            table.rows.clear();
        }
        Ok(table)
    }

    async fn explain(
        &mut self,
        text: &str,
        _parameters: &Parameters,
        timeout: Duration,
    ) -> Result<Option<QueryPlan>, Failure> {
        // The lines before the last would be run.
        let script = gdbfuzz_gremlin::parse(text).ok().filter(|script| {
            let is_open = |line: &Line| matches!(line, Line::Run(run) if run.ending.is_none());
            !script.lines.iter().any(Line::writes) && script.lines.last().is_some_and(is_open)
        });
        let Some(script) = script else { return Ok(None) };
        let table = self.interpret(&script.to_string(), &["explain", "toString"], timeout).await?;
        Ok(text_in(&table).and_then(|text| QueryPlan::of_steps(&text)))
    }

    async fn clear(&mut self, timeout: Duration) -> Result<(), Failure> {
        if let Some(script) = self.clearing {
            return self.run(script, timeout).await.map(drop);
        }
        let dialect = self.dialect.clone();
        housekeeping::clear(self, &dialect, timeout).await
    }

    /// A graph takes its options as it opens, so this makes a new one.
    async fn configure(&mut self, setting: Setting, timeout: Duration) -> Result<(), Failure> {
        let (Setting::Option(option), Some(management)) = (&setting, self.management) else {
            return Err(unable(setting.ability()));
        };
        if self.options.list().contains(&option.to_string()) {
            return Ok(());
        } else if self.is_in_use {
            let why =
                format!("{} takes an option only before the first statement", management.name);
            return Err(Failure::new(FailureKind::Limit, why));
        }
        self.options.list().push(option.to_string());
        self.manage(management.reset, timeout).await
    }

    async fn reset(&mut self, timeout: Duration) -> Result<(), Failure> {
        if self.socket.is_in_session {
            self.transact(Transaction::Rollback, timeout).await?;
        }
        self.options.list().clear();
        self.is_in_use = false;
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
