use gdbfuzz_graph::KEY;
use gdbfuzz_gremlin::ast::{Change, Entity, Index, Mapping};
use gdbfuzz_gremlin::{Dialect, Feature, Features, Scalar, Type};

use super::{W, values};
use crate::Random;

const KEY_NAMES: [&str; 5] = ["p", "q", "r", "s", "t"];

/// What the graphs and traversals of one iteration are made of.
#[derive(Clone, Debug)]
pub struct Schema {
    pub features: Features,
    vertex_labels: Vec<String>,
    edge_labels: Vec<String>,
    /// The key that numbers the elements is not among these.
    pub(super) keys: Vec<Key>,
    pub indexes: Vec<Index>,
}

#[derive(Clone, Debug)]
pub struct Key {
    pub name: String,
    pub of: Type,
    pub pool: Vec<Scalar>,
}

impl Schema {
    pub fn generate(random: &mut Random, dialect: &Dialect, features: Features) -> Schema {
        use Feature::{FullText, Regex, StringMatch};
        let types = Vec::from_iter(dialect.property_types.iter().copied());
        let matches_text = [FullText, Regex, StringMatch].iter().any(|it| features.contains(it));
        let mut keys = Vec::new();
        for (at, name) in KEY_NAMES[..random.count(2, 5)].iter().enumerate() {
            let of = match at {
                0 if matches_text && types.contains(&Type::String) => Type::String,
                1 if features.contains(&Feature::Reductions) => Type::Integer,
                _ => random.choose(&types).copied().unwrap_or(Type::Integer),
            };
            let has_boundaries = features.contains(&Feature::BoundaryValues)
                && random.chance(W::KeyWithBoundaryValues);
            keys.push(Key {
                name: name.to_string(),
                of,
                pool: values::pool(random, of, has_boundaries),
            });
        }
        let mut labels = |all: &[&str]| {
            all[..random.count(1, all.len())].iter().map(|it| it.to_string()).collect()
        };
        let (vertex_labels, edge_labels) = (labels(&["A", "B", "C"]), labels(&["T", "U"]));
        let mut schema = Schema { features, vertex_labels, edge_labels, keys, indexes: Vec::new() };
        let kinds = [(Feature::CompositeIndex, false), (Feature::MixedIndex, true)];
        for (_, is_mixed) in
            kinds.into_iter().filter(|kind| schema.features.contains(&kind.0)).collect::<Vec<_>>()
        {
            for _ in 0..random.count(1, 2) {
                let index = schema.index(random, dialect, is_mixed);
                schema.indexes.extend(index.filter(|_| schema.features.contains(&Feature::Schema)));
            }
        }
        schema
    }

    fn index(&self, random: &mut Random, dialect: &Dialect, is_mixed: bool) -> Option<Index> {
        let mixed = if is_mixed { Some(dialect.mixed_indexes.as_ref()?) } else { None };
        let fitting =
            self.keys.iter().filter(|key| mixed.is_none_or(|it| it.types.contains(&key.of)));
        let count = if is_mixed { random.count(1, 3) } else { random.pick(&[1, 1, 2]) };
        let mut keys = Vec::new();
        for key in random.some(&Vec::from_iter(fitting), count) {
            let mapping = random.pick(&[
                None,
                Some(Mapping::Text),
                Some(Mapping::String),
                Some(Mapping::String),
            ]);
            keys.push((key.name.clone(), mapping.filter(|_| is_mixed && key.of == Type::String)));
        }
        let on_edges = self.has(Feature::EdgeIndex)
            && self.has(Feature::EdgeScan)
            && random.chance(W::IndexOnEdges);
        let entity = if on_edges { Entity::Relationship } else { Entity::Node };
        (!keys.is_empty()).then(|| Index {
            name: format!("i{}", self.indexes.len() + 1),
            entity,
            keys,
            only: random.chance(W::IndexOnOneLabel).then(|| self.label(random, entity)),
            backend: mixed.map(|mixed| mixed.backend.clone()),
            unique: false,
        })
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// The changes that make its labels and keys, if they are declared at all.
    pub fn declarations(&self) -> Vec<Change> {
        let labels = [Entity::Node, Entity::Relationship].into_iter().flat_map(|entity| {
            self.labels(entity).iter().map(move |label| Change::Label(entity, label.clone()))
        });
        let keys = self.keys.iter().map(|key| Change::Key(key.name.clone(), key.of));
        let all = labels.chain([Change::Key(KEY.into(), Type::Integer)]).chain(keys);
        all.filter(|_| self.has(Feature::Schema)).collect()
    }

    pub(super) fn labels(&self, entity: Entity) -> &[String] {
        match entity {
            Entity::Node => &self.vertex_labels,
            Entity::Relationship => &self.edge_labels,
        }
    }

    pub(super) fn label(&self, random: &mut Random, entity: Entity) -> String {
        random.pick(self.labels(entity))
    }

    pub(super) fn key(&self, random: &mut Random) -> &Key {
        &self.keys[random.count(0, self.keys.len() - 1)]
    }
}
