//! The child's side: one JSON request a line in, one reply a line out.

use std::collections::HashMap;
use std::io::{self, Write};

use gdbfuzz_case::{Failure, FailureKind, Transaction};
use gdbfuzz_graph::{Parameters, Row};
use grafeo_engine::{Config, GrafeoDB, Session};
use serde::{Deserialize, Serialize};

use super::values::{from_grafeo, to_grafeo};
use crate::server::misplaced;

pub(super) const CHILD_ARGUMENT: &str = "--embedded-engine-child";

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Execute { connection: u64, text: String, parameters: Parameters },
    Reset,
    ClearPlanCache,
    CollectGarbage,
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

fn serve() -> io::Result<()> {
    // The parent keeps the time, for every kind of query alike.
    let open = || {
        GrafeoDB::with_config(Config::in_memory().without_query_timeout()).map_err(io::Error::other)
    };
    let mut database = open()?;
    let mut transactions: HashMap<u64, Session> = HashMap::new();
    for line in io::stdin().lines() {
        let reply = match serde_json::from_str(&line?) {
            Ok(Request::Execute { connection, text, parameters }) => {
                let mut open = transactions.remove(&connection);
                let reply = match Transaction::of(&text) {
                    Some(action) => transact(&database, &mut open, action),
                    None => execute(&database, open.as_ref(), &text, &parameters),
                };
                transactions.extend(open.map(|session| (connection, session)));
                reply
            }
            Ok(Request::Reset) => {
                transactions.clear();
                database = open()?;
                done()
            }
            Ok(Request::ClearPlanCache) => {
                database.clear_plan_cache();
                done()
            }
            Ok(Request::CollectGarbage) => {
                database.gc();
                done()
            }
            Err(error) => Reply::NotRun(super::beyond_the_pipe(&error)),
        };
        let mut line = serde_json::to_vec(&reply)?;
        line.push(b'\n');
        io::stdout().write_all(&line)?;
    }
    Ok(())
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
            let row = |row: &Vec<_>| row.iter().map(|cell| from_grafeo(cell, database)).collect();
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
