//! The greedy search: try each smaller candidate, keep the first that still fails, and go round
//! again until a whole round keeps none.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use gdbfuzz_case::Step;
use gdbfuzz_language::{Judges, Language, Pass, Scenario, without_runs};

use super::{Care, Ending, Goal, Halt, Reduced, Reducer, experiment, tokens};
use crate::{Confirmed, Evidence, Symptom};

/// A candidate that hangs takes six timeouts and a restart.
const STEPS_PER_HANG: u64 = 300;
/// At first a hang's candidates get only this much of the timeout. A case that ends up merely slow
/// fails its verification, and is reduced again with more care.
const HASTY_PATIENCE: f64 = 0.1;
const STEPS_PER_HASTY_HANG: u64 = 75;
/// The reduction of another fault may stray into a hang. After that its candidates get only so many
/// times as long as the slowest one that showed the fault.
const SLOWEST_TRIPS: f64 = 10.0;

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// Removes statements, but not all the data.
    SpareStatements,
    Statements,
    Tokens,
    Language(Pass),
}

/// Clauses go before the graph: a plainer query often fails only on data that a longer one can do
/// without.
const ROUND: [Phase; 10] = [
    Phase::Language(Pass::History),
    Phase::SpareStatements,
    Phase::Language(Pass::Clauses),
    Phase::Statements,
    Phase::Language(Pass::Graph),
    Phase::Language(Pass::Expressions),
    Phase::Tokens,
    Phase::Language(Pass::Setup),
    Phase::Language(Pass::Values),
    Phase::Language(Pass::Names),
];

pub(super) struct Search<'s, 'a> {
    reducer: &'s mut Reducer<'a>,
    confirmed: &'s Confirmed,
    goal: Goal,
    scenario: Scenario,
    evidence: Evidence,
    /// Once a scenario is free of errors by the rules of the language, it stays so. Otherwise an
    /// internal error could become the rightful answer to nonsense.
    is_well_behaved: bool,
    /// Likewise once its right answer is the language's own. Otherwise a case could end up asking
    /// the engine to depart from the language where it does not.
    is_standard: bool,
    /// Hashes of the scenarios that have had their verdict.
    tried: HashSet<u64>,
    hasher: RandomState,
    /// The longest trip that showed the failure.
    slowest: Option<Duration>,
}

impl<'s, 'a> Search<'s, 'a> {
    /// `None` if the scenario does not show the failure.
    pub fn begin(
        reducer: &'s mut Reducer<'a>,
        scenario: Scenario,
        goal: Goal,
        confirmed: &'s Confirmed,
    ) -> Result<Option<Self>, Halt> {
        let mut search = Search {
            reducer,
            confirmed,
            goal,
            scenario: Scenario::default(),
            evidence: confirmed.evidence.clone(),
            is_well_behaved: false,
            is_standard: false,
            tried: HashSet::new(),
            hasher: RandomState::new(),
            slowest: None,
        };
        Ok(search.attempt(scenario)?.then_some(search))
    }

    pub fn run(mut self) -> Reduced {
        let best = if self.needs_its_writes() { Ending::Unreduced } else { Ending::Minimal };
        let ending = self.rounds().map_or_else(Ending::from, |()| best);
        let (rate, steps) = (self.confirmed.rate, self.reducer.steps);
        Reduced { rate, ending, steps, ..Reduced::as_it_is(self.evidence) }
    }

    fn rounds(&mut self) -> Result<(), Halt> {
        let mut idle_phases = 0;
        for phase in ROUND.into_iter().cycle() {
            idle_phases = if self.sweep(phase)? { 0 } else { idle_phases + 1 };
            if idle_phases == ROUND.len() {
                break;
            }
        }
        Ok(())
    }

