//! Values for a query's parameters, drawn afresh for each graph.

use gdbfuzz_cypher::Type;
use gdbfuzz_graph::{Entity, Graph, KEY, Properties, Value};

use super::values::neighbour;
use super::{Schema, W};
use crate::Random;

/// A parameter of a generated query.
#[derive(Clone, Debug)]
pub struct Placeholder {
    pub name: String,
    pub meaning: Meaning,
}

/// What a parameter stands for.
#[derive(Clone, Debug)]
pub enum Meaning {
    /// A value of this type, which is compared with those of the key if there is one.
    Value { of: Type, key: Option<String> },
    /// That of a SKIP or a LIMIT, or the key of one of the first nodes.
    RowCount,
    /// A word to search for in the strings under a key.
    Word(String),
    /// A label or a relationship type.
    Name(Entity),
    /// A map with these keys of the schema.
    Properties(Vec<String>),
    /// A list of such maps, each of which also has the keys of two elements.
    Batch(Vec<String>),
}

/// The entry of a batch's row that holds the key of a second element.
pub(super) const OTHER: &str = "other";

impl Meaning {
    pub fn draw(&self, random: &mut Random, schema: &Schema, graph: &Graph) -> Value {
        match self {
            Meaning::Value { of, key } => near_stored(random, schema, graph, *of, key.as_ref()),
            Meaning::RowCount => random.between(0, 4).into(),
            Meaning::Word(key) => match near_stored(random, schema, graph, Type::STRING, Some(key))
            {
                Value::String(text) => {
                    text.rsplit(' ').next().unwrap_or_default().to_lowercase().into()
                }
                _ => "ab".into(),
            },
            Meaning::Name(entity) => random.pick(schema.names(*entity)).into(),
            Meaning::Properties(keys) => Value::map(properties(random, schema, keys)),
            Meaning::Batch(keys) => batch(random, schema, keys),
        }
    }
}

fn properties(random: &mut Random, schema: &Schema, keys: &[String]) -> Properties {
    let wanted = schema.keys.iter().filter(|key| keys.contains(&key.name));
    wanted.map(|key| (key.name.clone(), random.pick(&key.pool))).collect()
}

/// Some rows are for elements that are there, some for new ones, and some come twice.
fn batch(random: &mut Random, schema: &Schema, keys: &[String]) -> Value {
    let count = random.count(1, 4);
    let mut rows = Vec::new();
    for key in random.some(&[0, 1, 2, 3, 5, 300, 301, 302], count) {
        let mut row = properties(random, schema, keys);
        row.extend([(KEY.into(), key.into()), (OTHER.into(), random.between(0, 3).into())]);
        let copies = 1 + usize::from(random.chance(W::RowComesTwice));
        rows.extend(std::iter::repeat_n(Value::map(row), copies));
    }
    random.shuffle(&mut rows);
    Value::list(rows)
}

/// Most draws give a value that `graph` holds under the key, or one beside it.
fn near_stored(
    random: &mut Random,
    schema: &Schema,
    graph: &Graph,
    of: Type,
    key: Option<&String>,
) -> Value {
    let nodes = graph.nodes.values().map(|node| &node.properties);
    let elements = nodes.chain(graph.relationships.values().map(|it| &it.properties));
    let held: Vec<Value> =
        elements.filter_map(|properties| properties.get(key?)).cloned().collect();
    if held.is_empty() || random.chance(W::ArgumentOutsideGraph) {
        return schema.value(random, of);
    }
    // The list of an IN is made of the key's values.
    if Type::of_value(&held[0]).depth < of.depth {
        let length = random.count(1, 3);
        return Value::list(random.some(&held, length));
    }
    let value = random.pick(&held);
    // A value of another type would cost the engine a new plan.
    let is_alike = |close: &Value| Type::of_value(close) == Type::of_value(&value);
    let close =
        random.chance(W::ArgumentBesideStoredValue).then(|| neighbour(random, &value)).flatten();
    close.filter(is_alike).unwrap_or(value)
}
