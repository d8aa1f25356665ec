//! Operations in Cypher. No statement looks an element up for each row, so none needs an index to be quick.

use std::sync::Arc;

use gdbfuzz_cypher::{Dialect, Feature, Options, Store, Type};
use gdbfuzz_graph::{Entity, IndexKind, Parameters, Value};
use itertools::Itertools;

use super::Spelling;
use crate::aging::model::Rules;
use crate::aging::operation::{
    Column, End, Filter, Formula, Index, Keys, Operation, Read, Table, Test,
};

pub struct Cypher(pub Arc<Dialect>);

impl Spelling for Cypher {
    fn rules(&self) -> Rules {
        let constraint_needs_index = self.0.indexes.iter().any(|it| it.needs_range_index);
        Rules { declares_tables: self.0.declares_tables(), constraint_needs_index }
    }

    fn has_schema_transactions(&self) -> bool {
        self.0.store.schema_transactions
    }

    fn statement(&self, operation: &Operation) -> Option<String> {
        let (dialect, has_tables) = (&self.0, self.0.declares_tables());
        let has_trap = operation.values().iter().any(|value| value.fails_at.is_some())
            || matches!(operation, Operation::Delete { fails: true, .. });
        if (operation.is_bulk() && !dialect.has(Feature::CopySubquery))
            || (has_trap && !self.refuses_to_divide_by_zero())
        {
            return None;
        }
        Some(match operation {
            Operation::Declare { table, columns } if has_tables => {
                self.declaration(*table, columns)?
            }
            Operation::AddColumn { table, column, default } if dialect.has(Feature::AlterTable) => {
                let default = default.iter().map(|it| format!(" DEFAULT {it}")).join("");
                format!("ALTER TABLE {table} ADD {}{default}", self.definition(*column)?)
            }
            Operation::DropColumn { table, column } if dialect.has(Feature::AlterTable) => {
                format!("ALTER TABLE {table} DROP {column}")
            }
            Operation::Declare { .. }
            | Operation::AddColumn { .. }
            | Operation::DropColumn { .. } => return None,
            Operation::Load { table, keys, values, is_bulk } => {
                let Keys { first, last, step } = keys;
                let step = if *step > 1 { format!(", {step}") } else { String::new() };
                let unwind = format!("UNWIND range({first}, {last}{step}) AS n");
                match is_bulk {
                    true => self.copy(*table, &unwind, "", "n", values),
                    false => format!("{unwind} CREATE (:{table} {})", self.properties("n", values)),
                }
            }
            Operation::Fan { table, hub, hub_at, keys, values, is_bulk } => {
                let [own, other] = [*hub_at, hub_at.other()].map(variable);
                let (own_table, other_table) = (table.at(*hub_at)?, table.at(hub_at.other())?);
                let (key, test) = (format!("{other}.k"), among(&format!("{other}.k"), *keys));
                let matching = format!(
                    "MATCH ({own}:{own_table} {{k: {hub}}}) MATCH ({other}:{other_table}) WHERE {test}"
                );
                match is_bulk {
                    true => {
                        self.copy(*table, &matching, "a.k AS source, b.k AS target, ", &key, values)
                    }
                    false => format!(
                        "{matching} CREATE (a)-[:{table} {}]->(b)",
                        self.properties(&key, values)
                    ),
                }
            }
            Operation::Sprout { table, keys, shift, values } => format!(
                "MATCH (a:{}) WHERE {} CREATE (a)-[:{table} {}]->(:{} {{k: a.k + {shift}}})",
                table.at(End::Start)?,
                among("a.k", *keys),
                self.properties("a.k", values),
                table.at(End::End)?,
            ),
            Operation::Update { table, keys, value } => {
                let new = if value.null_every == 1 {
                    "null".into()
                } else {
                    self.expression("x.k", value)
                };
                format!("{} SET x.{} = {new}", matching(*table, *keys), value.column)
            }
            Operation::Delete { table, keys, fails } => {
                let detach = if table.holds_nodes() { "DETACH " } else { "" };
                let trap = if *fails {
                    " WITH count(*) AS done RETURN 1 / (done - done) AS c0"
                } else {
                    ""
                };
                format!("{} {detach}DELETE x{trap}", matching(*table, *keys))
            }
            Operation::CreateIndex(index) => dialect.create_index(&self.index(index)?)?,
            Operation::DropIndex(index) => dialect.drop_index(&self.index(index)?)?,
            Operation::Maintain(text) => dialect.maintenance.iter().find(|it| *it == text)?.clone(),
            Operation::Read(read) => self.read(read)?,
        })
    }

