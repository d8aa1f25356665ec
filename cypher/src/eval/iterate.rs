//! Expressions that go over the items of a list, the matches of a pattern or the rows of a query.

use std::rc::Rc;

use super::pattern::PATH;
use super::val::{Order, Val};
use super::{Eval, EvalError, Row, Run, get, wrong_type};
use crate::Departure;
use crate::ast::*;

impl<'q> Run<'q> {
    /// None for null.
    pub(super) fn items(
        &mut self,
        list: &'q Expr,
        row: &mut Row<'q>,
    ) -> Eval<Option<(Rc<[Val]>, Order)>> {
        match self.eval(list, row)? {
            Val::List(items, order) => Ok(Some((items, order))),
            Val::Null => Ok(None),
            other => wrong_type("a list", &other),
        }
    }

    fn with_bound<T>(
        &mut self,
        binding: (&'q str, Val),
        row: &mut Row<'q>,
        work: impl FnOnce(&mut Self, &mut Row<'q>) -> T,
    ) -> T {
        row.push(binding);
        let result = work(self, row);
        row.pop();
        result
    }

    pub(super) fn comprehension(
        &mut self,
        variable: &'q str,
        list: &'q Expr,
        filter: Option<&'q Expr>,
        map: Option<&'q Expr>,
        row: &mut Row<'q>,
    ) -> Eval<Val> {
        let Some((items, order)) = self.items(list, row)? else { return Ok(Val::Null) };
        let mut kept = Vec::new();
        for item in items.iter() {
            self.with_bound((variable, item.clone()), row, |run, row| {
                if run.passes(filter, row)? {
                    kept.push(map.map_or_else(|| Ok(item.clone()), |map| run.eval(map, row))?);
                }
                Ok::<(), EvalError>(())
            })?;
        }
        self.built(Val::ordered(kept, order))
    }

    pub(super) fn quantified(
        &mut self,
        quantifier: Quantifier,
        variable: &'q str,
        list: &'q Expr,
        test: &'q Expr,
        row: &mut Row<'q>,
    ) -> Eval<Option<bool>> {
        let Some((items, _)) = self.items(list, row)? else { return Ok(None) };
        let outcomes: Vec<Eval<Option<bool>>> = (items.iter())
            .map(|item| {
                self.with_bound((variable, item.clone()), row, |run, row| run.truth(test, row))
            })
            .collect();
        let is_two_valued = self.departs(Departure::QuantifiersAreTwoValued);
        let outcomes =
            outcomes.into_iter().map(|outcome| Ok(outcome?.or(is_two_valued.then_some(false))));
        match quantifier {
            Quantifier::All => self.lazily(false, outcomes),
            Quantifier::Any => self.lazily(true, outcomes),
            Quantifier::None => Ok(self.lazily(true, outcomes)?.map(|any| !any)),
            Quantifier::Single => {
                let truths: Vec<Option<bool>> = outcomes.collect::<Eval<_>>()?;
                let trues = truths.iter().filter(|truth| **truth == Some(true)).count();
                Ok((trues > 1 || !truths.contains(&None)).then_some(trues == 1))
            }
        }
    }

    pub(super) fn reduce(
        &mut self,
        (accumulator, initial): (&'q str, &'q Expr),
        (variable, list): (&'q str, &'q Expr),
        step: &'q Expr,
        row: &mut Row<'q>,
    ) -> Eval<Val> {
        let mut total = self.eval(initial, row)?;
        let Some((items, order)) = self.items(list, row)? else { return Ok(Val::Null) };
        let mut is_small_integer = is_small(&total);
        for item in items.iter() {
            total = self.with_bound((accumulator, total), row, |run, row| {
                run.with_bound((variable, item.clone()), row, |run, row| run.eval(step, row))
            })?;
            is_small_integer &= is_small(&total);
        }
        let commutes = match step {
            Expr::Binary(BinaryOp::Add, left, right) if is_small_integer => {
                accumulates(accumulator, left, right)
            }
            Expr::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, left, right) => {
                accumulates(accumulator, left, right)
            }
            _ => false,
        };
        if order == Order::Any && !commutes && step.mentions(|name| name == variable) {
            self.undetermined("a list with no promised order is reduced");
        }
        Ok(total)
    }

    pub(super) fn pattern_value(&mut self, pattern: &'q Pattern, row: &Row<'q>) -> Eval<Val> {
        let matches = self.matches_of(std::slice::from_ref(pattern), None, None, row)?;
        let mut paths = matches.iter().map(|found| self.variable(PATH, found));
        Ok(match pattern.shortest {
            Some(Shortest::One) => paths.next().transpose()?.unwrap_or(Val::Null),
            Some(_) => {
                let paths = paths.collect::<Eval<_>>()?;
                self.bag(paths)
            }
            None => {
                let mut has_null = false;
                pattern.variables(&mut |name, _| {
                    has_null |= super::get(row, name).is_some_and(Val::is_null)
                });
                if has_null {
                    // Null or false, by engine and by version.
                    self.undetermined("a pattern predicate starts from null");
                }
                Val::Bool(!matches.is_empty())
            }
        })
    }

    pub(super) fn pattern_comprehension(
        &mut self,
        pattern: &'q Pattern,
        filter: Option<&'q Expr>,
        map: &'q Expr,
        row: &Row<'q>,
    ) -> Eval<Val> {
        let is_used = |variable: &str| map.mentions(|name| name == variable);
        let mut matches =
            self.matches_of(std::slice::from_ref(pattern), filter, Some(&is_used), row)?;
        let items = matches.iter_mut().map(|found| self.eval(map, found)).collect::<Eval<_>>()?;
        let list = self.bag(items);
        self.built(list)
    }

    pub(super) fn subquery(
        &mut self,
        kind: SubqueryKind,
        query: &'q Query,
        row: &Row<'q>,
    ) -> Eval<Val> {
        let empty_groups = self.empty_groups;
        let output = self.query(query, row, |_| row.clone())?;
        if self.empty_groups > empty_groups && may_group_by_outer_variables(query, row) {
            self.undetermined("a subquery's outer variables may be grouping keys");
        }
        match kind {
            SubqueryKind::Exists => Ok(Val::Bool(!output.rows.is_empty())),
            SubqueryKind::Count => Ok(Val::Int(output.rows.len() as i64)),
            SubqueryKind::Collect => {
                let values = output.rows.iter().filter_map(|row| row.last());
                let items: Vec<Val> = values.map(|(_, value)| self.revealed(value)).collect();
                let list = if output.ordered { Val::list(items) } else { self.bag(items) };
                self.built(list)
            }
        }
    }
}

/// Neo4j's Cypher 5 adds them to each WITH, and takes a RETURN that sorts or cuts for a WITH.
fn may_group_by_outer_variables(query: &Query, outer: &Row) -> bool {
    let groups = |part: Part| match part {
        Part::Clause(Clause::With { projection, .. }) => projection.aggregates(),
        Part::Clause(Clause::Return(it)) => it.aggregates() && (it.cuts() || !it.order.is_empty()),
        _ => false,
    };
    query.any(groups)
        && query.any(|part| part.variable().is_some_and(|it| get(outer, it).is_some()))
}

/// So small that no order of adding such numbers overflows.
fn is_small(total: &Val) -> bool {
    matches!(total, Val::Int(integer) if integer.unsigned_abs() < 1 << 40)
}

/// Whether one operand is the accumulator, and the other does not use it.
fn accumulates(accumulator: &str, left: &Expr, right: &Expr) -> bool {
    [(left, right), (right, left)].into_iter().any(|(total, term)| {
        matches!(total, Expr::Variable(name) if name == accumulator)
            && !term.mentions(|name| name == accumulator)
    })
}
