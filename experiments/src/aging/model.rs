//! What the store holds after some operations. An element keeps the formulas of its values and not
//! the values, so a write costs a few nanoseconds for each element.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use gdbfuzz_graph::{Row, Value};

use super::operation::{
    Column, End, Formula, Index, Keys, MOST_KEYS, Operation, Read, Table, Test,
};

/// By the place of each column in [`Column::VALUES`].
type Cells = [Option<Rc<Formula>>; Column::VALUES.len()];

#[derive(Clone)]
pub struct Element {
    pub key: i64,
    /// The keys of the nodes at a relationship's start and end.
    ends: [i64; 2],
    cells: Cells,
}

#[derive(Clone, Default)]
struct Contents {
    /// With the default of each. `None` until the table is declared, where it must be.
    columns: Option<BTreeMap<Column, Option<Rc<Formula>>>>,
    elements: Vec<Element>,
}

#[derive(Clone)]
pub struct Model {
    tables: [Contents; Table::ALL.len()],
    pub indexes: Vec<Index>,
    rules: Rules,
}

/// What engines differ in.
#[derive(Clone, Copy)]
pub struct Rules {
    /// The key of a node is then its primary key.
    pub declares_tables: bool,
    /// Otherwise a column has at most one of the two.
    pub constraint_needs_index: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Done,
    /// It must give an error, and change nothing.
    Fails,
}

fn place(column: Column) -> Option<usize> {
    Column::VALUES.iter().position(|it| *it == column)
}

/// `None` unless the condition holds.
fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

impl Element {
    pub fn formula(&self, column: Column) -> Option<&Formula> {
        self.cells[place(column)?].as_deref()
    }

    pub fn value(&self, column: Column) -> Value {
        match column {
            Column::Key => self.key.into(),
            _ => self.formula(column).map_or(Value::Null, |formula| formula.value(self.key)),
        }
    }

    fn end(&self, end: End) -> i64 {
        self.ends[end as usize]
    }
}

impl Model {
    pub fn new(rules: Rules) -> Model {
        let columns = (!rules.declares_tables).then(|| Column::VALUES.map(|it| (it, None)).into());
        let contents = Contents { columns, elements: Vec::new() };
        Model { tables: Table::ALL.map(|_| contents.clone()), indexes: Vec::new(), rules }
    }

    pub fn elements(&self, table: Table) -> &[Element] {
        &self.tables[table as usize].elements
    }

    pub fn size(&self) -> usize {
        self.tables.iter().map(|table| table.elements.len()).sum()
    }

    /// About how many bytes its values take.
    pub fn weight(&self) -> usize {
        let cells = self.tables.iter().flat_map(|it| &it.elements).flat_map(|it| &it.cells);
        cells.flatten().map(|formula| 8 + formula.length as usize).sum()
    }

    /// `None` if the table is not declared.
    pub fn columns(&self, table: Table) -> Option<Vec<Column>> {
        Some(self.tables[table as usize].columns.as_ref()?.keys().copied().collect())
    }

    fn has_column(&self, table: Table, column: Column) -> bool {
        self.columns(table).is_some_and(|all| column == Column::Key || all.contains(&column))
    }

    fn indexes_on(&self, table: Table, column: Column) -> impl Iterator<Item = &Index> {
        self.indexes.iter().filter(move |it| (it.table, it.column) == (table, column))
    }

    fn is_unique(&self, table: Table, column: Column) -> bool {
        (self.rules.declares_tables && column == Column::Key && table.holds_nodes())
            || self.indexes_on(table, column).any(|index| index.is_unique)
    }

    /// `None`, and no change, if the operation has no one right outcome here.
    pub fn apply(&mut self, operation: &Operation) -> Option<Outcome> {
        require(operation.keys().is_none_or(Keys::is_valid))?;
        let is_declaration = matches!(operation, Operation::Declare { .. });
        if let Some(table) = operation.table().filter(|_| !is_declaration) {
            let fits = |it: &Formula| it.is_valid() && self.has_column(table, it.column);
            require(self.columns(table).is_some() && operation.values().iter().all(fits))?;
        }
        match operation {
            Operation::Load { table, keys, values, .. } => self.load(*table, *keys, values),
            Operation::Fan { table, hub, hub_at, keys, values, .. } => {
                self.fan(*table, (*hub, *hub_at), *keys, values)
            }
            Operation::Sprout { table, keys, shift, values } => {
                self.sprout(*table, *keys, *shift, values)
            }
            Operation::Update { table, keys, value } => self.update(*table, *keys, value),
            Operation::Delete { fails: true, .. } => Some(Outcome::Fails),
            Operation::Delete { table, keys, .. } => Some(self.delete(*table, *keys)),
            Operation::Read(read) => self.can_read(read).then_some(Outcome::Done),
            Operation::Maintain(_) => Some(Outcome::Done),
            schema => self.change_schema(schema).map(|()| Outcome::Done),
        }
    }

