//! One worker's failures, from the ledger to their findings. Each is attributed to a finding or
//! examined, as the scheduler decides, and the ledger is told what became of it.

mod pending;
mod scheduler;

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::Instant;

use gdbfuzz_case::{Activity, CaseFile, Header, Side, Step};
use gdbfuzz_connectors::Crash;
use gdbfuzz_findings::{
    Attribution, BASELINE_RUNS, Examined, Finding, FindingIndex, Findings, original,
};
use gdbfuzz_replay::{Alarm, Evidence, Executor, Lost, Suspect, Symptom};

use crate::ledger::{FailureId, Ledger, State};
use crate::lock;
use crate::supply::Archive;
use pending::Pending;

pub use scheduler::{Budget, Move, Scheduler};

/// A finding that the run has just met for the first time, and the step in which it did.
pub struct Met {
    pub finding: Finding,
    pub step: Step,
}

pub struct Triage<'a> {
    pub scheduler: Scheduler,
    findings: &'a Findings,
    ledger: &'a Mutex<Ledger>,
    baseline: Option<Executor>,
    queue: Vec<Pending<'a>>,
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
        let (queue, met, lost) = Default::default();
        Triage { scheduler: Scheduler::until(None), findings, ledger, baseline, queue, met, lost }
    }

    /// Enters a failure that is in no iteration into the ledger, and takes it in.
    pub fn enter(&mut self, header: &Header, suspect: Suspect) {
        let id = lock(self.ledger).enter(None);
        self.add(header, vec![(id, suspect)]);
    }

    /// Takes in the failures of one run of a case, and asks the baseline about each.
    pub fn add(&mut self, header: &Header, failures: Vec<(FailureId, Suspect)>) {
        let _timing = Activity::Reducing.begin();
        let all_clues = self.findings.clues(header, failures.iter().map(|(_, suspect)| suspect));
        for ((id, suspect), mut clues) in failures.into_iter().zip(all_clues) {
            if let Some(baseline) = &mut self.baseline {
                if self.lost.is_none() {
                    match baseline.compare(&suspect.isolated(), BASELINE_RUNS) {
                        Ok(verdict) => clues.baseline = Some(verdict),
                        Err(lost) => self.lost = Some(lost),
                    }
                }
                // A baseline that is stopped judges nothing, which would pass for a regression.
                if baseline.is_stopped() || self.lost.is_some() {
                    lock(self.ledger).decide(id, self.scheduler.leftover());
                    continue;
                }
            }
            self.queue.push(Pending::new(id, suspect, clues));
        }
    }

    /// Works on the failures until it meets a finding. `None` means that nothing more is due.
    pub fn next_finding(
        &mut self,
        executor: &mut Executor,
        budget: Budget,
    ) -> Result<Option<Met>, Box<Lost>> {
        let _timing = Activity::Reducing.begin();
        while self.met.is_empty() {
            if let Some(lost) = self.lost.take() {
                return Err(lost);
            }
            let began = Instant::now();
            self.attribute();
            let may_examine = self.met.is_empty() && !executor.is_stopped();
            let is_due = |it: &mut Pending| may_examine && self.scheduler.examines_now(it, budget);
            let Some(pending) = self.queue.pop_if(is_due) else { break };
            let kind = pending.kind();
            self.examine(executor, pending);
            self.scheduler.charge(kind, began.elapsed());
        }
        Ok(self.met.pop_front())
    }

    /// Frees the cases of the failures that still wait. They must all be of logged iterations.
    pub fn leave_cases_to(&mut self, archive: Archive<'a>) {
        for pending in &mut self.queue {
            pending.leave_case_to(archive);
        }
    }

    /// Gives up on the failures that still wait. One that looks like no finding is reported as it
    /// is if that would be news.
    pub fn abandon(&mut self) -> Vec<Met> {
        self.attribute();
        while let Some(pending) = self.queue.pop() {
            let Pending { id, clues, .. } = &pending;
            let may_be_new = self.baseline.is_none() || clues.is_regression();
            match self.findings.attribute(clues) {
                Attribution::Presumed(finding) | Attribution::Certain(finding) => {
                    self.count_repeat(&pending, finding)
                }
                Attribution::Unseen if may_be_new && self.findings.is_news(clues) => {
                    self.report_unreduced(*id, &clues.header, pending.suspect().isolated());
                }
                _ => lock(self.ledger).decide(*id, self.scheduler.leftover()),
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

    /// Counts the failures that are now known for repeats, and sorts the rest.
    fn attribute(&mut self) {
        for mut pending in std::mem::take(&mut self.queue) {
            pending.attribution = self.findings.attribute(&pending.clues);
            let is_audit_due = self.scheduler.is_audit_due(lock(self.ledger).totals());
            match pending.attribution {
                Attribution::Certain(finding) => self.count_repeat(&pending, finding),
                Attribution::Presumed(finding) if !is_audit_due => {
                    self.count_repeat(&pending, finding)
                }
                _ => self.queue.push(pending),
            }
        }
        for pending in self.scheduler.sort(&mut self.queue) {
            lock(self.ledger).decide(pending.id, State::Dropped);
        }
    }

    fn examine(&mut self, executor: &mut Executor, pending: Pending<'a>) {
        let (clues, suspect) = (&pending.clues, pending.suspect());
        let examined;
        (examined, self.lost) =
            self.findings.examine(executor, self.baseline.as_mut(), &suspect, clues);
        match examined {
            Examined::Interrupted => self.queue.push(pending),
            Examined::Slow => {
                let siblings = self.queue.extract_if(.., |other| other.clues.is_sibling_of(clues));
                for id in siblings.map(|sibling| sibling.id).chain([pending.id]) {
                    lock(self.ledger).decide(id, State::Slow);
                }
            }
            Examined::Found { finding, original, is_reduced } => {
                let state = match pending.attribution {
                    _ if !is_reduced => State::Unreduced(finding),
                    Attribution::Presumed(presumed) => State::Audited { presumed, found: finding },
                    _ => State::Reduced(finding),
                };
                if is_reduced {
                    self.queue.iter_mut().for_each(|other| other.clues.learn(clues, finding));
                }
                self.count(pending.id, state, clues.step(), Some(&original));
            }
        }
    }

    fn count_repeat(&mut self, pending: &Pending, finding: FindingIndex) {
        let is_kept = self.findings.wants_original(finding);
        let case = is_kept.then(|| original(&pending.clues.header, &pending.suspect().isolated()));
        self.count(pending.id, State::Repeat(finding), pending.clues.step(), case.as_ref());
    }

    fn report_unreduced(&mut self, id: FailureId, header: &Header, evidence: Evidence) {
        let step = evidence.step.clone();
        let (finding, original) = self.findings.add_unreduced(header, evidence);
        self.count(id, State::Unreduced(finding), &step, Some(&original));
    }

    /// The finding is told before the ledger, so that a record which is written meanwhile has the
    /// failure in one or the other.
    fn count(&mut self, id: FailureId, state: State, step: &Step, original: Option<&CaseFile>) {
        if let Some(finding) = state.finding().and_then(|it| self.findings.count(it, original)) {
            self.met.push_back(Met { finding, step: step.clone() });
        }
        lock(self.ledger).decide(id, state);
    }
}
