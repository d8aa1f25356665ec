//! What a statement of a history does. Every value follows from its element's key, so an operation
//! on thousands of elements is a few numbers.

use gdbfuzz_case::Statement;
use gdbfuzz_graph::Value;
use serde::{Deserialize, Serialize};

/// No history touches more elements at once, or has longer values. A file that does is not followed.
pub const MOST_KEYS: i64 = 1 << 19;
pub const LONGEST_VALUE: u32 = 10_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", rename_all_fields = "kebab-case")]
pub enum Operation {
    /// Only an engine with declared tables has this, and the two that change a table.
    Declare {
        table: Table,
        columns: Vec<Column>,
    },
    AddColumn {
        table: Table,
        column: Column,
        default: Option<i64>,
    },
    DropColumn {
        table: Table,
        column: Column,
    },
    /// A node for each key.
    Load {
        table: Table,
        keys: Keys,
        values: Vec<Formula>,
        is_bulk: bool,
    },
    /// Relationships between the node `hub` and each node with one of the keys, which they take.
    Fan {
        table: Table,
        hub: i64,
        hub_at: End,
        keys: Keys,
        values: Vec<Formula>,
        is_bulk: bool,
    },
    /// From each node with one of the keys, a relationship to a new node with its key plus `shift`.
    Sprout {
        table: Table,
        keys: Keys,
        shift: i64,
        values: Vec<Formula>,
    },
    Update {
        table: Table,
        keys: Keys,
        value: Formula,
    },
    /// One that `fails` divides by zero once it has deleted.
    Delete {
        table: Table,
        keys: Keys,
        fails: bool,
    },
    CreateIndex(Index),
    DropIndex(Index),
    /// One of the dialect's statements that must change nothing.
    Maintain(String),
    Read(Read),
}

/// `A` and `B` are labels. `T` leads from `A` to `B`, and `U` from `A` to `A`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
pub enum Table {
    A,
    B,
    T,
    U,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum End {
    Start,
    End,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
pub enum Column {
    #[serde(rename = "k")]
    #[strum(to_string = "k")]
    Key,
    #[serde(rename = "i")]
    #[strum(to_string = "i")]
    Integer,
    #[serde(rename = "j")]
    #[strum(to_string = "j")]
    SecondInteger,
    #[serde(rename = "f")]
    #[strum(to_string = "f")]
    Float,
    #[serde(rename = "b")]
    #[strum(to_string = "b")]
    Boolean,
    #[serde(rename = "s")]
    #[strum(to_string = "s")]
    String,
    #[serde(rename = "l")]
    #[strum(to_string = "l")]
    List,
}

/// Every `step`th key from `first` to `last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Keys {
    pub first: i64,
    pub last: i64,
    pub step: i64,
}

/// A column's value for each key. A part that is zero has no effect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Formula {
    pub column: Column,
    /// The values repeat after so many keys.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub period: u32,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub offset: i64,
    /// The letters before a string's number, or the most further items of a list.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub length: u32,
    /// The value is null for the multiples of this.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub null_every: u32,
    /// The key at which it divides by zero.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fails_at: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Index {
    /// It makes the name. Some engines never free one.
    pub number: u32,
    pub table: Table,
    pub column: Column,
    pub is_unique: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Read {
    pub table: Table,
    /// The end from which relationships are followed. `keys` are then those of the nodes there.
    pub from: Option<End>,
    pub keys: Option<Keys>,
    /// Whether the test of the keys is written so that no index can serve it.
    pub scans: bool,
    pub filter: Option<Filter>,
    /// Without these it only counts. A row begins with the keys of the element and of its ends.
    pub columns: Option<Vec<Column>>,
}

/// A test of a column against the value that a formula has for one key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Filter {
    pub test: Test,
    pub value: Formula,
    pub key: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Test {
    Equal,
    Below,
    AtLeast,
    IsNull,
}

fn is_zero<T: Default + PartialEq>(number: &T) -> bool {
    *number == T::default()
}

impl Operation {
    pub fn of(statement: &Statement) -> Option<Operation> {
        serde_json::from_str(statement.operation.as_ref()?).ok()
    }

    pub fn table(&self) -> Option<Table> {
        use Operation::*;
        match self {
            Declare { table, .. } | AddColumn { table, .. } | DropColumn { table, .. } => {
                Some(*table)
            }
            Load { table, .. } | Fan { table, .. } | Sprout { table, .. } => Some(*table),
            Update { table, .. } | Delete { table, .. } => Some(*table),
            CreateIndex(index) | DropIndex(index) => Some(index.table),
            Read(read) => Some(read.table),
            Maintain(_) => None,
        }
    }

    pub fn keys(&self) -> Option<Keys> {
        self.clone().keys_mut().copied()
    }

