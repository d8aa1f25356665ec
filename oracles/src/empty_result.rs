//! A monotone query with no rows still has none after a deletion. More generally, it gains none.
//!
//! This is sound for the monotone forms, when whole elements are deleted.

use gdbfuzz_case::Relation;
use gdbfuzz_generators::Form;
use gdbfuzz_graph::{Parameters, Value};

use crate::draft::{Draft, Drafting};
use crate::oracle::{Oracle, PLAIN, Stage};

/// This is metamorphic testing by deletion, after GDBMeter's empty-result oracle.
pub const ORACLE: Oracle = Oracle {
    name: "empty-result",
    summary: "A monotone query with no rows still has none after a deletion",
    form: Form::Empty,
    stage: Stage::ChangesData,
    ..PLAIN
};

/// Expects `query` to gain no rows when the element that `deleted` names is deleted. That is
/// informative if only its filters keep rows from it, which `unfiltered` shows.
pub(crate) fn check<L: Drafting>(
    draft: &mut Draft<L>,
    [query, unfiltered]: [&L::Query; 2],
    (deletion, parameters): (L::Query, Parameters),
    deleted: Value,
) -> Option<()> {
    let unfiltered = draft.predict(unfiltered);

    let before = draft.read("before", query)?;
    draft.write(&deletion, &parameters)?;
    let after = draft.read("after", query)?;

    if unfiltered.is_some_and(|answer| !answer.table.rows.is_empty()) {
        let deleted = draft.table("deleted", vec![vec![deleted]]);
        draft.witness(deleted);
    }
    draft.expect(Relation::Within(after, before));
    Some(())
}
