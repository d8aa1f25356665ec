//! Faults that show only under another plan or option.

use gdbfuzz_cypher::ast::*;

use super::Effect::Before;
use super::Fault;
use super::statement::Statement;

pub const FAULTS: &[Fault] = &[
    Fault {
        name: "other-planner-forgets-optional",
        summary: "Under the other planner, an OPTIONAL MATCH is a MATCH",
        effect: Before(|statement| {
            if statement.prefix.ends_with("planner=other") {
                each_match(statement, |matching| matching.optional = false);
            }
        }),
    },
    Fault {
        name: "other-planner-forgets-detach",
        summary: "Under the other planner, DETACH DELETE deletes nothing",
        effect: Before(|statement| {
            if statement.prefix.ends_with("planner=other") {
                statement.each_clause(|clause| {
                    if let Clause::Delete { detach: true, targets } = clause {
                        *targets = vec![Expr::of(gdbfuzz_graph::Value::Null)];
                    }
                });
            }
        }),
    },
    Fault {
        name: "low-threshold-drops-filter",
        summary: "With a low threshold, an OPTIONAL MATCH loses its filter",
        effect: Before(|statement| {
            if statement.has_option {
                each_match(statement, |it| drop(it.filter.take_if(|_| it.optional)));
            }
        }),
    },
];

fn each_match(statement: &mut Statement, change: impl Fn(&mut Match)) {
    statement.each_clause(|clause| {
        if let Clause::Match(matching) = clause {
            change(matching);
        }
    });
}
