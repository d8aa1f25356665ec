//! What one iteration's graphs and queries are made of.

use gdbfuzz_cypher::ast::{ColumnDefinition, LabelExpr, TableDefinition, TableKind};
use gdbfuzz_cypher::{Dialect, Feature, Features, Kind, Type};
use gdbfuzz_graph::{Entity, Index, IndexKind, KEY, Value};
use itertools::Itertools;

use super::values::value;
use super::{W, real_values};
use crate::Random;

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
        if dialect.declares_tables() {
            schema.tables = declare_tables(random, dialect, &schema);
        }
        schema.add_indexes(random, dialect);
        schema
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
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
            IndexKind::Text => [Type::STRING, Type::ANY].contains(&key.of),
            IndexKind::Point => key.of.kind == Kind::Point,
            IndexKind::Unique => [Type::INTEGER, Type::STRING].contains(&key.of),
        });
        let own_key = (kind == IndexKind::Unique).then(|| KEY.to_string());
        let is_free = |key: &String| {
            let mut on_label =
                self.indexes.iter().filter(|it| (it.entity, &*it.label) == (entity, label));
            on_label.all(|index| !index.keys.contains(key))
        };
        fitting.map(|key| key.name.clone()).chain(own_key).filter(is_free).collect()
    }
}

/// A table for each label and each type. In some schemas they differ in their columns, and in the
/// tables that they join, since an engine prunes and pads its scans by those.
fn declare_tables(random: &mut Random, dialect: &Dialect, schema: &Schema) -> Vec<TableDefinition> {
    let kept = random.pick(&[100, 100, random.weight(W::ColumnInUnevenTable)]);
    let table = |random: &mut Random, name: &str, kind: TableKind| {
        // Large graphs are made with the first key.
        let keys =
            schema.keys.iter().enumerate().filter(|(at, _)| *at == 0 || random.percent(kept));
        let keys = [(KEY, Type::INTEGER)].into_iter().chain(keys.map(|(_, it)| (&*it.name, it.of)));
        let columns = keys.filter_map(|(name, of)| {
            Some(ColumnDefinition { name: name.into(), type_name: dialect.type_name(of)? })
        });
        TableDefinition { name: name.into(), kind, columns: columns.collect() }
    };
    // A label must be declared to be matched, even to find nothing.
    let absent = schema.has(Feature::DeadPart).then_some(LabelExpr::ABSENT);
    let mut tables = Vec::new();
    for label in schema.labels.iter().map(String::as_str).chain(absent) {
        tables.push(table(random, label, TableKind::Nodes { primary_key: KEY.into() }));
    }
    let pairs =
        schema.labels.iter().cloned().cartesian_product(schema.labels.clone()).collect_vec();
    for name in &schema.types {
        let count = if random.chance(W::TableJoinsAllLabels) {
            pairs.len()
        } else {
            random.count(1, pairs.len())
        };
        let ends = random.some(&pairs, count).into_iter().sorted().collect();
        let kind = TableKind::Relationships { ends, one_source: false, one_target: false };
        tables.push(table(random, name, kind));
    }
    tables
}
