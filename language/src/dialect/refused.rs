//! The parts of a language that an engine refuses, though it has the features round them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Refused {
    pub construct: String,
    /// The smallest statement that has the construct and was refused.
    pub statement: String,
}
