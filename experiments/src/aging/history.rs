//! From operations to steps and back. Only those that the model can follow become steps.

use std::sync::Arc;

use gdbfuzz_case::{Control, Expected, FailureKind, Statement, Step, Transaction};
use gdbfuzz_connectors::AnyDialect;
use gdbfuzz_graph::Parameters;
use gdbfuzz_language::Scenario;

use super::model::{Model, Outcome};
use super::operation::{Keys, Operation};
use super::spelling::{self, Spelling};

/// No engine needs long to read so many elements, or to compare so many pairs of them.
const QUICK_SCAN: i64 = 50_000;
const QUICK_WRITE: i64 = 1_000_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Operation(Operation),
    Transaction(Transaction),
    /// A reopening, an option or a read of the query oracles. It changes nothing that the model holds.
    Other(Step),
}

pub struct History {
    pub spelling: Box<dyn Spelling>,
    pub model: Model,
    pub steps: Vec<Step>,
    open: Option<OpenTransaction>,
}

struct OpenTransaction {
    before: Model,
    /// Whether it changes the schema, once it has done anything.
    is_of_schema: Option<bool>,
}

impl Entry {
    /// `None` if it may change the store in a way that the model does not know.
    pub fn of(step: &Step) -> Option<Entry> {
        use Control::{CheckStore, Log, Reopen, Set};
        match step {
            Step::Statement(it) if it.connection.is_some() => None,
            Step::Statement(it) if it.operation.is_some() => {
                Operation::of(it).map(Entry::Operation)
            }
            _ if let Some(action) = step.transaction() => Some(Entry::Transaction(action)),
            Step::Statement(Statement { writes: false, .. })
            | Step::Control(CheckStore | Log(_) | Reopen | Set(_)) => {
                Some(Entry::Other(step.clone()))
            }
            _ => None,
        }
    }

    /// The waits for indexes are left out, as they follow from the rest.
    pub fn all_in(steps: &[Step]) -> Option<Vec<Entry>> {
        steps.iter().filter(|step| **step != Step::AwaitIndexes).map(Entry::of).collect()
    }

    pub fn operation(&self) -> Option<&Operation> {
        if let Entry::Operation(operation) = self { Some(operation) } else { None }
    }
}

impl History {
    pub fn new(dialect: &AnyDialect) -> History {
        let spelling = spelling::of(dialect);
        History { model: Model::new(spelling.rules()), spelling, steps: Vec::new(), open: None }
    }

    /// Leaves out the entries that have lost their meaning, such as the drop of an index that is not made.
    pub fn of(dialect: &AnyDialect, entries: &[Entry]) -> History {
        let mut history = History::new(dialect);
        for entry in entries {
            history.add(entry);
        }
        history
    }

    /// `None` unless the steps are just what their operations give.
    pub fn read(dialect: &AnyDialect, steps: &[Step]) -> Option<History> {
        Some(History::of(dialect, &Entry::all_in(steps)?)).filter(|history| history.steps == steps)
    }

    /// Whether the model can follow the setup, and then the subject if that is one of a history.
    pub fn is_sound(dialect: &AnyDialect, Scenario { setup, subject }: &Scenario) -> bool {
        History::read(dialect, setup).is_some_and(|mut history| {
            let step = Step::from(subject.clone());
            Entry::of(&step).is_some_and(|entry| history.add(&entry))
                && history.steps[setup.len()].subjects().iter().any(Statement::must_fail)
                    == subject.must_fail()
        })
    }

    /// Whether it would be wrong to reject the subject in this way.
    pub fn must_take(dialect: &AnyDialect, scenario: &Scenario, kind: FailureKind) -> bool {
        let ending = scenario.setup.iter().rev().find_map(Step::transaction);
        let changes_the_schema =
            Operation::of(&scenario.subject).is_some_and(|it| it.changes_the_schema());
        kind == FailureKind::Expected
            && !(changes_the_schema && ending == Some(Transaction::Begin))
            && History::is_sound(dialect, scenario)
    }

