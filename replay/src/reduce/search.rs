//! The greedy search: try each smaller candidate, keep the first that still fails, and go round
//! again until a whole round keeps none.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use gdbfuzz_case::Step;
use gdbfuzz_language::{Judges, Language, Pass, Scenario, without_runs};

use super::{Ending, Goal, Halt, Reduced, Reducer, clients, experiment, tokens};
use crate::{Confirmed, Evidence, Symptom};

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// Removes every index at once, as they make each reload slow.
    Indexes,
    /// Removes statements, but not all the data.
    SpareStatements,
    /// Halves a large graph, which would make every candidate slow.
    SpareNodes,
    Statements,
    Tokens,
    /// Removes one trait wherever it stands.
    Repairs,
    Language(Pass),
}

/// The query goes before the graph: a plainer query often fails only on data that a longer one can
/// do without, and its candidates need no reload.
const ROUND: [Phase; 13] = [
    Phase::Language(Pass::History),
    Phase::Indexes,
    Phase::SpareStatements,
    Phase::SpareNodes,
    Phase::Language(Pass::Clauses),
    Phase::Language(Pass::Expressions),
    Phase::Statements,
    Phase::Language(Pass::Graph),
    Phase::Tokens,
    Phase::Language(Pass::Setup),
    Phase::Language(Pass::Values),
    Phase::Repairs,
    Phase::Language(Pass::Names),
];
/// By the end of this many phases, every clause, index and expression has been found to be needed.
const PHASES_TO_TELL: usize = 8;
/// A setup with more characters than twice this is a large graph.
const SMALL_SETUP: usize = 1000;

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
    /// Likewise once it is cheap. A query that loses a filter may get a thousand times the rows.
    is_thrifty: bool,
    /// Hashes of the scenarios that have had their verdict.
    tried: HashSet<u64>,
    hasher: RandomState,
}

impl<'s, 'a> Search<'s, 'a> {
    /// `evidence` is the failure that `scenario` has shown.
    pub fn new(
        reducer: &'s mut Reducer<'a>,
        scenario: Scenario,
        goal: Goal,
        evidence: Evidence,
        confirmed: &'s Confirmed,
    ) -> Self {
        let is_well_behaved = reducer.language.is_well_behaved(&scenario);
        let is_standard = is_standard(&scenario, &evidence, reducer.language);
        let is_thrifty = reducer.language.is_thrifty(&scenario);
        // A later repair may have brought back what an earlier one took out.
        if !reducer.held.is_empty() {
            let needs = evidence.traits(reducer.language).telling;
            reducer.held.retain(|held| !held.is_subset(&needs));
        }
        let (tried, hasher) = Default::default();
        Search {
            reducer,
            confirmed,
            goal,
            scenario,
            evidence,
            is_well_behaved,
            is_standard,
            is_thrifty,
            tried,
            hasher,
        }
    }

    pub fn run(mut self, is_familiar: &mut dyn FnMut(&Evidence) -> bool) -> Reduced {
        let best = if self.needs_its_writes() { Ending::Unreduced } else { Ending::Minimal };
        let ending = match self.rounds(is_familiar) {
            Ok(()) => best,
            // A case that is half reduced may have lost most of its chance to fail.
            Err(Halt::OutOfTime) => return self.confirmed.clone().into(),
            Err(halt) => halt.into(),
        };
        let (rate, steps) = (self.confirmed.rate, self.reducer.steps);
        Reduced { rate, ending, steps, ..Reduced::as_it_is(self.evidence) }
    }

