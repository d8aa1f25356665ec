use gdbfuzz_graph::{Id, KEY};
use gdbfuzz_gremlin::ast::{Cardinality, Entity};
use gdbfuzz_gremlin::{Element, Feature, Graph, Properties, Scalar};

use super::{Schema, W};
use crate::Random;

/// Vertices are numbered from 1 under `KEY`, and edges from this on.
const FIRST_EDGE: i32 = 101;

/// The graph is small and dense, with loops, parallel edges and missing properties.
pub fn generate_graph(random: &mut Random, schema: &Schema) -> Graph {
    use Feature::{EdgeScan, EdgeSteps, Hop};
    let mut graph = Graph::default();
    let mut add = |random: &mut Random, entity, number, ends| {
        let (label, properties) =
            (schema.label(random, entity), properties(random, schema, entity, number));
        graph.add(Element { label, properties, ends })
    };
    let count = random.between(4, 8) as i32;
    let vertices: Vec<_> =
        (1..=count).map(|number| add(random, Entity::Node, number, None)).collect();
    let has_edges = [EdgeScan, EdgeSteps, Hop].into_iter().any(|feature| schema.has(feature));
    for number in (FIRST_EDGE..).take(if has_edges { random.count(4, 10) } else { 0 }) {
        let ends = (end(random, schema, &vertices), end(random, schema, &vertices));
        add(random, Entity::Relationship, number, Some(ends));
    }
    for (label, multiplicity) in &schema.multiplicities {
        for edge in graph.surplus_edges(label, *multiplicity) {
            graph.remove(edge);
        }
    }
    for index in schema.indexes.iter().filter(|index| index.unique) {
        let duplicates = graph.duplicates_in(index);
        for (_, element) in graph.elements_mut().filter(|(id, _)| duplicates.contains(id)) {
            element.properties.remove(&random.pick(&index.keys).0);
        }
    }
    graph
}

/// An index of the edges at a vertex has something to sort only if there are several.
fn end(random: &mut Random, schema: &Schema, vertices: &[Id]) -> Id {
    let is_hub = schema.has(Feature::VertexCentricIndex) && random.chance(W::EdgeAtFirstVertex);
    if is_hub { vertices[0] } else { random.pick(vertices) }
}

pub(super) fn next_number(graph: &Graph, entity: Entity) -> i32 {
    let last = graph.of(entity).filter_map(|(_, it)| it.properties.get(KEY)).max();
    match (last, entity) {
        (Some(Scalar::Integer(last)), _) => last + 1,
        (_, Entity::Node) => 1,
        (_, Entity::Relationship) => FIRST_EDGE,
    }
}

pub(super) fn properties(
    random: &mut Random,
    schema: &Schema,
    entity: Entity,
    number: i32,
) -> Properties {
    let mut properties = Properties::default();
    properties.write(Cardinality::Single, KEY, Scalar::Integer(number));
    for key in schema.keys_of(entity) {
        if random.chance(W::Property) {
            for _ in 0..if key.is_single() { 1 } else { random.count(1, 3) } {
                properties.write(key.cardinality, &key.name, random.pick(&key.pool));
            }
        }
    }
    properties
}