    /// Whether the store is so large that the statement may rightly overrun. A write may take a
    /// scan for each of its rows, as one under a constraint does on some engines.
    pub fn may_be_slow(dialect: &AnyDialect, statement: &Statement, setup: &[Step]) -> bool {
        let Some(operation) = Operation::of(statement) else { return false };
        let entries = Vec::from_iter(setup.iter().filter_map(Entry::of));
        let size = History::of(dialect, &entries).model.size() as i64;
        let rows = operation.keys().filter(|keys| keys.is_valid()).map_or(size, Keys::count);
        match operation {
            Operation::Read(_) | Operation::Maintain(_) => size > QUICK_SCAN,
            _ => rows.saturating_mul(size + rows) > QUICK_WRITE,
        }
    }

    pub fn is_in_transaction(&self) -> bool {
        self.open.is_some()
    }

    /// Says whether the entry has become a step.
    pub fn add(&mut self, entry: &Entry) -> bool {
        match entry {
            Entry::Operation(operation) => self.operate(operation).is_some(),
            Entry::Transaction(action) => self.transact(*action),
            Entry::Other(step) => {
                let fits = step.only_reads() || self.open.is_none();
                self.steps.extend(fits.then(|| step.clone()));
                fits
            }
        }
    }

    /// The statement of an operation, which is not added.
    pub fn statement(&self, operation: &Operation) -> Option<Statement> {
        Some(Statement {
            text: self.spelling.statement(operation)?,
            writes: !matches!(operation, Operation::Read(_)),
            operation: Some(serde_json::to_string(operation).ok()?),
            ..Statement::default()
        })
    }

    pub fn operate(&mut self, operation: &Operation) -> Option<Outcome> {
        if !operation.keys().is_none_or(|keys| keys.is_valid())
            || !operation.values().iter().all(|value| value.is_valid())
            || !self.fits_the_transaction(operation)
        {
            return None;
        }
        let mut statement = self.statement(operation)?;
        let outcome = self.model.apply(operation)?;
        match (&mut self.open, outcome) {
            // Engines differ in what an error does to the rest of a transaction.
            (Some(_), Outcome::Fails) => return None,
            (None, Outcome::Fails) => statement.expected = Some(Arc::new(Expected::any_error())),
            (Some(open), _) => open.is_of_schema = Some(operation.changes_the_schema()),
            (None, _) => {}
        }
        self.steps.push(statement.into());
        if matches!(operation, Operation::CreateIndex(_) | Operation::DropIndex(_))
            && self.open.is_none()
        {
            self.steps.push(Step::AwaitIndexes);
        }
        Some(outcome)
    }

    /// Only an engine with tables lets one transaction change both the schema and the data.
    fn fits_the_transaction(&self, operation: &Operation) -> bool {
        let Some(open) = &self.open else { return true };
        let is_of_schema = operation.changes_the_schema();
        !operation.is_bulk()
            && !matches!(operation, Operation::Maintain(_))
            && (!is_of_schema || self.spelling.has_schema_transactions())
            && (self.spelling.rules().declares_tables
                || open.is_of_schema.is_none_or(|it| it == is_of_schema))
    }

    fn transact(&mut self, action: Transaction) -> bool {
        let mut has_new_indexes = false;
        match (action, self.open.take()) {
            (Transaction::Begin, None) => {
                self.open = Some(OpenTransaction { before: self.model.clone(), is_of_schema: None })
            }
            (Transaction::Commit, Some(open)) => {
                has_new_indexes = open.before.indexes != self.model.indexes
            }
            (Transaction::Rollback, Some(open)) => self.model = open.before,
            (_, open) => {
                self.open = open;
                return false;
            }
        }
        self.steps.push(Statement::write(action.statement().into(), Parameters::new()).into());
        self.steps.extend(has_new_indexes.then_some(Step::AwaitIndexes));
        true
    }
}

#[cfg(test)]
mod tests {
    use gdbfuzz_cypher::Dialect;

    use super::super::operation::Table;
    use super::*;

    #[test]
    fn only_a_large_write_may_overrun_even_in_a_history_that_was_edited() {
        let dialect = Dialect::standard().into();
        let may_be_slow = |last: i64| {
            let keys = Keys { last, ..Keys::only(0) };
            let load =
                Operation::Load { table: Table::A, keys, values: Vec::new(), is_bulk: false };
            let edit = Statement::write("CREATE (:Other)".into(), Parameters::new());
            let statement = History::new(&dialect).statement(&load).unwrap();
            History::may_be_slow(&dialect, &statement, &[edit.into()])
        };
        assert!(may_be_slow(5000) && !may_be_slow(50));
    }
}
