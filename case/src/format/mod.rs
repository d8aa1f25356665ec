//! The case file format: Kuzu's `.test` format, extended. See docs/case-format.md.

mod bless;
mod condition;
mod control;
mod directive;
mod effect;
mod header;
mod lines;
mod parse;
mod print;
mod print_answer;
mod relation;
mod source;
mod vacuous;

use std::path::{Path, PathBuf};
use std::str::FromStr;

pub use bless::Blessing;
pub use print_answer::kuzu_result;

use crate::readable::Readable;
use crate::text::{check_is_text, read_text, without_mark};
use crate::{CaseFile, FileError, ParseError, Place, TestFile};

/// The newest version that this build reads. It writes the oldest that can hold a file.
pub const FORMAT_VERSION: u32 = 3;

/// The oracle of the check that `---- N` with rows stands for.
const ROWS_ORACLE: &str = "expected-rows";
/// The oracle of the check that any other result but `ok` stands for.
const RESULT_ORACLE: &str = "expected-result";

impl TestFile {
    /// Without a `root`, it is the nearest folder above the file that holds `dataset/`.
    pub fn read(path: &Path, root: Option<&Path>) -> Result<TestFile, FileError> {
        TestFile::read_allowing(path, root, &[])
    }

    /// The file may name other files in its own folder, under the root, and in `allowed`.
    pub fn read_allowing(
        path: &Path,
        root: Option<&Path>,
        allowed: &[PathBuf],
    ) -> Result<TestFile, FileError> {
        let file = TestFile::parse(path, &read_text(path)?, root, allowed)?;
        file.refuse_vacuous_checks()?;
        file.refuse_vacuous_cases()?;
        Ok(file)
    }

    pub(crate) fn parse(
        path: &Path,
        text: &str,
        root: Option<&Path>,
        allowed: &[PathBuf],
    ) -> Result<TestFile, FileError> {
        check_is_text(text).map_err(|error| FileError::Malformed { path: path.into(), error })?;
        let whole = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
        let root = root.map(whole).unwrap_or_else(|| {
            let file = whole(path);
            let nearest = file.ancestors().skip(1).find(|folder| folder.join("dataset").is_dir());
            nearest.or(file.parent()).unwrap_or(Path::new(".")).into()
        });
        let readable = Readable::new(path, &root, allowed);
        parse::parse(path, text, root, readable).map_err(|(place, cause)| place.error(cause))
    }

    pub(crate) fn into_cases(self, path: &Path) -> Result<CaseFile, FileError> {
        let start = Place { path: path.into(), line: 1, result: None };
        self.into_case_file().map_err(|cause| start.error(cause))
    }
}

impl FromStr for CaseFile {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<CaseFile, ParseError> {
        let path = Path::new("");
        let file = TestFile::parse(path, text, None, &[]).and_then(|file| file.into_cases(path));
        file.map_err(FileError::without_path)
    }
}

/// No statement starts with a hyphen, and every case file does.
pub(crate) fn is_case_file(text: &str) -> bool {
    let first = without_mark(text).lines().find(|line| !lines::is_ignored(line));
    first.is_some_and(|line| line.trim_start().starts_with('-'))
}
