//! What a query generator can be asked for, in any language.

use gdbfuzz_graph::Value;
use gdbfuzz_language::Preset;

pub struct Request<'a, Dialect, Schema, Store> {
    pub dialect: &'a Dialect,
    pub schema: &'a Schema,
    /// The database on which the query is tried as it grows.
    pub sample: &'a Store,
    pub form: Form,
    /// A preset narrows the grammar to that of another tool.
    pub preset: Option<Preset>,
    /// Whether the query is to have about twice the usual number of clauses or steps.
    pub is_long: bool,
}

/// A query from a corpus. Its labels, keys and values are those of some other graph.
pub struct Parent<'a, Query> {
    pub query: Query,
    /// Some of the properties in that graph.
    pub values: &'a [(String, Value)],
}

/// The sort of query that an oracle can use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Read,
    /// It has a row filter that keeps some rows and drops others.
    Filtered,
    /// It filters labelled elements by plain tests, as an index can.
    Indexable,
    /// Deleting elements can only take rows away from it.
    Monotone,
    /// It is monotone, and has a filter that drops every row.
    Empty,
    Write,
    /// It writes, perhaps with a function of the engine, and is compared with another write.
    Rewritable,

    /// It writes, and the language leaves its outcome open or calls it an error.
    Hazard,
}
