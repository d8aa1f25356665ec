//! Shrinks a failure until no single step removes more.
//!
//! The reducer never edits a check. It shrinks the statement that the check was derived from and
//! derives the check again, so every candidate is one that a correct engine passes.

mod confirm;
mod contradiction;
mod experiment;
mod plain;
mod search;
mod tokens;
mod trial;

use gdbfuzz_case::{Side, Step};
use gdbfuzz_language::{Judges, Language, Pass, Scenario};

use crate::evidence::opened;
use crate::{Evidence, Executor, Lost, Symptom};
pub use confirm::{Confirmed, Rate};
use search::Search;
pub use tokens::shorter as fewer_tokens;

/// The steps that a reduction may take by default. A step is one candidate run on the engine.
pub const DEFAULT_STEPS: u64 = 3000;

pub struct Reducer<'a> {
    executor: &'a mut Executor,
    language: &'a dyn Language,
    /// A build on which every candidate must pass, so that a regression stays one.
    baseline: Option<&'a mut Executor>,
    budget: u64,
    steps: u64,
    has_met_a_hang: bool,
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
            budget,
            steps: 0,
            has_met_a_hang: false,
            lost: None,
        }
    }

    /// Accepts only candidates that pass on `baseline`.
    pub fn passing_on(self, baseline: Option<&'a mut Executor>) -> Reducer<'a> {
        Reducer { baseline, ..self }
    }

    /// An engine that is gone for good ends a reduction as an interruption does. This tells which.
    pub fn finish(self) -> Result<(), Box<Lost>> {
        self.lost.map_or(Ok(()), Err)
    }

    /// Where the evaluator knows the answer, a wrong result is reduced as the one wrong statement.
    /// That takes fewer trips than a whole check, and ends alike whichever oracle saw the fault.
    pub fn reduce(&mut self, confirmed: &Confirmed) -> Reduced {
        let evidence = &confirmed.evidence;
        let setup = Scenario { setup: evidence.setup.clone(), ..Scenario::default() };
        if let Symptom::Violation(_) = evidence.alarm.symptom {
            return self.reduce_first([(setup, Goal::Violates(evidence.step.clone()))], confirmed);
        }
        // A probe is as small as it gets, and only it is held to the language itself.
        if evidence.shows_departure() {
            return Reduced { ending: Ending::Minimal, ..confirmed.clone().into() };
        }
        let may_lose_history =
            confirmed.care == Care::Reset && evidence.alarm.symptom != Symptom::Hang;
        let flat = if may_lose_history { self.without_history(evidence) } else { None };
        let mut starts = each_statement(flat.as_ref().unwrap_or(evidence));
        let goal = match &evidence.alarm.symptom {
            // Its own rule keeps it from sliding to another kind of error.
            Symptom::Mismatch(it) if it.is_missing_error() && from_source(evidence).is_some() => {
                starts.clear();
                Goal::Fails(Judges::Evaluator)
            }
            Symptom::Mismatch(_) => {
                starts.retain(|scenario| scenario.subject.side != Side::Against);
                Goal::Fails(Judges::Evaluator)
            }
            _ => {
                let failing = evidence.alarm.statement.as_ref();
                starts.retain(|scenario| {
                    failing.is_none_or(|failing| failing.text == scenario.subject.text)
                });
                Goal::Breaks
            }
        };
        let starts = starts.into_iter().map(|scenario| (scenario, goal.clone()));
        let as_it_is = (setup, Goal::Keeps(evidence.step.clone()));
        self.reduce_first(starts.chain(from_source(evidence)).chain([as_it_is]), confirmed)
    }

    fn checks(&self, scenario: &Scenario, judges: &Judges) -> Vec<Step> {
        self.language.derive(scenario, judges).into_iter().map(Step::from).collect()
    }

    /// Most faults need only the state and not the way to it. Finding that out first saves running
    /// a long history for each statement of a check.
    fn without_history(&mut self, evidence: &Evidence) -> Option<Evidence> {
        let scenario = Scenario { setup: evidence.setup.clone(), ..Scenario::default() };
        let flat = self.language.smaller(&scenario, Pass::History, 0)?.into_iter().next()?;
        let step = std::slice::from_ref(&evidence.step);
        self.failures(&flat.setup, step, &evidence.alarm, Care::ClearPlans).ok()?.pop()
    }

    /// Reduces the first of `starts` that shows the failure.
    fn reduce_first(
        &mut self,
        starts: impl IntoIterator<Item = (Scenario, Goal)>,
        confirmed: &Confirmed,
    ) -> Reduced {
        let unreduced = |ending| Reduced { ending, ..Reduced::from(confirmed.clone()) };
        self.steps = 0;
        if self.executor.is_stopped() {
            return unreduced(Ending::Interrupted);
        }
        for (scenario, goal) in starts.into_iter().filter(|_| confirmed.rate.failures > 0) {
            match Search::begin(self, scenario, goal, confirmed) {
                Ok(Some(search)) => return search.run(),
                Ok(None) => {}
                Err(halt) => return unreduced(halt.into()),
            }
        }
        unreduced(Ending::Unreduced)
    }

    /// Runs a reduced case on a fresh process, and a few times more. If it does not fail there, it
    /// lived on what earlier candidates left behind, and the reduction is done again with more care.
    pub fn verify(&mut self, mut reduced: Reduced, confirmed: &Confirmed) -> Reduced {
        let mut confirmed = confirmed.clone();
        loop {
            let Ok(rate) = self.fresh_rate(&reduced.evidence, &confirmed) else {
                // A hang that was reduced in haste is not known to be one.
                return match reduced.evidence.alarm.symptom {
                    Symptom::Hang => Reduced { ending: Ending::Interrupted, ..confirmed.into() },
                    _ => reduced,
                };
            };
            // It was taken for steady, so candidates that fail only sometimes were passed over.
            if rate.failures > 0
                && !rate.is_steady()
                && confirmed.rate.is_steady()
                && reduced.ending == Ending::Minimal
            {
                (confirmed.evidence, confirmed.rate) = (reduced.evidence, rate);
                reduced = self.reduce(&confirmed);
                continue;
            } else if rate.failures > 0 || reduced.ending == Ending::Unreduced {
                let kept_server = !self.executor.server().is_replaceable();
                return Reduced { rate, kept_server, ..reduced };
            }
            reduced = match confirmed.care {
                Care::Reset => {
                    confirmed.care = Care::ClearPlans;
                    self.reduce(&confirmed)
                }
                Care::ClearPlans | Care::Restart => Reduced::from(confirmed.clone()),
            };
        }
    }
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
            Halt::Interrupted => Ending::Interrupted,
        }
    }
}
