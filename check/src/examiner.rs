//! What is known while a user's statements run: the evaluator's copy of the database, the history
//! that made it, and the verdicts so far.

use std::collections::BTreeSet;
use std::sync::Arc;

use gdbfuzz_case::{Case, Check, Expected, Side, Statement, Step, Tolerance};
use gdbfuzz_findings::run::Judgement;
use gdbfuzz_language::Language;
use gdbfuzz_language::live::{Model, Prediction, Rules};

use crate::engines::{Engines, Reply};
use crate::subject::{Snapshot, Subject};

/// A graph with more nodes and relationships than this cannot afford every check.
pub const SMALL_GRAPH: usize = 300;
/// The evaluator copies its graph at each write, which is too slow for a larger one.
pub const MOST_ELEMENTS_FOLLOWED: usize = 5_000;
/// How many elements may be read back before any write has earned more.
const FIRST_CREDIT: usize = 20_000;

pub const RELOAD_FAILED: &str = "the statements before it did not work a second time";

/// What may be done to the database.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    ReadOnly,
    /// Only the user's statements change it.
    LoadedOnce,
    /// Checks may change it, as it can be loaded again.
    Free,
}

/// The writes since the graph was last read.
pub struct Batch {
    /// Each comes with the evaluator's check of it, if it has one.
    pub writes: Vec<(Subject, Option<Check>)>,
    /// How many elements may still be read back.
    pub credit: usize,
}

impl Default for Batch {
    fn default() -> Batch {
        Batch { writes: Vec::new(), credit: FIRST_CREDIT }
    }
}

pub struct Examiner<'a> {
    pub engines: Engines<'a>,
    pub(super) language: &'a dyn Language,
    pub(super) oracles: &'a [&'static str],
    pub(super) access: Access,
    /// Whether an answer that the evaluator has judged gets the checks of the other oracles too.
    pub is_thorough: bool,
    pub(super) model: Box<dyn Model>,
    /// Whether the engine may hold another graph than the model, until it is read back.
    pub(super) is_stale: bool,
    /// Whether the evaluator made the graph itself, so that the history gives it again.
    pub(super) is_followed: bool,
    /// Whether a check has changed the database, and it could not be loaded again.
    pub(super) has_reload_failed: bool,
    /// The number of nodes and relationships when they were last counted.
    pub(super) size: usize,
    pub(super) is_in_transaction: bool,
    /// The steps that made the database.
    pub history: Vec<Step>,
    pub(super) batch: Batch,
    /// The properties that the two engines lawfully hold other values in.
    pub(super) open_keys: BTreeSet<String>,
    /// The statements since which the two engines have held different graphs.
    pub(super) divergence: Option<String>,
    /// The statements that have their verdict, in order.
    pub done: Vec<Subject>,
}

impl<'a> Examiner<'a> {
    /// Begins on an empty database, unless that may only be read.
    pub fn begin(
        engines: Engines<'a>,
        language: &'a dyn Language,
        oracles: &'a [&'static str],
        access: Access,
    ) -> anyhow::Result<Examiner<'a>> {
        engines.tally.restarts += engines.executor.run(&Case::default())?.restarts;
        Ok(Examiner {
            engines,
            language,
            oracles,
            access,
            is_thorough: true,
            model: language.model(),
            is_stale: access == Access::ReadOnly,
            is_followed: access != Access::ReadOnly,
            has_reload_failed: false,
            size: 0,
            is_in_transaction: false,
            history: Vec::new(),
            batch: Batch::default(),
            open_keys: BTreeSet::new(),
            divergence: None,
            done: Vec::new(),
        })
    }

    pub(super) fn note_step(&mut self, step: &Step) {
        self.model.follow(step);
        self.history.push(step.clone());
        if *step == Step::Reset {
            (self.is_stale, self.is_followed, self.size) = (false, true, 0);
            (self.open_keys, self.divergence) = Default::default();
        }
    }

    pub(super) fn predict(&self, statement: &Statement, rules: Rules) -> Prediction {
        match self.is_stale {
            true => Prediction::Unknown("the reference evaluator does not have the graph".into()),
            false => self.model.predict(statement, rules),
        }
    }

    /// What the statement's text and the protocols allow two right answers to differ by.
    pub(super) fn tolerance_for(&self, statement: &Statement) -> Tolerance {
        self.model.latitude(statement, &self.open_keys).tolerance.or(self.model.tolerance())
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        Snapshot {
            steps: self.history.len(),
            model: self.model.fork(),
            is_followed: self.is_followed,
        }
    }

    /// A write that failed stays in the history, as it may have left something behind.
    pub(super) fn record_write(&mut self, sent: Statement, reply: &Reply) {
        if reply.is_done() {
            return self.history.push(sent.into());
        }
        for (answer, side) in reply.answers.iter().zip([Side::Main, Side::Against]) {
            let Some(answer) = answer else { continue };
            let expected = answer.is_err().then(|| Arc::new(Expected::any_error()));
            self.history.push(Statement { side, expected, ..sent.clone() }.into());
        }
    }

    pub(super) fn finish(&mut self, mut subject: Subject) {
        if !matches!(subject.judgement(), Judgement::Wrong | Judgement::Differs) {
            subject.snapshot = None;
        }
        self.done.push(subject);
    }
}
