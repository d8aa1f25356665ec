//! Declared tables: what they demand of the data, and COPY.

use std::collections::BTreeMap;

use gdbfuzz_graph::{Entity, Graph, Id, Index, IndexKind, Parameters, Properties, Value};
use itertools::Itertools;

use super::store::check_unique;
use super::{ErrorKind, Eval, EvalError, Options, Run, Store, evaluate, failure, unsupported};
use crate::ast::{Clause, ColumnDefinition, CopyFrom, Expr, Query, TableDefinition, TableKind};
use crate::{CsvFormat, Dialect, Type};

pub(super) fn invalid<T>(message: String) -> Eval<T> {
    Err(EvalError::Invalid { kind: ErrorKind::SemanticError, message })
}

/// Whether `graph` keeps to the primary keys and multiplicities of `tables`.
pub(super) fn check_tables(graph: &Graph, tables: &[TableDefinition]) -> Eval<()> {
    let violated = |message| failure(ErrorKind::ConstraintVerificationFailed, message);
    for TableDefinition { name, kind, .. } in tables {
        match kind {
            TableKind::Nodes { primary_key } => {
                let mut nodes = graph.nodes.values().filter(|node| node.labels.contains(name));
                if nodes.any(|node| !node.properties.contains_key(primary_key)) {
                    return violated(format!("a node of {name:?} has no primary key"));
                }
                let (label, keys) = (name.clone(), vec![primary_key.clone()]);
                let (kind, entity) = (IndexKind::Unique, Entity::Node);
                check_unique(graph, &Index { name: None, kind, entity, label, keys })?;
            }
            TableKind::Relationships { one_source, one_target, .. } => {
                let own = || graph.relationships.values().filter(|each| each.kind == *name);
                if (*one_source && !own().map(|each| each.end).all_unique())
                    || (*one_target && !own().map(|each| each.start).all_unique())
                {
                    return violated(format!("a node has more than one {name:?}"));
                }
            }
        }
    }
    Ok(())
}

/// `value` as `column` holds it.
fn fitted(value: Value, column: &ColumnDefinition, dialect: &Dialect) -> Eval<Value> {
    let Some((of, entry)) = dialect.column_type(column) else { return Ok(value) };
    let overflows = |value: &Value| entry.bits.is_some_and(|bits| value.overflows(bits));
    match &value {
        Value::Integer(integer) if of == Type::FLOAT => Ok(Value::Float(*integer as f64)),
        _ if overflows(&value)
            || matches!(&value, Value::List(all) if all.iter().any(overflows)) =>
        {
            failure(ErrorKind::ArithmeticError, format!("{value} is no {}", column.type_name))
        }
        _ => Ok(value),
    }
}

/// What a row holds in the column if it is given nothing.
pub(super) fn default_of(column: &ColumnDefinition, dialect: &Dialect) -> Eval<Value> {
    let Some(default) = &column.default else { return Ok(Value::Null) };
    let of = dialect.column_type(column).map(|(of, _)| of);
    let query = Query::of(vec![Clause::returning([default.clone()])]);
    let answer =
        evaluate(&query, &Store::default(), &Parameters::new(), dialect, Options::default());
    let value = answer.ok().and_then(|answer| answer.table.rows.concat().pop());
    match value.filter(|it| default.is_constant() && of == Some(Type::of_value(it))) {
        Some(value) => fitted(value, column, dialect),
        None => unsupported(format!("the default of {:?}", column.name)),
    }
}

impl Run<'_> {
    /// `value` as the table of this name, if there is one, holds it under `key`.
    pub(super) fn fitted(&self, table: &str, key: &str, value: Value) -> Eval<Value> {
        let table = self.tables.iter().find(|it| it.name == table);
        match table.and_then(|table| table.column(key)) {
            Some(column) => fitted(value, column, self.dialect),
            None => Ok(value),
        }
    }

    /// The properties of a new element of the table of this name, if there is one.
    pub(super) fn new_row(&self, table: &str, mut properties: Properties) -> Eval<Properties> {
        let columns = self.tables.iter().filter(|it| it.name == table).flat_map(|it| &it.columns);
        for column in columns {
            if self.dialect.column_type(column).is_some_and(|(_, entry)| entry.counts) {
                let earlier = self.graph.nodes.values().filter(|it| it.labels.contains(table));
                properties.insert(column.name.clone(), Value::Integer(earlier.count() as i64));
            } else if let Some(value) = properties.get_mut(&column.name) {
                *value = fitted(value.clone(), column, self.dialect)?;
            } else {
                properties.insert(column.name.clone(), default_of(column, self.dialect)?);
            }
        }
        properties.retain(|_, value| !value.is_null());
        Ok(properties)
    }
}

impl Store {
    pub fn table(&self, name: &str) -> Option<&TableDefinition> {
        self.tables.iter().find(|table| table.name == name)
    }

