//! Tables for a dialect that declares them, and graphs that fit those.

use std::sync::Arc;

use gdbfuzz_cypher::ast::{ColumnDefinition, LabelExpr, TableDefinition, TableKind};
use gdbfuzz_cypher::{Dialect, Feature, Type};
use gdbfuzz_graph::{Graph, Id, KEY, Properties};
use itertools::Itertools;

use crate::{Random, Schema};

/// A table for each label and each type. In some schemas they differ in their columns, and in the
/// tables that they join, since an engine prunes and pads its scans by those.
pub fn declare(random: &mut Random, dialect: &Dialect, schema: &Schema) -> Vec<TableDefinition> {
    let kept = random.pick(&[100, 100, 75]);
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
        let count = if random.percent(50) { pairs.len() } else { random.count(1, pairs.len()) };
        let ends = random.some(&pairs, count).into_iter().sorted().collect();
        let kind = TableKind::Relationships { ends, one_source: false, one_target: false };
        tables.push(table(random, name, kind));
    }
    tables
}

/// `graph` without the relationships and properties that `tables` have no place for. Each of its
/// nodes must have one label.
pub fn conformed(mut graph: Graph, tables: &[TableDefinition]) -> Graph {
    let named = |name: &str| tables.iter().find(|table| table.name == name);
    let trim = |name: &str, properties: &mut Properties| {
        properties.retain(|key, _| named(name).is_some_and(|table| table.column(key).is_some()))
    };
    let nodes = graph.nodes.clone();
    let label = |id: Id| nodes[&id].labels.first().map_or("", String::as_str);
    for node in graph.nodes.values_mut().map(Arc::make_mut) {
        trim(label(node.id), &mut node.properties);
    }
    graph.relationships.retain(|_, each| {
        named(&each.kind).is_some_and(|table| table.joins(label(each.start), label(each.end)))
    });
    for each in graph.relationships.values_mut().map(Arc::make_mut) {
        trim(&each.kind, &mut each.properties);
    }
    graph
}
