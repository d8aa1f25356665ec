//! A monotone query keeps its rows when no element of any match is deleted.
//!
//! A match also uses elements that it does not return, such as the inside of a path. So the
//! evaluator picks an element that the query can spare, and the check is void unless the engine
//! starts from the same rows as the evaluator.

use gdbfuzz_case::Relation;
use gdbfuzz_generators::Form;
use gdbfuzz_graph::Parameters;

use crate::draft::{Draft, Drafting};
use crate::oracle::{Oracle, PLAIN, Stage};

/// This is metamorphic testing by deletion, after GDBMeter's non-empty-result oracle.
pub const ORACLE: Oracle = Oracle {
    name: "non-empty-result",
    summary: "A monotone query keeps its rows when no element of any match is deleted",
    form: Form::Monotone,
    stage: Stage::ChangesData,
    ..PLAIN
};

/// Each deletion that is tried costs a run of the evaluator.
const MOST_TRIED: usize = 12;

/// Of the `deletions` that `query` can spare, takes the `nth`, and expects it to change no row. The
/// evaluator's rows are listed under the name `table`.
pub(crate) fn check<L: Drafting>(
    draft: &mut Draft<L>,
    query: &L::Query,
    deletions: impl Iterator<Item = (L::Query, Parameters)>,
    nth: usize,
    table: &str,
) -> Option<()> {
    let first = draft.predict(query)?;
    let mut harmless = deletions.take(MOST_TRIED).filter_map(|(deletion, parameters)| {
        let mut trial = Draft::new(draft.subject);
        trial.write(&deletion, &parameters)?;
        let second = trial.predict(query)?;
        // The query is monotone, so it has the same rows if it has as many.
        (second.table.rows.len() == first.table.rows.len())
            .then_some((deletion, parameters, second))
    });
    let (deletion, parameters, second) = harmless.nth(nth)?;
    if first.open.uncut.is_some() || second.open.uncut.is_some() {
        return None;
    }

    let before = draft.send_predicted("before", query, &first)?;
    draft.write(&deletion, &parameters)?;
    let after = draft.send_predicted("after", query, &second)?;

    let matches = draft.table(table, first.table.rows);
    draft.assume(Relation::Equal(before.clone(), matches));
    draft.expect_equal(before, after);
    Some(())
}
