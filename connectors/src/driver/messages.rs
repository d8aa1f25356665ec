//! The requests and replies of the driver protocol, which docs/new-engine.md defines.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gdbfuzz_case::{Failure, FailureKind};
use gdbfuzz_graph::{Table, Value};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::values::{Flaw, decode};
use crate::AnyDialect;

pub(super) const PROTOCOL: u64 = 1;

#[derive(Serialize)]
#[serde(tag = "request", rename_all = "kebab-case", rename_all_fields = "kebab-case")]
pub(super) enum Request<'a> {
    Hello { protocol: u64, store: &'a Path, files: &'a Path, options: BTreeMap<&'a str, &'a str> },
    Reset(Opening),
    Reopen(Opening),
    Execute { statement: &'a str, parameters: Json },
    ExecuteAsText { statement: &'a str, parameters: Json },
    Explain { statement: &'a str, parameters: Json },
    Begin { read_only: bool },
    Commit,
    Rollback,
    Configure(Configuration),
}

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Opening {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub buffer_pool: Option<u64>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Configuration {
    Threads(u32),
    TimeoutMs(u64),
    Option { name: String, value: String },
}

#[derive(Serialize)]
pub(super) struct Envelope<'a> {
    pub id: u64,
    #[serde(flatten)]
    pub request: Request<'a>,
    #[serde(flatten)]
    pub route: Route,
}

/// Whose a request is.
#[derive(Clone, Copy, Default, Serialize)]
pub(super) struct Route {
    /// A connection has a number only if the driver has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connection: Option<u64>,
    /// Whether other requests may be sent before this one is answered.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub overlap: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Capability {
    Connections,
    Transactions,
    Overlap,
    Reopen,
    Files,
    Text,
    Explain,
    Threads,
    Timeout,
    BufferPool,
    Options,
    /// A driver may name a capability that only a later gdbfuzz knows.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Greeting {
    pub engine: String,
    pub version: Option<String>,
    #[serde(default)]
    pub capabilities: BTreeSet<Capability>,
}

/// How a reply departs from the protocol. It completes "the driver sent ...".
pub(super) type Breach = String;

/// What came of a request that was answered by the rules.
pub(super) type Outcome<T> = Result<T, Failure>;

/// The reply to request `id`. One whose values cannot be read becomes an error.
pub(super) fn parse(line: &[u8], id: u64) -> Result<Json, Breach> {
    /// Reading only this passes over the other keys, however deep or ill-encoded their values are.
    #[derive(Deserialize)]
    struct Address {
        id: Option<Json>,
    }
    if !line.trim_ascii_start().starts_with(b"{") {
        return Err("something other than JSON: its other output belongs on stderr".into());
    }
    let reply = serde_json::from_slice(line).or_else(|error| {
        let Address { id } = serde_json::from_slice(line)
            .map_err(|_| r#"malformed JSON (it must be one line, and NaN is {"float": "NaN"})"#)?;
        let (kind, message) = if is_too_deep(&error) {
            ("limit", "gdbfuzz cannot read a value that is nested this deeply".into())
        } else {
            ("unreadable", unreadable_value(&error).message)
        };
        Ok::<_, Breach>(serde_json::json!({"id": id, "error": {"kind": kind, "message": message}}))
    })?;
    match &reply["id"] {
        own if own.as_u64() == Some(id) => Ok(reply),
        Json::Null => Err("a reply without the request's `id`".into()),
        _ => Err("a reply with the `id` of another request".into()),
    }
}

pub(crate) fn is_too_deep(error: &serde_json::Error) -> bool {
    error.to_string().starts_with("recursion limit")
}

/// The place in the line is left out, so that one fault has one message.
pub(crate) fn unreadable_value(error: &serde_json::Error) -> Failure {
    let text = error.to_string();
    unreadable(text.split(" at line ").next().unwrap_or_default())
}

fn unreadable(why: &str) -> Failure {
    Failure::new(FailureKind::Internal, format!("a value cannot be read back: {why}"))
}

#[derive(Deserialize)]
struct EngineError {
    message: String,
    code: Option<String>,
    kind: Option<ErrorKind>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum ErrorKind {
    Refused,
    Expected,
    Internal,
    Unreadable,
    Limit,
    Host,
    OutOfMemory,
}

/// The error in a reply, if any. The dialect's rules come first, but only for the engine's errors.
pub(super) fn done(reply: &Json, dialect: &AnyDialect) -> Result<Outcome<()>, Breach> {
    if reply["error"].is_null() {
        return Ok(Ok(()));
    }
    let error = EngineError::deserialize(&reply["error"])
        .map_err(|cause| format!("an `error` that is not an object with a `message`: {cause}"))?;
    let mut failure = dialect.classify(&error.code.unwrap_or_default(), &error.message);
    failure.kind = match (failure.kind, error.kind) {
        (FailureKind::Internal, Some(ErrorKind::Refused)) => FailureKind::Refused,
        (FailureKind::Internal, Some(ErrorKind::Expected)) => FailureKind::Expected,
        (_, Some(ErrorKind::Unreadable)) => FailureKind::Internal,
        (_, Some(ErrorKind::Limit)) => FailureKind::Limit,
        (_, Some(ErrorKind::Host)) => FailureKind::Host,
        (_, Some(ErrorKind::OutOfMemory)) => FailureKind::OutOfMemory,
        (kind, _) => kind,
    };
    Ok(Err(failure))
}

pub(super) fn greeting(reply: &Json, dialect: &AnyDialect) -> Result<Outcome<Greeting>, Breach> {
    if let Err(failure) = done(reply, dialect)? {
        return Ok(Err(failure));
    }
    if reply["protocol"].as_u64() != Some(PROTOCOL) {
        return Err(format!(
            r#"a hello without "protocol": {PROTOCOL}, which this gdbfuzz speaks"#
        ));
    }
    Greeting::deserialize(reply).map(Ok).map_err(|cause| format!("a malformed hello: {cause}"))
}

pub(super) fn table(reply: &Json, dialect: &AnyDialect) -> Result<Outcome<Table>, Breach> {
    if let Err(failure) = done(reply, dialect)? {
        return Ok(Err(failure));
    }
    let (Ok(columns), Some(rows)) =
        (Vec::<String>::deserialize(&reply["columns"]), reply["rows"].as_array())
    else {
        return Err("a result without a list of `columns` and a list of `rows`".into());
    };
    let row = |row: &Json| {
        let cells = row.as_array().filter(|cells| cells.len() == columns.len());
        cells.ok_or(Flaw::NoRow)?.iter().map(decode).collect()
    };
    match rows.iter().map(row).collect() {
        Ok(rows) => Ok(Ok(Table { columns, rows })),
        Err(flaw @ (Flaw::NoRow | Flaw::NoType)) => Err(flaw.to_string()),
        Err(flaw @ Flaw::Malformed(_)) => Ok(Err(unreadable(&flaw.to_string()))),
        Err(flaw @ Flaw::Unknown(_)) => Ok(Err(Failure::new(FailureKind::Limit, flaw.to_string()))),
    }
}

/// One outcome for each statement, in which every value is opaque.
pub(super) fn texts(reply: &Json, dialect: &AnyDialect) -> Result<Vec<Outcome<Table>>, Breach> {
    if let Err(failure) = done(reply, dialect)? {
        return Ok(vec![Err(failure)]);
    }
    let results = reply["results"].as_array().filter(|results| !results.is_empty());
    let as_text = |result: &Json| {
        let mut outcome = table(result, dialect)?;
        for cell in outcome.iter_mut().flat_map(|table| &mut table.rows).flatten() {
            let Value::String(text) = cell else {
                return Err("a value that is no string, where text was asked for".into());
            };
            *cell = Value::Opaque(text.clone());
        }
        Ok(outcome)
    };
    results.ok_or("a reply without a list of `results`")?.iter().map(as_text).collect()
}