    fn rounds(&mut self, is_familiar: &mut dyn FnMut(&Evidence) -> bool) -> Result<(), Halt> {
        let mut idle_phases = 0;
        for (phase, done) in ROUND.into_iter().cycle().zip(1..) {
            idle_phases = if self.sweep(phase)? { 0 } else { idle_phases + 1 };
            let is_news = done == PHASES_TO_TELL || (done > PHASES_TO_TELL && idle_phases == 0);
            if is_news && !self.needs_its_writes() && is_familiar(&self.evidence) {
                return Err(Halt::Interrupted);
            } else if idle_phases == ROUND.len() {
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
            (Phase::Language(Pass::History), Goal::Violates(_)) => {
                let Symptom::Violation(violation) = &self.evidence.alarm.symptom else {
                    return None;
                };
                (site == 0).then(|| violation.smaller.iter().cloned().map(with_setup).collect())
            }
            (Phase::Statements, Goal::Violates(_))
                if experiment::pacing(&scenario.setup).is_some() =>
            {
                Some(clients::shorter(&scenario.setup, site)?.into_iter().map(with_setup).collect())
            }
            // A reopening or a consistency check must work after any history.
            (Phase::Language(pass), Goal::Keeps(Step::Control(_) | Step::AwaitIndexes))
                if scenario.setup.iter().any(Step::has_operation) =>
            {
                language.smaller(scenario, pass, site)
            }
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
                    Goal::Fails(Judges::Answers | Judges::Evaluator) if site == 0 => {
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
            (Phase::Indexes, _) if site > 0 => None,
            (Phase::Indexes, _) => {
                let mut bare = scenario.clone();
                for kind in language.setup_traits(&scenario.setup).outline {
                    bare = language.repaired(&bare, &kind).unwrap_or(bare);
                }
                bare.setup.retain(|step| *step != Step::AwaitIndexes);
                Some(Vec::from_iter(
                    (bare != *scenario && awaits_its_indexes(&bare)).then_some(bare),
                ))
            }
            (Phase::Repairs, _) => {
                let need = self.evidence.traits(language).telling.into_iter().nth(site)?;
                Some(Vec::from_iter(language.repaired(scenario, &need)))
            }
            (Phase::SpareNodes, _) if site > 2 || length(scenario) < 2 * SMALL_SETUP => None,
            (Phase::SpareNodes, _) => {
                let mut scenarios = language.smaller(scenario, Pass::Graph, site)?;
                scenarios.retain(|smaller| length(smaller) > SMALL_SETUP / 2);
                Some(scenarios)
            }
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
        let misbehaves = || self.is_well_behaved && !language.is_well_behaved(&candidate);
        // No check is derived from a query that is too large, so that may be asked afterwards.
        let is_derived = matches!(self.goal, Goal::Fails(Judges::Answers));
        let is_thrifty = language.is_thrifty(&candidate);
        // What is left of a statement that no longer parses would be shrunk by tokens, to nonsense.
        let is_broken =
            || !language.parses(&candidate.subject) && language.parses(&self.scenario.subject);
        if (self.is_thrifty && !is_thrifty) || (!is_derived && (misbehaves() || is_broken())) {
            return Ok(false);
        }
        let Some(evidence) = self.reducer.attempt(&candidate, &self.goal, self.confirmed)? else {
            return Ok(false);
        };
        if !self.reducer.held.is_empty() {
            let needs = evidence.traits(language).telling;
            if self.reducer.held.iter().any(|held| held.is_subset(&needs)) {
                return Ok(false);
            }
        }
        let is_standard = is_standard(&candidate, &evidence, language);
        if (is_derived && misbehaves()) || (self.is_standard && !is_standard) {
            return Ok(false);
        }
        self.is_thrifty = is_thrifty;
        self.is_well_behaved = self.is_well_behaved || language.is_well_behaved(&candidate);
        (self.scenario, self.evidence, self.is_standard) = (candidate, evidence, is_standard);
        Ok(true)
    }
}

fn is_standard(scenario: &Scenario, evidence: &Evidence, language: &dyn Language) -> bool {
    !matches!(evidence.alarm.symptom, Symptom::Mismatch(_))
        || !language.rests_on_a_departure(scenario)
}

fn length(scenario: &Scenario) -> usize {
    let length = |step: &Step| if let Step::Statement(it) = step { it.text.len() } else { 0 };
    scenario.setup.iter().map(length).sum()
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
