//! A test as data: steps, the relations that their results must satisfy, and the file format.

mod failure;
mod format;
mod judge;
mod plain;
mod relation;
mod step;

pub use failure::{Failure, FailureKind};
pub use format::{FORMAT_VERSION, FileError, Input, MAX_FILE_BYTES, ParseError, RowText};
pub use judge::{Mismatch, Results, Verdict, Void, judge};
pub use plain::PlainStatement;
pub use relation::{Leeway, Relation, SortKey, Term};
pub use step::{Case, CaseFile, Check, Header, Origin, Side, Source, Statement, Step};
