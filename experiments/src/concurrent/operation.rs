//! What a client's statement does. Every value that is written is unique in its history, so whoever
//! reads one knows who wrote it.

use gdbfuzz_case::Statement;
use serde::{Deserialize, Serialize};

/// Nodes are inserted into the first groups, and stay there. Others move among the later ones.
pub const SEARCHED_GROUPS: i64 = 3;
pub const GROUPS: i64 = 2 * SEARCHED_GROUPS;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    /// A part of the schema, which only has to run.
    Prepare,
    /// Makes the lists with the keys below this. Each begins as `[0]`.
    Lists(i64),
    /// Makes the constraint on the keys that are merged.
    Constraint,
    /// Makes the nodes with the keys below this, and the hub that they are linked to.
    Nodes(i64),
    /// Makes so many nodes, with negative keys, that an index on their group takes a while to build.
    Ballast(i64),

    Append {
        keys: Vec<i64>,
        value: i64,
    },
    /// A row for each list: its key, and its items.
    Read {
        keys: Vec<i64>,
    },
    /// A row with the value of the node, which is this one if the statement made it.
    Merge {
        key: i64,
        value: i64,
    },
    /// A row if it found the node, and made a relationship with this value from it to the hub.
    Link {
        key: i64,
        value: i64,
    },
    Delete {
        key: i64,
    },
    /// The node's key is its value, and its group follows from that.
    Insert {
        value: i64,
    },
    Move {
        key: i64,
        group: i64,
    },
    /// A row with the key of each node in the group.
    Search {
        group: i64,
    },
    BuildIndex,
    Checkpoint,

    /// Like `Read`, for all lists. This and the rest are sent once the clients have ended.
    ReadAll,
    /// The key and the value of each merged node.
    Merged,
    /// The key of each node that has not been deleted.
    Survivors,
    /// The key of each relationship's node and its value, from the nodes or from the hub.
    Links {
        from_hub: bool,
    },
    /// Like `Search`, in a way that no index can serve.
    Scan {
        group: i64,
    },
    /// The last write of all. A replica that has it has all the others.
    Mark,
    /// A row if the mark is there.
    Marked,
}

impl Operation {
    pub fn of(statement: &Statement) -> Option<Operation> {
        serde_json::from_str(statement.operation.as_ref()?).ok()
    }

    pub fn writes(&self) -> bool {
        use Operation::*;
        !matches!(
            self,
            Read { .. }
                | Search { .. }
                | ReadAll
                | Merged
                | Survivors
                | Links { .. }
                | Scan { .. }
                | Marked
        )
    }

    /// What a write is called in a violation.
    pub fn noun(&self) -> &'static str {
        match self {
            Operation::Append { .. } => "an append",
            Operation::Merge { .. } => "a merged node",
            Operation::Link { .. } => "a relationship",
            Operation::Delete { .. } => "a deletion",
            Operation::Insert { .. } => "a new node",
            _ => "a write",
        }
    }

    /// The value that it writes.
    pub fn value(&self) -> Option<i64> {
        use Operation::*;
        match self {
            Append { value, .. } | Merge { value, .. } | Link { value, .. } | Insert { value } => {
                Some(*value)
            }
            _ => None,
        }
    }

    /// The keys of the lists or nodes that it is about.
    pub fn keys(&self) -> &[i64] {
        use Operation::*;
        match self {
            Append { keys, .. } | Read { keys } => keys,
            Merge { key, .. } | Link { key, .. } | Delete { key } | Move { key, .. } => {
                std::slice::from_ref(key)
            }
            _ => &[],
        }
    }

    /// Whether the setup has what it needs, where that operation of the setup is meant for it.
    pub fn is_served_by(&self, setup: &Operation) -> bool {
        use Operation::*;
        let are_below = |count: &i64| self.keys().iter().all(|key| (0..*count).contains(key));
        match (self, setup) {
            (Append { .. } | Read { .. }, Lists(count))
            | (Link { .. } | Delete { .. }, Nodes(count)) => are_below(count),
            (Merge { .. }, Constraint)
            | (Insert { .. } | BuildIndex, Ballast(_))
            | (Checkpoint, _) => true,
            (Move { key, group }, Ballast(_)) => {
                *key < 0 && (SEARCHED_GROUPS..GROUPS).contains(group)
            }
            (Search { group }, Ballast(_)) => (0..SEARCHED_GROUPS).contains(group),
            _ => false,
        }
    }

    /// What is read at the end, if this is in the setup.
    pub fn final_reads(&self) -> Vec<Operation> {
        use Operation::*;
        match self {
            Lists(_) => vec![ReadAll],
            Constraint => vec![Merged],
            Nodes(_) => vec![Survivors, Links { from_hub: false }, Links { from_hub: true }],
            Ballast(_) => {
                (0..GROUPS).flat_map(|group| [Scan { group }, Search { group }]).collect()
            }
            _ => Vec::new(),
        }
    }
}

pub fn group_of(value: i64) -> i64 {
    value % SEARCHED_GROUPS
}
