//! The child's side: one JSON request a line in, one reply a line out.

use std::collections::HashMap;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use gdbfuzz_case::{Failure, FailureKind, Transaction};
use gdbfuzz_graph::{Parameters, Row};
use grafeo_engine::{Config, GrafeoDB, Session};
use serde::{Deserialize, Serialize};

use super::values::{View, from_grafeo, to_grafeo};
use crate::server::misplaced;

pub(super) const CHILD_ARGUMENT: &str = "--embedded-engine-child";

/// That of a main thread.
const STACK_BYTES: usize = 8 << 20;

/// A request, or the reply that repeats its `id`.
#[derive(Serialize, Deserialize)]
pub(super) struct Envelope<T> {
    pub id: u64,
    pub content: T,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Execute(Statement),
    /// It gets a thread of its own, and later requests do not wait for it.
    Overlap(Statement),
    Reset,
    ClearPlanCache,
    CollectGarbage,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Statement {
    pub connection: u64,
    pub text: String,
    pub parameters: Parameters,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    Rows { columns: Vec<String>, rows: Vec<Row> },
    Error { code: String, message: String },
    NotRun(Failure),
}

/// To be called first in `main`, before any runtime starts. If this process was started as the
/// embedded engine's child, it serves statements and never returns.
pub fn serve_if_child() {
    if std::env::args_os().nth(1).is_none_or(|argument| argument != CHILD_ARGUMENT) {
        return;
    }
    // A panic is not caught: the engine's state is then unknown, and the parent reads the log.
    if let Err(error) = serve() {
        eprintln!("{error}");
        std::process::exit(1);
    }
    std::process::exit(0);
}

struct State {
    /// By the number of their connections.
    transactions: Mutex<HashMap<u64, Session>>,
    database: GrafeoDB,
}

impl State {
    fn open() -> io::Result<Arc<State>> {
        // The parent keeps the time, for every kind of query alike.
        let config = Config::in_memory().without_query_timeout();
        let database = GrafeoDB::with_config(config).map_err(io::Error::other)?;
        Ok(Arc::new(State { transactions: Mutex::default(), database }))
    }

    fn answer(&self, Statement { connection, text, parameters }: &Statement) -> Reply {
        let transactions = || self.transactions.lock().unwrap_or_else(PoisonError::into_inner);
        let mut open = transactions().remove(connection);
        let reply = match Transaction::of(text) {
            Some(action) => transact(&self.database, &mut open, action),
            None => execute(&self.database, open.as_ref(), text, parameters),
        };
        transactions().extend(open.map(|session| (*connection, session)));
        reply
    }
}

fn serve() -> io::Result<()> {
    let mut state = State::open()?;
    for line in io::stdin().lines() {
        let Envelope { id, content } = match serde_json::from_str(&line?) {
            Ok(envelope) => envelope,
            Err(error) => {
                send(0, Reply::NotRun(super::beyond_the_pipe(&error)))?;
                continue;
            }
        };
        match content {
            Request::Execute(statement) => {
                send(id, state.answer(&statement))?;
                continue;
            }
            Request::Overlap(statement) => {
                answer_beside(state.clone(), id, statement)?;
                continue;
            }
            Request::Reset => state = State::open()?,
            Request::ClearPlanCache => state.database.clear_plan_cache(),
            Request::CollectGarbage => state.database.gc(),
        }
        send(id, done())?;
    }
    Ok(())
}

/// A panic ends the process, as it does on the main thread.
fn answer_beside(state: Arc<State>, id: u64, statement: Statement) -> io::Result<()> {
    let answer = move || match catch_unwind(AssertUnwindSafe(|| state.answer(&statement))) {
        Ok(reply) => send(id, reply),
        Err(_) => std::process::exit(101),
    };
    thread::Builder::new().stack_size(STACK_BYTES).spawn(answer).map(drop)
}

fn send(id: u64, content: Reply) -> io::Result<()> {
    let mut line = serde_json::to_vec(&Envelope { id, content })?;
    line.push(b'\n');
    io::stdout().write_all(&line)
}

fn done() -> Reply {
    Reply::Rows { columns: Vec::new(), rows: Vec::new() }
}

fn transact(database: &GrafeoDB, open: &mut Option<Session>, action: Transaction) -> Reply {
    let result = match (action, open.take()) {
        (Transaction::Begin, None) => {
            let mut session = database.session();
            session.begin_transaction().map(|()| *open = Some(session))
        }
        (Transaction::BeginReadOnly, None) => {
            let why = "Grafeo's Rust API has no read-only transactions";
            return Reply::NotRun(Failure::new(FailureKind::Limit, why));
        }
        (Transaction::Commit, Some(mut session)) => session.commit(),
        (Transaction::Rollback, Some(mut session)) => session.rollback(),
        (_, session) => {
            *open = session;
            return Reply::NotRun(misplaced(action));
        }
    };
    result.map_or_else(error_reply, |()| done())
}

fn execute(
    database: &GrafeoDB,
    open: Option<&Session>,
    text: &str,
    parameters: &Parameters,
) -> Reply {
    let converted = parameters.iter().map(|(name, value)| Ok((name.clone(), to_grafeo(value)?)));
    let result = match (converted.collect::<Result<HashMap<_, _>, Failure>>(), open) {
        (Err(failure), _) => return Reply::NotRun(failure),
        (Ok(values), None) if values.is_empty() => database.execute_cypher(text),
        (Ok(values), None) => database.execute_cypher_with_params(text, values),
        (Ok(values), Some(session)) if values.is_empty() => session.execute_cypher(text),
        (Ok(values), Some(session)) => session.execute_cypher_with_params(text, values),
    };
    match result {
        Ok(result) => {
            let view = &View { database, transaction: open };
            let row = |row: &Vec<_>| row.iter().map(|cell| from_grafeo(cell, view)).collect();
            Reply::Rows { rows: result.iter().map(row).collect(), columns: result.columns }
        }
        Err(error) => error_reply(error),
    }
}

fn error_reply(error: grafeo_common::utils::error::Error) -> Reply {
    let (code, message) = (error.error_code().as_str(), error.to_string());
    let message = message.strip_prefix(&format!("{code}: ")).unwrap_or(&message).into();
    Reply::Error { code: code.into(), message }
}
