//! The reference evaluator of Gremlin as an engine.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::Failure;
use gdbfuzz_graph::{Parameters, Table};
use gdbfuzz_gremlin::{Dialect, Store};
use tokio::sync::Mutex;

use super::options;
use crate::server::unsendable;
use crate::{AnyDialect, Connection, Error, Server};

/// Both the server and each connection to it.
#[derive(Clone)]
pub(super) struct Database {
    dialect: Arc<Dialect>,
    /// The store, and the number of statements since the last reset.
    state: Arc<Mutex<(Store, u64)>>,
}

impl Database {
    pub fn new(dialect: Arc<Dialect>) -> Database {
        Database { dialect, state: Arc::default() }
    }
}

#[async_trait]
impl Server for Database {
    fn build(&self) -> String {
        "the reference evaluator of Gremlin".into()
    }

    fn dialect(&self) -> AnyDialect {
        AnyDialect::Gremlin(self.dialect.clone())
    }

    async fn connect(&mut self) -> Result<Box<dyn Connection>, Error> {
        Ok(Box::new(self.clone()))
    }

    async fn restart(&mut self) -> Result<(), Error> {
        self.state = Arc::default();
        Ok(())
    }
}

#[async_trait]
impl Connection for Database {
    async fn execute(
        &mut self,
        text: &str,
        parameters: &Parameters,
        _writes: bool,
        _timeout: Duration,
    ) -> Result<Table, Failure> {
        if let Some(value) = parameters.values().next() {
            return Err(unsendable(value));
        }
        let (store, statements) = &mut *self.state.lock().await;
        *statements += 1;
        Ok(store.run(text, &self.dialect, options(*statements))?.table)
    }

    async fn clear(&mut self, _timeout: Duration) -> Result<(), Failure> {
        self.state.lock().await.0.clear();
        Ok(())
    }

    async fn reset(&mut self, _timeout: Duration) -> Result<(), Failure> {
        *self.state.lock().await = Default::default();
        Ok(())
    }
}
