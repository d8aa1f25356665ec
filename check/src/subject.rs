//! One of the user's statements, and all that came of it.

use gdbfuzz_case::{Side, Statement, Step};
use gdbfuzz_findings::run::Judgement;
use gdbfuzz_language::Language;
use gdbfuzz_language::live::Model;
use gdbfuzz_replay::{Alarm, Symptom};

use crate::alarms::Precedence;
use crate::engines::Answer;

/// An alarm, with the step that raised it.
pub type Evidence = (Step, Alarm);

#[derive(Default)]
pub struct Subject {
    pub line: usize,
    /// The statement as the evaluator reads it, without options for the engine.
    pub statement: Statement,
    pub options: String,
    /// The answers of the main engine and the second.
    pub answers: [Option<Answer>; 2],
    /// The oracle of each check that was judged, and whether that held.
    pub checks: Vec<(String, bool)>,
    /// What shows that the main engine is wrong.
    pub alarms: Vec<Evidence>,
    /// The undeclared departures without which its answer would be right.
    pub departures: Vec<String>,
    pub difference: Option<Difference>,
    /// Why it is not right, whatever checks held.
    pub why_unjudged: Option<String>,
    /// Why the reference evaluator had no say.
    pub why_no_prediction: Option<String>,
    /// Why there is nothing to judge but that the engine took it.
    pub needs_no_check: Option<&'static str>,
    pub notes: Vec<String>,
    pub snapshot: Option<Snapshot>,
}

pub struct Difference {
    /// What differs, in words such as "the rows differ".
    pub what: String,
    pub evidence: Evidence,
    /// Whether the main engine and the second do as the language says, if the evaluator knows.
    pub agrees_with_language: Option<[bool; 2]>,
}

/// The database that a statement ran on.
pub struct Snapshot {
    /// How many steps of the history had run.
    pub steps: usize,
    pub model: Box<dyn Model>,
    /// Whether the evaluator followed all of them.
    pub is_followed: bool,
}

impl Subject {
    pub fn new(line: usize, statement: Statement) -> Subject {
        Subject { line, statement, ..Subject::default() }
    }

    pub fn as_sent(&self) -> Statement {
        Statement {
            text: format!("{}{}", self.options, self.statement.text),
            ..self.statement.clone()
        }
    }

    pub fn leave_unjudged(&mut self, why: impl Into<String>) {
        self.why_unjudged.get_or_insert_with(|| why.into());
    }

    /// What goes wrong on the second engine is a difference, and no fault of the first.
    pub fn add_alarm(&mut self, evidence: Evidence) {
        match (evidence.1.side, &evidence.1.symptom) {
            (Side::Against, Symptom::InternalError(_)) => {}
            (Side::Against, _) if !self.alarms.is_empty() => {
                self.notes
                    .push(format!("The second engine has a {} too.", evidence.1.symptom.name()));
            }
            (Side::Against, symptom) => {
                let what = format!("the second engine has a {}", symptom.name());
                self.difference = Some(Difference { what, evidence, agrees_with_language: None });
            }
            _ => self.alarms.push(evidence),
        }
    }

    pub fn judgement(&self) -> Judgement {
        let breaks = |(_, alarm): &Evidence| {
            alarm.side == Side::Main
                && matches!(alarm.symptom, Symptom::Crash(_) | Symptom::Hang | Symptom::OutOfMemory)
        };
        if self.difference.is_some() && !self.alarms.iter().any(breaks) {
            Judgement::Differs
        } else if !self.alarms.is_empty() {
            Judgement::Wrong
        } else if self.why_unjudged.is_some()
            || (self.checks.is_empty() && self.needs_no_check.is_none())
        {
            Judgement::NotJudged
        } else {
            Judgement::Right
        }
    }

    /// The evidence that its finding starts from. The evaluator's is the quickest to reduce by.
    pub fn chief_evidence(&self, language: &dyn Language) -> Option<&Evidence> {
        if self.judgement() == Judgement::Differs {
            return self.difference.as_ref().map(|difference| &difference.evidence);
        }
        self.alarms.iter().min_by_key(|(step, alarm)| match Precedence::of(step, alarm, language) {
            Precedence::EVALUATOR => (Precedence::CONTRADICTION, 0),
            other => (other, 1),
        })
    }
}
