//! Small graphs with everything that engines get wrong: loops, parallel relationships, cycles,
//! isolated and multi-label nodes, and missing keys.

use std::collections::BTreeSet;
use std::sync::Arc;

use gdbfuzz_cypher::ast::TableDefinition;
use gdbfuzz_cypher::{Dialect, Feature, Options, Store, evaluate, load};
use gdbfuzz_graph::{Graph, Id, IndexKind, KEY, Parameters, Properties};

use super::values::value;
use super::{Key, Schema, W};
use crate::Random;

const EXTREME_POOL: usize = 12;

/// Usually a small graph, and now and then an empty, a larger, a lopsided or an extreme one.
pub fn any(random: &mut Random, schema: &Schema) -> Graph {
    let shapes = [
        W::EmptyGraph,
        W::TinyGraph,
        W::LargeGraph,
        W::LopsidedGraph,
        W::ExtremeGraph,
        W::SmallGraph,
    ];
    let nodes = match shapes[random.choice(&shapes)] {
        W::EmptyGraph => 0,
        W::TinyGraph => random.count(1, 3),
        W::LargeGraph => random.count(20, 60),
        W::LopsidedGraph => return lopsided(random, schema),
        W::ExtremeGraph if schema.has(Feature::BoundaryValues) => return extreme(random, schema),
        _ => return small(random, schema),
    };
    even(random, schema, nodes)
}

/// `graph` as an engine of this dialect holds it, which may be with rounded or normalised values.
/// It is empty if the evaluator cannot tell.
pub fn as_stored(mut graph: Graph, schema: &Schema, dialect: &Dialect) -> Graph {
    if dialect.refuses(gdbfuzz_cypher::SEVERAL_LABELS) {
        for node in graph.nodes.values_mut().map(Arc::make_mut) {
            node.labels = node.labels.pop_first().into_iter().collect();
        }
    }
    let Some(create) = load::literal(&graph).filter(|_| !dialect.departures.is_empty()) else {
        return graph;
    };
    let empty = Store { tables: schema.tables.clone(), ..Store::default() };
    let answer = evaluate(&create, &empty, &Parameters::new(), dialect, Options::default());
    let certain = answer.ok().filter(|answer| answer.open.undetermined.is_none());
    certain.and_then(|answer| answer.graph).unwrap_or_default()
}

pub fn small(random: &mut Random, schema: &Schema) -> Graph {
    let nodes = random.count(4, 10);
    even(random, schema, nodes)
}

fn even(random: &mut Random, schema: &Schema, count: usize) -> Graph {
    let nodes = (0..count).map(|_| labels(random, schema)).collect();
    let relationships = random.count(count / 2, count * 3 / 2);
    with_nodes(random, schema, nodes, relationships)
}

/// Most nodes have one label, and there are few relationships or none. Engines choose their plans
/// and their storage by such counts.
fn lopsided(random: &mut Random, schema: &Schema) -> Graph {
    let common = BTreeSet::from([random.pick(&schema.labels)]);
    let nodes = (0..random.pick(&[8, 30, 120]))
        .map(|_| {
            if random.chance(W::CommonLabelInLopsidedGraph) {
                common.clone()
            } else {
                labels(random, schema)
            }
        })
        .collect();
    let relationships = random.pick(&[0, 0, 1, 4]);
    with_nodes(random, schema, nodes, relationships)
}

/// Nearly every value is a boundary value, and the parameters are drawn from those. So one plan
/// meets far more pairs of them than the pools hold.
fn extreme(random: &mut Random, schema: &Schema) -> Graph {
    let chance = random.weight(W::BoundaryValueInExtremeGraph);
    let with_boundaries = |key: &Key| {
        let pool = (0..EXTREME_POOL).map(|_| value(random, key.of, chance)).collect();
        Key { pool, ..key.clone() }
    };
    let keys = schema.keys.iter().map(with_boundaries).collect();
    small(random, &Schema { keys, ..schema.clone() })
}

