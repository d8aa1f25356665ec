//! A monotone query with no rows still has none after a deletion. More generally, it gains none.
//!
//! Sound for the monotone forms, when whole elements are deleted.

use gdbfuzz_case::Relation;
use gdbfuzz_cypher::ast::{PartMut, Query, Walk};
use gdbfuzz_generators::{Form, history};
use gdbfuzz_graph::Entity;

use crate::oracle::{Oracle, Rule, Sites, Stage};
use crate::support::draft::Draft;
use crate::support::soundness::is_monotone;

pub const ORACLE: Oracle = Oracle {
    name: "empty-result",
    summary: "A monotone query with no rows still has none after a deletion",
    uses_evaluator: false,
    form: Form::Empty,
    stage: Stage::ChangesData,
    rules: &[
        Rule::new("node", Sites::Choices(12), |draft, site| delete(draft, Entity::Node, site)),
        Rule::new("relationship", Sites::Choices(12), |draft, site| {
            delete(draft, Entity::Relationship, site)
        }),
    ],
};

fn delete(draft: &mut Draft, entity: Entity, site: usize) -> Option<()> {
    let subject = draft.subject;
    is_monotone(subject.query).then_some(())?;
    let key = history::element_keys(&subject.store?.graph, entity).into_iter().cycle().nth(site)?;
    let unfiltered = draft.predict(&without_filters(subject.query), subject.parameters);
    let (deletion, parameters) = history::deletion(subject.dialect(), entity, key.clone());

    let before = draft.read("before", subject.original)?;
    draft.write(&deletion, &parameters)?;
    let after = draft.read("after", subject.original)?;

    if unfiltered.is_some_and(|answer| !answer.table.rows.is_empty()) {
        let deleted = draft.table("deleted", vec![vec![key]]);
        draft.witness(deleted);
    }
    draft.expect(Relation::Within(after, before));
    Some(())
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
