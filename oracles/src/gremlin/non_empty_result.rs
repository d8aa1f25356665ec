//! A monotone traversal keeps its results when no element that they need is deleted.
//!
//! A result also needs elements that it does not show: those on its path, and those that a `where`
//! finds. So the evaluator picks an element that the traversal can spare, and the check is void
//! unless the engine starts from the same results as the evaluator.

use gdbfuzz_case::Relation;
use gdbfuzz_generators::Form;
use gdbfuzz_generators::gremlin::history;
use gdbfuzz_gremlin::ast::Entity;

use super::oracle::{Oracle, Rule, Sites};
use super::support::draft::Draft;
use super::support::soundness::monotone;
use crate::oracle::Stage;

pub const ORACLE: Oracle = Oracle {
    name: "non-empty-result",
    summary: "A monotone traversal keeps its results when no element that they need is deleted",
    uses_evaluator: false,
    form: Form::Monotone,
    stage: Stage::ChangesData,
    rules: &[
        Rule::new("vertex", Sites::Choices(3), |draft, site| delete(draft, Entity::Node, site)),
        Rule::new("edge", Sites::Choices(3), |draft, site| {
            delete(draft, Entity::Relationship, site)
        }),
    ],
};

/// Each one that is looked at costs a run of the evaluator.
const MOST_TRIED: usize = 12;

fn delete(draft: &mut Draft, entity: Entity, site: usize) -> Option<()> {
    let subject = draft.subject;
    let steps = monotone(&subject)?;
    let script = subject.varied(None, steps);
    let rows = draft.predict(&script)?.table.rows;
    let deletions =
        subject.store.graph.of(entity).take(MOST_TRIED).map(|(_, it)| history::deletion(it));
    let mut harmless = deletions.filter(|deletion| {
        let mut trial = Draft::new(subject);
        // It is monotone, so as many results are the same results.
        let after = trial.write(deletion).and_then(|()| trial.predict(&script));
        after.is_some_and(|after| after.table.rows.len() == rows.len())
    });
    let deletion = harmless.nth(site)?;

    let before = draft.read("before", steps)?;
    draft.write(&deletion)?;
    let after = draft.read("after", steps)?;

    let matched = draft.table("matched", rows);
    draft.check.assumptions.push(Relation::Equal(before.clone(), matched));
    draft.expect_same(before, after);
    Some(())
}
