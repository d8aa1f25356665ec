//! The evaluator's copy of a live database, for statements that a user wrote.
//!
//! Unlike an iteration, such a database is loaded once, may be large, and may hold what the
//! evaluator cannot make. So the copy moves on with each write, and can be read back from the
//! engine.

pub mod cause;
mod latitude;
pub mod words;

use std::collections::BTreeSet;

use gdbfuzz_case::{Check, Relation, Source, Statement, Step, Term, Tolerance};
use gdbfuzz_graph::{Row, Table};

use crate::evaluation::allowed_answers;
use crate::text::stable_hash;
pub use latitude::{Latitude, Ranking, Rows};

/// The most rows that a query which gdbfuzz derives may return.
pub const MOST_ROWS: usize = 10_000;
/// A graph with more nodes and relationships than this is not read back.
pub const MOST_ELEMENTS: usize = 250_000;

pub trait Model {
    /// A copy that shares the graph.
    fn fork(&self) -> Box<dyn Model>;

    /// The number of nodes and relationships, or `None` if the graph is not known.
    fn size(&self) -> Option<usize>;

    /// Takes in a step that the engine has run. The graph is lost if the evaluator cannot follow.
    fn follow(&mut self, step: &Step);

    fn lose_graph(&mut self);

    /// The queries that count the nodes and the relationships.
    fn counting(&self) -> Vec<Statement>;

    /// The queries that read the graph, in the layout that `Relation::SameGraph` compares.
    fn reading(&self) -> Vec<Statement>;

    /// The evaluator's graph, as the queries of `reading` would give it.
    fn graph_rows(&self) -> Option<Vec<Row>>;

    /// Goes on from the graph that the engine holds.
    fn adopt(&mut self, rows: &[Row]);

    /// What the protocols of the engines do to the values that they carry.
    fn tolerance(&self) -> Tolerance;

    /// Whether the statement uses values that may have changed as the graph was read back.
    fn uses_blurred_values(&self, _statement: &Statement) -> bool {
        false
    }

    fn effect(&self, statement: &Statement) -> Effect;

    fn predict(&self, statement: &Statement, rules: Rules) -> Prediction;

    /// Whether the statement stays within the dialect, whose list of lawful errors then covers it.
    fn is_in_dialect(&self, statement: &Statement) -> bool;

    /// Whether no correct engine rejects the statement.
    fn must_answer(&self, _statement: &Statement) -> bool {
        false
    }

    /// The undeclared departures without which the statement would have another answer.
    fn departures_behind(&self, _statement: &Statement) -> Vec<String> {
        Vec::new()
    }

    /// Every check that these oracles make of the statement. Only a small graph can afford them.
    fn checks(&self, statement: &Statement, oracles: &[&str]) -> Vec<Check>;

    /// Checks that only read, and are sound on any graph. A query of theirs that gives more than
    /// [`MOST_ROWS`] has been cut short.
    fn bounded_checks(&self, _statement: &Statement, _oracles: &[&str]) -> Vec<Check> {
        Vec::new()
    }

    /// Queries that mean what the statement means, each with the oracle that says so.
    fn variants(&self, _statement: &Statement) -> Vec<(&'static str, Statement)> {
        Vec::new()
    }

    /// How two right answers may differ on any graph. The databases differ under `open_keys`.
    fn latitude(&self, statement: &Statement, open_keys: &BTreeSet<String>) -> Latitude;

    /// Writes that make ever larger parts of the graph, around the values in the statement and
    /// `rows`.
    fn slices(&self, _statement: &Statement, _rows: &[Row]) -> Vec<Statement> {
        Vec::new()
    }
}

/// What a statement does to the database.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Reads,
    Writes,
    /// It calls a procedure, or is in a syntax that says nothing.
    Unknown,
    /// It makes or drops an index, a constraint or a table.
    Schema,
}

/// Which departures from the language the evaluator follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    Language,
    /// Those that the engine's makers have declared intended.
    Declared,
    /// All that the build has.
    Build,
}

pub enum Prediction {
    Answer(Box<Predicted>),
    /// The statement raises an error, in every order of evaluation if that is due.
    Error {
        why: String,
        is_due: bool,
    },
    /// The statement is wrong whatever the data.
    Invalid(String),
    /// The language allows several answers.
    Open(String),
    /// The evaluator cannot tell.
    Unknown(String),
}

pub struct Predicted {
    /// The names of the oracle and the rule that judge by this prediction.
    pub judge: [&'static str; 2],
    /// This is `None` for a write that returns nothing, to which engines answer as they like.
    pub table: Option<Table>,
    /// Where a limit cuts through ties, the table is one pick from these rows.
    pub candidates: Option<Vec<Row>>,
    pub is_ordered: bool,
    pub tolerance: Tolerance,
    /// The database after a write.
    pub after: Option<Box<dyn Model>>,
}

impl Predicted {
    /// Expects the statement, under the name `actual`, to give an answer that the language allows.
    pub fn check(&self, statement: &Statement) -> Check {
        let [oracle, rule] = self.judge;
        let mut check = Check {
            oracle: oracle.into(),
            source: Some(source(rule, statement)),
            steps: vec![Statement { name: Some("actual".into()), ..statement.clone() }.into()],
            tolerance: self.tolerance,
            ..Check::default()
        };
        let Some(table) = &self.table else { return check };
        check.tables.push(("expected".into(), table.rows.clone()));
        check.tables.extend(self.candidates.clone().map(|rows| ("candidates".into(), rows)));
        check.witnesses.push("expected".into());
        let candidates = self.candidates.as_ref().map(|_| "candidates".into());
        check.expectations =
            allowed_answers("actual".into(), "expected".into(), candidates, self.is_ordered);
        check
    }
}

/// Makes a check read the graph, and expect these rows of it.
pub fn expect_graph(check: &mut Check, reading: Vec<Statement>, rows: Vec<Row>) {
    let names = reading.iter().filter_map(|statement| statement.name.clone());
    let actual = Term::Sum(names.map(Term::Named).collect());
    check.steps.extend(reading.into_iter().map(Step::from));
    check.tables.push(("graph".into(), rows));
    check.expectations.insert(0, Relation::SameGraph(actual, "graph".into()));
}

pub fn source(rule: &str, statement: &Statement) -> Source {
    Source {
        rule: rule.into(),
        query: statement.text.clone(),
        parameters: statement.parameters.clone(),
        shape: stable_hash(&statement.text),
        ..Source::default()
    }
}

/// Whether the statement has one of these names as a word.
pub fn mentions<'a>(statement: &Statement, names: impl IntoIterator<Item = &'a String>) -> bool {
    names.into_iter().any(|name| words::has(&statement.text, name))
}
