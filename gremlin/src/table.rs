//! How the items that a script gives become rows, for engines and the evaluator alike.

use gdbfuzz_graph::{Row, Table, Value};

/// One column, except that a map with just the keys `c0` to `cN` is a row of these columns.
pub fn table_of(items: Vec<Value>) -> Table {
    let rows: Vec<Row> =
        items.into_iter().map(|item| as_columns(&item).unwrap_or_else(|| vec![item])).collect();
    let width = rows.iter().map(Vec::len).max().unwrap_or(1);
    Table { columns: (0..width).map(|at| format!("c{at}")).collect(), rows }
}

fn as_columns(item: &Value) -> Option<Row> {
    let Value::Map(entries) = item else { return None };
    (0..entries.len().max(1)).map(|at| entries.get(&format!("c{at}")).cloned()).collect()
}

/// A key that is no string goes by its notation.
pub fn map_of(entries: impl IntoIterator<Item = (Value, Value)>) -> Value {
    Value::map(entries.into_iter().map(|(key, value)| match key {
        Value::String(key) => (key.to_string(), value),
        key => (key.to_string(), value),
    }))
}
