//! Sends a user's statement, and tells which of its errors and overruns are evidence against the engine.

use std::sync::LazyLock;

use gdbfuzz_case::{FailureKind, Step};
use gdbfuzz_findings::text::clip;
use gdbfuzz_language::live::{Prediction, Rules};
use gdbfuzz_replay::{Outcome, Symptom};
use regex::Regex;

use crate::engines::Reply;
use crate::examiner::{Examiner, RELOAD_FAILED, SMALL_GRAPH};
use crate::subject::Subject;

/// Codes and words by which an engine says that it has a fault.
static OWN_FAULT: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"(?i)DatabaseError|assert|panic|unreachable|NullPointer|OutOfBounds|ClassCast";
    Regex::new(words).expect("a valid pattern")
});

impl Examiner<'_> {
    /// Sends the statement as it is written, to every engine.
    pub(super) fn ask(&mut self, subject: &mut Subject) -> anyhow::Result<()> {
        let sent = self.engines.for_all(&subject.as_sent());
        let step = Step::from(sent.clone());
        let reply = self.engines.send(&step)?;
        self.note_errors(subject, &step, &reply);
        if sent.writes {
            self.record_write(sent, &reply);
        }
        subject.answers = reply.answers;
        Ok(())
    }

    pub(super) fn note_errors(&mut self, subject: &mut Subject, step: &Step, reply: &Reply) {
        for alarm in &reply.alarms {
            if alarm.symptom.is_runaway() && self.size > SMALL_GRAPH {
                subject.leave_unjudged(
                    "it overran the timeout twice, which on this graph may be right",
                );
            } else if !self.may_be_the_users_mistake(subject, &alarm.symptom) {
                subject.add_alarm((step.clone(), alarm.clone()));
            }
        }
        match &reply.outcome {
            None => subject.leave_unjudged("the run was stopped"),
            Some(Outcome::StateUnknown) => subject.leave_unjudged(RELOAD_FAILED),
            Some(Outcome::Rejected { failure, .. }) if !matches!(step, Step::Statement(_)) => {
                subject.leave_unjudged(failure.to_string())
            }
            Some(Outcome::Broke) if !matches!(step, Step::Statement(_)) => {
                subject.leave_unjudged("it failed")
            }
            Some(_) => {}
        }
        if std::mem::take(&mut self.engines.has_restarted) && !self.is_followed {
            self.is_stale = true;
        }
    }

    pub(super) fn leave_unjudged_if_rejected(&self, subject: &mut Subject) {
        let Some(Err(failure)) = &subject.answers[0] else { return };
        let who =
            if matches!(subject.answers[1], Some(Err(_))) { "both engines" } else { "the engine" };
        let words = clip(failure.message.lines().next().unwrap_or_default(), 200);
        subject.leave_unjudged(match failure.kind {
            FailureKind::Limit => format!("it met a limit ({words})"),
            _ => format!("{who} rejected it ({words})"),
        });
    }

    /// A dialect lists only the errors that generated statements can meet. A user's may also call a
    /// procedure wrongly, or make an index twice.
    fn may_be_the_users_mistake(&self, subject: &Subject, symptom: &Symptom) -> bool {
        let Symptom::InternalError(failure) = symptom else { return false };
        let is_mistaken = || {
            let prediction = self.predict(&subject.statement, Rules::Build);
            matches!(prediction, Prediction::Invalid(_) | Prediction::Error { .. })
        };
        failure.kind == FailureKind::Internal
            && !OWN_FAULT.is_match(&format!("{} {}", failure.code, failure.message))
            && (!self.model.is_in_dialect(&subject.statement) || is_mistaken())
    }
}
