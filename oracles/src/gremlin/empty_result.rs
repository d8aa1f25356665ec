//! A monotone traversal with no results still has none after a deletion. More generally, it gains
//! none.
//!
//! Sound for the monotone forms, when whole elements are deleted.

use gdbfuzz_case::Relation;
use gdbfuzz_generators::Form;
use gdbfuzz_generators::gremlin::history;
use gdbfuzz_gremlin::ast::Entity;

use super::oracle::{Oracle, Rule, Sites};
use super::support::draft::Draft;
use super::support::soundness::monotone;
use crate::oracle::Stage;

pub const ORACLE: Oracle = Oracle {
    name: "empty-result",
    summary: "A monotone traversal with no results still has none after a deletion",
    uses_evaluator: false,
    form: Form::Empty,
    stage: Stage::ChangesData,
    rules: &[
        Rule::new("vertex", Sites::Choices(4), |draft, site| delete(draft, Entity::Node, site)),
        Rule::new("edge", Sites::Choices(4), |draft, site| {
            delete(draft, Entity::Relationship, site)
        }),
    ],
};

fn delete(draft: &mut Draft, entity: Entity, site: usize) -> Option<()> {
    let subject = draft.subject;
    let steps = monotone(&subject)?;
    let (_, victim) = subject.store.graph.of(entity).nth(site)?;
    let unfiltered = Vec::from_iter(steps.iter().filter(|step| !step.is_filter()).cloned());
    let unfiltered = draft.predict(&subject.varied(None, &unfiltered));

    let before = draft.read("before", steps)?;
    draft.write(&history::deletion(victim))?;
    let after = draft.read("after", steps)?;

    if unfiltered.is_some_and(|answer| !answer.table.rows.is_empty()) {
        let deleted = draft.table("deleted", vec![vec![victim.label.as_str().into()]]);
        draft.witness(deleted);
    }
    draft.expect(Relation::Within(after, before));
    Some(())
}
