//! The SQL that stands for a statement of the dialect.

use gdbfuzz_case::Transaction;
use gdbfuzz_cypher::ast::{Clause, Statement};
use gdbfuzz_cypher::{columns, parse};
use gdbfuzz_graph::{Entity, Index, IndexKind};
use itertools::Itertools;

pub(super) enum Sql {
    /// Statements that give no rows.
    Commands(String),
    /// A query in Cypher, with the names of its columns if they can be told.
    Cypher { columns: Option<Vec<String>> },
}

/// The name of a graph, which has only letters, digits and `_`.
pub(super) struct Graph<'a>(pub &'a str);

impl Graph<'_> {
    pub fn translate(&self, text: &str) -> Sql {
        let commands = match (Transaction::of(text), parse(text)) {
            (Some(Transaction::Begin), _) => "BEGIN".into(),
            (Some(Transaction::BeginReadOnly), _) => "BEGIN READ ONLY".into(),
            (Some(Transaction::Commit), _) => "COMMIT".into(),
            (Some(Transaction::Rollback), _) => "ROLLBACK".into(),
            _ if text == "ANALYZE" => self.analyze(),
            (_, Ok(Statement::CreateIndex(index))) if let Some(sql) = self.index(&index) => sql,
            (_, Ok(Statement::DropIndexNamed(name))) => self.drop_index(&name),
            (_, Ok(Statement::Query(query))) => {
                let returns =
                    query.branches.iter().any(|it| matches!(it.last(), Some(Clause::Return(_))));
                return Sql::Cypher {
                    columns: if returns { columns(&query).ok() } else { Some(Vec::new()) },
                };
            }
            _ => return Sql::Cypher { columns: None },
        };
        Sql::Commands(commands)
    }

    /// A query without RETURN needs one column all the same. Its parameters are one map in `$1`.
    pub fn select(&self, cypher: &str, width: usize, has_parameters: bool) -> String {
        let columns = (0..width.max(1)).map(|at| format!("c{at} agtype")).join(", ");
        let parameters = if has_parameters { ", $1" } else { "" };
        format!(
            "SELECT * FROM cypher('{}', {}{parameters}) AS ({columns})",
            self.0,
            dollar_quoted(cypher)
        )
    }

    pub fn create(&self) -> String {
        format!("SELECT create_graph('{0}') WHERE to_regnamespace('{0}') IS NULL", self.0)
    }

    pub fn drop(&self) -> String {
        format!("SELECT drop_graph('{0}', true) WHERE to_regnamespace('{0}') IS NOT NULL", self.0)
    }

    fn analyze(&self) -> String {
        format!(
            "DO $$ BEGIN EXECUTE (SELECT 'ANALYZE ' || string_agg(oid::regclass::text, ', ') \
             FROM pg_class WHERE relnamespace = '{}'::regnamespace AND relkind = 'r'); END $$",
            self.0
        )
    }

    /// A filter in WHERE can use the first index, and properties in a pattern the second.
    fn index(&self, index: &Index) -> Option<String> {
        let (graph, name) =
            (self.0, index.name.as_ref().filter(|_| index.kind == IndexKind::Range)?);
        let table = format!("{graph}.{}", identifier(&index.label));
        let make_label =
            if index.entity == Entity::Node { "create_vlabel" } else { "create_elabel" };
        let key = |key: &String| {
            let key = literal(&serde_json::Value::from(key.as_str()).to_string());
            format!("agtype_access_operator(properties, {key}::agtype)")
        };
        Some(format!(
            "SELECT {make_label}('{graph}', {}) WHERE to_regclass({}) IS NULL;\n\
             CREATE INDEX {} ON {table} ({});\n\
             CREATE INDEX {} ON {table} USING gin (properties)",
            literal(&index.label),
            literal(&table),
            identifier(&format!("{name}_btree")),
            index.keys.iter().map(key).join(", "),
            identifier(&format!("{name}_gin")),
        ))
    }

    fn drop_index(&self, name: &str) -> String {
        let own = |kind| format!("{}.{}", self.0, identifier(&format!("{name}_{kind}")));
        format!("DROP INDEX {}, {}", own("btree"), own("gin"))
    }
}

fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// It means the same whatever `standard_conforming_strings` is.
pub(super) fn literal(text: &str) -> String {
    let quoted = text.replace('\'', "''");
    if text.contains('\\') {
        format!("E'{}'", quoted.replace('\\', r"\\"))
    } else {
        format!("'{quoted}'")
    }
}

/// The tag is nowhere in the text, and the end of the text cannot begin it.
pub(super) fn dollar_quoted(text: &str) -> String {
    let mut tag = String::from("$q");
    while text.contains(&tag) {
        tag += &text.matches(&tag).count().to_string();
    }
    format!("{tag}$ {text} {tag}$")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(dollar_quoted("RETURN '$q$ $q2$'"), "$q21$ RETURN '$q$ $q2$' $q21$");
        assert_eq!(literal(r"a'\"), r"E'a''\\'");
        let Sql::Commands(sql) = Graph("g").translate("CREATE INDEX i FOR (x:`A\"'`) ON (x.`'`)")
        else {
            panic!("an index is made in SQL")
        };
        assert!(
            sql.contains(r#"ON g."A""'" (agtype_access_operator(properties, '"''"'::"#),
            "{sql}"
        );
    }
}
