//! Statements through a driver.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::{Ability, Control, Failure, FailureKind, ServerOption, Setting, Transaction};
use gdbfuzz_graph::{Parameters, Table};
use tokio::sync::Mutex;

use super::channel::Channel;
use super::messages::{self, Breach, Capability, Configuration, Greeting, Opening, Request, Route};
use super::values::encode_map;
use crate::query_plan::{QueryPlan, text_in};
use crate::server::unable;
use crate::{AnyDialect, Connection, Signals, housekeeping};

/// What the connections to one process share.
pub(super) struct RunningDriver {
    pub channel: Mutex<Channel>,
    /// A request that does not overlap holds this until it is answered.
    pub turn: Mutex<()>,
    pub signals: Signals,
    pub opening: Mutex<Opening>,
    pub greeting: Greeting,
    pub dialect: AnyDialect,
    pub files: PathBuf,
}

impl RunningDriver {
    pub fn can(&self, ability: Ability) -> bool {
        self.greeting.capabilities.contains(&match ability {
            Ability::Transactions => Capability::Transactions,
            Ability::Connections => Capability::Connections,
            Ability::Overlap => Capability::Overlap,
            Ability::StoreCheck => return false,
            Ability::Reopening => Capability::Reopen,
            Ability::Files => Capability::Files,
            Ability::Threads => Capability::Threads,
            Ability::Timeout => Capability::Timeout,
            Ability::BufferPool => Capability::BufferPool,
            Ability::Options => Capability::Options,
        })
    }

    /// A driver is never sent a request that it did not offer to take.
    pub fn needs(&self, ability: Ability) -> Result<(), Failure> {
        self.can(ability).then_some(()).ok_or_else(|| unable(ability))
    }

    async fn ask<T>(
        &self,
        request: Request<'_>,
        route: Route,
        timeout: Duration,
        read: impl FnOnce(&serde_json::Value) -> Result<T, Breach>,
    ) -> Result<T, Failure> {
        let _turn = if route.overlap { None } else { Some(self.turn.lock().await) };
        Channel::ask(&self.channel, request, route, timeout, read).await
    }

    /// For a request whose reply says only whether it worked.
    pub async fn tell(
        &self,
        request: Request<'_>,
        route: Route,
        timeout: Duration,
    ) -> Result<(), Failure> {
        self.ask(request, route, timeout, |reply| messages::done(reply, &self.dialect)).await?
    }
}

pub(super) struct DriverConnection {
    pub driver: Arc<RunningDriver>,
    pub route: Route,
}

#[async_trait]
impl Connection for DriverConnection {
    async fn execute(
        &mut self,
        text: &str,
        parameters: &Parameters,
        _writes: bool,
        timeout: Duration,
    ) -> Result<Table, Failure> {
        let driver = &self.driver;
        if let Some(transaction) = Transaction::of(text) {
            driver.needs(Ability::Transactions)?;
            let request = match transaction {
                Transaction::Begin => Request::Begin { read_only: false },
                Transaction::BeginReadOnly => Request::Begin { read_only: true },
                Transaction::Commit => Request::Commit,
                Transaction::Rollback => Request::Rollback,
            };
            return driver.tell(request, self.route, timeout).await.map(|()| Table::default());
        }
        let request = Request::Execute { statement: text, parameters: encode_map(parameters)? };
        let read = |reply: &_| messages::table(reply, &driver.dialect);
        driver.ask(request, self.route, timeout, read).await?
    }

    async fn execute_as_text(
        &mut self,
        text: &str,
        parameters: &Parameters,
        timeout: Duration,
    ) -> Vec<Result<Table, Failure>> {
        if !self.driver.greeting.capabilities.contains(&Capability::Text)
            || Transaction::of(text).is_some()
        {
            return vec![self.execute(text, parameters, true, timeout).await];
        }
        let driver = &self.driver;
        let outcomes = async {
            let parameters = encode_map(parameters)?;
            let request = Request::ExecuteAsText { statement: text, parameters };
            let read = |reply: &_| messages::texts(reply, &driver.dialect);
            driver.ask(request, self.route, timeout, read).await
        };
        outcomes.await.unwrap_or_else(|failure| vec![Err(failure)])
    }

