//! Patterns that match too much or too little.

use gdbfuzz_cypher::ast::*;

use super::Effect::Before;
use super::Fault;

pub(super) static FAULTS: &[Fault] = &[
    Fault {
        name: "loop-matches-twice",
        summary: "An undirected pattern in a comprehension matches a loop twice",
        effect: Before(|statement| {
            let is_undirected = |part: Part| matches!(part, Part::Relationship(it) if it.direction == Direction::Either);
            let is_affected = |expr: &Expr| matches!(expr, Expr::PatternComprehension { pattern, .. } if pattern.any(is_undirected));
            if statement.has_expr(is_affected) && !statement.query.writes() {
                let graph = &mut statement.store.to_mut().graph;
                for it in graph.relationships.clone().values().filter(|it| it.start == it.end) {
                    graph.add_relationship(
                        it.start,
                        it.kind.clone(),
                        it.end,
                        it.properties.clone(),
                    );
                }
            }
        }),
    },
    Fault {
        name: "anonymous-ends",
        summary: "`()-[r]-()` matches each relationship in one direction only",
        effect: Before(|statement| {
            statement.each_match(|found| {
                for Pattern { start, hops, .. } in &mut found.patterns {
                    if let [Hop { segment: Segment::Relationship(link), node }] = &mut hops[..]
                        && link.direction == Direction::Either
                        && [&*start, &*node].iter().all(|end| end.variable.is_none())
                    {
                        link.direction = Direction::Right;
                    }
                }
            })
        }),
    },
    Fault {
        name: "reuse-across-commas",
        summary: "Two patterns of one MATCH may share a relationship",
        effect: Before(|statement| {
            statement.each_branch(|clauses| {
                if let Some(Clause::Match(found)) = clauses.first_mut()
                    && !found.optional
                    && found.patterns.len() > 1
                {
                    let first = found.patterns.remove(0);
                    clauses.insert(0, Clause::matching([first], None));
                }
            })
        }),
    },
    Fault {
        name: "zero-length-label",
        summary: "The label at the end of a `*0..` pattern is not checked",
        effect: Before(|statement| {
            statement.each_hop(|link, node| {
                node.labels.take_if(|_| link.length.is_some_and(|length| length.min == 0));
            })
        }),
    },
    Fault {
        name: "backward-range-short",
        summary: "A length range that points left stops one hop early",
        effect: Before(|statement| {
            statement.each_hop(|link, _| {
                if let Some(Range { min, max: Some(max) }) = &mut link.length
                    && link.direction == Direction::Left
                    && max > min
                {
                    *max -= 1;
                }
            })
        }),
    },
    Fault {
        name: "second-label",
        summary: "Only the first label of a node at the end of a hop is checked",
        effect: Before(|statement| {
            statement.each_hop(|_, node| {
                if let Some(LabelExpr::And(first, _)) = &node.labels {
                    node.labels = Some((**first).clone());
                }
            })
        }),
    },
    Fault {
        name: "second-type",
        summary: "`[:T|U*]` follows only T",
        effect: Before(|statement| {
            statement.each_hop(|link, _| {
                if let (Some(LabelExpr::Or(first, _)), Some(_)) = (&link.types, link.length) {
                    link.types = Some((**first).clone());
                }
            })
        }),
    },
    Fault {
        name: "unknown-type",
        summary: "A type that no relationship has matches every relationship",
        effect: Before(|statement| {
            let absent = LabelExpr::Name(LabelExpr::ABSENT.into());
            statement.each_hop(|link, _| drop(link.types.take_if(|types| *types == absent)))
        }),
    },
    Fault {
        name: "label-on-a-bound-node",
        summary: "A label on a node that the MATCH before has bound is not checked",
        effect: Before(|statement| {
            statement.each_pair(|first, second| {
                let Clause::Match(second) = second else { return };
                for Pattern { start, .. } in &mut second.patterns {
                    let is_it = |part: Part| matches!(part, Part::Node(node) if node.variable == start.variable);
                    if start.variable.is_some() && first.any(is_it) {
                        start.labels = None;
                    }
                }
            })
        }),
    },
    Fault {
        name: "quantified-filter",
        summary: "The WHERE inside a quantified path is ignored",
        effect: Before(|statement| {
            statement.each_match(|found| {
                for hop in found.patterns.iter_mut().flat_map(|pattern| &mut pattern.hops) {
                    if let Segment::Quantified { filter, .. } = &mut hop.segment {
                        *filter = None;
                    }
                }
            })
        }),
    },
    Fault {
        name: "one-of-all-shortest",
        summary: "allShortestPaths finds one path of those that tie",
        effect: Before(|statement| {
            statement.each_match(|found| {
                for pattern in
                    found.patterns.iter_mut().filter(|it| it.shortest == Some(Shortest::All))
                {
                    pattern.shortest = Some(Shortest::One);
                }
            })
        }),
    },
];
