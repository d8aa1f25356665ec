//! From a flood of alarms to a short list of distinct faults: attribution, groups, known issues
//! and reports.

mod acceptance;
mod attribution;
mod comparison;
mod departures;
mod difference;
mod examine;
mod files;
mod finding;
mod fingerprint;
mod folder;
mod groups;
mod harm;
pub mod known;
pub mod merge;
pub mod mismatch;
mod rank;
pub mod releases;
mod report;
pub mod run;
mod saved;
mod settings;
mod skipper;
pub mod text;
mod title;
mod variant;

use std::io;
use std::path::{Path, PathBuf};

use gdbfuzz_case::FileError;
use gdbfuzz_replay::{LogError, Lost};

pub use attribution::{Attribution, Examiner, Explanation};
pub use examine::original;
pub use finding::{Finding, FindingSummary, Novelty};
pub use fingerprint::Fingerprint;
pub use groups::{FindingIndex, Findings};
pub use harm::Harm;
pub use rank::Rank;
pub use report::{known_list, terminal_text};
pub use saved::SavedFinding;
pub use settings::Settings;
pub use skipper::Skipper;
pub use variant::VariantKey;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Lost(#[from] Box<Lost>),
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Log(#[from] LogError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{}: {cause}", path.display())]
    BadInput { path: PathBuf, cause: String },
}

impl Error {
    /// Whether the user gave a bad file, where the others are bad luck.
    pub fn is_usage(&self) -> bool {
        matches!(self, Error::File(_) | Error::BadInput { .. })
    }

    fn writing(path: &Path) -> impl FnOnce(io::Error) -> Error {
        |cause| Error::Write { path: path.into(), cause }
    }

    fn bad_input(path: &Path, cause: impl ToString) -> Error {
        Error::BadInput { path: path.into(), cause: cause.to_string() }
    }
}
