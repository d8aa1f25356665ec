//! Reads dialects from TOML.

use itertools::Itertools;
use serde::Serialize;
use toml::{Table, Value};

pub(super) const FORMAT: i64 = 1;

#[derive(Debug, thiserror::Error)]
pub enum DialectError {
    #[error(transparent)]
    Toml(#[from] toml::de::Error),
    #[error("a dialect file must start with `format = {FORMAT}`, the one that this gdbfuzz reads")]
    Format,
    #[error("it needs a `name` of its own, of letters, digits, `.`, `_` and `-`, such as mydb-1.2")]
    Name,
    #[error("it extends {base}, which is not a known dialect: use one of {known}")]
    UnknownBase { base: Value, known: String },
    #[error("{0}")]
    Invalid(String),
    #[error("`{0}` must be a table of lists, each of which is a list in the dialect too")]
    NotLists(&'static str),
    #[error("it removes {item} from `{list}`, which does not hold it")]
    Absent { list: String, item: Value },
}

/// Reads dialect files in turn. Each may extend one that was read before it.
#[derive(Default)]
pub struct DialectReader {
    earlier: Vec<Table>,
}

impl DialectReader {
    /// Lets a file extend this dialect. `language` is `None` for Cypher, which is the default.
    pub fn know(&mut self, dialect: &impl Serialize, language: Option<&str>) {
        let mut table = Table::try_from(dialect).expect("a dialect holds only what TOML has");
        table.extend(language.map(|language| ("language".into(), language.into())));
        self.earlier.push(table);
    }

    /// The keys of a dialect of any language, with those of its base.
    pub fn read_table(&mut self, text: &str) -> Result<Table, DialectError> {
        let mut file: Table = text.parse()?;
        if file.remove("format") != Some(Value::Integer(FORMAT)) {
            return Err(DialectError::Format);
        }
        let name = file.get("name").filter(|name| name.as_str().is_some_and(is_dialect_name));
        if self.named(name.ok_or(DialectError::Name)?).is_some() {
            return Err(DialectError::Name);
        }
        let mut table = match file.remove("extends") {
            Some(base) => self.named(&base).ok_or_else(|| self.unknown(base))?.clone(),
            None => Table::new(),
        };
        let (removed, added) = (take_lists(&mut file, "remove")?, take_lists(&mut file, "add")?);
        for (key, value) in file {
            match (table.get_mut(&key), value) {
                (Some(Value::Table(base)), Value::Table(changes)) => base.extend(changes),
                (_, value) => drop(table.insert(key, value)),
            }
        }
        for (key, items) in removed {
            let list = list_of(&mut table, &key, "remove")?;
            for item in items {
                if !list.iter().any(|entry| describes(&item, entry)) {
                    return Err(DialectError::Absent { list: key, item });
                }
                list.retain(|entry| !describes(&item, entry));
            }
        }
        for (key, items) in added {
            list_of(&mut table, &key, "add")?.extend(items);
        }
        self.earlier.push(table.clone());
        Ok(table)
    }

    fn unknown(&self, base: Value) -> DialectError {
        let names = self.earlier.iter().filter_map(|table| table.get("name")?.as_str());
        DialectError::UnknownBase { base, known: names.sorted().join(", ") }
    }

    fn named(&self, name: &Value) -> Option<&Table> {
        self.earlier.iter().find(|table| table.get("name") == Some(name))
    }
}

/// It must stay one word in a case file's header.
pub fn is_dialect_name(name: &str) -> bool {
    let is_plain = |each: char| each.is_ascii_alphanumeric() || "._-".contains(each);
    (1..=64).contains(&name.len()) && name.chars().all(is_plain)
}

fn take_lists(
    file: &mut Table,
    section: &'static str,
) -> Result<Vec<(String, Vec<Value>)>, DialectError> {
    let as_list = |(key, value)| match value {
        Value::Array(items) => Ok((key, items)),
        _ => Err(DialectError::NotLists(section)),
    };
    match file.remove(section) {
        None => Ok(Vec::new()),
        Some(Value::Table(lists)) => lists.into_iter().map(as_list).collect(),
        Some(_) => Err(DialectError::NotLists(section)),
    }
}

fn list_of<'a>(
    table: &'a mut Table,
    key: &str,
    section: &'static str,
) -> Result<&'a mut Vec<Value>, DialectError> {
    let list = table.entry(key).or_insert(Value::Array(Vec::new()));
    list.as_array_mut().ok_or(DialectError::NotLists(section))
}

/// A table to remove need name only enough keys to pick the entry.
fn describes(item: &Value, entry: &Value) -> bool {
    match item {
        Value::Table(keys) => keys.iter().all(|(key, value)| entry.get(key) == Some(value)),
        _ => item == entry,
    }
}
