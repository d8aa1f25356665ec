//! `has`, on a key that may have several values.

use super::object::Object;
use super::{Evaluated, Machine};
use crate::ast::{Key, Operand, Predicate, Test};

impl Machine<'_> {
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
}
