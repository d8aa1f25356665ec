//! What an answer may depend on beside the graph, in the words of a report.

pub const CHANCE: &str = "a random value";
pub const CLOCK: &str = "the clock";
pub const IDS: &str = "the engine's own ids";
pub const LIST_ORDER: &str = "the order of a list that has none";
pub const PATH: &str = "the choice among shortest paths";
pub const STORED: &str = "a stored value that each engine chose for itself";
pub const SERVER: &str = "the state of the server";
pub const ROUNDING: &str = "the last digits of a float";
pub const CUT: &str = "a LIMIT or SKIP without a total order";
pub const APPROXIMATION: &str = "an approximate search";
pub const SCORE: &str = "a score or a number that the engine chooses";
