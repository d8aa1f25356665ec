//! Compares what the two engines answered to one statement.

use gdbfuzz_case::{Check, FailureKind, Relation, Side, Statement, Tolerance};
use gdbfuzz_graph::Table;
use gdbfuzz_language::live::{Prediction, Rules, source};
use gdbfuzz_replay::{Alarm, Symptom};

use crate::agreement::{Agreement, Comparison};
use crate::examiner::Examiner;
use crate::expectation::{alarm_of, mismatch_with};
use crate::rows::{aligned, mismatch};
use crate::subject::{Difference, Evidence, Subject};

pub const ORACLE: &str = "differential";
/// The names of the two answers.
pub const FIRST: &str = "first_engine";
pub const SECOND: &str = "second_engine";

/// A check that sends the statement to each engine.
pub fn side_by_side(subject: &Subject, relation: Option<Relation>, tolerance: Tolerance) -> Check {
    let on =
        |name: &str, side| Statement { name: Some(name.into()), side, ..subject.as_sent() }.into();
    Check {
        oracle: ORACLE.into(),
        source: Some(source("engine", &subject.statement)),
        steps: vec![on(FIRST, Side::Main), on(SECOND, Side::Against)],
        expectations: Vec::from_iter(relation),
        tolerance,
        ..Check::default()
    }
}

