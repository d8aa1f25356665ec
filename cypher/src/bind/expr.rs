//! The static type of an expression.

use gdbfuzz_graph::{Entity, Value};

use super::types::{Origin, Static};
use super::{Binder, Bound, Scope, grouped, refused, unmodelled};
use crate::ast::*;
use crate::dialect::Outcome;
use crate::{Departure, FUNCTIONS, Kind, Restriction, Type, is_aggregate};

fn cast<T>() -> Bound<T> {
    unmodelled("an implicit cast")
}

/// `of`, if no cast is needed to get it.
fn provided(fits: bool, of: Static) -> Bound<Static> {
    if fits { Ok(of) } else { cast() }
}

fn common<'a>(types: &[Static<'a>]) -> Bound<Static<'a>> {
    types.iter().try_fold(Static::Open, |all, next| all.common(next)).map_or_else(cast, Ok)
}

impl<'a> Binder<'a> {
    pub(super) fn test(&self, test: Option<&'a Expr>, scope: &Scope<'a>) -> Bound<()> {
        let Some(test) = test else { return Ok(()) };
        common(&[Static::BOOLEAN, self.expr(test, scope)?]).map(drop)
    }

    /// The type of the items of a list.
    pub(super) fn item(&self, list: &'a Expr, scope: &Scope<'a>) -> Bound<Static<'a>> {
        match self.expr(list, scope)? {
            Static::List(item) if item.is_known() => Ok(*item),
            _ if *list == Expr::List(Vec::new()) => Ok(Static::INTEGER),
            _ => cast(),
        }
    }

    fn all(
        &self,
        exprs: impl IntoIterator<Item = &'a Expr>,
        scope: &Scope<'a>,
    ) -> Bound<Vec<Static<'a>>> {
        exprs.into_iter().map(|expr| self.expr(expr, scope)).collect()
    }

    pub(super) fn expr(&self, expr: &'a Expr, scope: &Scope<'a>) -> Bound<Static<'a>> {
        match expr {
            _ if expr.is_boundary_float() => Ok(Static::FLOAT),
            Expr::Literal(value) => value_type(value, false),
            Expr::Parameter(name) => {
                let are_narrow = self.dialect.restricts(Restriction::NarrowIntegerParameters);
                match value_type(self.parameters.get(name).unwrap_or(&Value::Null), are_narrow)? {
                    // A client has to guess the type of a parameter from its value.
                    of if of.dynamic().depth > 1 => unmodelled("a list of lists as a parameter"),
                    of => Ok(of),
                }
            }
            Expr::Variable(name) => match scope.get(name.as_str()) {
                Some(of) => Ok(of.clone()),
                None => refused(format!("`{name}` is not in scope here")),
            },
            Expr::List(items) => match common(&self.all(items, scope)?)? {
                // The engine takes a list of nothing but nulls for one of integers.
                Static::Open if !items.is_empty() => Ok(Static::INTEGER.list()),
                item => Ok(item.list()),
            },
            Expr::Map(entries) => {
                let types = self.all(entries.iter().map(|(_, value)| value), scope)?;
                let keys = entries.iter().map(|(key, _)| key.as_str());
                let map = Static::Map(keys.zip(types.iter().map(Static::as_value)).collect());
                provided(!entries.is_empty(), map)
            }
            Expr::Property(target, key) => match self.expr(target, scope)? {
                Static::Element(element) => self.property_of(&element, key),
                Static::Map(entries) => {
                    let entry = entries.into_iter().find(|(own, of)| own == key && of.is_known());
                    entry.map_or_else(cast, |(_, of)| Ok(of))
                }
                _ => refused("only an element or a map has properties"),
            },
            Expr::Subscript(list, index) => {
                self.positions([&**index], scope)?;
                self.item(list, scope)
            }
            Expr::Slice { list, from, to } => {
                self.positions(from.iter().chain(to).map(|bound| &**bound), scope)?;
                Ok(self.item(list, scope)?.list())
            }
            Expr::Unary(UnaryOp::Not, operand) => {
                self.test(Some(operand), scope).map(|()| Static::BOOLEAN)
            }
            Expr::Unary(UnaryOp::IsNull | UnaryOp::IsNotNull, operand) => {
                self.expr(operand, scope).map(|_| Static::BOOLEAN)
            }
            Expr::Unary(UnaryOp::Minus, operand) => {
                let of = self.expr(operand, scope)?;
                provided(of.is_number() && of.is_exact(), of)
            }
            Expr::Binary(operator, left, right) => {
                binary(*operator, self.expr(left, scope)?, self.expr(right, scope)?)
            }
            Expr::CountStar => Ok(Static::INTEGER),
            Expr::Call { name, arguments, .. }
                if self.dialect.is_foreign(name, arguments.len()) =>
            {
                self.foreign_call(name, &self.all(arguments, scope)?)
            }
            Expr::Call { name, arguments, .. }
                if self.dialect.catalogue.has(name, arguments.len()) =>
            {
                self.call(self.dialect.unaliased(name), &self.all(arguments, scope)?)
            }
            Expr::Call { name, .. } if !self.dialect.functions.contains(name) => {
                unmodelled(&format!("the function {name:?}"))
            }
            Expr::Call { name, distinct, arguments } if is_aggregate(name) => {
                let arguments = self.all(arguments, scope)?;
                grouped(arguments.iter().filter(|_| *distinct))?;
                self.aggregate(name, &arguments)
            }
            Expr::Call { name, arguments, .. } => self.call(name, &self.all(arguments, scope)?),
            Expr::Case { subject, arms, otherwise } => {
                let subject = subject.as_ref().map(|it| self.expr(it, scope)).transpose()?;
                let subject = subject.unwrap_or(Static::BOOLEAN);
                let tests = self.all(arms.iter().map(|(when, _)| when), scope)?;
                let results = arms.iter().map(|(_, then)| then).chain(otherwise.as_deref());
                let results = self.all(results, scope)?;
                // The other arms are cast to the type of the first, and the tests to the subject's.
                let is_firm = |of: &Static| *of == Static::Open || of.is_exact();
                let fits = subject.is_exact()
                    && tests.iter().all(|test| subject.common(test).is_some())
                    && results.iter().all(is_firm);
                let result = common(&results)?;
                provided(fits && result.is_known(), result)
            }
            Expr::Quantified { variable, list, test, .. } => {
                let mut inner = scope.clone();
                inner.insert(variable, self.item(list, scope)?);
                self.test(Some(test), &inner).map(|()| Static::BOOLEAN)
            }
            Expr::Pattern(pattern) => {
                let is_bare = matches!(pattern.hops.first().map(|hop| &hop.segment),
                    Some(Segment::Relationship(RelationshipPattern { types: None, length: None, direction, .. }))
                        if *direction != Direction::Right);
                let what = "this pattern is read as arithmetic";
                self.unless(Restriction::BarePatternTestsAreArithmetic, is_bare, what)?;
                self.matched(pattern, &mut scope.clone()).map(|()| Static::BOOLEAN)
            }
            Expr::Subquery(kind @ (SubqueryKind::Exists | SubqueryKind::Count), query)
                if let [clauses] = query.branches.as_slice()
                    && let [Clause::Match(only @ Match { optional: false, .. })] = &clauses[..] =>
            {
                self.matching(only, &mut scope.clone())?;
                Ok(if *kind == SubqueryKind::Count { Static::INTEGER } else { Static::BOOLEAN })
            }
            _ => unmodelled("this kind of expression"),
        }
    }

    fn positions(&self, exprs: impl IntoIterator<Item = &'a Expr>, scope: &Scope<'a>) -> Bound<()> {
        let is_position = |of: &Static| matches!(*of, Static::INTEGER | Static::Narrow);
        if self.all(exprs, scope)?.iter().all(is_position) { Ok(()) } else { cast() }
    }

    fn aggregate(&self, name: &str, arguments: &[Static<'a>]) -> Bound<Static<'a>> {
        let Some(of) = arguments.first().filter(|of| of.is_known()).cloned() else { return cast() };
        match name {
            "count" => Ok(Static::INTEGER),
            "collect" => Ok(of.list()),
            "min" | "max" => self.sortable(&of).map(|()| of),
            _ if !of.is_number() => cast(),
            "sum" if of != Static::FLOAT => {
                let is_wide = self.dialect.restricts(Restriction::WideSums);
                Ok(if is_wide { Static::Wide } else { Static::INTEGER })
            }
            "percentileDisc" => Ok(of),
            _ => Ok(Static::FLOAT),
        }
    }

    /// The engine picks an overload by the types, so they must be just those of a signature.
    fn foreign_call(&self, name: &str, arguments: &[Static<'a>]) -> Bound<Static<'a>> {
        let is = |at: usize, of: Type| arguments[at].dynamic() == of;
        match self.dialect.catalogue.result(name, arguments.len(), is) {
            _ if !arguments.iter().all(Static::is_exact) => cast(),
            Outcome::Of(of) => Ok(Static::plain(of, false)),
            Outcome::OwnType => Ok(Static::Own),
            Outcome::Misfit => cast(),
        }
    }

    fn call(&self, name: &str, arguments: &[Static<'a>]) -> Bound<Static<'a>> {
        match (name, arguments) {
            ("coalesce", _) => return common(arguments).and_then(|of| provided(of.is_known(), of)),
            ("id", [Static::Element(_)]) => return Ok(Static::Own),
            ("nullIf", [value, other]) => {
                return provided(value.is_exact() && value == other, value.as_value());
            }
            _ => {}
        }
        let function = FUNCTIONS.iter().find(|function| {
            function.name == name
                && function.parameters.len() == arguments.len()
                && function.parameters.iter().zip(arguments).all(|(to, of)| to.holds(of.dynamic()))
        });
        let Some(function) =
            function.filter(|it| !self.dialect.missing_overloads.contains(&it.signature()))
        else {
            return unmodelled(&format!("{name} of these types"));
        };
        // An integer of another width picks another overload, whose result may have that width.
        let keeps_width = !matches!(function.result.kind, Kind::Integer | Kind::Float);
        let fits = |of: &Static| match of {
            Static::Narrow => keeps_width,
            Static::Wide => false,
            other => other.is_known(),
        };
        let on_path =
            |entity| Ok(Static::Element(self.element(entity, None, Origin::Path)?).list());
        let keeps_integers = self.dialect.departs(Departure::RoundingKeepsIntegers);
        match (function.result.kind, arguments) {
            _ if !arguments.iter().all(fits) => cast(),
            (Kind::Node, [Static::Path]) => on_path(Entity::Node),
            (Kind::Relationship, [Static::Path]) => on_path(Entity::Relationship),
            (Kind::Any, [list]) if function.result.depth > 0 => Ok(list.clone()),
            (Kind::Any, [Static::List(item)]) => Ok((**item).clone()),
            (_, [of]) if keeps_integers && ["ceil", "floor", "round"].contains(&name) => {
                Ok(of.clone())
            }
            (kind, _) if kind != Kind::Any && kind.is_plain() => {
                Ok(Static::plain(function.result, false))
            }
            _ => unmodelled(&format!("the result of {name}")),
        }
    }
}

fn value_type<'a>(value: &Value, has_narrow_integers: bool) -> Bound<Static<'a>> {
    match value {
        Value::List(items) => {
            let types = items.iter().map(|item| value_type(item, has_narrow_integers));
            Ok(common(&types.collect::<Bound<Vec<_>>>()?)?.list())
        }
        Value::Map(_) => unmodelled("a map that is given whole"),
        scalar => Ok(Static::plain(Type::of_value(scalar), has_narrow_integers)),
    }
}

fn binary<'a>(operator: BinaryOp, left: Static<'a>, right: Static<'a>) -> Bound<Static<'a>> {
    use BinaryOp::*;
    let both_are = |of: Static<'a>| left.common(&of).is_some() && right.common(&of).is_some();
    let fits = match operator {
        Or | Xor | And => both_are(Static::BOOLEAN),
        Equal | NotEqual => left.equates(&right),
        Less | LessOrEqual | Greater | GreaterOrEqual => left.orders(&right),
        In => match &right {
            Static::List(item) => left.equates(item),
            other => *other == Static::Open && left.is_scalar(),
        },
        StartsWith | EndsWith | Contains | Matches => both_are(Static::STRING),
        Concatenate => false,
        Add | Subtract | Multiply | Divide | Modulo | Power => {
            return arithmetic(operator, left, right);
        }
    };
    provided(fits, Static::BOOLEAN)
}

fn arithmetic<'a>(operator: BinaryOp, left: Static<'a>, right: Static<'a>) -> Bound<Static<'a>> {
    let both = [left, right];
    match (operator, &both) {
        (BinaryOp::Add, [Static::STRING, Static::STRING] | [Static::List(_), Static::List(_)]) => {
            let is_firm = |of: &Static| of.is_exact() || !of.is_known();
            provided(both.iter().all(is_firm), common(&both)?)
        }
        _ if !both.iter().all(|of| of.is_number() || *of == Static::Open) => cast(),
        (BinaryOp::Power, _) => provided(both.iter().all(Static::is_known), Static::FLOAT),
        // Two narrow integers overflow where the language's do not.
        _ => [Static::FLOAT, Static::Wide, Static::INTEGER]
            .into_iter()
            .find(|widest| both.contains(widest))
            .map_or_else(cast, Ok),
    }
}
