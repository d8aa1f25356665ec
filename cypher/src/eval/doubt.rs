//! Open choices: how they are made, and how far their effects reach.

use rand::Rng;
use rand::seq::SliceRandom;

use super::compare::{identical, order};
use super::val::{Doubt, Order, Val};
use super::{Eval, EvalError, Run};

/// An inexact result is compared to this many digits.
pub(super) const TRUSTED_DIGITS: u8 = 10;
/// The largest error, relative to the value or to 1, that leaves those digits safe.
const LARGEST_ERROR: f64 = 1e-12;
/// The relative error of a library's sine or logarithm, with room to spare.
pub(crate) const LIBRARY_ERROR: f64 = 8.0 * f64::EPSILON;

const FORM: &str = "the answer shows whether a number is 1 or 1.0, which is open";
const ROUNDING: &str = "the answer depends on how a float was rounded";

impl Val {
    /// A list whose order is open only if its items differ.
    pub fn ordered(items: Vec<Val>, order: Order) -> Val {
        let matters = order == Order::Any && !items.iter().all(|item| identical(item, &items[0]));
        Val::List(items.into(), if matters { Order::Any } else { Order::Fixed })
    }
}

impl Run<'_> {
    pub(crate) fn undetermined(&mut self, reason: &'static str) {
        self.open.undetermined.get_or_insert(reason);
    }

    /// Whether to take the other of two right ways.
    pub(super) fn flip(&mut self) -> bool {
        self.choices.as_mut().is_some_and(|choices| choices.random())
    }

    pub(super) fn shuffle<T>(&mut self, items: &mut [T]) {
        if let Some(choices) = &mut self.choices {
            items.shuffle(choices);
        }
    }

    /// A list in no promised order.
    pub(crate) fn bag(&mut self, mut items: Vec<Val>) -> Val {
        self.shuffle(&mut items);
        Val::ordered(items, Order::Any)
    }

    /// A float that an engine may compute up to `error` differently.
    pub(crate) fn inexact(&mut self, float: f64, error: f64) -> Val {
        let is_moved = float.is_finite() && error.is_finite() && error != 0.0 && self.flip();
        self.with_error(if is_moved { float + error / 4.0 } else { float }, error)
    }

    fn with_error(&mut self, float: f64, error: f64) -> Val {
        if !float.is_finite() || error == 0.0 {
            return Val::Float(float);
        }
        if !error.is_finite() {
            self.undetermined(ROUNDING);
            return Val::Float(float);
        }
        Val::Float(float).doubted(Doubt::Error(error))
    }

    /// The value, for a use that shows everything about it.
    pub(crate) fn observed<'v>(&mut self, value: &'v Val) -> &'v Val {
        match value.doubt() {
            None => {}
            Some(Doubt::Form) => self.undetermined(FORM),
            Some(Doubt::Error(_)) => self.undetermined(ROUNDING),
            Some(Doubt::Choice(reason)) => self.undetermined(reason),
        }
        value.plain()
    }

    /// What reading a variable gives.
    pub(super) fn revealed(&mut self, value: &Val) -> Val {
        match value {
            Val::Open(open) if matches!(open.1, Doubt::Choice(_)) => {
                self.observed(value);
                self.revealed(&open.0)
            }
            _ => value.clone(),
        }
    }

    /// Applies a function of plain values, and carries the doubts of its arguments into its
    /// result by trying it on the extremes of what they may be.
    pub(super) fn across(
        &mut self,
        arguments: &[Val],
        apply: &dyn Fn(&mut Self, &[Val]) -> Eval<Val>,
    ) -> Eval<Val> {
        let Some(index) = arguments.iter().position(|each| each.doubt().is_some()) else {
            return apply(self, arguments);
        };
        let mut with = |value: Val| {
            let mut arguments = arguments.to_vec();
            arguments[index] = value;
            self.across(&arguments, apply)
        };
        let doubted = &arguments[index];
        let is_rough = !is_nearly_exact(doubted);
        let result = with(doubted.plain().clone())?;
        let others: Vec<Eval<Val>> = alternatives(doubted).into_iter().map(with).collect();
        // Over a wide range, the extremes say nothing of what lies between.
        if is_rough {
            self.undetermined(ROUNDING);
        }
        let (mut error, mut is_same) = (0.0_f64, true);
        for other in others {
            match other {
                Err(EvalError::Runtime { .. }) => self.open.may_fail = true,
                Err(stop) => return Err(stop),
                Ok(other) if identical(&other, &result) => {}
                Ok(other) => {
                    is_same = false;
                    match (other.plain(), result.plain()) {
                        (Val::Float(a), Val::Float(b)) if a.is_finite() && b.is_finite() => {
                            error = error.max((a - b).abs() + other.error())
                        }
                        (Val::Int(_) | Val::Float(_), _) if order(&other, &result).is_eq() => {}
                        _ => drop(self.observed(doubted)),
                    }
                }
            }
        }
        Ok(match result.plain() {
            // The arguments have been moved already. To move it again could overstep their bounds.
            Val::Float(float) if error + result.error() > 0.0 => {
                self.with_error(*float, error + result.error() + float.abs() * f64::EPSILON)
            }
            number @ (Val::Int(_) | Val::Float(_)) if !is_same => {
                number.clone().doubted(Doubt::Form)
            }
            _ => result,
        })
    }
}

pub(super) fn is_nearly_exact(number: &Val) -> bool {
    number.error() <= LARGEST_ERROR * number.float().map_or(1.0, |float| float.abs().max(1.0))
}

fn alternatives(doubted: &Val) -> Vec<Val> {
    let Some(float) = doubted.float() else { return Vec::new() };
    if doubted.error() > 0.0 {
        let (low, high) = (float - doubted.error(), float + doubted.error());
        let zero = (low <= 0.0 && high >= 0.0).then_some(0.0);
        return [low, high].into_iter().chain(zero).map(Val::Float).collect();
    }
    let forms = [Val::Int(float as i64), Val::Float(float), Val::Float(-float)];
    forms.into_iter().filter(|form| order(form, doubted).is_eq()).collect()
}

/// One of two equivalent values, which remembers that it could have been the other.
pub(super) fn merged(kept: &Val, other: &Val) -> Val {
    match (kept, other) {
        _ if identical(kept, other) => kept.clone(),
        (Val::List(items, one), Val::List(others, another)) => {
            let order = if one == another { *one } else { Order::Any };
            Val::List(items.iter().zip(others.iter()).map(|(a, b)| merged(a, b)).collect(), order)
        }
        (Val::Map(entries), Val::Map(others)) => {
            let pairs = entries.iter().zip(others.values());
            Val::Map(std::rc::Rc::new(
                pairs.map(|((key, a), b)| (key.clone(), merged(a, b))).collect(),
            ))
        }
        (Val::Int(_) | Val::Float(_), _) => kept.clone().doubted(Doubt::Form),
        _ => kept.clone(),
    }
}
