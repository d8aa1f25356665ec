//! Updates of single elements. They leave indexes and stores in states that loading does not.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Dialect, Feature};
use gdbfuzz_graph::{Entity, Graph, IndexKind, KEY, Parameters, Value};

use super::{Schema, W};
use crate::Random;

const ELEMENT: &str = "x";

/// The keys of the nodes, or of the relationships, that have one.
pub fn element_keys(graph: &Graph, entity: Entity) -> Vec<Value> {
    let keys: Vec<Option<&Value>> = match entity {
        Entity::Node => graph.nodes.values().map(|it| it.properties.get(KEY)).collect(),
        _ => graph.relationships.values().map(|it| it.properties.get(KEY)).collect(),
    };
    keys.into_iter().flatten().cloned().collect()
}

/// `value` as a parameter if the dialect allows, so that the statement's text repeats.
pub fn given(dialect: &Dialect, parameters: &mut Parameters, name: &str, value: Value) -> Expr {
    if !dialect.takes_parameter(&value) {
        return Expr::of(value);
    }
    parameters.insert(name.into(), value);
    Expr::Parameter(name.into())
}

/// Deletes the element with this key, and with a node its relationships.
pub fn deletion(dialect: &Dialect, entity: Entity, key: Value) -> (Query, Parameters) {
    let mut parameters = Parameters::new();
    let found = find(entity, given(dialect, &mut parameters, "key", key));
    (Query::of(vec![found, delete(entity)]), parameters)
}

/// A SET, REMOVE or DELETE of one element of `graph`.
pub fn update(
    random: &mut Random,
    dialect: &Dialect,
    schema: &Schema,
    graph: &Graph,
) -> Option<(Query, Parameters)> {
    let entity =
        if random.chance(W::HistoryUpdatesNode) { Entity::Node } else { Entity::Relationship };
    let element = random.choose(&element_keys(graph, entity))?.clone();
    let mut parameters = Parameters::new();
    let found = find(entity, given(dialect, &mut parameters, "key", element));
    let (key, target) = (*random.choose(&schema.stored_keys())?, Expr::variable(ELEMENT));
    let (variable, labels) = (ELEMENT.to_string(), vec![random.pick(&schema.labels)]);
    // An engine that cannot REMOVE cannot change labels at all.
    let on_labels = entity == Entity::Node
        && dialect.has(Feature::Remove)
        && random.chance(W::HistoryChangesLabel);
    let kinds = [
        (W::HistorySet, Feature::Set),
        (W::HistoryRemove, Feature::Remove),
        (W::HistoryDelete, Feature::Delete),
    ];
    let kinds = kinds.map(|(share, kind)| (random.weight(share), kind));
    let change = match random.weighted(&kinds).filter(|kind| dialect.has(*kind))? {
        Feature::Set if on_labels => Clause::Set(vec![SetItem::Labels { variable, labels }]),
        Feature::Set => {
            // A column is never removed, only emptied.
            let value = if dialect.declares_tables() && random.chance(W::HistoryEmptiesColumn) {
                Expr::NULL
            } else {
                given(dialect, &mut parameters, "value", random.pick(&key.pool))
            };
            Clause::Set(vec![SetItem::Property { target, key: key.name.clone(), value }])
        }
        Feature::Remove if on_labels => {
            Clause::Remove(vec![RemoveItem::Labels { variable, labels }])
        }
        Feature::Remove => {
            Clause::Remove(vec![RemoveItem::Property { target, key: key.name.clone() }])
        }
        _ => delete(entity),
    };
    Some((Query::of(vec![found, change]), parameters))
}

/// Adds just enough nodes to fill one or two batches of 1,024 rows.
pub fn bulk(random: &mut Random, schema: &Schema) -> Query {
    const FIRST_KEY: i64 = 1000;
    let last = FIRST_KEY + random.pick(&[1024, 2048]) + random.between(-2, 3);
    let number = Expr::variable(ELEMENT);
    let remainder = number.clone().binary(BinaryOp::Modulo, Expr::of(random.between(2, 9)));
    // Repeated values would break a constraint, and there would be no large graph at all.
    let must_differ =
        schema.indexes.iter().any(|index| index.kind == IndexKind::Unique && index.keys == ["i"]);
    let value = if must_differ { number.clone() } else { remainder };
    let node = NodePattern {
        labels: Some(LabelExpr::Name(random.pick(&schema.labels))),
        properties: Some(Expr::Map(vec![("i".into(), value), (KEY.into(), number)])),
        ..NodePattern::default()
    };
    let list = Expr::call("range", [Expr::of(FIRST_KEY), Expr::of(last)]);
    let unwind = Clause::Unwind { list, variable: ELEMENT.into() };
    let is_copied = schema.has(Feature::CopySubquery) && random.chance(W::WriteIsCopy);
    Query::of(vec![unwind, Clause::Create(vec![Pattern { is_copied, ..Pattern::of(node) }])])
}

fn find(entity: Entity, key: Expr) -> Clause {
    let pattern = match entity {
        Entity::Node => Pattern::of(NodePattern::named(ELEMENT)),
        Entity::Relationship => {
            let link = RelationshipPattern { variable: Some(ELEMENT.into()), ..Default::default() };
            Pattern::default().then(link, NodePattern::default())
        }
    };
    let has_key = Expr::variable(ELEMENT).property(KEY).binary(BinaryOp::Equal, key);
    Clause::matching([pattern], Some(has_key))
}

fn delete(entity: Entity) -> Clause {
    Clause::Delete { detach: entity == Entity::Node, targets: vec![Expr::variable(ELEMENT)] }
}
