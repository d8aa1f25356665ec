use serde::{Deserialize, Serialize};

/// Why a statement gave no rows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{kind}: {message}")]
pub struct Failure {
    pub kind: FailureKind,
    /// The engine's own code for the error, or empty.
    pub code: String,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
pub enum FailureKind {
    /// The engine does not take this statement: its syntax, or a feature that it lacks.
    #[strum(to_string = "refused")]
    Refused,
    /// A runtime error on the dialect's allow-list, such as a division by zero.
    #[strum(to_string = "expected error")]
    Expected,
    /// Any other error.
    #[strum(to_string = "internal error")]
    Internal,
    #[strum(to_string = "timeout")]
    Timeout,
    /// The outcome of a write is then unknown.
    #[strum(to_string = "connection lost")]
    ConnectionLost,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Failure {
        Failure { kind, code: String::new(), message: message.into() }
    }

    /// The code, unless the message begins with it anyway.
    pub fn telling_code(&self) -> &str {
        if self.message.starts_with(&self.code) { "" } else { &self.code }
    }
}
