//! Relations between rows that have already arrived.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use gdbfuzz_case::{Check, Mismatch, Relation, Results, Term, Tolerance, Verdict, Void, judge};
use gdbfuzz_graph::{Node, Path, Properties, Relationship, Row, Table, Value};
use itertools::Itertools;

pub const FIRST: &str = "first";
pub const SECOND: &str = "second";

/// `None` if the check holds.
pub fn mismatch_in(check: &Check, results: &Results) -> Result<Option<Mismatch>, Void> {
    let tables = check.tables.iter().map(|(_, rows)| rows);
    // Under a tolerance, every row without a partner is tried against every other.
    let mut check = Cow::Borrowed(check);
    if check.tolerance.float_digits.is_some()
        && !results.values().chain(tables).flatten().flatten().any(has_float)
    {
        check.to_mut().tolerance.float_digits = None;
    }
    match judge(&check, results) {
        Verdict::Holds { .. } => Ok(None),
        Verdict::Fails { mismatches, .. } => Ok(mismatches.into_iter().next()),
        Verdict::Void(void) => Err(void),
    }
}

pub fn mismatch(
    relation: fn(Term, Term) -> Relation,
    [first, second]: [&[Row]; 2],
    tolerance: Tolerance,
) -> Result<Option<Mismatch>, Void> {
    if first == second {
        return Ok(None);
    }
    let expectations = vec![relation(FIRST.into(), SECOND.into())];
    let results = [(FIRST.into(), first.to_vec()), (SECOND.into(), second.to_vec())];
    mismatch_in(&Check { expectations, tolerance, ..Check::default() }, &results.into())
}

pub fn holds(
    relation: fn(Term, Term) -> Relation,
    sides: [&[Row]; 2],
    tolerance: Tolerance,
) -> bool {
    mismatch(relation, sides, tolerance) == Ok(None)
}

/// The rows with their columns in this order, if they have these columns. `RETURN *` fixes none.
pub fn aligned(table: &Table, columns: &[String]) -> Vec<Row> {
    let places = columns.iter().map(|name| table.columns.iter().position(|own| own == name));
    match places.collect::<Option<Vec<usize>>>() {
        Some(places) if places.len() == table.columns.len() && places.iter().all_unique() => {
            let pick = |row: &Row| places.iter().filter_map(|at| row.get(*at).cloned()).collect();
            table.rows.iter().map(pick).collect()
        }
        _ => table.rows.clone(),
    }
}

fn has_float(value: &Value) -> bool {
    match value {
        Value::Float(_) | Value::Point(_) => true,
        Value::List(items) => items.iter().any(has_float),
        Value::Path(path) => {
            let of_nodes = path.nodes.iter().map(|node| &node.properties);
            let of_relationships =
                path.relationships.iter().map(|relationship| &relationship.properties);
            of_nodes.chain(of_relationships).flat_map(Properties::values).any(has_float)
        }
        other => properties(other).is_some_and(|entries| entries.values().any(has_float)),
    }
}

pub fn properties(value: &Value) -> Option<&Properties> {
    match value {
        Value::Map(entries) => Some(entries),
        Value::Node(node) => Some(&node.properties),
        Value::Relationship(relationship) => Some(&relationship.properties),
        _ => None,
    }
}

/// The value with null for these keys, wherever it has them.
pub fn masked(value: &Value, keys: &BTreeSet<String>) -> Value {
    let entries = |entries: &Properties| -> Properties {
        let mask = |key, value| if keys.contains(key) { Value::Null } else { masked(value, keys) };
        entries.iter().map(|(key, value)| (key.clone(), mask(key, value))).collect()
    };
    let node =
        |it: &Arc<Node>| Arc::new(Node { properties: entries(&it.properties), ..Node::clone(it) });
    let relationship = |it: &Arc<Relationship>| {
        Arc::new(Relationship { properties: entries(&it.properties), ..Relationship::clone(it) })
    };
    match value {
        _ if keys.is_empty() => value.clone(),
        Value::List(items) => Value::list(items.iter().map(|item| masked(item, keys))),
        Value::Map(map) => Value::map(entries(map)),
        Value::Node(it) => Value::Node(node(it)),
        Value::Relationship(it) => Value::Relationship(relationship(it)),
        Value::Path(path) => Value::Path(Arc::new(Path {
            nodes: path.nodes.iter().map(node).collect(),
            relationships: path.relationships.iter().map(relationship).collect(),
        })),
        other => other.clone(),
    }
}