    pub fn declare(&mut self, table: TableDefinition) -> Result<(), EvalError> {
        if self.tables.iter().any(|other| other.name.eq_ignore_ascii_case(&table.name)) {
            return invalid(format!("there is a table {:?} already", table.name));
        }
        let holds_nodes = |name| self.table(name).is_some_and(|it| it.entity() == Entity::Node);
        let is_complete = table.primary_key().is_none_or(|key| table.column(key).is_some())
            && table.ends().iter().all(|(from, to)| holds_nodes(from) && holds_nodes(to));
        if !is_complete || !table.columns.iter().map(|column| &column.name).all_unique() {
            return invalid(format!(
                "{:?} repeats a column, or names what is not there",
                table.name
            ));
        }
        self.tables.push(table);
        Ok(())
    }

    /// The graph that `copy` leaves.
    pub fn copied(&self, copy: &CopyFrom, dialect: &Dialect) -> Result<Graph, EvalError> {
        let table = self.table(&copy.table);
        let Some((table, columns)) = table.and_then(|table| Some((table, copy.filled(table)?)))
        else {
            return invalid(format!("there is no table {:?} with these columns", copy.table));
        };
        let is_plain = |it| dialect.column_type(it).is_some_and(|(_, entry)| !entry.counts);
        let Some(format) = CsvFormat::of(copy).filter(|_| table.columns.iter().all(is_plain))
        else {
            return unsupported("COPY with these options or columns");
        };
        let value = |field: &String, column: &ColumnDefinition| match dialect
            .column_type(column)
            .and_then(|(of, _)| format.value_of(field, of))
        {
            Some(value) => fitted(value, column, dialect),
            None => unsupported(format!("{field:?} as a {}", column.type_name)),
        };
        let ends = self.ends_of(copy, table)?;
        let mut graph = self.graph.clone();
        let default = |it: &ColumnDefinition| Ok((it.name.clone(), default_of(it, dialect)?));
        let defaults: Properties = table.columns.iter().map(default).collect::<Eval<_>>()?;
        for row in self.rows_of(&copy.file, &format, ends.len() + columns.len())? {
            let (keys, fields) = row.split_at(ends.len());
            let mut properties = defaults.clone();
            for (field, column) in fields.iter().zip(&columns) {
                properties.insert(column.name.clone(), value(field, column)?);
            }
            properties.retain(|_, value| !value.is_null());
            let node = |end: usize| {
                let End { key, nodes } = &ends[end];
                let message = format!("no node has the key {:?}", keys[end]);
                let id = nodes.get(&value(&keys[end], key)?).copied();
                id.map_or_else(|| failure(ErrorKind::EntityNotFound, message), Ok)
            };
            if ends.is_empty() {
                graph.add_node([table.name.clone()].into(), properties);
            } else {
                graph.add_relationship(node(0)?, table.name.clone(), node(1)?, properties);
            }
        }
        check_tables(&graph, &self.tables).map(|()| graph)
    }

    fn rows_of(&self, file: &str, format: &CsvFormat, width: usize) -> Eval<Vec<Vec<String>>> {
        let text = self.files.get(file).filter(|text| !format.has_quoted_null(text));
        let breaks_line = |field: &String| format.parallel && field.contains(['\n', '\r']);
        let is_readable = |row: &Vec<String>| row.len() == width && !row.iter().any(breaks_line);
        match text.and_then(|text| format.read(text)).filter(|rows| rows.iter().all(is_readable)) {
            Some(rows) => Ok(rows.into_iter().skip(format.header.into()).collect()),
            None => unsupported(format!("the file {file:?}")),
        }
    }

    /// Where the relationships of a COPY start and end. Nodes have no ends.
    fn ends_of(&self, copy: &CopyFrom, table: &TableDefinition) -> Eval<Vec<End<'_>>> {
        let is_chosen = |option: &str, name: &String| {
            copy.option(option).is_none_or(|given| *given == Expr::of(name.as_str()))
        };
        let chosen =
            table.ends().iter().filter(|(from, to)| is_chosen("from", from) && is_chosen("to", to));
        let end = |name: &String| {
            let table = self.table(name)?;
            let key = table.column(table.primary_key()?)?;
            let nodes = self.graph.nodes.values().filter(|node| node.labels.contains(name));
            let nodes = nodes.filter_map(|it| Some((it.properties.get(&key.name)?.clone(), it.id)));
            Some(End { key, nodes: nodes.collect() })
        };
        match chosen.exactly_one() {
            Ok((from, to)) if let (Some(from), Some(to)) = (end(from), end(to)) => {
                Ok(vec![from, to])
            }
            _ if table.entity() == Entity::Node => Ok(Vec::new()),
            _ => invalid(format!("COPY must name one pair of tables that {:?} joins", table.name)),
        }
    }
}

/// The nodes of one table, by their primary key.
struct End<'a> {
    key: &'a ColumnDefinition,
    nodes: BTreeMap<Value, Id>,
}
