//! Finds out which of its dialect's departures the build at hand has. A dialect describes a release,
//! and the build may have mended some since.

use gdbfuzz_case::FailureKind::{Expected, Internal, Refused};
use gdbfuzz_case::{Case, Failure, Side, Statement};
use gdbfuzz_connectors::AnyDialect;
use gdbfuzz_cypher::samples::{Prediction, predict};
use gdbfuzz_cypher::{DepartureEntry, Dialect, parse_query};
use gdbfuzz_probe::{LastAnswer, explains};
use gdbfuzz_replay::{Executor, Policy};
use itertools::Itertools;

/// The dialect of the engine on `side`, without the departures that it turns out to lack. On a
/// server that is only read, one whose probe writes is taken as it stands.
pub fn probed(
    executor: &mut Executor,
    side: Side,
    dialect: AnyDialect,
    only_reads: bool,
) -> anyhow::Result<AnyDialect> {
    let Some(cypher) = dialect.cypher() else { return Ok(dialect) };
    let (mut absent, mut is_empty) = (Vec::new(), false);
    for entry in &cypher.departures {
        let writes = |text: &String| parse_query(text).map_or(true, |query| query.writes());
        let has_writes = entry.probe.iter().any(writes);
        if has_writes && only_reads {
            continue;
        }
        let statement = |text: &String| Statement {
            text: text.clone(),
            writes: writes(text),
            side,
            ..Statement::default()
        };
        let steps = entry.probe.iter().map(|text| statement(text).into()).collect();
        let (case, mut last) = (Case { name: "probe".into(), steps }, LastAnswer::default());
        // A reset costs more than most probes.
        let policy = Policy { continues: is_empty, ..Policy::default() };
        let record = executor.run_by(policy, &case, &mut last)?;
        is_empty = !has_writes;
        let answer = match last.answer {
            _ if record.statements != entry.probe.len() as u64 => continue,
            Some(Ok(table)) => Prediction::of(&table.rows),
            Some(Err(Failure { kind: Expected | Internal | Refused, .. })) => Prediction::Error,
            // Any other reply says nothing of the language.
            _ => continue,
        };
        if !shows(&answer, entry, &cypher) {
            absent.push(entry.name.to_string());
        }
    }
    Ok(without(&dialect, &absent))
}

/// Whether the evaluator needs the departure to explain the answer to its probe.
fn shows(answer: &Prediction, entry: &DepartureEntry, dialect: &Dialect) -> bool {
    let queries = entry.probe.iter().filter(|text| parse_query(text).is_ok()).collect_vec();
    let is_standard = predict(&queries, &Dialect::standard()).as_ref() == Some(answer);
    // One departure may show only through another: an error that then gives null.
    let candidates = [std::slice::from_ref(entry), &dialect.departures];
    !is_standard && candidates.iter().any(|it| explains(it, &queries, answer) != Some(false))
}

pub fn names(dialect: &AnyDialect) -> Vec<String> {
    let departures = dialect.cypher().map(|it| it.departures.clone()).unwrap_or_default();
    departures.iter().map(|entry| entry.name.to_string()).collect()
}

/// The departures that the main engine's dialect lists and its build lacks.
pub fn absent(executor: &Executor) -> Vec<String> {
    let present = names(&executor.dialects()[0]);
    names(&executor.server().dialect()).into_iter().filter(|it| !present.contains(it)).collect()
}

pub fn without(dialect: &AnyDialect, names: &[String]) -> AnyDialect {
    let Some(cypher) = dialect.cypher() else { return dialect.clone() };
    let mut narrowed = Dialect::clone(&cypher);
    narrowed.departures.retain(|entry| !names.contains(&entry.name.to_string()));
    narrowed.into()
}
