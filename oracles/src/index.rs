//! A query returns the same rows with and without an index, whether that was made before or after
//! the data, and after any upkeep that must change nothing.
//!
//! A unique index changes what writes do, so it is left alone.

use gdbfuzz_generators::Form;

use crate::draft::{Draft, Drafting};
use crate::oracle::{Need, Oracle, PLAIN, Stage};

/// This is akin to differential query plans, DQP (Ba and Rigger, SIGMOD 2024).
pub const ORACLE: Oracle = Oracle {
    name: "index",
    summary: "The same rows with and without indexes, and after a checkpoint or reload",
    needs: Some(Need::Indexes),
    form: Form::Indexable,
    stage: Stage::ChangesIndexes,
    ..PLAIN
};

/// Expects the same rows of two named queries, with a `change` of the database between them.
pub(crate) fn check<L: Drafting>(
    draft: &mut Draft<L>,
    [before, after]: [(&str, &L::Query); 2],
    change: impl FnOnce(&mut Draft<L>) -> Option<()>,
) -> Option<()> {
    let before = draft.read(before.0, before.1)?;
    change(draft)?;
    let after = draft.read(after.0, after.1)?;
    draft.expect_equal(before, after);
    Some(())
}
