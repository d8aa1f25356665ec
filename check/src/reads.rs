//! Judges a statement that only reads.

use gdbfuzz_case::{Check, Failure, FailureKind, Relation, Results, Side, Statement, Step};
use gdbfuzz_findings::run::Judgement;
use gdbfuzz_findings::text::clip;
use gdbfuzz_graph::Table;
use gdbfuzz_language::live::{MOST_ROWS, Prediction, Rules, source};
use gdbfuzz_replay::{Alarm, Outcome, Symptom};

use crate::agreement::Agreement;
use crate::examiner::{Access, Examiner, RELOAD_FAILED, SMALL_GRAPH};
use crate::rows::{FIRST, SECOND, mismatch_in};
use crate::subject::Subject;

/// A longer history is not loaded again for the sake of one check.
const MOST_STEPS_RELOADED: usize = 60;

impl Examiner<'_> {
    pub(super) fn examine_read(&mut self, subject: Subject) -> anyhow::Result<()> {
        self.judge_pending_writes()?;
        let again = Subject {
            options: subject.options.clone(),
            ..Subject::new(subject.line, subject.statement.clone())
        };
        let mut subject = self.judge_read(subject)?;
        // Others may write to a server that gdbfuzz only reads.
        let is_mismatch =
            |(_, alarm): &(Step, Alarm)| matches!(alarm.symptom, Symptom::Mismatch(_));
        if self.access == Access::ReadOnly
            && subject.judgement() == Judgement::Wrong
            && subject.alarms.iter().all(is_mismatch)
        {
            let graphs = self.read_graphs()?;
            let has_changed = self.adopt_graph(&graphs);
            subject = self.judge_read(again)?;
            if subject.alarms.is_empty() && !has_changed {
                subject.leave_unjudged("it failed a check, and passed it the second time");
            } else if has_changed && !subject.alarms.is_empty() {
                (subject.alarms, subject.departures) = Default::default();
                subject.leave_unjudged("the graph changed while it was judged");
            }
        }
        self.finish(subject);
        Ok(())
    }

    fn judge_read(&mut self, mut subject: Subject) -> anyhow::Result<Subject> {
        subject.snapshot = Some(self.snapshot());
        self.ask(&mut subject)?;
        self.compare_outcomes(&mut subject);
        self.compare_rows(&mut subject)?;
        match subject.answers[0].clone() {
            Some(Ok(table)) => {
                let prediction = self.expect_answer(&mut subject, &table);
                self.run_metamorphic_checks(&mut subject, &table, prediction.is_some())?;
            }
            Some(Err(failure)) => self.judge_error(&mut subject, failure),
            None => {}
        }
        Ok(subject)
    }

    fn judge_error(&mut self, subject: &mut Subject, failure: Failure) {
        let statement = &subject.statement;
        if !subject.alarms.is_empty()
            || failure.kind == FailureKind::Limit
            || failure.code == Failure::READ_ONLY
        {
            return self.leave_unjudged_if_rejected(subject);
        }
        let is_at_runtime = |failure: &Failure| failure.kind == FailureKind::Expected;
        let both_fail = is_at_runtime(&failure)
            && matches!(&subject.answers[1], Some(Err(it)) if is_at_runtime(it));
        match self.predict(statement, Rules::Declared) {
            Prediction::Error { why, .. } => {
                subject.checks.push(("model".into(), true));
                subject.notes.push(format!("The language calls for an error: {why}."));
            }
            Prediction::Answer(_)
                if is_at_runtime(&failure)
                    && (self.model.must_answer(statement)
                        || self.departs_with_an_error(subject)) =>
            {
                let (sent, symptom) = (subject.as_sent(), Symptom::InternalError(failure));
                let alarm =
                    Alarm { step: 0, statement: Some(sent.clone()), side: Side::Main, symptom };
                subject.alarms.push((sent.into(), alarm));
            }
            Prediction::Unknown(_) if both_fail && has_its_parameters(&subject.statement) => {
                subject.checks.push(("differential".into(), true));
                let words = clip(failure.message.lines().next().unwrap_or_default(), 200);
                subject.notes.push(format!(
                    "Both engines raise an error, whose wording is not compared: {words}"
                ));
            }
            _ => self.leave_unjudged_if_rejected(subject),
        }
    }

    fn departs_with_an_error(&self, subject: &mut Subject) -> bool {
        matches!(self.predict(&subject.statement, Rules::Build), Prediction::Error { .. })
            && self.blame_departures(subject)
    }

    fn run_metamorphic_checks(
        &mut self,
        subject: &mut Subject,
        table: &Table,
        is_judged: bool,
    ) -> anyhow::Result<()> {
        // A derived query that fails would end the user's transaction.
        if self.is_in_transaction || (is_judged && !self.is_thorough) {
            return Ok(());
        }
        let before = subject.checks.len();
        if !self.is_stale && self.model.size().is_some_and(|size| size <= SMALL_GRAPH) {
            self.run_every_check(subject)?;
        }
        let has_none = subject.checks.len() == before;
        if has_none || !is_judged {
            self.compare_variants(subject, table)?;
        }
        if has_none {
            for check in self.model.bounded_checks(&subject.statement, self.oracles) {
                self.run_bounded(subject, check)?;
            }
        }
        Ok(())
    }

    fn run_every_check(&mut self, subject: &mut Subject) -> anyhow::Result<()> {
        let own = self.oracles.iter().copied().filter(|name| !self.language.trusts_evaluator(name));
        let mut checks = self.model.checks(&subject.statement, &Vec::from_iter(own));
        // What a failed write has left behind may not come back in the same way.
        let has_failed = |step: &Step| matches!(step, Step::Statement(it) if it.must_fail());
        let may_reload = self.access == Access::Free
            && !self.history.iter().any(has_failed)
            && self.is_followed
            && self.divergence.is_none()
            && self.history.len() <= MOST_STEPS_RELOADED;
        checks.retain(|check| {
            check.statements().all(|it| it.side != Side::Against)
                && (may_reload || check.only_reads())
        });
        checks.sort_by_key(|check| !check.only_reads());
        for check in checks {
            let (oracle, step) = (check.oracle.clone(), Step::from(check));
            let reply = self.engines.send(&step)?;
            if let Some(outcome @ (Outcome::Passed { .. } | Outcome::Failed { .. })) =
                &reply.outcome
            {
                subject.checks.push((oracle, matches!(outcome, Outcome::Passed { .. })));
            }
            let has_hung = reply.alarms.iter().any(|alarm| alarm.symptom.is_runaway());
            subject.alarms.extend(reply.alarms.into_iter().map(|alarm| (step.clone(), alarm)));
            if !step.only_reads() && !self.reload(subject)? {
                subject.leave_unjudged(RELOAD_FAILED);
                self.has_reload_failed = true;
                break;
            }
            if has_hung || reply.outcome.is_none() {
                break;
            }
        }
        Ok(())
    }

    /// Returns whether every step ran as it did before.
    fn reload(&mut self, subject: &mut Subject) -> anyhow::Result<bool> {
        for step in [&Step::Reset].into_iter().chain(&self.history) {
            let reply = self.engines.send(step)?;
            if !reply.is_done() {
                subject.alarms.extend(reply.alarms.into_iter().map(|alarm| (step.clone(), alarm)));
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn compare_variants(&mut self, subject: &mut Subject, table: &Table) -> anyhow::Result<()> {
        let mut variants = self.model.variants(&subject.statement);
        variants.retain(|(oracle, _)| self.oracles.contains(oracle));
        if table.rows.len() > MOST_ROWS || !subject.options.is_empty() {
            variants.clear();
        }
        for (oracle, variant) in variants {
            let Some(other) = self.engines.rows_of(&variant, &mut subject.alarms)? else {
                continue;
            };
            let found = match self.agreement(subject, [table, &other])? {
                Agreement::Same | Agreement::Lawful(_) => None,
                Agreement::Different(found) => Some(*found),
                Agreement::Undecided(_) => continue,
            };
            let named = |name: &str, it: &Statement| {
                Statement { name: Some(name.into()), ..it.clone() }.into()
            };
            let relation = found.as_ref().map(|it| it.relation.clone());
            let check = Check {
                oracle: oracle.into(),
                source: Some(source("variant", &subject.statement)),
                steps: vec![named(FIRST, &subject.statement), named(SECOND, &variant)],
                expectations: vec![
                    relation.unwrap_or(Relation::Equal(FIRST.into(), SECOND.into())),
                ],
                tolerance: self.tolerance_for(&subject.statement),
                ..Check::default()
            };
            self.add_check(subject, check, found, !table.rows.is_empty());
        }
        Ok(())
    }

    /// Gives the check up at the first query with too many rows. That is the one without a filter.
    fn run_bounded(&mut self, subject: &mut Subject, check: Check) -> anyhow::Result<()> {
        let mut results = Results::new();
        for query in check.statements() {
            let table = self.engines.rows_of(query, &mut subject.alarms)?;
            let Some(table) = table.filter(|table| table.rows.len() <= MOST_ROWS) else {
                return Ok(());
            };
            results.insert(query.name.clone().unwrap_or_default(), table.rows);
        }
        if let Ok(found) = mismatch_in(&check, &results) {
            let is_informative = gdbfuzz_case::is_informative(&check, &results);
            self.add_check(subject, check, found, is_informative);
        }
        Ok(())
    }
}

/// Two engines that both miss a parameter have not been compared.
fn has_its_parameters(Statement { text, parameters, .. }: &Statement) -> bool {
    text.split('$').skip(1).all(|rest| parameters.keys().any(|name| rest.starts_with(name)))
}
