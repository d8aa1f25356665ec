//! The writes of a history, in amounts that cross the engine's sizes.

use gdbfuzz_generators::Random;
use strum::VariantArray;

use super::history::History;
use super::model::{Model, Rules};
use super::operation::{Column, End, Formula, Index, Keys, Operation, Table};
use super::weights::AgingWeight::*;

/// A store holds up to so many times its size, and few times a size of this many elements or more.
const CAPACITY: usize = 12;
const LARGE_SIZE: usize = 8192;
const LARGE_CAPACITY: usize = 2;
/// Only a store of up to so many elements gets a constraint that costs a scan for each write.
const SCANNED_CAPACITY: usize = 4096;
/// About the most bytes of the values of one write, and of a store.
const WRITE_BYTES: i64 = 2 << 20;
const STORE_BYTES: usize = 24 << 20;
/// Engines keep a string of up to about 12 bytes in place, and split one that is longer than a page.
const STRING_LENGTHS: [u32; 8] = [0, 4, 9, 24, 24, 24, 130, 4200];
const LIST_LENGTHS: [u32; 4] = [0, 2, 7, 100];
const PERIODS: [u32; 5] = [1, 2, 7, 100, 1000];
/// They decide how many bits a packed integer needs. No float of them has more than 15 digits.
const OFFSETS: [i64; 8] = [0, 0, 1, 5, -3, 250, -70_000, 1 << 33];

/// How a write is made to fail.
#[derive(Clone, Copy, VariantArray)]
pub enum Wrong {
    RepeatedKey,
    Load,
    Link,
    Update,
    Delete,
}

pub struct Writer {
    pub tables: Vec<Table>,
    pub columns: Vec<Column>,
    /// The most elements that the store should hold.
    pub capacity: usize,
    /// The engine's sizes, up to that of this history.
    sizes: Vec<u32>,
    /// The chance that a load is a bulk load, in percent.
    bulk: usize,
    /// Whether each column keeps its first formula, so that a table's values are all alike.
    usual: Option<Vec<Formula>>,
    has_steps: bool,
    /// No node has had this key, or any above it.
    next_keys: [i64; 2],
    indexes_made: u32,
}

impl Writer {
    pub fn new(random: &mut Random, sizes: &[u32], has_links: bool, history: &History) -> Writer {
        let can_say = |operation| history.spelling.statement(&operation).is_some();
        let load =
            |keys, values, is_bulk| Operation::Load { table: Table::A, keys, values, is_bulk };
        let mut columns = Vec::from(Column::VALUES);
        columns.retain(|it| can_say(load(Keys::only(0), vec![Formula::plain(*it)], false)));
        columns.retain(|it| *it == Column::Integer || random.chance(ColumnIsOn));
        // The largest size is for few histories, as each of its steps takes seconds.
        let usual_sizes = sizes.iter().filter(|size| **size as usize <= LARGE_SIZE).count().max(1);
        let count = match random.chance(LargestSize) {
            true => sizes.len(),
            false => random.count(1, usual_sizes).max(random.count(1, usual_sizes)),
        };
        let size = sizes[count - 1] as usize;
        let tables = match has_links {
            true => random.pick(&[
                &[Table::A, Table::B, Table::T][..],
                &[Table::A, Table::U],
                &Table::ALL,
            ]),
            false => &[Table::A],
        };
        let has_bulk = can_say(load(Keys::only(0), Vec::new(), true));
        let mut writer = Writer {
            tables: tables.into(),
            columns,
            capacity: size * if size > LARGE_SIZE { LARGE_CAPACITY } else { CAPACITY },
            sizes: sizes[..count].into(),
            bulk: match has_bulk {
                true if size > LARGE_SIZE => 100,
                true => random.pick(&[0, 50, 100, 100]),
                false => 0,
            },
            usual: None,
            has_steps: can_say(load(Keys { first: 0, last: 2, step: 2 }, Vec::new(), false)),
            next_keys: [0; 2],
            indexes_made: 0,
        };
        if random.chance(KindIsOn) {
            let longest = size as i64;
            writer.usual =
                Some(writer.columns.iter().map(|it| formula(random, *it, longest)).collect());
        }
        writer
    }

    pub fn is_full(&self, model: &Model) -> bool {
        model.size() > self.capacity || model.weight() > STORE_BYTES
    }

    pub fn node_table(&self, random: &mut Random) -> Table {
        random.pick(&Vec::from_iter(self.tables.iter().copied().filter(|it| it.holds_nodes())))
    }