    async fn configure(&mut self, setting: Setting, timeout: Duration) -> Result<(), Failure> {
        self.driver.needs(setting.ability())?;
        let configuration = match setting {
            Setting::Threads(threads) => Configuration::Threads(threads),
            Setting::Timeout(limit) => {
                Configuration::TimeoutMs(limit.as_millis().try_into().unwrap_or(u64::MAX))
            }
            Setting::Option(ServerOption { name, value }) => Configuration::Option { name, value },
            Setting::BufferPool(bytes) => {
                self.driver.opening.lock().await.buffer_pool = Some(bytes);
                return Ok(());
            }
        };
        self.driver.tell(Request::Configure(configuration), self.route, timeout).await
    }

    async fn put_file(
        &mut self,
        name: &str,
        text: &str,
        _timeout: Duration,
    ) -> Result<(), Failure> {
        self.driver.needs(Ability::Files)?;
        if !Control::is_file_name(name) {
            let message = format!("a data file needs a plain name, not {name:?}");
            return Err(Failure::new(FailureKind::Limit, message));
        }
        fs::write(self.driver.files.join(name), text).map_err(file_failure)
    }

    async fn renew(&mut self, timeout: Duration) -> Result<(), Failure> {
        let opening = *self.driver.opening.lock().await;
        self.driver.tell(Request::Reset(opening), Route::default(), timeout).await
    }

    async fn reset(&mut self, timeout: Duration) -> Result<(), Failure> {
        *self.driver.opening.lock().await = Opening::default();
        self.renew(timeout).await?;
        empty_folder(&self.driver.files).map_err(file_failure)
    }

    async fn explain(
        &mut self,
        text: &str,
        parameters: &Parameters,
        timeout: Duration,
    ) -> Result<Option<QueryPlan>, Failure> {
        let driver = &self.driver;
        if driver.greeting.capabilities.contains(&Capability::Explain) {
            let request = Request::Explain { statement: text, parameters: encode_map(parameters)? };
            let read = |reply: &_| messages::table(reply, &driver.dialect);
            let table = driver.ask(request, self.route, timeout, read).await??;
            return Ok(text_in(&table).map(|text| QueryPlan::indented(text, " ")));
        }
        // Another engine might not know the word, and run the statement.
        if !self.driver.dialect.cypher().is_some_and(|dialect| dialect.declares_tables()) {
            return Ok(None);
        }
        let table = self.execute(&format!("EXPLAIN {text}"), parameters, false, timeout).await?;
        Ok(text_in(&table).map(QueryPlan::boxed))
    }

    async fn clear(&mut self, timeout: Duration) -> Result<(), Failure> {
        let driver = self.driver.clone();
        housekeeping::run(self, &housekeeping::of(&driver.dialect).clear, timeout).await
    }

    async fn await_indexes(&mut self, timeout: Duration) -> Result<(), Failure> {
        let driver = self.driver.clone();
        housekeeping::await_indexes(self, housekeeping::of(&driver.dialect), timeout).await
    }

    async fn clear_plan_cache(&mut self, timeout: Duration) -> Result<(), Failure> {
        let driver = self.driver.clone();
        housekeeping::run(self, &housekeeping::of(&driver.dialect).clear_plans, timeout).await
    }
}

/// The folder itself stays, since the driver may be working in it.
fn empty_folder(folder: &Path) -> io::Result<()> {
    fs::read_dir(folder)?.try_for_each(|entry| match entry? {
        entry if entry.file_type()?.is_dir() => fs::remove_dir_all(entry.path()),
        entry => fs::remove_file(entry.path()),
    })
}

/// A full disk is no fault of the engine.
fn file_failure(cause: io::Error) -> Failure {
    Failure::new(FailureKind::Host, format!("cannot keep the data files: {cause}"))
}
