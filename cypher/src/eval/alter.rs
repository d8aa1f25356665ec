//! ALTER TABLE and DROP TABLE.

use std::sync::Arc;

use gdbfuzz_graph::{Properties, Value};

use super::table::{default_of, invalid};
use super::{Eval, Store, unsupported};
use crate::Dialect;
use crate::ast::{Alteration, NameKind, TableDefinition};

impl Store {
    pub(super) fn alter(&mut self, name: &str, change: &Alteration, dialect: &Dialect) -> Eval<()> {
        let Some(at) = self.tables.iter().position(|table| table.name == name) else {
            return invalid(format!("there is no table {name:?}"));
        };
        let table = &self.tables[at];
        let is_indexed = |key: Option<&String>| {
            let mut own = self.indexes.iter().filter(|index| index.label == name);
            own.any(|index| key.is_none_or(|key| index.keys.contains(key)))
        };
        let is_loose = |key: &String| {
            table.column(key).is_some()
                && table.primary_key() != Some(key)
                && !is_indexed(Some(key))
        };
        let is_joined =
            |it: &TableDefinition| it.ends().iter().any(|(from, to)| from == name || to == name);
        match change {
            Alteration::Add(column) if table.column(&column.name).is_none() => {
                let value = default_of(column, dialect)?;
                self.tables[at].columns.push(column.clone());
                self.change_rows(name, |row| put(row, &column.name, value.clone()));
            }
            Alteration::Drop(key) if is_loose(key) => {
                self.tables[at].columns.retain(|column| column.name != *key);
                self.change_rows(name, |row| put(row, key, Value::Null));
            }
            Alteration::RenameColumn(old, new) if is_loose(old) && table.column(new).is_none() => {
                self.tables[at].columns.iter_mut().for_each(|it| replace(&mut it.name, old, new));
                self.change_rows(name, |row| {
                    let value = row.remove(old).unwrap_or(Value::Null);
                    put(row, new, value)
                });
            }
            Alteration::Rename(new) if self.table(new).is_none() && !is_indexed(None) => {
                self.rename_table(name, new)
            }
            Alteration::DropTable if !self.tables.iter().any(is_joined) => {
                self.tables.remove(at);
                self.indexes.retain(|index| index.label != name);
                self.graph.nodes.retain(|_, node| !node.labels.contains(name));
                self.graph.relationships.retain(|_, link| link.kind != name);
            }
            _ => return unsupported("this change of a table"),
        }
        Ok(())
    }

    fn change_rows(&mut self, table: &str, change: impl Fn(&mut Properties)) {
        for node in self.graph.nodes.values_mut().filter(|node| node.labels.contains(table)) {
            change(&mut Arc::make_mut(node).properties);
        }
        for link in self.graph.relationships.values_mut().filter(|link| link.kind == table) {
            change(&mut Arc::make_mut(link).properties);
        }
    }

    fn rename_table(&mut self, old: &str, new: &str) {
        for table in &mut self.tables {
            table.rename(NameKind::Label, &mut |name| replace(name, old, new));
        }
        for node in self.graph.nodes.values_mut().filter(|node| node.labels.contains(old)) {
            Arc::make_mut(node).labels = [new.into()].into();
        }
        for link in self.graph.relationships.values_mut().filter(|link| link.kind == old) {
            Arc::make_mut(link).kind = new.into();
        }
    }
}

fn put(row: &mut Properties, key: &str, value: Value) {
    if value.is_null() {
        row.remove(key);
    } else {
        row.insert(key.into(), value);
    }
}

fn replace(name: &mut String, old: &str, new: &str) {
    if name == old {
        *name = new.into();
    }
}
