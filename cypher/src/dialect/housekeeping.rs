//! The statements by which gdbfuzz looks after a database between its tests.

use gdbfuzz_graph::{Row, Table, Value};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Housekeeping {
    /// A query whose first row says what the server is.
    pub version: Option<String>,
    /// They delete every node and relationship, and keep the indexes.
    pub clear: Vec<String>,
    /// What a reset drops beside the data, in this order.
    pub schema: Vec<Listing>,
    /// A query that has rows while an index is not yet online.
    pub pending_indexes: Option<String>,
    /// They return once every index is online.
    pub await_indexes: Vec<String>,
    pub clear_plans: Vec<String>,
    /// A query with a row for each signature of a scalar function: its name, and a list of the types
    /// of its parameters.
    pub functions: Option<String>,
    /// A query with a row for the name of each procedure that only reads.
    pub procedures: Option<String>,
}

impl Default for Housekeeping {
    fn default() -> Housekeeping {
        Housekeeping {
            version: None,
            clear: vec!["MATCH (n) DETACH DELETE n".into()],
            schema: Vec::new(),
            pending_indexes: None,
            await_indexes: Vec::new(),
            clear_plans: Vec::new(),
            functions: None,
            procedures: None,
        }
    }
}

/// Indexes, constraints or the like.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Listing {
    /// What a message calls them.
    pub what: String,
    /// A query with a row for each.
    pub list: String,
    /// Drops one. A column's name in braces stands for its value, as a quoted name.
    pub drop: String,
}

impl Listing {
    pub fn drops(&self, listed: &Table) -> Vec<String> {
        listed.rows.iter().map(|row| self.drop_for(&listed.columns, row)).unique().collect()
    }

    /// In one pass, so that a value is never taken for a placeholder.
    fn drop_for(&self, columns: &[String], row: &Row) -> String {
        let fill = |part: &str| {
            let (column, rest) = part.split_once('}')?;
            let (_, value) = columns.iter().zip(row).find(|(name, _)| *name == column)?;
            Some(quoted(value) + rest)
        };
        let mut parts = self.drop.split('{');
        let start = parts.next().unwrap_or_default().to_string();
        start + &parts.map(|part| fill(part).unwrap_or_else(|| format!("{{{part}"))).join("")
    }
}

fn quoted(value: &Value) -> String {
    match value {
        // Even inside backticks, `\u0060` stands for a backtick.
        Value::String(name) => format!("`{}`", name.replace('\\', r"\u005C").replace('`', "``")),
        Value::List(names) => names.iter().map(quoted).join(", "),
        other => quoted(&other.to_string().into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn listed_names_stay_names() {
        let drop = "DROP INDEX ON :{label}({keys}) {other}".into();
        let listing = Listing { what: "indexes".into(), list: String::new(), drop };
        let row = vec!["A` {keys}".into(), Value::list(["p".into(), "q".into()])];
        let listed = Table { columns: vec!["label".into(), "keys".into()], rows: vec![row; 2] };
        assert_eq!(listing.drops(&listed), ["DROP INDEX ON :`A`` {keys}`(`p`, `q`) {other}"]);
    }
}
