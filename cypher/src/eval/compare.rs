//! Cypher's four ways to compare: equality and comparison, which can give null, and the total
//! order and equivalence that sort and group.

use std::cmp::Ordering;

use gdbfuzz_graph::Value;

use super::val::{Order, Val};
use super::{IDS, Run, temporal};
use crate::Departure;
use crate::ast::BinaryOp;

const UNORDERED: &str = "a list with no promised order is compared";
const INEXACT: &str = "a float is compared too finely for its rounding";

/// The exact order of two numbers. None if one is NaN or no number.
fn numbers(left: &Val, right: &Val) -> Option<Ordering> {
    let mixed = |integer: i64, float: f64| {
        let rounded = (integer as f64).partial_cmp(&float)?;
        Some(rounded.then_with(|| i128::from(integer).cmp(&(float as i128))))
    };
    match (left, right) {
        (Val::Int(left), Val::Int(right)) => Some(left.cmp(right)),
        (Val::Float(left), Val::Float(right)) => left.partial_cmp(right),
        (Val::Int(left), Val::Float(right)) => mixed(*left, *right),
        (Val::Float(left), Val::Int(right)) => mixed(*right, *left).map(Ordering::reverse),
        _ => None,
    }
}

/// Whether rounding could change how two numbers compare.
fn too_close(left: &Val, right: &Val) -> bool {
    let error = left.error() + right.error();
    error > 0.0 && left.float().zip(right.float()).is_some_and(|(a, b)| (a - b).abs() <= error)
}

fn rank(value: &Val) -> u8 {
    match value {
        Val::Map(_) => 0,
        Val::Node(_) => 1,
        Val::Rel(_) => 2,
        Val::List(..) => 3,
        Val::Path(_) => 4,
        Val::Atom(atom) => match **atom {
            Value::DateTime(_) => 6,
            Value::LocalDateTime(_) => 7,
            Value::Date(_) => 8,
            Value::Time(_) => 9,
            Value::LocalTime(_) => 10,
            Value::Duration(_) => 11,
            _ => 5,
        },
        Val::Str(_) => 12,
        Val::Bool(_) => 13,
        Val::Float(float) if float.is_nan() => 15,
        Val::Int(_) | Val::Float(_) => 14,
        Val::Null => 16,
        Val::Open(open) => rank(&open.0),
    }
}

/// The order of ORDER BY. Values that it puts level are one value to DISTINCT.
pub(super) fn order(left: &Val, right: &Val) -> Ordering {
    match (left.plain(), right.plain()) {
        (Val::Bool(left), Val::Bool(right)) => left.cmp(right),
        (Val::Str(left), Val::Str(right)) => left.cmp(right),
        (Val::Node(left), Val::Node(right)) | (Val::Rel(left), Val::Rel(right)) => left.cmp(right),
        (Val::Path(left), Val::Path(right)) => left.cmp(right),
        (Val::List(left, _), Val::List(right, _)) => order_all(left.iter(), right.iter()),
        (Val::Map(left), Val::Map(right)) => {
            left.keys().cmp(right.keys()).then_with(|| order_all(left.values(), right.values()))
        }
        (a @ Val::Atom(left), b @ Val::Atom(right)) => {
            rank(a).cmp(&rank(b)).then_with(|| temporal::order(left, right))
        }
        (left, right) => numbers(left, right).unwrap_or_else(|| rank(left).cmp(&rank(right))),
    }
}

pub(super) fn order_all<'a>(
    left: impl ExactSizeIterator<Item = &'a Val>,
    right: impl ExactSizeIterator<Item = &'a Val>,
) -> Ordering {
    let by_length = left.len().cmp(&right.len());
    left.zip(right).map(|(a, b)| order(a, b)).find(|each| each.is_ne()).unwrap_or(by_length)
}

