//! Steps that keep or drop each traverser.

use gdbfuzz_gremlin::ast::*;
use gdbfuzz_gremlin::{Feature, Scalar, Type};

use super::{Flow, Grower, Piece, SchemaKey};
use crate::gremlin::W;
use crate::gremlin::predicates::predicate_on;

const DEPTH: usize = 2;

impl Grower<'_> {
    pub(super) fn filtering(&mut self) -> Option<Piece> {
        let flow = self.flow.clone();
        Some((vec![self.filter(&flow, DEPTH)?], flow))
    }

    pub(super) fn filter(&mut self, flow: &Flow, depth: usize) -> Option<Step> {
        use Feature::{Connectives, Count, Ids, Is, Path, Properties, Where};
        let entity = match flow {
            Flow::Elements(entity) => *entity,
            Flow::Values(key) => return self.schema.has(Is).then(|| self.is(key)),
            Flow::Other => return None,
        };
        let nests = u32::from(depth > 0);
        let has_moved = u32::from(self.steps.iter().skip(1).any(Step::moves));
        let has_names = u32::from(!self.labels.is_empty());
        self.one_of(&[
            (self.share(&[], W::FilterByValue), &|it| Some(it.has_value())),
            (self.share(&[], W::FilterByPresence), &|it| {
                let key = it.schema.key(it.random).name.clone();
                let is_present = it.random.chance(W::KeyPresentRatherThanAbsent);
                Some(if is_present { Step::HasKey(key) } else { Step::HasNot(key) })
            }),
            (self.share(&[], W::FilterByLabel), &|it| {
                let labels: Vec<Scalar> =
                    it.schema.labels(entity).iter().map(|label| label.as_str().into()).collect();
                let test = it.membership();
                let count = test.operand_count().unwrap_or(2);
                Some(Step::Has(Key::Label, test.of(it.random.some(&labels, count))))
            }),
            (self.share(&[Ids], W::FilterById), &|it| {
                let test = it.membership();
                let ids = (0..test.operand_count().unwrap_or(2))
                    .map(|_| it.fetch(entity, true).map(Operand::Variable));
                Some(Step::Has(Key::Id, Predicate::Test(test, ids.collect::<Option<_>>()?)))
            }),
            (self.share(&[Connectives], W::FilterByConnective) * nests, &|it| {
                let nested = it.random.pick(&[Nested::And, Nested::Or, Nested::Or, Nested::Not]);
                let count = if nested == Nested::Not { 1 } else { it.random.pick(&[2, 2, 3]) };
                let tests = (0..count).map(|_| it.test(entity, depth - 1));
                Some(Step::Nested(nested, tests.collect::<Option<_>>()?))
            }),
            (self.share(&[Where], W::FilterByTraversal) * nests, &|it| {
                let nested = it.random.pick(&[Nested::Where, Nested::Where, Nested::Filter]);
                Some(nested.of([it.far_test(entity, depth - 1)?]))
            }),
            (self.share(&[Where, Is, Count], W::FilterByDegree) * nests, &|it| {
                let (mut steps, _) = it.hop(entity)?;
                let pool = [0, 0, 1, 1, 2, 3, -1].map(Scalar::Long).into();
                let degree = SchemaKey {
                    name: String::new(),
                    of: Type::Long,
                    cardinality: Cardinality::Single,
                    pool,
                };
                steps.extend([Plain::Count.into(), it.is(&degree)]);
                Some(Nested::Where.of([steps]))
            }),
            (self.share(&[Where, Properties], W::FilterByProperties) * nests, &|it| {
                Some(it.filter_by_properties())
            }),
            (self.share(&[], W::FilterByNamedStep) * has_names, &|it| {
                let (name, _) = it.random.pick(&it.labels);
                let test = it.random.pick(&[Test::Eq, Test::Neq]);
                Some(Step::WhereLabels(None, test.of([name.as_str().into()]), None))
            }),
            (self.share(&[], W::FilterByValueOfNamedStep) * has_names, &|it| {
                let (name, _) = it.random.pick(&it.labels);
                let test = it.random.pick(&[Test::Eq, Test::Neq, Test::Lt, Test::Gte]);
                let key = it.random.pick(&it.schema.single_keys()).name.clone();
                Some(Step::WhereLabels(None, test.of([name.as_str().into()]), Some(key)))
            }),
            (self.share(&[Path], W::FilterByPath) * has_moved, &|it| {
                let tests = [Plain::SimplePath, Plain::SimplePath, Plain::CyclicPath];
                Some(it.random.pick(&tests).into())
            }),
        ])
    }

    fn membership(&mut self) -> Test {
        let has_lists = self.on(Feature::Within);
        let tests = [
            (true, W::LabelOrIdEq, Test::Eq),
            (true, W::LabelOrIdNeq, Test::Neq),
            (has_lists, W::LabelOrIdWithin, Test::Within),
            (has_lists, W::LabelOrIdWithout, Test::Without),
        ];
        self.random.among(tests).unwrap_or(Test::Eq)
    }

    pub(super) fn has_value(&mut self) -> Step {
        let key = self.schema.key(self.random);
        self.has(key)
    }

    pub(super) fn has(&mut self, key: &SchemaKey) -> Step {
        Step::Has(Key::Name(key.name.clone()), predicate_on(self.random, self.schema, key, DEPTH))
    }

    fn is(&mut self, key: &SchemaKey) -> Step {
        Step::Is(predicate_on(self.random, self.schema, key, 1))
    }

    /// A traversal to stand in a connective or a `choose`.
    pub(super) fn test(&mut self, entity: Entity, depth: usize) -> Option<Traversal> {
        if let Some(far) =
            self.random.chance(W::TestOfNeighbour).then(|| self.far_test(entity, depth)).flatten()
        {
            return Some(far);
        }
        let count = self.random.pick(&[1, 1, 1, 2]);
        (0..count).map(|_| self.filter(&Flow::Elements(entity), depth)).collect()
    }

    /// A test of a neighbour, an edge or a value.
    fn far_test(&mut self, entity: Entity, depth: usize) -> Option<Traversal> {
        let hop =
            self.random.chance(W::NeighbourRatherThanValue).then(|| self.hop(entity)).flatten();
        let (mut steps, flow) = hop.or_else(|| self.values())?;
        match flow {
            Flow::Elements(reached)
                if self.on(Feature::Ids)
                    && self.on(Feature::Is)
                    && self.random.chance(W::NeighbourIsGivenElement) =>
            {
                steps.push(Step::Is(Test::Eq.of_variable(&self.fetch(reached, false)?)));
            }
            _ if self.random.chance(W::FilterOnNeighbour) => {
                steps.extend(self.filter(&flow, depth))
            }
            _ => {}
        }
        Some(steps)
    }
}
