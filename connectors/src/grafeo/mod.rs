//! Grafeo, the embedded engine. It runs in a child process, which is this program started again,
//! because a query can overflow its stack, exhaust memory or never end.

mod child;
mod guard;
mod values;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::{Ability, Failure, FailureKind};
use gdbfuzz_graph::{Parameters, Table};
use tokio::process::Command;

pub use child::serve_if_child;
use child::{CHILD_ARGUMENT, Envelope, Reply, Request, Statement};

use crate::confine::{Confinement, Reach, confine};
use crate::dialects::{Dialects, dialect_file};
use crate::driver::{is_too_deep, unreadable_value};
use crate::error::IoContext;
use crate::process::{Pipes, Process, Scratch, Streams};
use crate::query_plan::{QueryPlan, text_in};
use crate::server::within;
use crate::settings::Hosting;
use crate::target::Engine;
use crate::{AnyDialect, Connection, Crash, Error, Server, Settings, Target};

/// The version that Cargo.toml pins.
const VERSION: &str = "0.5.44";
const LOG: &str = "child.log";

static DIALECTS: LazyLock<Dialects> =
    LazyLock::new(|| Dialects::read(&[dialect_file!("grafeo-0.5.44.toml", "departures.toml")]));

pub(crate) struct Grafeo;

#[async_trait]
impl Engine for Grafeo {
    fn name(&self) -> &'static str {
        "grafeo"
    }

    fn hosting(&self) -> Hosting {
        Hosting::BuiltIn
    }

    fn versions(&self) -> Vec<String> {
        vec![VERSION.into()]
    }

    fn dialects(&self) -> &'static [AnyDialect] {
        DIALECTS.all()
    }

    fn dialect(&self, version: Option<&str>) -> AnyDialect {
        DIALECTS.at(version)
    }

    async fn start(&self, target: &Target) -> Result<Box<dyn Server>, Error> {
        let (target, scratch) = (target.clone(), Scratch::new()?);
        let (process, connection) = spawn(&target, &scratch).await?;
        Ok(Box::new(Supervisor { process, connection, target, scratch }))
    }
}

struct Supervisor {
    process: Process,
    connection: PipeConnection,
    target: Target,
    scratch: Scratch,
}

async fn spawn(target: &Target, scratch: &Scratch) -> Result<(Process, PipeConnection), Error> {
    let settings = &target.settings;
    let executable = executable(settings)?;
    let mut command = Command::new(&executable);
    command.arg(CHILD_ARGUMENT).env("RUST_BACKTRACE", "1").current_dir(scratch.path());
    let mut reach = Reach::of_statements(settings);
    let guard = (Confinement::of(settings) == Confinement::Connector).then(|| reach.clone());
    reach.read.push(executable);
    confine(&mut command, settings, reach)?;
    let process = Process::spawn(command, &scratch.path().join(LOG), Streams::Piped)?;
    let mut process = process.under(&target.oversight())?;
    let pipes = Arc::new(process.take_pipes().expect("both were asked for"));
    let dialect = settings.dialect.clone().unwrap_or_else(|| DIALECTS.at(None));
    let mut connection = PipeConnection { pipes, dialect, guard, number: 0, overlaps: false };
    match connection.reset(settings.server_wait).await {
        Ok(()) => Ok((process, connection)),
        Err(failure) => {
            let why = process.over_memory_cap().unwrap_or(failure);
            Err(Error::Start(format!("{why}\n{}", process.log_tail())))
        }
    }
}

fn executable(settings: &Settings) -> Result<PathBuf, Error> {
    if let Some(executable) = &settings.executable {
        return Ok(executable.clone());
    }
    let path = std::env::current_exe().during("find gdbfuzz's own executable")?;
    // Linux keeps the running program reachable after an upgrade has replaced its file.
    Ok(if path.exists() { path } else { Path::new("/proc/self/exe").into() })
}

#[async_trait]
impl Server for Supervisor {
    fn build(&self) -> String {
        format!("Grafeo {VERSION}, embedded")
    }

    fn dialect(&self) -> AnyDialect {
        self.connection.dialect.clone()
    }

    fn can(&self, ability: Ability) -> bool {
        matches!(ability, Ability::Transactions | Ability::Connections | Ability::Overlap)
    }

    fn log_file(&self) -> Option<PathBuf> {
        Some(self.scratch.path().join(LOG))
    }

    async fn connect(&mut self) -> Result<Box<dyn Connection>, Error> {
        self.connection.number += 1;
        Ok(Box::new(self.connection.clone()))
    }

