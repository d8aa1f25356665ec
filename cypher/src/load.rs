//! The statements that put a graph into an empty database.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use gdbfuzz_graph::{Graph, Id, KEY, Node, Parameters, Properties, Relationship, Value};

use crate::Store;
use crate::ast::*;

/// Some clients stall on large requests.
const ROWS_PER_STATEMENT: usize = 30;

/// One CREATE, or `None` for an empty graph.
pub fn literal(graph: &Graph) -> Option<Query> {
    let related = |id: Id| graph.relationships.values().any(|it| it.start == id || it.end == id);
    let names: HashMap<Id, String> = (graph.nodes.keys().copied().filter(|id| related(*id)))
        .zip((0..).map(|number| format!("n{number}")))
        .collect();
    let nodes = graph.nodes.values().map(|node| {
        Pattern::of(NodePattern {
            variable: names.get(&node.id).cloned(),
            labels: LabelExpr::all(node.labels.iter().cloned()),
            properties: written(&node.properties),
            filter: None,
        })
    });
    let end = |id: Id| NodePattern { variable: names.get(&id).cloned(), ..NodePattern::default() };
    let relationships = graph.relationships.values().map(|relationship| {
        let link = RelationshipPattern {
            types: Some(LabelExpr::Name(relationship.kind.clone())),
            properties: written(&relationship.properties),
            ..RelationshipPattern::default()
        };
        Pattern::of(end(relationship.start)).then(link, end(relationship.end))
    });
    let patterns: Vec<Pattern> = nodes.chain(relationships).collect();
    (!patterns.is_empty()).then(|| Query::of(vec![Clause::Create(patterns)]))
}

/// Like `literal`, with a null wherever a column would otherwise get its default.
pub fn literal_of(store: &Store) -> Option<Query> {
    let fill = |name: Option<&String>, properties: &mut Properties| {
        let columns =
            name.and_then(|name| store.table(name)).into_iter().flat_map(|table| &table.columns);
        for column in columns.filter(|column| column.default.is_some()) {
            properties.entry(column.name.clone()).or_insert(Value::Null);
        }
    };
    let mut graph = store.graph.clone();
    for node in graph.nodes.values_mut().map(Arc::make_mut) {
        fill(node.labels.first(), &mut node.properties);
    }
    for link in graph.relationships.values_mut().map(Arc::make_mut) {
        fill(Some(&link.kind), &mut link.properties);
    }
    literal(&graph)
}

fn written(properties: &Properties) -> Option<Expr> {
    (!properties.is_empty()).then(|| Expr::of_properties(properties))
}

/// A statement for each set of labels and each type, with the same text for every graph. Every
/// node must have its own key.
pub fn by_parameters(graph: &Graph) -> Vec<(Query, Parameters)> {
    let (mut nodes, mut relationships) = (BTreeMap::new(), BTreeMap::new());
    for node in graph.nodes.values() {
        let row = Value::map(node.properties.clone());
        nodes.entry(&node.labels).or_insert_with(|| (create_nodes(node), Vec::new())).1.push(row);
    }
    let key = |id: Id| graph.nodes.get(&id).and_then(|node| node.properties.get(KEY)).cloned();
    for relationship in graph.relationships.values() {
        let row = Value::map([
            ("source".into(), key(relationship.start).into()),
            ("target".into(), key(relationship.end).into()),
            ("entries".into(), Value::map(relationship.properties.clone())),
        ]);
        let batch = relationships.entry(&relationship.kind);
        batch.or_insert_with(|| (create_relationships(relationship), Vec::new())).1.push(row);
    }
    let mut statements = Vec::new();
    for (query, rows) in nodes.into_values().chain(relationships.into_values()) {
        for rows in rows.chunks(ROWS_PER_STATEMENT) {
            statements.push((query.clone(), [("rows".into(), Value::list(rows.to_vec()))].into()));
        }
    }
    statements
}

fn unwind_rows() -> Clause {
    Clause::Unwind { list: Expr::Parameter("rows".into()), variable: "item".into() }
}

fn set_all(value: Expr) -> Clause {
    Clause::Set(vec![SetItem::Replace { variable: "x".into(), value }])
}

fn create_nodes(like: &Node) -> Query {
    let labels = LabelExpr::all(like.labels.iter().cloned());
    let create =
        Clause::Create(vec![Pattern::of(NodePattern { labels, ..NodePattern::named("x") })]);
    Query::of(vec![unwind_rows(), create, set_all(Expr::variable("item"))])
}

fn create_relationships(like: &Relationship) -> Query {
    let item = |entry: &str| Expr::variable("item").property(entry);
    let find = |end: &str| {
        let properties = Some(Expr::Map(vec![(KEY.into(), item(end))]));
        Pattern::of(NodePattern { properties, ..NodePattern::named(end) })
    };
    let link = RelationshipPattern {
        variable: Some("x".into()),
        types: Some(LabelExpr::Name(like.kind.clone())),
        ..RelationshipPattern::default()
    };
    let pattern =
        Pattern::of(NodePattern::named("source")).then(link, NodePattern::named("target"));
    Query::of(vec![
        unwind_rows(),
        Clause::matching([find("source"), find("target")], None),
        Clause::Create(vec![pattern]),
        set_all(item("entries")),
    ])
}
