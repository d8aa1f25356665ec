use gdbfuzz_case::Leeway;
use gdbfuzz_graph::{Graph, Row, Table};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// A step is about one expression evaluated, one element tried or one list item made.
    pub steps: u64,
    /// The most rows between two clauses.
    pub rows: usize,
    /// Makes every choice that the language leaves open from this seed, as an engine might.
    pub choices: Option<u64>,
}

impl Default for Options {
    fn default() -> Options {
        Options { steps: 1_000_000, rows: 10_000, choices: None }
    }
}

/// One right answer, and how the other right answers may differ from it.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub table: Table,
    /// The graph after a write.
    pub graph: Option<Graph>,
    pub open: Openness,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Openness {
    pub leeway: Leeway,
    /// The final ORDER BY fixes the order of the rows.
    pub ordered: bool,
    /// A final SKIP or LIMIT cut through ties: any `table.rows.len()` of these rows may come.
    pub uncut: Option<Vec<Row>>,
    /// The rows or the graph may differ in any other way, for this reason.
    pub undetermined: Option<&'static str>,
    /// Another order of evaluation raises a runtime error.
    pub may_fail: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EvalError {
    /// The statement is wrong whatever the data.
    #[error("{kind}: {message}")]
    Invalid { kind: ErrorKind, message: String },
    #[error("{kind}: {message}")]
    Runtime { kind: ErrorKind, message: String },
    #[error("the reference evaluator does not model {0}")]
    Unsupported(String),
    #[error("the statement needs more steps or rows than the reference evaluator allows")]
    Budget,
}

/// openCypher's types of error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum ErrorKind {
    SyntaxError,
    SemanticError,
    ParameterMissing,
    TypeError,
    ArgumentError,
    ArithmeticError,
    EntityNotFound,
    ConstraintVerificationFailed,
}
