//! The engine returns what the reference evaluator computes.
//!
//! Sound as far as the language fixes the answer. Order counts only where the final ORDER BY is
//! total. Where a final SKIP or LIMIT cuts through ties, only the number of rows is fixed, and
//! which rows they are drawn from.

use gdbfuzz_case::{Relation, Term};
use gdbfuzz_cypher::Answer;
use gdbfuzz_generators::Form;

use crate::oracle::{Oracle, Rule, Sites, Stage};
use crate::support::draft::Draft;

pub const ORACLE: Oracle = Oracle {
    name: "model",
    summary: "The engine returns what the reference evaluator computes",
    uses_evaluator: true,
    form: Form::Read,
    stage: Stage::Reads,
    rules: &[Rule::new("rows", Sites::Whole, model)],
};

fn model(draft: &mut Draft, _: usize) -> Option<()> {
    let subject = draft.subject;
    let answer = draft.predict(subject.original, subject.parameters)?;
    let actual = draft.send("actual", subject.original, subject.parameters, &answer)?;
    let expected = expect_answer(draft, actual, answer);
    draft.witness(expected);
    Some(())
}

/// Expects `actual` to be an answer that the language allows, and gives the expected rows.
pub fn expect_answer(draft: &mut Draft, actual: Term, answer: Answer) -> Term {
    let expected = draft.table("expected", answer.table.rows);
    if let Some(uncut) = answer.open.uncut {
        let candidates = draft.table("candidates", uncut);
        let count = |term: &Term| Term::Count(Box::new(term.clone()));
        draft.expect(Relation::Equal(count(&actual), count(&expected)));
        draft.expect(Relation::Within(actual, candidates));
    } else if answer.open.ordered {
        draft.expect(Relation::Sequence(actual, expected.clone()));
    } else {
        draft.expect(Relation::Equal(actual, expected.clone()));
    }
    expected
}