    /// Stays at a site for as long as something goes there. Returns whether anything went.
    fn sweep(&mut self, phase: Phase) -> Result<bool, Halt> {
        let (mut site, mut has_shrunk) = (0, false);
        'sites: while let Some(candidates) = self.candidates(phase, site) {
            for candidate in candidates {
                if self.attempt(candidate)? {
                    has_shrunk = true;
                    continue 'sites;
                }
            }
            site += 1;
        }
        Ok(has_shrunk)
    }

    fn candidates(&self, phase: Phase, site: usize) -> Option<Vec<Scenario>> {
        let (scenario, language) = (&self.scenario, self.reducer.language);
        let with_setup = |setup| Scenario { setup, subject: scenario.subject.clone() };
        match (phase, &self.goal) {
            (Phase::Statements, Goal::Violates(_)) => Some(
                experiment::shorter(&scenario.setup, site)?.into_iter().map(with_setup).collect(),
            ),
            (Phase::Language(pass @ (Pass::Graph | Pass::Setup)), Goal::Violates(_)) => {
                language.smaller(scenario, pass, site)
            }
            (_, Goal::Violates(_)) => None,
            (Phase::SpareStatements, _) => {
                let mut scenarios = self.candidates(Phase::Statements, site)?;
                scenarios.retain(|scenario| {
                    language
                        .graph_after(&scenario.setup)
                        .is_none_or(|graph| !graph.nodes.is_empty())
                });
                Some(scenarios)
            }
            (Phase::Statements, goal) => {
                let mut scenarios: Vec<_> =
                    without_runs(&scenario.setup, site)?.into_iter().map(with_setup).collect();
                if awaits_its_indexes(scenario) {
                    scenarios.retain(awaits_its_indexes);
                }
                match goal {
                    Goal::Fails(Judges::Evaluator) if site == 0 => {
                        scenarios.extend(last_write_as_subject(scenario))
                    }
                    _ if self.needs_its_writes() => {
                        scenarios.retain(|smaller| writes(smaller).eq(writes(scenario)))
                    }
                    _ => {}
                }
                Some(scenarios)
            }
            (Phase::Tokens, Goal::Breaks) => fewer_tokens(scenario, language, site),
            (Phase::Tokens, _) | (_, Goal::Keeps(_)) => None,
            (Phase::Language(pass), _) => language.smaller(scenario, pass, site),
        }
    }

    /// Rows that are known beforehand are right only for the data that they were written for.
    fn needs_its_writes(&self) -> bool {
        matches!((&self.goal, &self.evidence.alarm.symptom), (Goal::Keeps(Step::Check(check)), Symptom::Mismatch(_)) if !check.tables.is_empty())
    }

    /// Takes the candidate if it shows the failure.
    fn attempt(&mut self, candidate: Scenario) -> Result<bool, Halt> {
        if !self.tried.insert(self.hasher.hash_one(format!("{candidate:?}"))) {
            return Ok(false);
        }
        let language = self.reducer.language;
        self.reducer.unless_interrupted(Ok(()))?;
        let is_well_behaved = language.is_well_behaved(&candidate);
        if self.is_well_behaved && !is_well_behaved {
            return Ok(false);
        }
        let steps = match &self.goal {
            Goal::Breaks => vec![candidate.subject.clone().into()],
            Goal::Fails(judges) => self.reducer.checks(&candidate, judges),
            Goal::Violates(Step::Check(check)) if !check.tables.is_empty() => {
                let check = experiment::check_after(&candidate.setup, check, language);
                Vec::from_iter(check.map(Step::from))
            }
            Goal::Keeps(step) | Goal::Violates(step) => vec![step.clone()],
        };
        let Some(evidence) = self.failure(&candidate.setup, &steps)? else { return Ok(false) };
        let is_standard = !matches!(evidence.alarm.symptom, Symptom::Mismatch(_))
            || language.departures_behind(&candidate).is_empty();
        if self.is_standard && !is_standard {
            return Ok(false);
        }
        (self.scenario, self.evidence) = (candidate, evidence);
        (self.is_well_behaved, self.is_standard) = (is_well_behaved, is_standard);
        Ok(true)
    }

    fn failure(&mut self, setup: &[Step], steps: &[Step]) -> Result<Option<Evidence>, Halt> {
        let Confirmed { evidence: Evidence { alarm, .. }, rate, care, .. } = self.confirmed;
        let is_hasty = alarm.symptom == Symptom::Hang && *care == Care::Reset && rate.is_steady();
        for _ in (0..rate.runs_to_see_it()).filter(|_| !steps.is_empty()) {
            if self.reducer.steps >= self.reducer.budget {
                return Err(Halt::OutOfSteps);
            }
            self.reducer.steps += 1;
            let start = Instant::now();
            let found = match is_hasty.then_some(HASTY_PATIENCE).or(self.patience_after_straying())
            {
                Some(patience) => {
                    self.reducer.failures_within(patience, setup, steps, alarm, *care)?
                }
                None => self.reducer.failures(setup, steps, alarm, *care)?,
            };
            if let Some(evidence) = found.into_iter().next() {
                self.slowest = self.slowest.max(Some(start.elapsed()));
                self.reducer.steps += match evidence.alarm.symptom.cause() {
                    Symptom::Hang if is_hasty => STEPS_PER_HASTY_HANG,
                    Symptom::Hang => STEPS_PER_HANG,
                    _ => 0,
                };
                return Ok(self.reducer.passes_on_baseline(&evidence)?.then_some(evidence));
            }
        }
        Ok(None)
    }

    fn patience_after_straying(&self) -> Option<f64> {
        let has_strayed =
            self.reducer.has_met_a_hang && *self.evidence.alarm.symptom.cause() != Symptom::Hang;
        let slowest = self.slowest.filter(|_| has_strayed)?;
        let timeouts = slowest.div_duration_f64(self.reducer.executor.settings().timeout);
        Some((SLOWEST_TRIPS * timeouts).clamp(HASTY_PATIENCE, 1.0))
    }
}

