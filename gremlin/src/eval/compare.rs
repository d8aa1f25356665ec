//! Predicates. Values of one type compare alike everywhere, and most others differ by version.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::object::{Object, Traverser};
use super::step::labelled;
use super::{Evaluated, Machine, text, unsupported};
use crate::ast::*;
use crate::{Scalar, Type};

const UNLIKE: &str = "it compares values of unlike types, NaN, or zeros of both signs";

/// `None` where versions and engines differ.
pub(super) fn compare(left: &Scalar, right: &Scalar) -> Option<Ordering> {
    if let (Some(left), Some(right)) = (left.integer(), right.integer()) {
        return Some(left.cmp(&right));
    }
    match (left, right) {
        (Scalar::String(left), Scalar::String(right)) => {
            Some(left.encode_utf16().cmp(right.encode_utf16()))
        }
        // Java compares the two halves as signed numbers.
        (Scalar::Uuid(left), Scalar::Uuid(right)) => {
            let halves = |bits: u128| ((bits >> 64) as i64, bits as i64);
            Some(halves(*left).cmp(&halves(*right)))
        }
        (Scalar::Boolean(_), Scalar::Boolean(_))
        | (Scalar::Character(_), Scalar::Character(_))
        | (Scalar::Date(_), Scalar::Date(_)) => Some(left.cmp(right)),
        _ => {
            // Beside an integer, both must be exact in the narrowest type that an engine may use.
            let has_fraction = |it: &Scalar| it.float().is_some();
            let of =
                if has_fraction(left) && has_fraction(right) { Type::Double } else { Type::Float };
            let is_decimal = left.type_of().is_none() || right.type_of().is_none();
            let (left, right) = (left.converted(of)?.float()?, right.converted(of)?.float()?);
            let is_clear = !is_decimal || (left.is_finite() && right.is_finite());
            left.partial_cmp(&right).filter(|order| is_clear && *order == left.total_cmp(&right))
        }
    }
}

/// Whether the two are equal only once the second is rounded to the type of the first.
fn is_rounded_from(float: &Object, wider: &Object) -> bool {
    match (float.scalar(), wider.scalar()) {
        (Some(Scalar::Float(float)), Some(Scalar::Double(wider) | Scalar::Decimal(wider))) => {
            *wider as f32 == *float && f64::from(*float) != *wider
        }
        _ => false,
    }
}

/// Whether `compare` has an answer for every two of them.
pub(super) fn are_ordered(values: &[&Scalar]) -> bool {
    let sorted = Vec::from_iter(BTreeSet::from_iter(values));
    let is_of_one_kind = sorted.iter().all(|it| it.integer().is_some())
        || sorted.iter().all(|it| it.type_of() == sorted[0].type_of());
    is_of_one_kind
        && sorted.iter().all(|it| compare(it, it).is_some())
        && sorted.windows(2).all(|pair| compare(pair[0], pair[1]).is_some())
}

fn equals(left: &Object, right: &Object) -> Option<bool> {
    match (left, right) {
        (Object::Scalar(left), Object::Scalar(right)) => compare(left, right).map(Ordering::is_eq),
        (Object::Element(left), Object::Element(right)) | (Object::Id(left), Object::Id(right)) => {
            Some(left == right)
        }
        (Object::Element(_), Object::Scalar(_)) | (Object::Scalar(_), Object::Element(_)) => {
            Some(false)
        }
        _ => None,
    }
}

