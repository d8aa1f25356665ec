//! Finds how the engine lists its indexes and its procedures, among the spellings of known engines.

use gdbfuzz_cypher::Housekeeping;

use crate::prober::{Prober, known_dialects, step};

/// Sends nothing that writes. Says whether a reset now drops more than it did.
pub fn probe(prober: &mut Prober) -> anyhow::Result<bool> {
    let (known, mut has_learnt) = (known_dialects(), false);
    for other in known.iter().map(|dialect| &dialect.housekeeping) {
        if prober.draft.housekeeping.schema.is_empty()
            && !other.schema.is_empty()
            && all_work(prober, other)?
        {
            let Housekeeping { clear, functions, procedures, .. } =
                prober.draft.housekeeping.clone();
            prober.draft.housekeeping =
                Housekeeping { clear, functions, procedures, ..other.clone() };
            has_learnt = true;
        }
        if let (None, Some(list)) = (&prober.draft.housekeeping.procedures, &other.procedures)
            && prober.ask(&[list])?.table().is_some_and(|table| !table.rows.is_empty())
        {
            prober.draft.housekeeping.procedures = Some(list.clone());
        }
    }
    Ok(has_learnt)
}

fn all_work(prober: &mut Prober, housekeeping: &Housekeeping) -> anyhow::Result<bool> {
    let Housekeeping { version, schema, pending_indexes, await_indexes, clear_plans, .. } =
        housekeeping;
    let lists = schema.iter().map(|listing| &listing.list);
    let all = lists.chain(version).chain(pending_indexes).chain(await_indexes).chain(clear_plans);
    Ok(prober.run(all.map(|text| step(text)).collect())?.table().is_some())
}
