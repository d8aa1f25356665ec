//! Writes whose outcome does not depend on the order in which an engine meets the elements.

use gdbfuzz_graph::KEY;
use gdbfuzz_gremlin::ast::*;
use gdbfuzz_gremlin::{Element, Feature, Graph, Scalar, load};

use super::graphs::{FIRST_EDGE, properties};
use super::predicates::predicate_on;
use super::{Schema, W};
use crate::Random;

/// The variables that hold the ends of a new edge.
const ENDS: [&str; 2] = ["u", "w"];

#[derive(Clone, Copy)]
enum Write {
    AddVertex,
    AddEdge,
    Set,
    DropProperty,
    DropElements,
}

pub fn update(random: &mut Random, schema: &Schema, graph: &Graph) -> Option<Script> {
    let (updates, drops) = (schema.has(Feature::Update), schema.has(Feature::Drop));
    let has_edges = graph.of(Entity::Relationship).next().is_some();
    let writes = [
        (updates, W::AddVertex, Write::AddVertex),
        (updates && has_edges, W::AddEdge, Write::AddEdge),
        (updates, W::SetProperty, Write::Set),
        (drops, W::DropProperty, Write::DropProperty),
        (drops, W::DropElements, Write::DropElements),
    ];
    let write = random.among(writes)?;
    let on_edges = has_edges && schema.has(Feature::EdgeScan) && random.chance(W::UpdateEdges);
    let entity = if on_edges { Entity::Relationship } else { Entity::Node };
    let key = schema.key(random);
    let (start, rest) = match write {
        Write::AddVertex => (new_element(random, schema, graph, Entity::Node), Vec::new()),
        Write::AddEdge => {
            let mut lines = Vec::new();
            for end in ENDS {
                lines.push(Line::bound(end, one(random, graph, Entity::Node)?, Ending::Next));
            }
            lines.push(Line::iterated(new_element(random, schema, graph, Entity::Relationship)));
            return Some(Script { lines });
        }
        Write::Set => {
            let set = Step::Property(key.name.clone(), random.pick(&key.pool));
            (some(random, schema, graph, entity)?, vec![set])
        }
        Write::DropProperty => {
            let drop = vec![Step::Properties(vec![key.name.clone()]), Plain::Drop.into()];
            (some(random, schema, graph, entity)?, drop)
        }
        Write::DropElements => (some(random, schema, graph, entity)?, vec![Plain::Drop.into()]),
    };
    Some(Line::iterated([start, rest].concat()).into())
}

pub fn deletion(element: &Element) -> Script {
    Line::iterated([load::selector(element), vec![Plain::Drop.into()]].concat()).into()
}

fn new_element(random: &mut Random, schema: &Schema, graph: &Graph, entity: Entity) -> Traversal {
    let label = schema.label(random, entity);
    let (steps, first) = match entity {
        Entity::Node => (vec![Step::AddVertex(Some(label))], 1),
        Entity::Relationship => {
            let [from, to] = ENDS.map(|end| Some(End::Variable(end.into())));
            (vec![Step::AddEdge { label, from, to }], FIRST_EDGE)
        }
    };
    let last = graph.of(entity).filter_map(|(_, it)| it.properties.get(KEY)).max();
    let number = if let Some(Scalar::Integer(last)) = last { last + 1 } else { first };
    load::with_properties(steps, &properties(random, schema, number))
}

/// One of the first elements, which every graph of the iteration is likely to have.
pub(super) fn one(random: &mut Random, graph: &Graph, entity: Entity) -> Option<Traversal> {
    let first: Vec<_> = graph.of(entity).take(4).collect();
    Some(load::selector(random.choose(&first)?.1))
}

fn some(random: &mut Random, schema: &Schema, graph: &Graph, entity: Entity) -> Option<Traversal> {
    if random.chance(W::UpdateOneElement) {
        return one(random, graph, entity);
    }
    let (label, key) = (schema.label(random, entity), schema.key(random));
    let test = Step::Has(Key::Name(key.name.clone()), predicate_on(random, schema, key, 0));
    Some(vec![Step::scan(entity), Step::has_label(&label), test])
}
