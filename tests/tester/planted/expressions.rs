//! Operators and functions that are wrong at an edge.

use gdbfuzz_cypher::ast::{BinaryOp, Expr, Quantifier, UnaryOp};

use super::Effect::{Before, Rewrite};
use super::Fault;
use super::statement::{conjuncts, fill};

/// `template` in place of each use of `operator`: `$a` and `$b` are its operands, `$c` is itself.
fn operator(expr: &Expr, operator: BinaryOp, template: &str) -> Option<Expr> {
    match expr {
        Expr::Binary(found, left, right) if *found == operator => {
            Some(fill(template, &[left, right, expr]))
        }
        _ => None,
    }
}

pub(super) static FAULTS: &[Fault] = &[
    Fault {
        name: "negative-zero",
        summary: "-0.0 is below zero",
        effect: Rewrite(|expr| {
            let template = "CASE WHEN toStringOrNull($a) = '-0.0' AND $b = 0 THEN true ELSE $c END";
            operator(expr, BinaryOp::Less, template)
        }),
    },
    Fault {
        name: "nan-is-greatest",
        summary: "`>=` is computed as NOT `<`, which is true of NaN",
        effect: Rewrite(|expr| operator(expr, BinaryOp::GreaterOrEqual, "NOT ($a < $b)")),
    },
    Fault {
        name: "integers-as-floats",
        summary: "Integers are compared as floats, and lose digits above 2^53",
        effect: Rewrite(|expr| {
            use BinaryOp::*;
            let comparisons = [
                (Equal, "="),
                (NotEqual, "<>"),
                (Less, "<"),
                (LessOrEqual, "<="),
                (Greater, ">"),
                (GreaterOrEqual, ">="),
            ];
            comparisons.into_iter().find_map(|(comparison, symbol)| {
                let template = format!(
                    "CASE WHEN $a IS :: INTEGER AND $b IS :: INTEGER \
                     THEN toFloatOrNull($a) {symbol} toFloatOrNull($b) ELSE $c END"
                );
                operator(expr, comparison, &template)
            })
        }),
    },
    Fault {
        name: "constant-on-the-left",
        summary: "`constant <= n.p` is turned round into `n.p > constant`",
        effect: Rewrite(|expr| match expr {
            Expr::Binary(BinaryOp::LessOrEqual, left, right)
                if left.is_constant() && matches!(**right, Expr::Property(..)) =>
            {
                Some(fill("$b > $a", &[left, right]))
            }
            _ => None,
        }),
    },
    Fault {
        name: "null-in-list",
        summary: "IN gives false, not null, when the list holds a null",
        effect: Rewrite(|expr| {
            let template =
                "CASE WHEN $a IS NULL OR $b IS NULL THEN $c ELSE coalesce($c, false) END";
            operator(expr, BinaryOp::In, template)
        }),
    },
    Fault {
        name: "xor-with-null",
        summary: "`x XOR null` is x",
        effect: Rewrite(|expr| operator(expr, BinaryOp::Xor, "coalesce($c, $a)")),
    },
    Fault {
        name: "empty-suffix",
        summary: "No string ENDS WITH ''",
        effect: Rewrite(|expr| {
            operator(expr, BinaryOp::EndsWith, "CASE WHEN $b = '' AND $c THEN false ELSE $c END")
        }),
    },
    Fault {
        name: "regex-matches-a-prefix",
        summary: "`=~` need not match to the end of the string",
        effect: Rewrite(|expr| operator(expr, BinaryOp::Matches, "$c OR $a =~ ($b + '.*')")),
    },
    Fault {
        name: "modulo-sign",
        summary: "`%` of a negative number is positive",
        effect: Rewrite(|expr| operator(expr, BinaryOp::Modulo, "abs($c)")),
    },
    Fault {
        name: "double-negation",
        summary: "`NOT (x IS NULL)` is folded to true if x is a comparison",
        effect: Rewrite(|expr| match expr {
            Expr::Unary(UnaryOp::Not, test) => match &**test {
                Expr::Unary(UnaryOp::IsNull, inner) if matches!(**inner, Expr::Binary(..)) => {
                    Some(Expr::of(true))
                }
                _ => None,
            },
            _ => None,
        }),
    },
    Fault {
        name: "slice-bound-wraps",
        summary: "A slice's upper bound of 2^31 or more gives an empty list",
        effect: Rewrite(|expr| match expr {
            Expr::Slice { to: Some(to), .. } => {
                Some(fill("CASE WHEN $a > 2147483647 THEN $b[0..0] ELSE $b END", &[to, expr]))
            }
            _ => None,
        }),
    },
    Fault {
        name: "first-from-the-end",
        summary: "`list[-size(list)]` is null",
        effect: Rewrite(|expr| match expr {
            Expr::Subscript(list, at) => {
                Some(fill("CASE WHEN $b = -size($a) THEN null ELSE $c END", &[list, at, expr]))
            }
            _ => None,
        }),
    },
    Fault {
        name: "any-over-null",
        summary: "any() gives false where it should give null",
        effect: Rewrite(|expr| match expr {
            Expr::Quantified { quantifier: Quantifier::Any, .. } => {
                Some(fill("coalesce($a, false)", &[expr]))
            }
            _ => None,
        }),
    },
    Fault {
        name: "reduce-over-nothing",
        summary: "reduce() over an empty list gives null",
        effect: Rewrite(|expr| match expr {
            Expr::Reduce { list, .. } => {
                Some(fill("CASE WHEN $a <> [] THEN $b END", &[list, expr]))
            }
            _ => None,
        }),
    },
    Fault {
        name: "size-in-bytes",
        summary: "size() overcounts a string that is not ASCII",
        effect: Rewrite(|expr| match expr {
            Expr::Call { name, arguments, .. } if name == "size" => {
                let template =
                    "$b + CASE WHEN toStringOrNull($a) =~ '.*[^ -~].*' THEN 1 ELSE 0 END";
                Some(fill(template, &[&arguments[0], expr]))
            }
            _ => None,
        }),
    },
    Fault {
        name: "case-null-matches",
        summary: "`CASE null WHEN null` takes that arm",
        effect: Rewrite(|expr| match expr {
            Expr::Case { subject: Some(subject), arms, otherwise } => {
                let test = |when| fill("$a = $b OR $a IS NULL AND $b IS NULL", &[subject, when]);
                let arms = arms.iter().map(|(when, then)| (test(when), then.clone())).collect();
                Some(Expr::Case { subject: None, arms, otherwise: otherwise.clone() })
            }
            _ => None,
        }),
    },
    Fault {
        name: "or-stops-at-null",
        summary: "In a MATCH's filter, `null OR true` drops the row",
        effect: Before(|statement| {
            statement.each_match(|found| {
                for test in found.filter.iter_mut().flat_map(conjuncts) {
                    let changed = operator(test, BinaryOp::Or, "$a IS NOT NULL AND $c");
                    changed.into_iter().for_each(|changed| *test = changed);
                }
            })
        }),
    },
];
