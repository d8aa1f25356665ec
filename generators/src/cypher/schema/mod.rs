//! What one iteration's graphs and queries are made of.

pub(super) mod imports;
mod tables;

use std::collections::{BTreeMap, BTreeSet};

use gdbfuzz_cypher::ast::{Query, TableDefinition};
use gdbfuzz_cypher::{DIMENSIONS, Dialect, Feature, Features, Kind, Type, shrink};
use gdbfuzz_graph::{Entity, Index, IndexKind, KEY, Parameters, Value};

use super::values::value;
use super::{W, real_values};
use crate::{Parent, Random};

/// The names never change, so that an engine's cached plans for loading serve every iteration.
const LABELS: [&str; 3] = ["A", "B", "C"];
const TYPES: [&str; 2] = ["T", "U"];

/// The keys that a schema is drawn from: name, type, and how likely it is to be there.
const KEYS: &[(&str, Type, W)] = &[
    ("i", Type::INTEGER, W::IntegerKey),
    ("j", Type::INTEGER, W::SecondIntegerKey),
    ("f", Type::FLOAT, W::FloatKey),
    ("s", Type::STRING, W::StringKey),
    ("t", Type::STRING, W::SecondStringKey),
    ("b", Type::BOOLEAN, W::BooleanKey),
    ("ints", Type::INTEGER.list(), W::IntegerListKey),
    ("strs", Type::STRING.list(), W::StringListKey),
    ("flts", Type::FLOAT.list(), W::FloatListKey),
    ("m", Type::ANY, W::MixedKey),
    ("d", Type::of(Kind::Date), W::DateKey),
    ("lt", Type::of(Kind::LocalTime), W::LocalTimeKey),
    ("tm", Type::of(Kind::Time), W::TimeKey),
    ("ldt", Type::of(Kind::LocalDateTime), W::LocalDateTimeKey),
    ("dt", Type::of(Kind::DateTime), W::DateTimeKey),
    ("dur", Type::of(Kind::Duration), W::DurationKey),
    ("pt", Type::of(Kind::Point), W::PointKey),
];

#[derive(Clone)]
pub struct Schema {
    pub features: Features,
    pub labels: Vec<String>,
    pub types: Vec<String>,
    /// Every key but the elements' own. Any node or relationship may have any of them.
    pub keys: Vec<Key>,
    /// The key of the vectors. Only a search uses it, so it is none of `keys`.
    pub embedding: Option<Key>,
    /// The bits of the keys whose integers have fewer than 64.
    pub widths: BTreeMap<String, u8>,
    /// The text of each file that a query may load, by its name.
    pub files: BTreeMap<String, String>,
    /// Empty unless the dialect declares tables. One may lack some of the keys.
    pub tables: Vec<TableDefinition>,
    /// In an order in which they can be made.
    pub indexes: Vec<Index>,
}

#[derive(Clone)]
pub struct Key {
    pub name: String,
    pub of: Type,
    /// The values that every graph draws from, so that a query's literals fit them all.
    pub pool: Vec<Value>,
}

impl Schema {
    pub fn generate(random: &mut Random, dialect: &Dialect, features: Features) -> Schema {
        let mut schema = Schema {
            labels: LABELS[..random.count(1, 3)].iter().map(|name| name.to_string()).collect(),
            types: TYPES[..random.count(1, 2)].iter().map(|name| name.to_string()).collect(),
            keys: Vec::new(),
            embedding: None,
            widths: BTreeMap::new(),
            files: BTreeMap::new(),
            tables: Vec::new(),
            indexes: Vec::new(),
            features,
        };
        for &(name, of, chance) in KEYS {
            let is_needed = of.kind == Kind::DateTime && schema.has(Feature::TimeZone);
            if schema.has_kind(dialect, of.kind) && (is_needed || random.chance(chance)) {
                let size = random.count(3, 6);
                let pool = (0..size).map(|_| schema.value(random, of)).collect();
                schema.keys.push(Key { name: name.into(), of, pool });
            }
        }
        if schema.has(Feature::ColumnTypes) {
            tables::narrow(random, dialect, &mut schema);
        }
        if dialect.declares_tables() {
            schema.tables = tables::declare(random, dialect, &schema);
        }
        if schema.has(Feature::VectorIndex) {
            schema.embedding = Some(embedding(random, dialect));
        }
        if schema.has(Feature::LoadCsv) {
            schema.files.insert(imports::FILE.into(), imports::text(random, &schema));
        }
        schema.add_indexes(random, dialect);
        schema
    }

