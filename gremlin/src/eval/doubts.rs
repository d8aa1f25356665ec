//! What leaves an answer open whatever the data, since an engine may act on it before it reads any.

use super::object::Object;
use super::{Machine, text};
use crate::ast::*;
use crate::{Scalar, Type};

impl Machine<'_> {
    pub(super) fn doubt(&mut self, steps: &[Step]) {
        for step in all_steps(steps) {
            if !self.operands_fit(step) {
                self.leave_open("an operand does not fit its key or its predicate");
            }
            if self.goes_by_several_values(step) {
                self.leave_open("by() names a key that may have several values");
            }
        }
        if (0..steps.len()).any(|at| self.tests_ids_of_the_other_kind(&steps[..at], &steps[at])) {
            self.leave_open("it tests the id of a vertex against that of an edge");
        }
        let mut after_mean =
            steps.iter().skip_while(|it| !any_step(std::slice::from_ref(it), is_mean));
        if after_mean.next().is_some_and(|step| !is_mean(step)) || after_mean.next().is_some() {
            self.leave_open("it goes on from a mean, which may be rounded");
        }
    }

    /// An engine may convert an operand to the type of its key, or refuse it.
    fn operands_fit(&self, step: &Step) -> bool {
        let of = match step {
            Step::Has(Key::Name(key), _) => self.store.schema.keys.get(key).copied(),
            Step::Has(Key::Label, _) => Some(Type::String),
            _ => None,
        };
        let fits = |test: Test, operand: &Operand| match (operand, step) {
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
        let mut tests = step.predicate().into_iter().flat_map(Predicate::tests);
        tests.all(|(test, operands)| operands.iter().all(|operand| fits(test, operand)))
    }

    fn goes_by_several_values(&self, step: &Step) -> bool {
        let Step::Modulated(.., modulators) = step else { return false };
        modulators.iter().any(|by| match &by.getter {
            Getter::Key(Key::Name(key)) => self.store.schema.takes_several(key),
            _ => false,
        })
    }

    /// Vertices and edges may have ids of different types, or the same ids.
    fn tests_ids_of_the_other_kind(&self, before: &[Step], step: &Step) -> bool {
        let Step::Has(Key::Id, predicate) = step else { return false };
        let Some(Kind::Element(entity)) = kind_after(before) else { return false };
        let operands = predicate.tests().into_iter().flat_map(|(_, operands)| operands);
        let bound = operands.filter_map(|operand| match operand {
            Operand::Variable(name) | Operand::IdOf(name) => self.variable(name).ok(),
            Operand::Value(_) => None,
        });
        bound.flat_map(|it| &it.stream.traversers).any(|each| match &each.object {
            Object::Element(id) | Object::Id(id) => {
                self.store.graph.elements.get(id).is_some_and(|it| it.entity() != entity)
            }
            _ => false,
        })
    }
}

fn is_mean(step: &Step) -> bool {
    *step == Step::Plain(Plain::Mean)
}
