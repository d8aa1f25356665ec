//! One worker's part in learning a dialect.

use std::sync::Mutex;

use gdbfuzz_case::{Case, Header, Side, Step};
use gdbfuzz_probe::{Learner, Lesson};
use gdbfuzz_replay::{Executor, Outcome, Record, Referee, Suspect};

use super::Campaign;
use crate::ledger::{FailureId, Ledger, State};
use crate::plan::Plan;
use crate::session::tester_of;
use crate::triage::Triage;
use crate::{departures, languages, lock};

pub(super) struct Pupil<'a, 'c> {
    campaign: &'a Campaign<'c>,
    /// The plan of the newest stretch that this worker knows of.
    pub plan: Plan,
    /// The errors that may yet turn out to be no faults.
    waiting: Vec<(Header, FailureId, Suspect)>,
}

impl<'a, 'c> Pupil<'a, 'c> {
    pub fn new(campaign: &'a Campaign<'c>, plan: Plan) -> Self {
        Pupil { campaign, plan, waiting: Vec::new() }
    }

    /// Notes what the engine has taken, and keeps back the failures that the learner should see.
    pub fn sift(
        &mut self,
        (header, case, record): (&Header, &Case, &Record),
        mut failures: Vec<(FailureId, Suspect)>,
        triage: &mut Triage,
    ) {
        if let Some(learning) = &mut *lock(&self.campaign.learning) {
            let is_answered = |outcome: &Outcome| {
                matches!(outcome, Outcome::Done | Outcome::Passed { .. } | Outcome::Void(_))
            };
            let answered =
                case.steps.iter().zip(&record.outcomes).filter(|(_, it)| is_answered(it));
            for step in answered.flat_map(|(step, _)| step.parts()) {
                if let Step::Statement(statement) = step
                    && statement.side != Side::Against
                    && !statement.must_fail()
                {
                    for fault in learning.learner.accept(statement) {
                        triage.enter(header, fault);
                    }
                }
            }
            let errors = failures
                .extract_if(.., |(_, suspect)| Learner::may_excuse(&suspect.alarm).is_some());
            self.waiting.extend(errors.map(|(id, suspect)| (header.clone(), id, suspect)));
        }
        triage.add(header, failures);
    }

    /// Learns from the errors that wait, and hands those that are faults to the triage.
    pub fn study(
        &mut self,
        executor: &mut Executor,
        triage: &mut Triage,
        ledger: &Mutex<Ledger>,
    ) -> anyhow::Result<()> {
        let mut learning = lock(&self.campaign.learning);
        let Some(learning) = &mut *learning else { return Ok(()) };
        let mut has_changed = false;
        while let Some((header, id, suspect)) = self.waiting.pop_if(|_| !executor.is_stopped()) {
            match learning.learner.examine(executor, &*self.plan.tester, &suspect) {
                Ok(lesson @ (Lesson::Old | Lesson::New)) => {
                    has_changed |= lesson == Lesson::New;
                    lock(ledger).decide(id, State::Learned);
                }
                lost_or_fault => {
                    triage.add(&header, vec![(id, suspect)]);
                    lost_or_fault?;
                }
            }
        }
        if has_changed {
            learning.dialect = self.campaign.start_stretch(&learning.learner.draft)?;
        }
        // Another worker may have started a stretch too.
        if executor.dialects()[0].name() != learning.dialect.name() {
            let dialect = departures::without(&learning.dialect, &departures::absent(executor));
            let language = languages::tester(dialect.clone(), None)?;
            executor.replace_referee(Referee { dialect, language, has_other_data: false });
        }
        if self.plan.tester.dialect_name() != learning.dialect.name() {
            self.plan.tester = tester_of(executor)?;
        }
        Ok(())
    }

    /// Nothing says whether the errors that still wait are faults.
    pub fn abandon(&mut self, ledger: &Mutex<Ledger>) {
        for (_, id, _) in self.waiting.drain(..) {
            lock(ledger).decide(id, State::Dropped);
        }
    }
}
