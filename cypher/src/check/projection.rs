use itertools::Itertools;

use super::{Checked, Checker, Columns, Context, Place, Scope, invalid, require};
use crate::ast::*;
use crate::{EvalError, Type};

/// A part of an expression that stands for the projection's item at this index.
pub(crate) type Reuse<'a> = (&'a Expr, usize);

fn column_name(item: &Item) -> String {
    item.name().map_or_else(|| item.expr.to_string(), String::from)
}

/// The outermost aggregates of an expression.
pub(crate) fn aggregates_in<'a>(expr: &'a Expr, found: &mut Vec<&'a Expr>) {
    if expr.is_aggregate() {
        return found.push(expr);
    }
    Part::Expr(expr).children(&mut |child| {
        if let Part::Expr(inner) = child {
            aggregates_in(inner, found);
        }
    });
}

/// DISTINCT and aggregation take the earlier variables out of scope, but an expression may still
/// repeat an item: `RETURN DISTINCT n.p ORDER BY n.p`. `after` is true for ORDER BY and WHERE,
/// which see the aliases, and false for an item that aggregates, which sees the grouping keys.
pub(crate) fn reused_items<'a>(expr: &'a Expr, items: &'a [Item], after: bool) -> Vec<Reuse<'a>> {
    let renamed = items.iter().filter(|item| after && !item.is_bare_variable());
    let mut finder = Finder {
        items,
        after,
        // Beside an aggregate, only a variable or a property is recognised as a grouping key.
        simple_only: expr.aggregates(),
        rebound: renamed.filter_map(Item::name).collect(),
        found: Vec::new(),
    };
    finder.visit(expr);
    finder.found
}

struct Finder<'a> {
    items: &'a [Item],
    after: bool,
    simple_only: bool,
    rebound: Vec<&'a str>,
    found: Vec<Reuse<'a>>,
}

impl<'a> Finder<'a> {
    fn visit(&mut self, expr: &'a Expr) {
        if let Some(index) = self.items.iter().position(|item| item.expr == *expr) {
            let is_simple = matches!(expr, Expr::Variable(_) | Expr::Property(..));
            let is_key = (is_simple || !self.simple_only)
                && !expr.mentions(|name| self.rebound.contains(&name));
            if if expr.aggregates() { self.after } else { is_key } {
                return self.found.push((expr, index));
            }
        }
        if expr.is_aggregate() {
            return;
        }
        let outer = self.rebound.len();
        match expr {
            Expr::Comprehension { variable, .. } | Expr::Quantified { variable, .. } => {
                self.rebound.push(variable)
            }
            Expr::Reduce { accumulator, variable, .. } => {
                self.rebound.extend([accumulator.as_str(), variable])
            }
            _ => {}
        }
        Part::Expr(expr).children(&mut |child| {
            if let Part::Expr(inner) = child {
                self.visit(inner);
            }
        });
        self.rebound.truncate(outer);
    }
}

impl Expr {
    /// Whether a variable that passes `test` is named anywhere in it.
    pub(crate) fn mentions(&self, test: impl Fn(&str) -> bool) -> bool {
        self.any(|part| part.variable().is_some_and(&test))
    }
}

