//! Which finding a failure belongs to, found out by experiment.
//!
//! A failure that is cheap to run is shrunk until it needs just what a finding needs. Then the
//! failure itself is run without one of those needs. If it still fails, it holds another fault too,
//! and that is shrunk with the repair held. For a crash, a hang or an error, and for a query that has
//! just been explained on another graph, the repairs are run first, and are enough if they mend it.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use gdbfuzz_case::{Header, Step};
use gdbfuzz_replay::{
    Confirmed, DEFAULT_STEPS, Ending, Evidence, Executor, FLAKY_RUNS, Lost, Narrowed, OnBaseline,
    Reducer, Repaired, Suspect, Symptom, flattened,
};

use crate::examine::{Examination, Proof};
use crate::fingerprint::names_its_place;
use crate::{FindingIndex, Findings, Fingerprint};

/// The most faults that are looked for in one failure.
const FAULTS_PER_FAILURE: usize = 4;
/// So many of a query's repairs must mend its other failures.
const REPAIRS_PER_SIBLING: usize = 2;
/// The reruns of a failure that does not show again, once one of its kind has had them all in vain.
const RUNS_AFTER_A_FLAKY_ONE: u32 = 2;
/// The time for the reduction of a flaky failure, and of one whose kind has already had that in vain.
const FLAKY_TIME: Duration = Duration::from_secs(45);
const FLAKY_TIME_AGAIN: Duration = Duration::from_secs(5);
/// A query that takes the engine seconds to plan may fail on every graph of its iteration.
const TIME_PER_QUERY: Duration = Duration::from_secs(20);

/// What a failure turned out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribution {
    /// An experiment, the place that its crash names, or its query shows it to be this finding again.
    Repeat(FindingIndex),
    Reduced(FindingIndex),
    /// It counts towards this finding, though no reduction of it came to an end.
    Unreduced(FindingIndex),
    /// It did not fail again, and counts towards the finding that stands for such failures.
    Flaky(FindingIndex),
    /// It was a hang, and answered when it was given longer.
    Slow,
    /// The baseline fails in the same way.
    OnBaseline,
    /// The run was stopped, or an engine lost, before anything was proved.
    Interrupted,
}

pub struct Explanation {
    pub attribution: Attribution,
    /// The findings of the other faults in it.
    pub others: Vec<FindingIndex>,
    /// What was proved before an engine was lost still holds.
    pub lost: Option<Box<Lost>>,
}

impl Attribution {
    pub fn finding(self) -> Option<FindingIndex> {
        use Attribution::*;
        match self {
            Repeat(finding) | Reduced(finding) | Unreduced(finding) | Flaky(finding) => {
                Some(finding)
            }
            Slow | OnBaseline | Interrupted => None,
        }
    }
}

/// Explains the failures of one run of a case, and remembers what the next ones can use.
pub struct Examiner<'a> {
    findings: &'a Findings,
    header: Header,
    /// The last setup, and its outcome as one statement.
    flattened: Option<(Vec<Step>, Option<Vec<Step>>)>,
    /// By the text of the query and the symptom.
    queries: HashMap<Key, FailedQuery>,
    /// Once the failures of one query have taken this long, the rest count as its latest fault, if
    /// that is a new one. They might as well have been skipped, so this holds only where checks are.
    pub time_per_query: Duration,
}

type Key = (Vec<String>, String);

#[derive(Clone, Default)]
struct FailedQuery {
    /// The latest comes first.
    faults: Vec<Fault>,
    spent: Duration,
}

/// A fault that a query was found to have.
#[derive(Clone)]
struct Fault {
    finding: FindingIndex,
    /// The text of the check's statement that is at fault.
    statement: String,
    /// The traits without which that statement is rid of it, the gentlest first.
    repairs: Vec<String>,
}

