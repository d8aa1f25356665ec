//! The file that an iteration's LOAD CSV clauses read.

use gdbfuzz_cypher::{CsvFormat, Type};
use gdbfuzz_graph::Value;

use super::Schema;
use crate::Random;
use crate::cypher::copy;

pub const FILE: &str = "rows.csv";
pub const COLUMNS: [&str; 2] = ["id", "name"];

/// A few rows, each with the key of some node and a string.
pub(super) fn text(random: &mut Random, schema: &Schema) -> String {
    let mut rows = vec![COLUMNS.map(String::from).to_vec()];
    for _ in 0..random.count(1, 4) {
        let name = match schema.value(random, Type::STRING) {
            Value::String(name) if CsvFormat::is_read_alike(&name) => name.to_string(),
            _ => "a, \"b\"".into(),
        };
        rows.push(vec![random.between(0, 5).to_string(), name]);
    }
    CsvFormat::default().write(&rows, copy::csv_style(random))
}
