//! Exit statuses.

use std::io::Write;

use gdbfuzz_case::FileError;
use gdbfuzz_findings::text::inert;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "u8")]
pub enum Exit {
    NothingNew = 0,
    /// A new finding or a failed case.
    Found = 1,
    BadInput = 2,
    /// The run could not do its job.
    Incomplete = 3,
}

impl Exit {
    /// Joins the statuses of two parts of a command. A fault outweighs a part that could not be judged.
    pub fn and(self, other: Exit) -> Exit {
        if self == Exit::NothingNew || other == Exit::Found { other } else { self }
    }

    pub fn of_error(error: &anyhow::Error) -> Exit {
        let is_bad_input = error.chain().any(|cause| {
            cause.is::<Usage>()
                || cause.is::<FileError>()
                || cause.downcast_ref().is_some_and(gdbfuzz_findings::Error::is_usage)
                || cause.downcast_ref().is_some_and(gdbfuzz_connectors::Error::is_usage)
        });
        if is_bad_input { Exit::BadInput } else { Exit::Incomplete }
    }
}

impl From<Exit> for u8 {
    fn from(exit: Exit) -> u8 {
        exit as u8
    }
}

/// The user asked for something that cannot be done.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

pub fn report(error: &anyhow::Error) -> Exit {
    print_error(&format!("{error:#}"));
    Exit::of_error(error)
}

pub fn print_error(message: &str) {
    // With standard error closed, the status is all that can be said.
    writeln!(std::io::stderr(), "error: {}", inert(message)).ok();
}