    fn cells(&self, table: Table, values: &[Formula]) -> Option<Cells> {
        let defaults = self.tables[table as usize].columns.as_ref()?;
        let mut cells = Column::VALUES.map(|column| defaults.get(&column).cloned().flatten());
        for value in values {
            cells[place(value.column)?] = Some(Rc::new(value.clone()));
        }
        Some(cells)
    }

    fn keys_in(&self, table: Table, keys: Keys) -> impl Iterator<Item = i64> {
        self.elements(table).iter().map(|it| it.key).filter(move |key| keys.contains(*key))
    }

    /// Whether new nodes break a constraint. `None` if they repeat a key that nothing guards.
    fn clashes(&self, table: Table, new: &[Element]) -> Option<bool> {
        let keys = HashSet::<i64>::from_iter(new.iter().map(|it| it.key));
        if self.elements(table).iter().any(|it| keys.contains(&it.key)) {
            return self.is_unique(table, Column::Key).then_some(true);
        }
        let mut guarded = Column::VALUES.into_iter().filter(|it| self.is_unique(table, *it));
        Some(guarded.any(|column| repeats(self.elements(table).iter().chain(new), column)))
    }

    fn load(&mut self, table: Table, keys: Keys, values: &[Formula]) -> Option<Outcome> {
        require(table.holds_nodes() && keys.count() <= MOST_KEYS)?;
        let cells = self.cells(table, values)?;
        let new = Vec::from_iter(keys.each().map(|key| Element {
            key,
            ends: [0; 2],
            cells: cells.clone(),
        }));
        if divides_by_zero(values, keys.each())? || self.clashes(table, &new)? {
            return Some(Outcome::Fails);
        }
        self.tables[table as usize].elements.extend(new);
        Some(Outcome::Done)
    }

    fn fan(
        &mut self,
        table: Table,
        (hub, at): (i64, End),
        keys: Keys,
        values: &[Formula],
    ) -> Option<Outcome> {
        self.keys_in(table.at(at)?, Keys::only(hub)).next()?;
        let others = Vec::from_iter(self.keys_in(table.at(at.other())?, keys));
        if divides_by_zero(values, others.iter().copied())? {
            return Some(Outcome::Fails);
        }
        let cells = self.cells(table, values)?;
        let link = |key| {
            let ends = if at == End::Start { [hub, key] } else { [key, hub] };
            Element { key, ends, cells: cells.clone() }
        };
        self.tables[table as usize].elements.extend(others.into_iter().map(link));
        Some(Outcome::Done)
    }

    fn sprout(
        &mut self,
        table: Table,
        keys: Keys,
        shift: i64,
        values: &[Formula],
    ) -> Option<Outcome> {
        let (starts, ends) = (table.at(End::Start)?, table.at(End::End)?);
        // A scan may meet the nodes that its own statement makes.
        require(
            (0..1 << 30).contains(&shift) && (starts != ends || keys.first + shift > keys.last),
        )?;
        let sources = Vec::from_iter(self.keys_in(starts, keys));
        let (bare, cells) = (self.cells(ends, &[])?, self.cells(table, values)?);
        let node = |key: &i64| Element { key: key + shift, ends: [0; 2], cells: bare.clone() };
        let nodes = Vec::from_iter(sources.iter().map(node));
        if divides_by_zero(values, sources.iter().copied())? || self.clashes(ends, &nodes)? {
            return Some(Outcome::Fails);
        }
        let link = |key: i64| Element { key, ends: [key, key + shift], cells: cells.clone() };
        self.tables[ends as usize].elements.extend(nodes);
        self.tables[table as usize].elements.extend(sources.into_iter().map(link));
        Some(Outcome::Done)
    }

    fn update(&mut self, table: Table, keys: Keys, value: &Formula) -> Option<Outcome> {
        // Whether two values clash on the way depends on the order of the rows.
        require(!self.is_unique(table, value.column))?;
        if divides_by_zero(std::slice::from_ref(value), self.keys_in(table, keys))? {
            return Some(Outcome::Fails);
        }
        let (at, formula) = (place(value.column)?, Rc::new(value.clone()));
        let elements = self.tables[table as usize].elements.iter_mut();
        for element in elements.filter(|it| keys.contains(it.key)) {
            element.cells[at] = Some(formula.clone());
        }
        Some(Outcome::Done)
    }

