//! Steps that keep or drop each traverser.

use gdbfuzz_gremlin::ast::*;
use gdbfuzz_gremlin::{Feature, Scalar, Type};

use super::{Flow, Grower, Piece, SchemaKey, predicate_on};

const DEPTH: usize = 2;

#[derive(Clone, Copy)]
enum Filter {
    Value,
    Presence,
    Label,
    Id,
    Connective,
    Where,
    Degree,
    EarlierStep,
    SimplePath,
}

impl Grower<'_> {
    pub(super) fn filtering(&mut self) -> Option<Piece> {
        let flow = self.flow.clone();
        Some((vec![self.filter(&flow, DEPTH)?], flow))
    }

    pub(super) fn filter(&mut self, flow: &Flow, depth: usize) -> Option<Step> {
        let entity = match flow {
            Flow::Elements(entity) => *entity,
            Flow::Values(key) => return self.schema.has(Feature::Is).then(|| self.is(key)),
            Flow::Other => return None,
        };
        let nests = u32::from(depth > 0);
        let has_moved = u32::from(self.steps.iter().skip(1).any(Step::moves));
        let choices = [
            (10, Filter::Value),
            (2, Filter::Presence),
            (2, Filter::Label),
            (self.weight(Feature::Ids, 2), Filter::Id),
            (self.weight(Feature::Connectives, 7 * nests), Filter::Connective),
            (self.weight(Feature::Where, 5 * nests), Filter::Where),
            (
                self.weight(
                    Feature::Where,
                    self.weight(Feature::Is, self.weight(Feature::Count, 4 * nests)),
                ),
                Filter::Degree,
            ),
            (4 * u32::from(!self.labels.is_empty()), Filter::EarlierStep),
            (self.weight(Feature::Path, 2 * has_moved), Filter::SimplePath),
        ];
        Some(match self.random.weighted(&choices)? {
            Filter::Value => self.has_value(),
            Filter::Presence => {
                let key = self.schema.key(self.random).name.clone();
                if self.random.percent(50) { Step::HasKey(key) } else { Step::HasNot(key) }
            }
            Filter::Label => {
                let labels: Vec<Scalar> =
                    self.schema.labels(entity).iter().map(|it| it.as_str().into()).collect();
                let test = self.membership();
                let count = test.operand_count().unwrap_or(2);
                Step::Has(Key::Label, test.of(self.random.some(&labels, count)))
            }
            Filter::Id => {
                let test = self.membership();
                let ids = (0..test.operand_count().unwrap_or(2))
                    .map(|_| self.fetch(entity, true).map(Operand::Variable));
                Step::Has(Key::Id, Predicate::Test(test, ids.collect::<Option<_>>()?))
            }
            Filter::Connective => {
                let nested = self.random.pick(&[Nested::And, Nested::Or, Nested::Or, Nested::Not]);
                let count = if nested == Nested::Not { 1 } else { self.random.pick(&[2, 2, 3]) };
                let tests = (0..count).map(|_| self.test(entity, depth - 1));
                Step::Nested(nested, tests.collect::<Option<_>>()?)
            }
            Filter::Where => self
                .random
                .pick(&[Nested::Where, Nested::Where, Nested::Filter])
                .of([self.far_test(entity, depth - 1)?]),
            Filter::Degree => {
                let (mut steps, _) = self.hop(entity)?;
                let pool = [0, 0, 1, 1, 2, 3, -1].map(Scalar::Long).into();
                steps.extend([
                    Plain::Count.into(),
                    self.is(&SchemaKey { name: String::new(), of: Type::Long, pool }),
                ]);
                Nested::Where.of([steps])
            }
            Filter::EarlierStep => {
                let (name, _) = self.random.pick(&self.labels);
                Step::WhereLabels(
                    None,
                    self.random.pick(&[Test::Eq, Test::Neq]).of([name.as_str().into()]),
                )
            }
            Filter::SimplePath => {
                self.random.pick(&[Plain::SimplePath, Plain::SimplePath, Plain::CyclicPath]).into()
            }
        })
    }

    fn membership(&mut self) -> Test {
        let lists = self.weight(Feature::Within, 1);
        let tests =
            [(4, Test::Eq), (1, Test::Neq), (2 * lists, Test::Within), (lists, Test::Without)];
        self.random.weighted(&tests).unwrap_or(Test::Eq)
    }

    pub(super) fn has_value(&mut self) -> Step {
        let key = self.schema.key(self.random);
        self.has(key)
    }

    fn has(&mut self, key: &SchemaKey) -> Step {
        Step::Has(Key::Name(key.name.clone()), predicate_on(self.random, self.schema, key, DEPTH))
    }

    fn is(&mut self, key: &SchemaKey) -> Step {
        Step::Is(predicate_on(self.random, self.schema, key, 1))
    }

    /// A traversal to stand in a connective or a `choose`.
    pub(super) fn test(&mut self, entity: Entity, depth: usize) -> Option<Traversal> {
        if let Some(far) = self.random.percent(20).then(|| self.far_test(entity, depth)).flatten() {
            return Some(far);
        }
        let count = self.random.pick(&[1, 1, 1, 2]);
        (0..count).map(|_| self.filter(&Flow::Elements(entity), depth)).collect()
    }

    /// A test of a neighbour, an edge or a value.
    fn far_test(&mut self, entity: Entity, depth: usize) -> Option<Traversal> {
        let hop = self.random.percent(75).then(|| self.hop(entity)).flatten();
        let (mut steps, flow) = hop.or_else(|| self.values())?;
        match flow {
            Flow::Elements(reached)
                if self.weight(Feature::Ids, self.weight(Feature::Is, 1)) > 0
                    && self.random.percent(25) =>
            {
                steps.push(Step::Is(Test::Eq.of_variable(&self.fetch(reached, false)?)));
            }
            _ if self.random.percent(75) => steps.extend(self.filter(&flow, depth)),
            _ => {}
        }
        Some(steps)
    }

    /// Tests that the index can answer: equality on all keys of a composite one, or any test on
    /// some keys of a mixed one.
    pub(super) fn indexed_tests(&mut self, index: Option<&Index>, entity: Entity) -> Traversal {
        if self.weight(Feature::Connectives, 1) > 0 && self.random.percent(20) {
            let second = if self.random.percent(70) {
                Some(self.tests_on(index))
            } else {
                self.test(entity, 0)
            };
            return vec![Nested::Or.of([self.tests_on(index)].into_iter().chain(second))];
        }
        self.tests_on(index)
    }

    fn tests_on(&mut self, index: Option<&Index>) -> Traversal {
        let schema = self.schema;
        let is_indexed = |key: &&SchemaKey| {
            index.is_none_or(|it| it.keys.iter().any(|(name, _)| *name == key.name))
        };
        let keys: Vec<_> = schema.keys.iter().filter(is_indexed).collect();
        let is_composite =
            index.map_or_else(|| self.random.percent(40), |index| index.backend.is_none());
        let count =
            if is_composite && index.is_some() { keys.len() } else { self.random.pick(&[1, 1, 2]) };
        let mut steps = Vec::new();
        for key in self.random.some(&keys, count) {
            steps.push(match self.random.count(0, 9) {
                0 => Step::HasKey(key.name.clone()),
                1..=6 if is_composite => Step::has(&key.name, self.random.pick(&key.pool)),
                _ => self.has(key),
            });
            steps.extend(self.random.percent(10).then(|| self.has(key)));
        }
        steps
    }
}