impl Examiner<'_> {
    /// Notes a difference if only one of the engines rejected the statement.
    pub(super) fn compare_outcomes(&mut self, subject: &mut Subject) {
        let (side, failure) = match &subject.answers {
            [Some(Err(failure)), Some(Ok(_))] => (Side::Main, failure.clone()),
            [Some(Ok(_)), Some(Err(failure))] => (Side::Against, failure.clone()),
            _ => return,
        };
        let who = if side == Side::Main { "first" } else { "second" };
        if failure.kind == FailureKind::Limit {
            return subject.leave_unjudged(format!(
                "on the {who} engine it met a limit ({})",
                failure.message
            ));
        }
        let symptom = Symptom::InternalError(failure);
        let alarm = Alarm { step: 0, statement: Some(subject.as_sent()), side, symptom };
        let relation = Relation::Equal(FIRST.into(), SECOND.into());
        let relation = Some(relation).filter(|_| !subject.statement.writes);
        let check = side_by_side(subject, relation, self.model.tolerance());
        let what = format!("only the {who} engine rejects it");
        self.answers_differ(subject, &what, (check.into(), alarm));
    }

    pub(super) fn compare_rows(&mut self, subject: &mut Subject) -> anyhow::Result<()> {
        let answers = std::mem::take(&mut subject.answers);
        let agreement = match &answers {
            [Some(Ok(first)), Some(Ok(second))] => Some(self.agreement(subject, [first, second])),
            _ => None,
        };
        subject.answers = answers;
        let Some(agreement) = agreement.transpose()? else { return Ok(()) };
        match agreement {
            Agreement::Same => {}
            Agreement::Lawful(note) => subject.notes.push(note),
            Agreement::Undecided(why) => {
                let why = format!("the answers differ, and may have the right to: {why}");
                subject.leave_unjudged(why);
                return Ok(());
            }
            Agreement::Different(mut found) => {
                let is_ordered = matches!(found.relation, Relation::Sequence(..));
                let relation = if is_ordered { Relation::Sequence } else { Relation::Equal };
                found.relation = relation(FIRST.into(), SECOND.into());
                let tolerance = self.tolerance_for(&subject.statement);
                let check = side_by_side(subject, Some(found.relation.clone()), tolerance);
                self.answers_differ(subject, "the rows differ", (check.into(), alarm_of(*found)));
                return Ok(());
            }
        }
        // A write is compared when its graph is.
        if !subject.statement.writes {
            let has_rows = matches!(&subject.answers[0], Some(Ok(table)) if !table.rows.is_empty());
            self.add_agreement(subject, has_rows);
        }
        Ok(())
    }

    /// Notes that the engines agree on the statement.
    pub(super) fn add_agreement(&mut self, subject: &mut Subject, informative: bool) {
        let check = side_by_side(subject, None, Tolerance::default());
        self.add_check(subject, check, None, informative);
    }

    fn answers_differ(&mut self, subject: &mut Subject, what: &str, evidence: Evidence) {
        let agrees_with_language = self.agrees_with_language(subject);
        let difference = Difference { what: what.into(), evidence, agrees_with_language };
        self.add_difference(subject, difference);
    }

    /// Compares two answers by what the statement's text leaves open, and then by the evaluator,
    /// which knows what is fixed on this graph.
    pub(super) fn agreement(
        &mut self,
        subject: &mut Subject,
        [first, second]: [&Table; 2],
    ) -> anyhow::Result<Agreement> {
        let latitude = self.model.latitude(&subject.statement, &self.open_keys);
        let comparison = Comparison {
            latitude: &latitude,
            protocol: self.model.tolerance(),
            open_keys: &self.open_keys,
        };
        let may_ask = !subject.statement.writes && !self.is_in_transaction;
        let agreement = comparison.of(first, second, &mut |query| match may_ask {
            true => self.engines.rows_of(query, &mut subject.alarms),
            false => Ok(None),
        })?;
        if matches!(agreement, Agreement::Same)
            || !self.open_keys.is_empty()
            || self.model.uses_blurred_values(&subject.statement)
        {
            return Ok(agreement);
        }
        let mut predictions = [Rules::Build, Rules::Language].into_iter();
        let Some(predicted) =
            predictions.find_map(|rules| match self.predict(&subject.statement, rules) {
                Prediction::Answer(predicted) => Some(predicted),
                _ => None,
            })
        else {
            return Ok(agreement);
        };
        let are_right =
            [first, second].iter().all(|table| mismatch_with(&predicted, table) == Ok(None));
        let relation = if predicted.is_ordered { Relation::Sequence } else { Relation::Equal };
        let tolerance = predicted.tolerance.or(self.model.tolerance());
        Ok(match agreement {
            Agreement::Lawful(_) if are_right => agreement,
            _ if are_right => {
                Agreement::Lawful("The answers differ, and the language allows both.".into())
            }
            _ if predicted.candidates.is_some() => agreement,
            _ => {
                match mismatch(relation, [&first.rows, &aligned(second, &first.columns)], tolerance)
                {
                    Ok(Some(found)) => Agreement::Different(Box::new(found)),
                    _ => agreement,
                }
            }
        })
    }

    fn agrees_with_language(&self, subject: &Subject) -> Option<[bool; 2]> {
        let prediction = self.predict(&subject.statement, Rules::Language);
        let follows = |answer: &Option<_>| match (&prediction, answer) {
            (Prediction::Answer(it), Some(Ok(table))) => {
                Some(mismatch_with(it, table).ok()?.is_none())
            }
            (Prediction::Answer(_), _) => Some(false),
            (Prediction::Error { is_due: true, .. }, answer) => {
                Some(matches!(answer, Some(Err(_))))
            }
            _ => None,
        };
        let [first, second] = &subject.answers;
        Some([follows(first)?, follows(second)?])
            .filter(|_| !self.model.uses_blurred_values(&subject.statement))
    }

    /// Different graphs may rightly give different answers, so those are not shown a second time.
    pub(super) fn add_difference(&mut self, subject: &mut Subject, difference: Difference) {
        if let Some(cause) = &self.divergence {
            return subject.leave_unjudged(format!(
                "{}, but the graphs have differed since {cause}",
                difference.what
            ));
        }
        let (step, alarm) = &difference.evidence;
        self.engines.count(step, Some(alarm), true);
        subject.checks.push((ORACLE.into(), false));
        subject.difference.get_or_insert(difference);
    }
}
