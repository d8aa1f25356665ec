use std::collections::BTreeMap;

use gdbfuzz_graph::KEY;
use gdbfuzz_gremlin::ast::{Cardinality, Change, Entity, Index, Multiplicity, Script};
use gdbfuzz_gremlin::{Cardinalities, Dialect, Feature, Features, Scalar, Type};

use super::{W, values};
use crate::{Parent, Random};

const KEY_NAMES: [&str; 5] = ["p", "q", "r", "s", "t"];

/// What the graphs and traversals of one iteration are made of.
#[derive(Clone, Debug)]
pub struct Schema {
    pub features: Features,
    vertex_labels: Vec<String>,
    edge_labels: Vec<String>,
    /// The edge labels that limit the number of their edges.
    pub(super) multiplicities: BTreeMap<String, Multiplicity>,
    /// The key that numbers the elements is not among these.
    pub(super) keys: Vec<Key>,
    pub indexes: Vec<Index>,
}

#[derive(Clone, Debug)]
pub struct Key {
    pub name: String,
    pub of: Type,
    pub cardinality: Cardinality,
    pub pool: Vec<Scalar>,
}

impl Key {
    pub fn is_single(&self) -> bool {
        self.cardinality == Cardinality::Single
    }
}

impl Schema {
    pub(super) fn without_indexes(
        random: &mut Random,
        dialect: &Dialect,
        features: Features,
    ) -> Schema {
        use Feature::{FullText, Regex, StringMatch};
        let types = Vec::from_iter(dialect.property_types.iter().copied());
        let matches_text = [FullText, Regex, StringMatch].iter().any(|it| features.contains(it));
        let mixes_numbers = features.contains(&Feature::MixedNumbers);
        let mut keys = Vec::new();
        for (at, name) in KEY_NAMES[..random.count(2, 5)].iter().enumerate() {
            let of = match at {
                0 if matches_text && types.contains(&Type::String) => Type::String,
                1 if features.contains(&Feature::Reductions) => Type::Integer,
                _ if mixes_numbers
                    && types.contains(&Type::Float)
                    && random.chance(W::FloatKey) =>
                {
                    Type::Float
                }
                _ => random.choose(&types).copied().unwrap_or(Type::Integer),
            };
            let has_boundaries = features.contains(&Feature::BoundaryValues)
                && random.chance(W::KeyWithBoundaryValues);
            let mut pool = values::pool(random, of, has_boundaries);
            if mixes_numbers {
                values::make_some_inexact(random, &mut pool);
            }
            keys.push(Key { name: name.to_string(), of, cardinality: Cardinality::Single, pool });
        }
        let mut labels = |all: &[&str]| {
            all[..random.count(1, all.len())].iter().map(|it| it.to_string()).collect()
        };
        let (vertex_labels, edge_labels) = (labels(&["A", "B", "C"]), labels(&["T", "U"]));
        let (multiplicities, indexes) = Default::default();
        let mut schema =
            Schema { features, vertex_labels, edge_labels, multiplicities, keys, indexes };
        if schema.has(Feature::MultiProperties) {
            schema.let_keys_take_several(random);
        }
        if schema.has(Feature::Multiplicity) {
            schema.limit_edges(random);
        }
        schema
    }

    /// One key always stays single, since edges and `by` take no other.
    fn let_keys_take_several(&mut self, random: &mut Random) {
        let mut keys = Vec::from_iter(&mut self.keys);
        random.shuffle(&mut keys);
        for (at, key) in keys.into_iter().skip(1).enumerate() {
            if at == 0 || random.chance(W::FurtherKeyWithSeveralValues) {
                let is_list = random.chance(W::ListRatherThanSet);
                key.cardinality = if is_list { Cardinality::List } else { Cardinality::Set };
            }
        }
    }

    fn limit_edges(&mut self, random: &mut Random) {
        let label = self.label(random, Entity::Relationship);
        let multiplicity = random.among([
            (true, W::SimpleEdges, Multiplicity::Simple),
            (true, W::ManyToOne, Multiplicity::Many2One),
            (true, W::OneToMany, Multiplicity::One2Many),
            (true, W::OneToOne, Multiplicity::One2One),
        ]);
        self.multiplicities.extend(multiplicity.map(|it| (label, it)));
    }

    pub(super) fn multiplicity(&self, label: &str) -> Multiplicity {
        self.multiplicities.get(label).copied().unwrap_or_default()
    }

    /// Lets the graphs hold the numbers that a traversal from a corpus names.
    pub fn admit(&mut self, parent: &Parent<Script>) {
        const MOST_PER_KEY: usize = 4;
        if !self.has(Feature::BoundaryValues) {
            return;
        }
        // A stored NaN would make a partition unsound.
        let mut numbers = parent.query.scalars();
        numbers.retain(|number| !number.float().is_some_and(f64::is_nan));
        for key in self.keys.iter_mut().filter(|key| key.of.is_number()) {
            let fitting = numbers.iter().filter(|number| number.type_of() == Some(key.of));
            key.pool.extend(fitting.take(MOST_PER_KEY).cloned());
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// The changes that make its labels and keys, if they are declared at all.
    pub fn declarations(&self) -> Vec<Change> {
        let of_edges = |label: &String| Change::EdgeLabel(label.clone(), self.multiplicity(label));
        let labels = self.vertex_labels.iter().cloned().map(Change::VertexLabel);
        let labels = labels.chain(self.edge_labels.iter().map(of_edges));
        let keys =
            self.keys.iter().map(|key| Change::Key(key.name.clone(), key.of, key.cardinality));
        let all =
            labels.chain([Change::Key(KEY.into(), Type::Integer, Cardinality::Single)]).chain(keys);
        all.filter(|_| self.has(Feature::Schema)).collect()
    }

    pub fn cardinalities(&self) -> Cardinalities {
        let several = self.keys.iter().filter(|key| !key.is_single());
        several.map(|key| (key.name.clone(), key.cardinality)).collect()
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

    pub(super) fn single_keys(&self) -> Vec<&Key> {
        self.keys.iter().filter(|key| key.is_single()).collect()
    }

    /// An edge has no key with several values.
    pub(super) fn keys_of(&self, entity: Entity) -> Vec<&Key> {
        match entity {
            Entity::Node => self.keys.iter().collect(),
            Entity::Relationship => self.single_keys(),
        }
    }
}
