//! A test as data: steps, the relations that their results must satisfy, and the file format.

mod control;
mod dataset;
mod effect;
mod expected;
mod failure;
mod format;
mod input;
mod judge;
pub mod lexer;
mod plain;
mod random;
mod readable;
mod relation;
mod row_text;
mod step;
mod stopwatch;
mod suite;
mod text;

pub use control::{Ability, Control, Pacing, ServerOption, Setting, Transaction};
pub use dataset::{Dataset, Flavour};
pub use effect::{EffectKind, NodeName, Span, Strike};
pub use expected::{Answer, Comparison, Expected, Message, Notation, Phase};
pub use failure::{Failure, FailureKind};
pub use format::{Blessing, FORMAT_VERSION, kuzu_result};
pub use input::{Input, read_plain};
pub use judge::{Mismatch, Results, Verdict, Void, is_informative, judge};
pub use plain::{
    Evaluate, MAX_PLAIN_BYTES, PlainFile, PlainLanguage, PlainStatement, without_transactions,
};
pub use relation::{Relation, SortKey, Term, Tolerance};
pub use row_text::{RowText, kuzu_line};
pub use step::{Case, CaseFile, Check, Header, Origin, Side, Source, Statement, Step};
pub use stopwatch::{Activity, Timing};
pub use suite::{Bound, Condition, EnginePattern, Place, Suite, TestCase, TestFile};
pub use text::{FileError, MAX_FILE_BYTES, ParseError, has_extension, read_text};
