//! What a query generator can be asked for, in any language.

use gdbfuzz_language::Preset;

pub struct Request<'a, Dialect, Schema, Store> {
    pub dialect: &'a Dialect,
    pub schema: &'a Schema,
    /// The database on which the query is tried as it grows.
    pub sample: &'a Store,
    pub form: Form,
    /// A preset narrows the grammar to that of another tool.
    pub preset: Option<Preset>,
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
