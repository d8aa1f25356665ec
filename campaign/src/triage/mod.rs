//! One worker's failures, from the ledger to their findings. Every one is examined before the
//! worker fuzzes on, and the ledger is told what became of it.

mod scheduler;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use gdbfuzz_case::{Activity, Header, Side, Step};
use gdbfuzz_connectors::Crash;
use gdbfuzz_findings::{
    Attribution, Examiner, Explanation, Finding, FindingIndex, Findings, original,
};
use gdbfuzz_replay::{Alarm, Evidence, Executor, Lost, Suspect, Symptom};

use crate::ledger::{FailureId, Ledger, State};
use crate::lock;

pub use scheduler::{Move, Scheduler};

/// The diagnostics name each failure that takes longer than this to examine.
const SLOW: Duration = Duration::from_secs(1);

/// A finding that the run has just met for the first time, and the step in which it did.
pub struct Met {
    pub finding: Finding,
    pub step: Step,
}

/// A failure that waits for its turn.
struct Pending {
    id: FailureId,
    header: Arc<Header>,
    suspect: Suspect,
}

pub struct Triage<'a> {
    pub scheduler: Scheduler,

    findings: &'a Findings,
    ledger: &'a Mutex<Ledger>,
    baseline: Option<Executor>,
    examiner: Examiner<'a>,
    queue: VecDeque<Pending>,
    /// The findings that the caller has yet to be given.
    met: VecDeque<Met>,
    /// The loss of an engine is given after the findings that came before it.
    lost: Option<Box<Lost>>,
}

