//! Shrinks a failure until no single step removes more.
//!
//! The reducer never edits a check. It shrinks the statement that the check was derived from and
//! derives the check again, so every candidate is one that a correct engine passes.

mod clients;
mod confirm;
mod contradiction;
mod diagnosis;
mod experiment;
mod plain;
mod regression;
mod repair;
mod search;
mod tokens;
mod trial;
mod verify;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use gdbfuzz_case::{Side, Statement, Step};
use gdbfuzz_language::live::Effect;
use gdbfuzz_language::{Judges, Language, Pass, Scenario, Traits};

use crate::evidence::opened;
use crate::{Evidence, Executor, Lost, Symptom};
pub use confirm::{Confirmed, FLAKY_RUNS, Rate};
pub use diagnosis::{Diagnosis, RightAnswer};
pub use repair::Repaired;
use search::Search;
pub use tokens::shorter as fewer_tokens;

/// The steps that a reduction may take by default. A step is one candidate run on the engine.
pub const DEFAULT_STEPS: u64 = 3000;

pub struct Reducer<'a> {
    executor: &'a mut Executor,
    language: &'a dyn Language,
    baseline: Option<&'a mut Executor>,
    /// Whether every candidate must pass on the baseline, so that a regression stays one.
    keeps_regression: bool,
    /// The needs of faults that are already accounted for. No candidate may have all those of one.
    held: Vec<BTreeSet<String>>,
    budget: u64,
    steps: u64,
    /// When the budget counts as spent, however many steps are left.
    deadline: Option<Instant>,
    /// When the reduction of a failure that does not show after every reset is given up.
    flaky_deadline: Option<Instant>,
    has_met_a_hang: bool,
    /// The longest trip that showed the failure.
    slowest: Duration,
    /// The part of the timeout that a hang's candidates get, once that is measured.
    hasty_patience: Option<f64>,
    lost: Option<Box<Lost>>,
}

#[derive(Clone, Debug)]
pub struct Reduced {
    pub evidence: Evidence,
    /// The same fault as the engine disagreeing with itself, where `evidence` rests on the evaluator.
    pub contradiction: Option<Evidence>,
    pub rate: Rate,
    /// Whether its reruns had only a fresh connection, since the server is the user's to restart.
    pub kept_server: bool,
    pub ending: Ending,
    pub steps: u64,
}

/// A reduction, and where it began.
pub struct Narrowed {
    /// The one statement of the failing step that is at fault, with nothing taken from it.
    pub culprit: Option<Evidence>,
    pub reduced: Reduced,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// No single step removes more.
    Minimal,
    OutOfSteps,
    Interrupted,
    Unreduced,
}

/// Why a reduction cannot go on.
#[derive(Clone, Copy, Debug)]
enum Halt {
    OutOfSteps,
    OutOfTime,
    Interrupted,
}

/// How much of the past is wiped out before each run. More care is slower.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Care {
    Reset,
    ClearPlans,
    Restart,
}

/// What a candidate must show.
#[derive(Clone, Debug)]
enum Goal {
    /// Its subject crashes, hangs or gives an internal error.
    Breaks,
    /// A check that is derived from its subject fails.
    Fails(Judges),
    /// This step, which cannot be derived again, still fails after its setup.
    Keeps(Step),
    /// The experiment that ends in this step still has its violation.
    Violates(Step),
}

impl Reduced {
    pub fn as_it_is(evidence: Evidence) -> Reduced {
        Reduced {
            evidence,
            contradiction: None,
            rate: Rate::NOT_RUN,
            kept_server: false,
            ending: Ending::Unreduced,
            steps: 0,
        }
    }
}

impl From<Confirmed> for Reduced {
    fn from(Confirmed { evidence, rate, .. }: Confirmed) -> Reduced {
        Reduced { rate, ..Reduced::as_it_is(evidence) }
    }
}

/// Each statement of the failing step as a subject: first after the writes before it, and then,
/// where that differs, after the reads too, which may have left a plan behind.
fn each_statement(evidence: &Evidence) -> Vec<Scenario> {
    let steps = opened(&evidence.step);
    let mut scenarios = Vec::new();
    for keeps_reads in [false, true] {
        for (at, step) in steps.iter().enumerate() {
            let Step::Statement(subject) = step else { continue };
            let before = steps[..at].iter().filter(|step| keeps_reads || !step.only_reads());
            let scenario = Scenario {
                setup: evidence.setup.iter().chain(before).cloned().collect(),
                subject: subject.clone(),
            };
            scenarios.extend((!scenarios.contains(&scenario)).then_some(scenario));
        }
    }
    scenarios
}

