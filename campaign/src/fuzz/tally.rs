//! The counts of a run. docs/first-run.md defines each term.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::time::{Duration, Instant};

use gdbfuzz_case::{Check, Failure, FailureKind, Step};
use gdbfuzz_findings::run::FeatureCounts;
use gdbfuzz_findings::text::clip;
use gdbfuzz_language::Language;
use gdbfuzz_replay::Outcome;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::evidence::check_of;

/// Past this many, shapes are forgotten and may count again, so that memory stays bounded.
const SHAPES_REMEMBERED: usize = 7_000;
const REJECTION_KINDS: usize = 200;
const REASON_KINDS: usize = 20;

#[derive(Default, Serialize, Deserialize)]
pub struct Tally {
    pub iterations: u64,
    pub restarts: u64,
    pub total: Counts,
    pub oracles: BTreeMap<String, OracleCounts>,
    pub features: BTreeMap<String, FeatureCounts>,
    /// The functions that a judged check has called.
    #[serde(default)]
    pub functions: BTreeSet<String>,
    /// By the kind of the engine's message.
    rejections: HashMap<String, Rejection>,
    /// The shapes of this iteration whose functions are counted.
    #[serde(skip)]
    parsed: HashSet<u64>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Counts {
    pub statements: u64,
    pub shapes: u64,
    #[serde(default)]
    pub plans: u64,
    pub rejected: u64,
    pub checks: u64,
    pub informative: u64,
    /// Checks that were sent and could not be judged.
    pub void: u64,
    /// The void checks of which the engine rejected a statement.
    pub refused: u64,
    /// Checks that ended in a crash, a hang or an internal error.
    pub broken: u64,
    /// Checks that were left out, as they could only hit a fault already found.
    pub skipped: u64,
    /// Checks that were not sent, as an earlier failure left the database in an unknown state.
    pub unreached: u64,
    pub failures: u64,
    pub findings: u64,
    /// Why checks were not judged, by the kind of reason.
    pub reasons: BTreeMap<String, Reason>,
    #[serde(skip)]
    receptions: HashMap<u64, Reception>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct OracleCounts {
    pub counts: Counts,
    pub iterations: u64,
    /// The time that was spent waiting for the engine and judging.
    pub time: Duration,
}

#[derive(Serialize, Deserialize)]
pub struct Reason {
    pub count: u64,
    pub example: String,
}

#[derive(Serialize, Deserialize)]
pub struct Rejection {
    pub count: u64,
    /// The shortest statement that met it, and the engine's words.
    pub statement: String,
    pub failure: Failure,
}

/// What the step in hand has cost so far.
pub struct Meter {
    pub began: Instant,
    pub statements: u64,
    /// Those that are new.
    pub plans: u64,
    /// What last left the database in an unknown state.
    spoiled_by: Option<String>,
}

impl Default for Meter {
    fn default() -> Meter {
        Meter { began: Instant::now(), statements: 0, plans: 0, spoiled_by: None }
    }
}

/// The best that has come of a shape.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reception {
    Rejected,
    Accepted,
}

impl Tally {
    /// Counts a step that has ended, and sets the meter going for the next.
    pub fn add(&mut self, step: &Step, outcome: &Outcome, failures: usize, meter: &mut Meter) {
        let Meter { began, statements, plans, spoiled_by } = std::mem::take(meter);
        let outcome = judged(step, outcome);
        let reason = reason(outcome, spoiled_by.as_deref());
        let may_spoil_state =
            !step.only_reads() || counted_check(step).is_none_or(Check::reads_the_graph);
        meter.spoiled_by = match (outcome, &reason) {
            (Outcome::Failed { .. } | Outcome::Void(_), _) if may_spoil_state => {
                Some("a write left a wrong graph".into())
            }
            (Outcome::Rejected { .. } | Outcome::Broke, Some(reason)) if may_spoil_state => {
                Some(format!("a write failed: {reason}"))
            }
            _ => spoiled_by,
        };
        self.total.statements += statements;
        self.total.plans += plans;
        self.total.failures += failures as u64;
        if let Outcome::Rejected { statement, failure } = outcome {
            self.add_rejection(statement, failure);
        }
        let Some(check) = counted_check(step) else { return };
        self.total.add(check, outcome, reason.as_deref());
        let oracle = self.oracle(check);
        oracle.counts.add(check, outcome, reason.as_deref());
        oracle.counts.failures += failures as u64;
        oracle.counts.statements += statements;
        oracle.counts.plans += plans;
        oracle.time += began.elapsed();
        if let Outcome::Passed { informative } | Outcome::Failed { informative } = outcome {
            for name in check.source.iter().flat_map(|source| &source.features) {
                let feature = self.features.entry(name.clone()).or_default();
                feature.checks += 1;
                feature.informative += u64::from(*informative);
            }
        }
    }

    /// Learns the shape of a step that an earlier process has counted.
    pub fn learn_shape(&mut self, step: &Step, outcome: &Outcome) {
        let outcome = judged(step, outcome);
        let Some(check) = counted_check(step) else { return };
        self.total.remember(check, outcome);
        self.oracle(check).counts.remember(check, outcome);
    }