    fn literal_node(&self, table: Table, values: &[(Column, Value)]) -> String {
        let entries = values.iter().map(|(column, value)| format!("{column}: {value}"));
        format!("CREATE (:{table} {{{}}})", entries.format(", "))
    }
}

impl Cypher {
    fn refuses_to_divide_by_zero(&self) -> bool {
        Store::default()
            .run("RETURN 1 / 0 AS c", &Parameters::new(), &self.0, Options::default())
            .is_err()
    }

    fn definition(&self, column: Column) -> Option<String> {
        let of = match column {
            Column::Key | Column::Integer | Column::SecondInteger => Type::INTEGER,
            Column::Float => Type::FLOAT,
            Column::Boolean => Type::BOOLEAN,
            Column::String => Type::STRING,
            Column::List => Type::INTEGER.list(),
        };
        Some(format!("{column} {}", self.0.type_name(of)?))
    }

    fn declaration(&self, table: Table, columns: &[Column]) -> Option<String> {
        let columns = [&Column::Key].into_iter().chain(columns).map(|it| self.definition(*it));
        let columns = columns.collect::<Option<Vec<_>>>()?.join(", ");
        Some(match table.at(End::Start).zip(table.at(End::End)) {
            Some((start, end)) => {
                format!("CREATE REL TABLE {table}(FROM {start} TO {end}, {columns})")
            }
            None => format!("CREATE NODE TABLE {table}({columns}, PRIMARY KEY(k))"),
        })
    }

    /// A primary key has an index already, and a table takes none on a list or a boolean.
    fn index(
        &self,
        &Index { number, table, column, is_unique }: &Index,
    ) -> Option<gdbfuzz_graph::Index> {
        if self.0.declares_tables()
            && matches!(column, Column::Key | Column::Boolean | Column::List)
        {
            return None;
        }
        Some(gdbfuzz_graph::Index {
            name: Some(format!("ix{number}")),
            kind: if is_unique { IndexKind::Unique } else { IndexKind::Range },
            entity: if table.holds_nodes() { Entity::Node } else { Entity::Relationship },
            label: table.to_string(),
            keys: vec![column.to_string()],
        })
    }

    fn expression(&self, key: &str, formula: &Formula) -> String {
        let Formula { column, period, offset, length, null_every, fails_at } = *formula;
        if let Some(trap) = fails_at {
            return format!("1 / ({key} - {trap})");
        }
        let mut number = if period > 0 { format!("{key} % {period}") } else { key.into() };
        if offset != 0 {
            number += &format!(" {} {}", if offset < 0 { '-' } else { '+' }, offset.abs());
        }
        let operand = if offset == 0 { number.clone() } else { format!("({number})") };
        let value = match column {
            Column::Key | Column::Integer | Column::SecondInteger => number,
            Column::Float => format!("{operand} * 0.25"),
            Column::Boolean => format!("{operand} % 2 = 0"),
            Column::String => {
                let function = if self.0.declares_tables() { "string" } else { "toString" };
                let start =
                    if length > 0 { format!("'{}' + ", formula.letters()) } else { String::new() };
                format!("{start}{function}({number})")
            }
            Column::List if length == 0 => format!("[{number}]"),
            Column::List => format!("range({number}, {number} + {key} % {})", length + 1),
        };
        match null_every {
            0 => value,
            every => format!("CASE WHEN {key} % {every} = 0 THEN null ELSE {value} END"),
        }
    }

