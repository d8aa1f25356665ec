//! Rewrites that change how a query is planned and nothing of what it returns. Each rule states
//! when it is sound.

use gdbfuzz_case::{Relation, Term};

use crate::draft::{Draft, Drafting};
use crate::oracle::{Oracle, PLAIN};

/// This is metamorphic testing with equivalent queries (Chen, Cheung and Yiu, 1998).
pub const ORACLE: Oracle = Oracle {
    name: "rewrite",
    summary: "Rewrites that change nothing: barriers, wrappers, dead branches, counting",
    ..PLAIN
};

/// Expects `counted` to give the number of rows that `listed` has.
pub(crate) fn check_count<L: Drafting>(
    draft: &mut Draft<L>,
    listed: &L::Query,
    counted: &L::Query,
) -> Option<()> {
    let listed = draft.read("listed", listed)?;
    let counted = draft.read("counted", counted)?;
    draft.witness(listed.clone());
    draft.expect(Relation::Equal(counted, Term::Count(listed.into())));
    Some(())
}
