//! What the fault experiments need to know of an engine, beyond its dialect.

pub struct Profile {
    pub engine: &'static str,
    pub replicas: u8,
    /// Whether a transaction may hold several statements.
    pub has_transactions: bool,
    pub has_indexes: bool,
    pub builds_indexes_in_background: bool,
    /// It takes seconds to restart, and then long over each new statement.
    pub is_slow: bool,
    /// The statements that list the indexes and constraints, without their state.
    pub listings: &'static [&'static str],
    /// Moves the log's changes into the store.
    pub checkpoint: Option<&'static str>,
    /// Part of the error of a node that is loading its data.
    pub loading: Option<&'static str>,
    /// Part of the error of a replica that has been sent no graph yet.
    pub no_graph: Option<&'static str>,
}
