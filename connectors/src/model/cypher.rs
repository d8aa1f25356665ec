//! The reference evaluator of Cypher as an engine.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::{Ability, Failure, FailureKind, Transaction};
use gdbfuzz_cypher::{Dialect, Store};
use gdbfuzz_graph::{Graph, Parameters, Table, Value};
use tokio::sync::Mutex;

use super::options;
use crate::server::misplaced;
use crate::{AnyDialect, Connection, Error, Server};

/// Both the server and each connection to it.
#[derive(Clone)]
pub(super) struct Database {
    dialect: Arc<Dialect>,
    state: Arc<Mutex<State>>,
    transaction: Option<Snapshot>,
}

impl Database {
    pub fn new(dialect: Arc<Dialect>) -> Database {
        Database { dialect, state: Arc::default(), transaction: None }
    }
}

/// An open transaction. It works on a copy, and the first of two writers to commit wins.
#[derive(Clone)]
struct Snapshot {
    store: Store,
    commits_before: u64,
    is_read_only: bool,
    has_written: bool,
}

#[derive(Default)]
struct State {
    store: Store,
    /// The seed of the next statement's open choices: they vary, and yet a case replays alike.
    statements_since_reset: u64,
    commits: u64,
}

impl State {
    fn transact(
        &mut self,
        open: &mut Option<Snapshot>,
        action: Transaction,
    ) -> Result<(), Failure> {
        match (action, open.take()) {
            (Transaction::Begin | Transaction::BeginReadOnly, None) => {
                *open = Some(Snapshot {
                    store: self.store.clone(),
                    commits_before: self.commits,
                    is_read_only: action == Transaction::BeginReadOnly,
                    has_written: false,
                });
            }
            (Transaction::Commit, Some(snapshot)) if snapshot.has_written => {
                if snapshot.commits_before != self.commits {
                    let why = "another transaction has written since this one began";
                    return Err(Failure::new(FailureKind::Expected, why));
                }
                (self.store, self.commits) = (snapshot.store, self.commits + 1);
            }
            (Transaction::Commit | Transaction::Rollback, Some(_)) => {}
            (_, snapshot) => {
                *open = snapshot;
                return Err(misplaced(action));
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Server for Database {
    fn build(&self) -> String {
        "the reference evaluator".into()
    }

    fn dialect(&self) -> AnyDialect {
        self.dialect.clone().into()
    }

    fn can(&self, ability: Ability) -> bool {
        matches!(
            ability,
            Ability::Reopening
                | Ability::Files
                | Ability::Transactions
                | Ability::Connections
                | Ability::Overlap
        )
    }

    async fn reopen(&mut self, _timeout: Duration) -> Result<(), Failure> {
        Ok(())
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
    /// A budget of steps stands in for the timeout.
    async fn execute(
        &mut self,
        text: &str,
        parameters: &Parameters,
        _writes: bool,
        _timeout: Duration,
    ) -> Result<Table, Failure> {
        let mut state = self.state.lock().await;
        if let Some(action) = Transaction::of(text) {
            return state.transact(&mut self.transaction, action).map(|()| Table::default());
        }
        state.statements_since_reset += 1;
        let options = options(state.statements_since_reset);
        // An error ends the transaction.
        let mut open = self.transaction.take();
        let store = open.as_mut().map_or(&mut state.store, |snapshot| &mut snapshot.store);
        let answer = store.run(text, parameters, &self.dialect, options)?;
        let has_written = answer.graph.is_some() || answer.table.columns.is_empty();
        match &mut open {
            Some(Snapshot { is_read_only: true, .. }) if has_written => {
                return Err(Failure::new(FailureKind::Expected, "the transaction may only read"));
            }
            Some(snapshot) => snapshot.has_written |= has_written,
            None => state.commits += u64::from(has_written),
        }
        self.transaction = open;
        let mut table = answer.table;
        if let Some(digits) = self.dialect.float_digits {
            table.rows.iter_mut().flatten().for_each(|cell| round_floats(cell, digits));
        }
        Ok(table)
    }

    async fn put_file(&mut self, name: &str, text: &str, _: Duration) -> Result<(), Failure> {
        self.state.lock().await.store.files.insert(name.into(), text.into());
        Ok(())
    }

    async fn renew(&mut self, _timeout: Duration) -> Result<(), Failure> {
        self.transaction = None;
        let store = &mut self.state.lock().await.store;
        *store = Store { files: std::mem::take(&mut store.files), ..Store::default() };
        Ok(())
    }

    async fn clear(&mut self, _timeout: Duration) -> Result<(), Failure> {
        self.state.lock().await.store.graph = Graph::default();
        Ok(())
    }

    async fn reset(&mut self, _timeout: Duration) -> Result<(), Failure> {
        (*self.state.lock().await, self.transaction) = (State::default(), None);
        Ok(())
    }
}

/// Loses what the dialect's protocol loses.
fn round_floats(value: &mut Value, digits: u8) {
    let round = |value: &mut Value| round_floats(value, digits);
    match value {
        Value::Float(float) => {
            let precision = usize::from(digits.saturating_sub(1));
            let rounded = format!("{float:.precision$e}").parse().ok();
            *float = rounded.filter(|rounded: &f64| rounded.is_finite()).unwrap_or(*float);
        }
        Value::List(items) => Arc::make_mut(items).iter_mut().for_each(round),
        Value::Map(entries) => Arc::make_mut(entries).values_mut().for_each(round),
        Value::Node(node) => Arc::make_mut(node).properties.values_mut().for_each(round),
        Value::Relationship(via) => Arc::make_mut(via).properties.values_mut().for_each(round),
        _ => {}
    }
}
