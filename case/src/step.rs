use std::collections::BTreeSet;
use std::sync::Arc;

use gdbfuzz_graph::{Parameters, Row};

use crate::{
    Ability, Control, Expected, Pacing, Relation, ServerOption, Setting, Term, Tolerance,
    Transaction,
};

/// An iteration's log, a finding or a regression test.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CaseFile {
    pub header: Header,
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    /// The engine, as `-db` takes it.
    pub engine: Option<String>,
    /// The second engine of the differential oracle, as `--against` takes it.
    pub against: Option<String>,
    pub engine_options: Vec<(String, String)>,
    pub origin: Option<Origin>,
}

/// Everything that a generated iteration's bytes depend on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origin {
    pub gdbfuzz_version: String,
    pub dialect: String,
    pub seed: u64,
    pub iteration: u64,
    pub oracles: Vec<String>,
    pub focus: Vec<String>,
    pub without: Vec<String>,
    pub preset: Option<String>,
    /// The digest of the statements that the iteration may mutate.
    pub corpus: Option<String>,
}

/// Starts on an empty database without indexes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Case {
    pub name: String,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Statement(Statement),
    /// Deletes every node and relationship, and keeps the indexes and constraints.
    Clear,
    /// Deletes the data, the indexes and the constraints.
    Reset,
    /// Waits until every index and constraint is online.
    AwaitIndexes,
    Control(Control),
    /// Checks do not nest.
    Check(Box<Check>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Statement {
    pub text: String,
    pub parameters: Parameters,
    /// Whether later steps rely on what it leaves behind. It is sent again to rebuild the state.
    pub writes: bool,
    /// The name by which its check's relations refer to its rows.
    pub name: Option<String>,
    pub side: Side,
    /// A connection other than the case's first. It is opened when a statement first names it.
    pub connection: Option<String>,
    /// What it must answer. Without this, it must only run.
    pub expected: Option<Arc<Expected>>,
    /// What it stands for in an experiment's history, which works out the right answers from this.
    pub operation: Option<String>,
}

/// Where a statement goes when the case has a second engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Side {
    #[default]
    Main,
    Against,
    Both,
}

/// Statements, and what must hold between their results.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Check {
    pub oracle: String,
    /// Absent in a check that a person wrote.
    pub source: Option<Source>,
    pub steps: Vec<Step>,
    /// Rows known beforehand, by name.
    pub tables: Vec<(String, Vec<Row>)>,
    /// The check is void unless these hold.
    pub assumptions: Vec<Relation>,
    pub expectations: Vec<Relation>,
    pub tolerance: Tolerance,
    /// The check is informative if there are any of these, and each has rows.
    pub witnesses: Vec<Term>,
    /// The names of the statements whose plans the engine is asked for.
    pub explained: Vec<String>,
}

/// What a check was derived from. The reducer shrinks this and derives the statements again.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Source {
    /// Which of the oracle's rules was applied.
    pub rule: String,
    pub query: String,
    pub parameters: Parameters,
    /// The grammar's features that the check exercises, by name.
    pub features: Vec<String>,
    /// A hash of the query with its literals, parameters and names masked.
    pub shape: u64,
}

impl Statement {
    pub fn read(name: &str, text: String, parameters: Parameters) -> Statement {
        Statement { text, parameters, name: Some(name.into()), ..Statement::default() }
    }

    pub fn write(text: String, parameters: Parameters) -> Statement {
        Statement { text, parameters, writes: true, ..Statement::default() }
    }

    pub fn must_fail(&self) -> bool {
        self.expected.as_ref().is_some_and(|expected| expected.has_error())
    }
}

impl Step {
    pub(crate) fn is_experimental(&self) -> bool {
        use Control::{Clients, Effect, Heal, Replicas};
        matches!(self, Step::Control(Replicas(_) | Effect(_) | Clients(_) | Heal))
    }

    /// The statement that the step is about: itself, or the source of a check. A check without a
    /// source is about all its statements.
    pub fn subjects(&self) -> Vec<Statement> {
        match self {
            Step::Statement(statement) => vec![statement.clone()],
            Step::Check(check) => match check.source.clone() {
                Some(Source { query, parameters, .. }) => {
                    vec![Statement { text: query, parameters, ..Statement::default() }]
                }
                None => check.statements().cloned().collect(),
            },
            Step::Clear | Step::Reset | Step::AwaitIndexes | Step::Control(_) => Vec::new(),
        }
    }

