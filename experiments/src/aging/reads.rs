//! Which reads follow a step of a history.

use gdbfuzz_generators::Random;

use super::model::Model;
use super::operation::{Column, End, Filter, Formula, Keys, Operation, Read, Table, Test};

const TESTS: [Test; 5] = [Test::Equal, Test::Equal, Test::Below, Test::AtLeast, Test::IsNull];

pub struct Reader<'a> {
    pub random: &'a mut Random,
    pub model: &'a Model,
    /// The columns that the history writes.
    pub columns: &'a [Column],
}

impl Reader<'_> {
    fn columns_of(&self, table: Table) -> Vec<Column> {
        let declared = self.model.columns(table).unwrap_or_default();
        declared.into_iter().filter(|column| self.columns.contains(column)).collect()
    }

    /// All that a table holds, its count, and a search through each of its indexes.
    pub fn whole(&mut self, table: Table) -> Vec<Read> {
        let rows = Read::rows(table, self.columns_of(table));
        let mut reads = match table.holds_nodes() {
            true => vec![rows],
            false => {
                [End::Start, End::End].map(|end| Read { from: Some(end), ..rows.clone() }).into()
            }
        };
        reads.push(Read::count(table));
        for index in self.model.indexes.iter().filter(|index| index.table == table) {
            reads.extend(self.search(table, index.column, Test::Equal));
            let test = self.random.pick(&[Test::Below, Test::AtLeast]);
            reads.extend(self.search(table, index.column, test));
        }
        reads
    }

    /// The elements at the edges of a write, and the values that it wrote or failed to write.
    pub fn around(&mut self, write: &Operation) -> Vec<Read> {
        let Some((table, keys)) = write.table().zip(write.keys()) else { return Vec::new() };
        let inside = self.random.between(keys.first, keys.last);
        let mut reads = Vec::new();
        for key in [keys.first, keys.last, inside] {
            let read =
                Read { keys: Some(Keys::only(key)), ..Read::rows(table, self.columns_of(table)) };
            reads.extend((!reads.contains(&read)).then_some(read));
        }
        for value in write.values().iter().filter(|value| self.is_indexed(table, value.column)) {
            let value = Formula { fails_at: None, ..value.clone() };
            reads.push(filtered(table, Filter { test: Test::Equal, value, key: inside }));
        }
        reads
    }

    /// Searches for indexed values that a write is about to change or delete.
    pub fn endangered(&mut self, write: &Operation) -> Vec<Read> {
        let Some((table, keys)) = write.table().zip(write.keys()) else { return Vec::new() };
        let Some(element) = self.model.elements(table).iter().find(|it| keys.contains(it.key))
        else {
            return Vec::new();
        };
        let indexed = Column::VALUES.into_iter().filter(|column| self.is_indexed(table, *column));
        let search = |value: &Formula| {
            filtered(table, Filter { test: Test::Equal, value: value.clone(), key: element.key })
        };
        indexed.filter_map(|column| element.formula(column)).map(search).collect()
    }

    /// A filter on any column, which an engine may answer from the least and greatest value of each page.
    pub fn any_search(&mut self, table: Table) -> Option<Read> {
        let columns = self.columns_of(table);
        let (column, test) = (*self.random.choose(&columns)?, self.random.pick(&TESTS));
        self.search(table, column, test)
    }

    fn is_indexed(&self, table: Table, column: Column) -> bool {
        self.model.indexes.iter().any(|it| (it.table, it.column) == (table, column))
    }

    fn search(&mut self, table: Table, column: Column, test: Test) -> Option<Read> {
        let element = self.random.choose(self.model.elements(table))?;
        let value = element.formula(column).cloned().unwrap_or(Formula::plain(column));
        Some(filtered(table, Filter { test, value, key: element.key }))
    }
}

fn filtered(table: Table, filter: Filter) -> Read {
    Read { filter: Some(filter), ..Read::rows(table, Vec::new()) }
}
