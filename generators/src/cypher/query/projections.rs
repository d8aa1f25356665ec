//! WITH and RETURN.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Departure, Feature, Restriction, Type};
use gdbfuzz_graph::KEY;

use super::{Builder, Variable};
use crate::cypher::W;

/// An expression to project, and its type.
pub(super) type Column = (Expr, Type);

impl Builder<'_> {
    pub(super) fn with_clause(&mut self) -> Option<Clause> {
        let aggregates = self.maybe(Feature::Aggregation, W::WithAggregates);
        let star = !aggregates && !self.scope.is_empty() && self.random.chance(W::WithStar);
        let keeps = if aggregates { W::WithGroupsByVariable } else { W::WithKeepsVariable };
        let mut columns: Vec<Column> = Vec::new();
        for variable in self.scope.clone() {
            if !star && self.random.chance(keeps) {
                columns.push((variable.expr(), variable.of));
            }
        }
        let fewest = usize::from(columns.is_empty() && !star && !aggregates);
        let most = usize::from(!star || self.on(Feature::StarAndItems));
        for _ in 0..self.random.count(fewest, most) {
            columns.push(self.value_column());
        }
        if aggregates {
            columns.push(self.aggregate()?);
        }
        let (items, mut named) =
            self.name_columns(columns, self.random.weight(W::WithRenamesVariable));
        if star {
            named.append(&mut self.scope);
        }
        self.scope = named;
        let mut projection = Projection { star, ..Projection::of(items) };
        projection.distinct = !star && self.maybe(Feature::Distinct, W::WithDistinct);
        self.order_and_cut(&mut projection, &self.scope.clone());
        if self.dialect.restricts(Restriction::OrderInWithNeedsCut) && !projection.cuts() {
            projection.skip = projection.order.first().map(|_| Expr::of(0));
        }
        Some(Clause::With { projection, filter: None })
    }

    /// Gives each column a name. `renamed` is the chance that a variable gets a new one.
    pub(super) fn name_columns(
        &mut self,
        columns: Vec<Column>,
        renamed: u32,
    ) -> (Vec<Item>, Vec<Variable>) {
        let mut kept: Vec<String> = Vec::new();
        let named = columns.into_iter().map(|(expr, of)| {
            let variable = match &expr {
                Expr::Variable(_)
                    if of == Type::PATH
                        && self.dialect.restricts(Restriction::PathsNeedAliases) =>
                {
                    self.fresh(of)
                }
                Expr::Variable(name) if !kept.contains(name) && !self.random.percent(renamed) => {
                    kept.push(name.clone());
                    Variable { name: name.clone(), of }
                }
                _ => self.fresh(of),
            };
            (expr.aliased(&variable.name), variable)
        });
        named.unzip()
    }

    pub(super) fn return_clause(&mut self) -> Option<Clause> {
        let chance = if self.dead { W::ReturnAggregatesNoRows } else { W::ReturnAggregates };
        let aggregates = self.maybe(Feature::Aggregation, chance);
        let keys = if aggregates {
            self.random.count(0, usize::from(!self.dead))
        } else {
            self.random.count(1, 3)
        };
        let mut columns: Vec<Column> = (0..keys).map(|_| self.shown_column()).collect();
        if aggregates {
            for _ in 0..self.random.count(1, 2) {
                columns.push(self.aggregate()?);
            }
        } else if self.dialect.departs(Departure::UnreferencedRelationshipsFold) {
            let relationships = self.scope.iter().filter(|it| it.of == Type::RELATIONSHIP);
            columns.extend(relationships.map(|it| (it.expr().property(KEY), Type::INTEGER)));
        }
        let mut distinct: Vec<Column> = Vec::new();
        for column in columns {
            if !distinct.contains(&column) {
                distinct.push(column);
            }
        }
        let named = distinct.into_iter().zip(0..).map(|((expr, of), position)| {
            let name = format!("c{position}");
            (expr.aliased(&name), Variable { name, of })
        });
        let (items, named): (Vec<Item>, Vec<Variable>) = named.unzip();
        let mut projection = Projection::of(items);
        projection.distinct = self.maybe(Feature::Distinct, W::ReturnDistinct);
        self.order_and_cut(&mut projection, &named);
        Some(Clause::Return(projection))
    }

    /// A column of the final RETURN. Most of them tell the rows apart.
    fn shown_column(&mut self) -> Column {
        let shown = self.one_of(&[
            (self.share(W::ReturnElementKey), &|it| {
                Some((it.variable_where(Variable::is_element)?.expr().property(KEY), Type::INTEGER))
            }),
            (self.share(W::ReturnVariable), &|it| {
                it.variable_where(|_| true).map(|variable| (variable.expr(), variable.of))
            }),
            (self.share(W::ReturnExpression), &|it| {
                Some(it.value_column()).filter(|(expr, _)| !expr.is_constant())
            }),
            (self.share(W::ReturnMap), &|it| Some((it.map()?, Type::MAP))),
        ]);
        shown.unwrap_or_else(|| self.value_column())
    }

    pub(super) fn value_column(&mut self) -> Column {
        let mut of = self.value_type();
        if of.depth == 0 && self.random.chance(W::ListColumn) {
            of = of.list();
        }
        let depth = self.random.pick(&[0, 1, 1, 2]);
        let found = of.item().and_then(|item| self.list(item, depth.max(1)));
        (found.unwrap_or_else(|| self.expr(of, depth)), of)
    }

    pub(super) fn aggregate(&mut self) -> Option<Column> {
        let name = self
            .random
            .pick(&["*", "count", "count", "sum", "avg", "min", "max", "collect", "collect"]);
        let (argument, of) = match name {
            "*" => return Some((Expr::CountStar, Type::INTEGER)),
            "count" | "collect" if self.random.chance(W::AggregateOfVariable) => {
                self.variable_where(|it| it.of.depth == 0).map(|it| (it.expr(), it.of))?
            }
            _ => {
                let numeric = ["sum", "avg"].contains(&name);
                let of = if numeric {
                    self.random.pick(&[Type::INTEGER, Type::FLOAT])
                } else {
                    self.value_type()
                };
                let depth = self.random.count(0, 1);
                (self.expr(of, depth), of)
            }
        };
        let result = match name {
            "count" => Type::INTEGER,
            "avg" => Type::FLOAT,
            "collect" => of.list(),
            _ => of,
        };
        let distinct = self.maybe(Feature::Distinct, W::AggregateDistinct);
        let call = Expr::Call { name: name.into(), distinct, arguments: vec![argument] };
        if result == Type::INTEGER && self.maybe(Feature::Arithmetic, W::ArithmeticOnAggregate) {
            return Some((call.binary(BinaryOp::Add, Expr::of(1)), result));
        }
        Some((call, result))
    }

    /// Sorts by projected names only, which is allowed after DISTINCT and aggregation too.
    pub(super) fn order_and_cut(&mut self, projection: &mut Projection, named: &[Variable]) {
        if !self.maybe(Feature::OrderBy, W::OrderBy) {
            return;
        }
        let cuts = self.maybe(Feature::SkipLimit, W::SkipOrLimit);
        let sortable: Vec<&Variable> =
            named.iter().filter(|it| it.is_element() || it.of.kind.is_plain()).collect();
        // With every column in the order, a cut seldom goes through a tie.
        let count = if cuts { sortable.len() } else { self.random.count(1, 2) };
        for variable in self.random.some(&sortable, count) {
            let expr =
                if variable.is_element() { variable.expr().property(KEY) } else { variable.expr() };
            projection.order.push(SortItem { expr, descending: self.random.chance(W::Descending) });
        }
        if cuts {
            projection.skip =
                self.random.chance(W::Skip).then(|| Expr::of(self.random.between(0, 2)));
            let limits = projection.skip.is_none() || self.random.chance(W::LimitAfterSkip);
            projection.limit = limits.then(|| Expr::of(self.random.pick(&[1, 1, 2, 3, 5, 1025])));
            if self.maybe(Feature::DeadPart, W::ZeroLimit) {
                projection.limit = Some(Expr::of(0));
                self.dead |= self.nesting == 0;
            }
        }
    }
}
