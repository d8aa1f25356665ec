//! WITH and RETURN.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Departure, Feature, Restriction, Type};
use gdbfuzz_graph::KEY;

use super::{Builder, Variable};
use crate::cypher::{Meaning, W};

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
        if self.random.chance(W::WithRepeatsVariable) {
            columns.extend(self.random.choose(&columns).cloned());
        }
        let fewest = usize::from(columns.is_empty() && !star && !aggregates);
        let most = usize::from(!star || self.on(Feature::StarAndItems));
        for _ in 0..self.random.count(fewest, most) {
            columns.push(self.value_column());
        }
        if aggregates {
            columns.push(self.aggregate()?);
        }
        let (mut items, mut named) =
            self.name_columns(columns, self.random.weight(W::WithRenamesVariable));
        if !star {
            self.shadow(&mut items, &mut named);
        }
        if star {
            named.append(&mut self.scope);
        }
        let mut projection = Projection { star, ..Projection::of(items) };
        projection.distinct = !star && self.maybe(Feature::Distinct, W::WithDistinct);
        self.order_and_cut(&mut projection, &named);
        self.scope = named;
        if star && self.maybe(Feature::Filter, W::Filter) {
            projection.spelling = Spelling::Filter;
        } else if self.nesting == 0 && self.maybe(Feature::Next, W::Next) {
            projection.spelling = Spelling::Next;
        }
        if self.dialect.restricts(Restriction::OrderInWithNeedsCut) && !projection.cuts() {
            projection.skip = projection.order.first().map(|_| Expr::of(0));
        }
        Some(Clause::With { projection, filter: None })
    }

    pub(super) fn let_clause(&mut self) -> Option<Clause> {
        let columns = Vec::from_iter((0..self.random.count(1, 2)).map(|_| self.value_column()));
        let (items, named) = self.name_columns(columns, 100);
        self.scope.extend(named);
        Some(Clause::letting(items))
    }

    /// Now and then gives a column the name of a variable that the projection drops.
    fn shadow(&mut self, items: &mut [Item], named: &mut [Variable]) {
        if self.nesting > 0 || !self.random.chance(W::AliasShadows) {
            return;
        }
        let at = self.random.count(0, items.len() - 1);
        if let Some(dropped) =
            self.variable_where(|old| named.iter().all(|new| new.name != old.name))
        {
            items[at] = items[at].expr.clone().aliased(&dropped.name);
            named[at].name = dropped.name;
        }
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
        let (mut items, mut named): (Vec<Item>, Vec<Variable>) = named.unzip();
        self.shadow(&mut items, &mut named);
        let mut projection = Projection::of(items);
        projection.distinct = self.maybe(Feature::Distinct, W::ReturnDistinct);
        self.order_and_cut(&mut projection, &named);
        Some(Clause::Return(projection))
    }

    /// A column of the final RETURN. Most of them tell the rows apart.
    fn shown_column(&mut self) -> Column {
        if self.maybe(Feature::Catalogue, W::CallFromCatalogue) {
            return self.value_column();
        }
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
        let chance = if self.calls_catalogue {
            W::QueryCallsAnyOfCatalogue
        } else {
            W::ValueFromAnyFunction
        };
        if self.random.chance(chance)
            && let Some(call) = self.any_call(1)
        {
            return call;
        }
        let mut of = self.value_type();
        if of.depth == 0 && self.random.chance(W::ListColumn) {
            of = of.list();
        }
        let depth = self.random.pick(&[0, 1, 1, 2]);
        let found = of.item().and_then(|item| self.list(item, depth.max(1)));
        (found.unwrap_or_else(|| self.expr(of, depth)), of)
    }

    fn statistic(&mut self) -> Option<Column> {
        let name = self.random.pick(&["stDev", "stDevP", "percentileCont", "percentileDisc"]);
        let of = self.random.pick(&[Type::INTEGER, Type::FLOAT]);
        let mut arguments = vec![self.expr(of, 0)];
        if name.starts_with("percentile") {
            arguments.push(Expr::of(self.random.pick(&[0.0, 0.25, 0.5, 0.5, 0.95, 1.0])));
        }
        let distinct = self.maybe(Feature::Distinct, W::AggregateDistinct);
        let call = Expr::Call { name: name.into(), distinct, arguments };
        self.dialect
            .functions
            .contains(name)
            .then_some((call, if name == "percentileDisc" { of } else { Type::FLOAT }))
    }

    pub(super) fn aggregate(&mut self) -> Option<Column> {
        if self.random.chance(W::Statistic)
            && let Some(statistic) = self.statistic()
        {
            return Some(statistic);
        }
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

    /// A sort key that is no column, made of the variables that the columns do not hide.
    fn hidden_key(&mut self, named: &[Variable]) -> Option<Expr> {
        self.scoped(|it| {
            it.scope.retain(|old| named.iter().all(|new| new.name != old.name));
            let key = match it.variable(Type::PATH).filter(|_| it.on(Feature::Function)) {
                Some(path) => Expr::call("length", [path.expr()]),
                None => it.value_column().0,
            };
            key.any(|part| matches!(part, Part::Expr(Expr::Variable(_)))).then_some(key)
        })
    }

    /// `named` holds the columns, and the scope is still the one before them.
    pub(super) fn order_and_cut(&mut self, projection: &mut Projection, named: &[Variable]) {
        if !self.maybe(Feature::OrderBy, W::OrderBy) {
            return;
        }
        let cuts = self.maybe(Feature::SkipLimit, W::SkipOrLimit);
        let sortable: Vec<&Variable> =
            named.iter().filter(|it| it.is_element() || it.of.kind.is_plain()).collect();
        if !projection.distinct
            && !projection.aggregates()
            && self.random.chance(W::SortByHiddenKey)
            && let Some(expr) = self.hidden_key(named)
        {
            projection.order.push(SortItem { expr, descending: self.random.chance(W::Descending) });
        }
        // With every column in the order, a cut seldom goes through a tie.
        let count = if cuts { sortable.len() } else { self.random.count(1, 2) };
        for variable in self.random.some(&sortable, count) {
            let expr =
                if variable.is_element() { variable.expr().property(KEY) } else { variable.expr() };
            projection.order.push(SortItem { expr, descending: self.random.chance(W::Descending) });
        }
        if cuts {
            let count = |it: &mut Self, counts: &[i64]| {
                if it.maybe(Feature::ComputedLimit, W::ComputedLimit)
                    && let Some(computed) = it.scoped(|it| {
                        it.scope.clear();
                        Some(it.expr(Type::INTEGER, 2))
                    })
                {
                    return computed;
                }
                let count = it.random.pick(counts);
                it.given(count.into(), Meaning::RowCount, W::RowCountParameter)
            };
            projection.skip = self.random.chance(W::Skip).then(|| count(self, &[0, 1, 2]));
            let limits = projection.skip.is_none() || self.random.chance(W::LimitAfterSkip);
            projection.limit = limits.then(|| count(self, &[1, 1, 2, 3, 5, 1025]));
            if self.maybe(Feature::DeadPart, W::ZeroLimit) {
                projection.limit = Some(Expr::of(0));
                self.dead |= self.nesting == 0;
            }
        }
    }
}
