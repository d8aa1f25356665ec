//! The rules for Gremlin, with one file for each oracle.

mod differential;
mod empty_result;
mod error;
mod index;
mod model;
mod non_empty_result;
mod partition;
mod plan;
mod refinement;
mod rewrite;
mod support;

use gdbfuzz_gremlin::{Feature, Gremlin};
use gdbfuzz_language::Dialects;

use crate::oracle::Need;
use crate::rule::{RuleSet, Rulebook};
pub use error::{CONSTRAINT, EMPTY_NEXT};
pub use model::WRITE;

impl Rulebook for Gremlin {
    const RULE_SETS: &'static [RuleSet<Gremlin>] = &[
        partition::RULES,
        empty_result::RULES,
        non_empty_result::RULES,
        refinement::RULES,
        model::RULES,
        index::RULES,
        rewrite::RULES,
        error::RULES,
        differential::RULES,
        plan::RULES,
    ];

    fn offers(Dialects { main, against }: &Dialects<Gremlin>, need: Need) -> bool {
        let all_have = |feature| main.has(feature) && against.iter().all(|it| it.has(feature));
        match need {
            Need::SecondOpinion => against.is_some(),
            Need::Indexes => {
                [Feature::CompositeIndex, Feature::MixedIndex, Feature::VertexCentricIndex]
                    .into_iter()
                    .any(all_have)
            }
            Need::OtherPlans => !main.strategies.is_empty(),
            Need::Parameters => false,
            Need::Dump => true,
        }
    }
}