impl Checker<'_> {
    pub(super) fn with(
        &self,
        projection: &Projection,
        filter: Option<&Expr>,
        scope: &mut Scope,
    ) -> Checked<()> {
        let columns = self.projection(projection, filter, scope)?;
        if projection.items.iter().any(|item| item.name().is_none()) {
            return invalid("an expression in WITH needs an alias");
        }
        *scope = self.kept.clone();
        scope.extend(columns);
        Ok(())
    }

    pub(super) fn returned(&self, projection: &Projection, scope: &mut Scope) -> Checked<Columns> {
        let columns = self.projection(projection, None, scope)?;
        if projection.star && scope.is_empty() && projection.items.is_empty() {
            return invalid("RETURN * needs a variable in scope");
        }
        if self.place == Place::Call && projection.items.iter().any(|item| item.name().is_none()) {
            return invalid("an expression that a subquery returns needs an alias");
        }
        *scope = columns.iter().cloned().collect();
        Ok(columns)
    }

    fn projection(
        &self,
        projection: &Projection,
        filter: Option<&Expr>,
        scope: &Scope,
    ) -> Checked<Columns> {
        let Projection { items, star, .. } = projection;
        let mut named = Columns::new();
        for item in items {
            let of = Context { aggregates: true, ..Context::of(scope) }.expr(&item.expr)?;
            if !item.is_bare_variable()
                && item.name().is_some_and(|name| self.kept.contains_key(name))
            {
                return invalid("a subquery cannot shadow an outer variable");
            }
            named.push((column_name(item), of));
        }
        if named.iter().tuple_combinations().any(|(left, right)| left.0 == right.0) {
            return invalid("two columns have the same name");
        }
        if items.is_empty() && !star {
            return invalid("a projection needs an item");
        }
        let is_starred = |name: &String| {
            *star && !self.kept.contains_key(name) && named.iter().all(|(own, _)| own != name)
        };
        let starred = scope.iter().filter(|(name, _)| is_starred(name));
        let mut columns: Columns = starred.map(|(name, of)| (name.clone(), *of)).collect();
        let aggregates = projection.aggregates();
        if aggregates && *star && columns.is_empty() {
            return Err(EvalError::Unsupported("an aggregate beside an empty `*`".into()));
        }
        if aggregates && !star {
            self.grouping(items, &named, scope)?;
        }
        columns.extend(named.iter().cloned());
        if !projection.order.is_empty() || filter.is_some() {
            let narrows = aggregates || projection.distinct;
            let mut visible = if narrows { self.kept.clone() } else { scope.clone() };
            visible.extend(columns.iter().cloned());
            let keys = projection.order.iter().map(|key| (&key.expr, false));
            for (expr, is_test) in keys.chain(filter.map(|test| (test, true))) {
                let reused = if narrows { reused_items(expr, items, true) } else { Vec::new() };
                let known = reused.into_iter().map(|(part, index)| (part, named[index].1));
                let context = Context { known: &known.collect_vec(), ..Context::of(&visible) };
                if is_test { context.test(expr) } else { context.expr(expr).map(drop) }?;
            }
        }
        projection.skip.iter().chain(&projection.limit).try_for_each(row_count)?;
        Ok(columns)
    }

    /// Outside its aggregates, an item may use only the grouping keys.
    fn grouping(&self, items: &[Item], columns: &Columns, scope: &Scope) -> Checked<()> {
        let mut keys = self.kept.clone();
        for item in items {
            if let Expr::Variable(name) = &item.expr {
                keys.insert(name.clone(), super::lookup(scope, name)?);
            }
        }
        for item in items.iter().filter(|item| item.expr.aggregates()) {
            let mut aggregates = Vec::new();
            aggregates_in(&item.expr, &mut aggregates);
            let reused = reused_items(&item.expr, items, false).into_iter();
            let known = (reused.map(|(part, index)| (part, columns[index].1)))
                .chain(aggregates.into_iter().map(|aggregate| (aggregate, Type::ANY)));
            Context { known: &known.collect_vec(), ..Context::of(&keys) }.expr(&item.expr)?;
        }
        Ok(())
    }
}

/// The argument of SKIP or LIMIT.
fn row_count(expr: &Expr) -> Checked<()> {
    if matches!(expr, Expr::Literal(value) if value.is_null())
        || matches!(expr, Expr::Literal(gdbfuzz_graph::Value::Integer(..0)))
    {
        return invalid("SKIP and LIMIT take an integer that is not negative");
    } else if expr.any(|part| matches!(part, Part::Expr(it) if it.searches_graph())) {
        return invalid("SKIP and LIMIT cannot look at the graph");
    }
    require(super::expr::check(expr, &Scope::new())?, &[Type::INTEGER])
}
