//! Repairs: the least change that rids a script of one of its traits.
//!
//! A repair need not keep the answer, since the evaluator gives the new one. But the less it
//! changes, the less likely it is to hide another fault too.

use std::collections::BTreeMap;

use gdbfuzz_graph::{DateTime, Index, Value};
use gdbfuzz_language::Traits;
use itertools::Itertools;

use super::data::flattened;
use super::script::{Line, Script, store_suggested_by};
use super::traits::{BACKFILL, PREFIX};
use crate::ast::{Clause, PartMut, Walk};
use crate::fingerprint::{LONG_STRING, PARAMETER, add_value};
use crate::shrink::{self, Context};
use crate::{load, traits_of_index};

pub fn repaired<'a>(script: &Script<'a>, need: &str) -> Option<Script<'a>> {
    if need.starts_with(Traits::EARLIER) || need == BACKFILL {
        return flattened(script, 0)?.into_iter().next();
    } else if need == Traits::LOOP {
        return without_loops(script);
    }
    without_indexes(script, need)
        .or_else(|| with_plain_values(script, need))
        .or_else(|| with_subject_repaired(script, need))
}

fn without_indexes<'a>(script: &Script<'a>, need: &str) -> Option<Script<'a>> {
    let has_it = |index: &Index| traits_of_index(index).telling.contains(need);
    let (subject, setup) = script.lines.split_last()?;
    let kept = setup.iter().filter(|line| !matches!(line, Line::Index(it) if has_it(&it.index)));
    let lines = Vec::from_iter(kept.chain([subject]).cloned());
    if lines.len() == script.lines.len() {
        return None;
    }
    let mut script = Script { lines, dialect: script.dialect };
    // A hint fails without its index.
    for line in script.queries_mut() {
        line.query.walk_mut(|part| {
            if let PartMut::Clause(Clause::Match(matching)) = part {
                matching.hints.clear();
            }
        });
    }
    Some(script)
}

/// Values that were equal stay equal, and others stay apart, so keys and constraints still hold.
fn with_plain_values<'a>(script: &Script<'a>, need: &str) -> Option<Script<'a>> {
    let values = script.queries().flat_map(|line| shrink::scalars(&line.query, &line.parameters));
    let mut replacement = BTreeMap::new();
    for value in values {
        let mut traits = Traits::default();
        add_value(&mut traits, &value);
        if traits.telling.contains(need) && !replacement.contains_key(&value) {
            let plain = plain(&value, need, replacement.len() as i64)?;
            replacement.insert(value, plain);
        }
    }
    if replacement.is_empty() {
        return None;
    }
    let mut script = script.clone();
    for line in script.queries_mut() {
        let change = &mut |value: &Value| replacement.get(value).unwrap_or(value).clone();
        (line.query, line.parameters) = shrink::map_scalars(&line.query, &line.parameters, change);
    }
    Some(script)
}

/// The value to put in the place of the `rank`th one that has the trait.
fn plain(value: &Value, need: &str, rank: i64) -> Option<Value> {
    /// Generated numbers are far below this, or far above.
    const UNUSED: i64 = 70_000;
    let signed = |is_negative: bool| if is_negative { -UNUSED - rank } else { UNUSED + rank };
    Some(match value {
        Value::Null => return None,
        Value::DateTime(at) if need == "time-zone" => {
            Value::DateTime(DateTime { zone: None, ..at.clone() })
        }
        Value::Integer(integer) => signed(*integer < 0).into(),
        Value::Float(float) if need == "float" => (*float as i64).into(),
        Value::Float(float) if *float == 0.0 => 0.0.into(),
        Value::Float(float) => (signed(*float < 0.0) as f64).into(),
        Value::String(text) => {
            let letters = String::from_iter(
                text.chars().filter(char::is_ascii_alphanumeric).take(LONG_STRING / 2),
            );
            format!("{letters}x{rank}").into()
        }
        _ => signed(false).into(),
    })
}

/// Each loop leads to a twin of its node and back instead, so that longer patterns still match.
fn without_loops<'a>(script: &Script<'a>) -> Option<Script<'a>> {
    let script = flattened(script, 0)?.into_iter().next().unwrap_or_else(|| script.clone());
    let setup = &script.lines[..script.subject_at()];
    let at = setup.iter().position(|it| matches!(it, Line::Query(it) if it.is_literal_graph()))?;
    let store = store_suggested_by(&setup[..=at], script.dialect);
    let mut graph = store.graph.clone();
    let loops = store.graph.relationships.values().filter(|link| link.start == link.end);
    let by_node = loops.sorted_by_key(|link| link.start).chunk_by(|link| link.start);
    for ((id, loops), rank) in by_node.into_iter().zip(0..) {
        let node = &store.graph.nodes[&id];
        let mut properties = node.properties.clone();
        for line in setup {
            if let Line::Table(line) = line
                && node.labels.contains(&line.table.name)
                && let Some(key) = line.table.primary_key().and_then(|it| properties.get_mut(it))
            {
                *key = plain(key, Traits::LOOP, rank)?;
            }
        }
        let twin = graph.add_node(node.labels.clone(), properties).id;
        for link in loops {
            graph.relationships.remove(&link.id);
            for (start, end) in [(id, twin), (twin, id)] {
                graph.add_relationship(start, link.kind.clone(), end, link.properties.clone());
            }
        }
    }
    let creating = Line::of_query(load::literal(&graph)?, setup[at].sent()?);
    (graph != store.graph).then(|| script.with_line(at, creating))
}

fn with_subject_repaired<'a>(script: &Script<'a>, need: &str) -> Option<Script<'a>> {
    let (Line::Query(line), setup) = script.lines.split_last()? else { return None };
    let subject = if need.starts_with(PREFIX) {
        (!line.prefix.is_empty()).then(|| line.without_prefix())?
    } else if need == PARAMETER {
        line.with_query(shrink::inline_parameters(&line.query, &line.parameters))
    } else {
        let store = store_suggested_by(setup, script.dialect);
        let (parameters, dialect) = (&line.parameters, script.dialect);
        let context = Context { store: &store, parameters, dialect };
        line.with_query(shrink::without_trait(&line.query, need, context)?)
    };
    Some(script.with_line(script.subject_at(), subject))
}
