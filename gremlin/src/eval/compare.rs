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
    /// Whether any value of the key passes.
    pub(super) fn has(&mut self, key: &Key, predicate: &Predicate, of: &Object) -> Evaluated<bool> {
        let values = match key {
            Key::Name(name) => {
                self.element(of)?.1.properties.all(name).cloned().map(Object::from).collect()
            }
            _ => Vec::from_iter(self.read(key, of)?),
        };
        let passes = self.any_passes(predicate, &values, false)?;
        if !passes && values.len() > 1 && self.each_part_passes(predicate, &values, false)? {
            return Ok(
                self.either("the parts of a test may or may not need one and the same value")
            );
        }
        Ok(passes)
    }

    fn any_passes(
        &mut self,
        test: &Predicate,
        values: &[Object],
        negated: bool,
    ) -> Evaluated<bool> {
        let mut passes = false;
        for value in values {
            passes |= self.test(test, value, None)? != negated;
        }
        Ok(passes)
    }

    /// TinkerPop's own graph splits `a.and(b)` into two filters, which two values can then pass.
    fn each_part_passes(
        &mut self,
        predicate: &Predicate,
        values: &[Object],
        negated: bool,
    ) -> Evaluated<bool> {
        let bounds = |low, high, operands: &[Operand]| {
            [(low, 0), (high, 1)]
                .map(|(test, at)| Predicate::Test(test, vec![operands[at].clone()]))
        };
        let (needs_both, [left, right]) = match predicate {
            Predicate::Not(inner) => return self.each_part_passes(inner, values, !negated),
            Predicate::And(left, right) => (true, [(**left).clone(), (**right).clone()]),
            Predicate::Or(left, right) => (false, [(**left).clone(), (**right).clone()]),
            Predicate::Test(Test::Between, operands) => {
                (true, bounds(Test::Gte, Test::Lt, operands))
            }
            Predicate::Test(Test::Inside, operands) => (true, bounds(Test::Gt, Test::Lt, operands)),
            Predicate::Test(Test::Outside, operands) => {
                (false, bounds(Test::Lt, Test::Gt, operands))
            }
            Predicate::Test(..) => return self.any_passes(predicate, values, negated),
        };
        let left = self.each_part_passes(&left, values, negated)?;
        let right = self.each_part_passes(&right, values, negated)?;
        Ok(if needs_both != negated { left && right } else { left || right })
    }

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

    /// Whether the operand stands for an element of the other kind, or for its id.
    fn is_other_than(&self, entity: Entity, operand: &Operand) -> bool {
        let (Operand::Variable(name) | Operand::IdOf(name)) = operand else { return false };
        let Ok(bound) = self.variable(name) else { return false };
        bound.stream.traversers.iter().any(|each| match &each.object {
            Object::Element(id) | Object::Id(id) => {
                self.store.graph.elements.get(id).is_some_and(|it| it.entity() != entity)
            }
            _ => false,
        })
    }

    /// An engine may convert an operand to the type of its key, or refuse it, before it reads data.
    pub(super) fn check_operands(&mut self, steps: &[Step]) {
        for step in all_steps(steps) {
            if let Step::Modulated(.., modulators) = step
                && modulators.iter().any(|by| matches!(&by.getter, Getter::Key(Key::Name(key)) if self.store.schema.takes_several(key)))
            {
                self.leave_open("by() names a key that may have several values");
            }
            let of = match step {
                Step::Has(Key::Name(key), _) => self.store.schema.keys.get(key).copied(),
                Step::Has(Key::Label, _) => Some(Type::String),
                _ => None,
            };
            for (test, operands) in step.predicate().into_iter().flat_map(Predicate::tests) {
                let fits = |operand: &Operand| match (operand, step) {
                    (Operand::Value(_), Step::Has(Key::Id, _)) => false,
                    (Operand::Value(value), _) if test.is_on_text() => {
                        of.is_none_or(|of| of == Type::String)
                            && value.text().is_some_and(|term| text::is_clear_term(test, term))
                    }
                    (Operand::Value(value), _) => {
                        *value != Scalar::Null && of.is_none_or(|of| value.rounded(of).is_some())
                    }
                    _ => true,
                };
                if !operands.iter().all(fits) {
                    self.leave_open("an operand does not fit its key or its predicate");
                }
            }
        }
        for (at, step) in steps.iter().enumerate() {
            if let Step::Has(Key::Id, predicate) = step
                && let Some(Kind::Element(entity)) = kind_after(&steps[..at])
                && predicate
                    .tests()
                    .iter()
                    .flat_map(|it| it.1)
                    .any(|it| self.is_other_than(entity, it))
            {
                self.leave_open("it tests the id of a vertex against that of an edge");
            }
        }
        let mut after_mean =
            steps.iter().skip_while(|it| !any_step(std::slice::from_ref(it), is_mean));
        if after_mean.next().is_some_and(|step| !is_mean(step)) || after_mean.next().is_some() {
            self.leave_open("it goes on from a mean, which may be rounded");
        }
    }
}

fn is_mean(step: &Step) -> bool {
    *step == Step::Plain(Plain::Mean)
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
