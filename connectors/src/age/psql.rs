//! A case as a script for psql.

use gdbfuzz_case::{ServerOption, Statement};

use super::agtype;
use super::sql::{Graph, Sql, literal};
use crate::shell::{Reproducer, Shell, sql_comment};

const GRAPH: Graph = Graph("gdbfuzz");

/// Writes the plain script in Cypher, and a second one in SQL.
pub(super) struct Psql;

impl Shell for Psql {
    fn advice(&self) -> &'static str {
        "Run repro.sql in psql, in a database that has the extension age. It makes a graph of its own."
    }

    fn wrapped_script(&self, reproducer: &Reproducer) -> Option<(&'static str, String)> {
        Some(("sql", Wrapped.script(reproducer)))
    }
}

struct Wrapped;

impl Shell for Wrapped {
    fn opening(&self, _: &[gdbfuzz_case::Step]) -> String {
        format!(
            "LOAD 'age';\nSET search_path = ag_catalog, public;\nSELECT create_graph('{}');\n",
            GRAPH.0
        )
    }

    fn comment(&self, line: &str) -> String {
        sql_comment(line)
    }

    fn option(&self, ServerOption { name, value }: &ServerOption) -> String {
        format!("SET {name} = {};\n", literal(value))
    }

    fn statement(&self, Statement { text, parameters, .. }: &Statement) -> String {
        let width = match GRAPH.translate(text) {
            Sql::Commands(commands) => return format!("{commands};\n"),
            Sql::Cypher { columns } => columns.map_or(1, |it| it.len()),
        };
        let select = GRAPH.select(text, width, !parameters.is_empty());
        match agtype::write_map(parameters).ok().filter(|_| !parameters.is_empty()) {
            Some(map) => {
                format!(
                    "PREPARE p(agtype) AS {select};\nEXECUTE p({});\nDEALLOCATE p;\n",
                    literal(&map)
                )
            }
            None => format!("{select};\n"),
        }
    }
}
