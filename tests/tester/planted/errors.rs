//! Errors that look lawful and are not, and answers where an error is due.

use gdbfuzz_case::FailureKind;
use gdbfuzz_cypher::Type;
use gdbfuzz_cypher::ast::*;
use gdbfuzz_graph::IndexKind;

use super::Effect::{Before, Rewrite};
use super::Fault;
use super::failures::fail;

pub(super) static FAULTS: &[Fault] = &[
    Fault {
        name: "overflow-in-abs",
        summary: "`abs` of any number is an overflow, an error that the dialect expects",
        effect: Before(|statement| {
            if statement.has_expr(|expr| matches!(expr, Expr::Call { name, .. } if name == "abs")) {
                fail(statement, FailureKind::Expected, "integer overflow");
            }
        }),
    },
    Fault {
        name: "refusal-of-star-then-unwind",
        summary: "`WITH *` before UNWIND is refused as bad syntax",
        effect: Before(|statement| {
            let mut found = false;
            statement.each_pair(|first, second| {
                found |= first.projection().is_some_and(|projection| projection.star)
                    && matches!(second, Clause::Unwind { .. });
            });
            if found {
                fail(statement, FailureKind::Refused, "a variable is declared twice");
            }
        }),
    },
    Fault {
        name: "modulo-zero-is-null",
        summary: "An integer modulo zero is null, and no error",
        effect: Rewrite(|expr| {
            let Expr::Binary(BinaryOp::Modulo, left, right) = expr else { return None };
            let is_zero = right.clone().binary(BinaryOp::Equal, Expr::of(0));
            let are_integers = [left, right].map(|it| Expr::IsType(it.clone(), Type::INTEGER));
            let is_zero = Expr::all([is_zero].into_iter().chain(are_integers))?;
            let (arms, otherwise) = (vec![(is_zero, Expr::NULL)], Some(right.clone()));
            Some(
                left.clone()
                    .binary(BinaryOp::Modulo, Expr::Case { subject: None, arms, otherwise }),
            )
        }),
    },
    Fault {
        name: "set-escapes-constraints",
        summary: "A SET is not held to uniqueness constraints",
        effect: Before(|statement| {
            if statement.has_clause(|clause| matches!(clause, Clause::Set(_))) {
                statement.store.to_mut().indexes.retain(|index| index.kind != IndexKind::Unique);
            }
        }),
    },
];
