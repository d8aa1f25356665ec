use serde::{Deserialize, Serialize};

/// The words of the operating system and of runtimes, which every engine passes on.
const DISK_FULL: [&str; 2] = ["No space left on device", "Disk quota exceeded"];
const HOST: [&str; 5] = [
    "Read-only file system",
    "Too many open files",
    "Resource temporarily unavailable",
    "Input/output error",
    "unable to create native thread",
];
const OUT_OF_MEMORY: [&str; 3] =
    ["Cannot allocate memory", "std::bad_alloc", "java.lang.OutOfMemoryError"];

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
    /// gdbfuzz would not send the statement or cannot take its answer, or the statement met a
    /// limit that the user has set. It is no evidence about the engine.
    #[strum(to_string = "not judged")]
    Limit,
    /// The host cannot serve anybody now, as with a read-only store or a full queue. The executor
    /// waits and sends the statement again, or gives the engine up.
    #[strum(to_string = "trouble on the host")]
    Host,
    /// The statement or the host may be the cause. The executor sends the statement again, and
    /// reports a [`Limit`](Self::Limit) if other statements still run.
    #[strum(to_string = "out of memory")]
    OutOfMemory,
}

impl Failure {
    /// The code of the refusal that a write gets on a server that is only read.
    pub const READ_ONLY: &str = "ReadOnly";
    /// The code of a limit on memory that was reached, though no small query comes near it.
    pub const AMPLE_MEMORY: &str = "AmpleMemory";

    pub fn new(kind: FailureKind, message: impl Into<String>) -> Failure {
        Failure { kind, code: String::new(), message: message.into() }
    }

    /// Corrects the kind of an engine's error that has the host's words in it, unless it only
    /// quotes them from its `statement`.
    pub fn recognize_trouble(&mut self, statement: &str) {
        use FailureKind::{Expected, Internal, Refused};
        if !matches!(self.kind, Refused | Expected | Internal) {
            return;
        }
        let says = |words: &&str| {
            (self.message.contains(words) || self.code == *words) && !statement.contains(words)
        };
        if DISK_FULL.iter().chain(&HOST).any(says) {
            self.kind = FailureKind::Host;
        } else if OUT_OF_MEMORY.iter().any(says) {
            self.kind = FailureKind::OutOfMemory;
        }
    }

    /// The trouble that a dead server's log blames on the host.
    pub fn trouble_in_log(log: &str) -> Option<Failure> {
        let tells = |line: &&str| DISK_FULL.iter().chain(&HOST).any(|words| line.contains(words));
        Some(Failure::new(FailureKind::Host, log.lines().find(tells)?))
    }

    pub fn is_trouble(&self) -> bool {
        matches!(self.kind, FailureKind::Host | FailureKind::OutOfMemory)
    }

    pub fn is_full_disk(&self) -> bool {
        DISK_FULL.iter().any(|words| self.message.contains(words))
    }

    /// Whether the engine said nothing, so that the connection is of no more use.
    pub fn is_unanswered(&self) -> bool {
        matches!(self.kind, FailureKind::Timeout | FailureKind::ConnectionLost)
    }

    /// The code, unless the message begins with it anyway.
    pub fn telling_code(&self) -> &str {
        if self.message.starts_with(&self.code) { "" } else { &self.code }
    }
}