impl<'a> Reducer<'a> {
    pub fn new(executor: &'a mut Executor, language: &'a dyn Language, budget: u64) -> Reducer<'a> {
        Reducer {
            executor,
            language,
            baseline: None,
            keeps_regression: false,
            held: Vec::new(),
            budget,
            steps: 0,
            deadline: None,
            flaky_deadline: None,
            has_met_a_hang: false,
            slowest: Duration::ZERO,
            hasty_patience: None,
            lost: None,
        }
    }

    /// With `keeps_regression`, only candidates that pass on the baseline are taken.
    pub fn set_baseline(&mut self, baseline: Option<&'a mut Executor>, keeps_regression: bool) {
        (self.baseline, self.keeps_regression) = (baseline, keeps_regression);
    }

    /// A candidate of an experiment may take many seconds, and need many runs.
    pub fn limit_time(&mut self, time: Option<Duration>) {
        self.deadline = time.and_then(|time| Instant::now().checked_add(time));
    }

    /// Each candidate of a flaky failure needs many runs, so one could take most of a night.
    pub fn limit_flaky_reductions(&mut self, time: Duration) {
        self.flaky_deadline = Some(Instant::now() + time);
    }

    /// Keeps later reductions from sliding into the fault that has these needs.
    pub fn hold(&mut self, needs: BTreeSet<String>) {
        self.held.push(needs);
    }

    /// Whether the run was stopped or an engine lost, so that no trip tells anything.
    pub fn is_interrupted(&self) -> bool {
        self.executor.is_stopped() || self.lost.is_some()
    }

    /// An engine that is gone for good ends a reduction as an interruption does. This tells which.
    pub fn finish(self) -> Result<(), Box<Lost>> {
        self.lost.map_or(Ok(()), Err)
    }

    pub fn reduce(&mut self, confirmed: &Confirmed) -> Reduced {
        self.narrow(confirmed, &mut |_| false).reduced
    }

    /// Reduces a failure, but breaks off once the small case `is_familiar`.
    pub fn narrow(
        &mut self,
        confirmed: &Confirmed,
        is_familiar: &mut dyn FnMut(&Evidence) -> bool,
    ) -> Narrowed {
        // A probe is as small as it gets, and only it is held to the language itself.
        if confirmed.evidence.shows_departure() {
            let reduced = Reduced { ending: Ending::Minimal, ..confirmed.clone().into() };
            return Narrowed { culprit: None, reduced };
        }
        let evidence = &confirmed.evidence;
        let flat =
            confirmed.flat.iter().map(|it| Evidence { setup: it.clone(), ..evidence.clone() });
        let flat =
            flat.flat_map(|it| starts(&it)).filter(|(_, goal)| !matches!(goal, Goal::Keeps(_)));
        let mut narrowed = self.reduce_first(flat.chain(starts(evidence)), confirmed, is_familiar);
        if let Some(reduced) = self.as_one_statement(&narrowed.reduced, confirmed, is_familiar) {
            narrowed.reduced = reduced;
        }
        let Some(write) = self.wrong_write(&narrowed.reduced) else { return narrowed };
        let write = Confirmed::assumed(write);
        Narrowed {
            culprit: None,
            ..self.reduce_first(starts(&write.evidence), &write, is_familiar)
        }
    }

    /// The evaluator may know the answer to a small query, though it did not to the large one. Each
    /// rule would otherwise make a finding of its own for one fault.
    fn as_one_statement(
        &mut self,
        reduced: &Reduced,
        confirmed: &Confirmed,
        is_familiar: &mut dyn FnMut(&Evidence) -> bool,
    ) -> Option<Reduced> {
        let Step::Check(check) = &reduced.evidence.step else { return None };
        if reduced.ending != Ending::Minimal || self.language.trusts_evaluator(&check.oracle) {
            return None;
        }
        let mut starts = starts(&reduced.evidence);
        starts.retain(|(_, goal)| matches!(goal, Goal::Fails(Judges::Answers)));
        let Narrowed { culprit, reduced: further } =
            self.reduce_first(starts, confirmed, is_familiar);
        culprit.map(|_| Reduced { steps: reduced.steps + further.steps, ..further })
    }

    /// A statement may only seem wrong, as a write in its setup has left another graph than it should.
    fn wrong_write(&mut self, Reduced { evidence, ending, .. }: &Reduced) -> Option<Evidence> {
        let has_history = || {
            let needs = self.language.setup_traits(&evidence.setup).telling;
            needs.iter().any(|name| name.starts_with(Traits::EARLIER))
        };
        // The check of a write reads the whole graph, and so also fails for a wrong load.
        let may_be_innocent = || has_history() || !evidence.step.only_reads();
        if *ending != Ending::Minimal || evidence.alarm.symptom.is_costly() || !may_be_innocent() {
            return None;
        }
        for (at, step) in evidence.setup.iter().enumerate() {
            let Step::Statement(subject @ Statement { writes: true, .. }) = step else { continue };
            let scenario =
                Scenario { setup: evidence.setup[..at].to_vec(), subject: subject.clone() };
            let checks = self.checks(&scenario, &Judges::Answers);
            if let Some(write) =
                self.trip(&scenario.setup, &checks, Care::Reset).ok()?.failures.pop()
            {
                return self.passes_on_baseline(&write).ok()?.then_some(write);
            }
        }
        None
    }

    /// The one statement of a failing step that is at fault. That with the `likely` text goes first.
    pub fn culprit(&mut self, evidence: &Evidence, likely: &str) -> Option<Evidence> {
        let (mut starts, confirmed) = (starts(evidence), Confirmed::assumed(evidence.clone()));
        starts.sort_by_key(|(scenario, _)| scenario.subject.text != likely);
        self.steps = 0;
        starts.iter().find_map(|(scenario, goal)| self.attempt(scenario, goal, &confirmed).ok()?)
    }

    fn checks(&self, scenario: &Scenario, judges: &Judges) -> Vec<Step> {
        self.language.derive(scenario, judges).into_iter().map(Step::from).collect()
    }

    /// Reduces the first of `starts` that shows the failure.
    fn reduce_first(
        &mut self,
        starts: impl IntoIterator<Item = (Scenario, Goal)>,
        confirmed: &Confirmed,
        is_familiar: &mut dyn FnMut(&Evidence) -> bool,
    ) -> Narrowed {
        let unreduced = |ending| {
            let reduced = Reduced { ending, ..Reduced::from(confirmed.clone()) };
            Narrowed { culprit: None, reduced }
        };
        (self.steps, self.slowest) = (0, Duration::ZERO);
        if self.executor.is_stopped() {
            return unreduced(Ending::Interrupted);
        }
        for (scenario, goal) in starts.into_iter().filter(|_| confirmed.rate.failures > 0) {
            match self.attempt(&scenario, &goal, confirmed) {
                Ok(Some(culprit)) => {
                    let search = Search::new(self, scenario, goal, culprit.clone(), confirmed);
                    return Narrowed { culprit: Some(culprit), reduced: search.run(is_familiar) };
                }
                Ok(None) => {}
                Err(halt) => return unreduced(halt.into()),
            }
        }
        unreduced(Ending::Unreduced)
    }
}

