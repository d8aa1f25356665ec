//! Makes a finding of a statement that is wrong or differs, however large its database was.

use gdbfuzz_campaign::evidence::check_of;
use gdbfuzz_campaign::fuzz::Tally;
use gdbfuzz_case::{Side, Statement, Step, Transaction};
use gdbfuzz_findings::run::Judgement;
use gdbfuzz_findings::{Finding, Findings};
use gdbfuzz_graph::Value;
use gdbfuzz_language::live::Effect;
use gdbfuzz_language::{Language, Pass, Scenario, without_runs};
use gdbfuzz_replay::{
    Diagnosis, Ending, Evidence, Executor, Rate, Reduced, Reducer, Symptom, fewer_tokens,
};
use itertools::Itertools;

use crate::engines::Engines;
use crate::examiner::{Access, Examiner, SMALL_GRAPH};
use crate::renaming::without_word;
use crate::subject::{Snapshot, Subject};

/// A setup or a statement within these is short enough to start from.
const SHORT_STEPS: usize = 60;
const SHORT_BYTES: usize = 50_000;
/// No finding is made of a setup that stays longer than this.
const MOST_STEPS: usize = 1_000;
const MOST_BYTES: usize = 500_000;
/// Leaving out parts of a history may cost as much as loading it so many times.
const MOST_LOADS: usize = 12;
const RERUNS: u32 = 3;
const PASSES: [Pass; 7] = [
    Pass::History,
    Pass::Clauses,
    Pass::Graph,
    Pass::Expressions,
    Pass::Setup,
    Pass::Values,
    Pass::Names,
];

pub struct Reduction<'a> {
    pub executor: &'a mut Executor,
    pub language: &'a dyn Language,
    pub findings: &'a Findings,
    /// The candidates that one reduction may run.
    pub budget: u64,
}

/// What a smaller case must show as well.
struct Fault {
    judgement: Judgement,
    side: Side,
    symptom: String,
    oracles: Vec<&'static str>,
}

