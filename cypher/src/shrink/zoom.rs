//! Changes that cut a query off at one of its parts, to look at that part alone.

use gdbfuzz_graph::{KEY, Value};
use itertools::Itertools;

use super::Context;
use crate::ast::*;
use crate::constants::can_be_spelled;
use crate::{Options, Scope, evaluate, scope_after};

/// The clauses that lead up to the part at `position`: without the outermost clause that holds it,
/// and then with that clause, but unfiltered.
fn lead_ins(query: &Query, position: usize) -> Vec<Vec<Clause>> {
    let mut next = 1;
    for branch in &query.branches {
        next += 1;
        for (at, clause) in branch.iter().enumerate() {
            let span = next..next + clause.parts().len();
            next = span.end;
            if span.contains(&position) {
                let before = &branch[..at];
                return vec![before.to_vec(), [before, &[unfiltered(clause)]].concat()];
            }
        }
    }
    Vec::new()
}

fn unfiltered(clause: &Clause) -> Clause {
    match clause.clone() {
        Clause::Match(inner) => Clause::Match(Match { filter: None, hints: Vec::new(), ..inner }),
        Clause::With { projection, .. } | Clause::Return(projection) => {
            Clause::With { projection, filter: None }
        }
        other => other,
    }
}

fn returning(clauses: &[Clause], expr: &Expr) -> Query {
    Query::of([clauses, &[Clause::returning([expr.clone()])]].concat())
}

/// The ways to end a query after `clauses`: with nothing, a constant or one of their variables.
fn endings(clauses: &[Clause]) -> Vec<Query> {
    let mut all = vec![Query::of(clauses.to_vec()), returning(clauses, &Expr::of(1))];
    let scope = scope_after(clauses, &Scope::new()).unwrap_or_default();
    all.extend(scope.keys().map(|name| returning(clauses, &Expr::variable(name))));
    if let Some((Clause::With { projection, .. }, before)) = clauses.split_last() {
        all.push(Query::of([before, &[Clause::Return(projection.clone())]].concat()));
    }
    all
}

/// Queries that end at the part at `position`, or that lift it out of whatever it is nested in.
pub(super) fn onto(query: &Query, position: usize) -> Vec<Query> {
    let lead_ins = lead_ins(query, position);
    let lifted = |clauses: &[Clause]| {
        let lead_ins = lead_ins.iter().map(Vec::as_slice).chain([&[][..]]);
        lead_ins.flat_map(|before| endings(&[before, clauses].concat())).collect::<Vec<_>>()
    };
    let matching = |pattern: &Pattern, filter: Option<&Expr>| {
        let patterns = vec![pattern.clone()];
        lifted(&[Clause::Match(Match { patterns, filter: filter.cloned(), ..Match::default() })])
    };
    match query.parts()[position] {
        Part::Clause(clause) => lead_ins
            .first()
            .map_or(Vec::new(), |before| endings(&[before, &[clause.clone()][..]].concat())),
        Part::Clauses(clauses) => lifted(clauses),
        Part::Expr(Expr::Literal(_)) => Vec::new(),
        Part::Expr(expr) => {
            let mut all: Vec<_> = lead_ins.iter().map(|before| returning(before, expr)).collect();
            all.push(returning(&[], expr));
            match expr {
                Expr::Pattern(pattern) => all.extend(matching(pattern, None)),
                Expr::PatternComprehension { pattern, filter, .. } => {
                    all.extend(matching(pattern, filter.as_deref()))
                }
                _ => {}
            }
            all
        }
        _ => Vec::new(),
    }
}