    /// Lets the graphs hold the numbers and short strings that a query from a corpus met or names.
    pub fn admit(&mut self, parent: &Parent<Query>) {
        const MOST_PER_KEY: usize = 4;
        if !self.has(Feature::BoundaryValues) {
            return;
        }
        let is_plain = |value: &Value| match value {
            Value::String(text) => text.len() <= 100 && !text.contains(char::is_control),
            other => matches!(other, Value::Integer(_) | Value::Float(_)),
        };
        let stored = parent.values.iter().map(|(_, value)| value.clone());
        let named = shrink::scalars(&parent.query, &Parameters::new());
        let values = BTreeSet::from_iter(stored.chain(named).filter(is_plain));
        for key in self.keys.iter_mut().filter(|key| !self.widths.contains_key(&key.name)) {
            let fitting = values.iter().filter(|value| Type::of_value(value) == key.of);
            key.pool.extend(fitting.take(MOST_PER_KEY).cloned());
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// The keys that a graph has, and its updates change.
    pub(super) fn stored_keys(&self) -> Vec<&Key> {
        self.keys.iter().chain(&self.embedding).collect()
    }

    pub(super) fn has_kind(&self, dialect: &Dialect, kind: Kind) -> bool {
        let stored = dialect.property_kinds.contains(&kind);
        match kind {
            Kind::Any => self.has(Feature::MixedTypes),
            Kind::Boolean | Kind::Integer | Kind::Float | Kind::String => stored,
            Kind::Point => stored && self.has(Feature::Spatial),
            _ => stored && self.has(Feature::Temporal),
        }
    }

    pub(super) fn value(&self, random: &mut Random, of: Type) -> Value {
        if self.has(Feature::RealValues)
            && random.chance(W::RealValue)
            && let Some(real) = real_values::value(random, of)
        {
            return real;
        } else if of == Type::of(Kind::DateTime)
            && self.has(Feature::TimeZone)
            && random.chance(W::ValueInNamedZone)
            && let Some(zoned) = real_values::zoned(random)
        {
            return zoned;
        }
        let boundary =
            if self.has(Feature::BoundaryValues) { random.weight(W::BoundaryValue) } else { 0 };
        value(random, of, boundary)
    }

    pub(super) fn names(&self, entity: Entity) -> &[String] {
        if entity == Entity::Node { &self.labels } else { &self.types }
    }

    fn add_indexes(&mut self, random: &mut Random, dialect: &Dialect) {
        let wanted = [
            (Feature::Constraint, IndexKind::Unique, Entity::Node, 1),
            (Feature::CompositeIndex, IndexKind::Range, Entity::Node, 2),
            (Feature::TextIndex, IndexKind::Text, Entity::Node, 1),
            (Feature::PointIndex, IndexKind::Point, Entity::Node, 1),
            (Feature::FullTextIndex, IndexKind::FullText, Entity::Node, 2),
            (Feature::FullTextIndex, IndexKind::FullText, Entity::Node, 1),
            (Feature::FullTextIndex, IndexKind::FullText, Entity::Relationship, 1),
            (Feature::VectorIndex, IndexKind::Vector, Entity::Node, 1),
            (Feature::VectorIndex, IndexKind::Vector, Entity::Relationship, 1),
            (Feature::RelationshipIndex, IndexKind::Range, Entity::Relationship, 1),
            (Feature::Index, IndexKind::Range, Entity::Node, 1),
            (Feature::Index, IndexKind::Range, Entity::Node, 1),
            (Feature::Index, IndexKind::Range, Entity::Node, 1),
        ];
        for (feature, kind, entity, width) in wanted {
            if !self.has(feature) {
                continue;
            }
            let label = random.pick(self.names(entity));
            let keys = random.some(&self.free_keys(kind, entity, &label), width);
            let index = Index { name: None, kind, entity, label, keys };
            let Some(template) = dialect.index_template(&index) else { continue };
            if index.keys.len() == width && dialect.can_index(&index, &self.tables) {
                if template.needs_range_index {
                    self.add_index(Index { kind: IndexKind::Range, ..index.clone() });
                }
                self.add_index(index);
            }
        }
    }

    fn add_index(&mut self, index: Index) {
        self.indexes.push(Index { name: Some(format!("ix{}", self.indexes.len())), ..index });
    }

    /// Engines refuse some pairs of indexes on one key, so each key gets at most one.
    fn free_keys(&self, kind: IndexKind, entity: Entity, label: &str) -> Vec<String> {
        let fitting = self.keys.iter().filter(|key| match kind {
            IndexKind::Range => true,
            IndexKind::Text | IndexKind::FullText => [Type::STRING, Type::ANY].contains(&key.of),
            IndexKind::Vector => false,
            IndexKind::Point => key.of.kind == Kind::Point,
            IndexKind::Unique => [Type::INTEGER, Type::STRING].contains(&key.of),
        });
        let own_key = match kind {
            IndexKind::Unique => Some(KEY.to_string()),
            IndexKind::Vector => self.embedding.as_ref().map(|key| key.name.clone()),
            _ => None,
        };
        let is_free = |key: &String| {
            let mut on_label =
                self.indexes.iter().filter(|it| (it.entity, &*it.label) == (entity, label));
            on_label.all(|index| !index.keys.contains(key))
        };
        fitting.map(|key| key.name.clone()).chain(own_key).filter(is_free).collect()
    }
}

/// An engine without a type for vectors keeps them as lists.
fn embedding(random: &mut Random, dialect: &Dialect) -> Key {
    let mut vector = || {
        let list = Value::list((0..DIMENSIONS).map(|_| value(random, Type::FLOAT, 0)));
        list.to_vector().filter(|_| dialect.functions.contains("vecf32")).unwrap_or(list)
    };
    let pool = Vec::from_iter((0..8).map(|_| vector()));
    Key { name: "v".into(), of: Type::of_value(&pool[0]), pool }
}
