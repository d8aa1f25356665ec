//! Runs one trial at a time on an empty database, and keeps the draft so far.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::{bail, ensure};
use gdbfuzz_case::{Ability, Case, Failure, FailureKind, Side, Statement, Step};
use gdbfuzz_connectors::AnyDialect;
use gdbfuzz_cypher::samples::{SAMPLE_GRAPH, sample_setup};
use gdbfuzz_cypher::{Dialect, Feature};
use gdbfuzz_findings::text::inert;
use gdbfuzz_graph::{Parameters, Table};
use gdbfuzz_replay::{Executor, Observer};
use itertools::Itertools;

use crate::learner::constructs_in;

const QUOTED_CHARACTERS: usize = 120;

pub struct Prober<D = Dialect> {
    executor: Executor,
    is_verbose: bool,
    pub draft: D,
    /// What looks like a fault of the engine.
    pub notes: Vec<String>,
    /// The codes of errors that are known to come as a statement runs.
    pub runtime_codes: Vec<String>,
    /// The constructs of the statements that it has answered.
    accepted: BTreeSet<String>,
}

/// The engine does not give back the smallest graph.
#[derive(Debug, thiserror::Error)]
#[error("nothing can be probed, since {0}")]
pub struct Unprobed(pub(crate) String);

/// Keeps the answer to the last statement that was sent. A crash or a hang leaves none.
#[derive(Default)]
pub struct LastAnswer {
    pub answer: Option<Result<Table, Failure>>,
    /// Whether each statement is printed on standard error as it is sent.
    pub echoes: bool,
}

impl Observer for LastAnswer {
    fn sending(&mut self, statement: &Statement) {
        self.answer = None;
        if self.echoes {
            eprintln!("{}", inert(&statement.text));
        }
    }

    fn answered(&mut self, _: &Statement, _: Side, answer: Result<&Table, &Failure>) {
        self.answer = Some(answer.cloned().map_err(Failure::clone));
    }
}

/// What became of a trial's last statement, or of the first one that did not work.
pub enum Reply {
    Rows(Table),
    /// The draft has classified it.
    Error(Failure),
    /// A crash or a hang.
    Fault(&'static str),
}

pub fn step(text: &str) -> Step {
    Statement::write(text.into(), Parameters::new()).into()
}

impl<D: Clone + Into<AnyDialect>> Prober<D> {
    pub fn new(executor: Executor, is_verbose: bool, draft: D) -> Self {
        let (notes, runtime_codes, accepted) = Default::default();
        Prober { executor, is_verbose, draft, notes, runtime_codes, accepted }
    }

    /// Goes on with another executor, which starts once this one has ended.
    pub fn restarted(
        self,
        start: impl FnOnce() -> anyhow::Result<Executor>,
    ) -> anyhow::Result<Self> {
        self.executor.stop();
        Ok(Prober { executor: start()?, ..self })
    }

    /// Shuts the engine down, and gives the dialect, the notes and the constructs that it took.
    pub fn finish(self) -> (AnyDialect, Vec<String>, BTreeSet<String>) {
        self.executor.stop();
        (self.draft.into(), self.notes, self.accepted)
    }

    /// Whether a reset drops the indexes though the dialect cannot list them.
    pub fn resets_the_schema(&self) -> bool {
        !self.executor.server().needs_a_listing_of_indexes()
    }

    pub fn can(&self, ability: Ability) -> bool {
        self.executor.server().can(ability)
    }

    pub fn run(&mut self, steps: Vec<Step>) -> anyhow::Result<Reply> {
        let (mut last, case) = (
            LastAnswer { answer: None, echoes: self.is_verbose },
            Case { name: "probe".into(), steps },
        );
        let record = self.executor.run_with(&case, &mut last)?;
        ensure!(!self.executor.is_stopped(), "the probe was stopped");
        let draft = self.draft.clone().into();
        Ok(match last.answer {
            Some(Ok(table)) => {
                for statement in case.steps.iter().flat_map(Step::subjects) {
                    self.accepted.extend(constructs_in(&statement.text, &draft));
                }
                Reply::Rows(table)
            }
            Some(Err(failure)) if failure.kind == FailureKind::Internal => {
                Reply::Error(draft.classify(&failure.code, &failure.message))
            }
            Some(Err(failure)) => Reply::Error(failure),
            None => Reply::Fault(record.alarms.last().map_or("no answer", |it| it.symptom.name())),
        })
    }

    pub fn ask(&mut self, statements: &[&str]) -> anyhow::Result<Reply> {
        self.run(statements.iter().copied().map(step).collect())
    }

    pub fn note(&mut self, statement: &str, reply: &Reply) {
        let note = format!("{statement}  gives  {reply}");
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}

impl Prober {
    pub fn ask_on_the_sample(&mut self, text: &str) -> anyhow::Result<Reply> {
        self.ask(&[sample_setup(&self.draft), vec![text]].concat())
    }

    pub fn plan_on_the_sample(&mut self, text: &str) -> anyhow::Result<Option<String>> {
        let setup = sample_setup(&self.draft).into_iter().map(step).collect_vec();
        let statement = Statement::read("plan", text.into(), Parameters::new());
        Ok(self.executor.explain(&setup, &statement)?)
    }

    pub fn set(&mut self, feature: Feature, is_present: bool) {
        self.draft.features.retain(|other| *other != feature);
        self.draft.features.extend(is_present.then_some(feature));
    }

    /// Without this, every feature would seem to be missing.
    pub fn check_that_it_stores_a_graph(&mut self) -> anyhow::Result<()> {
        const READ: &str = "MATCH (a)-[r]->(b) RETURN r.k AS c";
        match self.ask_on_the_sample(READ)? {
            Reply::Rows(table) if table.rows == [[3.into()]] => Ok(()),
            reply => {
                // What it did store would make the next start ask for --wipe.
                self.run(Vec::new())?;
                bail!(Unprobed(format!("`{SAMPLE_GRAPH}; {READ}` gives {reply}")))
            }
        }
    }
}

/// The built-in dialects, the newest first. Their spellings are tried on an unknown engine.
pub fn known_dialects() -> Vec<std::sync::Arc<Dialect>> {
    gdbfuzz_connectors::built_in_dialects().iter().rev().filter_map(AnyDialect::cypher).collect()
}

impl Reply {
    pub fn is_refusal(&self) -> bool {
        matches!(self, Reply::Error(failure) if failure.kind == FailureKind::Refused)
    }

    pub fn table(&self) -> Option<&Table> {
        match self {
            Reply::Rows(table) => Some(table),
            Reply::Error(_) | Reply::Fault(_) => None,
        }
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = match self {
            Reply::Rows(table) if table.rows.is_empty() => "no rows".into(),
            Reply::Rows(table) => table.rows.iter().map(|row| row.iter().join(", ")).join("; "),
            Reply::Error(failure) => failure.to_string().split_whitespace().join(" "),
            Reply::Fault(symptom) => format!("a {symptom}"),
        };
        write!(f, "{text:.QUOTED_CHARACTERS$}")
    }
}
