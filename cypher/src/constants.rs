//! While it is shrunk, a query is *folded*: every spelling of a value, such as `0.0 / 0.0` or
//! `date('2000-01-01')`, is one literal, so that it is simplified as a value and not as a formula.

use std::collections::BTreeSet;

use gdbfuzz_graph::{Parameters, Value};

use crate::ast::{
    BinaryOp, Clause, Expr, NodePattern, PartMut, Projection, Query, RelationshipPattern, Walk,
};
use crate::{Dialect, Options, Store, evaluate};

const CONSTRUCTORS: [&str; 8] =
    ["toFloat", "date", "localtime", "time", "localdatetime", "datetime", "duration", "point"];

/// The value that `expr` spells, if it is written as `Expr::of` writes it.
fn constant(expr: &Expr) -> Option<Value> {
    let value = match expr {
        Expr::Literal(value) => return Some(value.clone()),
        Expr::List(items) => {
            return items.iter().map(constant).collect::<Option<_>>().map(Value::List);
        }
        Expr::Map(entries) => {
            let entries = entries.iter().map(|(key, value)| Some((key.clone(), constant(value)?)));
            return Some(Value::map(entries.collect::<Option<Vec<_>>>()?));
        }
        Expr::Binary(BinaryOp::Divide, left, right) => match (&**left, &**right) {
            (Expr::Literal(Value::Float(left)), Expr::Literal(Value::Float(right))) => {
                Value::Float(left / right)
            }
            _ => return None,
        },
        Expr::Call { name, arguments, .. } if CONSTRUCTORS.contains(&name.as_str()) => {
            arguments.iter().try_for_each(|argument| constant(argument).map(drop))?;
            value_of(expr)?
        }
        _ => return None,
    };
    (Expr::of(value.clone()) == *expr).then_some(value)
}

pub(crate) fn value_of(closed: &Expr) -> Option<Value> {
    static STANDARD: std::sync::LazyLock<Dialect> = std::sync::LazyLock::new(Dialect::standard);
    let query = Query::of(vec![Clause::Return(Projection::of([closed.clone().aliased("c0")]))]);
    let (store, parameters) = (Store::default(), Parameters::new());
    let answer = evaluate(&query, &store, &parameters, &STANDARD, Options::default()).ok()?;
    answer.table.rows.into_iter().flatten().next()
}

pub fn fold(query: &Query) -> Query {
    let mut query = query.clone();
    query.walk_mut(|part| {
        if let PartMut::Expr(expr) = part
            && let Some(value) = constant(expr)
        {
            *expr = Expr::Literal(value);
        }
    });
    // The properties of a pattern look like a map, but are not a value.
    query.walk_mut(|part| {
        if let PartMut::Node(NodePattern { properties: Some(properties), .. })
        | PartMut::Relationship(RelationshipPattern { properties: Some(properties), .. }) = part
            && let Expr::Literal(Value::Map(entries)) = properties
        {
            let entries =
                entries.iter().map(|(key, value)| (key.clone(), Expr::Literal(value.clone())));
            *properties = Expr::Map(entries.collect());
        }
    });
    query
}

pub(super) fn unfold(query: &Query) -> Query {
    let mut query = query.clone();
    query.walk_mut(|part| {
        if let PartMut::Expr(expr) = part
            && let Expr::Literal(value) = expr
        {
            *expr = Expr::of(value.clone());
        }
    });
    query
}

/// Whether a query can spell the value. It cannot spell a graph element.
pub(super) fn can_be_spelled(value: &Value) -> bool {
    match value {
        Value::Node(_) | Value::Relationship(_) | Value::Path(_) | Value::Opaque(_) => false,
        Value::List(items) => items.iter().all(can_be_spelled),
        Value::Map(entries) => entries.values().all(can_be_spelled),
        _ => true,
    }
}

pub fn inline_parameters(query: &Query, parameters: &Parameters) -> Query {
    let mut query = query.clone();
    query.walk_mut(|part| {
        if let PartMut::Expr(expr) = part
            && let Expr::Parameter(name) = expr
            && let Some(value) = parameters.get(name)
        {
            *expr = Expr::of(value.clone());
        }
    });
    query
}

/// Every value in a query and its parameters that is not a list or a map.
pub fn scalars(query: &Query, parameters: &Parameters) -> BTreeSet<Value> {
    let mut found = BTreeSet::new();
    map_scalars(query, parameters, &mut |scalar| {
        found.insert(scalar.clone());
        scalar.clone()
    });
    found
}

pub fn map_scalars(
    query: &Query,
    parameters: &Parameters,
    change: &mut dyn FnMut(&Value) -> Value,
) -> (Query, Parameters) {
    let mut query = fold(query);
    query.walk_mut(|part| {
        if let PartMut::Expr(Expr::Literal(value)) = part {
            *value = map_value(value, change);
        }
    });
    let parameters =
        parameters.iter().map(|(name, value)| (name.clone(), map_value(value, change)));
    (unfold(&query), parameters.collect())
}

fn map_value(value: &Value, change: &mut dyn FnMut(&Value) -> Value) -> Value {
    match value {
        Value::List(items) => Value::list(items.iter().map(|item| map_value(item, change))),
        Value::Map(entries) => {
            Value::map(entries.iter().map(|(key, value)| (key.clone(), map_value(value, change))))
        }
        scalar => change(scalar),
    }
}