fn writes(scenario: &Scenario) -> impl Iterator<Item = &Step> {
    scenario.setup.iter().filter(|step| !step.only_reads())
}

/// Without the wait a case races the index's build, and fails only when the machine is idle.
fn awaits_its_indexes(scenario: &Scenario) -> bool {
    let mut unawaited = scenario.setup.iter().rev().take_while(|step| **step != Step::AwaitIndexes);
    !unawaited.any(|step| matches!(step, Step::Statement(it) if it.may_make_an_index()))
}

/// A read may be wrong only because the write before it was.
fn last_write_as_subject(scenario: &Scenario) -> Option<Scenario> {
    let (Step::Statement(subject), setup) = scenario.setup.split_last()? else { return None };
    Some(Scenario { setup: setup.to_vec(), subject: subject.clone() })
}

/// The sites are those of each statement that does not parse, from the subject back.
fn fewer_tokens(
    scenario: &Scenario,
    language: &dyn Language,
    site: usize,
) -> Option<Vec<Scenario>> {
    let steps = [&scenario.setup[..], &[scenario.subject.clone().into()]].concat();
    let unparsed = steps.iter().enumerate().rev().filter_map(|(at, step)| match step {
        Step::Statement(statement) if !language.parses(statement) => Some((at, statement)),
        _ => None,
    });
    let mut sites = unparsed.flat_map(|(at, statement)| {
        (0..).map_while(move |site| Some((at, tokens::shorter(&statement.text, site)?)))
    });
    let (at, texts) = sites.nth(site)?;
    let with_text = |text| {
        let mut scenario = scenario.clone();
        match scenario.setup.get_mut(at) {
            Some(Step::Statement(statement)) => statement.text = text,
            _ => scenario.subject.text = text,
        }
        scenario
    };
    Some(texts.into_iter().map(with_text).collect())
}
