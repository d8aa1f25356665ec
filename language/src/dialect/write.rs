//! Writes a dialect as a file of changes to another.

use std::fmt::Write;

use serde::Serialize;
use toml::{Table, Value};

use super::read::FORMAT;

const WIDTH: usize = 100;

/// Both dialects must have a `name`.
pub fn write_dialect<D: Serialize>(dialect: &D, base: &D) -> Result<String, toml::ser::Error> {
    let (own, before) = (Table::try_from(dialect)?, Table::try_from(base)?);
    let (name, extended) = (&own["name"], &before["name"]);
    let mut text = format!("format = {FORMAT}\nname = {name}\nextends = {extended}\n");
    let (mut removed, mut added) = (String::new(), String::new());
    let changed =
        own.iter().filter(|(key, value)| *key != "name" && before.get(*key) != Some(value));
    for (key, value) in changed {
        let (Some(now), Some(Value::Array(then))) = (value.as_array(), before.get(key)) else {
            write_value(&mut text, key, value);
            continue;
        };
        let (gone, new) = (missing(then, now), missing(now, then));
        // A table in `remove` would also take out the entries that have more keys.
        if gone.iter().any(Value::is_table) {
            write_value(&mut text, key, value);
            continue;
        }
        for (section, items) in [(&mut removed, gone), (&mut added, new)] {
            if !items.is_empty() {
                write_value(section, key, &Value::Array(items));
            }
        }
    }
    for (heading, section) in [("remove", removed), ("add", added)] {
        if !section.is_empty() {
            let _ = write!(text, "\n[{heading}]\n{section}");
        }
    }
    Ok(text)
}

fn missing(items: &[Value], among: &[Value]) -> Vec<Value> {
    items.iter().filter(|item| !among.contains(item)).cloned().collect()
}

/// A long list has a line for each table, or as many names to a line as fit.
fn write_value(text: &mut String, key: &str, value: &Value) {
    let whole = format!("{key} = {value}");
    match value {
        _ if whole.len() <= WIDTH => *text += &(whole + "\n"),
        Value::Table(entries) => {
            for (inner, value) in entries {
                write_value(text, &format!("{key}.{inner}"), value);
            }
        }
        Value::Array(items) => {
            let mut lines: Vec<String> = Vec::new();
            for item in items {
                let piece = format!(" {item},");
                match lines.last_mut() {
                    Some(line) if !item.is_table() && line.len() + piece.len() <= WIDTH => {
                        *line += &piece
                    }
                    _ => lines.push(format!("   {piece}")),
                }
            }
            let _ = writeln!(text, "{key} = [\n{}\n]", lines.join("\n"));
        }
        _ => *text += &(whole + "\n"),
    }
}
