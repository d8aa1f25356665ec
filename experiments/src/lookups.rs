//! Each index against a scan, for values that it holds and values that it once held.

use gdbfuzz_case::{Check, Relation, Statement};
use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Dialect, Store};
use gdbfuzz_generators::cypher::history::given;
use gdbfuzz_graph::{Entity, Graph, Index, IndexKind, Parameters, Properties, Value};
use itertools::Itertools;

/// For each index: so many that it holds, and as many that it no longer does.
const VALUES: usize = 3;
const ELEMENT: &str = "x";

/// `past` has every state of the database up to the present one, which comes last.
pub fn checks(past: &[&Store], dialect: &Dialect) -> Vec<Check> {
    let Some(store) = past.last() else { return Vec::new() };
    let primary_keys = store.tables.iter().filter_map(|table| {
        let (label, keys) = (table.name.clone(), vec![table.primary_key()?.into()]);
        Some(Index { name: None, kind: IndexKind::Range, entity: Entity::Node, label, keys })
    });
    let mut checks = Vec::new();
    for index in store.indexes.iter().cloned().chain(primary_keys) {
        let held = entries(&store.graph, &index);
        let earlier = past.iter().rev().flat_map(|store| entries(&store.graph, &index));
        let gone = earlier.filter(|entry| held.binary_search(entry).is_err()).take(VALUES).dedup();
        let spread = held.iter().rev().step_by(held.len().div_ceil(VALUES).max(1)).cloned();
        let tests = spread.chain(gone).map(|entry| (BinaryOp::Equal, entry));
        // One range covers every entry of its type.
        let range = held.first().map(|least| (BinaryOp::GreaterOrEqual, least.clone()));
        checks.extend(tests.chain(range).map(|(test, entry)| check(&index, test, entry, dialect)));
    }
    checks
}

/// The distinct entries of an index, in order.
fn entries(graph: &Graph, index: &Index) -> Vec<Vec<Value>> {
    let entry = |properties: &Properties| {
        index.keys.iter().map(|key| properties.get(key).cloned()).collect::<Option<Vec<_>>>()
    };
    let nodes = graph.nodes.values().filter(|node| node.labels.contains(&index.label));
    let relationships = graph.relationships.values().filter(|it| it.kind == index.label);
    let entries = match index.entity {
        Entity::Node => nodes.filter_map(|it| entry(&it.properties)).collect_vec(),
        Entity::Relationship => relationships.filter_map(|it| entry(&it.properties)).collect(),
    };
    entries.into_iter().sorted().dedup().collect()
}

fn check(index: &Index, operator: BinaryOp, entry: Vec<Value>, dialect: &Dialect) -> Check {
    let mut parameters = Parameters::new();
    let tests = index.keys.iter().zip(entry).enumerate().map(|(at, (key, value))| {
        let value = given(dialect, &mut parameters, &format!("p{at}"), value);
        Expr::variable(ELEMENT).property(key).binary(operator, value)
    });
    let test = Expr::all(tests);
    // No planner looks for an index inside a function.
    let hidden = test.clone().map(|test| Expr::call("coalesce", [test, Expr::of(false)]));
    let label = Some(LabelExpr::Name(index.label.clone()));
    let pattern = match index.entity {
        Entity::Node => Pattern::of(NodePattern { labels: label, ..NodePattern::named(ELEMENT) }),
        Entity::Relationship => {
            let variable = Some(ELEMENT.into());
            let link = RelationshipPattern { variable, types: label, ..Default::default() };
            Pattern::default().then(link, NodePattern::default())
        }
    };
    let read = |name: &str, test| {
        let id = Clause::returning([Expr::call("id", [Expr::variable(ELEMENT)])]);
        let query = Query::of(vec![Clause::matching([pattern.clone()], test), id]);
        Statement::read(name, dialect.spell(query), parameters.clone()).into()
    };
    Check {
        steps: vec![read("indexed", test), read("scanned", hidden)],
        expectations: vec![Relation::Equal("indexed".into(), "scanned".into())],
        ..Check::default()
    }
}
