//! Whether any plan for a query can raise an error.
//!
//! A planner may work out an expression before the filters, labels and CASE tests that guard it. So
//! each expression is tried on every combination of the values that its variables could have with
//! no guard at all: a node's variable is any node of the graph. That errs towards "it can".

use std::collections::BTreeMap;
use std::rc::Rc;

use itertools::Itertools;

use super::compare::{identical, order};
use super::val::{Trail, Val};
use super::{Due, ErrorKind, Eval, Row, Run, failure, wrong_type};
use crate::Type;
use crate::ast::*;

/// The values that each variable could have. One that goes out of scope stays, to no harm.
type Domains<'q> = BTreeMap<&'q str, Rc<[Val]>>;

/// A count is tried with each value up to this.
const SMALL_COUNT: i64 = 16;
/// No number of rows that the evaluator allows makes a sum of smaller integers overflow.
const SUMMABLE: u64 = 1 << 40;

impl<'q> Run<'q> {
    /// Fails with an error that some plan could raise, or for lack of steps.
    pub(super) fn survey(&mut self, query: &'q Query) -> Eval<()> {
        self.survey_query(query, &Domains::new()).map(drop)
    }

    fn survey_query(&mut self, query: &'q Query, outer: &Domains<'q>) -> Eval<Domains<'q>> {
        self.survey_branches(&query.branches, outer)
    }

    fn survey_branches(
        &mut self,
        branches: impl IntoIterator<Item = &'q Vec<Clause>>,
        outer: &Domains<'q>,
    ) -> Eval<Domains<'q>> {
        let mut all = outer.clone();
        for branch in branches {
            for (name, values) in self.survey_clauses(branch, outer.clone())? {
                let earlier = all.get(name).into_iter().flat_map(|earlier| earlier.iter());
                let both = distinct(earlier.chain(values.iter()).cloned());
                all.insert(name, both);
            }
        }
        Ok(all)
    }

    fn survey_clauses(
        &mut self,
        clauses: &'q [Clause],
        mut domains: Domains<'q>,
    ) -> Eval<Domains<'q>> {
        for clause in clauses {
            match clause {
                Clause::Match(Match { patterns, filter, .. }) => {
                    self.survey_patterns(patterns, &mut domains)?;
                    self.survey_test(filter.as_ref(), &domains)?;
                }
                Clause::Unwind { list, variable } => {
                    domains.insert(variable, self.possible_items(list, &domains)?);
                }
                Clause::With { projection, filter } => {
                    self.survey_projection(projection, &mut domains)?;
                    self.survey_test(filter.as_ref(), &domains)?;
                }
                Clause::Return(projection) => self.survey_projection(projection, &mut domains)?,
                Clause::Call { body, mode, .. } => {
                    domains = self.survey_query(body, &domains)?;
                    let nullable = body.returned_names().filter(|_| *mode == CallMode::Optional);
                    for name in nullable.unwrap_or_default() {
                        domains
                            .entry(name)
                            .and_modify(|it| *it = distinct(it.iter().cloned().chain([Val::Null])));
                    }
                }
                Clause::When { arms, .. } => {
                    arms.iter().try_for_each(|(test, _)| self.survey_test(Some(test), &domains))?;
                    let branches = clause.arms().into_iter().flat_map(|body| &body.branches);
                    domains = self.survey_branches(branches, &domains)?;
                }
                Clause::Finish => {}
                // What these give is not tried.
                Clause::Procedure { call, filter } => {
                    self.open.may_fail = true;
                    domains.extend(
                        call.yields
                            .iter()
                            .map(|(_, variable)| (variable.as_str(), [Val::Null].into())),
                    );
                    self.survey_test(filter.as_ref(), &domains)?;
                }
                Clause::LoadCsv { variable, .. } => {
                    self.open.may_fail = true;
                    domains.insert(variable, [Val::Null].into());
                }
                Clause::Foreach { variable, list, body } => {
                    let inner = self.with_items(variable, list, &domains)?;
                    self.survey_clauses(body, inner)?;
                }
                Clause::Create(patterns) => self.survey_patterns(patterns, &mut domains)?,
                Clause::Merge { pattern, .. } => {
                    self.survey_patterns(std::slice::from_ref(pattern), &mut domains)?;
                    self.survey_operands(clause.part(), &domains)?;
                }
                Clause::Set(_) | Clause::Remove(_) | Clause::Delete { .. } => {
                    self.open.may_fail |= clause.has_dynamic_labels();
                    self.survey_operands(clause.part(), &domains)?;
                }
            }
        }
        Ok(domains)
    }

    fn survey_projection(
        &mut self,
        projection: &'q Projection,
        domains: &mut Domains<'q>,
    ) -> Eval<()> {
        let mut columns = Vec::new();
        for item in &projection.items {
            self.survey_expr(&item.expr, domains)?;
            if let Some(name) = item.name() {
                columns.push((name, self.possible_values(&item.expr, domains)?));
            }
        }
        domains.extend(columns);
        projection.order.iter().try_for_each(|key| self.survey_expr(&key.expr, domains))?;
        self.row_count(projection.skip.as_ref())?;
        self.row_count(projection.limit.as_ref()).map(drop)
    }

    fn survey_patterns(&mut self, patterns: &'q [Pattern], domains: &mut Domains<'q>) -> Eval<()> {
        let mut variables = Vec::new();
        patterns.iter().for_each(|it| it.variables(&mut |name, of| variables.push((name, of))));
        for (name, of) in variables {
            let earlier = domains.insert(name, self.elements(of));
            if let Some(other) = earlier.iter().flat_map(|it| it.iter()).find(|it| !it.is(of)) {
                return wrong_type("a graph element", other);
            }
        }
        for pattern in patterns {
            // It may be asked for from a node to itself before a filter drops that pair.
            self.open.may_fail |= matches!(pattern.shortest, Some(Shortest::One | Shortest::All));
            // The names that a dynamic label may come to are not tried.
            self.open.may_fail |= pattern.any(|part| part.dynamic_names().is_some());
            if pattern.any(
                |part| matches!(part, Part::Relationship(it) if !it.recursion.tests.is_empty()),
            ) {
                return super::unsupported("the errors of a recursive pattern's tests");
            }
            for node in pattern.nodes() {
                self.survey_operands(Part::Node(node), domains)?;
                self.survey_test(node.filter.as_ref(), domains)?;
            }
            for hop in &pattern.hops {
                match &hop.segment {
                    Segment::Relationship(relationship) => {
                        self.survey_operands(Part::Relationship(relationship), domains)?;
                        self.survey_test(relationship.filter.as_ref(), domains)?;
                    }
                    Segment::Quantified { pattern, filter, .. } => {
                        let mut inner = domains.clone();
                        pattern.variables(&mut |name, _| drop(inner.remove(name)));
                        self.survey_patterns(std::slice::from_ref(pattern), &mut inner)?;
                        self.survey_test(filter.as_ref(), &inner)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Null and every element of this type. Of lists and paths: the shortest, and one with all.
    fn elements(&self, of: Type) -> Rc<[Val]> {
        let (nodes, links) = (self.graph.nodes.keys().copied(), self.graph.relationships.values());
        let path = |nodes, relationships| Val::Path(Rc::new(Trail { nodes, relationships }));
        let elements: Vec<Val> = match of.item() {
            Some(item) => lists_of(&self.elements(item)[1..]),
            None if of == Type::NODE => nodes.map(Val::Node).collect(),
            None if of == Type::RELATIONSHIP => links.map(|link| Val::Rel(link.id)).collect(),
            None => {
                let start = links.clone().next().map(|link| link.start);
                let whole = start.map(|start| {
                    let ends = links.clone().map(|link| link.end);
                    let ids = links.clone().map(|link| link.id);
                    path([start].into_iter().chain(ends).collect(), ids.collect())
                });
                let hops = links.map(|link| path(vec![link.start, link.end], vec![link.id]));
                nodes.map(|node| path(vec![node], Vec::new())).chain(hops).chain(whole).collect()
            }
        };
        [Val::Null].into_iter().chain(elements).collect()
    }

    fn survey_operands(&mut self, part: Part<'q>, domains: &Domains<'q>) -> Eval<()> {
        operands(part).into_iter().try_for_each(|operand| self.survey_expr(operand, domains))
    }

    fn survey_test(&mut self, test: Option<&'q Expr>, domains: &Domains<'q>) -> Eval<()> {
        let Some(test) = test else { return Ok(()) };
        self.survey_expr(test, domains)?;
        let is_boolean = matches!(
            test,
            Expr::Binary(..) | Expr::Unary(..) | Expr::Pattern(_) | Expr::Quantified { .. }
        ) && !is_arithmetic(test);
        if is_boolean || matches!(test, Expr::Subquery(SubqueryKind::Exists, _)) {
            return Ok(());
        }
        match self.possible_values(test, domains)?.iter().find(|it| !it.is(Type::BOOLEAN)) {
            Some(other) => wrong_type("a boolean", other),
            None => Ok(()),
        }
    }

    fn survey_expr(&mut self, expr: &'q Expr, domains: &Domains<'q>) -> Eval<()> {
        use BinaryOp::*;
        match expr {
            Expr::Binary(And | Or | Xor, ..) | Expr::Unary(UnaryOp::Not, _) => {
                let mut tests = operands(expr.part()).into_iter();
                tests.try_for_each(|test| self.survey_test(Some(test), domains))
            }
            Expr::Case { subject, arms, .. } => {
                for (when, _) in arms.iter().filter(|_| subject.is_none()) {
                    self.survey_test(Some(when), domains)?;
                }
                let is_test = |it: &Expr| subject.is_none() && arms.iter().any(|arm| arm.0 == *it);
                let mut others = operands(expr.part()).into_iter().filter(|it| !is_test(it));
                others.try_for_each(|other| self.survey_expr(other, domains))
            }
            Expr::Comprehension { variable, list, filter, map } => {
                let inner = self.with_items(variable, list, domains)?;
                self.survey_test(filter.as_deref(), &inner)?;
                map.iter().try_for_each(|map| self.survey_expr(map, &inner))
            }
            Expr::Quantified { variable, list, test, .. } => {
                let inner = self.with_items(variable, list, domains)?;
                self.survey_test(Some(test), &inner)
            }
            Expr::Reduce { accumulator, initial, variable, list, step } => {
                self.survey_expr(initial, domains)?;
                let mut inner = self.with_items(variable, list, domains)?;
                inner.insert(accumulator, self.possible_values(initial, domains)?);
                self.survey_expr(step, &inner)?;
                self.possible_values(expr, domains).map(drop)
            }
            Expr::Pattern(pattern) => {
                self.survey_patterns(std::slice::from_ref(pattern), &mut domains.clone())
            }
            Expr::PatternComprehension { pattern, filter, map } => {
                let mut inner = domains.clone();
                self.survey_patterns(std::slice::from_ref(pattern), &mut inner)?;
                self.survey_test(filter.as_deref(), &inner)?;
                self.survey_expr(map, &inner)
            }
            Expr::Binary(Divide | Modulo, dividend, divisor) => {
                self.survey_operands(expr.part(), domains)?;
                self.survey_division([dividend, divisor], domains)?;
                self.possible_values(expr, domains).map(drop)
            }
            Expr::HasLabels(target, _) => {
                self.survey_expr(target, domains)?;
                // The feature is about nodes. Not every engine tests a type in this way.
                match self.possible_values(target, domains)?.iter().find(|it| !it.is(Type::NODE)) {
                    Some(other) => wrong_type("a node", other),
                    None => Ok(()),
                }
            }
            Expr::Subquery(_, query) => self.survey_query(query, domains).map(drop),
            _ => {
                self.survey_operands(expr.part(), domains)?;
                if can_fail(expr) { self.possible_values(expr, domains).map(drop) } else { Ok(()) }
            }
        }
    }

    /// An engine may refuse the integer 0 whatever it divides, a float or null too. It may also
    /// refuse the remainder of the least integer by -1, whose quotient does not fit.
    fn survey_division(&mut self, operands: [&'q Expr; 2], domains: &Domains<'q>) -> Eval<()> {
        let mut may_be = |operand: usize, integer: i64| -> Eval<bool> {
            let is_it =
                |it: &Val| !matches!(it, Val::Float(_)) && it.float() == Some(integer as f64);
            Ok(self.possible_values(operands[operand], domains)?.iter().any(is_it))
        };
        if may_be(1, 0)? {
            Due::DivisionByZero.raise()
        } else if may_be(1, -1)? && may_be(0, i64::MIN)? {
            Due::Overflow.raise()
        } else {
            Ok(())
        }
    }

    fn with_items(
        &mut self,
        variable: &'q str,
        list: &'q Expr,
        domains: &Domains<'q>,
    ) -> Eval<Domains<'q>> {
        let mut inner = domains.clone();
        inner.insert(variable, self.possible_items(list, domains)?);
        Ok(inner)
    }

    fn possible_items(&mut self, list: &'q Expr, domains: &Domains<'q>) -> Eval<Rc<[Val]>> {
        self.survey_expr(list, domains)?;
        let mut all = Vec::new();
        for value in self.possible_values(list, domains)?.iter() {
            match value {
                Val::List(items, _) => all.extend(items.iter().cloned()),
                Val::Null => {}
                other => return wrong_type("a list", other),
            }
        }
        Ok(distinct(all))
    }

    /// The values of `expr` over every combination of its variables and aggregates.
    fn possible_values(&mut self, expr: &'q Expr, domains: &Domains<'q>) -> Eval<Rc<[Val]>> {
        let (mut aggregates, mut names) = (Vec::new(), Vec::new());
        inputs(expr, domains, &mut aggregates, &mut names);
        let mut choices: Vec<Rc<[Val]>> = names.iter().map(|name| domains[name].clone()).collect();
        for aggregate in &aggregates {
            choices.push(self.possible_totals(aggregate, domains)?);
        }
        let mut values = Vec::new();
        for choice in choices.iter().map(|it| it.iter().cloned()).multi_cartesian_product() {
            let mut choice = choice.into_iter();
            let mut row: Row = names.iter().copied().zip(&mut choice).collect();
            self.known = aggregates.iter().copied().zip(choice).collect();
            values.push(self.eval(expr, &mut row)?);
        }
        Ok(distinct(values))
    }

    /// Stand-ins for what an aggregate gives over any group.
    fn possible_totals(&mut self, aggregate: &'q Expr, domains: &Domains<'q>) -> Eval<Rc<[Val]>> {
        let counts = || Ok((0..=SMALL_COUNT).map(Val::Int).collect());
        let Expr::Call { name, arguments, .. } = aggregate else { return counts() };
        let mut values = Vec::new();
        for argument in arguments {
            values.push(self.possible_values(argument, domains)?);
        }
        let Some((values, shares)) = values.split_first() else { return counts() };
        let present = values.iter().filter(|value| !value.is_null()).cloned().collect_vec();
        let is_summable = |value: &Val| match value.plain() {
            Val::Int(integer) => integer.unsigned_abs() < SUMMABLE,
            other => matches!(other, Val::Float(_)),
        };
        let is_share = |share: &Val| share.float().is_some_and(|it| (0.0..=1.0).contains(&it));
        match name.as_str() {
            "count" => counts(),
            "collect" => Ok(lists_of(&present).into()),
            "min" | "max" => Ok(present.into_iter().chain([Val::Null]).collect()),
            _ if present.iter().all(is_summable)
                && shares.iter().all(|shares| shares.iter().all(is_share)) =>
            {
                Ok(present.into_iter().chain([Val::Null, Val::Int(0)]).collect())
            }
            _ => failure(ErrorKind::ArgumentError, format!("{name} may not take these values")),
        }
    }
}

/// The outermost aggregates of `expr`, and the variables that it may use outside them.
fn inputs<'q>(
    expr: &'q Expr,
    domains: &Domains<'q>,
    aggregates: &mut Vec<&'q Expr>,
    names: &mut Vec<&'q str>,
) {
    if expr.is_aggregate() {
        return aggregates.push(expr);
    }
    let holds_aggregate = expr.aggregates();
    let is_used = |name: &str| match expr {
        Expr::MapProjection { variable, .. } if variable == name => true,
        _ => !holds_aggregate && expr.mentions(|it| it == name),
    };
    let new = domains.keys().filter(|name| is_used(name) && !names.contains(name));
    names.extend(new.copied().collect_vec());
    for operand in operands(expr.part()).into_iter().filter(|_| holds_aggregate) {
        inputs(operand, domains, aggregates, names);
    }
}

fn operands(part: Part<'_>) -> Vec<&Expr> {
    let mut operands = Vec::new();
    part.children(&mut |child| {
        if let Part::Expr(operand) = child {
            operands.push(operand);
        }
    });
    operands
}

fn is_arithmetic(expr: &Expr) -> bool {
    use BinaryOp::*;
    matches!(
        expr,
        Expr::Binary(Add | Subtract | Multiply | Divide | Modulo | Power | Concatenate, ..)
            | Expr::Unary(UnaryOp::Minus | UnaryOp::Plus, _)
    )
}

/// Whether the operator itself fails on some values.
fn can_fail(expr: &Expr) -> bool {
    use BinaryOp::*;
    !matches!(
        expr,
        Expr::Literal(_)
            | Expr::Parameter(_)
            | Expr::Variable(_)
            | Expr::List(_)
            | Expr::Map(_)
            | Expr::IsType(..)
            | Expr::Unary(UnaryOp::IsNull | UnaryOp::IsNotNull, _)
            | Expr::Binary(Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual, ..)
    )
}

/// The empty list, each item alone, and all of them.
fn lists_of(items: &[Val]) -> Vec<Val> {
    let singles = items.iter().map(|item| Val::list([item.clone()]));
    singles.chain([Val::list([]), Val::list(items.iter().cloned())]).collect()
}

fn distinct(values: impl IntoIterator<Item = Val>) -> Rc<[Val]> {
    values.into_iter().sorted_by(order).dedup_by(identical).collect()
}
