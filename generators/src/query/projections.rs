//! WITH and RETURN.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Departure, Feature, Kind, Restriction, Type};
use gdbfuzz_graph::KEY;

use super::{Builder, Variable};

/// An expression to project, and its type.
pub(super) type Column = (Expr, Type);

impl Builder<'_> {
    pub(super) fn with_clause(&mut self) -> Option<Clause> {
        let aggregates = self.maybe(Feature::Aggregation, 30);
        let star = !aggregates && !self.scope.is_empty() && self.random.percent(30);
        let mut columns: Vec<Column> = Vec::new();
        for variable in self.scope.clone() {
            if !star && self.random.percent(if aggregates { 35 } else { 75 }) {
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
        let (items, mut named) = self.name_columns(columns, 12);
        if star {
            named.append(&mut self.scope);
        }
        self.scope = named;
        let mut projection = Projection { star, ..Projection::of(items) };
        projection.distinct = !star && self.maybe(Feature::Distinct, 25);
        self.order_and_cut(&mut projection, &self.scope.clone());
        if self.dialect.restricts(Restriction::OrderInWithNeedsCut) && !projection.cuts() {
            projection.skip = projection.order.first().map(|_| Expr::of(0));
        }
        Some(Clause::With { projection, filter: None })
    }

    /// Gives each column a name. A variable keeps its own, but for `renamed` in a hundred.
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
        let aggregates = self.maybe(Feature::Aggregation, if self.dead { 90 } else { 30 });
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
        projection.distinct = self.maybe(Feature::Distinct, 20);
        self.order_and_cut(&mut projection, &named);
        Some(Clause::Return(projection))
    }

    /// A column for the reader: mostly one that tells the rows apart.
    fn shown_column(&mut self) -> Column {
        let shown = self.one_of(&[
            (6, &|it| {
                Some((it.variable_where(Variable::is_element)?.expr().property(KEY), Type::INTEGER))
            }),
            (3, &|it| it.variable_where(|_| true).map(|variable| (variable.expr(), variable.of))),
            (6, &|it| Some(it.value_column()).filter(|(expr, _)| !expr.is_constant())),
            (2, &|it| Some((it.map()?, Type::MAP))),
        ]);
        shown.unwrap_or_else(|| self.value_column())
    }

    pub(super) fn value_column(&mut self) -> Column {
        let mut of = self.value_type();
        if of.depth == 0 && self.random.percent(20) {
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
            "count" | "collect" if self.random.percent(40) => {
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
        let distinct = self.maybe(Feature::Distinct, 25);
        let call = Expr::Call { name: name.into(), distinct, arguments: vec![argument] };
        if result == Type::INTEGER && self.maybe(Feature::Arithmetic, 10) {
            return Some((call.binary(BinaryOp::Add, Expr::of(1)), result));
        }
        Some((call, result))
    }

    /// Sorts by projected names only, which is allowed after DISTINCT and aggregation too.
    pub(super) fn order_and_cut(&mut self, projection: &mut Projection, named: &[Variable]) {
        if !self.maybe(Feature::OrderBy, 30) {
            return;
        }
        let cuts = self.maybe(Feature::SkipLimit, 60);
        let sortable: Vec<&Variable> =
            named.iter().filter(|it| it.is_element() || it.of.kind < Kind::Map).collect();
        // With every column in the order, a cut seldom goes through a tie.
        let count = if cuts { sortable.len() } else { self.random.count(1, 2) };
        for variable in self.random.some(&sortable, count) {
            let expr =
                if variable.is_element() { variable.expr().property(KEY) } else { variable.expr() };
            projection.order.push(SortItem { expr, descending: self.random.percent(40) });
        }
        if cuts {
            projection.skip = self.random.percent(40).then(|| Expr::of(self.random.between(0, 2)));
            let limits = projection.skip.is_none() || self.random.percent(60);
            projection.limit = limits.then(|| Expr::of(self.random.pick(&[1, 1, 2, 3, 5, 1025])));
            if self.maybe(Feature::DeadPart, 30) {
                projection.limit = Some(Expr::of(0));
                self.dead |= self.nesting == 0;
            }
        }
    }
}
