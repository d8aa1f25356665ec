//! Finds which of the departures that the evaluator can follow the engine has.

use gdbfuzz_campaign::departures;
use gdbfuzz_connectors::built_in_dialects;
use gdbfuzz_cypher::samples::Prediction;
use gdbfuzz_cypher::{DepartureEntry, parse_query};
use itertools::Itertools;

use crate::prober::{Prober, Reply, step};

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
        let is_explained = |departures: &[_]| explains(departures, &entry.probe, &reply);
        if reply.is_refusal() || is_explained(&[]) {
            continue;
        }
        // One departure may show only through another: an error that then gives null.
        let (alone, others) = (std::slice::from_ref(&entry), &prober.draft.departures[..]);
        if is_explained(alone) || (is_explained(&[others, alone].concat()) && !is_explained(others))
        {
            prober.draft.departures.push(entry);
        } else {
            unexplained.push((entry.probe, reply));
        }
    }
    for (probe, reply) in unexplained {
        if !explains(&prober.draft.departures, &probe, &reply) {
            prober.note(&probe.join("; "), &reply);
        }
    }
    Ok(())
}

fn explains(departures: &[DepartureEntry], probe: &[String], reply: &Reply) -> bool {
    let answer = match reply {
        Reply::Rows(table) => Prediction::of(&table.rows),
        Reply::Error(_) => Prediction::Error,
        Reply::Fault(_) => return false,
    };
    departures::explains(departures, probe, &answer) == Some(true)
}
