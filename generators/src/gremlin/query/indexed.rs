//! Traversals that an index can answer, and those that only look as if it could.

use gdbfuzz_gremlin::Feature;
use gdbfuzz_gremlin::ast::*;

use super::{Effect, Flow, Grower, Piece, SchemaKey};
use crate::gremlin::{W, history};

impl Grower<'_> {
    pub(super) fn indexable(&mut self) -> Option<()> {
        let schema = self.schema;
        let index = self.random.choose(&schema.indexes);
        if let Some(index) = index.filter(|index| index.vertex_centric.is_some()) {
            self.add(Effect::Any, Self::some_vertices)?;
            self.add(Effect::Any, |it| it.sorted_edges(index))?;
        } else {
            let entity = index.map_or(Entity::Node, |index| index.entity);
            self.add(Effect::Any, |it| it.way_to(entity, index))?;
            self.add(Effect::Any, |it| Some((it.indexed_tests(index, entity), it.flow.clone())))?;
        }
        if self.random.chance(W::FilterAfterIndexedTests) {
            self.add(Effect::Splits, Self::filtering);
        }
        self.end();
        Some(())
    }

    fn some_vertices(&mut self) -> Option<Piece> {
        let steps = match self.random.chance(W::EdgesOfOneVertex) {
            true => history::one(self.random, &self.store.graph, Entity::Node)?,
            false => vec![Step::scan(Entity::Node)],
        };
        Some((steps, Flow::Elements(Entity::Node)))
    }

    /// A scan or a hop that gives such elements, perhaps with a test of their label.
    fn way_to(&mut self, entity: Entity, index: Option<&Index>) -> Option<Piece> {
        let hop = self.random.chance(W::HopBeforeIndexedTests).then(|| self.hop(Entity::Node));
        let mut steps = match hop.flatten() {
            Some((hop, Flow::Elements(reached))) if reached == entity => {
                [self.some_vertices()?.0, hop].concat()
            }
            _ => vec![Step::scan(entity)],
        };
        if let Some(own) = index.and_then(|index| index.only.as_deref()) {
            let any = self.schema.label(self.random, entity);
            let labels = [
                (true, W::LabelOfIndex, Some(own)),
                (true, W::AnyLabel, Some(&any)),
                (true, W::NoLabel, None),
            ];
            steps.extend(self.random.among(labels)?.map(Step::has_label));
        }
        Some((steps, Flow::Elements(entity)))
    }

    /// `outE(label).has(key, range).order().by(key).limit(n)`, or a part of that.
    fn sorted_edges(&mut self, index: &Index) -> Option<Piece> {
        let (schema, order) = (self.schema, index.vertex_centric?);
        let mut hops = vec![Hop::OutE, Hop::InE, Hop::BothE];
        if order.direction != Direction::Both && self.random.chance(W::EdgesInDirectionOfIndex) {
            hops.retain(|hop| hop.direction() == order.direction);
        }
        let hop = self.random.pick(&hops);
        let mut steps = vec![Step::Hop(hop, Vec::from_iter(index.only.clone()))];

        // The index is sorted by a key where those before it are fixed.
        let key_at = |at: usize| schema.keys.iter().find(|key| key.name == index.keys[at].0);
        let at = self.random.count(0, index.keys.len() - 1);
        for fixed in (0..at).filter_map(key_at) {
            steps.push(Step::has(&fixed.name, self.random.pick(&fixed.pool)));
        }
        let key = key_at(at)?;
        if self.random.chance(W::TestOfSortKey) {
            steps.push(self.has(key));
            steps.extend(self.random.chance(W::SecondTestOnKey).then(|| self.has(key)));
        }
        if self.on(Feature::Order) && self.random.chance(W::OrderBySortKey) {
            let descending = order.descending != self.random.chance(W::OrderAgainstIndex);
            let by = By { getter: Getter::Key(Key::Name(key.name.clone())), descending };
            steps.push(Step::Modulated(Modulated::Order, Vec::new(), vec![by]));
        }
        if self.on(Feature::Range) && self.random.chance(W::RangeAfterOrder) {
            steps.push(self.range());
        }

        let mut flow = Flow::Elements(Entity::Relationship);
        if self.on(Feature::Values) && self.random.chance(W::SortKeyShown) {
            steps.push(Step::Values(vec![key.name.clone()]));
            flow = Flow::Values(key.clone());
        } else if self.random.chance(W::FarEndShown) {
            steps.push(hop.far_end().into());
            flow = Flow::Elements(Entity::Node);
        }
        if self.on(Feature::Map) && self.random.chance(W::EdgesOfEachVertex) {
            steps = vec![Nested::Local.of([steps])];
        }
        Some((steps, flow))
    }

    /// Tests that the index can answer: equality on all keys of a composite one, or any test on
    /// some keys of a mixed one.
    fn indexed_tests(&mut self, index: Option<&Index>, entity: Entity) -> Traversal {
        if self.on(Feature::Connectives) && self.random.chance(W::OrOfIndexedTests) {
            let second = if self.random.chance(W::BothSidesIndexed) {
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
        let is_composite = index.map_or_else(
            || self.random.chance(W::EqualityWithoutIndex),
            |index| index.backend.is_none(),
        );
        let count =
            if is_composite && index.is_some() { keys.len() } else { self.random.pick(&[1, 1, 2]) };
        let mut steps = Vec::new();
        for key in self.random.some(&keys, count) {
            steps.push(match self.random.count(0, 9) {
                0 => Step::HasKey(key.name.clone()),
                1..=6 if is_composite => Step::has(&key.name, self.random.pick(&key.pool)),
                _ => self.has(key),
            });
            steps.extend(self.random.chance(W::SecondTestOnKey).then(|| self.has(key)));
        }
        steps
    }
}
