//! The conditions that several rules rest on.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Cypher, Departure, Dialect, FUNCTIONS, Store};
use gdbfuzz_graph::{IndexKind, Value};

use crate::draft::Subject;

/// Whether the clause's WHERE does nothing but drop rows. In an OPTIONAL MATCH it makes nulls, and
/// beside a shortest path it steers the search.
pub fn filters_rows(clause: &Clause) -> bool {
    match clause {
        Clause::Match(matching) => !matching.optional && !has_shortest(matching),
        other => matches!(other, Clause::With { .. } | Clause::Procedure { .. }),
    }
}

pub fn has_shortest(matching: &Match) -> bool {
    matching.patterns.iter().any(|pattern| pattern.selector().is_some())
}

/// Whether a `*` would make one more variable matter: as a column, or as a grouping key.
pub fn shows_every_variable(query: &Query) -> bool {
    query.any(|part| match part {
        Part::Clause(Clause::Return(projection)) => projection.star,
        Part::Clause(Clause::With { projection, .. }) => {
            projection.star && (projection.distinct || projection.aggregates())
        }
        _ => false,
    })
}

/// Whether deleting whole elements can only take rows away. This is an allow-list: an expression
/// that looks at the graph's structure, a count, a cut or an OPTIONAL MATCH can all add rows.
pub fn is_monotone(query: &Query) -> bool {
    !query.any(|part| match part {
        Part::Clause(Clause::Match(matching)) => matching.optional || has_shortest(matching),
        Part::Clause(Clause::With { projection, .. } | Clause::Return(projection)) => {
            projection.cuts() || projection.aggregates()
        }
        Part::Clause(Clause::Call { mode: CallMode::Optional, .. } | Clause::Procedure { .. }) => {
            true
        }
        Part::Clause(clause) => clause.is_update(),
        Part::Expr(expr) if expr.searches_graph() => true,
        Part::Expr(Expr::Call { name, .. }) => {
            name.to_lowercase().ends_with("degree") || FUNCTIONS.iter().all(|it| it.name != name)
        }
        _ => false,
    })
}

/// Whether a column could hold an engine's own ids, which change when the data is loaded again.
pub fn may_show_ids(query: &Query, dialect: &Dialect) -> bool {
    let returned = query.branches.iter().filter_map(|branch| branch.last()?.projection());
    let shows_more_than_properties = |projection: &Projection| {
        projection.star
            || projection.items.iter().any(|item| !matches!(item.expr, Expr::Property(..)))
    };
    dialect.departs(Departure::NestedElementsAreIds)
        && returned.into_iter().any(shows_more_than_properties)
}

/// Whether a function of the engine could show the sign of a NaN, which follows from how it was
/// written. `0.0 / 0.0` has another than a parameter or a file gives.
pub fn may_show_sign_of_nan(subject: Subject<Cypher>) -> bool {
    let graphs = || subject.store.iter().map(|store| &store.graph);
    let of_nodes = graphs().flat_map(|it| it.nodes.values()).map(|it| &it.properties);
    let of_links = graphs().flat_map(|it| it.relationships.values()).map(|it| &it.properties);
    let stored = of_nodes.chain(of_links).flat_map(|properties| properties.values());
    subject.dialect().has_foreign_call(subject.query)
        && stored.chain(subject.parameters.values()).any(holds_nan)
}

fn holds_nan(value: &Value) -> bool {
    match value {
        Value::Float(float) => float.is_nan(),
        Value::List(items) => items.iter().any(holds_nan),
        Value::Map(entries) => entries.values().any(holds_nan),
        _ => false,
    }
}

/// Whether every index that the query asks for is there.
pub fn hints_can_be_followed(query: &Query, store: &Store) -> bool {
    let is_missing = |hint: &Hint| match hint {
        Hint::Index { label, keys, .. } => !store.indexes.iter().any(|index| {
            matches!(index.kind, IndexKind::Range | IndexKind::Point | IndexKind::Unique)
                && (&index.label, &index.keys) == (label, keys)
        }),
        _ => false,
    };
    !query.any(
        |part| matches!(part, Part::Clause(Clause::Match(it)) if it.hints.iter().any(is_missing)),
    )
}
