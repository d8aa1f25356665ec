//! The requests and replies of the driver protocol, which docs/drivers.md defines.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gdbfuzz_case::{Failure, FailureKind};
use gdbfuzz_graph::{Row, Table, Value};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::values::decode;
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
}

#[derive(Serialize)]
pub(super) struct Envelope<'a> {
    pub id: u64,
    #[serde(flatten)]
    pub request: Request<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connection: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Capability {
    Connections,
    Transactions,
    Reopen,
    Files,
    Text,
    Threads,
    Timeout,
    BufferPool,
    /// Of a later gdbfuzz.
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

/// The reply to request `id`. One that is only too deep for JSON's reader becomes a refusal.
pub(super) fn parse(line: &[u8], id: u64) -> Result<Json, Breach> {
    let reply: Json = match serde_json::from_slice(line) {
        Ok(reply @ Json::Object(_)) => reply,
        Err(error)
            if line.starts_with(b"{") && error.to_string().starts_with("recursion limit") =>
        {
            let message = "gdbfuzz cannot read a value that is nested this deeply";
            return Ok(serde_json::json!({"error": {"kind": "refused", "message": message}}));
        }
        Err(_) if line.starts_with(b"{") => {
            return Err(
                r#"malformed JSON (it must be one line, and NaN is {"float": "NaN"})"#.into()
            );
        }
        _ => return Err("something other than JSON: its other output belongs on stderr".into()),
    };
    match reply.get("id") {
        Some(own) if own.as_u64() == Some(id) => Ok(reply),
        Some(_) => Err("a reply with the `id` of another request".into()),
        None => Err("a reply without the request's `id`".into()),
    }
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
}

/// The error in a reply, if any. The driver's own class counts where the dialect lists no other.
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
    let row = |row: &Json| -> Result<Row, Breach> {
        let cells = row.as_array().filter(|cells| cells.len() == columns.len());
        cells
            .ok_or("a row that is not a list with one value for each column")?
            .iter()
            .map(decode)
            .collect()
    };
    let rows = rows.iter().map(row).collect::<Result<_, _>>()?;
    Ok(Ok(Table { columns, rows }))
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
