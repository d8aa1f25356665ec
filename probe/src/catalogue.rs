//! Reads the functions that the engine lists, and finds calls of them that it answers.

use std::collections::BTreeMap;

use anyhow::{Context, bail};
use gdbfuzz_cypher::ast::{Expr, Part, Walk};
use gdbfuzz_cypher::samples::{sample_setup, sample_signature_call};
use gdbfuzz_cypher::{Dialect, Feature, Hole, Kind, Type, parse_query, validate};
use gdbfuzz_graph::Value;
use itertools::Itertools;

use crate::prober::Prober;

/// So many combinations of types are tried for one signature, and so many are kept for one function.
const MOST_TRIED: usize = 12;
const MOST_KEPT: usize = 4;

/// Adds the functions that the draft lacks.
pub fn probe(prober: &mut Prober) -> anyhow::Result<()> {
    let Some(list) = prober.draft.housekeeping.functions.clone() else { return Ok(()) };
    let reply = prober.ask(&[&list])?;
    let Some(table) = reply.table() else { bail!("`{list}` gives {reply}") };
    let mut candidates = BTreeMap::<String, Vec<Vec<Hole>>>::new();
    for row in &table.rows {
        let [Value::String(name), Value::List(types)] = &row[..] else {
            bail!("`{list}` must give a name and a list of types in each row");
        };
        if is_wanted(&prober.draft, name, types.len()) {
            let choices = types.iter().map(|it| holes_for(&it.to_string(), &prober.draft));
            let combinations = choices.multi_cartesian_product().take(MOST_TRIED);
            candidates.entry(name.to_string()).or_default().extend(combinations);
        }
    }
    let mut entries = Vec::<String>::from(prober.draft.catalogue.clone());
    for (name, combinations) in candidates {
        let mut found = Vec::new();
        for holes in
            combinations.into_iter().sorted_by_key(Vec::len).unique_by(|it| text(&name, it))
        {
            if found.len() < MOST_KEPT {
                found.extend(entry(prober, &name, holes)?);
            }
        }
        if found.is_empty() {
            prober.notes.push(format!("{name}, which gives no steady answer of a known type"));
        }
        entries.extend(found);
    }
    prober.set(Feature::Catalogue, !entries.is_empty());
    prober.draft.catalogue =
        entries.try_into().ok().context("a drafted signature does not parse")?;
    Ok(())
}

/// A function without arguments can only read the clock, chance or the server's state.
fn is_wanted(dialect: &Dialect, name: &str, arity: usize) -> bool {
    let is_name = |other: &String| other.eq_ignore_ascii_case(name);
    let is_word = |each: char| each.is_ascii_alphanumeric() || "._".contains(each);
    arity > 0
        && name.chars().all(is_word)
        && dialect.may_call(name)
        && !dialect.functions.iter().chain(dialect.catalogue.names()).any(is_name)
}

/// What may stand for a type, which each engine spells in its own way.
fn holes_for(listed: &str, dialect: &Dialect) -> Vec<Hole> {
    let listed = listed.to_uppercase();
    let words =
        listed.split(|each: char| !each.is_ascii_alphanumeric() && each != '_').collect_vec();
    let names = words.iter().flat_map(|word| match *word {
        "INTEGER" | "INT64" => &["INTEGER"][..],
        "FLOAT" | "DOUBLE" => &["FLOAT"],
        "BOOLEAN" | "BOOL" => &["BOOLEAN"],
        "LIST" => &["INTEGERS", "STRINGS", "FLOATS"],
        "ANY" => &["INTEGER", "STRING", "FLOAT"],
        "EDGE" | "REL" => &["RELATIONSHIP"],
        "RECURSIVE_REL" => &["PATH"],
        _ => std::slice::from_ref(word),
    });
    let is_had =
        |hole: &Hole| !hole.of.kind.is_plain() || dialect.property_kinds.contains(&hole.of.kind);
    names.filter_map(|name| Hole::named(name)).filter(is_had).collect()
}

fn text(name: &str, holes: &[Hole]) -> String {
    Expr::call(name, holes.iter().map(|hole| Expr::variable(hole.name))).to_string()
}

/// The entry for a call, if the engine twice gives it the same value of a known type.
fn entry(prober: &mut Prober, name: &str, mut holes: Vec<Hole>) -> anyhow::Result<Option<String>> {
    let query = sample_signature_call(&text(name, &holes));
    // The evaluator has its own meaning for some names.
    let is_free = |part: Part| matches!(part, Part::Expr(Expr::Call { name, .. }) if Feature::of_function(name) == Feature::Catalogue);
    if !parse_query(&query).is_ok_and(|it| validate(&it).is_ok() && it.any(is_free)) {
        return Ok(None);
    }
    let words = &prober.draft.prefixed.words;
    let has_prefix = prober.draft.prefixed.features.contains(&Feature::Catalogue);
    let query = if has_prefix { format!("{words} {query}") } else { query };
    let statements = [sample_setup(&prober.draft), vec![query.as_str()]].concat();
    let (first, second) = (prober.ask(&statements)?, prober.ask(&statements)?);
    let Some(table) =
        first.table().filter(|it| second.table().is_some_and(|other| other.rows == it.rows))
    else {
        return Ok(None);
    };
    let of = table.rows.concat().first().map_or(Type::ANY, Type::of_value);
    let Some(result) = Hole::ALL.into_iter().find(|it| it.of == of && of.kind.is_plain()) else {
        return Ok(None);
    };
    // A large integer may be the length of what comes back.
    if of.depth > 0 || of.kind == Kind::String {
        holes.iter_mut().filter(|it| it.of == Type::INTEGER).for_each(|it| *it = Hole::SMALL);
    }
    Ok(Some(format!("{} -> {}", text(name, &holes), result.name)))
}
