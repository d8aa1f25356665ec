//! After a write, the whole graph is what the evaluator says, ends of relationships included, and
//! so are the rows that the write returns.
//!
//! Sound for writes whose outcome does not depend on the order of rows. Graphs are compared up to
//! a renaming of their nodes.

use gdbfuzz_case::Relation;
use gdbfuzz_cypher::ast::Clause;
use gdbfuzz_generators::Form;

use crate::model::expect_answer;
use crate::oracle::{Oracle, Rule, Sites, Stage};
use crate::support::draft::Draft;
use crate::support::dump;

pub const ORACLE: Oracle = Oracle {
    name: "write",
    summary: "After a write, the whole graph is what the evaluator says",
    uses_evaluator: true,
    form: Form::Write,
    stage: Stage::ChangesData,
    rules: &[Rule::new("graph", Sites::Whole, write)],
};

fn write(draft: &mut Draft, _: usize) -> Option<()> {
    let subject = draft.subject;
    let answer = draft.predict(subject.original, subject.parameters)?;
    let before = &subject.store?.graph;
    let after = answer.graph.clone().unwrap_or_else(|| before.clone());

    let returned = draft.send("returned", subject.original, subject.parameters, &answer)?;
    let (steps, actual) = dump::reading();
    steps.into_iter().for_each(|step| draft.step(step));

    let expected = draft.table("graph", dump::rows(&after));
    if (&after.nodes, &after.relationships) != (&before.nodes, &before.relationships) {
        draft.witness(expected.clone());
    }
    draft.expect(Relation::SameGraph(actual, expected));
    // Without a RETURN, engines send back whatever they like.
    if matches!(subject.query.branches.first()?.last(), Some(Clause::Return(_))) {
        expect_answer(draft, returned, answer);
    }
    Some(())
}
