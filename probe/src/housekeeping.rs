//! Finds how the engine lists its indexes and its procedures, among the spellings of known engines.

use std::cmp::Reverse;

use gdbfuzz_cypher::Housekeeping;

use crate::prober::{Prober, known_dialects, step};

/// Sends nothing that writes. Says whether a reset now drops more than it did.
pub fn probe(prober: &mut Prober) -> anyhow::Result<bool> {
    let (mut known, mut has_learnt) = (known_dialects(), false);
    // A plain listing may work on an engine whose own also leaves out the indexes that it starts with.
    known.sort_by_key(|dialect| Reverse(statements(&dialect.housekeeping).count()));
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
    Ok(prober.run(statements(housekeeping).map(|text| step(text)).collect())?.table().is_some())
}

fn statements(housekeeping: &Housekeeping) -> impl Iterator<Item = &String> {
    let Housekeeping { version, schema, pending_indexes, await_indexes, clear_plans, .. } =
        housekeeping;
    let lists = schema.iter().map(|listing| &listing.list);
    lists.chain(version).chain(pending_indexes).chain(await_indexes).chain(clear_plans)
}
