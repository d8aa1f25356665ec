//! What the commands need of a language, beyond what the reducer does. Oracles and features cross
//! it by name, and statements as text.

use gdbfuzz_case::{Case, Check, Draft, Language, Statement};

use crate::Preset;

pub trait Tester: Language {
    fn dialect_name(&self) -> &str;

    /// All of the language's oracles, in the order of its registry.
    fn oracles(&self) -> Vec<OracleEntry>;

    /// All of the language's features, in the order of its grammar.
    fn features(&self) -> Vec<FeatureEntry>;

    fn iteration(&self, aim: &Aim, number: u64) -> Case;

    fn grammar(&self, statement: &Statement) -> Grammar;

    /// Every check that these oracles make of the draft's subject, each to run alone after the setup.
    fn checks(&self, draft: &Draft, oracles: &[&str]) -> Vec<Check>;

    /// Why the reference evaluator knows no one right answer to the draft's subject.
    fn why_unanswered(&self, draft: &Draft) -> Option<String>;
}

pub struct OracleEntry {
    pub name: &'static str,
    /// Whether it has anything to work with on these engines.
    pub fits: bool,
}

pub struct FeatureEntry {
    pub name: String,
    pub about: &'static str,
    /// Whether the dialect under test has it.
    pub is_present: bool,
}

/// With the dialects and its number, everything that an iteration depends on. The names are among
/// the tester's own, and in its order.
#[derive(Clone, Debug, Default)]
pub struct Aim {
    pub oracles: Vec<&'static str>,
    pub focus: Vec<String>,
    pub without: Vec<String>,
    pub preset: Option<Preset>,
    pub seed: u64,
}

/// What the parser makes of a statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Grammar {
    Query {
        writes: bool,
    },
    /// It changes the schema, an index or a constraint.
    Schema,
    /// With the parser's reason.
    Outside(String),
}
