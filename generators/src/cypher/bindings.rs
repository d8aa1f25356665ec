//! Values for a query's parameters, drawn afresh for each graph.

use gdbfuzz_cypher::Type;
use gdbfuzz_graph::{Graph, Value};

use super::values::neighbour;
use super::{Schema, W};
use crate::Random;

/// What a parameter stands for.
#[derive(Clone, Debug)]
pub struct Placeholder {
    pub name: String,
    pub of: Type,
    /// The key whose values it is compared with.
    pub key: Option<String>,
}

impl Placeholder {
    /// Most draws give a value that `graph` holds under the key, or one beside it.
    pub fn draw(&self, random: &mut Random, schema: &Schema, graph: &Graph) -> Value {
        let nodes = graph.nodes.values().map(|node| &node.properties);
        let elements = nodes.chain(graph.relationships.values().map(|it| &it.properties));
        let held: Vec<Value> =
            elements.filter_map(|properties| properties.get(self.key.as_ref()?)).cloned().collect();
        if held.is_empty() || random.chance(W::ArgumentOutsideGraph) {
            return schema.value(random, self.of);
        }
        // The list of an IN is made of the key's values.
        if Type::of_value(&held[0]).depth < self.of.depth {
            let length = random.count(1, 3);
            return Value::list(random.some(&held, length));
        }
        let value = random.pick(&held);
        // A value of another type would cost the engine a new plan.
        let is_alike = |close: &Value| Type::of_value(close) == Type::of_value(&value);
        let close = random
            .chance(W::ArgumentBesideStoredValue)
            .then(|| neighbour(random, &value))
            .flatten();
        close.filter(is_alike).unwrap_or(value)
    }
}
