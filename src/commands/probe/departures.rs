//! Finds which of the departures that the evaluator can follow the engine has.

use gdbfuzz_connectors::built_in_dialects;
use gdbfuzz_cypher::samples::{Prediction, predict};
use gdbfuzz_cypher::{DepartureEntry, Dialect, parse_query};
use itertools::Itertools;

use super::prober::{Prober, Reply, step};

pub fn probe(prober: &mut Prober) -> anyhow::Result<()> {
    let own = std::mem::take(&mut prober.draft.departures);
    // What one engine's makers have documented says nothing of another engine.
    let observed = |entry: &DepartureEntry| {
        let queries = entry.probe.iter().filter(|text| parse_query(text).is_ok());
        DepartureEntry { name: entry.name, documented: None, probe: queries.cloned().collect() }
    };
    let known = built_in_dialects().iter().filter_map(|it| it.cypher()).collect_vec();
    let others = known.iter().flat_map(|dialect| &dialect.departures).map(observed);
    let mut unexplained = Vec::new();
    for entry in own.into_iter().chain(others).unique_by(|it| (it.name as usize, it.probe.clone()))
    {
        let is_taken = |text: &String| parse_query(text).is_ok_and(|it| prober.draft.takes(&it));
        if prober.draft.departs(entry.name) || !entry.probe.iter().all(is_taken) {
            continue;
        }
        let reply = prober.run(entry.probe.iter().map(|text| step(text)).collect())?;
        if reply.is_refusal() || explains(&following(&[]), &entry.probe, &reply) {
            continue;
        }
        let alone = following(std::slice::from_ref(&entry));
        // One departure may show only through another: an error that then gives null.
        let others = following(&prober.draft.departures);
        let together = following(&[&others.departures[..], &alone.departures].concat());
        let shows = |dialect| explains(dialect, &entry.probe, &reply);
        if shows(&alone) || (shows(&together) && !shows(&others)) {
            prober.draft.departures.push(entry);
        } else {
            unexplained.push((entry.probe, reply));
        }
    }
    let found = following(&prober.draft.departures);
    for (probe, reply) in unexplained {
        if !explains(&found, &probe, &reply) {
            prober.note(&probe.join("; "), &reply);
        }
    }
    Ok(())
}

fn following(departures: &[DepartureEntry]) -> Dialect {
    Dialect { departures: departures.to_vec(), ..Dialect::standard() }
}

/// Whether the evaluator allows this reply under the dialect.
fn explains(dialect: &Dialect, probe: &[String], reply: &Reply) -> bool {
    match (predict(probe, dialect), reply) {
        (Some(Prediction::Open), Reply::Rows(_)) => true,
        (Some(predicted), Reply::Rows(table)) => predicted == Prediction::of(&table.rows),
        (Some(predicted), Reply::Error(_)) => predicted == Prediction::Error,
        (None, _) | (_, Reply::Fault(_)) => false,
    }
}
