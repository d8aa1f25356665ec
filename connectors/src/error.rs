use std::io;
use std::time::Duration;

/// Why an engine cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The user asked for something that cannot be: bad usage, where the others are bad luck.
    #[error("{0}")]
    Usage(String),
    #[error("{0}; or start a server yourself and pass --url")]
    Prerequisite(String),
    #[error("could not install {what}: {why}")]
    Install { what: String, why: String },
    #[error("could not list the releases of {what}: {why}")]
    Listing { what: String, why: String },
    #[error("the server did not start: {0}")]
    Start(String),
    #[error("the host is in trouble: {0}")]
    Host(String),
    #[error("the driver failed at {0}")]
    Driver(String),
    #[error("could not use the server at {address}: {why}")]
    Connect { address: String, why: String },
    #[error("could not use the server at {address}: {why}")]
    Stuck { address: String, why: String },
    #[error("the server at {address} did not come back within {waited:?}: {why}")]
    Gone { address: String, waited: Duration, why: String },
    #[error(
        "the database at {address} now holds {what}, which gdbfuzz did not put there: \
         it is left as it is, since --wipe covers only what was there at the start"
    )]
    Foreign { address: String, what: String },
    #[error("could not {action}: {cause}")]
    Io { action: String, cause: io::Error },
}

impl Error {
    pub fn is_usage(&self) -> bool {
        matches!(self, Error::Usage(_))
    }
}

pub(crate) trait IoContext<T> {
    /// `action` completes "could not ...".
    fn during(self, action: impl Into<String>) -> Result<T, Error>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn during(self, action: impl Into<String>) -> Result<T, Error> {
        self.map_err(|cause| Error::Io { action: action.into(), cause })
    }
}
