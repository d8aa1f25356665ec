//! The laws of order, aggregation and conversion, on one column of a query.

use gdbfuzz_case::{Relation, SortKey, Term, Tolerance};
use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Cypher, Kind, Type};
use gdbfuzz_graph::Value;
use itertools::Itertools;

use super::support::fresh_name;
use crate::draft::Draft;

/// The values of `columns` after `clauses`, by the evaluator.
pub(super) fn values(
    draft: &Draft<Cypher>,
    clauses: &[Clause],
    columns: Vec<Expr>,
) -> Option<Vec<Value>> {
    let query = Query::of([clauses, &[Clause::returning(columns)]].concat());
    Some(draft.predict(&query)?.table.rows.concat())
}

/// Whether `<` orders these totally, nulls aside: one ordered type, and no NaN.
pub(super) fn are_ordered(values: &[Value]) -> bool {
    let kinds = values.iter().filter(|value| !value.is_null()).map(|value| match value {
        Value::Float(float) if float.is_nan() => None,
        Value::Integer(_) | Value::Float(_) => Some(Kind::Number),
        Value::List(_) => None,
        other => Some(Type::of_value(other).kind).filter(|kind| {
            kind.is_plain() && !matches!(kind, Kind::Any | Kind::Duration | Kind::Point)
        }),
    });
    kinds.dedup().at_most_one().is_ok_and(|kind| kind != Some(None))
}

/// One plain column of the final RETURN, and the clauses before that.
struct Column<'a> {
    clauses: &'a [Clause],
    expr: Expr,
    values: Vec<Value>,
}