    /// Mostly about the largest size: just short of it, just past it, or anywhere near.
    fn amount(&self, random: &mut Random) -> i64 {
        let last = self.sizes.len() - 1;
        let size = i64::from(self.sizes[random.count(0, 2 * last).min(last)]);
        match random.count(1, 8) {
            1 => random.between(1, 5),
            2 | 3 => random.between(1, size),
            4 | 5 => size + random.between(-2, 2),
            _ => size + random.between(1, size / 2),
        }
        .max(1)
    }

    fn thinned(&self, random: &mut Random, keys: Keys) -> Keys {
        let step =
            if self.has_steps && random.chance(SparseKeys) { random.pick(&[2, 3, 17]) } else { 1 };
        Keys { step, ..keys }
    }

    /// A range that begins at an element of the table. It is often far smaller than a load.
    fn held_keys(&self, random: &mut Random, model: &Model, table: Table) -> Option<Keys> {
        let first = random.choose(model.elements(table))?.key;
        let last = first + (self.amount(random) - 1) / random.pick(&[1, 1, 8]);
        Some(self.thinned(random, Keys::between(first, last)))
    }

    fn values(&self, random: &mut Random, model: &Model, table: Table, count: i64) -> Vec<Formula> {
        let mut values = match &self.usual {
            Some(usual) => usual.clone(),
            None => self.columns.iter().map(|column| formula(random, *column, count)).collect(),
        };
        let declared = model.columns(table).unwrap_or_default();
        values.retain(|it| {
            declared.contains(&it.column) && (self.usual.is_some() || !random.chance(OmitColumn))
        });
        values
    }

    fn is_bulk(&self, random: &mut Random) -> bool {
        random.count(1, 100) <= self.bulk
    }

    /// Takes keys that no node of the table has had.
    fn new_keys(&mut self, table: Table, count: i64) -> Keys {
        let next = &mut self.next_keys[table as usize];
        *next += count;
        Keys::between(*next - count, *next - 1)
    }

    pub fn load(&mut self, random: &mut Random, model: &Model, table: Table) -> Operation {
        let count = self.amount(random);
        let freed =
            random.chance(KeysOfDeletedNodes).then(|| self.freed_keys(random, model, table, count));
        let keys = freed.flatten().unwrap_or_else(|| self.new_keys(table, count));
        let values = self.values(random, model, table, count);
        Operation::Load { table, keys, values, is_bulk: self.is_bulk(random) }
    }

    fn freed_keys(
        &self,
        random: &mut Random,
        model: &Model,
        table: Table,
        most: i64,
    ) -> Option<Keys> {
        let mut held = Vec::from_iter(model.elements(table).iter().map(|it| it.key));
        held.extend([-1, self.next_keys[table as usize]]);
        held.sort_unstable();
        let gaps = held.windows(2).filter(|pair| pair[1] - pair[0] > 1);
        let gap = *random.choose(&Vec::from_iter(gaps))?;
        Some(Keys::between(gap[0] + 1, (gap[1] - 1).min(gap[0] + most)))
    }

    pub fn link(&mut self, random: &mut Random, model: &Model) -> Option<Operation> {
        let tables = Vec::from_iter(self.tables.iter().copied().filter(|it| !it.holds_nodes()));
        let (table, hub_at) = (*random.choose(&tables)?, random.pick(&[End::Start, End::End]));
        let is_bulk = self.is_bulk(random);
        if hub_at == End::End && self.capacity < LARGE_SIZE * CAPACITY && random.chance(KindIsOn) {
            let keys = self.held_keys(random, model, table.at(End::Start)?)?;
            let ends = table.at(End::End)?;
            // The new keys lie past the old ones, even in another table.
            let next = &mut self.next_keys[ends as usize];
            *next = (*next).max(keys.last + 1);
            let shift = self.new_keys(ends, keys.last - keys.first + 1).first - keys.first;
            let values = self.values(random, model, table, keys.count());
            return Some(Operation::Sprout { table, keys, shift, values });
        }
        let hub = random.choose(model.elements(table.at(hub_at)?))?.key;
        let keys = self.held_keys(random, model, table.at(hub_at.other())?)?;
        let values = self.values(random, model, table, keys.count());
        Some(Operation::Fan { table, hub, hub_at, keys, values, is_bulk })
    }

    pub fn update(&self, random: &mut Random, model: &Model) -> Option<Operation> {
        let (table, column) = (random.pick(&self.tables), random.pick(&self.columns));
        let keys = self.held_keys(random, model, table)?;
        let mut value = formula(random, column, keys.count());
        if value.null_every > 0 && random.chance(Nulls) {
            value = Formula { null_every: 1, ..Formula::plain(column) };
        }
        Some(Operation::Update { table, keys, value })
    }

