//! Finds which of the departures that the evaluator can follow the engine has.

use gdbfuzz_cypher::samples::{Prediction, predict};
use gdbfuzz_cypher::{Departure, DepartureEntry, Dialect, parse_query};
use itertools::Itertools;

use crate::errors::learn_expected;
use crate::prober::{Prober, Reply, known_dialects, step};

/// A probe with two patterns could not tell this departure from a narrower one.
const REUSE_IN_ONE_PATTERN: [&str; 2] =
    ["CREATE (:A)-[:T]->(:B)", "MATCH (:A)-[r]->()<-[s]-() RETURN count(r = s) AS c"];

pub fn probe(prober: &mut Prober) -> anyhow::Result<()> {
    let own = std::mem::take(&mut prober.draft.departures);
    // What one engine's makers have documented says nothing of another engine.
    let has_tables = prober.draft.declares_tables();
    let observed = |entry: &DepartureEntry| {
        let needed = entry.probe.iter().filter(|text| has_tables || parse_query(text).is_ok());
        let probe = match entry.name {
            Departure::RelationshipReuse if !has_tables => {
                REUSE_IN_ONE_PATTERN.map(String::from).into()
            }
            _ => needed.cloned().collect(),
        };
        DepartureEntry { name: entry.name, documented: None, probe }
    };
    let known = known_dialects();
    let others = known.iter().flat_map(|dialect| &dialect.departures).map(observed);
    let mut unexplained = Vec::new();
    for entry in own.into_iter().chain(others).unique_by(|it| (it.name as usize, it.probe.clone()))
    {
        let is_taken =
            |text: &String| parse_query(text).map_or(has_tables, |it| prober.draft.takes(&it));
        if prober.draft.departs(entry.name) || !entry.probe.iter().all(is_taken) {
            continue;
        }
        // A probe of NaN needs another spelling on an engine that cannot divide by zero.
        let draft = prober.draft.clone();
        let spelt =
            |text: &String| if draft.declares_tables() { text.clone() } else { draft.spell(text) };
        let reply = prober.run(entry.probe.iter().map(|text| step(&spelt(text))).collect())?;
        let is_explained = |departures: &[_]| explains_reply(departures, &entry.probe, &reply);
        if reply.is_refusal() || is_explained(&[]) {
            continue;
        }
        // One departure may show only through another: an error that then gives null.
        let (alone, others) = (std::slice::from_ref(&entry), &prober.draft.departures[..]);
        if is_explained(alone) || (is_explained(&[others, alone].concat()) && !is_explained(others))
        {
            learn_expected(prober, &entry.probe.join("; "), &reply);
            prober.draft.departures.push(entry);
        } else {
            unexplained.push((entry.probe, reply));
        }
    }
    if prober.draft.departs(Departure::RelationshipReuse) {
        prober.draft.departures.retain(|it| it.name != Departure::PatternsShareRelationships);
    }
    for (probe, reply) in unexplained {
        if !explains_reply(&prober.draft.departures, &probe, &reply) {
            prober.note(&probe.join("; "), &reply);
        }
    }
    Ok(())
}

fn explains_reply(departures: &[DepartureEntry], probe: &[String], reply: &Reply) -> bool {
    let answer = match reply {
        Reply::Rows(table) => Prediction::of(&table.rows),
        Reply::Error(_) => Prediction::Error,
        Reply::Fault(_) => return false,
    };
    let queries = probe.iter().filter(|text| parse_query(text).is_ok()).collect_vec();
    explains(departures, &queries, &answer) == Some(true)
}

/// Whether the evaluator, following these departures, allows this answer to the last statement of
/// a probe. It is `None` if the evaluator cannot run the probe.
pub fn explains(
    departures: &[DepartureEntry],
    probe: &[impl AsRef<str>],
    answer: &Prediction,
) -> Option<bool> {
    let following = Dialect { departures: departures.to_vec(), ..Dialect::standard() };
    Some(match predict(probe, &following)? {
        Prediction::Open => *answer != Prediction::Error,
        predicted => predicted == *answer,
    })
}
