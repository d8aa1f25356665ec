//! A monotone query keeps its rows when no element of any match is deleted.
//!
//! A match also uses elements that it does not return, such as the inside of a path. So the
//! evaluator picks an element that the query can spare, and the check is void unless the engine
//! starts from the same rows as the evaluator.

use gdbfuzz_case::Relation;
use gdbfuzz_generators::{Form, history};
use gdbfuzz_graph::Entity;

use crate::oracle::{Oracle, Rule, Sites, Stage};
use crate::support::draft::Draft;
use crate::support::soundness::is_monotone;

const CANDIDATES: usize = 12;

pub const ORACLE: Oracle = Oracle {
    name: "non-empty-result",
    summary: "A monotone query keeps its rows when no element of any match is deleted",
    uses_evaluator: false,
    form: Form::Monotone,
    stage: Stage::ChangesData,
    rules: &[
        Rule::new("node", Sites::Choices(CANDIDATES), |draft, site| {
            spare(draft, Entity::Node, site)
        }),
        Rule::new("relationship", Sites::Choices(CANDIDATES), |draft, site| {
            spare(draft, Entity::Relationship, site)
        }),
    ],
};

fn spare(draft: &mut Draft, entity: Entity, site: usize) -> Option<()> {
    let subject = draft.subject;
    is_monotone(subject.query).then_some(())?;
    let rows = draft.predict(subject.query, subject.parameters)?.table.rows;
    let keys = history::element_keys(&subject.store?.graph, entity);
    let candidates = keys.iter().cycle().skip(site).take(keys.len().min(CANDIDATES));
    let (deletion, parameters) = candidates
        .map(|key| history::deletion(subject.dialect(), entity, key.clone()))
        .find(|(deletion, parameters)| {
            let mut trial = Draft::new(subject);
            let after = trial
                .write(deletion, parameters)
                .and_then(|()| trial.predict(subject.query, subject.parameters));
            // It is monotone, so it has the same rows if it has as many.
            after.is_some_and(|answer| answer.table.rows.len() == rows.len())
        })?;

    let before = draft.read("before", subject.original)?;
    draft.write(&deletion, &parameters)?;
    let after = draft.read("after", subject.original)?;

    let matches = draft.table("matches", rows);
    draft.assume(Relation::Equal(before.clone(), matches));
    draft.expect_equal(before, after);
    Some(())
}
