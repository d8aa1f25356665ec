//! The errors of a Bolt server that are not about the statement.

use gdbfuzz_case::{Failure, FailureKind};

use crate::AnyDialect;

/// The code of a write in a transaction that only reads.
pub(super) const ACCESS_MODE: &str = "Neo.ClientError.Statement.AccessMode";

/// A code has four parts: the maker, who is to blame, a category and a title.
pub(super) fn classify(dialect: &AnyDialect, code: &str, message: &str) -> Failure {
    // One fault must have one message, whichever clause it is met in.
    let notes = [" (Transactions committed: ", " (Failure when processing file '"];
    let message =
        notes.iter().fold(message, |all, note| all.rsplit_once(note).map_or(all, |it| it.0));
    // That is the note of a LOAD CSV that has not begun to read.
    let message = message.strip_suffix(" ()").unwrap_or(message);
    let parts: Vec<&str> = code.split('.').skip(1).collect();
    let kind = match parts[..] {
        // The first is its answer while it shuts down. If the statement is the cause, it will be again.
        [_, _, "DatabaseUnavailable" | "AuthorizationExpired" | "TokenExpired"] => {
            return Failure::new(FailureKind::ConnectionLost, format!("{code}: {message}"));
        }
        [_, _, title] if title.ends_with("OutOfMemoryError") => FailureKind::OutOfMemory,
        [_, _, title] if title.starts_with("TransactionTimedOut") => FailureKind::Limit,
        [_, _, "TransactionMemoryLimit"] | [_, "Security", "Forbidden"] => FailureKind::Limit,
        [_, _, "ForbiddenOnReadOnlyDatabase" | "WriteOnReadOnlyAccessDatabase" | "NotALeader"] => {
            FailureKind::Host
        }
        // Somebody else has stopped the transaction.
        [_, "Transaction", "Terminated" | "LockClientStopped"] => FailureKind::Host,
        _ if code == ACCESS_MODE => FailureKind::Expected,
        // Neo4j calls this transient, but the same statement overflows the same stack again.
        [_, _, "StackOverFlowError"] => return dialect.classify(code, message),
        ["TransientError", ..] => FailureKind::Host,
        _ => return dialect.classify(code, message),
    };
    Failure { kind, code: code.into(), message: message.into() }
}

#[cfg(test)]
mod tests {
    use gdbfuzz_cypher::Dialect;

    use super::*;

    /// The executor then asks how the server died, and sends the statement again if it was killed.
    #[test]
    fn the_answer_of_a_server_that_was_sent_sigterm_is_a_lost_connection() {
        let code = "Neo.TransientError.General.DatabaseUnavailable";
        let failure = classify(&Dialect::standard().into(), code, "the database is shutting down");
        assert_eq!(failure.kind, FailureKind::ConnectionLost);
    }

    #[test]
    fn a_null_for_the_epoch_is_the_fault_of_the_query() {
        let kind = |function: &str| {
            let message =
                format!("Invalid call signature for {function}: Provided input was [NO_VALUE]");
            let dialect = crate::neo4j::DIALECTS.at(None);
            classify(&dialect, "Neo.ClientError.Procedure.ProcedureCallFailed", &message).kind
        };
        assert_eq!(kind("FromEpochMillis"), FailureKind::Expected);
        assert_eq!(kind("Between"), FailureKind::Internal);
    }

    #[test]
    fn an_error_is_the_same_in_a_batch_and_after_load_csv() {
        for note in [
            "(Transactions committed: 2)",
            "(Failure when processing file '/a.csv' on line 1.)",
            "()",
        ] {
            assert_eq!(
                classify(
                    &Dialect::standard().into(),
                    "Neo.ClientError.A.B",
                    &format!("/ by zero {note}")
                )
                .message,
                "/ by zero"
            );
        }
    }
}
