//! Plain statements, as people keep them: a `.cypher` file, a script for Neo4j's shell, a session
//! in `redis-cli` or the Gremlin console, or a GDBMeter log. See docs/plain-files.md.

mod cypher;
mod gdbmeter;
mod groovy;
mod lines;
mod redis;
mod script;
mod shell;
mod split;
mod statement;
mod value;
mod variables;

use std::path::{Path, PathBuf};

use gdbfuzz_graph::{Parameters, Value};
use regex::Regex;

use crate::text::check_is_text;
use crate::{FileError, ParseError};
pub use statement::{PlainStatement, without_transactions};

pub const MAX_PLAIN_BYTES: u64 = 512 << 20;
const MAX_STATEMENT_BYTES: usize = 16 << 20;
const MAX_STATEMENTS: usize = 5_000_000;

/// Gives the value of a Cypher expression, or why it has none.
pub type Evaluate = fn(&str, &Parameters) -> Result<Value, String>;

/// What the engine speaks, and so how a file is read for it.
#[derive(Clone, Copy, Debug)]
pub enum PlainLanguage {
    Cypher {
        /// Whether the engine knows Neo4j's options, as in `CYPHER 25 runtime=slotted`.
        takes_options: bool,
        /// For a parameter that is no literal.
        evaluate: Evaluate,
    },
    Groovy,
}

impl PlainLanguage {
    /// Cypher without options, whose parameters are literals.
    pub const CYPHER: PlainLanguage = PlainLanguage::Cypher {
        takes_options: false,
        evaluate: |_, _| Err("it is no literal".into()),
    };
}

/// The text of a plain file, until it is known which engine it is for.
#[derive(Clone, Debug, PartialEq)]
pub struct PlainFile {
    path: PathBuf,
    /// Its lines end with LF.
    text: String,
}

/// Some of a file's text.
#[derive(Clone, Copy)]
struct Excerpt<'a> {
    text: &'a str,
    /// The number of its first line.
    line: usize,
}

impl PlainFile {
    pub(crate) fn new(path: &Path, text: String) -> Result<PlainFile, FileError> {
        check_is_text(&text).map_err(|error| FileError::Malformed { path: path.into(), error })?;
        let text = if text.contains('\r') { text.replace("\r\n", "\n") } else { text };
        Ok(PlainFile { path: path.into(), text })
    }

    /// There is at least one.
    pub fn statements(&self, language: PlainLanguage) -> Result<Vec<PlainStatement>, FileError> {
        let statements = self.statements_or_none(language)?;
        if statements.is_empty() {
            let line = self.text.lines().count().max(1);
            return Err(self.malformed(error(line, "the file holds no statement")));
        }
        Ok(statements)
    }

    pub(crate) fn statements_or_none(
        &self,
        language: PlainLanguage,
    ) -> Result<Vec<PlainStatement>, FileError> {
        let text = self.text.trim_start_matches('\u{feff}');
        for part in gdbmeter::iterations(text).into_iter().rev() {
            let statements = match language {
                PlainLanguage::Groovy => groovy::statements(part),
                PlainLanguage::Cypher { takes_options, evaluate } => {
                    let script = script::Script::new(takes_options, evaluate);
                    match redis::is_transcript(part.text) {
                        true => redis::statements(part, script),
                        false => shell::statements(part, script),
                    }
                }
            };
            let statements = statements.map_err(|error| self.malformed(error))?;
            if !statements.is_empty() {
                return Ok(statements);
            }
        }
        Ok(Vec::new())
    }

    fn malformed(&self, error: ParseError) -> FileError {
        FileError::Malformed { path: self.path.clone(), error }
    }
}

fn error(line: usize, cause: impl Into<String>) -> ParseError {
    ParseError { line, cause: cause.into() }
}

fn check_length(line: usize, bytes: usize) -> Result<(), ParseError> {
    if bytes <= MAX_STATEMENT_BYTES {
        return Ok(());
    }
    let limit = MAX_STATEMENT_BYTES >> 20;
    Err(error(line, format!("the statement is longer than the limit of {limit} MiB")))
}

fn check_count(line: usize, statements: usize) -> Result<(), ParseError> {
    if statements <= MAX_STATEMENTS {
        return Ok(());
    }
    Err(error(line, format!("the file has more statements than the limit of {MAX_STATEMENTS}")))
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}
