//! Tells a case file from plain statements, and reads either.

use std::path::{Path, PathBuf};

use crate::format::is_case_file;
use crate::text::read_text_up_to;
use crate::{
    Case, CaseFile, FileError, Header, MAX_FILE_BYTES, MAX_PLAIN_BYTES, ParseError, PlainFile,
    PlainLanguage, PlainStatement, TestFile,
};

/// A file that a user hands to gdbfuzz.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Cases(Box<CaseFile>),
    /// Statements without relations, or a GDBMeter log.
    Plain(PlainFile),
}

impl Input {
    pub fn read(path: &Path) -> Result<Input, FileError> {
        Input::read_allowing(path, &[])
    }

    /// A case file may name other files in its own folder, under its root, and in `allowed`.
    pub fn read_allowing(path: &Path, allowed: &[PathBuf]) -> Result<Input, FileError> {
        let text = read_text_up_to(path, MAX_PLAIN_BYTES)?;
        if !is_case_file(&text) {
            return PlainFile::new(path, text).map(Input::Plain);
        }
        if text.len() as u64 > MAX_FILE_BYTES {
            return Err(FileError::TooLarge { path: path.into(), limit: MAX_FILE_BYTES });
        }
        let file = TestFile::parse(path, &text, None, allowed)?;
        file.refuse_vacuous_checks()?;
        Ok(Input::Cases(Box::new(file.into_cases(path)?)))
    }

    pub fn parse(text: &str) -> Result<Input, ParseError> {
        if is_case_file(text) {
            return Ok(Input::Cases(Box::new(text.parse()?)));
        }
        PlainFile::new(Path::new(""), text.into())
            .map(Input::Plain)
            .map_err(FileError::without_path)
    }

    pub fn header(&self) -> Header {
        match self {
            Input::Cases(file) => file.header.clone(),
            Input::Plain(_) => Header::default(),
        }
    }

    /// Plain statements become one case, in which any statement may write.
    pub fn into_case_file(self, language: PlainLanguage) -> Result<CaseFile, FileError> {
        match self {
            Input::Cases(file) => Ok(*file),
            Input::Plain(file) => {
                let steps =
                    file.statements(language)?.iter().flat_map(PlainStatement::steps).collect();
                let cases = vec![Case { name: "statements".into(), steps }];
                Ok(CaseFile { cases, ..CaseFile::default() })
            }
        }
    }
}

/// The statements of a file that must not be a case file.
pub fn read_plain(path: &Path, language: PlainLanguage) -> Result<Vec<PlainStatement>, FileError> {
    let text = read_text_up_to(path, MAX_PLAIN_BYTES)?;
    if is_case_file(&text) {
        let cause = format!(
            "this is a case file, not plain statements: try gdbfuzz --replay {}",
            path.display()
        );
        return Err(FileError::Malformed {
            path: path.into(),
            error: ParseError { line: 1, cause },
        });
    }
    PlainFile::new(path, text)?.statements(language)
}
