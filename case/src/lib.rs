//! A test as data: steps, the relations that their results must satisfy, and the file format.

mod control;
mod expected;
mod failure;
mod format;
mod judge;
mod language;
mod plain;
mod relation;
mod step;

pub use control::{Ability, Control, Setting, Transaction};
pub use expected::{Answer, Comparison, Expected, Message, Notation, Phase};
pub use failure::{Failure, FailureKind};
pub use format::{FORMAT_VERSION, FileError, Input, MAX_FILE_BYTES, ParseError, RowText};
pub use judge::{Mismatch, Results, Verdict, Void, is_informative, judge};
pub use language::{Draft, Judges, Language, Pass, Traits, without_runs};
pub use plain::PlainStatement;
pub use relation::{Leeway, Relation, SortKey, Term};
pub use step::{Case, CaseFile, Check, Header, Origin, Side, Source, Statement, Step};
