//! Keeps gdbfuzz from touching data that it did not make, on a server that the user runs.
//!
//! Every write is entered in a [`Ledger`]. What the database holds is compared with it on each new
//! connection, which is the only way to reach another server, and before each deletion.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::{Failure, FailureKind, Setting};
use gdbfuzz_graph::{Parameters, Table};

use super::Unready;
use super::ledger::{Inventory, Ledger, Size, may_write};
use crate::Connection;
use crate::query_plan::QueryPlan;
use crate::server::connection_lost;

/// A connection that can say what its database holds.
#[async_trait]
pub(crate) trait Inspect: Connection {
    async fn size(&mut self) -> Result<Size, Failure>;

    async fn inventory(&mut self) -> Result<Inventory, Failure>;

    /// Gives the store a mark that no query sees, if the engine has a place for one.
    async fn mark(&mut self) -> Result<Option<String>, Failure>;

    /// Takes the mark away again.
    async fn unmark(&mut self) -> Result<(), Failure> {
        Ok(())
    }

    /// Whether the statement can make labels, keys or indexes whose names are not in its text.
    fn may_invent_names(&self, text: &str) -> bool;

    fn is_in_transaction(&self) -> bool {
        false
    }
}

/// It has no ledger on a store that gdbfuzz made itself, where everything is its own.
#[derive(Default)]
pub(crate) struct Ownership(OnceLock<Arc<Mutex<Ledger>>>);

impl Ownership {
    /// Takes what is there now as gdbfuzz's, and describes it unless the database is empty.
    pub async fn claim(&self, connection: &mut dyn Inspect) -> Result<Option<String>, Unready> {
        let inventory = connection.inventory().await?;
        let description = inventory.describe();
        self.0.get_or_init(|| Arc::new(Mutex::new(Ledger::starting_with(inventory))));
        Ok(description)
    }

    pub async fn guard(
        &self,
        inner: impl Inspect + 'static,
    ) -> Result<Box<dyn Connection>, Unready> {
        let Some(ledger) = self.0.get() else { return Ok(Box::new(inner)) };
        let mut guarded = Guarded { inner, ledger: ledger.clone() };
        match guarded.foreign_data().await {
            Ok(None) => Ok(Box::new(guarded)),
            Ok(Some(what)) => Err(Unready::Foreign(what)),
            Err(Failure { kind: FailureKind::Internal, message, .. }) => {
                Err(Unready::Stuck(message))
            }
            Err(failure) => Err(failure.into()),
        }
    }
}

struct Guarded<C> {
    inner: C,
    ledger: Arc<Mutex<Ledger>>,
}

impl<C: Inspect> Guarded<C> {
    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn foreign_data(&mut self) -> Result<Option<String>, Failure> {
        let inventory = self.inner.inventory().await?;
        Ok(self.ledger().compare(inventory))
    }

    /// Fails as a lost connection, since the next one then tells the user why.
    async fn check_before_deleting(&mut self) -> Result<(), Failure> {
        if !self.inner.is_in_transaction() {
            match self.foreign_data().await {
                Ok(None) => {}
                Ok(Some(what)) => return Err(connection_lost(format!("it now holds {what}"))),
                // It is the server that was checked, and a reset may mend what a fault has broken.
                Err(Failure { kind: FailureKind::Internal, .. }) => {}
                Err(failure) => return Err(failure),
            }
        }
        self.ledger().size = None;
        Ok(())
    }

    /// Notes what the writes so far have led to. Only a broken connection is an error.
    async fn take_stock(&mut self) -> Result<(), Failure> {
        if self.inner.is_in_transaction() {
            return Ok(());
        }
        let taken = if self.ledger().may_lack_names {
            self.inner.inventory().await.map(|inventory| self.ledger().adopt(inventory))
        } else if self.ledger().size.is_none() {
            self.inner.size().await.map(|size| self.ledger().size = Some(size))
        } else {
            Ok(())
        };
        match taken {
            Err(failure) if failure.is_unanswered() => Err(failure),
            _ => Ok(()),
        }
    }
}

#[async_trait]
impl<C: Inspect> Connection for Guarded<C> {
    async fn execute(
        &mut self,
        text: &str,
        parameters: &Parameters,
        writes: bool,
        timeout: Duration,
    ) -> Result<Table, Failure> {
        if !writes && !may_write(text) {
            // Counting here and not after each write keeps a long setup linear.
            self.take_stock().await?;
            return self.inner.execute(text, parameters, writes, timeout).await;
        }
        if !self.ledger().is_marked && !self.inner.is_in_transaction() {
            let mark = self.inner.mark().await?;
            self.ledger().set_mark(mark);
        }
        let invents = self.inner.may_invent_names(text);
        self.ledger().enter(text, parameters, invents);
        let answer = self.inner.execute(text, parameters, writes, timeout).await;
        if self.ledger().may_lack_names && !answer.as_ref().is_err_and(Failure::is_unanswered) {
            self.take_stock().await?;
        }
        answer
    }

    async fn explain(
        &mut self,
        text: &str,
        parameters: &Parameters,
        timeout: Duration,
    ) -> Result<Option<QueryPlan>, Failure> {
        self.inner.explain(text, parameters, timeout).await
    }

    async fn configure(&mut self, setting: Setting, timeout: Duration) -> Result<(), Failure> {
        self.inner.configure(setting, timeout).await
    }

    async fn clear(&mut self, timeout: Duration) -> Result<(), Failure> {
        self.check_before_deleting().await?;
        self.inner.clear(timeout).await
    }

    async fn reset(&mut self, timeout: Duration) -> Result<(), Failure> {
        self.check_before_deleting().await?;
        self.inner.reset(timeout).await?;
        *self.ledger() = Ledger::default();
        self.inner.unmark().await
    }

    async fn await_indexes(&mut self, timeout: Duration) -> Result<(), Failure> {
        self.take_stock().await?;
        self.inner.await_indexes(timeout).await
    }

    async fn clear_plan_cache(&mut self, timeout: Duration) -> Result<(), Failure> {
        self.inner.clear_plan_cache(timeout).await
    }
}