/// Whether every engine must order two values as `order` does.
pub(super) fn firmly_ordered(left: &Val, right: &Val) -> bool {
    match (left.plain(), right.plain()) {
        (Val::List(left, first), Val::List(right, second)) => {
            let is_open = *first == Order::Any || *second == Order::Any;
            (!is_open || left.is_empty() || right.is_empty())
                && firmly_ordered_all(left.iter().zip(right.iter()))
        }
        (Val::Map(_), Val::Map(_))
        | (Val::Node(_), Val::Node(_))
        | (Val::Rel(_), Val::Rel(_))
        | (Val::Path(_), Val::Path(_)) => order(left, right).is_eq() && left.is_certain(),
        (Val::Atom(first), Val::Atom(second)) => temporal::firmly_ordered(first, second),
        // Some engines round the integer first.
        (a @ Val::Int(_), b @ Val::Float(_)) | (a @ Val::Float(_), b @ Val::Int(_))
            if a.float() == b.float() && order(a, b).is_ne() =>
        {
            false
        }
        _ => !too_close(left, right),
    }
}

pub(super) fn firmly_ordered_all<'a>(pairs: impl Iterator<Item = (&'a Val, &'a Val)>) -> bool {
    for (left, right) in pairs {
        if !firmly_ordered(left, right) {
            return false;
        }
        if order(left, right).is_ne() {
            break;
        }
    }
    true
}

/// Whether nothing can tell two values apart.
pub(super) fn identical(left: &Val, right: &Val) -> bool {
    match (left, right) {
        (Val::Float(left), Val::Float(right)) => Value::Float(*left) == Value::Float(*right),
        (Val::List(left, Order::Fixed), Val::List(right, Order::Fixed)) => {
            left.len() == right.len() && left.iter().zip(right.iter()).all(|(a, b)| identical(a, b))
        }
        (Val::Map(left), Val::Map(right)) => {
            left.keys().eq(right.keys())
                && left.values().zip(right.values()).all(|(a, b)| identical(a, b))
        }
        (Val::Atom(left), Val::Atom(right)) => left == right,
        // Whatever order it has, one value is the same as itself.
        (Val::List(left, _), Val::List(right, _)) => std::rc::Rc::ptr_eq(left, right),
        (Val::Open(left), Val::Open(right)) => {
            std::rc::Rc::ptr_eq(left, right)
                && matches!(left.1, super::val::Doubt::Form | super::val::Doubt::Error(_))
        }
        (Val::Open(_) | Val::Float(_), _) | (_, Val::Open(_) | Val::Float(_)) => false,
        _ => order(left, right).is_eq(),
    }
}

/// Whether DISTINCT could take two values as one, in some order of their lists, some rounding, or
/// without their offsets.
pub(super) fn may_coincide(left: &Val, right: &Val) -> bool {
    match (left.plain(), right.plain()) {
        (Val::List(left, Order::Fixed), Val::List(right, Order::Fixed)) => {
            left.len() == right.len()
                && left.iter().zip(right.iter()).all(|(a, b)| may_coincide(a, b))
        }
        (Val::List(left, _), Val::List(right, _)) => {
            let covers = |some: &[Val], all: &[Val]| {
                some.iter().all(|a| all.iter().any(|b| may_coincide(a, b)))
            };
            left.len() == right.len() && covers(left, right) && covers(right, left)
        }
        (Val::Map(left), Val::Map(right)) => {
            left.keys().eq(right.keys())
                && left.values().zip(right.values()).all(|(a, b)| may_coincide(a, b))
        }
        (Val::Atom(left), Val::Atom(right)) if temporal::same_moment(left, right) => true,
        _ => order(left, right).is_eq() || too_close(left, right),
    }
}

/// The steps that `may_coincide` may take. It tries each item of a list against each of the other's.
pub(super) fn cost_to_match(value: &Val) -> usize {
    const TRIES_PER_STEP: usize = 64;
    value.weight().saturating_pow(2) / TRIES_PER_STEP
}

