//! Holds the answer that an engine gave to what the reference evaluator expects.

use std::sync::Arc;

use gdbfuzz_case::{Check, Expected, Mismatch, Side, Statement, Step, Void};
use gdbfuzz_graph::Table;
use gdbfuzz_language::live::{Predicted, Prediction, Rules, source};
use gdbfuzz_replay::{Alarm, Symptom};

use crate::examiner::Examiner;
use crate::rows::{aligned, mismatch_in};
use crate::subject::Subject;

pub const IMPRECISE_VALUES: &str = "it differs from the reference evaluator, which may lack the last digits of the values \
                           that it read back";

/// `None` if the language allows the table.
pub fn mismatch_with(predicted: &Predicted, table: &Table) -> Result<Option<Mismatch>, Void> {
    let Some(expected) = &predicted.table else { return Ok(None) };
    let results = [("actual".into(), aligned(table, &expected.columns))];
    mismatch_in(&predicted.check(&Statement::default()), &results.into())
}

impl Examiner<'_> {
    /// Judges the rows, and gives the prediction by which it did. A write's graph is judged later.
    pub(super) fn expect_answer(
        &mut self,
        subject: &mut Subject,
        table: &Table,
    ) -> Option<Box<Predicted>> {
        if !self.oracles.iter().any(|name| self.language.trusts_evaluator(name))
            && !subject.statement.writes
        {
            return None;
        }
        let prediction = match self.predict(&subject.statement, Rules::Declared) {
            // Only a database that the evaluator followed is sure to have the constraints that it knows.
            Prediction::Error { why, is_due: true }
                if self.is_followed || !subject.statement.writes =>
            {
                self.miss_error(subject, table, &why);
                return None;
            }
            Prediction::Error { .. } | Prediction::Open(_) => {
                self.predict(&subject.statement, Rules::Build)
            }
            other => other,
        };
        let why = match prediction {
            Prediction::Answer(predicted) => return self.judge_rows(subject, table, predicted),
            Prediction::Open(why) => format!("the language has no one right answer ({why})"),
            Prediction::Error { why, .. } | Prediction::Invalid(why) => {
                format!("the reference evaluator takes it for an error ({why})")
            }
            Prediction::Unknown(why) => why,
        };
        subject.why_no_prediction = Some(why);
        None
    }

    fn judge_rows(
        &mut self,
        subject: &mut Subject,
        table: &Table,
        predicted: Box<Predicted>,
    ) -> Option<Box<Predicted>> {
        if !self.oracles.contains(&predicted.judge[0]) {
            return subject.statement.writes.then_some(predicted);
        }
        match mismatch_with(&predicted, table) {
            Err(void) => subject.leave_unjudged(void.to_string()),
            Ok(None) if predicted.after.is_some() => {}
            Ok(None) => {
                let has_rows = !table.rows.is_empty();
                self.add_check(subject, predicted.check(&subject.statement), None, has_rows);
            }
            Ok(Some(found)) => {
                let is_excused = match self.predict(&subject.statement, Rules::Build) {
                    Prediction::Answer(build) => mismatch_with(&build, table) == Ok(None),
                    _ => true,
                };
                if !(is_excused && self.blame_departures(subject))
                    && self.model.uses_blurred_values(&subject.statement)
                {
                    subject.why_no_prediction = Some(IMPRECISE_VALUES.into());
                    if !self.engines.are_two() {
                        subject.leave_unjudged(IMPRECISE_VALUES);
                    }
                    return None;
                }
                self.add_check(subject, predicted.check(&subject.statement), Some(found), true);
            }
        }
        Some(predicted)
    }

    /// Returns whether an undeclared departure changes the statement's answer.
    pub(super) fn blame_departures(&self, subject: &mut Subject) -> bool {
        subject.departures = self.model.departures_behind(&subject.statement);
        !subject.departures.is_empty()
    }

    fn miss_error(&mut self, subject: &mut Subject, table: &Table, why: &str) {
        let expected = Expected::any_error();
        let found = expected.mismatch(&[Ok(table)]);
        let statement =
            Statement { expected: Some(Arc::new(expected)), ..subject.statement.clone() };
        let check = Check {
            oracle: "error".into(),
            source: Some(source("", &subject.statement)),
            steps: vec![statement.into()],
            ..Check::default()
        };
        self.blame_departures(subject);
        subject.notes.push(format!("The language calls for an error: {why}."));
        self.add_check(subject, check, found, true);
    }

    /// Notes a check that was judged on answers which were there already.
    pub(super) fn add_check(
        &mut self,
        subject: &mut Subject,
        check: Check,
        found: Option<Mismatch>,
        informative: bool,
    ) {
        subject.checks.push((check.oracle.clone(), found.is_none()));
        let step = Step::from(check);
        let alarm = found.map(alarm_of);
        self.engines.count(&step, alarm.as_ref(), informative);
        subject.alarms.extend(alarm.map(|alarm| (step, alarm)));
    }
}

pub fn alarm_of(found: Mismatch) -> Alarm {
    Alarm {
        step: 0,
        statement: None,
        side: Side::Main,
        symptom: Symptom::Mismatch(Box::new(found)),
    }
}
