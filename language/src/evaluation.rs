//! What the reference evaluators of all languages take and give.

use gdbfuzz_case::{Relation, Term, Tolerance};
use gdbfuzz_graph::Row;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// A step is about one expression evaluated, one element tried or one list item made.
    pub steps: u64,
    /// The most rows between two clauses.
    pub rows: usize,
    /// Makes every choice that the language leaves open from this seed, as an engine might.
    pub choices: Option<u64>,
}

impl Options {
    /// The budget of a generated query on a small graph.
    pub const THRIFTY: Options = Options { steps: 30_000, rows: 600, choices: None };
    /// The budget of a query or a graph that is meant to be large.
    pub const GENEROUS: Options = Options { steps: 600_000, rows: 10_000, choices: None };
}

impl Default for Options {
    fn default() -> Options {
        Options { steps: 1_000_000, rows: 10_000, choices: None }
    }
}

/// How the other right answers may differ from the one that an evaluator gave.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Openness {
    pub tolerance: Tolerance,
    /// A final sort fixes the order of the rows.
    pub ordered: bool,
    /// A final limit cut through ties, so any `table.rows.len()` of these rows may come.
    pub uncut: Option<Vec<Row>>,
    /// The rows or the graph may differ in any other way, for this reason.
    pub undetermined: Option<&'static str>,
    /// Another order of evaluation raises a runtime error.
    pub may_fail: bool,
}

impl Openness {
    /// The reason where nothing is open but what the engine's own functions give. The evaluator has made
    /// those values up.
    pub const STAND_IN: &str = "the evaluator does not know what a function of the engine gives";
    /// The reason where nothing is open but which of the nearest elements a search finds.
    pub const APPROXIMATE: &str = "a search for vectors is approximate";
}

/// What holds of every right answer. With `candidates`, the expected rows are one pick from them.
pub fn allowed_answers(
    actual: Term,
    expected: Term,
    candidates: Option<Term>,
    is_ordered: bool,
) -> Vec<Relation> {
    let count = |term: &Term| Term::Count(Box::new(term.clone()));
    match candidates {
        Some(candidates) => {
            vec![
                Relation::Equal(count(&actual), count(&expected)),
                Relation::Within(actual, candidates),
            ]
        }
        None if is_ordered => vec![Relation::Sequence(actual, expected)],
        None => vec![Relation::Equal(actual, expected)],
    }
}