    /// Whether it leaves no state behind.
    pub fn only_reads(&self) -> bool {
        match self {
            Step::Statement(statement) => !statement.writes,
            Step::Check(check) => check.only_reads(),
            Step::Control(control) => matches!(control, Control::Log(_)),
            Step::Clear | Step::Reset | Step::AwaitIndexes => false,
        }
    }

    /// The option that it sets, if that is what it does.
    pub fn option(&self) -> Option<&ServerOption> {
        match self {
            Step::Control(Control::Set(Setting::Option(option))) => Some(option),
            _ => None,
        }
    }

    /// How it begins or ends a transaction, if that is what it does.
    pub fn transaction(&self) -> Option<Transaction> {
        if let Step::Statement(statement) = self { Transaction::of(&statement.text) } else { None }
    }

    /// Whether it is, or holds, a statement of an experiment's history.
    pub fn has_operation(&self) -> bool {
        self.parts().iter().any(|it| matches!(it, Step::Statement(it) if it.operation.is_some()))
    }

    /// How the clients take turns, if it starts them.
    pub fn pacing(&self) -> Option<Pacing> {
        if let Step::Control(Control::Clients(pacing)) = self { Some(*pacing) } else { None }
    }

    pub fn departure(&self) -> Option<&str> {
        if let Step::Check(check) = self { check.departure() } else { None }
    }

    /// Whether it sets an option, or is a check that does.
    pub fn has_options(&self) -> bool {
        self.parts().iter().any(|step| step.option().is_some())
    }

    /// The steps of a check, or any other step alone.
    pub fn parts(&self) -> &[Step] {
        match self {
            Step::Check(check) => &check.steps,
            other => std::slice::from_ref(other),
        }
    }
}

impl Check {
    /// Stands in the place of an oracle in the check of a departure, whose name is the rule.
    pub const DEPARTURE: &str = "departure";

    /// The oracle to which a proper error is as good an answer as any rows.
    pub const INTEGRITY: &str = "integrity";

    /// The oracle whose checks are informative only if their statements have different plans.
    pub const PLAN: &str = "plan";

    /// The departure from the language that the check shows, if that is what it is for.
    pub fn departure(&self) -> Option<&str> {
        let source = self.source.as_ref().filter(|_| self.oracle == Check::DEPARTURE)?;
        Some(&source.rule)
    }

    /// An option does not count, as it changes no answer.
    pub fn only_reads(&self) -> bool {
        self.steps.iter().all(|step| step.only_reads() || step.option().is_some())
    }

    /// Whether its query fails, or finds nothing, without some index.
    pub fn needs_an_index(&self) -> bool {
        self.source
            .iter()
            .flat_map(|it| &it.features)
            .any(|it| ["hint", "procedure"].contains(&it.as_str()))
    }

    /// Whether it compares the whole graph, which later checks then rely on.
    pub fn reads_the_graph(&self) -> bool {
        self.assumptions.iter().chain(&self.expectations).any(Relation::is_of_graphs)
    }

    /// A guard expects nothing. It only tests that the state is what later checks assume.
    pub fn is_guard(&self) -> bool {
        self.expectations.is_empty() && self.statements().all(|each| each.expected.is_none())
    }

    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.steps.iter().filter_map(|step| match step {
            Step::Statement(statement) => Some(statement),
            _ => None,
        })
    }
}

impl From<Statement> for Step {
    fn from(statement: Statement) -> Step {
        Step::Statement(statement)
    }
}

impl From<Check> for Step {
    fn from(check: Check) -> Step {
        Step::Check(Box::new(check))
    }
}

impl From<ServerOption> for Step {
    fn from(option: ServerOption) -> Step {
        Control::Set(Setting::Option(option)).into()
    }
}

impl From<Control> for Step {
    fn from(control: Control) -> Step {
        Step::Control(control)
    }
}

impl Case {
    /// What an engine must be able to do to run it.
    pub fn needs(&self) -> BTreeSet<Ability> {
        let mut needs = BTreeSet::new();
        for step in self.steps.iter().flat_map(Step::parts) {
            match step {
                Step::Control(control) => needs.extend(control.need()),
                Step::Statement(statement) => {
                    needs.extend(statement.connection.as_ref().map(|_| Ability::Connections));
                    needs.extend(Transaction::of(&statement.text).map(|_| Ability::Transactions));
                }
                _ => {}
            }
        }
        needs
    }

    /// Whether it is a fault experiment, which is run and judged as a whole.
    pub fn is_experiment(&self) -> bool {
        self.steps.iter().any(Step::is_experimental)
    }
}
