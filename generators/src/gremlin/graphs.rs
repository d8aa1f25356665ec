use std::collections::BTreeMap;

use gdbfuzz_graph::KEY;
use gdbfuzz_gremlin::ast::Entity;
use gdbfuzz_gremlin::{Element, Feature, Graph, Scalar};

use super::{Schema, W};
use crate::Random;

/// Vertices are numbered from 1 under `KEY`, and edges from this on.
pub(super) const FIRST_EDGE: i32 = 101;

/// The graph is small and dense, with loops, parallel edges and missing properties.
pub fn generate_graph(random: &mut Random, schema: &Schema) -> Graph {
    use Feature::{EdgeScan, EdgeSteps, Hop};
    let mut graph = Graph::default();
    let mut add = |random: &mut Random, entity, number, ends| {
        let (label, properties) =
            (schema.label(random, entity), properties(random, schema, number));
        graph.add(Element { label, properties, ends })
    };
    let count = random.between(4, 8) as i32;
    let vertices: Vec<_> =
        (1..=count).map(|number| add(random, Entity::Node, number, None)).collect();
    let has_edges = [EdgeScan, EdgeSteps, Hop].into_iter().any(|feature| schema.has(feature));
    for number in (FIRST_EDGE..).take(if has_edges { random.count(4, 10) } else { 0 }) {
        let ends = (random.pick(&vertices), random.pick(&vertices));
        add(random, Entity::Relationship, number, Some(ends));
    }
    graph
}

pub(super) fn properties(
    random: &mut Random,
    schema: &Schema,
    number: i32,
) -> BTreeMap<String, Scalar> {
    let mut properties = BTreeMap::from([(KEY.to_string(), Scalar::Integer(number))]);
    for key in &schema.keys {
        properties
            .extend(random.chance(W::Property).then(|| (key.name.clone(), random.pick(&key.pool))));
    }
    properties
}