    async fn connect_client(&mut self) -> Result<Box<dyn Connection>, Error> {
        self.connection.number += 1;
        Ok(Box::new(PipeConnection { overlaps: true, ..self.connection.clone() }))
    }

    async fn restart(&mut self) -> Result<(), Error> {
        self.process.kill().await;
        (self.process, self.connection) = spawn(&self.target, &self.scratch).await?;
        Ok(())
    }

    async fn death(&mut self) -> Option<Crash> {
        self.process.death().await
    }

    fn over_memory_cap(&mut self) -> Option<Failure> {
        self.process.over_memory_cap()
    }

    fn is_swollen(&mut self) -> bool {
        self.process.is_swollen()
    }

    fn review(&self, answer: Result<Table, Failure>) -> Result<Table, Failure> {
        self.process.review(answer)
    }

    fn logged_faults(&mut self) -> Vec<Crash> {
        self.process.logged_faults()
    }

    fn wear(&mut self) -> Option<String> {
        self.process.wear()
    }

    async fn stop(&mut self) -> Vec<Crash> {
        self.process.stop().await
    }
}

#[derive(Clone)]
struct PipeConnection {
    pipes: Arc<Pipes>,
    dialect: AnyDialect,
    /// What statements may read, if the kernel does not see to that.
    guard: Option<Reach>,
    /// Tells its transaction from those of the other connections.
    number: u64,
    overlaps: bool,
}

impl PipeConnection {
    async fn send(&self, request: Request, timeout: Duration) -> Result<Table, Failure> {
        static REQUESTS: AtomicU64 = AtomicU64::new(1);
        let id = REQUESTS.fetch_add(1, Ordering::Relaxed);
        let line = serde_json::to_vec(&Envelope { id, content: request });
        let line = line.map_err(|error| beyond_the_pipe(&error))?;
        let reply = within(timeout, async { Ok(self.pipes.exchange(id, line).await?) }).await?;
        match serde_json::from_slice::<Envelope<Reply>>(&reply).map_err(unreadable)?.content {
            Reply::Rows { columns, rows } => Ok(Table { columns, rows }),
            Reply::Error { code, message } => Err(self.dialect.classify(&code, &message)),
            Reply::NotRun(failure) => Err(failure),
        }
    }
}

fn beyond_the_pipe(error: &serde_json::Error) -> Failure {
    Failure::new(FailureKind::Limit, format!("gdbfuzz cannot pass on the values: {error}"))
}

/// The child writes what the engine gave it, which a corrupt store can make invalid UTF-8.
fn unreadable(error: serde_json::Error) -> Failure {
    if is_too_deep(&error) { beyond_the_pipe(&error) } else { unreadable_value(&error) }
}

// Nothing waits for an index, which is whole when the statement that makes it returns.
#[async_trait]
impl Connection for PipeConnection {
    async fn execute(
        &mut self,
        text: &str,
        parameters: &Parameters,
        _writes: bool,
        timeout: Duration,
    ) -> Result<Table, Failure> {
        if let Some(reach) = &self.guard {
            guard::check(text, reach)?;
        }
        let statement = Statement {
            connection: self.number,
            text: text.into(),
            parameters: parameters.clone(),
        };
        // Grafeo's maintenance is a call of its Rust API, not a statement.
        let request = match text {
            "db.gc()" => Request::CollectGarbage,
            "db.clear_plan_cache()" => Request::ClearPlanCache,
            _ if self.overlaps => Request::Overlap(statement),
            _ => Request::Execute(statement),
        };
        self.send(request, timeout).await
    }

    async fn explain(
        &mut self,
        text: &str,
        parameters: &Parameters,
        timeout: Duration,
    ) -> Result<Option<QueryPlan>, Failure> {
        let table = self.execute(&format!("EXPLAIN {text}"), parameters, false, timeout).await?;
        Ok(text_in(&table).map(|text| QueryPlan::indented(text, " ")))
    }

    async fn clear(&mut self, timeout: Duration) -> Result<(), Failure> {
        self.execute("MATCH (n) DETACH DELETE n", &Parameters::new(), true, timeout).await.map(drop)
    }

    async fn reset(&mut self, timeout: Duration) -> Result<(), Failure> {
        self.send(Request::Reset, timeout).await.map(drop)
    }

    async fn clear_plan_cache(&mut self, timeout: Duration) -> Result<(), Failure> {
        self.send(Request::ClearPlanCache, timeout).await.map(drop)
    }
}
