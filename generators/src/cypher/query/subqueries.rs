//! CALL, EXISTS, COUNT and COLLECT.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Feature, Type};

use super::projections::Column;
use super::{Builder, Variable};
use crate::cypher::W;
use crate::random::Way;

const DEEPEST: usize = 2;

impl Builder<'_> {
    pub(super) fn nested<T>(&mut self, build: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.nesting >= DEEPEST {
            return None;
        }
        self.nesting += 1;
        let built = self.scoped(build);
        self.nesting -= 1;
        built
    }

    pub(super) fn call_weight(&self, share: W) -> u32 {
        self.weight(Feature::CallSubquery, share).max(self.weight(Feature::ScopedCall, share))
    }

    pub(super) fn call_clause(&mut self) -> Option<Clause> {
        let (imports, imported, opening) = self.imports();
        let branch = |it: &mut Self, end: Way<Self, (Projection, Vec<Variable>)>| {
            it.nested(|it| {
                it.scope = imported.clone();
                let clauses = it.inner_clauses(opening.clone(), true)?;
                let (projection, named) = end(it)?;
                Some(([clauses, vec![Clause::Return(projection)]].concat(), named))
            })
        };
        let (first, named) = branch(self, &Self::inner_projection)?;
        let mut body = Query::of(first);
        let is_conditional = imports.is_some() && self.maybe(Feature::When, W::When);
        if (is_conditional && self.random.chance(W::WhenHasElse))
            || (!is_conditional && self.maybe(Feature::Union, W::UnionInCall))
        {
            let (second, _) = branch(self, &|it| {
                let items = named
                    .iter()
                    .map(|column| Some(it.element_or_expr(column.of, 1)?.aliased(&column.name)));
                Some((Projection::of(items.collect::<Option<Vec<_>>>()?), Vec::new()))
            })?;
            body.branches.push(second);
            body.union_all = self.random.chance(W::UnionAllInCall);
        }
        if is_conditional {
            body = self.conditional(body.branches, &imported)?;
        }
        let mut mode = CallMode::Plain;
        if self.maybe(Feature::OptionalCall, W::OptionalCall) {
            mode = CallMode::Optional;
            self.nullable.extend(named.iter().map(|it| it.name.clone()));
        }
        self.scope.extend(named);
        Some(Clause::Call { imports, body, mode })
    }

    /// A WHEN that takes the first of the branches, or else the second if there is one.
    pub(super) fn conditional(
        &mut self,
        branches: Vec<Vec<Clause>>,
        imported: &[Variable],
    ) -> Option<Query> {
        let test = self.nested(|it| {
            it.scope = imported.to_vec();
            it.test(1)
        })?;
        let mut bodies = branches.into_iter().map(Query::of);
        Some(Query::of(vec![Clause::When {
            arms: vec![(test, bodies.next()?)],
            otherwise: bodies.next(),
        }]))
    }

    /// What a CALL takes in: as its own list, as variables, and as the WITH that opens its body.
    pub(super) fn imports(&mut self) -> (Option<Imports>, Vec<Variable>, Vec<Clause>) {
        let count = self.random.pick(&[0, 1, 1, 2, 3]);
        let imported = self.random.some(&self.scope, count);
        if self.on(Feature::ScopedCall) && !self.maybe(Feature::CallSubquery, W::CallImportsByWith)
        {
            let names = imported.iter().map(|it| it.name.clone()).collect();
            return (Some(Imports::Named(names)), imported, Vec::new());
        }
        let projection = Projection::of(imported.iter().map(|it| it.expr().aliased(&it.name)));
        let opening = (!imported.is_empty()).then_some(Clause::With { projection, filter: None });
        (None, imported, Vec::from_iter(opening))
    }

    /// `item` is what a COLLECT collects.
    pub(super) fn subquery(&mut self, kind: SubqueryKind, item: Type) -> Option<Expr> {
        let full = self.maybe(Feature::FullSubquery, W::FullSubquery);
        let clauses = self.nested(|it| {
            let mut clauses = if full {
                it.inner_clauses(Vec::new(), false)?
            } else {
                let pattern = it.anchored_pattern(true)?;
                let filter =
                    it.random.chance(W::FilterInShortSubquery).then(|| it.filter(0)).flatten();
                vec![Clause::matching([pattern], filter)]
            };
            if kind == SubqueryKind::Collect {
                let column = (it.element_or_expr(item, 1)?, item);
                clauses.push(Clause::Return(it.inner_return(vec![column]).0));
            } else if full && it.random.chance(W::ReturnInFullSubquery) {
                clauses.push(Clause::Return(it.inner_projection()?.0));
            }
            Some(clauses)
        })?;
        Some(Expr::Subquery(kind, Box::new(Query::of(clauses))))
    }

    /// Adds one or two reading clauses. They are not tried out one by one, as the outer ones are.
    pub(super) fn inner_clauses(
        &mut self,
        mut clauses: Vec<Clause>,
        may_project: bool,
    ) -> Option<Vec<Clause>> {
        for _ in 0..self.random.pick(&[1, 1, 2]) {
            let mut clause = if self.maybe(Feature::DeadPart, W::DeadClauseInSubquery) {
                self.dead_clause(&clauses)?
            } else {
                self.reading_clause(&clauses)?
            };
            // A WITH that opens a body would be read as its imports, and one inside an expression
            // cannot drop the variables from outside.
            if matches!(clause, Clause::With { .. }) && (!may_project || clauses.is_empty()) {
                return None;
            }
            let is_shortest =
                clause.any(|part| matches!(part, Part::Pattern(it) if it.shortest.is_some()));
            if clause.filter().is_none()
                && !is_shortest
                && self.random.chance(W::FilterOnClauseInSubquery)
            {
                clause = clause.filtered(self.filter(1));
            }
            clauses.push(clause);
        }
        Some(clauses)
    }

    fn inner_projection(&mut self) -> Option<(Projection, Vec<Variable>)> {
        let column = self.one_of(&[
            (self.weight(Feature::Aggregation, W::SubqueryReturnsAggregate), &Self::aggregate),
            (self.share(W::SubqueryReturnsElement), &|it| {
                it.variable_where(Variable::is_element).map(|found| (found.expr(), found.of))
            }),
            (self.share(W::SubqueryReturnsExpression), &|it| Some(it.value_column())),
        ])?;
        Some(self.inner_return(vec![column]))
    }

    fn inner_return(&mut self, columns: Vec<Column>) -> (Projection, Vec<Variable>) {
        let (items, named) = self.name_columns(columns, 100);
        let mut projection = Projection::of(items);
        projection.distinct = self.maybe(Feature::Distinct, W::DistinctInSubquery);
        self.order_and_cut(&mut projection, &named);
        (projection, named)
    }
}
