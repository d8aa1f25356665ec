//! The engine holds the graph that the writes so far should have left.
//!
//! Where it does not, the checks that were made for that graph are held back.

use gdbfuzz_case::{Check, Relation, Source};
use gdbfuzz_language::{Dialects, stable_hash};

use crate::MODEL;
use crate::draft::{Draft, Subject};
use crate::rule::Rulebook;

/// The rule of the model oracle that this is. No query is generated for it.
pub const RULE: &str = "stored";

/// Fails on a wrong graph.
pub fn check<L: Rulebook>(dialects: &Dialects<L>, store: &L::Store) -> Option<Check> {
    let (reading, is_stored) = reading(dialects, store)?;
    let source = Source {
        rule: RULE.into(),
        query: L::SCAN.into(),
        shape: stable_hash(L::SCAN),
        ..Source::default()
    };
    Some(Check {
        oracle: MODEL.name.into(),
        source: Some(source),
        expectations: vec![is_stored],
        witnesses: vec!["graph".into()],
        ..reading
    })
}

/// Only holds the later checks back, for a run that does not trust the evaluator.
pub fn guard<L: Rulebook>(dialects: &Dialects<L>, store: &L::Store) -> Option<Check> {
    let (reading, is_stored) = reading(dialects, store)?;
    Some(Check { oracle: "guard".into(), assumptions: vec![is_stored], ..reading })
}

fn reading<L: Rulebook>(dialects: &Dialects<L>, store: &L::Store) -> Option<(Check, Relation)> {
    if !L::can_read_graph(&dialects.main) {
        return None;
    }
    let (query, parameters) = Default::default();
    let mut draft = Draft::new(Subject::new(dialects, store, &query, &parameters));
    let is_stored = L::compare_graph(&mut draft, "graph")?;
    Some((draft.check, is_stored))
}
