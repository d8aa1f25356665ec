//! The counts of a run. docs/cli.md defines each term.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use gdbfuzz_case::{Check, Failure, Step};
use gdbfuzz_replay::Outcome;
use itertools::Itertools;

use crate::evidence::check_of;

/// Past this many, shapes are forgotten and may count again, so that memory stays bounded.
const SHAPES_REMEMBERED: usize = 900_000;
const REJECTION_KINDS: usize = 1_000;

#[derive(Default)]
pub struct Tally {
    pub iterations: u64,
    pub restarts: u64,
    pub total: Counts,
    pub oracles: BTreeMap<String, OracleCounts>,
    pub features: BTreeMap<String, FeatureCounts>,
    /// By the gist of the engine's message.
    rejections: HashMap<String, Rejection>,
}

#[derive(Default)]
pub struct Counts {
    pub statements: u64,
    pub shapes: u64,
    pub rejected: u64,
    pub checks: u64,
    pub informative: u64,
    /// Checks that were sent and could not be judged.
    pub void: u64,
    /// Checks that were left out, as they could only hit a fault already found.
    pub skipped: u64,
    /// Checks that were not sent, as an earlier failure left the database in an unknown state.
    pub unreached: u64,
    pub failures: u64,
    pub findings: u64,
    fates: HashMap<u64, Fate>,
}

#[derive(Default)]
pub struct OracleCounts {
    pub counts: Counts,
    pub iterations: u64,
    /// Spent waiting for the engine and judging.
    pub time: Duration,
}

#[derive(Clone, Copy, Default)]
pub struct FeatureCounts {
    pub checks: u64,
    pub informative: u64,
}

pub struct Rejection {
    pub count: u64,
    /// The shortest statement that met it, and the engine's words.
    pub statement: String,
    pub failure: Failure,
}

/// What the step in hand has cost so far.
pub struct Meter {
    began: Instant,
    pub statements: u64,
}

impl Default for Meter {
    fn default() -> Meter {
        Meter { began: Instant::now(), statements: 0 }
    }
}

/// The best that has come of a shape.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Rejected,
    Accepted,
}

impl Tally {
    /// Counts a step that has ended, and sets the meter going for the next.
    pub fn add(&mut self, step: &Step, outcome: &Outcome, failures: usize, meter: &mut Meter) {
        let Meter { began, statements } = std::mem::take(meter);
        self.total.statements += statements;
        self.total.failures += failures as u64;
        if let Outcome::Rejected { statement, failure } = outcome {
            self.add_rejection(statement, failure);
        }
        let Some(check) = counted_check(step) else { return };
        self.total.add(check, outcome);
        let oracle = self.oracle(check);
        oracle.counts.add(check, outcome);
        oracle.counts.failures += failures as u64;
        oracle.counts.statements += statements;
        oracle.time += began.elapsed();
        if let Outcome::Passed { informative } | Outcome::Failed { informative } = outcome {
            for name in check.source.iter().flat_map(|source| &source.features) {
                let feature = self.features.entry(name.clone()).or_default();
                feature.checks += 1;
                feature.informative += u64::from(*informative);
            }
        }
    }

    pub fn add_iteration<'a>(&mut self, oracles: impl IntoIterator<Item = &'a str>, restarts: u64) {
        self.iterations += 1;
        self.restarts += restarts;
        for name in oracles {
            self.oracles.get_mut(name).into_iter().for_each(|oracle| oracle.iterations += 1);
        }
    }

    /// `step` is where it first showed.
    pub fn add_finding(&mut self, step: &Step) {
        self.total.findings += 1;
        if let Some(check) = counted_check(step) {
            self.oracle(check).counts.findings += 1;
        }
    }

    pub fn commonest_rejections(&self) -> impl Iterator<Item = &Rejection> {
        let order = |each: &&Rejection| (std::cmp::Reverse(each.count), each.statement.clone());
        self.rejections.values().sorted_by_cached_key(order)
    }

    fn oracle(&mut self, check: &Check) -> &mut OracleCounts {
        self.oracles.entry(check.oracle.clone()).or_default()
    }

    fn add_rejection(&mut self, statement: &str, failure: &Failure) {
        let kind = gist(&failure.to_string());
        let example =
            |count| Rejection { count, statement: statement.into(), failure: failure.clone() };
        if let Some(known) = self.rejections.get_mut(&kind) {
            known.count += 1;
            if statement.len() < known.statement.len() {
                *known = example(known.count);
            }
        } else if self.rejections.len() < REJECTION_KINDS {
            self.rejections.insert(kind, example(1));
        }
    }
}

fn counted_check(step: &Step) -> Option<&Check> {
    check_of(step).filter(|check| !check.is_guard())
}

impl Counts {
    fn add(&mut self, check: &Check, outcome: &Outcome) {
        match outcome {
            Outcome::Passed { informative } | Outcome::Failed { informative } => {
                self.checks += 1;
                self.informative += u64::from(*informative);
            }
            Outcome::Rejected { .. } | Outcome::Void(_) => self.void += 1,
            Outcome::Skipped => self.skipped += 1,
            Outcome::StateUnknown => self.unreached += 1,
            Outcome::Done | Outcome::Broke => {}
        }
        let fate = match outcome {
            Outcome::Skipped | Outcome::StateUnknown => return,
            Outcome::Rejected { .. } => Fate::Rejected,
            _ => Fate::Accepted,
        };
        if let Some(source) = &check.source {
            self.add_shape(source.shape, fate);
        }
    }

    fn add_shape(&mut self, shape: u64, fate: Fate) {
        if self.fates.len() >= SHAPES_REMEMBERED {
            self.fates.clear();
        }
        let before = self.fates.get(&shape).copied();
        let now = before.map_or(fate, |before| before.max(fate));
        self.fates.insert(shape, now);
        self.shapes += u64::from(before.is_none());
        self.rejected += u64::from(now == Fate::Rejected);
        self.rejected -= u64::from(before == Some(Fate::Rejected));
    }

    /// The share of shapes that were not rejected.
    pub fn acceptance(&self) -> Option<f64> {
        (self.shapes > 0).then(|| 1.0 - self.rejected as f64 / self.shapes as f64)
    }
}

/// The first words of a message, without what varies: numbers, quoted text and bracketed text.
pub fn gist(message: &str) -> String {
    let line = message.lines().next().unwrap_or_default();
    let unquoted = line.split(['\'', '"', '`']).step_by(2).join(" ");
    let start = unquoted.split(['(', '[', '{']).next().unwrap_or_default();
    let is_plain = |word: &&str| !word.contains(|each: char| each.is_ascii_digit());
    start.split_whitespace().filter(is_plain).take(12).join(" ")
}
