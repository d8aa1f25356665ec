use super::{Checked, Checker, Context, ELEMENT, KEYED, Place, Scope};
use super::{either, invalid, lookup, overlap, pattern, require};
use crate::ast::*;
use crate::{ErrorKind, EvalError, FUNCTIONS, Kind, Type, is_aggregate};

const LIST: Type = Type::ANY.list();
const DURATION: Type = Type::of(Kind::Duration);

pub(super) fn check(expr: &Expr, scope: &Scope) -> Checked<Type> {
    Context::of(scope).expr(expr)
}

impl<'a> Context<'a> {
    pub fn of(scope: &'a Scope) -> Context<'a> {
        Context { scope, aggregates: false, known: &[] }
    }

    /// For what is evaluated once for each item or match.
    fn inside(self, scope: &'a Scope) -> Context<'a> {
        Context { scope, aggregates: false, ..self }
    }

    fn scope_with(self, variables: &[(&String, Type)]) -> Scope {
        let mut scope = self.scope.clone();
        scope.extend(variables.iter().map(|&(name, of)| (name.clone(), of)));
        scope
    }

    /// An expression whose truth is wanted. Only here is a pattern a predicate.
    pub fn test(self, expr: &Expr) -> Checked<()> {
        match expr {
            Expr::Pattern(pattern) => pattern::predicate(pattern, self.scope),
            _ => self.typed(expr, &[Type::BOOLEAN]).map(drop),
        }
    }

    fn typed(self, expr: &Expr, allowed: &[Type]) -> Checked<Type> {
        let of = self.expr(expr)?;
        require(of, allowed).map(|()| of)
    }

    /// The type of the items of a list.
    pub fn item(self, list: &Expr) -> Checked<Type> {
        Ok(self.typed(list, &[LIST])?.item().unwrap_or(Type::ANY))
    }

    /// The type that holds them all. A literal null is of every type.
    fn common<'e>(self, exprs: impl IntoIterator<Item = &'e Expr>) -> Checked<Type> {
        let mut common = None;
        for expr in exprs.into_iter().filter(|expr| **expr != Expr::NULL) {
            let of = self.expr(expr)?;
            common = Some(common.map_or(of, |earlier| either(earlier, of)));
        }
        Ok(common.unwrap_or(Type::ANY))
    }

    pub fn expr(self, expr: &Expr) -> Checked<Type> {
        if let Some((_, of)) = self.known.iter().find(|(part, _)| std::ptr::eq(*part, expr)) {
            return Ok(*of);
        }
        match expr {
            Expr::Literal(value) => Ok(Type::of_value(value)),
            Expr::Parameter(_) => Ok(Type::ANY),
            Expr::Variable(name) => lookup(self.scope, name),
            Expr::List(items) => self.common(items).map(Type::list),
            Expr::Map(entries) => {
                self.common(entries.iter().map(|(_, value)| value)).map(|_| Type::MAP)
            }
            Expr::Property(target, _) => self.property(target),
            Expr::Subscript(target, index) => self.subscript(target, index),
            Expr::Slice { list, from, to } => {
                for bound in from.iter().chain(to) {
                    self.typed(bound, &[Type::INTEGER])?;
                }
                self.item(list).map(Type::list)
            }
            Expr::Unary(UnaryOp::Not, operand) => self.test(operand).map(|()| Type::BOOLEAN),
            Expr::Unary(UnaryOp::Minus | UnaryOp::Plus, operand) => {
                self.typed(operand, &[Type::NUMBER, DURATION])
            }
            Expr::Unary(UnaryOp::IsNull | UnaryOp::IsNotNull, operand)
            | Expr::IsType(operand, _) => self.expr(operand).map(|_| Type::BOOLEAN),
            Expr::Binary(operator, left, right) => self.binary(*operator, left, right),
            Expr::HasLabels(_, LabelExpr::Dynamic { .. }) => {
                Err(EvalError::Unsupported("a dynamic label as a test".into()))
            }
            Expr::HasLabels(target, _) => self.typed(target, ELEMENT).map(|_| Type::BOOLEAN),
            Expr::CountStar => self.aggregate("count", &[Expr::NULL]),
            Expr::Call { name, arguments, .. } if is_aggregate(name) => {
                self.aggregate(name, arguments)
            }
            Expr::Call { distinct: true, .. } => invalid("only an aggregate takes DISTINCT"),
            Expr::Call { name, arguments, .. } => self.call(name, arguments),
            Expr::Case { subject, arms, otherwise } => {
                self.common(subject.as_deref())?;
                for (when, _) in arms {
                    if subject.is_some() { self.expr(when).map(drop) } else { self.test(when) }?;
                }
                self.common(arms.iter().map(|(_, then)| then).chain(otherwise.as_deref()))
            }
            Expr::Comprehension { variable, list, filter, map } => {
                let item = self.item(list)?;
                let scope = self.scope_with(&[(variable, item)]);
                filter.iter().try_for_each(|filter| self.inside(&scope).test(filter))?;
                map.as_ref().map_or(Ok(item), |map| self.inside(&scope).expr(map)).map(Type::list)
            }
            Expr::Quantified { variable, list, test, .. } => {
                let scope = self.scope_with(&[(variable, self.item(list)?)]);
                self.inside(&scope).test(test).map(|()| Type::BOOLEAN)
            }
            Expr::Reduce { accumulator, initial, variable, list, step } => {
                self.reduce((accumulator, self.expr(initial)?), (variable, self.item(list)?), step)
            }
            Expr::MapProjection { variable, items } => {
                require(lookup(self.scope, variable)?, KEYED)?;
                let values = items.iter().filter_map(|item| match item {
                    MapItem::Entry(_, value) => Some(value),
                    MapItem::Property(_) | MapItem::AllProperties => None,
                });
                self.common(values).map(|_| Type::MAP)
            }
            Expr::Pattern(pattern) => match pattern.shortest {
                Some(Shortest::One) => pattern::predicate(pattern, self.scope).map(|()| Type::PATH),
                Some(_) => pattern::predicate(pattern, self.scope).map(|()| Type::PATH.list()),
                None => invalid("a pattern is an expression only where a test is wanted"),
            },
            Expr::PatternComprehension { pattern, filter, map } => {
                self.pattern_comprehension(pattern, filter.as_deref(), map)
            }
            Expr::Subquery(kind, query) => self.subquery(*kind, query),
        }
    }

    fn property(self, target: &Expr) -> Checked<Type> {
        let of = self.expr(target)?;
        let is_plain =
            [Type::BOOLEAN, Type::NUMBER, Type::STRING, LIST].iter().any(|it| it.holds(of));
        let kind = match of {
            Type::PATH => ErrorKind::SyntaxError,
            _ if is_plain => ErrorKind::TypeError,
            _ => return Ok(Type::ANY),
        };
        Err(EvalError::Invalid { kind, message: format!("{of} has no properties") })
    }

    fn subscript(self, target: &Expr, index: &Expr) -> Checked<Type> {
        let (target, _) = (self.expr(target)?, self.expr(index)?);
        Ok(target.item().unwrap_or(Type::ANY))
    }

    fn reduce(self, total: (&String, Type), item: (&String, Type), step: &Expr) -> Checked<Type> {
        if total.0 == item.0 {
            return invalid("reduce needs two different variables");
        }
        let next = self.inside(&self.scope_with(&[total, item])).expr(step)?;
        let plain = [Type::INTEGER, Type::STRING, Type::BOOLEAN];
        if total.1 != next && plain.contains(&total.1) && plain.contains(&next) {
            return invalid("reduce changes the type of its accumulator");
        }
        Ok(either(total.1, next))
    }

    fn pattern_comprehension(
        self,
        pattern: &Pattern,
        filter: Option<&Expr>,
        map: &Expr,
    ) -> Checked<Type> {
        if pattern.hops.is_empty() || pattern.shortest.is_some() {
            return invalid("a pattern comprehension takes a plain pattern with a relationship");
        }
        let mut scope = self.scope.clone();
        pattern::matched(std::slice::from_ref(pattern), &mut scope)?;
        filter.iter().try_for_each(|filter| self.inside(&scope).test(filter))?;
        self.inside(&scope).expr(map).map(Type::list)
    }

    fn subquery(self, kind: SubqueryKind, query: &Query) -> Checked<Type> {
        if query.writes() {
            return invalid("a subquery in an expression cannot write");
        }
        let checker = Checker::new(Place::Expression, self.scope);
        match (kind, &checker.query(query, |_| Ok(self.scope.clone()))?[..]) {
            (SubqueryKind::Exists, _) => Ok(Type::BOOLEAN),
            (SubqueryKind::Count, _) => Ok(Type::INTEGER),
            (SubqueryKind::Collect, [(_, of)]) => Ok(of.list()),
            (SubqueryKind::Collect, _) => invalid("COLLECT must return one column"),
        }
    }

    fn binary(self, operator: BinaryOp, left: &Expr, right: &Expr) -> Checked<Type> {
        use BinaryOp::*;
        if let Or | Xor | And = operator {
            self.test(left)?;
            return self.test(right).map(|()| Type::BOOLEAN);
        }
        let (left, right) = (self.expr(left)?, self.expr(right)?);
        match operator {
            In => require(right, &[LIST]).map(|()| Type::BOOLEAN),
            Concatenate => match [Type::STRING, LIST]
                .into_iter()
                .filter(|of| overlap(*of, left) && overlap(*of, right))
                .count()
            {
                0 => invalid(format!("there is no {left} || {right}")),
                _ => Ok(either(left, right)),
            },
            Add | Subtract | Multiply | Divide | Modulo | Power => {
                arithmetic(operator, left, right)
                    .map_or_else(|| invalid(format!("there is no {left} {operator} {right}")), Ok)
            }
            _ => Ok(Type::BOOLEAN),
        }
    }

    fn aggregate(self, name: &str, arguments: &[Expr]) -> Checked<Type> {
        if !self.aggregates {
            return invalid(format!("{name} cannot aggregate here"));
        }
        let inner = self.inside(self.scope);
        let is_random =
            |part: Part| matches!(part, Part::Expr(Expr::Call { name, .. }) if name == "rand");
        match (name, arguments) {
            (_, [value]) if value.any(is_random) => invalid("rand() cannot be aggregated"),
            ("count", [value]) => inner.expr(value).map(|_| Type::INTEGER),
            ("collect", [value]) => inner.expr(value).map(Type::list),
            ("min" | "max", [value]) => inner.expr(value),
            // The sum of no rows is the integer 0.
            ("sum", [value]) => {
                Ok(either(inner.typed(value, &[Type::NUMBER, DURATION])?, Type::INTEGER))
            }
            ("avg", [value]) => match inner.typed(value, &[Type::NUMBER, DURATION])? {
                of if Type::NUMBER.holds(of) => Ok(Type::FLOAT),
                of => Ok(of),
            },
            ("stDev" | "stDevP", [value]) => {
                inner.typed(value, &[Type::NUMBER]).map(|_| Type::FLOAT)
            }
            ("percentileCont" | "percentileDisc", [value, share]) => {
                inner.typed(share, &[Type::NUMBER])?;
                inner.typed(value, &[Type::NUMBER]).map(|_| Type::NUMBER)
            }
            _ => invalid(format!("{name} takes another number of arguments")),
        }
    }

    fn call(self, name: &str, arguments: &[Expr]) -> Checked<Type> {
        match (name, arguments) {
            ("coalesce", [_, ..]) => return self.common(arguments),
            (_, [test @ Expr::Pattern(_)]) if name.eq_ignore_ascii_case("exists") => {
                return self.test(test).map(|()| Type::BOOLEAN);
            }
            _ => {}
        }
        let types: Vec<Type> =
            arguments.iter().map(|each| self.expr(each)).collect::<Checked<_>>()?;
        let named = FUNCTIONS.iter().filter(|function| function.name == name);
        let fitting = named.clone().filter(|function| {
            function.parameters.len() == types.len()
                && function.parameters.iter().zip(&types).all(|(&wanted, &of)| overlap(wanted, of))
        });
        let results = fitting.map(|function| match function.result {
            Type::ANY if function.parameters[0] == LIST => types[0].item().unwrap_or(Type::ANY),
            Type::ANY => types[0],
            LIST if types[0] != Type::ANY => types[0],
            result => result,
        });
        match (results.reduce(either), named.clone().next()) {
            (Some(result), _) => Ok(result),
            (None, Some(known)) if known.open_ended => Ok(known.result),
            (None, Some(_)) if name == "round" && types.len() > 1 => Ok(Type::ANY),
            (None, Some(_)) => invalid(format!("{name} does not take these arguments")),
            // A function that the table lacks may well be one that an engine has.
            (None, None) => Ok(Type::ANY),
        }
    }
}

fn arithmetic(operator: BinaryOp, left: Type, right: Type) -> Option<Type> {
    use BinaryOp::*;
    use Kind::{Date, DateTime, LocalDateTime, LocalTime, Time};
    let is_number = |of| Type::NUMBER.holds(of);
    let is_instant =
        |of| [Date, LocalTime, Time, LocalDateTime, DateTime].map(Type::of).contains(&of);
    let is_unknown = left == Type::ANY || right == Type::ANY;
    let both_may_be = |allowed: &dyn Fn(Type) -> bool| {
        [left, right].into_iter().all(|of| of == Type::ANY || is_number(of) || allowed(of))
    };
    Some(match operator {
        Add if left.depth > 0 || right.depth > 0 => match is_unknown {
            true => LIST,
            false => either(left.item().unwrap_or(left), right.item().unwrap_or(right)).list(),
        },
        Power if both_may_be(&|_| false) => Type::FLOAT,
        _ if left == Type::INTEGER && right == Type::INTEGER => Type::INTEGER,
        _ if is_number(left) && is_number(right) => {
            match left == Type::FLOAT || right == Type::FLOAT {
                true => Type::FLOAT,
                false => Type::NUMBER,
            }
        }
        Add if is_unknown => Type::ANY,
        Add if both_may_be(&|of| of == Type::STRING) => Type::STRING,
        Add | Subtract if right == DURATION && (left == DURATION || is_instant(left)) => left,
        Add if left == DURATION && is_instant(right) => right,
        Multiply | Divide if left == DURATION && is_number(right) => DURATION,
        Multiply if is_number(left) && right == DURATION => DURATION,
        Subtract if is_unknown && both_may_be(&|of| of == DURATION || is_instant(of)) => Type::ANY,
        Multiply | Divide if is_unknown && both_may_be(&|of| of == DURATION) => Type::ANY,
        Modulo if both_may_be(&|_| false) => Type::NUMBER,
        _ => return None,
    })
}
