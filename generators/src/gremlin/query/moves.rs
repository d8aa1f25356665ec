//! Steps that take traversers somewhere else.

use gdbfuzz_gremlin::Feature;
use gdbfuzz_gremlin::ast::*;

use super::{Flow, Grower, Piece};

const VERTICES: Flow = Flow::Elements(Entity::Node);
const EDGES: Flow = Flow::Elements(Entity::Relationship);

#[derive(Clone, Copy)]
enum Move {
    Hop,
    Scan,
    Branch(Nested),
    Repeat,
    Name,
    Back,
    Dedup,
    Window,
    Values,
}

impl Grower<'_> {
    pub(super) fn start(&mut self) -> Option<Piece> {
        let on_edges = self.schema.has(Feature::EdgeScan) && self.random.percent(30);
        let entity = if on_edges { Entity::Relationship } else { Entity::Node };
        let has_ids = self.schema.has(Feature::Ids) && self.random.percent(35);
        let as_id = self.random.percent(70);
        let count = if has_ids { self.random.count(1, 3) } else { 0 };
        let ids = (0..count).map(|_| self.fetch(entity, as_id).map(Operand::Variable));
        Some((vec![Step::Scan(entity, ids.collect::<Option<_>>()?)], Flow::Elements(entity)))
    }

    pub(super) fn moving(&mut self) -> Option<Piece> {
        let Flow::Elements(entity) = self.flow else { return None };
        let hops = self.weight(Feature::Hop, 6) + self.weight(Feature::EdgeSteps, 4);
        let choices = [
            (hops, Move::Hop),
            (self.weight(Feature::SecondScan, 2), Move::Scan),
            (self.weight(Feature::Union, 3), Move::Branch(Nested::Union)),
            (self.weight(Feature::Coalesce, 3), Move::Branch(Nested::Coalesce)),
            (self.weight(Feature::Optional, 3), Move::Branch(Nested::Optional)),
            (self.weight(Feature::Choose, 3), Move::Branch(Nested::Choose)),
            (self.weight(Feature::Map, 1), Move::Branch(Nested::FlatMap)),
            (self.weight(Feature::Map, 2), Move::Branch(Nested::Local)),
            (self.weight(Feature::Repeat, 3), Move::Repeat),
            (self.weight(Feature::Select, 4), Move::Name),
            (2 * u32::from(!self.labels.is_empty()), Move::Back),
            (self.weight(Feature::Dedup, 2), Move::Dedup),
            (self.weight(Feature::Order, self.weight(Feature::Range, 2)), Move::Window),
            (self.weight(Feature::Is, 1), Move::Values),
        ];
        let same = Flow::Elements(entity);
        Some(match self.random.weighted(&choices)? {
            Move::Hop => self.hop(entity)?,
            Move::Scan => (vec![Step::scan(Entity::Node), self.filter(&VERTICES, 1)?], VERTICES),
            Move::Branch(nested) => self.branching(nested, entity)?,
            Move::Repeat => (vec![self.repeat(entity)?], same),
            Move::Name => {
                let name = format!("a{}", self.labels.len() + 1);
                self.labels.push((name.clone(), entity));
                let (hop, flow) = self.hop(entity)?;
                ([vec![Step::As(name)], hop].concat(), flow)
            }
            Move::Back => {
                let (name, entity) = self.random.pick(&self.labels);
                (
                    vec![Step::Modulated(Modulated::Select, vec![name], Vec::new())],
                    Flow::Elements(entity),
                )
            }
            Move::Dedup => (vec![Modulated::Dedup.by([])], same),
            Move::Window => (vec![self.order(true), self.range()], same),
            Move::Values => self.values()?,
        })
    }

    /// From vertices to their edges or neighbours, or from edges to their ends.
    pub(super) fn hop(&mut self, from: Entity) -> Option<Piece> {
        if from == Entity::Relationship {
            let end = self.random.pick(&[Plain::OutV, Plain::InV, Plain::BothV]);
            return self.schema.has(Feature::EdgeSteps).then(|| (vec![end.into()], VERTICES));
        }
        let stays =
            [(self.weight(Feature::Hop, 3), false), (self.weight(Feature::EdgeSteps, 1), true)];
        if self.random.weighted(&stays)? && self.random.percent(60) {
            let hop = self.random.pick(&[Hop::OutE, Hop::InE, Hop::BothE]);
            return Some((vec![Step::Hop(hop, self.edge_labels())], EDGES));
        }
        Some((self.neighbours()?, VERTICES))
    }

    fn neighbours(&mut self) -> Option<Traversal> {
        let (hop, labels) = (self.random.pick(&[Hop::Out, Hop::In, Hop::Both]), self.edge_labels());
        let by_edges =
            [(self.weight(Feature::Hop, 3), false), (self.weight(Feature::EdgeSteps, 1), true)];
        if !self.random.weighted(&by_edges)? {
            return Some(vec![Step::Hop(hop, labels)]);
        }
        let (hop, end) = hop.by_edges()?;
        let test = self.random.percent(60).then(|| self.has_value());
        Some([Step::Hop(hop, labels)].into_iter().chain(test).chain([end.into()]).collect())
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
        let hops = entity == Entity::Node && self.random.percent(70);
        let mut steps = hops.then(|| self.neighbours()).flatten().unwrap_or_default();
        if steps.is_empty() && self.random.percent(20) {
            steps.push(Plain::Identity.into());
        } else if steps.is_empty() || self.random.percent(40) {
            steps.push(self.filter(&Flow::Elements(entity), 0)?);
        }
        Some(steps)
    }

    fn branching(&mut self, nested: Nested, entity: Entity) -> Option<Piece> {
        if nested == Nested::Local
            && self.weight(Feature::Order, self.weight(Feature::Range, 1)) > 0
        {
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
        let values = (count > 1 && self.random.percent(25)).then(|| self.values()).flatten();
        for _ in 0..count {
            children.push(match &values {
                Some((_, Flow::Values(key))) if self.random.percent(30) => {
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
        body.extend(self.random.percent(25).then(|| self.filter(&VERTICES, 0)).flatten());
        // A path that never comes back ends within the graph.
        let stop = if self.schema.has(Feature::Path) && self.random.percent(30) {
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
        let (stops_first, emits_first) =
            (self.random.percent(20), emit.is_some() && self.random.percent(40));
        Some(Step::Repeat(Repeat { body, stop: Some(stop), emit, stops_first, emits_first }.into()))
    }
}
