//! The errors of Redis and its graph module that are not about the statement.

use gdbfuzz_case::{Failure, FailureKind};

use crate::AnyDialect;
use crate::server::refused_write;

/// The command was not run, and the next attempt may well be.
const PASSING: [&str; 3] = [
    "Max pending queries exceeded",
    "GRAPH.COPY failed, could not fork",
    "Write query aborted: replica traffic is currently paused",
];
/// Redis takes no command until it has ended other work.
const BUSY: [&str; 2] = ["LOADING", "BUSY"];
/// Redis has no memory, or cannot save.
const UNWELL: [&str; 2] = ["OOM", "MISCONF"];
/// This node does not take the command, by its part in a cluster.
const MISPLACED: [&str; 5] = ["READONLY", "NOREPLICAS", "MASTERDOWN", "CLUSTERDOWN", "TRYAGAIN"];
/// What the user has configured.
const LIMITS: [&str; 3] =
    ["Query timed out", "Query's mem consumption exceeded capacity", "NOPERM "];
const WRITE: &str = "graph.RO_QUERY is to be executed only on read-only queries";

pub(super) fn is_passing(message: &str) -> bool {
    PASSING.iter().any(|start| message.starts_with(start))
}

pub(super) fn is_busy(code: &str) -> bool {
    BUSY.contains(&code)
}

/// In a fault experiment, the state of the cluster is what is under test.
pub(super) fn classify(dialect: &AnyDialect, message: &str, is_experiment: bool) -> Failure {
    let code = message.split(' ').next().unwrap_or_default();
    let is_unready = is_busy(code) || MISPLACED.contains(&code);
    if is_passing(message) || UNWELL.contains(&code) || (is_unready && !is_experiment) {
        Failure::new(FailureKind::Host, message)
    } else if LIMITS.iter().any(|start| message.starts_with(start)) {
        Failure::new(FailureKind::Limit, message)
    } else if message.starts_with(WRITE) {
        refused_write(message)
    } else {
        dialect.classify("", message)
    }
}
