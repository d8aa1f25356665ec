//! Steps that take traversers somewhere else.

use gdbfuzz_gremlin::Feature;
use gdbfuzz_gremlin::ast::*;

use super::{Flow, Grower, Piece};
use crate::gremlin::W;

const VERTICES: Flow = Flow::Elements(Entity::Node);
const EDGES: Flow = Flow::Elements(Entity::Relationship);

impl Grower<'_> {
    pub(super) fn start(&mut self) -> Option<Piece> {
        let on_edges = self.schema.has(Feature::EdgeScan) && self.random.chance(W::StartAtEdges);
        let entity = if on_edges { Entity::Relationship } else { Entity::Node };
        let has_ids = self.schema.has(Feature::Ids) && self.random.chance(W::StartAtIds);
        let as_id = self.random.chance(W::IdRatherThanElement);
        let count = if has_ids { self.random.count(1, 3) } else { 0 };
        let ids = (0..count).map(|_| self.fetch(entity, as_id).map(Operand::Variable));
        Some((vec![Step::Scan(entity, ids.collect::<Option<_>>()?)], Flow::Elements(entity)))
    }

    pub(super) fn moving(&mut self) -> Option<Piece> {
        use Feature::{Aggregate, Choose, Coalesce, Dedup, EdgeSteps, Hop, Is, Map, Optional};
        use Feature::{Order, Range, Repeat, SecondScan, Select, Union};
        let Flow::Elements(entity) = self.flow else { return None };
        let same = |steps: Traversal| Some((steps, Flow::Elements(entity)));
        let hops = self.share(&[Hop], W::Hop) + self.share(&[EdgeSteps], W::HopByEdgeSteps);
        self.one_of(&[
            (hops, &|it| it.hop(entity)),
            (self.share(&[SecondScan], W::SecondScan), &|it| {
                Some((vec![Step::scan(Entity::Node), it.filter(&VERTICES, 1)?], VERTICES))
            }),
            (self.share(&[Union], W::Union), &|it| it.branching(Nested::Union, entity)),
            (self.share(&[Coalesce], W::Coalesce), &|it| it.branching(Nested::Coalesce, entity)),
            (self.share(&[Optional], W::Optional), &|it| it.branching(Nested::Optional, entity)),
            (self.share(&[Choose], W::Choose), &|it| it.branching(Nested::Choose, entity)),
            (self.share(&[Map], W::FlatMap), &|it| it.branching(Nested::FlatMap, entity)),
            (self.share(&[Map], W::Local), &|it| it.branching(Nested::Local, entity)),
            (self.share(&[Repeat], W::Repeat), &|it| same(vec![it.repeat(entity)?])),
            (self.share(&[Select], W::NameAndHop), &|it| {
                let name = format!("a{}", it.labels.len() + 1);
                it.labels.push((name.clone(), entity));
                let (hop, flow) = it.hop(entity)?;
                Some(([vec![Step::As(name)], hop].concat(), flow))
            }),
            (self.share(&[], W::BackToName) * u32::from(!self.labels.is_empty()), &|it| {
                let (name, entity) = it.random.pick(&it.labels);
                let select = Step::Modulated(Modulated::Select, vec![name], Vec::new());
                Some((vec![select], Flow::Elements(entity)))
            }),
            (self.share(&[Aggregate, Select, Feature::Within], W::AggregateAndHop), &|it| {
                it.aggregating(entity)
            }),
            (self.share(&[Dedup], W::Dedup), &|_| same(vec![Modulated::Dedup.by([])])),
            (self.share(&[Order, Range], W::OrderAndRange), &|it| {
                same(vec![it.order(true), it.range()])
            }),
            (self.share(&[Is], W::MoveToValues), &Self::values),
        ])
    }

    /// From vertices to their edges or neighbours, or from edges to their ends.
    pub(super) fn hop(&mut self, from: Entity) -> Option<Piece> {
        if from == Entity::Relationship {
            let end = self.random.pick(&[Plain::OutV, Plain::InV, Plain::BothV]);
            return self.schema.has(Feature::EdgeSteps).then(|| (vec![end.into()], VERTICES));
        }
        if self.takes_edge_steps()? && self.random.chance(W::StopAtEdges) {
            let hop = self.random.pick(&[Hop::OutE, Hop::InE, Hop::BothE]);
            return Some((vec![Step::Hop(hop, self.edge_labels())], EDGES));
        }
        Some((self.neighbours()?, VERTICES))
    }

    /// Keeps the neighbours that are not among the vertices at hand, or those that are.
    fn aggregating(&mut self, entity: Entity) -> Option<Piece> {
        let hop = self.neighbours().filter(|_| entity == Entity::Node)?;
        let name = format!("s{}", self.steps.len());
        let test = if self.random.chance(W::WithoutRatherThanWithin) {
            Test::Without
        } else {
            Test::Within
        };
        let filter = Step::WhereLabels(None, test.of([name.as_str().into()]), None);
        Some(([vec![Step::Aggregate(name)], hop, vec![filter]].concat(), VERTICES))
    }

    fn neighbours(&mut self) -> Option<Traversal> {
        let (hop, labels) = (self.random.pick(&[Hop::Out, Hop::In, Hop::Both]), self.edge_labels());
        if !self.takes_edge_steps()? {
            return Some(vec![Step::Hop(hop, labels)]);
        }
        let (hop, end) = hop.by_edges()?;
        let test = self.random.chance(W::FilterOnCrossedEdge).then(|| self.has_value());
        Some([Step::Hop(hop, labels)].into_iter().chain(test).chain([end.into()]).collect())
    }

    /// Whether a hop is written as `outE().inV()` and not as `out()`. `None` if neither is on.
    fn takes_edge_steps(&mut self) -> Option<bool> {
        self.random.among([
            (self.on(Feature::Hop), W::StepToNeighbour, false),
            (self.on(Feature::EdgeSteps), W::StepToEdge, true),
        ])
    }

    fn edge_labels(&mut self) -> Vec<String> {
        let count = self.random.pick(&[0, 0, 1, 1, 2]);
        self.random.some(self.schema.labels(Entity::Relationship), count)
    }

    pub(super) fn values(&mut self) -> Option<Piece> {
        let key = self.schema.key(self.random);
        let steps = vec![Step::Values(vec![key.name.clone()])];
        self.schema.has(Feature::Values).then(|| (steps, Flow::Values(key.clone())))
    }

    /// A branch that gives elements like those that it takes.
    fn branch(&mut self, entity: Entity) -> Option<Traversal> {
        let hops = entity == Entity::Node && self.random.chance(W::BranchHops);
        let mut steps = hops.then(|| self.neighbours()).flatten().unwrap_or_default();
        if steps.is_empty() && self.random.chance(W::IdentityBranch) {
            steps.push(Plain::Identity.into());
        } else if steps.is_empty() || self.random.chance(W::FilterAfterBranchHop) {
            steps.push(self.filter(&Flow::Elements(entity), 0)?);
        }
        Some(steps)
    }

    fn branching(&mut self, nested: Nested, entity: Entity) -> Option<Piece> {
        if nested == Nested::Local && self.on(Feature::Order) && self.on(Feature::Range) {
            let (hop, flow) = self.hop(entity)?;
            let window = [hop, vec![self.order(true), self.range()]].concat();
            return Some((vec![nested.of([window])], flow));
        }
        let count = match nested {
            Nested::Union | Nested::Coalesce => self.random.pick(&[2, 2, 3]),
            Nested::Choose => self.random.pick(&[1, 2, 2]),
            _ => 1,
        };
        let mut children = Vec::new();
        if nested == Nested::Choose {
            children.push(self.test(entity, 0)?);
        }
        let values = (count > 1 && self.random.chance(W::BranchesGiveValues))
            .then(|| self.values())
            .flatten();
        for _ in 0..count {
            children.push(match &values {
                Some((_, Flow::Values(key))) if self.random.chance(W::ConstantBranch) => {
                    vec![Step::Constant(self.random.pick(&key.pool))]
                }
                Some((values, _)) => [self.branch(entity)?, values.clone()].concat(),
                None => self.branch(entity)?,
            });
        }
        Some((
            vec![Step::Nested(nested, children)],
            values.map_or(Flow::Elements(entity), |it| it.1),
        ))
    }

    fn repeat(&mut self, entity: Entity) -> Option<Step> {
        let mut body = self.neighbours().filter(|_| entity == Entity::Node)?;
        body.extend(
            self.random.chance(W::FilterInRepeat).then(|| self.filter(&VERTICES, 0)).flatten(),
        );
        // A path that never comes back ends within the graph.
        let stop = if self.schema.has(Feature::Path) && self.random.chance(W::RepeatUntil) {
            body.push(Plain::SimplePath.into());
            Stop::Until(vec![self.has_value()])
        } else {
            Stop::Times(self.random.pick(&[1, 2, 2, 3]))
        };
        let emit = match self.random.count(0, 3) {
            0 => Some(Vec::new()),
            1 => Some(vec![self.has_value()]),
            _ => None,
        };
        let (stops_first, emits_first) = (
            self.random.chance(W::StopBeforeRepeat),
            emit.is_some() && self.random.chance(W::EmitBeforeRepeat),
        );
        Some(Step::Repeat(Repeat { body, stop: Some(stop), emit, stops_first, emits_first }.into()))
    }
}
