//! A test as data: steps, the relations that their results must satisfy, and the file format.

mod failure;
mod relation;
mod step;

pub use failure::{Failure, FailureKind};
pub use relation::{Leeway, Relation, SortKey, Term};
pub use step::{Case, CaseFile, Check, Header, Origin, Side, Source, Statement, Step};