impl<'a> Machine<'a> {
    /// With `labels`, each operand is the name of a step in that traverser's past.
    pub(super) fn test(
        &mut self,
        predicate: &Predicate,
        value: &Object,
        labels: Option<&Traverser>,
    ) -> Evaluated<bool> {
        let (test, operands) = match predicate {
            Predicate::Test(test, operands) => (*test, operands),
            Predicate::Not(inner) => return Ok(!self.test(inner, value, labels)?),
            Predicate::And(left, right) => {
                return Ok(self.test(left, value, labels)? & self.test(right, value, labels)?);
            }
            Predicate::Or(left, right) => {
                return Ok(self.test(left, value, labels)? | self.test(right, value, labels)?);
            }
        };
        if let (Some(_), [Operand::Variable(name)]) = (test.operand_count(), operands.as_slice())
            && self.variable(name)?.is_list
        {
            return unsupported("a list in the place of one value");
        }
        let mut operands = self.operands(operands)?;
        if let Some(traverser) = labels {
            let named = |name: &Object| labelled(traverser, name.scalar()?.text()?).cloned();
            let objects = operands.iter().map(named).collect::<Option<Vec<_>>>();
            operands = match (objects.as_deref(), test.operand_count()) {
                (Some(objects), Some(1)) => objects.to_vec(),
                (Some([Object::List { items, .. }]), None) => items.to_vec(),
                _ => return unsupported("this test of a label in where()"),
            };
            self.spend(operands.len())?;
        }
        if test.operand_count().is_some_and(|count| count != operands.len()) {
            return unsupported("a variable without a value");
        }
        self.rests_on_rounding |=
            operands.iter().any(|it| is_rounded_from(value, it) || is_rounded_from(it, value));
        let (plain, is_denied) = test.denied().map_or((test, false), |plain| (plain, true));
        Ok(match outcome(plain, value, &operands) {
            Some(outcome) => outcome != is_denied,
            None if test.is_on_text() => {
                self.either("indexes read this text or pattern in their own ways")
            }
            None => self.either(UNLIKE),
        })
    }

    /// `where(gt('a')).by(key)` compares the values that two elements have under one key.
    pub(super) fn test_by_key(
        &mut self,
        predicate: &Predicate,
        subject: &Object,
        key: &str,
        traverser: &Traverser,
    ) -> Evaluated<bool> {
        let (test, other) = match predicate {
            Predicate::Test(test, operands)
                if let [Operand::Value(Scalar::String(name))] = &operands[..]
                    && let Some(other @ Object::Element(_)) = labelled(traverser, name)
                    && matches!(subject, Object::Element(_))
                    && test.operand_count() == Some(1)
                    && !self.store.schema.takes_several(key) =>
            {
                (*test, other)
            }
            _ => return unsupported("this by() of a where()"),
        };
        let value = |of| self.element(of).map(|(_, element)| element.properties.get(key).cloned());
        match value(subject)?.zip(value(other)?) {
            Some((own, other)) => self.test(&test.of([other]), &own.into(), None),
            None if self.dialect.by_drops_missing => Ok(false),
            None => Ok(self.either("by() finds no value")),
        }
    }

    /// How many different objects there are.
    pub(super) fn distinct<'o>(&mut self, objects: impl Iterator<Item = &'o Object>) -> usize {
        let objects = BTreeSet::from_iter(objects);
        let numbers = objects.iter().filter_map(|it| it.scalar());
        let numbers: Vec<_> =
            numbers.filter(|it| it.integer().is_some() || it.float().is_some()).collect();
        let has_twins =
            numbers.iter().any(|it| it.type_of() != numbers[0].type_of()) || !are_ordered(&numbers);
        if has_twins || !objects.iter().all(|object| has_plain_equality(object)) {
            self.leave_open("it tells apart values that may or may not be equal");
        }
        objects.len()
    }
}

fn has_plain_equality(object: &Object) -> bool {
    match object {
        Object::Scalar(_) | Object::Element(_) | Object::Id(_) => true,
        // A path equals another by its labels too, and a property of an edge by its value alone.
        Object::Property(..) | Object::List { .. } | Object::Path(_) => false,
        Object::Map(entries) => entries.iter().all(|(_, value)| has_plain_equality(value)),
    }
}

fn outcome(test: Test, value: &Object, operands: &[Object]) -> Option<bool> {
    let order = |at: usize| compare(value.scalar()?, operands[at].scalar()?);
    Some(match test {
        Test::Eq | Test::Within => {
            let found: Option<Vec<_>> = operands.iter().map(|it| equals(value, it)).collect();
            found?.contains(&true)
        }
        Test::Lt => order(0)?.is_lt(),
        Test::Lte => order(0)?.is_le(),
        Test::Gt => order(0)?.is_gt(),
        Test::Gte => order(0)?.is_ge(),
        Test::Between => order(0)?.is_ge() & order(1)?.is_lt(),
        Test::Inside => order(0)?.is_gt() & order(1)?.is_lt(),
        Test::Outside => order(0)?.is_lt() | order(1)?.is_gt(),
        _ => text::matches(test, value.scalar()?.text()?, operands[0].scalar()?.text()?)?,
    })
}
