//! The site says which node or relationship is deleted.

use gdbfuzz_cypher::Cypher;
use gdbfuzz_cypher::ast::{PartMut, Query, Walk};
use gdbfuzz_generators::cypher::history;
use gdbfuzz_graph::Entity;

use super::support::is_monotone;
use crate::draft::Draft;
use crate::empty_result;
use crate::rule::{Rule, RuleSet, Sites};

pub const RULES: RuleSet<Cypher> = RuleSet::new(
    &empty_result::ORACLE,
    &[
        Rule::new("node", Sites::Choices(12), |draft, site| delete(draft, Entity::Node, site)),
        Rule::new("relationship", Sites::Choices(12), |draft, site| {
            delete(draft, Entity::Relationship, site)
        }),
    ],
);

fn delete(draft: &mut Draft<Cypher>, entity: Entity, site: usize) -> Option<()> {
    let subject = draft.subject;
    if !is_monotone(subject.query) {
        return None;
    }
    let key = history::element_keys(&subject.store?.graph, entity).into_iter().cycle().nth(site)?;
    let deletion = history::deletion(subject.dialect(), entity, key.clone());
    empty_result::check(draft, [subject.original, &without_filters(subject.query)], deletion, key)
}

fn without_filters(query: &Query) -> Query {
    let mut unfiltered = query.clone();
    unfiltered.walk_mut(|part| {
        if let PartMut::Clause(clause) = part {
            *clause = clause.filtered(None);
        }
    });
    unfiltered
}
