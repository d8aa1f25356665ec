//! Cached plans that keep something of their first run, and other faults with parameters.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_graph::{Parameters, Value};

use super::Effect::{After, Before};
use super::Fault;
use super::statement::rewrite;

/// Puts values in the place of the parameters of `expr`.
fn freeze(expr: &mut Expr, values: &Parameters) {
    rewrite(expr, &|expr| match expr {
        Expr::Parameter(name) => values.get(name).cloned().map(Expr::of),
        _ => None,
    });
}

pub(super) static FAULTS: &[Fault] = &[
    // After https://github.com/FalkorDB/FalkorDB/issues/713
    Fault {
        name: "cached-filter",
        summary: "The filter of a WITH keeps the parameters of the statement's first run",
        effect: Before(|statement| {
            let first = statement.first_parameters.clone();
            statement.each_clause(|clause| {
                if let Clause::With { filter: Some(filter), .. } = clause {
                    freeze(filter, &first);
                }
            })
        }),
    },
    // After https://github.com/LadybugDB/ladybug/pull/878
    Fault {
        name: "cached-limit",
        summary: "LIMIT keeps the parameter of the statement's first run",
        effect: Before(|statement| {
            let first = statement.first_parameters.clone();
            statement.each_clause(|clause| {
                if let Clause::Return(Projection { limit: Some(limit), .. }) = clause {
                    freeze(limit, &first);
                }
            })
        }),
    },
    Fault {
        name: "parameter-list-deduplicated",
        summary: "A list parameter of a read loses neighbours that are equal",
        effect: Before(|statement| {
            let reads = !statement.query.writes();
            for value in statement.parameters.values_mut().filter(|_| reads) {
                if let Value::List(items) = value {
                    let mut items = items.to_vec();
                    items.dedup();
                    *value = Value::list(items);
                }
            }
        }),
    },
    Fault {
        name: "stale-node-count",
        summary: "count(*) of a bare node scan comes from a counter that deletions do not lower",
        effect: After(|statement, answer| {
            if let [Clause::Match(found), Clause::Return(projection)] =
                &statement.query.branches[0][..]
                && let ([Pattern { start, hops, .. }], None) = (&found.patterns[..], &found.filter)
                && hops.is_empty()
                && start.properties.is_none()
                && matches!(projection.items[..], [Item { expr: Expr::CountStar, .. }])
                && let Some(Value::Integer(count)) = answer.table.rows.iter_mut().flatten().next()
            {
                *count += statement.history.deleted_nodes as i64;
            }
        }),
    },
];