    pub fn delete(&self, random: &mut Random, model: &Model) -> Option<Operation> {
        let table = random.pick(&self.tables);
        Some(Operation::Delete { table, keys: self.held_keys(random, model, table)?, fails: false })
    }

    pub fn failing(
        &mut self,
        random: &mut Random,
        model: &Model,
        wrong: Wrong,
    ) -> Option<Operation> {
        let table = self.node_table(random);
        let mut operation = match wrong {
            Wrong::RepeatedKey => {
                // It ends or begins with a key that is taken, and the others are new if they can be.
                let keys = model.elements(table).iter().map(|it| it.key);
                let (least, greatest, count) =
                    (keys.clone().min()?, keys.max()?, self.amount(random));
                let keys = match random.chance(KindIsOn) {
                    true => Keys::between((least + 1 - count).max(0), least),
                    false => Keys::between(greatest, greatest + count - 1),
                };
                let values = self.values(random, model, table, count);
                return Some(Operation::Load {
                    table,
                    keys,
                    values,
                    is_bulk: self.is_bulk(random),
                });
            }
            Wrong::Load => self.load(random, model, table),
            Wrong::Link => self.link(random, model)?,
            Wrong::Update => self.update(random, model)?,
            Wrong::Delete => self.delete(random, model)?,
        };
        let keys = operation.keys()?;
        let key = keys.first + keys.step * random.between(0, keys.count() - 1);
        let trap = Formula { fails_at: Some(key), ..Formula::plain(Column::Integer) };
        match &mut operation {
            Operation::Load { values, .. }
            | Operation::Fan { values, .. }
            | Operation::Sprout { values, .. } => {
                values.retain(|value| value.column != trap.column);
                values.push(trap);
            }
            Operation::Update { value, .. } => *value = trap,
            Operation::Delete { fails, .. } => *fails = true,
            _ => return None,
        }
        Some(operation)
    }

    /// Makes an index, drops one, or replaces one with a constraint or the other way round.
    pub fn change_indexes(
        &mut self,
        random: &mut Random,
        model: &Model,
        rules: Rules,
        constraints_scan: bool,
    ) -> Vec<Operation> {
        let old = random.choose(&model.indexes).copied().filter(|_| random.chance(KindIsOn));
        let (table, column, is_unique) = match old {
            Some(old) if random.chance(KindIsOn) => (old.table, old.column, !old.is_unique),
            Some(old) => return vec![Operation::DropIndex(old)],
            None => {
                let columns = [&self.columns[..], &[Column::Key; 2]].concat();
                (random.pick(&self.tables), random.pick(&columns), random.chance(UniqueIndex))
            }
        };
        // A constraint on a list means other things to different engines.
        let is_unique = is_unique
            && column != Column::List
            && (!constraints_scan || self.capacity <= SCANNED_CAPACITY);
        let kinds = match is_unique {
            true if rules.constraint_needs_index => &[false, true][..],
            _ => &[is_unique],
        };
        let mut operations = Vec::from_iter(old.map(Operation::DropIndex));
        for &is_unique in kinds {
            self.indexes_made += 1;
            operations.push(Operation::CreateIndex(Index {
                number: self.indexes_made,
                table,
                column,
                is_unique,
            }));
        }
        operations
    }

    pub fn alter(&self, random: &mut Random, model: &Model) -> Option<Operation> {
        let (table, column) = (random.pick(&self.tables), random.pick(&self.columns));
        if model.columns(table)?.contains(&column) {
            return Some(Operation::DropColumn { table, column });
        }
        let is_integer = matches!(column, Column::Integer | Column::SecondInteger);
        let default = (is_integer && random.chance(DefaultValue)).then(|| random.between(0, 9));
        Some(Operation::AddColumn { table, column, default })
    }
}

/// A formula whose values for `count` keys are not too long together.
fn formula(random: &mut Random, column: Column, count: i64) -> Formula {
    let (lengths, bytes) = match column {
        Column::String => (&STRING_LENGTHS[..], 1),
        Column::List => (&LIST_LENGTHS[..], 8),
        _ => (&[0][..], 0),
    };
    let fitting =
        lengths.iter().copied().filter(|it| i64::from(*it) * bytes * count <= WRITE_BYTES);
    Formula {
        column,
        period: if random.chance(DistinctValues) { 0 } else { random.pick(&PERIODS) },
        offset: random.pick(&OFFSETS),
        length: random.pick(&Vec::from_iter(fitting)),
        null_every: if random.chance(Nulls) { random.pick(&[2, 5, 64]) } else { 0 },
        fails_at: None,
    }
}
