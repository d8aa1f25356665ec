//! Any query that reads is judged as it is.

use gdbfuzz_cypher::Cypher;

use crate::model;
use crate::rule::{Rule, RuleSet, Sites};

pub const RULES: RuleSet<Cypher> = RuleSet::new(
    &model::ORACLE,
    &[Rule::new("rows", Sites::Whole, |draft, _| model::check(draft))],
);
