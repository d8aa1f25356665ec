//! Runs one trial at a time on an empty database, and keeps the draft so far.

use std::fmt;

use anyhow::{bail, ensure};
use gdbfuzz_campaign::departures::LastAnswer;
use gdbfuzz_case::{Case, Failure, FailureKind, Statement, Step};
use gdbfuzz_cypher::samples::SAMPLE_GRAPH;
use gdbfuzz_cypher::{Dialect, Feature};
use gdbfuzz_graph::{Parameters, Table};
use gdbfuzz_replay::Executor;
use itertools::Itertools;

const QUOTED_CHARACTERS: usize = 120;

pub struct Prober {
    executor: Executor,
    is_verbose: bool,
    pub draft: Dialect,
    /// What looks like a fault of the engine.
    pub notes: Vec<String>,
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

impl Prober {
    pub fn new(executor: Executor, is_verbose: bool, draft: Dialect) -> Prober {
        Prober { executor, is_verbose, draft, notes: Vec::new() }
    }

    pub fn run(&mut self, steps: Vec<Step>) -> anyhow::Result<Reply> {
        let mut last = LastAnswer { answer: None, echoes: self.is_verbose };
        let record = self.executor.run_with(&Case { name: "probe".into(), steps }, &mut last)?;
        ensure!(!self.executor.is_stopped(), "the probe was stopped");
        Ok(match last.answer {
            Some(Ok(table)) => Reply::Rows(table),
            Some(Err(failure)) if failure.kind == FailureKind::Internal => {
                Reply::Error(self.draft.classify(&failure.code, &failure.message))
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

    pub fn set(&mut self, feature: Feature, is_present: bool) {
        self.draft.features.retain(|other| *other != feature);
        self.draft.features.extend(is_present.then_some(feature));
    }

    /// Without this, every feature would seem to be missing.
    pub fn check_that_it_stores_a_graph(&mut self) -> anyhow::Result<()> {
        const READ: &str = "MATCH (a)-[r]->(b) RETURN r.k AS c";
        match self.ask(&[SAMPLE_GRAPH, READ])? {
            Reply::Rows(table) if table.rows == [[3.into()]] => Ok(()),
            reply => bail!("nothing can be probed, since `{SAMPLE_GRAPH}; {READ}` gives {reply}"),
        }
    }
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