/// Constants to put in the place of the expression at `position`: the values that it takes, so that
/// the rest of the query sees what it saw before, or plain ones where those are not known.
pub(super) fn constants_for(query: &Query, position: usize, context: Context) -> Vec<Expr> {
    const MOST: usize = 4;
    const PLAIN_LENGTH: usize = 200;
    let Part::Expr(expr) = query.parts()[position] else { return Vec::new() };
    let mut values: Vec<Value> = match expr {
        Expr::Literal(_) => return Vec::new(),
        Expr::Parameter(name) => {
            return Vec::from_iter(context.parameters.get(name).cloned().map(Expr::Literal));
        }
        _ => {
            let Context { store, parameters, dialect } = context;
            let mut probes =
                lead_ins(query, position).into_iter().map(|before| returning(&before, expr));
            let answer = probes.find_map(|probe| {
                evaluate(&probe, store, parameters, dialect, Options::default()).ok()
            });
            let seen = answer.into_iter().flat_map(|answer| answer.table.rows).flatten();
            let short =
                |value: &Value| can_be_spelled(value) && value.to_string().len() < PLAIN_LENGTH;
            seen.sorted().dedup().filter(short).take(MOST).collect()
        }
    };
    if values.is_empty() {
        values.extend([true.into(), false.into(), "a".into(), Value::list([1.into()])]);
    }
    let is_list = values.iter().all(|value| matches!(value, Value::List(_)));
    values.push(if is_list { Value::list([1.into()]) } else { 1.into() });
    values.into_iter().map(Expr::Literal).collect()
}

/// Equalities that hold of one side of the test at `position`: `a.p < 'x'` may become `a.p = ''`.
pub(super) fn pinned(query: &Query, position: usize, context: Context) -> Vec<Expr> {
    use BinaryOp::*;
    let Part::Expr(Expr::Binary(
        NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | In | StartsWith | EndsWith
        | Contains | Matches,
        left,
        right,
    )) = query.parts()[position]
    else {
        return Vec::new();
    };
    let sides = [(&**left, position + 1), (&**right, position + 1 + left.parts().len())];
    let equalities = |(side, position): (&Expr, usize)| {
        let constants = constants_for(query, position, context).into_iter();
        constants.map(|constant| side.clone().binary(Equal, constant)).collect_vec()
    };
    sides.into_iter().flat_map(equalities).collect()
}

/// Plain tests for the filter of a WITH at `position`, each of which picks some of its rows. Any
/// filter that tells two rows apart would otherwise make a finding of its own.
pub(super) fn pickers(query: &Query, position: usize, context: Context) -> Vec<Expr> {
    const MOST: usize = 9;
    let (parts, Context { store, parameters, dialect }) = (query.parts(), context);
    let is_its_filter = |clause: &Clause| match (clause, parts[position]) {
        (Clause::With { filter: Some(filter), .. }, Part::Expr(expr)) => std::ptr::eq(filter, expr),
        _ => false,
    };
    if !query.branches.iter().flatten().any(is_its_filter) {
        return Vec::new();
    }
    let mut clauses = lead_ins(query, position).pop().unwrap_or_default();
    // The row that matters may be one that the clause cuts off.
    if let Some(Clause::With { projection, .. }) = clauses.last_mut() {
        (projection.skip, projection.limit) = (None, None);
    }
    let mut tests = Vec::new();
    for name in scope_after(&clauses, &Scope::new()).unwrap_or_default().keys() {
        let (variable, options) = (Expr::variable(name), Options::default());
        let answer = evaluate(&returning(&clauses, &variable), store, parameters, dialect, options);
        let values = answer.into_iter().flat_map(|answer| answer.table.rows).flatten();
        tests.extend(
            values
                .unique_by(Value::to_string)
                .take(3)
                .flat_map(|value| tests_that_hold(&variable, value)),
        );
    }
    tests.into_iter().dedup().take(MOST).collect()
}

fn tests_that_hold(variable: &Expr, value: Value) -> Vec<Expr> {
    let properties = match value {
        Value::Node(node) => node.properties.clone(),
        Value::Relationship(link) => link.properties.clone(),
        Value::Null => return vec![variable.clone().unary(UnaryOp::IsNull)],
        _ if !can_be_spelled(&value) => return Vec::new(),
        _ => return vec![variable.clone().binary(BinaryOp::Equal, Expr::Literal(value))],
    };
    // No two elements share the key that the generators give them.
    let unique_first = properties.into_iter().sorted_by_key(|(key, _)| key != KEY).take(1);
    unique_first
        .flat_map(|(key, value)| tests_that_hold(&variable.clone().property(&key), value))
        .collect()
}
