//! Changes to a query that several rules make.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Scope, scope_after};

pub fn without_hints(query: &Query) -> Query {
    let mut plain = query.clone();
    plain.walk_mut(|part| {
        if let PartMut::Clause(Clause::Match(matching)) = part {
            matching.hints.clear();
        }
    });
    plain
}

/// `RETURN *` with its columns written out, as the language does not fix their order. It stays
/// where every engine has the same.
pub fn with_columns_named(query: &Query) -> Query {
    let mut named = query.clone();
    for branch in &mut named.branches {
        if let Some((Clause::Return(projection), before)) = branch.split_last_mut()
            && let Some(scope) =
                scope_of(before).filter(|scope| projection.star && !scope.is_empty())
            && !(projection.items.is_empty() && has_one_order(before, &scope))
        {
            projection.star = false;
            projection.items.splice(0..0, items(scope.keys()).items);
        }
    }
    named
}

/// Whether the variables come in the same order by name and by declaration.
fn has_one_order(before: &[Clause], scope: &Scope) -> bool {
    let declared = before.last().and_then(Clause::projection).filter(|it| !it.star);
    scope.len() == 1 || declared.is_some_and(|it| it.items.iter().map(Item::name).is_sorted())
}

/// A name that `query` does not use.
pub fn fresh_name(query: &Query, stem: &str) -> String {
    let (text, mut name) = (query.to_string(), stem.to_string());
    while text.contains(&name) {
        name.push('_');
    }
    name
}

pub fn scope_of(clauses: &[Clause]) -> Option<Scope> {
    scope_after(clauses, &Scope::new()).ok()
}

/// Each variable under its own name.
pub fn items<'a>(names: impl IntoIterator<Item = &'a String>) -> Projection {
    Projection::of(names.into_iter().map(|name| Expr::variable(name).aliased(name)))
}

/// `clauses` with `new` in place of those in `range`.
pub fn spliced(clauses: &[Clause], range: std::ops::Range<usize>, new: &[Clause]) -> Query {
    Query::of([&clauses[..range.start], new, &clauses[range.end..]].concat())
}

/// `clauses`, and then a RETURN of all their variables and of `last`.
pub fn listing(clauses: &[Clause], last: Option<Expr>) -> Option<Query> {
    let mut columns: Vec<Expr> =
        scope_of(clauses)?.keys().map(|name| Expr::variable(name)).collect();
    if columns.is_empty() {
        columns.push(Expr::of(1));
    }
    columns.extend(last);
    Some(Query::of([clauses, &[Clause::returning(columns)]].concat()))
}

/// The query, cut short where it stops treating the rows of clause `site` one by one.
pub fn distributing(clauses: &[Clause], site: usize) -> Option<Vec<Clause>> {
    match (site + 1..clauses.len()).find(|later| !clauses[*later].distributes()) {
        Some(end) => listing(&clauses[..end], None)?.branches.pop(),
        None => Some(clauses.to_vec()),
    }
}

/// `clause` with `test` added to its WHERE.
pub fn and_where(clause: &Clause, test: Expr) -> Clause {
    clause.filtered(Expr::all(clause.filter().cloned().into_iter().chain([test])))
}
