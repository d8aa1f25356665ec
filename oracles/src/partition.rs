//! A filter keeps a row, drops it, or cannot tell. So the rows without the filter are the rows that
//! it keeps, together with those that its complements keep.
//!
//! This is sound where the filter only drops rows, and as far as the rest of the query treats rows
//! one by one.

use gdbfuzz_case::{Relation, Term};
use gdbfuzz_generators::Form;

use crate::draft::{Draft, Drafting};
use crate::oracle::{Oracle, PLAIN};

/// This is ternary logic partitioning, TLP (Rigger and Su, OOPSLA 2020), which GDBMeter brought to
/// graphs (Kamm, Rigger, Zhang and Su, ISSTA 2023).
pub const ORACLE: Oracle = Oracle {
    name: "partition",
    summary: "Rows without a filter = rows where P + rows where NOT P + rows where P IS NULL",
    form: Form::Filtered,
    ..PLAIN
};

/// Expects the rows of `all` to be those of `kept` and of its named complements together.
pub(crate) fn check<L: Drafting>(
    draft: &mut Draft<L>,
    all: &L::Query,
    kept: &L::Query,
    complements: impl IntoIterator<Item = (&'static str, L::Query)>,
) -> Option<()> {
    draft.survives_departures = true;
    let all = draft.read("all", all)?;
    let mut parts = vec![draft.read("kept", kept)?];
    for (name, query) in complements {
        parts.push(draft.read(name, &query)?);
    }

    draft.witness(parts[0].clone());
    draft.witness(match &parts[1..] {
        [only] => only.clone(),
        several => Term::Sum(several.to_vec()),
    });
    draft.expect(Relation::Equal(all, Term::Sum(parts)));
    Some(())
}