    fn delete(&mut self, table: Table, keys: Keys) -> Outcome {
        self.tables[table as usize].elements.retain(|it| !keys.contains(it.key));
        for (links, contents) in Table::ALL.into_iter().zip(&mut self.tables) {
            for end in [End::Start, End::End].into_iter().filter(|it| links.at(*it) == Some(table))
            {
                contents.elements.retain(|it| !keys.contains(it.end(end)));
            }
        }
        Outcome::Done
    }

    fn change_schema(&mut self, operation: &Operation) -> Option<()> {
        match *operation {
            Operation::Declare { table, ref columns } => {
                let mut ends = [End::Start, End::End].into_iter().filter_map(|end| table.at(end));
                require(
                    self.columns(table).is_none() && ends.all(|it| self.columns(it).is_some()),
                )?;
                self.tables[table as usize].columns =
                    Some(columns.iter().map(|it| (*it, None)).collect());
            }
            Operation::AddColumn { table, column, default } => {
                require(!self.has_column(table, column))?;
                let constant = |offset| Formula { period: 1, offset, ..Formula::plain(column) };
                let default = default.map(constant).filter(Formula::is_valid).map(Rc::new);
                self.fill(table, column, default.clone())?;
                self.tables[table as usize].columns.as_mut()?.insert(column, default);
            }
            Operation::DropColumn { table, column } => {
                require(
                    self.has_column(table, column) && self.indexes_on(table, column).count() == 0,
                )?;
                self.fill(table, column, None)?;
                self.tables[table as usize].columns.as_mut()?.remove(&column);
            }
            Operation::CreateIndex(index @ Index { table, column, is_unique, number }) => {
                let beneath = usize::from(is_unique && self.rules.constraint_needs_index);
                require(
                    self.has_column(table, column)
                        && self.indexes_on(table, column).count() == beneath,
                )?;
                require(self.indexes.iter().all(|it| it.number != number))?;
                require(
                    !is_unique || (table.holds_nodes() && !repeats(self.elements(table), column)),
                )?;
                self.indexes.push(index);
            }
            Operation::DropIndex(index) => {
                let last = self
                    .indexes
                    .iter()
                    .rposition(|it| (it.table, it.column) == (index.table, index.column))?;
                require(self.indexes[last] == index)?;
                self.indexes.remove(last);
            }
            _ => return None,
        }
        Some(())
    }

    fn fill(&mut self, table: Table, column: Column, formula: Option<Rc<Formula>>) -> Option<()> {
        let at = place(column)?;
        for element in &mut self.tables[table as usize].elements {
            element.cells[at] = formula.clone();
        }
        Some(())
    }

    fn can_read(&self, Read { table, from, filter, columns, .. }: &Read) -> bool {
        let tested = filter.iter().map(|filter| &filter.value.column);
        let is_clear = filter.as_ref().is_none_or(|filter| {
            let has_operand =
                filter.value.is_valid() && filter.key >= 0 && !filter.operand().is_null();
            match filter.test {
                Test::IsNull => true,
                Test::Equal => has_operand,
                Test::Below | Test::AtLeast => has_operand && filter.value.column.is_ordered(),
            }
        });
        is_clear
            && (from.is_none() || !table.holds_nodes())
            && columns.iter().flatten().chain(tested).all(|column| self.has_column(*table, *column))
    }

    pub fn answer(&self, Read { table, from, keys, filter, columns, .. }: &Read) -> Vec<Row> {
        let filter = filter.as_ref().map(|filter| (filter, filter.operand()));
        let is_kept = |element: &&Element| {
            keys.is_none_or(|keys| keys.contains(from.map_or(element.key, |end| element.end(end))))
                && filter.as_ref().is_none_or(|(filter, operand)| {
                    filter.keeps(operand, &element.value(filter.value.column))
                })
        };
        let kept = self.elements(*table).iter().filter(is_kept);
        let Some(columns) = columns else { return vec![vec![(kept.count() as i64).into()]] };
        let row = |element: &Element| {
            let ends = element.ends.into_iter().filter(|_| !table.holds_nodes());
            let keys = [element.key].into_iter().chain(ends).map(Value::from);
            keys.chain(columns.iter().map(|column| element.value(*column))).collect()
        };
        kept.map(row).collect()
    }
}

fn repeats<'a>(elements: impl IntoIterator<Item = &'a Element>, column: Column) -> bool {
    let mut seen = BTreeSet::new();
    let mut values = elements.into_iter().map(|it| it.value(column)).filter(|it| !it.is_null());
    values.any(|value| !seen.insert(value))
}

/// `None` if a formula is meant to fail at a key that is not among these.
fn divides_by_zero(values: &[Formula], mut keys: impl Iterator<Item = i64>) -> Option<bool> {
    match values.iter().find_map(|value| value.fails_at) {
        Some(trap) => keys.any(|key| key == trap).then_some(true),
        None => Some(false),
    }
}
