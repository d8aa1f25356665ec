use super::doubt::LIBRARY_ERROR;
use super::val::{Doubt, Order, Val};
use super::{Due, Eval, EvalError, Run, mismatch, temporal, unsupported, wrong_type};
use crate::Departure;
use crate::ast::{BinaryOp, UnaryOp};

/// Up to here every integer is a float.
pub(crate) const EXACT_INTEGERS: f64 = (1_u64 << 53) as f64;

impl Run<'_> {
    pub(super) fn signed(&mut self, operator: UnaryOp, value: &Val) -> Eval<Val> {
        match value {
            Val::Null => Ok(Val::Null),
            Val::Int(_) | Val::Float(_) if operator == UnaryOp::Plus => Ok(value.clone()),
            Val::Int(integer) => self.integer(-i128::from(*integer)),
            // Some engines negate by subtracting from zero, which gives 0.0 for 0.0.
            Val::Float(float) if *float == 0.0 => Ok(Val::Float(-float).doubted(Doubt::Form)),
            Val::Float(float) => Ok(Val::Float(-float)),
            other => wrong_type("a number", other),
        }
    }

    /// What an operator gives where the language has an error.
    pub(super) fn or_null(&self, result: Eval<Val>) -> Eval<Val> {
        match result {
            Err(EvalError::Runtime { .. }) if self.departs(Departure::ArithmeticErrorsGiveNull) => {
                Ok(Val::Null)
            }
            other => other,
        }
    }

    /// The result of integer arithmetic, which may not fit.
    pub(crate) fn integer(&mut self, exact: i128) -> Eval<Val> {
        match i64::try_from(exact) {
            Ok(integer) => Ok(Val::Int(integer)),
            Err(_) if self.departs(Departure::OverflowWraps) => Ok(Val::Int(exact as i64)),
            Err(_) => Due::Overflow.raise(),
        }
    }

    pub(super) fn arithmetic(&mut self, operator: BinaryOp, left: Val, right: Val) -> Eval<Val> {
        match (&left, &right) {
            (Val::Null, _) | (_, Val::Null) => Ok(Val::Null),
            (Val::List(..), _) | (_, Val::List(..) | Val::Str(_))
                if left.type_of() != right.type_of()
                    && self.departs(Departure::PlusNeedsLikeOperands) =>
            {
                self.or_null(mismatch(operator, &left, &right))
            }
            (Val::List(..), _) | (_, Val::List(..)) if operator == BinaryOp::Add => {
                let (mut items, mut order) = (Vec::new(), Order::Fixed);
                for side in [left, right] {
                    match side {
                        Val::List(more, own) => {
                            items.extend(more.iter().cloned());
                            order = if own == Order::Any { own } else { order };
                        }
                        item => items.push(item),
                    }
                }
                self.built(Val::List(items.into(), order))
            }
            _ => self.across(&[left, right], &|run, both| {
                let result = run.scalars(operator, &both[0], &both[1]);
                run.or_null(result)
            }),
        }
    }

    fn scalars(&mut self, operator: BinaryOp, left: &Val, right: &Val) -> Eval<Val> {
        use BinaryOp::*;
        match (operator, left, right, left.float().zip(right.float())) {
            (Power, .., Some((base, exponent))) => Ok(self.power(base, exponent)),
            (_, Val::Int(left), Val::Int(right), _) => self.integers(operator, *left, *right),
            (Modulo, .., Some((_, 0.0))) if self.departs(Departure::ArithmeticErrorsGiveNull) => {
                Ok(Val::Null)
            }
            (Divide, .., Some((_, 0.0))) if self.departs(Departure::FloatDivisionByZeroFails) => {
                Due::DivisionByZero.raise()
            }
            (.., Some((left, right))) => Ok(Val::Float(match operator {
                Add => left + right,
                Subtract => left - right,
                Multiply => left * right,
                Divide => left / right,
                _ => left % right,
            })),
            (Add, Val::Str(_), Val::Str(_) | Val::Int(_) | Val::Float(_), _)
            | (Add, Val::Int(_) | Val::Float(_), Val::Str(_), _) => {
                let joined = self.text(left)? + &self.text(right)?;
                self.built(joined.into())
            }
            // What the language refuses, some engines do.
            (Add, Val::Str(_), Val::Bool(_), _) => unsupported("adding a boolean to a string"),
            (Subtract, Val::Atom(_), Val::Atom(other), _) if temporal::is_instant(other) => {
                unsupported("subtracting a date or time")
            }
            (_, Val::Atom(_), ..) | (_, _, Val::Atom(_), _) => {
                temporal::arithmetic(self, operator, left, right)
            }
            _ => mismatch(operator, left, right),
        }
    }

    fn integers(&mut self, operator: BinaryOp, left: i64, right: i64) -> Eval<Val> {
        let (left, right) = (i128::from(left), i128::from(right));
        self.integer(match operator {
            BinaryOp::Add => left + right,
            BinaryOp::Subtract => left - right,
            BinaryOp::Multiply => left * right,
            _ if right == 0 => return Due::DivisionByZero.raise(),
            BinaryOp::Divide => left / right,
            _ => left % right,
        })
    }

    pub(crate) fn power(&mut self, base: f64, exponent: f64) -> Val {
        if base.abs() == 1.0 && !exponent.is_finite() {
            self.undetermined("C and Java disagree on this power");
        }
        let power = base.powf(exponent);
        let is_whole = [base, exponent, power].iter().all(|each| each.fract() == 0.0);
        let is_exact = (is_whole && power != 0.0 && power.abs() < EXACT_INTEGERS)
            || [0.0, 1.0].contains(&exponent)
            || base == 0.0;
        let error = power.abs() * LIBRARY_ERROR + f64::MIN_POSITIVE;
        self.inexact(power, if is_exact { 0.0 } else { error })
    }
}
