//! The engine returns what the reference evaluator computes.
//!
//! This is sound as far as the language fixes the answer. Order counts only where a final sort is
//! total. Where a final limit cuts through ties, only the number of rows is fixed, and which rows
//! they are drawn from.

use gdbfuzz_case::Term;
use gdbfuzz_language::{Evaluation, allowed_answers};

use crate::draft::{Draft, Drafting};
use crate::oracle::{Oracle, PLAIN};

/// This is model-based testing.
pub const ORACLE: Oracle = Oracle {
    name: "model",
    summary: "The engine returns what the reference evaluator computes",
    uses_evaluator: true,
    ..PLAIN
};

pub(crate) fn check<L: Drafting>(draft: &mut Draft<L>) -> Option<()> {
    let query = draft.subject.original;
    let answer = draft.predict(query)?;
    let actual = draft.send_predicted("actual", query, &answer)?;
    let expected = expect_answer(draft, actual, answer);
    draft.witness(expected);
    Some(())
}

/// Expects `actual` to be an answer that the language allows, and gives the expected rows.
pub(crate) fn expect_answer<L: Drafting>(
    draft: &mut Draft<L>,
    actual: Term,
    Evaluation { table, open, .. }: Evaluation<L>,
) -> Term {
    let expected = draft.table("expected", table.rows);
    let candidates = open.uncut.map(|rows| draft.table("candidates", rows));
    for relation in allowed_answers(actual, expected.clone(), candidates, open.ordered) {
        draft.expect(relation);
    }
    expected
}