    fn properties(&self, key: &str, values: &[Formula]) -> String {
        let entry =
            |value: &Formula| format!(", {}: {}", value.column, self.expression(key, value));
        format!("{{k: {key}{}}}", values.iter().map(entry).join(""))
    }

    /// `ends` are the items that come before the element's own.
    fn copy(
        &self,
        table: Table,
        source: &str,
        ends: &str,
        key: &str,
        values: &[Formula],
    ) -> String {
        let columns = values.iter().map(|value| format!(", {}", value.column)).join("");
        let item =
            |value: &Formula| format!(", {} AS {}", self.expression(key, value), value.column);
        let items = values.iter().map(item).join("");
        format!("COPY {table}(k{columns}) FROM ({source} RETURN {ends}{key} AS k{items})")
    }

    fn read(&self, Read { table, from, keys, scans, filter, columns }: &Read) -> Option<String> {
        let key = format!("{}.k{}", from.map_or("x", variable), if *scans { " + 0" } else { "" });
        let mut tests = keys.iter().map(|keys| among(&key, *keys)).chain(filter.iter().map(test));
        let tests = tests.join(" AND ");
        let tests = if tests.is_empty() { tests } else { format!(" WHERE {tests}") };
        let matching = match (from, columns) {
            (None, None) => format!("MATCH {}{tests}", pattern(*table)),
            _ if table.holds_nodes() => format!("MATCH (x:{table}){tests}"),
            _ => self.following(*table, *from, &tests)?,
        };
        let Some(columns) = columns else {
            return Some(format!("{matching} RETURN count(x) AS c0"));
        };
        let keys = if table.holds_nodes() { &["x.k"][..] } else { &["x.k", "a.k", "b.k"] };
        let items =
            keys.iter().map(|it| it.to_string()).chain(columns.iter().map(|it| format!("x.{it}")));
        let items = items.enumerate().map(|(at, item)| format!("{item} AS c{at}"));
        Some(format!("{matching} RETURN {}", items.format(", ")))
    }

    /// A planner would otherwise follow the relationships from whichever end it likes.
    fn following(&self, table: Table, from: Option<End>, tests: &str) -> Option<String> {
        let (start, end) = (table.at(End::Start)?, table.at(End::End)?);
        let whole = format!("MATCH (a:{start})-[x:{table}]->(b:{end}){tests}");
        let Some(from) = from else { return Some(whole) };
        let (own, other) = (variable(from), variable(from.other()));
        let barrier = if self.0.has(Feature::SkipLimit) { " SKIP 0" } else { "" };
        Some(match from {
            _ if self.0.store.join_hints => format!("{whole} HINT ({own} JOIN x) JOIN {other}"),
            End::Start => {
                format!("MATCH (a:{start}) WITH a{barrier} MATCH (a)-[x:{table}]->(b){tests}")
            }
            End::End => {
                format!("MATCH (b:{end}) WITH b{barrier} MATCH (b)<-[x:{table}]-(a){tests}")
            }
        })
    }
}

fn variable(end: End) -> &'static str {
    if end == End::Start { "a" } else { "b" }
}

fn pattern(table: Table) -> String {
    if table.holds_nodes() { format!("(x:{table})") } else { format!("()-[x:{table}]->()") }
}

fn matching(table: Table, keys: Keys) -> String {
    format!("MATCH {} WHERE {}", pattern(table), among("x.k", keys))
}

fn among(key: &str, Keys { first, last, step }: Keys) -> String {
    let plain = key.trim_end_matches(" + 0");
    match step {
        _ if first == last => format!("{key} = {first}"),
        1 => format!("{key} >= {first} AND {key} <= {last}"),
        _ => {
            format!("{key} >= {first} AND {key} <= {last} AND {plain} % {step} = {}", first % step)
        }
    }
}

fn test(filter: &Filter) -> String {
    let (column, operand) = (filter.value.column, filter.operand());
    match filter.test {
        Test::Equal => format!("x.{column} = {operand}"),
        Test::Below => format!("x.{column} < {operand}"),
        Test::AtLeast => format!("x.{column} >= {operand}"),
        Test::IsNull => format!("x.{column} IS NULL"),
    }
}
