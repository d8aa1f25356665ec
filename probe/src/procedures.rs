//! Reads the procedures that the engine lists.

use anyhow::bail;
use gdbfuzz_cypher::{Feature, Job, Procedure};
use gdbfuzz_graph::{IndexKind, Value};

use crate::prober::Prober;

pub fn probe(prober: &mut Prober) -> anyhow::Result<()> {
    if let Some(list) = prober.draft.housekeeping.procedures.clone() {
        let reply = prober.ask(&[&list])?;
        let Some(table) = reply.table() else { bail!("`{list}` gives {reply}") };
        let names = table.rows.iter().filter_map(|row| match row.first() {
            Some(Value::String(name)) if prober.draft.may_call(name) => Some(name.to_string()),
            _ => None,
        });
        prober.draft.procedures = names.collect();
    }
    let jobs = prober.draft.procedures.iter().filter_map(|name| Procedure::named(name));
    let jobs = Vec::from_iter(jobs.map(|procedure| procedure.job));
    let has = |kind| prober.draft.indexes.iter().any(|template| template.kind == kind);
    let searches_text =
        has(IndexKind::FullText) && jobs.iter().any(|job| matches!(job, Job::TextSearch(..)));
    let searches_vectors =
        has(IndexKind::Vector) && jobs.iter().any(|job| matches!(job, Job::VectorSearch(..)));
    prober.set(Feature::Procedure, !jobs.is_empty());
    prober.set(Feature::FullTextIndex, searches_text);
    prober.set(Feature::VectorIndex, searches_vectors);
    Ok(())
}