/// Three-valued AND.
pub(super) fn all(truths: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut all = Some(true);
    for truth in truths {
        match truth {
            Some(false) => return truth,
            Some(true) => {}
            None => all = None,
        }
    }
    all
}

/// Three-valued OR.
pub(super) fn any(truths: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    all(truths.into_iter().map(|truth| truth.map(|truth| !truth))).map(|none| !none)
}

enum Comparison {
    Is(Ordering),
    /// With NaN every test is false.
    Unordered,
    Unknown,
}

impl Run<'_> {
    pub(crate) fn equal(&mut self, left: &Val, right: &Val) -> Option<bool> {
        if too_close(left, right) && !identical(left, right) {
            self.undetermined(INEXACT);
        }
        match (left.plain(), right.plain()) {
            (Val::Null, _) | (_, Val::Null) => None,
            (Val::List(first, _), Val::List(second, _)) if first.len() != second.len() => {
                Some(false)
            }
            (Val::List(first, one), Val::List(second, other)) => {
                let has_null = |list: &Val| list.holds(&Val::is_null);
                if (*one == Order::Any || *other == Order::Any) && !identical(left, right) {
                    // The next step that is paid for ends the statement if this took the last.
                    self.steps_left = self.steps_left.saturating_sub(cost_to_match(left) as u64);
                    if may_coincide(left, right) || has_null(left) || has_null(right) {
                        self.undetermined(UNORDERED);
                    }
                }
                all(first.iter().zip(second.iter()).map(|(a, b)| self.equal_inside(a, b)))
            }
            (Val::Map(left), Val::Map(right)) if left.keys().eq(right.keys()) => {
                all(left.values().zip(right.values()).map(|(a, b)| self.equal_inside(a, b)))
            }
            (Val::Map(_), _) => Some(false),
            (Val::Float(float), right) if float.is_nan() => {
                Some(right.is_nan() && self.departs(Departure::NanIsGreatest))
            }
            (Val::Atom(left), Val::Atom(right)) if self.departs(Departure::OffsetsDoNotCount) => {
                Some(temporal::same_moment(left, right))
            }
            (left, right) => {
                if left.is_element() != right.is_element()
                    && self.departs(Departure::NestedElementsAreIds)
                {
                    self.undetermined(IDS);
                }
                Some(match self.as_floats(left, right) {
                    Some((left, right)) if self.departs(Departure::NearFloatsAreEqual) => {
                        left == right || (left - right).abs() < f64::EPSILON
                    }
                    Some((left, right)) => left == right,
                    None => order(left, right).is_eq(),
                })
            }
        }
    }

    fn equal_inside(&mut self, left: &Val, right: &Val) -> Option<bool> {
        let structurally =
            self.departs(Departure::NestedNullsAreEqual).then(|| left.is_null() && right.is_null());
        self.equal(left, right).or(structurally)
    }

    /// The two values, where the engine compares them as floats.
    fn as_floats(&mut self, left: &Val, right: &Val) -> Option<(f64, f64)> {
        match (left, right) {
            (Val::Float(left), Val::Float(right)) => Some((*left, *right)),
            (Val::Int(_), Val::Float(_)) | (Val::Float(_), Val::Int(_))
                if self.departs(Departure::IntegersCompareAsFloats) =>
            {
                left.float().zip(right.float())
            }
            (Val::Str(text), number @ (Val::Int(_) | Val::Float(_)))
                if self.departs(Departure::NumericStringsAreNumbers) =>
            {
                let spelt: f64 = text.parse().ok()?;
                let is_plain =
                    text.parse::<i32>().is_ok() || (text.contains('.') && spelt.fract() != 0.0);
                if !is_plain {
                    self.undetermined("the engine may read this string as a number");
                }
                Some((spelt, number.float()?))
            }
            (Val::Int(_) | Val::Float(_), Val::Str(_)) => {
                self.as_floats(right, left).map(|(a, b)| (b, a))
            }
            _ => None,
        }
    }

    /// `<`, `<=`, `>` or `>=`.
    pub(super) fn inequality(
        &mut self,
        operator: BinaryOp,
        left: &Val,
        right: &Val,
    ) -> Option<bool> {
        match self.compare(left, right) {
            Comparison::Unknown => None,
            Comparison::Unordered => Some(false),
            Comparison::Is(ordering) => Some(match operator {
                BinaryOp::Less => ordering.is_lt(),
                BinaryOp::LessOrEqual => ordering.is_le(),
                BinaryOp::Greater => ordering.is_gt(),
                _ => ordering.is_ge(),
            }),
        }
    }

    fn compare(&mut self, left: &Val, right: &Val) -> Comparison {
        const NO_ORDER: &str = "values with no defined order are compared";
        if too_close(left, right) && !identical(left, right) {
            self.undetermined(INEXACT);
        }
        if self.departs(Departure::NanIsGreatest)
            && let Some((first, second)) = left.float().zip(right.float())
            && (first.is_nan() || second.is_nan())
        {
            return Comparison::Is(first.is_nan().cmp(&second.is_nan()));
        }
        if let Some((left, right)) = self.as_floats(left.plain(), right.plain()) {
            return left.partial_cmp(&right).map_or(Comparison::Unordered, Comparison::Is);
        }
        match (left.plain(), right.plain()) {
            (left @ (Val::List(..) | Val::Bool(_)), _)
                if self.departs(Departure::ListsAndBooleansHaveNoOrder) =>
            {
                // A filter that is pushed into a scan may order booleans all the same.
                if matches!(left, Val::Bool(_)) {
                    self.undetermined(NO_ORDER);
                }
                Comparison::Unknown
            }
            (left @ (Val::Int(_) | Val::Float(_)), right @ (Val::Int(_) | Val::Float(_))) => {
                numbers(left, right).map_or(Comparison::Unordered, Comparison::Is)
            }
            (left, right) if left.is_null() || right.is_null() => Comparison::Unknown,
            (left, right) if rank(left) != rank(right) => {
                if self.departs(Departure::TypesAreOrdered) {
                    self.undetermined(NO_ORDER);
                }
                Comparison::Unknown
            }
            (Val::List(first, one), Val::List(second, other)) => {
                let is_open = *one == Order::Any || *other == Order::Any;
                if is_open && !first.is_empty() && !second.is_empty() {
                    self.undetermined(UNORDERED);
                }
                for (a, b) in first.iter().zip(second.iter()) {
                    if (a.is_null() || b.is_null()) && self.departs(Departure::NestedNullsAreEqual)
                    {
                        self.undetermined(NO_ORDER);
                    }
                    match self.compare(a, b) {
                        Comparison::Is(Ordering::Equal) => {}
                        Comparison::Unordered => {
                            self.undetermined("lists that hold NaN are compared");
                            return Comparison::Unordered;
                        }
                        decided => return decided,
                    }
                }
                Comparison::Is(first.len().cmp(&second.len()))
            }
            (Val::Atom(first), Val::Atom(second)) if !temporal::is_instant(first) => {
                // `<=` may be read as `< OR =`, and an engine may order what it stores as numbers.
                let departures =
                    [Departure::DurationsAreInstants, Departure::SinglePrecisionPoints];
                if temporal::order(first, second).is_eq()
                    || departures.iter().any(|each| self.departs(*each))
                {
                    self.undetermined(NO_ORDER);
                }
                Comparison::Unknown
            }
            (Val::Map(_) | Val::Node(_) | Val::Rel(_) | Val::Path(_), _) => {
                self.undetermined(NO_ORDER);
                Comparison::Unknown
            }
            (left, right) => {
                if !firmly_ordered(left, right) {
                    self.undetermined(NO_ORDER);
                }
                Comparison::Is(order(left, right))
            }
        }
    }
}
