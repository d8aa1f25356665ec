//! Planner rewrites that do not hold, and operators that mishandle some input.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_graph::Value;

use super::Effect::{After, Before};
use super::Fault;
use super::statement::{fill, is_false, is_optional, rewrite};

const BATCH: usize = 1024;

pub(super) static FAULTS: &[Fault] = &[
    Fault {
        name: "filter-into-optional",
        summary: "The filter of a `WITH *` is moved into the OPTIONAL MATCH before it",
        effect: Before(|statement| {
            statement.each_pair(|first, second| {
                if let (Clause::Match(found), Clause::With { projection, filter }) = (first, second)
                    && found.optional
                    && *projection == Projection::star()
                {
                    found.filter = Expr::all(found.filter.take().into_iter().chain(filter.take()));
                }
            })
        }),
    },
    Fault {
        name: "second-optional",
        summary: "An OPTIONAL MATCH straight after another drops the rows that it cannot match",
        effect: Before(|statement| {
            statement.each_pair(|first, second| {
                if let Clause::Match(second) = second {
                    second.optional &= !is_optional(first);
                }
            })
        }),
    },
    Fault {
        name: "false-after-call",
        summary: "`WHERE false` is ignored after a CALL subquery",
        effect: Before(|statement| {
            statement.each_branch(|clauses| {
                let later = clauses.iter_mut().skip_while(|it| !matches!(it, Clause::Call { .. }));
                for clause in later.filter(|clause| is_false(clause.filter())) {
                    *clause = clause.filtered(None);
                }
            })
        }),
    },
    Fault {
        name: "empty-count-subquery",
        summary: "In a filter, a COUNT subquery with no rows gives null",
        effect: Before(|statement| {
            statement.each_match(|found| {
                let zero_to_null = |expr: &Expr| {
                    matches!(expr, Expr::Subquery(SubqueryKind::Count, _))
                        .then(|| fill("nullIf($a, 0)", &[expr]))
                };
                found.filter.iter_mut().for_each(|filter| rewrite(filter, &zero_to_null));
            })
        }),
    },
    Fault {
        name: "filter-before-limit",
        summary: "The filter of a WITH runs before its SKIP and LIMIT",
        effect: Before(|statement| {
            statement.each_branch(|clauses| {
                for at in (0..clauses.len()).rev() {
                    if let Clause::With { projection, filter: Some(_) } = &mut clauses[at]
                        && projection.cuts()
                    {
                        let (skip, limit) = (projection.skip.take(), projection.limit.take());
                        let order = std::mem::take(&mut projection.order);
                        let projection = Projection { order, skip, limit, ..Projection::star() };
                        clauses.insert(at + 1, Clause::With { projection, filter: None });
                    }
                }
            })
        }),
    },
    // After https://github.com/kuzudb/kuzu/issues/947
    Fault {
        name: "distinct-in-groups",
        summary: "count(DISTINCT x) counts repeats when there is a grouping key",
        effect: Before(|statement| {
            statement.each_clause(|clause| {
                let (Clause::Return(projection) | Clause::With { projection, .. }) = clause else {
                    return;
                };
                let has_key = projection.items.iter().any(|item| !item.expr.aggregates());
                for item in &mut projection.items {
                    if let Expr::Call { name, distinct, .. } = &mut item.expr {
                        *distinct &= !(has_key && name == "count");
                    }
                }
            })
        }),
    },
    // After https://github.com/neo4j/neo4j/issues/12626
    Fault {
        name: "second-sort-key",
        summary: "DESC is ignored on every sort key but the first",
        effect: Before(|statement| {
            statement.each_clause(|clause| {
                if let Clause::Return(projection) = clause {
                    projection.order.iter_mut().skip(1).for_each(|key| key.descending = false);
                }
            })
        }),
    },
    Fault {
        name: "union-in-call",
        summary: "UNION ALL inside a CALL subquery drops repeated rows",
        effect: Before(|statement| {
            statement.each_clause(|clause| {
                if let Clause::Call { body, .. } = clause {
                    body.union_all = false;
                }
            })
        }),
    },
    Fault {
        name: "unwind-null",
        summary: "UNWIND of a missing property keeps the row",
        effect: Before(|statement| {
            statement.each_clause(|clause| {
                if let Clause::Unwind { list: list @ Expr::Property(..), .. } = clause {
                    *list = fill("coalesce($a, [null])", &[list]);
                }
            })
        }),
    },
    Fault {
        name: "count-of-nothing",
        summary: "A lone count gives no row, not 0, after an UNWIND",
        effect: After(|statement, answer| {
            let last = statement.query.branches[0].last().and_then(Clause::projection);
            let counts = |item: &Item| item.expr.aggregates();
            if last.is_some_and(|last| last.items.iter().all(counts))
                && statement.has_clause(|clause| matches!(clause, Clause::Unwind { .. }))
            {
                answer.table.rows.retain(|row| row[..] != [Value::Integer(0)]);
            }
        }),
    },
    Fault {
        name: "batch-boundary",
        summary: "A filtered scan skips the first node of its second batch of 1,024",
        effect: Before(|statement| {
            let skipped = statement.store.graph.nodes.keys().nth(BATCH).copied();
            if let Some(skipped) = skipped
                && statement
                    .has_clause(|it| matches!(it, Clause::Match(_)) && it.filter().is_some())
                && !statement.query.writes()
            {
                statement.store.to_mut().graph.detach_delete(skipped);
            }
        }),
    },
    Fault {
        name: "other-runtime-distinct",
        summary: "On the other runtime, DISTINCT drops rows that begin with null",
        effect: After(|statement, answer| {
            let last = statement.query.branches[0].last().and_then(Clause::projection);
            if statement.prefix.ends_with("runtime=other") && last.is_some_and(|last| last.distinct)
            {
                answer.table.rows.retain(|row| !row[0].is_null());
            }
        }),
    },
];
