//! Writes whose outcome does not depend on the order in which an engine meets the elements.

use gdbfuzz_gremlin::ast::*;
use gdbfuzz_gremlin::{Element, Feature, Graph, load};

use super::ends::{ENDS, edge_between_ends};
use super::graphs::{next_number, properties};
use super::predicates::predicate_on;
use super::schema::Key as SchemaKey;
use super::{Schema, W, merges};
use crate::Random;

#[derive(Clone, Copy)]
enum Write {
    AddVertex,
    AddEdge,
    Set,
    DropProperty,
    DropElements,
    MergeVertex,
    MergeEdge,
    GetOrCreate,
}

pub fn update(random: &mut Random, schema: &Schema, graph: &Graph) -> Option<Script> {
    let (updates, drops) = (schema.has(Feature::Update), schema.has(Feature::Drop));
    let merges = updates && schema.has(Feature::Merge);
    let coalesces = schema.has(Feature::Coalesce) && schema.has(Feature::Reductions);
    let has_edges = graph.of(Entity::Relationship).next().is_some();
    let writes = [
        (updates, W::AddVertex, Write::AddVertex),
        (updates && has_edges, W::AddEdge, Write::AddEdge),
        (updates, W::SetProperty, Write::Set),
        (drops, W::DropProperty, Write::DropProperty),
        (drops, W::DropElements, Write::DropElements),
        (merges, W::MergeVertex, Write::MergeVertex),
        (merges && has_edges, W::MergeEdge, Write::MergeEdge),
        (updates && coalesces, W::GetOrCreate, Write::GetOrCreate),
    ];
    let write = random.among(writes)?;
    let on_edges = has_edges && schema.has(Feature::EdgeScan) && random.chance(W::UpdateEdges);
    let entity = if on_edges { Entity::Relationship } else { Entity::Node };
    let key = random.pick(&schema.keys_of(entity));
    let (start, rest) = match write {
        Write::MergeVertex => return merges::vertex(random, schema, graph),
        Write::MergeEdge => return merges::edge(random, schema, graph),
        Write::GetOrCreate => {
            let branches =
                [vec![Plain::Unfold.into()], new_element(random, schema, graph, Entity::Node)];
            let key = random.pick(&schema.single_keys());
            let set = Step::property(&key.name, random.pick(&key.pool));
            let search =
                vec![Step::scan(Entity::Node), Step::has(&key.name, random.pick(&key.pool))];
            (search, vec![Plain::Fold.into(), Nested::Coalesce.of(branches), set])
        }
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
            let cardinality = cardinality(random, schema, key);
            let set = Step::Property(key.name.clone(), random.pick(&key.pool), cardinality);
            (some(random, schema, graph, entity)?, vec![set])
        }
        Write::DropProperty => {
            let mut drop = vec![Step::Properties(vec![key.name.clone()])];
            if schema.has(Feature::Properties) && random.chance(W::DropSomeValues) {
                drop.push(Step::Has(Key::Value, predicate_on(random, schema, key, 0)));
            }
            drop.push(Plain::Drop.into());
            (some(random, schema, graph, entity)?, drop)
        }
        Write::DropElements => (some(random, schema, graph, entity)?, vec![Plain::Drop.into()]),
    };
    Some(Line::iterated([start, rest].concat()).into())
}

pub fn deletion(element: &Element) -> Script {
    Line::iterated([load::selector(element), vec![Plain::Drop.into()]].concat()).into()
}

/// `single` replaces all the values of a key. Only a declared key has a default cardinality.
fn cardinality(random: &mut Random, schema: &Schema, key: &SchemaKey) -> Option<Cardinality> {
    if key.is_single() {
        return None;
    }
    random.among([
        (true, W::AddValue, Some(key.cardinality)),
        (schema.has(Feature::Schema), W::AddValueByDefault, None),
        (true, W::ReplaceValues, Some(Cardinality::Single)),
    ])?
}

fn new_element(random: &mut Random, schema: &Schema, graph: &Graph, entity: Entity) -> Traversal {
    let label = schema.label(random, entity);
    let made = match entity {
        Entity::Node => Step::AddVertex(Some(label)),
        Entity::Relationship => edge_between_ends(label),
    };
    let properties = properties(random, schema, entity, next_number(graph, entity));
    load::with_properties(vec![made], &properties, &schema.cardinalities())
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
    let (label, key) = (schema.label(random, entity), random.pick(&schema.keys_of(entity)));
    let test = Step::Has(Key::Name(key.name.clone()), predicate_on(random, schema, key, 0));
    Some(vec![Step::scan(entity), Step::has_label(&label), test])
}
