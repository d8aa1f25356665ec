//! Finds what cannot be right in a history. Every check takes time in proportion to its length.

mod cycles;
mod graph;
mod lists;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};

use gdbfuzz_language::Isolation;

use super::history::{Attempt, Fate, History, Tick};
use super::operation::Operation;

pub const LOST_UPDATES: &str = "lost-updates";
const DIRTY_READS: &str = "dirty-reads";
const FRESH_READS: &str = "fresh-reads";
const CYCLES: &str = "cycles";
const MERGES: &str = "merges";
const LINKS: &str = "links";
const SEARCHES: &str = "searches";

/// The checks of a history by their names, each with what it holds the engine to.
pub const PROMISES: [(&str, &str); 7] = [
    (
        LOST_UPDATES,
        "Every committed write is there at the end, once, with the rest of its transaction.",
    ),
    (DIRTY_READS, "Nobody sees a write of a transaction that has not committed."),
    (
        FRESH_READS,
        "A transaction sees its own writes, and those that were acknowledged before it began.",
    ),
    (
        CYCLES,
        "The transactions depend on each other in no cycle that the engine's isolation level forbids.",
    ),
    (MERGES, "Under a constraint, every MERGE of one key gets the same node."),
    (LINKS, "A relationship has both of its nodes, and is there from both."),
    (SEARCHES, "An index that is built while others write agrees with a scan."),
];

#[derive(Debug)]
pub struct Anomaly {
    pub check: &'static str,
    /// What went wrong, in words that are the same for every history. They alone tell faults apart.
    pub words: String,
    /// The places in the history of those that cannot all be right.
    pub transactions: Vec<usize>,
    /// Each is a sentence.
    pub reasons: Vec<String>,
}

/// How often each check was applied.
pub type Counts = BTreeMap<&'static str, u64>;

/// A judge stops at its first anomaly, as later ones may follow from it.
type Verdict = Result<(), Anomaly>;

struct Judge<'a> {
    history: &'a History,
    isolation: Isolation,
    /// The transaction that sent each value, and its operation.
    writers: HashMap<i64, (usize, &'a Operation)>,
    counts: Counts,
}

pub fn name(transaction: usize) -> String {
    format!("T{}", transaction + 1)
}

fn anomaly(check: &'static str, words: &str, transactions: &[usize], reason: String) -> Verdict {
    Err(Anomaly {
        check,
        words: words.into(),
        transactions: transactions.into(),
        reasons: vec![reason],
    })
}

pub fn judge(history: &History, isolation: Isolation) -> (Counts, Option<Anomaly>) {
    let mut writers = HashMap::new();
    for (at, attempt) in history.attempts.iter().enumerate() {
        writers.extend(attempt.operations().filter_map(|it| Some((it.value()?, (at, it)))));
    }
    let mut judge = Judge { history, isolation, writers, counts: Counts::new() };
    let verdict = judge
        .lists()
        .and_then(|()| judge.merges())
        .and_then(|()| judge.links())
        .and_then(|()| judge.searches());
    (judge.counts, verdict.err())
}

impl<'a> Judge<'a> {
    fn attempts(&self) -> impl Iterator<Item = (usize, &'a Attempt)> + use<'a> {
        self.history.attempts.iter().enumerate()
    }

    fn committed(&self) -> impl Iterator<Item = (usize, &'a Attempt)> + use<'a> {
        self.attempts().filter(|(_, attempt)| attempt.fate == Fate::Committed)
    }

    fn count(&mut self, check: &'static str) {
        *self.counts.entry(check).or_default() += 1;
    }

    /// Whether a value may be seen by then: by a transaction, or without one at the end.
    fn may_see(&self, reader: Option<usize>, value: i64, seen: Tick, what: &str) -> Verdict {
        let who = reader.map_or("The last read".into(), name);
        let Some(&(writer, write)) = self.writers.get(&value) else {
            let reason = format!("{who} found {value} {what}, which nobody wrote.");
            return anomaly(
                DIRTY_READS,
                "a read gives what nobody wrote",
                &Vec::from_iter(reader),
                reason,
            );
        };
        let attempt = &self.history.attempts[writer];
        if Some(writer) == reader || attempt.commit_sent() < seen {
            return Ok(());
        }
        let words = match reader {
            None => format!("{} that was never committed stays", write.noun()),
            Some(_) => format!("a transaction reads {} that is not committed", write.noun()),
        };
        let how = match attempt.fate {
            Fate::Aborted => "which never committed",
            _ => "before that was told to commit",
        };
        let reason = format!("{who} found {value} {what}. It is from {}, {how}.", name(writer));
        anomaly(DIRTY_READS, &words, &Vec::from_iter([writer].into_iter().chain(reader)), reason)
    }

    fn lost(&self, (writer, write): (usize, &Operation), others: &[usize], what: &str) -> Verdict {
        let reason = format!("{} committed, and at the end {what}.", name(writer));
        let words = format!("{} is lost after its commit", write.noun());
        anomaly(LOST_UPDATES, &words, &[&[writer], others].concat(), reason)
    }
}
