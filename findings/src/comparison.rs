//! The nearest query that the engine answers rightly, and the plans of both.

use serde::{Deserialize, Serialize};

/// It is kept as text, so that a resumed run can write it again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Comparison {
    pub wrong_plan: Option<String>,
    pub right: Option<Right>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Right {
    /// The trait that it lacks, or `None` if it is a related query.
    pub without: Option<String>,
    pub has_own_setup: bool,
    pub statements: String,
    pub rows: Vec<String>,
    pub plan: Option<String>,
}
