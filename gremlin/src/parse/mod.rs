//! Parses a script in two stages: Groovy's chains of calls, and then what the calls mean.

mod calls;
mod literal;
mod manage;
mod merge;
mod predicate;
mod script;
mod step;
mod syntax;
mod term;

use gdbfuzz_language::MAX_STATEMENT_BYTES;

use crate::ast::Script;
pub use calls::{Call, calls_of};

/// How deep calls and predicates may nest.
pub const MAX_NESTING: usize = 48;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    #[error("unexpected {found} at byte {at}")]
    Unexpected { found: String, at: usize },
    #[error("{0} is outside the grammar")]
    Outside(String),
    #[error("it nests more than {MAX_NESTING} deep")]
    TooDeep,
    #[error("it is longer than {MAX_STATEMENT_BYTES} bytes")]
    TooLong,
}

type Parsed<T> = Result<T, ParseError>;

pub fn parse(text: &str) -> Result<Script, ParseError> {
    if text.len() > MAX_STATEMENT_BYTES {
        return Err(ParseError::TooLong);
    }
    script::script(syntax::statements(text)?)
}

fn outside<T>(what: impl Into<String>) -> Parsed<T> {
    Err(ParseError::Outside(what.into()))
}
