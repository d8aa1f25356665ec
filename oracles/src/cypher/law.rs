//! Laws of comparison, null, order and aggregation hold, each within its domain. The evaluator is
//! asked only whether the values at hand lie in that domain.

use gdbfuzz_case::{Relation, Term};
use gdbfuzz_cypher::Cypher;
use gdbfuzz_cypher::ast::{BinaryOp::*, *};
use gdbfuzz_generators::Form;
use gdbfuzz_graph::Value;

use super::column_laws::{
    are_ordered, collect, count, distinct, extreme, list_form, round_trip, sorted, values,
};
use super::substitution;
use super::support::{PARTS, filters_rows, listing};
use crate::draft::Draft;
use crate::oracle::{Oracle, PLAIN};
use crate::rule::{Rule, RuleSet, Sites};

/// This is property-based testing of algebraic laws, as in QuickCheck (Claessen and Hughes, ICFP
/// 2000).
pub const ORACLE: Oracle = Oracle {
    name: "law",
    summary: "Trichotomy, swapped operands, null propagation, sortedness, DISTINCT and aggregates",
    form: Form::Filtered,
    ..PLAIN
};

const COLUMNS: Sites<Cypher> = Sites::Choices(4);

pub const RULES: RuleSet<Cypher> = RuleSet::new(
    &ORACLE,
    &[
        Rule::new("trichotomy", Sites::Choices(8), trichotomy),
        Rule::new("null-propagation", Sites::Choices(8), null_propagation),
        Rule::new("swapped", PARTS, swapped),
        Rule::new("alias", PARTS, substitution::alias),
        Rule::new("constant", PARTS, substitution::constant),
        Rule::new("sorted", COLUMNS, |draft, column| sorted(draft, column, false)),
        Rule::new("sorted-descending", COLUMNS, |draft, column| sorted(draft, column, true)),
        Rule::new("distinct", COLUMNS, distinct),
        Rule::new("count", COLUMNS, count),
        Rule::new("collect", COLUMNS, collect),
        Rule::new("list-form", COLUMNS, list_form),
        Rule::new("round-trip", COLUMNS, round_trip),
        Rule::new("min", COLUMNS, |draft, column| extreme(draft, column, "min")),
        Rule::new("max", COLUMNS, |draft, column| extreme(draft, column, "max")),
    ],
);

/// An operator in a row filter, and the clauses up to that filter without it.
struct Operation {
    clauses: Vec<Clause>,
    operator: BinaryOp,
    left: Expr,
    right: Expr,
}

impl Operation {
    /// Finds the `site`th use of one of `operators`. Those inside loops and subqueries come to
    /// nothing later, as their variables are out of scope.
    fn find(draft: &Draft<Cypher>, site: usize, operators: &[BinaryOp]) -> Option<Operation> {
        let clauses = draft.subject.clauses()?;
        let filters = clauses.iter().enumerate().filter(|(_, clause)| filters_rows(clause));
        let parts = filters.flat_map(|(at, clause)| {
            clause
                .filter()
                .map(Walk::parts)
                .unwrap_or_default()
                .into_iter()
                .map(move |part| (at, part))
        });
        let mut operations = parts.filter_map(|(at, part)| match part {
            Part::Expr(Expr::Binary(operator, left, right)) if operators.contains(operator) => {
                Some((at, *operator, left, right))
            }
            _ => None,
        });
        let (at, operator, left, right) = operations.nth(site)?;
        let clauses = [&clauses[..at], &[clauses[at].filtered(None)]].concat();
        Some(Operation { clauses, operator, left: (**left).clone(), right: (**right).clone() })
    }

    fn with(&self, operator: BinaryOp) -> Expr {
        self.left.clone().binary(operator, self.right.clone())
    }

    fn rows(&self, draft: &mut Draft<Cypher>, name: &str, test: Expr) -> Option<Term> {
        let (last, before) = self.clauses.split_last()?;
        draft.read(name, &listing(&[before, &[last.filtered(Some(test))]].concat(), None)?)
    }
}

/// Of two values of one ordered type, one is less or they are equal.
fn trichotomy(draft: &mut Draft<Cypher>, site: usize) -> Option<()> {
    let found = Operation::find(
        draft,
        site,
        &[Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual],
    )?;
    let operands = vec![found.left.clone(), found.right.clone()];
    if !are_ordered(&values(draft, &found.clauses, operands.clone())?) {
        return None;
    }
    let present = Expr::all(operands.into_iter().map(|operand| operand.unary(UnaryOp::IsNotNull)))?;
    let present = found.rows(draft, "present", present)?;
    let parts = [("less", Less), ("equal", Equal), ("greater", Greater)];
    let parts =
        parts.into_iter().map(|(name, operator)| found.rows(draft, name, found.with(operator)));
    let parts = parts.collect::<Option<_>>()?;
    draft.expect_equal(present, Term::Sum(parts));
    Some(())
}

/// A strict operator gives null for a null operand. AND, OR and IN are not strict.
fn null_propagation(draft: &mut Draft<Cypher>, site: usize) -> Option<()> {
    let strict = [
        Equal,
        NotEqual,
        Less,
        LessOrEqual,
        Greater,
        GreaterOrEqual,
        Xor,
        StartsWith,
        EndsWith,
        Contains,
        Matches,
        Add,
        Subtract,
        Multiply,
        Divide,
        Modulo,
        Power,
    ];
    let found = Operation::find(draft, site, &strict)?;
    // Engines differ on whether a list plus null is null or a longer list.
    let operands = values(draft, &found.clauses, vec![found.left.clone(), found.right.clone()])?;
    if found.operator == Add && operands.iter().any(|value| matches!(value, Value::List(_))) {
        return None;
    }
    let is_null = |expr: &Expr| expr.clone().unary(UnaryOp::IsNull);
    let operand = found.rows(
        draft,
        "null_operand",
        is_null(&found.left).binary(Or, is_null(&found.right)),
    )?;
    let result = found.rows(draft, "null_result", is_null(&found.with(found.operator)))?;
    draft.witness(operand.clone());
    draft.expect(Relation::Within(operand, result));
    Some(())
}

/// `a < b` is `b > a`, also with NaN. It is never turned into `NOT a >= b`, which is not.
fn swapped(draft: &mut Draft<Cypher>, site: usize) -> Option<()> {
    let turned = draft.subject.query.edit(site, |part| {
        let PartMut::Expr(Expr::Binary(operator, left, right)) = part else { return None };
        *operator = match *operator {
            Less => Greater,
            LessOrEqual => GreaterOrEqual,
            Greater => Less,
            GreaterOrEqual => LessOrEqual,
            symmetric @ (Equal | NotEqual | And | Or | Xor) => symmetric,
            _ => return None,
        };
        std::mem::swap(left, right);
        Some(())
    })?;
    draft.same_rows(&turned)
}
