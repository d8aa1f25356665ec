//! What a query language must offer, what all dialects share, and the generators' weights.

mod aim;
mod corpus;
mod dialect;
mod evaluation;
mod language;
pub mod live;
mod reference;
mod shrink;
mod text;
mod weights;

pub use aim::{Aim, FeatureEntry, Ingredients, OracleEntry, Preset};
pub use corpus::{Corpus, CorpusEntry};
pub use dialect::{
    DialectError, DialectReader, ErrorRule, Isolation, OptionValues, PlanOption, Refused,
    StoreFacts, is_dialect_name, write_dialect,
};
pub use evaluation::{Openness, Options, allowed_answers};
pub use language::{Judges, Language, Mutability, Pass, Scenario, Traits, UnstoredNames};
pub use reference::{Dialects, Evaluation, Features, NoAnswer, Reference};
pub use shrink::{LONGEST_HISTORY, LONGEST_TAIL, name_series, runs_at, without_runs};
pub use text::{MAX_STATEMENT_BYTES, stable_hash};
pub use weights::{Weight, WeightEntry, WeightError, Weights};
