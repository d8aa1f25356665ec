//! Reads dialects from TOML.

use toml::{Table, Value};

use super::Dialect;

const FORMAT: i64 = 1;

#[derive(Debug, thiserror::Error)]
pub enum DialectError {
    #[error(transparent)]
    Toml(#[from] toml::de::Error),
    #[error("a dialect file must start with `format = {FORMAT}`, the one that this gdbfuzz reads")]
    Format,
    #[error("it needs a `name` of its own")]
    Name,
    #[error("it extends {0}, which is not a known dialect")]
    UnknownBase(Value),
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
    pub fn read(&mut self, text: &str) -> Result<Dialect, DialectError> {
        let mut file: Table = text.parse()?;
        if file.remove("format") != Some(Value::Integer(FORMAT)) {
            return Err(DialectError::Format);
        }
        if self.named(file.get("name").ok_or(DialectError::Name)?).is_some() {
            return Err(DialectError::Name);
        }
        let mut table = match file.remove("extends") {
            Some(base) => self.named(&base).ok_or(DialectError::UnknownBase(base))?.clone(),
            None => Table::new(),
        };
        let (removed, added) = (take_lists(&mut file, "remove")?, take_lists(&mut file, "add")?);
        table.extend(file);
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
        let dialect = table.clone().try_into()?;
        self.earlier.push(table);
        Ok(dialect)
    }

    fn named(&self, name: &Value) -> Option<&Table> {
        self.earlier.iter().find(|table| table.get("name") == Some(name))
    }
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

#[cfg(test)]
mod tests {
    use gdbfuzz_case::FailureKind;

    use super::*;
    use crate::Feature;

    const BASE: &str = r#"
format = 1
name = "base"
features = ["hop", "union"]
functions = ["abs"]
property-kinds = ["integer"]
parameter-kinds = ["integer"]
iteration = { queries = 2, graphs = 2, bindings = 1, load-by-parameters = false }
refusals = [{ code = "Syntax" }]
expected-errors = [{ code = "Math", text = "by zero$" }, { text = "^Too big" }]
"#;

    fn extend(changes: &str) -> Result<Dialect, DialectError> {
        let mut reader = DialectReader::default();
        reader.read(BASE)?;
        reader.read(&format!("format = 1\nname = 'next'\nextends = 'base'\n{changes}"))
    }

    #[test]
    fn an_extension_replaces_adds_and_removes() {
        let changes = "functions = ['sign']\nadd.features = ['case']\n\
            remove.features = ['union']\nremove.expected-errors = [{ code = 'Math' }]";
        let dialect = extend(changes).unwrap();
        assert_eq!(dialect.features, [Feature::Hop, Feature::Case].into());
        assert_eq!(dialect.functions, ["sign".to_string()].into());
        assert_eq!(dialect.classify("Math", "/ by zero").kind, FailureKind::Internal);
        assert_eq!(dialect.classify("", "Too big").kind, FailureKind::Expected);
    }

    #[test]
    fn an_error_is_internal_unless_code_and_text_are_listed() {
        let dialect = extend("").unwrap();
        assert_eq!(dialect.classify("Syntax", "anything").kind, FailureKind::Refused);
        assert_eq!(dialect.classify("Math", "/ by zero").kind, FailureKind::Expected);
        assert_eq!(dialect.classify("Math", "null pointer").kind, FailureKind::Internal);
        assert_eq!(dialect.classify("Other", "/ by zero").kind, FailureKind::Internal);
    }

    #[test]
    fn a_mistake_is_named() {
        for (changes, cause) in [
            ("add.features = ['hopp']", "hopp"),
            ("featurs = []", "featurs"),
            ("remove.features = ['case']", "does not hold it"),
            ("add.iteration = [1]", "table of lists"),
            ("refusals = [{ text = '.*' }]", "every error"),
            ("refusals = [{ text = '(' }]", "unclosed group"),
        ] {
            let error = extend(changes).unwrap_err().to_string();
            assert!(error.contains(cause), "{changes}: {error}");
        }
        let read = |text: &str| DialectReader::default().read(text).unwrap_err().to_string();
        assert!(read(&BASE.replace("format = 1", "format = 2")).contains("format = 1"));
        assert!(read("format = 1\nname = 'a'\nextends = 'b'").contains("not a known dialect"));
    }

    #[test]
    fn line_endings_and_a_byte_order_mark_make_no_difference() {
        let read = |text: &str| format!("{:?}", DialectReader::default().read(text).unwrap());
        assert_eq!(read(&format!("\u{feff}{}", BASE.replace('\n', "\r\n"))), read(BASE));
    }
}
