//! Statements over one connection to a Gremlin server.

use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::{Failure, FailureKind};
use gdbfuzz_graph::{Parameters, Table};
use gdbfuzz_gremlin::table_of;

use super::socket::{ScriptError, Socket, TIMEOUT};
use super::{Management, graphson, guard};
use crate::server::{connection_lost, unsendable, within};
use crate::{AnyDialect, Connection};

const CLEAR: &str = "g.V().drop().iterate()";

pub(super) struct GremlinConnection {
    pub socket: Socket,
    pub dialect: AnyDialect,
    pub management: Option<&'static Management>,
    pub allows_groovy: bool,
    /// Whether the last change to an index was to disable it, which its status does not show.
    pub is_disabling: bool,
}

impl GremlinConnection {
    async fn run(&mut self, script: &str, timeout: Duration) -> Result<Table, Failure> {
        let answer = within(timeout, async { Ok(self.socket.run(script, timeout).await) }).await?;
        match answer {
            Ok(items) => Ok(table_of(items.iter().map(graphson::value).collect())),
            Err(ScriptError::Broken(why)) => Err(connection_lost(why)),
            Err(ScriptError::Answered { status: TIMEOUT, message, .. }) => {
                Err(Failure::new(FailureKind::Timeout, message))
            }
            Err(ScriptError::Answered { code, message, .. }) => {
                Err(self.dialect.classify(&code, &message))
            }
        }
    }
}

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
            guard::admit(text)
                .map_err(|why| Failure::new(FailureKind::Refused, why.to_string()))?;
        }
        if text.contains("Index") {
            self.is_disabling = text.contains("DISABLE_INDEX");
        }
        let mut table = self.run(text, timeout).await?;
        // Groovy gives null for a method that returns nothing.
        if ["commit()", "rollback()", "remove()"].iter().any(|call| text.ends_with(call)) {
            table.rows.clear();
        }
        Ok(table)
    }

    async fn clear(&mut self, timeout: Duration) -> Result<(), Failure> {
        self.run(CLEAR, timeout).await.map(drop)
    }

    async fn reset(&mut self, timeout: Duration) -> Result<(), Failure> {
        let script = self.management.map_or(CLEAR, |management| management.reset);
        self.run(script, timeout).await.map(drop)
    }

    async fn await_indexes(&mut self, timeout: Duration) -> Result<(), Failure> {
        let Some(Management { await_indexes, .. }) = self.management else { return Ok(()) };
        let script = format!("{await_indexes}\nawaitIndexes({})", self.is_disabling);
        self.run(&script, timeout).await.map(drop)
    }

    /// A traversal is planned anew each time that it runs.
    async fn clear_plan_cache(&mut self, _timeout: Duration) -> Result<(), Failure> {
        Ok(())
    }
}
