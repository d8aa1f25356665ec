//! Writes that leave the wrong graph.

use std::sync::Arc;

use gdbfuzz_cypher::ast::*;

use super::Effect::{After, Before};
use super::Fault;
use super::statement::{fill, is_false};

pub(super) static FAULTS: &[Fault] = &[
    Fault {
        name: "dead-end-undoes-write",
        summary: "A write is planned away if a later `WHERE false` or `LIMIT 0` leaves no rows",
        effect: After(|statement, answer| {
            let is_dead = |clause: &Clause| {
                let limit = clause.projection().and_then(|projection| projection.limit.as_ref());
                is_false(clause.filter()) || limit == Some(&Expr::of(0))
            };
            let mut later = statement.query.branches[0].iter().skip_while(|it| !it.is_update());
            if later.any(is_dead) {
                answer.graph = None;
            }
        }),
    },
    // After https://github.com/samyama-ai/samyama-graph/issues/890
    Fault {
        name: "merge-without-label",
        summary: "MERGE of a node with no label never matches",
        effect: Before(|statement| {
            statement.each_clause(|clause| {
                if let Clause::Merge { pattern, on_create, .. } = clause
                    && pattern.hops.is_empty()
                    && pattern.start.labels.is_none()
                    && on_create.is_empty()
                {
                    *clause = Clause::Create(vec![pattern.clone()]);
                }
            })
        }),
    },
    Fault {
        name: "merge-on-match",
        summary: "MERGE runs its ON MATCH items also when it creates",
        effect: Before(|statement| {
            statement.each_clause(|clause| {
                if let Clause::Merge { on_create, on_match, .. } = clause {
                    on_create.extend(on_match.clone());
                }
            })
        }),
    },
    Fault {
        name: "create-leftwards",
        summary: "CREATE makes `(a)<-[r]-(b)` from a to b",
        effect: Before(|statement| {
            statement.each_clause(|clause| {
                let Clause::Create(patterns) = clause else { return };
                for hop in patterns.iter_mut().flat_map(|pattern| &mut pattern.hops) {
                    if let Segment::Relationship(link) = &mut hop.segment {
                        link.direction = Direction::Right;
                    }
                }
            })
        }),
    },
    Fault {
        name: "update-keeps-nulls",
        summary: "`SET n += {p: null}` leaves p",
        effect: Before(|statement| {
            statement.each_clause(|clause| {
                let Clause::Set(items) = clause else { return };
                for item in items {
                    if let SetItem::Update { variable, value: Expr::Map(entries) } = item {
                        for (key, value) in entries {
                            let old = Expr::variable(variable).property(key);
                            *value = fill("coalesce($a, $b)", &[value, &old]);
                        }
                    }
                }
            })
        }),
    },
    Fault {
        name: "foreach-stops-early",
        summary: "FOREACH runs for the first item only",
        effect: Before(|statement| {
            statement.each_clause(|clause| {
                if let Clause::Foreach { list, .. } = clause {
                    *list = fill("$a[0..1]", &[list]);
                }
            })
        }),
    },
    Fault {
        name: "delete-takes-parallels",
        summary: "Deleting a relationship also deletes those of its type between the same nodes",
        effect: After(|statement, answer| {
            let Some(after) = &mut answer.graph else { return };
            for old in statement.store.graph.relationships.values() {
                if !after.relationships.contains_key(&old.id) {
                    let place = (old.start, &old.kind, old.end);
                    after.relationships.retain(|_, it| (it.start, &it.kind, it.end) != place);
                }
            }
        }),
    },
    Fault {
        name: "delete-leaves-labels",
        summary: "The last node moves into a deleted node's slot, and gains its labels",
        effect: After(|statement, answer| {
            let Some(after) = &mut answer.graph else { return };
            for old in statement.store.graph.nodes.values() {
                if !after.nodes.contains_key(&old.id)
                    && let Some((_, last)) = after.nodes.range_mut(old.id..).next_back()
                {
                    Arc::make_mut(last).labels.extend(old.labels.clone());
                }
            }
        }),
    },
];
