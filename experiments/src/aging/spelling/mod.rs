//! Operations as statements of an engine's language.

mod cypher;
mod gremlin;

use gdbfuzz_connectors::AnyDialect;
use gdbfuzz_graph::Value;

use super::model::Rules;
use super::operation::{Column, Operation, Table};

pub trait Spelling {
    fn rules(&self) -> Rules;

    /// Whether a transaction that changes the schema can be rolled back.
    fn has_schema_transactions(&self) -> bool;

    /// `None` if the engine has no way to say it.
    fn statement(&self, operation: &Operation) -> Option<String>;

    /// A statement that makes one node with these values written out.
    fn literal_node(&self, table: Table, values: &[(Column, Value)]) -> String;
}

pub fn of(dialect: &AnyDialect) -> Box<dyn Spelling> {
    match dialect {
        AnyDialect::Cypher(dialect) => Box::new(cypher::Cypher(dialect.clone())),
        AnyDialect::Gremlin(dialect) => Box::new(gremlin::Gremlin(dialect.clone())),
    }
}
