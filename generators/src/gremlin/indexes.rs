//! The indexes of an iteration.

use gdbfuzz_gremlin::ast::{Direction, EdgeOrder, Entity, Index, Mapping};
use gdbfuzz_gremlin::{Dialect, Feature, Features, Type};

use super::schema::Key;
use super::{Schema, W};
use crate::Random;

pub fn generate_schema(random: &mut Random, dialect: &Dialect, features: Features) -> Schema {
    let mut schema = Schema::without_indexes(random, dialect, features);
    if schema.has(Feature::Schema) {
        schema.indexes = indexes(random, dialect, &schema);
    }
    schema
}

fn indexes(random: &mut Random, dialect: &Dialect, schema: &Schema) -> Vec<Index> {
    let mut count = |feature, most| if schema.has(feature) { random.count(1, most) } else { 0 };
    let composites = count(Feature::CompositeIndex, 2);
    let mixed_ones = count(Feature::MixedIndex, 2);
    let unique_ones = count(Feature::UniqueIndex, 1);
    let vertex_centric_ones = count(Feature::VertexCentricIndex, 2);

    let mut indexes = Vec::new();
    indexes.extend((0..composites).map(|_| composite(random, schema)));
    indexes.extend((0..mixed_ones).filter_map(|_| mixed(random, dialect, schema)));
    indexes.extend((0..unique_ones).map(|_| unique(random, schema)));
    indexes.extend((0..vertex_centric_ones).filter_map(|_| vertex_centric(random, schema)));
    for (at, index) in indexes.iter_mut().enumerate() {
        index.name = format!("i{}", at + 1);
    }
    indexes
}

fn composite(random: &mut Random, schema: &Schema) -> Index {
    let entity = entity(random, schema);
    let keys = one_or_two(random, &schema.keys_of(entity));
    Index { only: label(random, schema, entity), ..Index::composite("", entity, keys) }
}

fn unique(random: &mut Random, schema: &Schema) -> Index {
    let keys = one_or_two(random, &schema.single_keys());
    let only = label(random, schema, Entity::Node);
    Index { only, unique: true, ..Index::composite("", Entity::Node, keys) }
}

fn mixed(random: &mut Random, dialect: &Dialect, schema: &Schema) -> Option<Index> {
    let (backend, entity) = (dialect.mixed_indexes.as_ref()?, entity(random, schema));
    let mut fitting = schema.keys_of(entity);
    fitting.retain(|key| backend.types.contains(&key.of));
    let count = random.count(1, 3);
    let mut index = Index::composite("", entity, []);
    for key in random.some(&fitting, count) {
        let mappings = [None, Some(Mapping::Text), Some(Mapping::String), Some(Mapping::String)];
        let mapping = random.pick(&mappings).filter(|_| key.of == Type::String);
        index.keys.push((key.name.clone(), mapping));
    }
    index.only = label(random, schema, entity);
    index.backend = Some(backend.backend.clone());
    (!index.keys.is_empty()).then_some(index)
}

fn vertex_centric(random: &mut Random, schema: &Schema) -> Option<Index> {
    let label = schema.label(random, Entity::Relationship);
    let has_several = |direction| !schema.multiplicity(&label).allows_one(direction);
    let directions = [
        (W::IndexBothWays, Direction::Both),
        (W::IndexOutwards, Direction::Out),
        (W::IndexInwards, Direction::In),
    ];
    let direction = random.among(directions.map(|(share, it)| (has_several(it), share, it)))?;
    let order = EdgeOrder { direction, descending: random.chance(W::IndexDescending) };
    let keys = one_or_two(random, &schema.single_keys());
    Some(Index::vertex_centric("", &label, keys, order))
}

fn entity(random: &mut Random, schema: &Schema) -> Entity {
    let on_edges = schema.has(Feature::EdgeIndex)
        && schema.has(Feature::EdgeScan)
        && random.chance(W::IndexOnEdges);
    if on_edges { Entity::Relationship } else { Entity::Node }
}

fn label(random: &mut Random, schema: &Schema, entity: Entity) -> Option<String> {
    let is_for_one = schema.has(Feature::LabelIndex) && random.chance(W::IndexOnOneLabel);
    is_for_one.then(|| schema.label(random, entity))
}

fn one_or_two(random: &mut Random, keys: &[&Key]) -> Vec<String> {
    let count = if random.chance(W::IndexOnTwoKeys) { 2 } else { 1 };
    random.some(keys, count).into_iter().map(|key| key.name.clone()).collect()
}