    pub fn keys_mut(&mut self) -> Option<&mut Keys> {
        use Operation::*;
        match self {
            Load { keys, .. } | Fan { keys, .. } | Sprout { keys, .. } => Some(keys),
            Update { keys, .. } | Delete { keys, .. } => Some(keys),
            Read(read) => read.keys.as_mut(),
            _ => None,
        }
    }

    /// The values that it writes.
    pub fn values(&self) -> &[Formula] {
        use Operation::*;
        match self {
            Load { values, .. } | Fan { values, .. } | Sprout { values, .. } => values,
            Update { value, .. } => std::slice::from_ref(value),
            _ => &[],
        }
    }

    pub fn values_mut(&mut self) -> &mut [Formula] {
        use Operation::*;
        match self {
            Load { values, .. } | Fan { values, .. } | Sprout { values, .. } => values,
            Update { value, .. } => std::slice::from_mut(value),
            _ => &mut [],
        }
    }

    pub fn is_bulk(&self) -> bool {
        matches!(self, Operation::Load { is_bulk: true, .. } | Operation::Fan { is_bulk: true, .. })
    }

    pub fn changes_the_schema(&self) -> bool {
        use Operation::*;
        matches!(
            self,
            Declare { .. } | AddColumn { .. } | DropColumn { .. } | CreateIndex(_) | DropIndex(_)
        )
    }
}

impl Table {
    pub const ALL: [Table; 4] = [Table::A, Table::B, Table::T, Table::U];

    /// The table of the nodes at one end of its relationships, or `None` if it holds nodes itself.
    pub fn at(self, end: End) -> Option<Table> {
        match (self, end) {
            (Table::A | Table::B, _) => None,
            (Table::T, End::End) => Some(Table::B),
            (Table::T | Table::U, _) => Some(Table::A),
        }
    }

    pub fn holds_nodes(self) -> bool {
        self.at(End::Start).is_none()
    }
}

impl End {
    pub fn other(self) -> End {
        if self == End::Start { End::End } else { End::Start }
    }
}

impl Column {
    /// All but the key.
    pub const VALUES: [Column; 6] = {
        use Column::*;
        [Integer, SecondInteger, Float, Boolean, String, List]
    };

    pub fn is_ordered(self) -> bool {
        matches!(self, Column::Key | Column::Integer | Column::SecondInteger | Column::Float)
    }
}

impl Keys {
    pub fn between(first: i64, last: i64) -> Keys {
        Keys { first, last, step: 1 }
    }

    pub fn only(key: i64) -> Keys {
        Keys::between(key, key)
    }

    pub fn is_valid(self) -> bool {
        self.step > 0 && (0..=self.last).contains(&self.first) && self.last < i64::from(i32::MAX)
    }

    pub fn contains(self, key: i64) -> bool {
        (self.first..=self.last).contains(&key) && (key - self.first) % self.step == 0
    }

    pub fn count(self) -> i64 {
        (self.last - self.first) / self.step + 1
    }

    pub fn each(self) -> impl Iterator<Item = i64> {
        (self.first..=self.last).step_by(self.step as usize)
    }
}

impl Formula {
    /// The key itself, in the column's type.
    pub fn plain(column: Column) -> Formula {
        Formula { column, period: 0, offset: 0, length: 0, null_every: 0, fails_at: None }
    }

    pub fn is_valid(&self) -> bool {
        self.length <= LONGEST_VALUE && self.offset.unsigned_abs() < 1 << 62
    }

    pub fn letters(&self) -> String {
        "text".chars().cycle().take(self.length as usize).collect()
    }

    pub fn value(&self, key: i64) -> Value {
        let number = self.offset + if self.period > 0 { key % i64::from(self.period) } else { key };
        match self.column {
            _ if self.null_every > 0 && key % i64::from(self.null_every) == 0 => Value::Null,
            Column::Key | Column::Integer | Column::SecondInteger => number.into(),
            Column::Float => (number as f64 * 0.25).into(),
            Column::Boolean => (number % 2 == 0).into(),
            Column::String => format!("{}{number}", self.letters()).into(),
            Column::List => {
                Value::list((number..=number + key % i64::from(self.length + 1)).map(Value::from))
            }
        }
    }
}

impl Read {
    pub fn count(table: Table) -> Read {
        Read { table, from: None, keys: None, scans: false, filter: None, columns: None }
    }

    pub fn rows(table: Table, columns: Vec<Column>) -> Read {
        Read { columns: Some(columns), ..Read::count(table) }
    }
}

impl Filter {
    pub fn operand(&self) -> Value {
        self.value.value(self.key)
    }

    pub fn keeps(&self, operand: &Value, value: &Value) -> bool {
        match self.test {
            Test::IsNull => value.is_null(),
            _ if value.is_null() => false,
            Test::Equal => value == operand,
            Test::Below => value < operand,
            Test::AtLeast => value >= operand,
        }
    }
}
