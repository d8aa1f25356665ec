//! A failure that waits for its turn.

use std::sync::Arc;
use std::time::Instant;

use gdbfuzz_case::Case;
use gdbfuzz_findings::{Attribution, Clues};
use gdbfuzz_replay::{Alarm, Outcome, Suspect};

use crate::ledger::FailureId;
use crate::supply::Archive;

pub struct Pending<'a> {
    pub id: FailureId,
    pub clues: Clues,
    /// The triage brings this up to date whenever there may be a new finding.
    pub attribution: Attribution,
    pub since: Instant,
    case: Source<'a>,
    outcomes: Arc<[Outcome]>,
    alarm: Alarm,
}

enum Source<'a> {
    Memory(Arc<Case>),
    Archive(Archive<'a>),
}

impl<'a> Pending<'a> {
    pub fn new(
        id: FailureId,
        Suspect { case, outcomes, alarm }: Suspect,
        clues: Clues,
    ) -> Pending<'a> {
        let (attribution, since) = (Attribution::Unseen, Instant::now());
        Pending { id, clues, attribution, since, case: Source::Memory(case), outcomes, alarm }
    }

    /// Frees its case, which takes megabytes.
    pub fn leave_case_to(&mut self, archive: Archive<'a>) {
        self.case = Source::Archive(archive);
    }

    pub fn suspect(&self) -> Suspect {
        let case = match &self.case {
            Source::Memory(case) => case.clone(),
            Source::Archive(archive) => Arc::new(archive.case(&self.clues.header)),
        };
        Suspect { case, outcomes: self.outcomes.clone(), alarm: self.alarm.clone() }
    }

    /// The name of its kind of symptom.
    pub fn kind(&self) -> &'static str {
        self.alarm.symptom.name()
    }
}
