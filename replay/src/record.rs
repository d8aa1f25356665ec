//! What came back when a case ran.

use std::collections::BTreeMap;

use gdbfuzz_case::{Failure, Side, Statement, Void};

use crate::Symptom;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    /// One for each top-level step, in order. A run that ended early has fewer than the case.
    pub outcomes: Vec<Outcome>,
    /// They are in the order of their steps.
    pub alarms: Vec<Alarm>,
    /// How many of the case's statements were sent, without retries and rebuilds.
    pub statements: u64,
    pub restarts: u64,
    /// Empty unless the case is a fault experiment.
    pub course: Course,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// A step that is no check ran, or a guard held.
    Done,
    Passed {
        informative: bool,
    },
    /// A check was judged and did not hold. It has an alarm.
    Failed {
        informative: bool,
    },
    /// A statement gave an internal error, a crash or a hang. It has an alarm.
    Broke,
    /// A statement was refused or had an expected error.
    Rejected {
        statement: String,
        failure: Failure,
    },
    /// Every result arrived, but the check could not be judged.
    Void(Void),
    /// The caller left the check out, or its query had already hung in this run.
    Skipped,
    /// An earlier failure left the database in a state that this step cannot rely on.
    StateUnknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Alarm {
    /// The index of the top-level step.
    pub step: usize,
    /// The statement in flight. A mismatch has none, nor has a fault in a Clear, a Reset or a
    /// wait, or one that is known only from the server's log.
    pub statement: Option<Statement>,
    /// The engine that failed: `Main` or `Against`. A mismatch is always `Main`.
    pub side: Side,
    pub symptom: Symptom,
}

impl Record {
    pub fn alarms_of(&self, step: usize) -> &[Alarm] {
        let before = |step| self.alarms.partition_point(|alarm| alarm.step < step);
        &self.alarms[before(step)..before(step + 1)]
    }

    /// How many checks were judged.
    pub fn checks(&self) -> usize {
        let is_judged =
            |outcome: &&Outcome| matches!(outcome, Outcome::Passed { .. } | Outcome::Failed { .. });
        self.outcomes.iter().filter(is_judged).count()
    }
}

/// What the run with effects did, and how much of it was judged.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Course {
    pub transactions: u64,
    /// The transactions that the engine turned away because of others.
    pub conflicts: u64,
    /// The most nodes and relationships that the store held.
    pub elements: u64,
    pub effects: u64,
    pub kills: u64,
    /// The kills that landed on a write or an index build.
    pub kills_in_flight: u64,
    /// How often each health check was applied.
    pub checks: BTreeMap<&'static str, u64>,
}

impl Course {
    pub fn add(&mut self, other: &Course) {
        self.transactions += other.transactions;
        self.conflicts += other.conflicts;
        self.elements = self.elements.max(other.elements);
        self.effects += other.effects;
        self.kills += other.kills;
        self.kills_in_flight += other.kills_in_flight;
        for (name, count) in &other.checks {
            *self.checks.entry(name).or_default() += count;
        }
    }
}

/// An engine went away and could not be brought back.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Lost {
    pub cause: String,
    /// The statement that was in flight, if any.
    pub statement: Option<String>,
    /// The run up to that step.
    pub record: Record,
}
