//! What Neo4j lets through in read access mode, though it changes the server.

use std::sync::LazyLock;

use gdbfuzz_graph::{Properties, Value};
use regex::Regex;

use super::socket::text;

/// The statement that makes the server describe `statement` without running it.
pub(super) fn explain(statement: &str) -> String {
    static PROFILE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)^(\s*(?:CYPHER(?:\s+[\w.]+\s*=\s*\w+|\s+\d+)*\s+)?)PROFILE\b")
            .expect("a fixed pattern")
    });
    format!("EXPLAIN {}", PROFILE.replace(statement, "$1"))
}

/// Why a statement may not run, given the summary of its explanation.
pub(super) fn objection(summary: &Properties) -> Option<String> {
    if text(summary.get("type")) != "r" {
        return Some("the server does not count the statement as a read".into());
    }
    let Some(Value::Map(plan)) = summary.get("plan") else {
        return Some("the server has no plan that shows the statement to be a read".into());
    };
    side_effect(plan).map(|what| format!("{what} changes the server"))
}

fn side_effect(operator: &Properties) -> Option<String> {
    /// These procedures are declared to read, but they change statistics, caches, files or memory.
    static PROCEDURES: LazyLock<Regex> = LazyLock::new(|| {
        let names = r"db\.(resample|prepareForReplanning|stats\.(clear|collect|stop)|checkpoint)|apoc\.(export|periodic|log)\.|gds\.\S*\.(write|mutate|drop|project|export)";
        Regex::new(&format!(r"^({names})[\w.]*")).expect("a fixed pattern")
    });
    let kind = text(operator.get("operatorType"));
    if kind.starts_with("TerminateTransactions") {
        return Some("TERMINATE TRANSACTIONS".into());
    }
    if kind.starts_with("ProcedureCall")
        && let Some(Value::Map(arguments)) = operator.get("args")
        && let Some(name) = PROCEDURES.find(&text(arguments.get("Details")))
    {
        return Some(name.as_str().into());
    }
    let Some(Value::List(children)) = operator.get("children") else { return None };
    children.iter().find_map(|child| match child {
        Value::Map(child) => side_effect(child),
        _ => None,
    })
}
