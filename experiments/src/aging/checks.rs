//! What must hold between two steps of a history.

use std::sync::Arc;

use gdbfuzz_case::{Answer, Check, Comparison, Expected, Relation, Statement, Step};
use gdbfuzz_connectors::AnyDialect;
use gdbfuzz_graph::{Parameters, Table as Rows};
use gdbfuzz_language::{Judges, Language, Scenario};

use super::history::History;
use super::model::Outcome;
use super::operation::{Column, Operation, Read, Table};

const READ_BACK: &str = "read-back";
const LOOKUPS: &str = "lookups";
const DIRECTIONS: &str = "directions";
const COUNTS: &str = "counts";
const FAILED_WRITES: &str = "failed-writes";

/// The checks of a history by their names, each with what it holds the engine to.
pub const PROMISES: [(&str, &str); 6] = [
    (READ_BACK, "A scan gives what the committed writes left."),
    (LOOKUPS, "A search by a key or a value finds what a scan would, with or without an index."),
    (DIRECTIONS, "Every relationship is there from both of its ends."),
    (COUNTS, "A count from the engine's statistics is that of a scan."),
    (FAILED_WRITES, "A write that breaks a constraint or divides by zero fails."),
    ("consistency", "The engine's own checker finds nothing wrong with the store."),
];

/// More rows than this are compared by their digest, so that no case lists them.
const MOST_ROWS_LISTED: usize = 24;
/// A stand-in has so many nodes of each label.
const NODES_IN_STAND_IN: usize = 6;
/// These oracles only split or move a filter, which is as quick as the query on a store of any size.
const QUERY_ORACLES: [&str; 2] = ["partition", "norec"];

impl History {
    /// `None` if the engine cannot be asked this here.
    pub(super) fn check(&mut self, read: Read) -> Option<Check> {
        let oracle = match read {
            Read { from: Some(_), .. } => DIRECTIONS,
            Read { columns: None, keys: None, filter: None, .. } => COUNTS,
            Read { filter: Some(_), .. } | Read { keys: Some(_), scans: false, .. } => LOOKUPS,
            _ => READ_BACK,
        };
        self.operate(&Operation::Read(read.clone()))?;
        let Some(Step::Statement(mut statement)) = self.steps.pop() else { return None };
        let (rows, mut check) =
            (self.model.answer(&read), Check { oracle: oracle.into(), ..Check::default() });
        if rows.len() <= MOST_ROWS_LISTED {
            statement.name = Some("actual".into());
            check.tables = vec![("expected".into(), rows)];
            check.expectations = vec![Relation::Equal("actual".into(), "expected".into())];
        } else {
            let (count, table) = (rows.len(), Rows { columns: Vec::new(), rows });
            let answers =
                vec![Answer::Hash { count, digest: Comparison::default().digest(&table) }];
            statement.expected = Some(Arc::new(Expected { answers, ..Expected::default() }));
        }
        Some(Check { steps: vec![statement.into()], ..check })
    }

    /// A small graph with values like those of the store, in statements that the evaluator can follow.
    pub(super) fn stand_in(&self) -> Vec<Step> {
        let mut texts = Vec::new();
        for table in [Table::A, Table::B] {
            let Some(columns) = self.model.columns(table) else { continue };
            texts.extend(
                self.spelling.statement(&Operation::Declare { table, columns: columns.clone() }),
            );
            let nodes = self.model.elements(table);
            for node in nodes.iter().step_by(nodes.len().div_ceil(NODES_IN_STAND_IN).max(1)) {
                let values =
                    [&Column::Key].into_iter().chain(&columns).map(|it| (*it, node.value(*it)));
                let values = Vec::from_iter(values.filter(|(_, value)| !value.is_null()));
                texts.push(self.spelling.literal_node(table, &values));
            }
        }
        texts.into_iter().map(|text| Statement::write(text, Parameters::new()).into()).collect()
    }

    /// The query oracles' checks of a read. They rest on no rows, so they are derived on the stand-in.
    pub(super) fn query_checks(
        &self,
        subject: Statement,
        judges: &Judges,
        language: &dyn Language,
    ) -> Vec<Check> {
        let mut checks = language.derive(&Scenario { setup: self.stand_in(), subject }, judges);
        checks.retain(|it| {
            QUERY_ORACLES.contains(&&*it.oracle) && it.tables.is_empty() && it.only_reads()
        });
        checks
    }
}

/// The checks of a scenario whose setup is a history.
pub fn checks_of(
    Scenario { setup, subject }: &Scenario,
    judges: &Judges,
    dialect: &AnyDialect,
    language: &dyn Language,
) -> Option<Vec<Check>> {
    let mut history = History::read(dialect, setup)?;
    match (Operation::of(subject), judges) {
        (None, Judges::Rule { .. }) => {
            Some(history.query_checks(subject.clone(), judges, language))
        }
        (Some(Operation::Read(read)), Judges::Answers | Judges::Evaluator) => {
            Some(vec![history.check(read)?])
        }
        (Some(write), Judges::Evaluator) if history.operate(&write)? == Outcome::Fails => {
            let steps = vec![history.steps.pop()?];
            Some(vec![Check { oracle: FAILED_WRITES.into(), steps, ..Check::default() }])
        }
        _ => None,
    }
}

/// A wrong query may have no need of the history. It is then an ordinary finding.
pub fn stand_in(Scenario { setup, subject }: &Scenario, dialect: &AnyDialect) -> Option<Scenario> {
    let is_plain_read = subject.operation.is_none() && !subject.writes && !subject.text.is_empty();
    let history = is_plain_read.then(|| History::read(dialect, setup))??;
    Some(Scenario { setup: history.stand_in(), subject: subject.clone() })
}