impl<'a> Column<'a> {
    fn find(draft: &Draft<'a, Cypher>, column: usize) -> Option<Column<'a>> {
        let (last, clauses) = draft.subject.clauses()?.split_last()?;
        let expr = last
            .projection()?
            .items
            .get(column)
            .filter(|item| !item.expr.aggregates())?
            .expr
            .clone();
        Some(Column { values: values(draft, clauses, vec![expr.clone()])?, clauses, expr })
    }

    fn then(&self, ending: &[Clause]) -> Query {
        Query::of([self.clauses, ending].concat())
    }

    /// The type of all its values but null. An empty list is of any type of list.
    fn only_type(&self) -> Option<Type> {
        let types = self.values.iter().filter(|value| !value.is_null()).map(Type::of_value);
        types.map(|of| if of.depth > 0 { Type::ANY.list() } else { of }).dedup().exactly_one().ok()
    }

    fn projection(&self) -> Projection {
        Projection::of([self.expr.clone().aliased("c0")])
    }

    fn sorted(&self, descending: bool) -> Projection {
        Projection {
            order: vec![SortItem { expr: Expr::variable("c0"), descending }],
            ..self.projection()
        }
    }

    fn aggregate(&self, name: &str) -> Expr {
        Expr::call(name, [self.expr.clone()])
    }

    /// The rows in which it is not null, which are all that an aggregate sees.
    fn present(&self, draft: &mut Draft<Cypher>) -> Option<Term> {
        let marked =
            Clause::returning([self.expr.clone(), self.expr.clone().unary(UnaryOp::IsNotNull)]);
        Some(Term::True(Box::new(draft.read("rows", &self.then(&[marked]))?)))
    }
}

/// ORDER BY sorts the rows, and loses none.
pub(super) fn sorted(draft: &mut Draft<Cypher>, column: usize, descending: bool) -> Option<()> {
    let column = Column::find(draft, column).filter(|column| are_ordered(&column.values))?;
    let rows = draft.read("rows", &column.then(&[Clause::Return(column.projection())]))?;
    let ordered =
        draft.read("ordered", &column.then(&[Clause::Return(column.sorted(descending))]))?;
    draft.expect(Relation::Sorted(ordered.clone(), vec![SortKey { column: 0, descending }]));
    draft.expect_equal(rows, ordered);
    Some(())
}

/// DISTINCT gives each row once. This is sound for values that the result tells apart as the engine
/// does: not for elements, which look alike, nor for floats that are rounded.
pub(super) fn distinct(draft: &mut Draft<Cypher>, column: usize) -> Option<()> {
    let column = Column::find(draft, column).filter(|column| are_ordered(&column.values))?;
    let rows = draft.read("rows", &column.then(&[Clause::Return(column.projection())]))?;
    let unique = Projection { distinct: true, ..column.projection() };
    let unique = draft.read("unique", &column.then(&[Clause::Return(unique)]))?;
    let has_floats = column.values.iter().any(|value| matches!(value, Value::Float(_)));
    if has_floats && draft.check.tolerance.float_digits.is_some() {
        return None;
    }
    draft.expect_equal(Term::Distinct(Box::new(rows)), unique);
    Some(())
}

pub(super) fn count(draft: &mut Draft<Cypher>, column: usize) -> Option<()> {
    let column = Column::find(draft, column)?;
    let present = column.present(draft)?;
    let counted =
        draft.read("counted", &column.then(&[Clause::returning([column.aggregate("count")])]))?;
    draft.witness(present.clone());
    draft.expect(Relation::Equal(Term::Count(Box::new(present)), counted));
    Some(())
}

pub(super) fn collect(draft: &mut Draft<Cypher>, column: usize) -> Option<()> {
    let column = Column::find(draft, column)?;
    let [all, one] = ["collected", "single"].map(|stem| fresh_name(draft.subject.query, stem));
    let ending = [
        Clause::With {
            projection: Projection::of([column.aggregate("collect").aliased(&all)]),
            filter: None,
        },
        Clause::Unwind { list: Expr::variable(&all), variable: one.clone() },
        Clause::returning([Expr::variable(&one)]),
    ];
    let present = column.present(draft)?;
    let unwound = draft.read("unwound", &column.then(&ending))?;
    draft.expect_equal(present, unwound);
    Some(())
}

/// min and max are the first value in order. Without any value they are null, so there must be one.
pub(super) fn extreme(draft: &mut Draft<Cypher>, column: usize, name: &str) -> Option<()> {
    let column = Column::find(draft, column)?;
    if !are_ordered(&column.values) || column.values.iter().all(Value::is_null) {
        return None;
    }
    let value = Expr::variable("c0");
    let order = vec![SortItem { expr: value.clone(), descending: name == "max" }];
    let first = Projection {
        order,
        limit: Some(Expr::of(1)),
        ..Projection::of([value.clone().aliased("c0")])
    };
    let present = Clause::With {
        projection: column.projection(),
        filter: Some(value.unary(UnaryOp::IsNotNull)),
    };
    let first = draft.read("first", &column.then(&[present, Clause::Return(first)]))?;
    let extreme =
        draft.read("extreme", &column.then(&[Clause::returning([column.aggregate(name)])]))?;
    draft.allow(Tolerance { number_form: true, ..Tolerance::default() });
    draft.expect_equal(first, extreme);
    Some(())
}

/// The sum of integers is that of the list which collects them, and any count is that list's size.
pub(super) fn list_form(draft: &mut Draft<Cypher>, column: usize) -> Option<()> {
    let column = Column::find(draft, column).filter(|it| !it.values.iter().all(Value::is_null))?;
    let [all, total, one] =
        ["collected", "total", "single"].map(|stem| fresh_name(draft.subject.query, stem));
    let list = Expr::variable(&all);
    let (name, of_list) = if column.only_type() == Some(Type::INTEGER)
        && draft.subject.dialect().has(gdbfuzz_cypher::Feature::Reduce)
    {
        let step = Expr::variable(&total).binary(BinaryOp::Add, Expr::variable(&one)).into();
        (
            "sum",
            Expr::Reduce {
                accumulator: total,
                initial: Expr::of(0).into(),
                variable: one,
                list: list.into(),
                step,
            },
        )
    } else {
        ("count", Expr::call("size", [list]))
    };
    let collected = Clause::With {
        projection: Projection::of([column.aggregate("collect").aliased(&all)]),
        filter: None,
    };
    let listed = draft.read("listed", &column.then(&[collected, Clause::returning([of_list])]))?;
    let aggregated =
        draft.read("aggregated", &column.then(&[Clause::returning([column.aggregate(name)])]))?;
    draft.expect_equal(aggregated, listed);
    Some(())
}

/// A value that is written as a string and read again, or reversed twice, is the same value.
pub(super) fn round_trip(draft: &mut Draft<Cypher>, column: usize) -> Option<()> {
    let column = Column::find(draft, column)?;
    let of = column.only_type()?;
    let (there, back) = match of.kind {
        _ if of.depth > 0 => ("reverse", "reverse"),
        Kind::Boolean => ("toString", "toBoolean"),
        Kind::Integer => ("toString", "toInteger"),
        Kind::Float => ("toString", "toFloat"),
        Kind::Date => ("toString", "date"),
        Kind::LocalTime => ("toString", "localtime"),
        Kind::Time => ("toString", "time"),
        Kind::LocalDateTime => ("toString", "localdatetime"),
        Kind::DateTime => ("toString", "datetime"),
        Kind::Duration => ("toString", "duration"),
        _ => return None,
    };
    let returned = Expr::call(back, [Expr::call(there, [column.expr.clone()])]);
    let returned = draft.read("returned", &column.then(&[Clause::returning([returned])]))?;
    let rows = draft.read("rows", &column.then(&[Clause::Return(column.projection())]))?;
    draft.expect_equal(rows, returned);
    Some(())
}
