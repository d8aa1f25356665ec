use std::rc::Rc;

use super::compare::{all, any};
use super::val::{Doubt, Entries, Order, Val};
use super::{
    ErrorKind, Eval, EvalError, Row, Run, failure, get, mismatch, unsupported, wrong_type,
};
use crate::ast::*;
use crate::{Departure, Type};

pub(crate) const POSITION: &str = "a list with no promised order is read by position";

impl<'q> Run<'q> {
    /// `row` is as it was when this returns.
    pub(super) fn eval(&mut self, expr: &'q Expr, row: &mut Row<'q>) -> Eval<Val> {
        self.spend(1)?;
        if let Some((_, value)) = self.known.iter().rev().find(|(it, _)| std::ptr::eq(*it, expr)) {
            return Ok(self.revealed(&value.clone()));
        }
        match expr {
            Expr::Literal(value) => Ok(value.into()),
            Expr::Parameter(name) => Ok(self.parameters.get(name).map_or(Val::Null, Val::from)),
            Expr::Variable(name) => self.variable(name, row),
            Expr::List(items) => {
                let items = self.eval_all(items, row)?;
                self.built(Val::list(items))
            }
            Expr::Map(entries) => self.map(entries, row),
            Expr::Property(target, key) => {
                let target = self.eval(target, row)?;
                self.property(&target, key)
            }
            Expr::Subscript(target, index) => {
                let (target, index) = (self.eval(target, row)?, self.eval(index, row)?);
                self.subscript(&target, &index)
            }
            Expr::Slice { list, from, to } => self.slice(list, from.as_deref(), to.as_deref(), row),
            Expr::Unary(operator, operand) => self.unary(*operator, operand, row),
            // These stand for the floats themselves, which the dialect spells in another way.
            Expr::Binary(..)
                if self.departs(Departure::FloatDivisionByZeroFails)
                    && let Some(float) = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY]
                        .into_iter()
                        .find(|it| expr.is_boundary_float() && *expr == Expr::of(*it)) =>
            {
                Ok(Val::Float(float))
            }
            Expr::Binary(operator, left, right) => {
                self.binary(*operator, left, right, row).inspect(|it| self.note_computed(it))
            }
            Expr::HasLabels(target, labels) => {
                let target = self.eval(target, row)?;
                self.has_labels(&target, labels).map(Val::from)
            }
            Expr::IsType(target, of) => {
                let target = self.eval(target, row)?;
                if target.holds(&|part| part.doubt() == Some(Doubt::Form)) {
                    self.observed(&Val::Null.doubted(Doubt::Form));
                }
                Ok(Val::Bool(target.is(*of)))
            }
            Expr::Call { name, arguments, .. } => {
                self.call(name, arguments, row).inspect(|it| self.note_computed(it))
            }
            Expr::CountStar => unsupported("an aggregate in this place"),
            Expr::Case { subject, arms, otherwise } => {
                let chosen = self.arm(subject.as_deref(), arms, row)?.or(otherwise.as_deref());
                chosen.map_or(Ok(Val::Null), |chosen| self.eval(chosen, row))
            }
            Expr::Comprehension { variable, list, filter, map } => {
                self.comprehension(variable, list, filter.as_deref(), map.as_deref(), row)
            }
            Expr::Quantified { quantifier, variable, list, test } => {
                self.quantified(*quantifier, variable, list, test, row).map(Val::from)
            }
            Expr::Reduce { accumulator, initial, variable, list, step } => {
                self.reduce((accumulator, initial), (variable, list), step, row)
            }
            Expr::MapProjection { variable, items } => self.map_projection(variable, items, row),
            Expr::Pattern(pattern) => self.pattern_value(pattern, row),
            Expr::PatternComprehension { pattern, filter, map } => {
                self.pattern_comprehension(pattern, filter.as_deref(), map, row)
            }
            Expr::Subquery(kind, query) => self.subquery(*kind, query, row),
        }
    }

    fn note_computed(&mut self, value: &Val) {
        if let Val::Float(float) = value
            && !float.is_finite()
        {
            self.non_finite.insert((*float).into());
        }
    }

    pub(super) fn eval_all(&mut self, exprs: &'q [Expr], row: &mut Row<'q>) -> Eval<Vec<Val>> {
        exprs.iter().map(|expr| self.eval(expr, row)).collect()
    }

    pub(super) fn variable(&mut self, name: &str, row: &Row) -> Eval<Val> {
        match get(row, name) {
            Some(value) => Ok(self.revealed(value)),
            None => unsupported(format!("`{name}` in this place")),
        }
    }

    pub(super) fn truth(&mut self, expr: &'q Expr, row: &mut Row<'q>) -> Eval<Option<bool>> {
        match (self.eval(expr, row)?, expr) {
            (Val::Bool(truth), _) => Ok(Some(truth)),
            (Val::Null, _) => Ok(None),
            (_, Expr::Pattern(_)) => unsupported("a shortest path as a test"),
            (other, _) => wrong_type("a boolean", &other),
        }
    }

    /// Whether a filter, if there is one, keeps the row.
    pub(super) fn passes(&mut self, filter: Option<&'q Expr>, row: &mut Row<'q>) -> Eval<bool> {
        filter.map_or(Ok(true), |filter| Ok(self.truth(filter, row)? == Some(true)))
    }

    /// Combines tests that an engine may stop evaluating once one gives `decisive`.
    pub(super) fn lazily(
        &mut self,
        decisive: bool,
        outcomes: impl IntoIterator<Item = Eval<Option<bool>>>,
    ) -> Eval<Option<bool>> {
        let (mut truth, mut errors) = (Some(!decisive), Vec::new());
        for outcome in outcomes {
            match outcome {
                Ok(next) => truth = if decisive { any([truth, next]) } else { all([truth, next]) },
                Err(error @ EvalError::Runtime { .. }) => errors.push(error),
                Err(stop) => return Err(stop),
            }
        }
        self.shuffle(&mut errors);
        match errors.into_iter().next() {
            Some(error) if truth != Some(decisive) || self.flip() => Err(error),
            error => {
                self.open.may_fail |= error.is_some();
                Ok(truth)
            }
        }
    }

    /// AND or OR. If one operand decides it, what is open about the other does not matter.
    fn connective(
        &mut self,
        decisive: bool,
        operands: [&'q Expr; 2],
        row: &mut Row<'q>,
    ) -> Eval<Option<bool>> {
        let before = self.open.undetermined.take();
        let (mut reason, mut is_decided) = (None, false);
        let outcomes = operands.map(|operand| {
            let outcome = self.truth(operand, row);
            let own = self.open.undetermined.take();
            is_decided |= own.is_none() && outcome == Ok(Some(decisive));
            reason = reason.or(own);
            outcome
        });
        self.open.undetermined = before.or(reason.filter(|_| !is_decided));
        self.lazily(decisive, outcomes)
    }

    fn unary(&mut self, operator: UnaryOp, operand: &'q Expr, row: &mut Row<'q>) -> Eval<Val> {
        if operator == UnaryOp::Not {
            return Ok(self.truth(operand, row)?.map(|truth| !truth).into());
        }
        let value = self.eval(operand, row)?;
        match operator {
            UnaryOp::IsNull => Ok(Val::Bool(value.is_null())),
            UnaryOp::IsNotNull => Ok(Val::Bool(!value.is_null())),
            _ => self.across(&[value], &|run, value| {
                let result = run.signed(operator, &value[0]);
                run.or_null(result)
            }),
        }
    }

    fn binary(
        &mut self,
        operator: BinaryOp,
        left: &'q Expr,
        right: &'q Expr,
        row: &mut Row<'q>,
    ) -> Eval<Val> {
        use BinaryOp::*;
        match operator {
            And | Or => self.connective(operator == Or, [left, right], row).map(Val::from),
            Xor => {
                let (left, right) = (self.truth(left, row)?, self.truth(right, row)?);
                Ok(left.zip(right).map(|(left, right)| left != right).into())
            }
            _ => {
                let (left, right) = (self.eval(left, row)?, self.eval(right, row)?);
                self.operate(operator, left, right)
            }
        }
    }

    fn operate(&mut self, operator: BinaryOp, left: Val, right: Val) -> Eval<Val> {
        use BinaryOp::*;
        if let Val::List(items, _) = &right {
            self.spend(items.len() / 4)?;
        }
        Ok(match (operator, &left, &right) {
            (Equal, ..) => self.equal(&left, &right).into(),
            (NotEqual, ..) => self.equal(&left, &right).map(|same| !same).into(),
            (Less | LessOrEqual | Greater | GreaterOrEqual, ..) => {
                self.inequality(operator, &left, &right).into()
            }
            (In, Val::Null, Val::List(..)) if self.departs(Departure::NullInEmptyListIsNull) => {
                Val::Null
            }
            (In, _, Val::List(items, _)) => {
                let skips_nulls = self.departs(Departure::InSkipsNulls);
                let items = items.iter().filter(|item| !(skips_nulls && item.is_null()));
                any(items.map(|item| self.equal(&left, item))).into()
            }
            (In | Matches, _, Val::Null) => Val::Null,
            (In, ..) => return wrong_type("a list", &right),
            (StartsWith, Val::Str(text), Val::Str(part)) => Val::Bool(text.starts_with(&**part)),
            (EndsWith, Val::Str(text), Val::Str(part)) => Val::Bool(text.ends_with(&**part)),
            (Contains, Val::Str(text), Val::Str(part)) => Val::Bool(text.contains(&**part)),
            (Matches, Val::Str(text), Val::Str(pattern)) => Val::Bool(self.matches(text, pattern)?),
            (StartsWith | EndsWith | Contains, ..)
                if !(left.is(Type::STRING) && right.is(Type::STRING))
                    && self.departs(Departure::StringTestsNeedStrings) =>
            {
                return wrong_type("a string", if left.is(Type::STRING) { &right } else { &left });
            }
            (StartsWith | EndsWith | Contains, ..) | (Matches, _, Val::Str(_)) => Val::Null,
            (Matches, ..) => return wrong_type("a string", &right),
            (Concatenate, Val::Str(_), Val::Str(_))
            | (Concatenate, Val::List(..), Val::List(..)) => {
                return self.arithmetic(Add, left, right);
            }
            (Concatenate, ..) => {
                let is_joinable = |it: &Val| matches!(it, Val::Null | Val::Str(_) | Val::List(..));
                self.open.may_fail |= !is_joinable(&left) || !is_joinable(&right);
                return if left.is_null() || right.is_null() {
                    Ok(Val::Null)
                } else {
                    mismatch(operator, &left, &right)
                };
            }
            _ => return self.arithmetic(operator, left, right),
        })
    }

    fn arm(
        &mut self,
        subject: Option<&'q Expr>,
        arms: &'q [(Expr, Expr)],
        row: &mut Row<'q>,
    ) -> Eval<Option<&'q Expr>> {
        let subject = subject.map(|subject| self.eval(subject, row)).transpose()?;
        for (when, then) in arms {
            let truth = match &subject {
                None => self.truth(when, row)?,
                Some(subject) => {
                    let value = self.eval(when, row)?;
                    let both_null = subject.is_null() && value.is_null();
                    self.equal(subject, &value)
                        .or(Some(both_null && self.departs(Departure::NullMatchesNullInCase)))
                }
            };
            if truth == Some(true) {
                return Ok(Some(then));
            }
        }
        Ok(None)
    }

    fn map(&mut self, entries: &'q [(String, Expr)], row: &mut Row<'q>) -> Eval<Val> {
        let map = entries.iter().map(|(key, value)| Ok((key.clone(), self.eval(value, row)?)));
        let map: Entries = map.collect::<Eval<_>>()?;
        if map.len() < entries.len() {
            self.undetermined("a key stands twice in a map");
        }
        self.built(Val::Map(Rc::new(map)))
    }

    fn map_projection(&mut self, name: &str, items: &'q [MapItem], row: &mut Row<'q>) -> Eval<Val> {
        let source = self.variable(name, row)?;
        if source.is_null() {
            return Ok(Val::Null);
        }
        let takes_all = items.contains(&MapItem::AllProperties);
        let mut entries = if takes_all { self.entries(&source)? } else { Entries::new() };
        for item in items {
            match item {
                MapItem::AllProperties => None,
                MapItem::Property(key) => entries.insert(key.clone(), self.property(&source, key)?),
                MapItem::Entry(key, value) => entries.insert(key.clone(), self.eval(value, row)?),
            };
        }
        self.built(Val::Map(Rc::new(entries)))
    }

    fn subscript(&mut self, target: &Val, index: &Val) -> Eval<Val> {
        match (target, self.observed(index)) {
            (Val::Null, _) | (_, Val::Null) => Ok(Val::Null),
            (Val::List(items, order), &Val::Int(index))
                if self.departs(Departure::ListsStartAtOne) =>
            {
                if !(1..=items.len() as u64).contains(&index.unsigned_abs()) {
                    return failure(ErrorKind::ArgumentError, "the list has no such item");
                }
                Ok(self.item_at(items, *order, index - i64::from(index > 0)))
            }
            (Val::List(items, order), Val::Int(index)) => Ok(self.item_at(items, *order, *index)),
            (Val::List(..), other) => wrong_type("an integer", other),
            (Val::Map(_) | Val::Node(_) | Val::Rel(_), Val::Str(key)) => self.property(target, key),
            (Val::Map(_) | Val::Node(_) | Val::Rel(_), other) => wrong_type("a string", other),
            _ => wrong_type("a list or map", target),
        }
    }

    /// A negative index counts from the end.
    pub(crate) fn item_at(&mut self, items: &[Val], order: Order, index: i64) -> Val {
        let index = if index < 0 { index + items.len() as i64 } else { index };
        let item = usize::try_from(index).ok().and_then(|index| items.get(index));
        if item.is_some() && order == Order::Any {
            self.undetermined(POSITION);
        }
        item.cloned().unwrap_or(Val::Null)
    }

    fn slice(
        &mut self,
        list: &'q Expr,
        from: Option<&'q Expr>,
        to: Option<&'q Expr>,
        row: &mut Row<'q>,
    ) -> Eval<Val> {
        let list = self.eval(list, row)?;
        let from = from.map_or(Ok(Val::Int(0)), |from| self.eval(from, row))?;
        let to = to.map_or(Ok(Val::Int(i64::MAX)), |to| self.eval(to, row))?;
        match (&list, self.observed(&from), self.observed(&to)) {
            (Val::Null, ..) | (_, Val::Null, _) | (.., Val::Null) => Ok(Val::Null),
            (Val::List(items, order), &Val::Int(from), &Val::Int(to))
                if self.departs(Departure::ListsStartAtOne) =>
            {
                let to = if to == -1 { i64::MAX } else { to + i64::from(to < 0) };
                self.sublist(items, *order, from - i64::from(from > 0), to)
            }
            (Val::List(items, order), Val::Int(from), Val::Int(to)) => {
                self.sublist(items, *order, *from, *to)
            }
            (Val::List(..), Val::Int(_), other) | (Val::List(..), other, _) => {
                wrong_type("an integer", other)
            }
            _ => wrong_type("a list", &list),
        }
    }

    pub(crate) fn sublist(&mut self, items: &[Val], order: Order, from: i64, to: i64) -> Eval<Val> {
        let length = items.len() as i64;
        let clip = |at: i64| (if at < 0 { at + length } else { at }).clamp(0, length) as usize;
        let part = items.get(clip(from)..clip(to)).unwrap_or_default();
        if order == Order::Any && !part.is_empty() && part.len() < items.len() {
            self.undetermined(POSITION);
        }
        self.built(Val::ordered(part.to_vec(), order))
    }
}
