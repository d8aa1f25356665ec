//! Crashes, internal errors and hangs.

use gdbfuzz_case::{Failure, FailureKind};
use gdbfuzz_connectors::Crash;
use gdbfuzz_cypher::ast::*;
use gdbfuzz_graph::IndexKind;

use super::Effect::Before;
use super::Fault;
use super::statement::{Mishap, Statement};

fn crash(statement: &mut Statement, function: &str) {
    let message = "crashed by signal: 11".to_string();
    let log = format!("{message}\n#0 {function}");
    let crash = Crash { message, function: Some(function.into()), log, outside: false };
    statement.mishap = Some(Mishap::Crash(crash));
}

pub(super) fn fail(statement: &mut Statement, kind: FailureKind, message: &str) {
    statement.mishap = Some(Mishap::Fails(Failure::new(kind, message)));
}

pub(super) static FAULTS: &[Fault] = &[
    Fault {
        name: "crash-on-fixed-length",
        summary: "Crashes on a fixed length of two or more hops that ends at a labelled node",
        effect: Before(|statement| {
            let mut found = false;
            statement.each_hop(|link, node| {
                let is_fixed = link.length.is_some_and(|it| it.min > 1 && it.max == Some(it.min));
                found |= is_fixed && node.labels.is_some();
            });
            if found {
                crash(statement, "expand_fixed_length");
            }
        }),
    },
    Fault {
        name: "crash-on-indexed-distance",
        summary: "Crashes on a distance when there is a point index",
        effect: Before(|statement| {
            let is_distance =
                |expr: &Expr| matches!(expr, Expr::Call { name, .. } if name.ends_with("distance"));
            if statement.store.indexes.iter().any(|index| index.kind == IndexKind::Point)
                && statement.has_expr(is_distance)
            {
                crash(statement, "seek_by_distance");
            }
        }),
    },
    // After https://github.com/neo4j/neo4j/issues/5545
    Fault {
        name: "error-on-top-zero",
        summary: "ORDER BY with LIMIT 0 is an internal error",
        effect: Before(|statement| {
            let is_top_zero =
                |it: &Projection| !it.order.is_empty() && it.limit == Some(Expr::of(0));
            if statement.has_clause(|clause| clause.projection().is_some_and(is_top_zero)) {
                fail(statement, FailureKind::Internal, "index 0 is out of bounds for length 0");
            }
        }),
    },
    Fault {
        name: "error-on-merge-after-call",
        summary: "MERGE in a query with a CALL subquery is an internal error",
        effect: Before(|statement| {
            if statement.has_clause(|clause| matches!(clause, Clause::Call { .. }))
                && statement.has_clause(|clause| matches!(clause, Clause::Merge { .. }))
            {
                fail(statement, FailureKind::Internal, "no slot was allocated for a variable");
            }
        }),
    },
    Fault {
        name: "crash-on-deleted-end",
        summary: "Crashes when a relationship is made at a node that the statement has deleted",
        effect: Before(|statement| {
            let mut deleted = Vec::new();
            let is_used = statement.query.branches[0].iter().any(|clause| {
                if let Clause::Delete { targets, .. } = clause {
                    deleted.extend(targets.clone());
                }
                matches!(clause, Clause::Create(_) | Clause::Merge { .. }) && clause.any(|part| {
                    matches!(part, Part::Node(NodePattern { variable: Some(name), .. }) if deleted.contains(&Expr::variable(name)))
                })
            });
            if is_used {
                crash(statement, "link_nodes");
            }
        }),
    },
    Fault {
        name: "hang-on-loop",
        summary: "An undirected `*0..` pattern never ends on a graph with a loop",
        effect: Before(|statement| {
            let is_affected = |link: &RelationshipPattern| {
                link.direction == Direction::Either && link.length.is_some_and(|it| it.min == 0)
            };
            if statement.has_relationship(is_affected)
                && statement.store.graph.relationships.values().any(|it| it.start == it.end)
            {
                fail(statement, FailureKind::Timeout, "no answer");
            }
        }),
    },
];
