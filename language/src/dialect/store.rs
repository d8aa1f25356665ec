//! What the experiments need to know of an engine's store and its transactions.

use serde::{Deserialize, Serialize};

use super::ErrorRule;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct StoreFacts {
    /// The numbers of elements that fill a page, a vector or the like.
    pub sizes: Vec<u32>,
    /// Whether `HINT` after a MATCH chooses the order of its joins.
    pub join_hints: bool,
    /// A statement that moves the log into the store, and that may be sent while others work.
    pub checkpoint: Option<String>,
    /// Whether a rollback undoes a change of the schema.
    pub schema_transactions: bool,
    /// Whether it scans a label for each write under a unique constraint.
    pub constraints_scan: bool,
    pub isolation: Isolation,
    /// Whether it has one writer at a time, so that a transaction which only reads must say so.
    pub single_writer: bool,
    /// The errors by which it turns a transaction away because of another.
    pub conflicts: Vec<ErrorRule>,
    /// A query with a row for each transaction that waits for a lock.
    pub waiting: Option<String>,
}

impl Default for StoreFacts {
    fn default() -> StoreFacts {
        StoreFacts {
            sizes: vec![64, 256, 1024],
            join_hints: false,
            checkpoint: None,
            schema_transactions: false,
            constraints_scan: false,
            isolation: Isolation::ReadCommitted,
            single_writer: false,
            conflicts: Vec::new(),
            waiting: None,
        }
    }
}

/// What an engine's manual promises of transactions that overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Isolation {
    #[strum(to_string = "read committed")]
    ReadCommitted,
    #[strum(to_string = "snapshot isolation")]
    Snapshot,
    /// It forbids what serializability does, but for phantoms.
    #[strum(to_string = "repeatable read")]
    RepeatableRead,
    #[strum(to_string = "serializability")]
    Serializable,
}
