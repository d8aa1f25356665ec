//! A statement fails where an error is due, and then leaves the graph as it was.
//!
//! This is sound where every order of evaluation raises the error. Any error will do, since each
//! engine has its own words and codes.

use gdbfuzz_case::{Expected, Side, Statement};

use crate::draft::{Draft, Drafting};
use crate::oracle::{Oracle, PLAIN, Stage};

/// This is negative testing.
pub const ORACLE: Oracle = Oracle {
    name: "error",
    summary: "A statement fails where an error is due, and then changes nothing",
    uses_evaluator: true,
    stage: Stage::Fails,
    ..PLAIN
};

/// Expects the subject to fail. The caller has made sure that it must.
pub(crate) fn check<L: Drafting>(draft: &mut Draft<L>) -> Option<()> {
    let query = draft.subject.original;
    let statement = draft.statement("", query, draft.subject.parameters);
    let expected = Some(Expected::any_error().into());
    draft.step(Statement { name: None, side: Side::Main, expected, ..statement });
    if L::writes(query) && L::can_read_graph(draft.subject.dialect()) {
        let is_unchanged = L::compare_graph(draft, "graph")?;
        draft.expect(is_unchanged);
    }
    Some(())
}
