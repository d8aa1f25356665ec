//! The site says from which node or relationship the search for a spare one starts.

use gdbfuzz_cypher::Cypher;
use gdbfuzz_generators::cypher::history;
use gdbfuzz_graph::Entity;

use super::support::is_monotone;
use crate::draft::Draft;
use crate::non_empty_result;
use crate::rule::{Rule, RuleSet, Sites};

pub const RULES: RuleSet<Cypher> = RuleSet::new(
    &non_empty_result::ORACLE,
    &[
        Rule::new("node", Sites::Choices(12), |draft, site| spare(draft, Entity::Node, site)),
        Rule::new("relationship", Sites::Choices(12), |draft, site| {
            spare(draft, Entity::Relationship, site)
        }),
    ],
);

fn spare(draft: &mut Draft<Cypher>, entity: Entity, site: usize) -> Option<()> {
    let subject = draft.subject;
    if !is_monotone(subject.query) {
        return None;
    }
    let keys = history::element_keys(&subject.store?.graph, entity);
    let rotated = keys.iter().cycle().skip(site).take(keys.len());
    let deletions = rotated.map(|key| history::deletion(subject.dialect(), entity, key.clone()));
    non_empty_result::check(draft, subject.original, deletions, 0, "matches")
}
