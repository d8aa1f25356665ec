//! Reads the text of a file that a user hands to gdbfuzz, and says what is wrong with one.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub const MAX_FILE_BYTES: u64 = 64 << 20;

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
    #[error("{}: the file is larger than the limit of {} MiB", path.display(), limit >> 20)]
    TooLarge { path: PathBuf, limit: u64 },
    #[error("{}:{}: {}", path.display(), error.line, error.cause)]
    Malformed { path: PathBuf, error: ParseError },
}

impl FileError {
    /// For text that came from no file.
    pub(crate) fn without_path(self) -> ParseError {
        match self {
            FileError::Malformed { path, error } if path.as_os_str().is_empty() => error,
            other => ParseError { line: 1, cause: other.to_string() },
        }
    }
}

/// The text of a file in UTF-8, or in UTF-16 with a byte order mark. The mark is left out,
/// and its lines end with LF or CRLF.
pub fn read_text(path: &Path) -> Result<String, FileError> {
    read_text_up_to(path, MAX_FILE_BYTES)
}

pub(crate) fn read_text_up_to(path: &Path, limit: u64) -> Result<String, FileError> {
    let unreadable = |cause| FileError::Unreadable { path: path.into(), cause };
    let file = File::open(path).map_err(unreadable)?;
    // A pipe has no length, so what was read is measured too.
    let length = file.metadata().map_err(unreadable)?.len();
    let mut bytes = Vec::new();
    if length <= limit {
        file.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    }
    if length.max(bytes.len() as u64) > limit {
        return Err(FileError::TooLarge { path: path.into(), limit });
    }
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        let valid = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        let line = 1 + valid.matches('\n').count();
        let cause = format!("this is not {}: save the file as UTF-8", encoding.name());
        return Err(FileError::Malformed { path: path.into(), error: ParseError { line, cause } });
    }
    // Spreadsheets on the Mac end their lines with CR alone.
    Ok(if text.contains('\n') { text.into_owned() } else { text.replace('\r', "\n") })
}

/// Letter case does not count.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

/// Refuses what would otherwise give a puzzling error further on.
pub fn check_is_text(text: &str) -> Result<(), ParseError> {
    if let Some(at) = text.find('\0') {
        let line = 1 + text[..at].matches('\n').count();
        let cause = "there is a NUL byte: save the file as UTF-8 text".into();
        return Err(ParseError { line, cause });
    }
    Ok(())
}

pub fn without_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}
