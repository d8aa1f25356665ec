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
    let candidates = answer.open.uncut.map(|rows| draft.table("candidates", rows));
    let relations = allowed(actual, expected.clone(), candidates, answer.open.ordered);
    relations.into_iter().for_each(|relation| draft.expect(relation));
    expected
}

/// What holds of every right answer. With `candidates`, the expected rows are one pick from them.
pub fn allowed(
    actual: Term,
    expected: Term,
    candidates: Option<Term>,
    is_ordered: bool,
) -> Vec<Relation> {
    let count = |term: &Term| Term::Count(Box::new(term.clone()));
    match candidates {
        Some(candidates) => {
            vec![
                Relation::Equal(count(&actual), count(&expected)),
                Relation::Within(actual, candidates),
            ]
        }
        None if is_ordered => vec![Relation::Sequence(actual, expected)],
        None => vec![Relation::Equal(actual, expected)],
    }
}