    pub fn add_calls(&mut self, step: &Step, outcome: &Outcome, language: &dyn Language) {
        if let (Some(check), Outcome::Passed { .. } | Outcome::Failed { .. } | Outcome::Broke) =
            (counted_check(step), outcome)
            && let Some(source) = &check.source
            && self.parsed.insert(source.shape)
        {
            self.functions.extend(language.functions_called(&source.query));
        }
    }

    pub fn add_iteration_of(&mut self, oracle: &str) {
        self.parsed.clear();
        if let Some(oracle) = self.oracles.get_mut(oracle) {
            oracle.iterations += 1;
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
        let kind = kind_of(&failure.to_string());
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

/// A proper error passes a check of integrity.
fn judged<'a>(step: &Step, outcome: &'a Outcome) -> &'a Outcome {
    match (counted_check(step), outcome) {
        (Some(check), Outcome::Rejected { failure, .. })
            if check.oracle == Check::INTEGRITY && failure.kind != FailureKind::Limit =>
        {
            &Outcome::Passed { informative: true }
        }
        _ => outcome,
    }
}

/// Why a step was not judged.
fn reason(outcome: &Outcome, spoiled_by: Option<&str>) -> Option<String> {
    match outcome {
        Outcome::Rejected { failure, .. } => Some(clip(&failure.to_string(), 200)),
        Outcome::Void(void) => Some(void.to_string()),
        Outcome::Broke => Some("a statement crashed, hung or gave an internal error".into()),
        Outcome::StateUnknown => Some(format!(
            "not sent after {}",
            spoiled_by.unwrap_or("a restart that lost the state")
        )),
        Outcome::Done | Outcome::Passed { .. } | Outcome::Failed { .. } | Outcome::Skipped => None,
    }
}

fn counted_check(step: &Step) -> Option<&Check> {
    check_of(step).filter(|check| !check.is_guard())
}

impl Counts {
    fn add(&mut self, check: &Check, outcome: &Outcome, reason: Option<&str>) {
        match outcome {
            Outcome::Passed { informative } | Outcome::Failed { informative } => {
                self.checks += 1;
                self.informative += u64::from(*informative);
            }
            Outcome::Rejected { .. } => {
                self.void += 1;
                self.refused += 1;
            }
            Outcome::Void(_) => self.void += 1,
            Outcome::Skipped => self.skipped += 1,
            Outcome::StateUnknown => self.unreached += 1,
            Outcome::Broke => self.broken += 1,
            Outcome::Done => {}
        }
        if let Some(reason) = reason {
            self.add_reason(reason);
        }
        if let Some((before, now)) = self.remember(check, outcome) {
            self.shapes += u64::from(before.is_none());
            self.rejected += u64::from(now == Reception::Rejected);
            self.rejected =
                self.rejected.saturating_sub((before == Some(Reception::Rejected)).into());
        }
    }

    /// A new kind takes the place of the rarest, so that one which comes late can still lead.
    fn add_reason(&mut self, reason: &str) {
        let kind = kind_of(reason);
        if !self.reasons.contains_key(&kind) && self.reasons.len() >= REASON_KINDS {
            let rarest = self.reasons.iter().min_by_key(|(_, reason)| reason.count);
            rarest.map(|(kind, _)| kind.clone()).and_then(|kind| self.reasons.remove(&kind));
        }
        self.reasons
            .entry(kind)
            .or_insert_with(|| Reason { count: 0, example: reason.into() })
            .count += 1;
    }

    /// The reception of the check's shape before this outcome, and after it.
    fn remember(
        &mut self,
        check: &Check,
        outcome: &Outcome,
    ) -> Option<(Option<Reception>, Reception)> {
        let reception = match outcome {
            Outcome::Skipped | Outcome::StateUnknown => return None,
            Outcome::Rejected { .. } => Reception::Rejected,
            _ => Reception::Accepted,
        };
        let shape = check.source.as_ref()?.shape;
        if self.receptions.len() >= SHAPES_REMEMBERED {
            self.receptions.clear();
        }
        let before = self.receptions.get(&shape).copied();
        let now = before.map_or(reception, |before| before.max(reception));
        self.receptions.insert(shape, now);
        Some((before, now))
    }

    /// The share of shapes that were not rejected.
    pub fn acceptance(&self) -> Option<f64> {
        (self.shapes > 0).then(|| 1.0 - self.rejected as f64 / self.shapes as f64)
    }
}

/// The first words of a message, without what varies: numbers, quoted text and bracketed text.
pub fn kind_of(message: &str) -> String {
    let line = message.lines().next().unwrap_or_default();
    let unquoted = line.split(['\'', '"', '`']).step_by(2).join(" ");
    let start = unquoted.split(['(', '[', '{']).next().unwrap_or_default();
    let is_plain = |word: &&str| !word.contains(|each: char| each.is_ascii_digit());
    start.split_whitespace().filter(is_plain).take(12).join(" ")
}