/// The setup's outcome as one statement, if the setup is a history. A graph that is too large for
/// that at least loses the graphs before it.
pub fn flattened(setup: &[Step], language: &dyn Language) -> Option<Vec<Step>> {
    let scenario = Scenario { setup: setup.to_vec(), ..Scenario::default() };
    let flat = language.smaller(&scenario, Pass::History, 0)?.into_iter().next();
    flat.map(|it| it.setup).or_else(|| {
        let (earlier, last) = setup.split_at(setup.iter().rposition(|it| *it == Step::Clear)?);
        let model = language.model();
        let stays = |step: &&Step| match step {
            Step::Statement(statement) => model.effect(statement) == Effect::Schema,
            other => **other != Step::Clear,
        };
        Some(earlier.iter().filter(stays).chain(&last[1..]).cloned().collect())
    })
}

/// Where a reduction may begin, the best first.
///
/// Where the evaluator knows the answer, a wrong result is reduced as the one wrong statement. That
/// takes fewer trips than a whole check, and ends alike whichever oracle saw the fault.
fn starts(evidence: &Evidence) -> Vec<(Scenario, Goal)> {
    let setup = Scenario { setup: evidence.setup.clone(), ..Scenario::default() };
    if let Symptom::Violation(_) = evidence.alarm.symptom {
        return vec![(setup, Goal::Violates(evidence.step.clone()))];
    }
    let mut scenarios = each_statement(evidence);
    let goal = match &evidence.alarm.symptom {
        // Its own rule keeps it from sliding to another kind of error.
        Symptom::Mismatch(it) if it.is_missing_error() => {
            scenarios.retain(|_| from_source(evidence).is_none());
            Goal::Fails(Judges::Evaluator)
        }
        Symptom::Mismatch(_) => {
            scenarios.retain(|scenario| scenario.subject.side != Side::Against);
            Goal::Fails(Judges::Answers)
        }
        _ => {
            let failing = evidence.alarm.statement.as_ref();
            scenarios.retain(|scenario| failing.is_none_or(|it| it.text == scenario.subject.text));
            Goal::Breaks
        }
    };
    let starts = scenarios.into_iter().map(|scenario| (scenario, goal.clone()));
    let as_it_is = (setup, Goal::Keeps(evidence.step.clone()));
    starts.chain(from_source(evidence)).chain([as_it_is]).collect()
}

/// The query that the failing check was derived from, and the rule that derived it.
fn from_source(evidence: &Evidence) -> Option<(Scenario, Goal)> {
    let Step::Check(check) = &evidence.step else { return None };
    let source =
        check.source.clone().filter(|_| matches!(evidence.alarm.symptom, Symptom::Mismatch(_)))?;
    let subject = evidence.subjects().pop()?;
    let judges = Judges::Rule { oracle: check.oracle.clone(), rule: source.rule };
    Some((Scenario { setup: evidence.setup.clone(), subject }, Goal::Fails(judges)))
}

impl From<Halt> for Ending {
    fn from(halt: Halt) -> Ending {
        match halt {
            Halt::OutOfSteps => Ending::OutOfSteps,
            Halt::OutOfTime => Ending::Unreduced,
            Halt::Interrupted => Ending::Interrupted,
        }
    }
}