impl Reduction<'_> {
    /// Gives none if the fault shows on no database that is small enough for a finding.
    pub fn findings_of(
        &mut self,
        subject: &Subject,
        history: Option<&[Step]>,
    ) -> anyhow::Result<Vec<Finding>> {
        let judgement = subject.judgement();
        let (Some(snapshot), Some((step, alarm))) =
            (&subject.snapshot, subject.chief_evidence(self.language))
        else {
            return Ok(Vec::new());
        };
        if judgement == Judgement::Wrong && !subject.departures.is_empty() {
            let mut findings = Vec::new();
            for (name, case) in self.language.observed_departures() {
                if subject.departures.contains(&name) {
                    findings.extend(self.findings.add_departure(&case, self.executor, None)?);
                }
            }
            return Ok(findings);
        }
        if !is_within(&[subject.as_sent().into()], 1, SHORT_BYTES) {
            return Ok(Vec::new());
        }
        let mut oracles = self.language.oracles().into_iter().map(|it| it.name).collect_vec();
        oracles.retain(|name| {
            judgement == Judgement::Wrong && check_of(step).is_some_and(|it| it.oracle == *name)
        });
        let fault =
            Fault { judgement, side: alarm.side, symptom: alarm.symptom.normalized(), oracles };
        let steps = history.map_or(&[][..], |history| &history[..snapshot.steps]);
        let setup = steps.rsplit(|step| *step == Step::Reset).next().unwrap_or_default();
        let whole = Evidence::new(setup.to_vec(), step.clone(), alarm.clone());
        let Some((statement, evidence)) =
            self.start(subject, snapshot, whole, history.is_some(), &fault)?
        else {
            return Ok(Vec::new());
        };
        let (reduced, diagnosis) = match judgement {
            Judgement::Differs => (self.shrink(statement, evidence, &fault)?, Diagnosis::default()),
            _ => self.reduce(evidence)?,
        };
        Ok(vec![self.findings.add_reduced(reduced, diagnosis)])
    }

    /// Looks for the fault on a database that is quick to load.
    fn start(
        &mut self,
        subject: &Subject,
        snapshot: &Snapshot,
        whole: Evidence,
        has_history: bool,
        fault: &Fault,
    ) -> anyhow::Result<Option<(Statement, Evidence)>> {
        let is_small = snapshot.model.size().is_some_and(|size| size <= SMALL_GRAPH);
        if snapshot.is_followed && is_small && is_within(&whole.setup, SHORT_STEPS, SHORT_BYTES) {
            return Ok(Some((subject.as_sent(), whole)));
        }
        let mut rows = Vec::new();
        if let Symptom::Mismatch(found) = &whole.alarm.symptom {
            rows.extend(found.only_left.iter().take(3).cloned());
            rows.extend(found.only_right.iter().take(3).cloned());
        }
        let is_schema = |step: &&Step| matches!(step, Step::Statement(it) if snapshot.model.effect(it) == Effect::Schema && it.expected.is_none());
        let schema = whole
            .setup
            .iter()
            .filter(is_schema)
            .flat_map(|it| [it.clone(), Step::AwaitIndexes])
            .collect_vec();
        let side = if self.executor.against().is_some() { Side::Both } else { Side::Main };
        for slice in snapshot.model.slices(&subject.statement, &rows) {
            let data = [Step::from(Statement { side, ..slice })];
            for setup in
                [[&schema[..], &data].concat(), [&data[..], &schema].concat()].into_iter().dedup()
            {
                for statement in [subject.statement.clone(), subject.as_sent()].into_iter().dedup()
                {
                    if let Some(evidence) = self.trial(&setup, &statement, fault)? {
                        return Ok(Some((statement, evidence)));
                    }
                }
            }
        }
        let statement = subject.as_sent();
        if !has_history {
            return Ok(self.trial(&[], &statement, fault)?.map(|evidence| (statement, evidence)));
        }
        let evidence = self.shorten(&statement, whole, fault)?;
        Ok(is_within(&evidence.setup, MOST_STEPS, MOST_BYTES).then_some((statement, evidence)))
    }

    /// Leaves out runs of statements, for a fault that needs the way in which the graph was made.
    fn shorten(
        &mut self,
        statement: &Statement,
        mut evidence: Evidence,
        fault: &Fault,
    ) -> anyhow::Result<Evidence> {
        let is_transaction = |step: &Step| matches!(step, Step::Statement(it) if Transaction::of(&it.text).is_some());
        let mut steps_left = MOST_LOADS * evidence.setup.len().max(MOST_STEPS);
        let mut level = 0;
        'levels: while let Some(choices) =
            without_runs(&Vec::from_iter(0..evidence.setup.len()), level)
        {
            for kept in choices {
                let Some(left) = steps_left.checked_sub(kept.len() + 1) else { break 'levels };
                steps_left = left;
                let setup =
                    kept.iter().map(|at| &evidence.setup[*at]).filter(|it| !is_transaction(it));
                if let Some(shorter) =
                    self.trial(&setup.cloned().collect_vec(), statement, fault)?
                {
                    (evidence, level) = (shorter, level.saturating_sub(1));
                    continue 'levels;
                }
            }
            level += 1;
        }
        Ok(evidence)
    }

    /// Loads the setup and judges the statement, just as the user's own were.
    fn trial(
        &mut self,
        setup: &[Step],
        statement: &Statement,
        fault: &Fault,
    ) -> anyhow::Result<Option<Evidence>> {
        if self.executor.is_stopped() {
            return Ok(None);
        }
        let mut tally = Tally::default();
        let engines = Engines::new(self.executor, &mut tally, None);
        let mut examiner = Examiner::begin(engines, self.language, &fault.oracles, Access::Free)?;
        examiner.begin_setup(setup.len());
        for step in setup {
            if examiner.load(step, 0)?.is_some() {
                return Ok(None);
            }
        }
        let subject =
            Subject::new(0, Statement::write(statement.text.clone(), statement.parameters.clone()));
        examiner.examine_statement(subject, false)?;
        examiner.judge_pending_writes()?;
        let subject = examiner.done.pop().filter(|it| it.judgement() == fault.judgement);
        let subject =
            subject.filter(|it| fault.judgement == Judgement::Differs || it.departures.is_empty());
        let evidence = subject.as_ref().and_then(|it| it.chief_evidence(self.language)).cloned();
        let evidence = evidence
            .filter(|(_, it)| it.side == fault.side && it.symptom.normalized() == fault.symptom);
        Ok(evidence.map(|(step, alarm)| Evidence::new(setup.to_vec(), step, alarm)))
    }

    fn reduce(&mut self, evidence: Evidence) -> anyhow::Result<(Reduced, Diagnosis)> {
        let mut reducer = Reducer::new(self.executor, self.language, self.budget);
        let confirmed = reducer.confirm(&evidence.into());
        let (mut reduced, mut diagnosis) = (reducer.reduce(&confirmed), Diagnosis::default());
        if !self.findings.has_reduced(&reduced) {
            reduced = reducer.contradict(reduced, &confirmed);
            reduced = reducer.verify(reduced, &confirmed).unwrap_or_else(|| confirmed.into());
            diagnosis = reducer.diagnose(&reduced);
        }
        reducer.finish()?;
        Ok((reduced, diagnosis))
    }

    /// No oracle derives a difference that a departure explains, or one in a statement that does
    /// not parse. So each candidate is compared afresh.
    fn shrink(
        &mut self,
        subject: Statement,
        mut evidence: Evidence,
        fault: &Fault,
    ) -> anyhow::Result<Reduced> {
        let mut scenario = Scenario { setup: evidence.setup.clone(), subject };
        let (mut tried, mut ending) = (vec![scenario.clone()], Ending::Minimal);
        let phases = [None].into_iter().chain(PASSES.map(Some)).collect_vec();
        let mut idle_phases = 0;
        'rounds: for pass in phases.iter().cycle() {
            let mut site = 0;
            idle_phases += 1;
            'sites: while let Some(candidates) = self.candidates(&scenario, *pass, site) {
                let is_well_behaved = self.language.is_well_behaved(&scenario);
                for candidate in candidates {
                    if self.executor.is_stopped() {
                        ending = Ending::Interrupted;
                        break 'rounds;
                    } else if tried.len() as u64 > self.budget {
                        ending = Ending::OutOfSteps;
                        break 'rounds;
                    } else if tried.contains(&candidate)
                        || (is_well_behaved && !self.language.is_well_behaved(&candidate))
                    {
                        continue;
                    }
                    tried.push(candidate.clone());
                    if let Some(smaller) =
                        self.trial(&candidate.setup, &candidate.subject, fault)?
                    {
                        (scenario, evidence, idle_phases) = (candidate, smaller, 0);
                        continue 'sites;
                    }
                }
                site += 1;
            }
            if idle_phases == phases.len() {
                break;
            }
        }
        let mut rate = Rate { failures: 0, runs: RERUNS };
        for _ in 0..RERUNS {
            rate.failures +=
                u32::from(self.trial(&scenario.setup, &scenario.subject, fault)?.is_some());
        }
        Ok(Reduced { rate, ending, steps: tried.len() as u64, ..Reduced::as_it_is(evidence) })
    }

    /// Without a pass, the candidates leave out statements of the setup.
    fn candidates(
        &self,
        scenario: &Scenario,
        pass: Option<Pass>,
        site: usize,
    ) -> Option<Vec<Scenario>> {
        match pass {
            None => {
                let with_setup = |setup| Scenario { setup, subject: scenario.subject.clone() };
                let mut scenarios =
                    without_runs(&scenario.setup, site)?.into_iter().map(with_setup).collect_vec();
                if let (0, Some((Step::Statement(last), setup))) =
                    (site, scenario.setup.split_last())
                {
                    scenarios.push(Scenario { setup: setup.to_vec(), subject: last.clone() });
                }
                Some(scenarios)
            }
            Some(Pass::Expressions) if !self.language.parses(&scenario.subject) => {
                let with_text = |text: String| {
                    let mut scenario = scenario.clone();
                    scenario.subject.parameters.retain(|name, _| text.contains(name));
                    scenario.subject.text = text;
                    scenario
                };
                Some(
                    fewer_tokens(&scenario.subject.text, site)?
                        .into_iter()
                        .map(with_text)
                        .collect(),
                )
            }
            Some(Pass::Names) if !self.language.parses(&scenario.subject) => {
                Some(vec![without_word(scenario, site)?])
            }
            Some(pass) => self.language.smaller(scenario, pass, site),
        }
    }
}

fn is_within(setup: &[Step], steps: usize, bytes: usize) -> bool {
    let size = |it: Statement| it.text.len() + Value::map(it.parameters).to_string().len();
    setup.len() <= steps && setup.iter().flat_map(Step::subjects).map(size).sum::<usize>() <= bytes
}
