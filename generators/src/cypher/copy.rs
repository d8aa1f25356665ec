//! Loads a graph into declared tables from CSV files.

use std::sync::Arc;

use gdbfuzz_cypher::ast::{ColumnDefinition, CopyFrom, Expr, TableDefinition};
use gdbfuzz_cypher::{CsvFormat, CsvStyle, Dialect};
use gdbfuzz_graph::{Entity, Graph, KEY, Node, Properties, Value};
use itertools::Itertools;

use super::W;
use crate::Random;

/// A COPY, and the text of the file that it reads.
pub struct Load {
    pub copy: CopyFrom,
    pub text: String,
}

/// The keys of a relationship's ends, or none for a node, and the element's properties.
type Row<'a> = (Vec<&'a Value>, &'a Properties);
/// The tables at the ends of some relationships, or none for nodes, and the rows of one COPY.
type Batch<'a> = (Vec<(&'a str, &'a str)>, Vec<Row<'a>>);

/// What the readers of CSV trip over, alone and next to each other.
const AWKWARD: &[&str] = &[
    "\"", "\"", "\\", ",", "|", ";", "\t", "\n", "\r\n", " ", "'", "a", "b", "é", "日", "𝄞", "[",
    "#",
];

/// `graph` with some of its strings replaced by awkward ones.
pub fn with_awkward_text(random: &mut Random, mut graph: Graph) -> Graph {
    let nodes = graph.nodes.values_mut().map(|node| &mut Arc::make_mut(node).properties);
    let links = graph.relationships.values_mut().map(|link| &mut Arc::make_mut(link).properties);
    for value in nodes.chain(links).flat_map(Properties::values_mut) {
        if matches!(value, Value::String(_)) && random.chance(W::AwkwardCsvText) {
            *value =
                String::from_iter((0..random.count(0, 4)).map(|_| random.pick(AWKWARD))).into();
        }
    }
    graph
}

/// One for each table of nodes and each pair of ends that has rows. `None` if the graph holds a
/// value that CSV has no sure spelling for: `""` where an empty field is null, or a list item that
/// is no plain word or number. The files are numbered from `first`.
pub fn loads(
    random: &mut Random,
    dialect: &Dialect,
    tables: &[TableDefinition],
    graph: &Graph,
    first: usize,
) -> Option<Vec<Load>> {
    let mut loads = Vec::new();
    for table in tables {
        let mut batches: Vec<Batch> = Vec::new();
        if table.entity() == Entity::Node {
            let nodes = graph.nodes.values().filter(|node| node.labels.contains(&table.name));
            batches.push((Vec::new(), nodes.map(|node| (Vec::new(), &node.properties)).collect()));
        }
        for (from, to) in table.ends() {
            let key = |id, label: &String| {
                let node: &Node = graph.nodes.get(id).filter(|it| it.labels.contains(label))?;
                node.properties.get(KEY)
            };
            let own = graph.relationships.values().filter(|each| each.kind == table.name);
            let rows = own.filter_map(|each| {
                Some((vec![key(&each.start, from)?, key(&each.end, to)?], &each.properties))
            });
            batches.push((vec![("from", from), ("to", to)], rows.collect()));
        }
        for (ends, rows) in batches.into_iter().filter(|(_, rows)| !rows.is_empty()) {
            let file = format!("rows{}.csv", first + loads.len());
            loads.push(load(random, dialect, table, &ends, &rows, file)?);
        }
    }
    Some(loads)
}

fn load(
    random: &mut Random,
    dialect: &Dialect,
    table: &TableDefinition,
    ends: &[(&str, &str)],
    rows: &[Row],
    file: String,
) -> Option<Load> {
    let format = format(random, rows);
    let mut columns: Vec<&ColumnDefinition> = table.columns.iter().collect();
    let lists_columns = random.chance(W::CopyListsColumns);
    if lists_columns {
        columns.retain(|column| rows.iter().any(|(_, row)| row.contains_key(&column.name)));
        random.shuffle(&mut columns);
    }
    let names = columns.iter().map(|column| column.name.clone()).collect_vec();
    let header = ends.iter().map(|(end, _)| end.to_string()).chain(names.clone());
    let mut lines = Vec::from_iter(format.header.then(|| header.collect_vec()));
    for (keys, properties) in rows {
        let fields = columns.iter().map(|column| {
            let value = properties.get(&column.name).unwrap_or(&Value::Null);
            format.field_of(value, dialect.column_type(column)?.0)
        });
        lines.push(
            keys.iter().map(|key| Some(key.to_string())).chain(fields).collect::<Option<_>>()?,
        );
    }
    let text = format.write(&lines, csv_style(random));
    let ends = ends.iter().map(|(end, name)| (end.to_string(), Expr::of(*name)));
    let options = ends.chain(format.options()).collect();
    let columns = if lists_columns { names } else { Vec::new() };
    Some(Load { copy: CopyFrom { table: table.name.clone(), columns, file, options }, text })
}

/// Any format that can hold the strings in `rows`.
fn format(random: &mut Random, rows: &[Row]) -> CsvFormat {
    let has = |test: fn(&str) -> bool| {
        let mut values = rows.iter().flat_map(|(_, properties)| properties.values());
        values.any(|value| matches!(value, Value::String(text) if test(text)))
    };
    let marks_null = has(str::is_empty) || random.chance(W::CsvMarksNull);
    CsvFormat {
        header: random.chance(W::CsvHeader),
        delimiter: random.pick(&[',', ',', '|', ';', '\t']),
        escape: random.pick(&['"', '"', '\\']),
        null: if marks_null { "NA" } else { "" }.into(),
        parallel: !has(|text| text.contains(['\n', '\r'])) && random.chance(W::ParallelCopy),
    }
}

pub(super) fn csv_style(random: &mut Random) -> CsvStyle {
    CsvStyle {
        quotes_all: random.chance(W::CsvQuotesAll),
        crlf: random.chance(W::CsvEndsLinesWithCrlf),
        lacks_last_line_end: random.chance(W::CsvLacksLastLineEnd),
    }
}