/// `nodes` holds the labels of each node.
fn with_nodes(
    random: &mut Random,
    schema: &Schema,
    nodes: Vec<BTreeSet<String>>,
    relationships: usize,
) -> Graph {
    let mut graph = Graph::default();
    let count = nodes.len();
    let usual = W::PropertyInUsualGraph;
    let filled = random.pick(&[W::PropertyInSparseGraph, usual, usual, W::PropertyInFullGraph]);
    for (key, labels) in nodes.into_iter().enumerate() {
        let mut properties = properties(random, schema, key, filled);
        keep_constraints(schema, &graph, &labels, &mut properties);
        graph.add_node(labels, properties);
    }
    let nodes: Vec<Id> = graph.nodes.keys().copied().collect();
    let tangled = random.chance(W::LoopsAndParallelRelationships);
    let mut links: Vec<(Id, Id)> = Vec::new();
    for _ in 0..relationships {
        let (start, end) = (random.pick(&nodes), random.pick(&nodes));
        let link = match (links.last().copied(), random.count(1, 10)) {
            (_, 1) if tangled => (start, start),
            (Some(last), 2) if tangled => last,
            (Some((from, to)), 3) if tangled => (to, from),
            (Some((_, to)), 4..=6) => (to, end),
            _ => (start, end),
        };
        let is_simple =
            link.0 != link.1 && !links.contains(&link) && !links.contains(&(link.1, link.0));
        if tangled || is_simple {
            links.push(link);
        }
    }
    for (key, (start, end)) in (count..).zip(links) {
        let properties = properties(random, schema, key, filled);
        graph.add_relationship(start, random.pick(&schema.types), end, properties);
    }
    if schema.tables.is_empty() { graph } else { conformed(graph, &schema.tables) }
}

fn labels(random: &mut Random, schema: &Schema) -> BTreeSet<String> {
    let count = random.pick(&[0, 1, 1, 1, 1, 1, 1, 2, 2, 3]);
    let count = if schema.tables.is_empty() { count } else { 1 };
    random.some(&schema.labels, count).into_iter().collect()
}

fn properties(random: &mut Random, schema: &Schema, key: usize, filled: W) -> Properties {
    let mut properties = Properties::from([(KEY.into(), (key as i64).into())]);
    for key in &schema.keys {
        if random.chance(filled) {
            let fresh = random.chance(W::PropertyOutsidePool);
            let value = if fresh { schema.value(random, key.of) } else { random.pick(&key.pool) };
            if schema.can_hold(key, &value) {
                properties.insert(key.name.clone(), value);
            }
        }
    }
    if let Some(key) = schema.embedding.as_ref().filter(|_| random.chance(filled)) {
        properties.insert(key.name.clone(), random.pick(&key.pool));
    }
    properties
}

/// Leaves out the values that a uniqueness constraint would refuse.
fn keep_constraints(
    schema: &Schema,
    graph: &Graph,
    labels: &BTreeSet<String>,
    properties: &mut Properties,
) {
    for index in schema.indexes.iter().filter(|index| index.kind == IndexKind::Unique) {
        let key = &index.keys[0];
        let taken = graph.nodes.values().any(|node| {
            node.labels.contains(&index.label) && node.properties.get(key) == properties.get(key)
        });
        if taken && labels.contains(&index.label) {
            properties.remove(key);
        }
    }
}

/// `graph` without the relationships and properties that `tables` have no place for. Each of its
/// nodes must have one label.
fn conformed(mut graph: Graph, tables: &[TableDefinition]) -> Graph {
    let named = |name: &str| tables.iter().find(|table| table.name == name);
    let trim = |name: &str, properties: &mut Properties| {
        properties.retain(|key, _| named(name).is_some_and(|table| table.column(key).is_some()))
    };
    let nodes = graph.nodes.clone();
    let label = |id: Id| nodes[&id].labels.first().map_or("", String::as_str);
    for node in graph.nodes.values_mut().map(Arc::make_mut) {
        trim(label(node.id), &mut node.properties);
    }
    graph.relationships.retain(|_, each| {
        named(&each.kind).is_some_and(|table| table.joins(label(each.start), label(each.end)))
    });
    for each in graph.relationships.values_mut().map(Arc::make_mut) {
        trim(&each.kind, &mut each.properties);
    }
    graph
}