impl<'a> Examiner<'a> {
    pub fn new(findings: &'a Findings, header: Header) -> Examiner<'a> {
        let (flattened, queries) = Default::default();
        Examiner { findings, header, flattened, queries, time_per_query: TIME_PER_QUERY }
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn explain(
        &mut self,
        executor: &mut Executor,
        baseline: Option<&mut Executor>,
        suspect: &Suspect,
    ) -> Explanation {
        let (began, isolated) = (Instant::now(), suspect.isolated());
        let explanation = self.examine(executor, baseline, suspect, &isolated, false);
        self.queries.entry(key(&isolated)).or_default().spent += began.elapsed();
        explanation
    }

    /// Reduces each fault of a failure in full, with none of the shortcuts that `explain` takes.
    pub fn audit(
        &mut self,
        executor: &mut Executor,
        baseline: Option<&mut Executor>,
        suspect: &Suspect,
    ) -> Explanation {
        self.examine(executor, baseline, suspect, &suspect.isolated(), true)
    }

    fn examine(
        &mut self,
        executor: &mut Executor,
        mut baseline: Option<&mut Executor>,
        suspect: &Suspect,
        isolated: &Evidence,
        is_audit: bool,
    ) -> Explanation {
        let alone = |attribution, lost| Explanation { attribution, others: Vec::new(), lost };
        let on_baseline = match baseline.as_mut().map(|it| self.ask(it, isolated)).transpose() {
            Err(lost) => return alone(Attribution::Interrupted, Some(lost)),
            // A baseline that is stopped judges nothing, which would pass for a regression.
            Ok(_) if executor.is_stopped() => return alone(Attribution::Interrupted, None),
            Ok(Some(OnBaseline::Fails)) => return alone(Attribution::OnBaseline, None),
            Ok(verdict) => verdict,
        };
        let budget = self.findings.settings().reduction_steps.unwrap_or(DEFAULT_STEPS);
        let mut reducer = Reducer::new(executor, self.findings.language(), budget);
        reducer.limit_time(self.findings.settings().reduction_time);
        // What else the baseline trips over must be free to go, or an old fault would seem new.
        reducer.set_baseline(baseline, on_baseline == Some(OnBaseline::Passes));
        let (findings, header) = (self.findings, self.header.clone());
        let mut examination = Examination { findings, header, reducer, on_baseline };

        let repeated = match is_audit {
            true => None,
            false => self.by_repairs(&mut examination, isolated),
        };
        let mut attributions = match repeated {
            Some(findings) => findings.into_iter().map(Attribution::Repeat).collect(),
            None => self.by_shrinking(&mut examination, suspect, isolated, is_audit),
        };
        let attribution = attributions.remove(0);
        let others = attributions.into_iter().filter_map(Attribution::finding).collect();
        Explanation { attribution, others, lost: examination.reducer.finish().err() }
    }

    /// A history takes long to load, so it is sent only if its outcome does not show the failure.
    /// The evaluator is sure of that outcome only in a case that was generated.
    fn ask(
        &mut self,
        baseline: &mut Executor,
        failure: &Evidence,
    ) -> Result<OnBaseline, Box<Lost>> {
        let is_generated = self.header.origin.as_ref().is_some_and(|it| it.iteration > 0);
        if is_generated
            && let Some(flat) = self.flat(failure)
            && baseline.compare(&flat, 1)? == OnBaseline::Fails
        {
            return Ok(OnBaseline::Fails);
        }
        baseline.compare(failure, 1)
    }

    /// The failure on the outcome of its history.
    fn flat(&mut self, failure: &Evidence) -> Option<Evidence> {
        Some(Evidence::new(
            self.flatten(&failure.setup)?,
            failure.step.clone(),
            failure.alarm.clone(),
        ))
    }

    fn flatten(&mut self, setup: &[Step]) -> Option<Vec<Step>> {
        self.flattened.take_if(|(last, _)| last != setup);
        let flatten = || (setup.to_vec(), flattened(setup, self.findings.language()));
        self.flattened.get_or_insert_with(flatten).1.clone()
    }

    /// The findings whose repairs mend the failure, where that can be told without shrinking it.
    fn by_repairs(
        &mut self,
        examination: &mut Examination,
        failure: &Evidence,
    ) -> Option<Vec<FindingIndex>> {
        let symptom = &failure.alarm.symptom;
        if names_its_place(symptom) {
            return Some(vec![examination.find_by_place(failure)?]);
        } else if symptom.is_costly() {
            return Some(vec![examination.mending(&Confirmed::assumed(failure.clone()))?]);
        }
        let key = key(failure);
        let FailedQuery { faults, spent } = self.queries.get(&key).cloned().unwrap_or_default();
        if symptom.name() != Symptom::WRONG_RESULT {
            let statement = failure.subjects().pop()?.text;
            if let Some(fault) = faults.iter().find(|it| it.statement == statement) {
                return Some(vec![fault.finding]);
            }
            // A message says enough that the repairs need only bear it out.
            let finding = examination.mending(&Confirmed::assumed(failure.clone()))?;
            let fault = Fault { finding, statement, repairs: Vec::new() };
            self.queries.entry(key).or_default().faults.push(fault);
            return Some(vec![finding]);
        }
        let Fault { finding: latest, statement: likely, .. } = faults.first()?;
        let is_overdue = spent >= self.time_per_query && self.findings.settings().skips;
        // A guess must not leave a run green, as one in favour of a known issue could.
        if is_overdue && self.findings.get(*latest).is_new() {
            return Some(vec![*latest]);
        }
        let reducer = &mut examination.reducer;
        // A fault that rests on the order of ids may show only after the history itself.
        let on_flat = self.flat(failure).and_then(|flat| reducer.culprit(&flat, likely));
        let culprit = Confirmed::assumed(on_flat.or_else(|| reducer.culprit(failure, likely))?);
        for Fault { finding, repairs, .. } in &faults {
            if reducer.is_mended_by(&culprit, &repairs[..repairs.len().min(REPAIRS_PER_SIBLING)]) {
                return Some(vec![*finding]);
            }
        }
        let all = Vec::from_iter(faults.iter().filter_map(|it| Some(it.repairs.first()?.as_str())));
        let has_all =
            all.len() > 1 && matches!(reducer.repair(&culprit, &all), Repaired::Passes(_));
        has_all.then(|| faults.iter().map(|it| it.finding).collect())
    }

    /// Gives an attribution for each fault in the failure, and at least one.
    fn by_shrinking(
        &mut self,
        examination: &mut Examination,
        suspect: &Suspect,
        failure: &Evidence,
        is_audit: bool,
    ) -> Vec<Attribution> {
        let flat = self.flatten(&failure.setup);
        let runs =
            if examination.has_met_flaky(failure) { RUNS_AFTER_A_FLAKY_ONE } else { FLAKY_RUNS };
        let mut confirmed = examination.reducer.confirm_on(suspect, flat.as_deref(), runs);
        if self.findings.settings().skips {
            let is_again = examination.find(&Fingerprint::of_unreduced(failure)).is_some();
            examination.reducer.limit_flaky_reductions(if is_again {
                FLAKY_TIME_AGAIN
            } else {
                FLAKY_TIME
            });
        }
        let (mut attributions, mut statement) = (Vec::<Attribution>::new(), None);
        while attributions.len() < FAULTS_PER_FAILURE {
            let (attribution, Narrowed { culprit, reduced }) =
                shrink(examination, &confirmed, is_audit);
            let is_news = attribution.finding().is_some()
                && attributions.iter().all(|it| it.finding() != attribution.finding());
            if !is_news && !attributions.is_empty() {
                break;
            }
            // The failure counts towards the last one, whose repair is the one that makes it pass.
            attributions.insert(0, attribution);
            let is_telling = confirmed.is_plain()
                && reduced.ending != Ending::Unreduced
                && !names_its_place(&failure.alarm.symptom);
            let (Some(culprit), Some(finding), true) = (culprit, attribution.finding(), is_telling)
            else {
                break;
            };
            let traits = reduced.evidence.traits(self.findings.language());
            let text = culprit.subjects().pop().map(|it| it.text).unwrap_or_default();
            let statement = statement.get_or_insert(text).clone();
            let (repairs, rest) = examination.rest_of(culprit, &traits);
            let faults = &mut self.queries.entry(key(failure)).or_default().faults;
            if faults.iter().all(|it| (it.finding, &it.repairs) != (finding, &repairs)) {
                faults.insert(0, Fault { finding, statement, repairs });
            }
            let Some(rest) = rest else { break };
            confirmed = Confirmed::assumed(rest);
        }
        attributions
    }
}

fn key(failure: &Evidence) -> Key {
    let queries = failure.step.subjects().into_iter().map(|query| query.text);
    (queries.collect(), failure.alarm.symptom.normalized())
}

/// Shrinks a failure until it is a finding's case again, or to its end.
fn shrink(
    examination: &mut Examination,
    confirmed: &Confirmed,
    is_audit: bool,
) -> (Attribution, Narrowed) {
    let (findings, is_regression) = (examination.findings, examination.on_baseline.is_some());
    let (symptom, mut familiar) = (&confirmed.evidence.alarm.symptom, None);
    let takes_shortcut = !is_audit && !names_its_place(symptom);
    let mut is_familiar = |evidence: &Evidence| {
        let fingerprint = Fingerprint::of(evidence, findings.language());
        familiar = findings.groups().find(&fingerprint, is_regression).filter(|_| takes_shortcut);
        familiar.is_some()
    };
    let narrowed = match findings.settings().reduction_steps.is_none() && symptom.is_costly() {
        true => Narrowed { culprit: None, reduced: confirmed.clone().into() },
        false => examination.reducer.narrow(confirmed, &mut is_familiar),
    };
    if let Some(finding) = familiar {
        return (Attribution::Repeat(finding), narrowed);
    }
    let attribution = match examination.prove(narrowed.reduced.clone(), confirmed) {
        Proof::Of(finding, Ending::Minimal | Ending::OutOfSteps) => Attribution::Reduced(finding),
        Proof::Of(finding, _) if confirmed.rate.failures == 0 && confirmed.rate.runs > 0 => {
            Attribution::Flaky(finding)
        }
        Proof::Of(finding, _) => Attribution::Unreduced(finding),
        Proof::Slow => Attribution::Slow,
        Proof::Interrupted => Attribution::Interrupted,
    };
    (attribution, narrowed)
}