impl<'a> Triage<'a> {
    pub fn new(
        findings: &'a Findings,
        ledger: &'a Mutex<Ledger>,
        baseline: Option<Executor>,
    ) -> Triage<'a> {
        let (scheduler, examiner) =
            (Scheduler::until(None), Examiner::new(findings, Header::default()));
        let (queue, met, lost) = Default::default();
        Triage { scheduler, findings, ledger, baseline, examiner, queue, met, lost }
    }

    /// Enters a failure that is in no iteration into the ledger, and takes it in.
    pub fn enter(&mut self, header: &Header, suspect: Suspect) {
        let id = lock(self.ledger).enter(None);
        self.add(header, vec![(id, suspect)]);
    }

    /// Takes in failures of one run of a case. Those that take longest to examine go last.
    pub fn add(&mut self, header: &Header, failures: Vec<(FailureId, Suspect)>) {
        let header = Arc::new(header.clone());
        let pending = |(id, suspect)| Pending { id, header: header.clone(), suspect };
        self.queue.extend(failures.into_iter().map(pending));
        self.queue.make_contiguous().sort_by_key(|pending| {
            let symptom = &pending.suspect.alarm.symptom;
            (symptom.is_runaway(), symptom.is_costly())
        });
    }

    /// Works on the failures until it meets a finding. `None` means that none is left, or that the
    /// run is stopped. `charge` is told the time of each examination that brought no new finding.
    pub fn next_finding(
        &mut self,
        executor: &mut Executor,
        charge: &mut dyn FnMut(&Step, Duration),
    ) -> Result<Option<Met>, Box<Lost>> {
        let _timing = Activity::Reducing.begin();
        while self.met.is_empty() {
            if let Some(lost) = self.lost.take() {
                return Err(lost);
            }
            let Some(pending) = self.queue.pop_front_if(|_| !executor.is_stopped()) else { break };
            let (began, symptom) = (Instant::now(), pending.suspect.alarm.symptom.normalized());
            let suspect = pending.suspect.clone();
            let state = self.examine(executor, pending);
            let time = began.elapsed();
            if time > SLOW {
                tracing::info!(symptom, ?state, ?time, "a failure was slow to examine");
            }
            self.scheduler.charge(time);
            // The reduction of a new finding is what the run is for.
            if !self.met.iter().any(|met| met.finding.is_new()) {
                charge(suspect.step(), time);
            }
        }
        Ok(self.met.pop_front())
    }

    /// Gives up on the failures that still wait. One whose symptom is news is reported as it is,
    /// unless it would have to be proved a regression.
    pub fn abandon(&mut self) -> Vec<Met> {
        while let Some(Pending { id, header, suspect }) = self.queue.pop_front() {
            if self.baseline.is_none() && self.findings.is_told_by(&suspect.alarm.symptom) {
                self.report_unreduced(id, &header, suspect.isolated());
            } else {
                lock(self.ledger).decide(id, self.scheduler.leftover());
            }
        }
        self.met.drain(..).collect()
    }

    /// Takes in the faults that a server logged as it shut down, such as leaks. No one case caused them.
    pub fn logged_at_exit(&mut self, crashes: Vec<Crash>) -> Vec<Met> {
        for symptom in crashes.into_iter().map(Symptom::Crash) {
            let id = lock(self.ledger).enter(None);
            let alarm = Alarm { step: 0, statement: None, side: Side::Main, symptom };
            let evidence = Evidence::new(Vec::new(), Step::Reset, alarm);
            self.report_unreduced(id, self.findings.header(), evidence);
        }
        self.met.drain(..).collect()
    }

    fn examine(&mut self, executor: &mut Executor, pending: Pending) -> State {
        let Pending { id, header, suspect } = &pending;
        if **header != *self.examiner.header() {
            self.examiner = Examiner::new(self.findings, Header::clone(header));
        }
        let Explanation { attribution, mut others, lost } =
            self.examiner.explain(executor, self.baseline.as_mut(), suspect);
        self.lost = lost;
        let state = match attribution {
            Attribution::Interrupted => {
                self.queue.push_front(pending);
                return State::Waiting;
            }
            Attribution::Repeat(presumed) => self.audit(executor, suspect, presumed, &mut others),
            Attribution::Reduced(finding) => State::Reduced(finding),
            Attribution::Unreduced(finding) => State::Unreduced(finding),
            Attribution::Flaky(finding) => State::Flaky(finding),
            Attribution::Slow => State::Slow,
            Attribution::OnBaseline => State::OnBaseline,
        };
        // The findings are told before the ledger, so that a record which is written meanwhile has
        // the failure in one or the other.
        if let Some(finding) = state.finding() {
            self.count(finding, header, suspect);
        }
        for other in others {
            if !self.findings.is_met(other) {
                self.count(other, header, suspect);
            }
        }
        lock(self.ledger).decide(*id, state);
        state
    }

    /// Now and then a repeat is reduced in full, to measure how often that ends in another finding.
    fn audit(
        &mut self,
        executor: &mut Executor,
        suspect: &Suspect,
        presumed: FindingIndex,
        others: &mut Vec<FindingIndex>,
    ) -> State {
        let is_due = self.scheduler.is_audit_due(lock(self.ledger).totals());
        if !is_due || self.lost.is_some() || suspect.alarm.symptom.is_costly() {
            return State::Repeat(presumed);
        }
        let audit = self.examiner.audit(executor, self.baseline.as_mut(), suspect);
        self.lost = audit.lost;
        let Some(found) = audit.attribution.finding() else { return State::Repeat(presumed) };
        let current = |finding: &FindingIndex| self.findings.current(*finding);
        let audited = Vec::from_iter(audit.others.iter().chain([&found]).map(current));
        let is_right = audited.contains(&current(&presumed));
        if !is_right {
            let [presumed, found] = [presumed, found].map(|it| self.findings.get(it).title);
            let query = suspect.step().subjects().pop().map(|it| it.text);
            tracing::info!(presumed, found, query, "an audit ended in another finding");
        }
        others.extend(audited.into_iter().chain([presumed]));
        State::Audited { presumed, found: if is_right { presumed } else { found } }
    }

    fn count(&mut self, finding: FindingIndex, header: &Header, suspect: &Suspect) {
        let is_kept = self.findings.wants_original(finding);
        let case = is_kept.then(|| original(header, &suspect.isolated()));
        if let Some(finding) = self.findings.count(finding, case.as_ref()) {
            self.met.push_back(Met { finding, step: suspect.step().clone() });
        }
    }

    fn report_unreduced(&mut self, id: FailureId, header: &Header, evidence: Evidence) {
        let finding = self.findings.add_unreduced(header, evidence.clone());
        self.count(finding, header, &evidence.into());
        lock(self.ledger).decide(id, State::Unreduced(finding));
    }
}
