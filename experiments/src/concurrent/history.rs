//! What each client sent and saw. Nothing in it is judged until the run is over.

use std::ops::Range;
use std::time::Duration;

use gdbfuzz_case::Failure;
use gdbfuzz_graph::{Row, Value};

use super::operation::Operation;

/// The order of events as gdbfuzz saw them. A statement ran after it was sent, and before its answer.
pub type Tick = u64;

/// Reads, each with its rows.
pub type Answers = Vec<(Operation, Vec<Row>)>;

#[derive(Default)]
pub struct History {
    /// In the order of the script's transactions.
    pub attempts: Vec<Attempt>,
    /// What the store held at the end.
    pub finals: Answers,
}

#[derive(Clone, Default)]
pub struct Attempt {
    pub fate: Fate,
    /// Those of its statements that were sent, in order.
    pub exchanges: Vec<Exchange>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fate {
    /// It was rolled back, turned away, or cut off before its commit was sent.
    #[default]
    Aborted,
    Committed,
    /// Its commit got no clear answer, so it may or may not have taken effect.
    InDoubt,
}

#[derive(Clone)]
pub struct Exchange {
    /// `None` if it begins or ends the transaction.
    pub operation: Option<Operation>,
    pub sent: Tick,
    pub answered: Tick,
    /// When it was in flight, since the clients began.
    pub time: Range<Duration>,
    pub answer: Result<Vec<Row>, Failure>,
}

impl Attempt {
    pub fn began(&self) -> Tick {
        self.exchanges.first().map_or(Tick::MAX, |it| it.sent)
    }

    /// Nothing of it may be seen before this.
    pub fn commit_sent(&self) -> Tick {
        self.exchanges.last().filter(|_| self.fate != Fate::Aborted).map_or(Tick::MAX, |it| it.sent)
    }

    /// All of it must be seen by a transaction that begins after this.
    pub fn acknowledged(&self) -> Tick {
        self.exchanges
            .last()
            .filter(|_| self.fate == Fate::Committed)
            .map_or(Tick::MAX, |it| it.answered)
    }

    pub fn overlaps(&self, other: &Attempt) -> bool {
        other.began() < self.acknowledged() && self.began() < other.acknowledged()
    }

    /// The operations that were sent, whatever their answers.
    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.exchanges.iter().filter_map(|it| it.operation.as_ref())
    }

    /// The operations that were answered, each with its rows and its exchange.
    pub fn answers(&self) -> impl Iterator<Item = (&Operation, &[Row], &Exchange)> {
        self.exchanges
            .iter()
            .filter_map(|it| Some((it.operation.as_ref()?, &it.answer.as_ref().ok()?[..], it)))
    }
}

impl History {
    pub fn final_rows(&self, operation: &Operation) -> Option<&[Row]> {
        self.finals.iter().find(|(own, _)| own == operation).map(|(_, rows)| &rows[..])
    }
}

pub fn integer(value: &Value) -> Option<i64> {
    if let Value::Integer(integer) = value { Some(*integer) } else { None }
}
