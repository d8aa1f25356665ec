//! The case that shows a departure: its probe, held to the language itself.

use std::sync::Arc;

use gdbfuzz_case::{Case, Check, Source, Statement, Step};
use gdbfuzz_cypher::{Cypher, DepartureEntry, Dialect, parse_query};
use gdbfuzz_graph::Parameters;
use gdbfuzz_language::Dialects;

use crate::derive::derive;

pub(super) fn case(entry: &DepartureEntry, dialect: &Dialect) -> Option<Case> {
    let (last, setup) = entry.probe.split_last()?;
    let write = |text: &String| Statement::write(text.clone(), Parameters::new()).into();
    let mut steps: Vec<Step> = setup.iter().map(write).collect();
    // A probe may go beyond the static types within which the binder keeps generated queries.
    let untyped = Dialect { column_types: Vec::new(), ..dialect.without_departures() };
    let is_query =
        |step: &&Step| matches!(step, Step::Statement(it) if parse_query(&it.text).is_ok());
    let queries: Vec<Step> = steps.iter().filter(is_query).cloned().collect();
    let dialects = Dialects::<Cypher> { main: Arc::new(untyped), against: None };
    let oracles = [&crate::model::ORACLE, &super::write::ORACLE, &crate::error::ORACLE];
    let query = parse_query(last).ok()?;
    let check = derive(&dialects, &queries, &query, &Parameters::new(), &oracles, None).pop()?;
    let name = entry.name.to_string();
    let source = Source { rule: name.clone(), ..check.source.clone()? };
    steps.push(Check { oracle: Check::DEPARTURE.into(), source: Some(source), ..check }.into());
    Some(Case { name, steps })
}
