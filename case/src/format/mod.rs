//! The case file format: Kuzu's `.test` format, extended. See docs/case-format.md.

mod control;
mod directive;
mod lines;
mod parse;
mod print;
mod relation;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub use print::RowText;

use crate::{Case, CaseFile, PlainStatement, plain};

/// The newest version that this build reads, and the one that it writes.
pub const FORMAT_VERSION: u32 = 1;
pub const MAX_FILE_BYTES: u64 = 64 << 20;

/// The oracle of the check that `---- N` with rows stands for, and the names that it uses.
const ROWS_ORACLE: &str = "expected-rows";
const ACTUAL: &str = "actual";
const EXPECTED: &str = "expected";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ParseError {
    /// Counted from 1.
    pub line: usize,
    pub cause: String,
}

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{}: the file is larger than the limit of {} MiB", .0.display(), MAX_FILE_BYTES >> 20)]
    TooLarge(PathBuf),
    #[error("{}:{}: {}", path.display(), error.line, error.cause)]
    Malformed { path: PathBuf, error: ParseError },
}

/// A file that a user hands to gdbfuzz.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Cases(Box<CaseFile>),
    /// Statements without relations, or a GDBMeter log.
    Plain(Vec<PlainStatement>),
}

impl Input {
    pub fn read(path: &Path) -> Result<Input, FileError> {
        let unreadable = |cause| FileError::Unreadable { path: path.into(), cause };
        let malformed = |error| FileError::Malformed { path: path.into(), error };
        let mut bytes = Vec::new();
        let file = File::open(path).map_err(unreadable)?;
        file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(FileError::TooLarge(path.into()));
        }
        let text = str::from_utf8(&bytes).map_err(|error| {
            let line = 1 + bytes[..error.valid_up_to()].iter().filter(|b| **b == b'\n').count();
            malformed(ParseError {
                line,
                cause: "this is not UTF-8: save the file as UTF-8".into(),
            })
        })?;
        Input::parse(text).map_err(malformed)
    }

    /// No statement starts with a hyphen, and every case file does.
    pub fn parse(text: &str) -> Result<Input, ParseError> {
        if let Some(at) = text.find('\0') {
            let line = 1 + text[..at].matches('\n').count();
            let cause = "there is a NUL byte: save the file as UTF-8 text".into();
            return Err(ParseError { line, cause });
        }
        if text.trim_end().contains('\r') && !text.contains('\n') {
            let cause = "the lines end with CR alone: save the file with LF or CRLF".into();
            return Err(ParseError { line: 1, cause });
        }
        match lines::Lines::new(text).peek() {
            Some(line) if line.starts_with('-') => Ok(Input::Cases(Box::new(text.parse()?))),
            _ => plain::parse(text).map(Input::Plain),
        }
    }

    /// Plain statements become one case, in which any statement may write.
    pub fn into_case_file(self) -> CaseFile {
        match self {
            Input::Cases(file) => *file,
            Input::Plain(statements) => {
                let steps = statements.iter().flat_map(PlainStatement::steps).collect();
                CaseFile {
                    cases: vec![Case { name: "statements".into(), steps }],
                    ..CaseFile::default()
                }
            }
        }
    }
}
