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
    let before = draft.predict(subject.query, subject.parameters)?;
    let rows = before.table.rows.clone();
    let keys = history::element_keys(&subject.store?.graph, entity);
    let candidates = keys.iter().cycle().skip(site).take(keys.len().min(CANDIDATES));
    let (deletion, parameters, after) = candidates
        .map(|key| history::deletion(subject.dialect(), entity, key.clone()))
        .find_map(|(deletion, parameters)| {
            let mut trial = Draft::new(subject);
            trial.write(&deletion, &parameters)?;
            let after = trial.predict(subject.query, subject.parameters)?;
            // It is monotone, so it has the same rows if it has as many.
            (after.table.rows.len() == rows.len()).then_some((deletion, parameters, after))
        })?;

    // Hints make no difference to the evaluator.
    let before = draft.send("before", subject.original, subject.parameters, &before)?;
    draft.write(&deletion, &parameters)?;
    let after = draft.send("after", subject.original, subject.parameters, &after)?;

    let matches = draft.table("matches", rows);
    draft.assume(Relation::Equal(before.clone(), matches));
    draft.expect_equal(before, after);
    Some(())
}
