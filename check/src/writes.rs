//! Judges writes by the graph that they leave.
//!
//! Reading the graph after each of many writes would take quadratic time. So each write earns the
//! reading of a few elements, and writes in a row share a reading when they cannot afford one each.

use gdbfuzz_case::{Check, Relation, Results, Statement, Tolerance};
use gdbfuzz_graph::Row;
use gdbfuzz_language::live::{Prediction, Rules, expect_graph};

use crate::against::ORACLE;
use crate::examiner::{Examiner, MOST_ELEMENTS_FOLLOWED};
use crate::expectation::IMPRECISE_VALUES;
use crate::graphs::Graphs;
use crate::rows::{holds, mismatch_in};
use crate::subject::Subject;

/// Each write allows so many more elements to be read back.
const CREDIT_PER_WRITE: usize = 10;
/// On a large graph, the evaluator follows only so many writes in a row.
const MOST_WRITES_FOLLOWED: usize = 50;

impl Examiner<'_> {
    pub(super) fn examine_write(&mut self, mut subject: Subject) -> anyhow::Result<()> {
        let size = self.model.size().unwrap_or(self.size);
        let is_too_many =
            size > MOST_ELEMENTS_FOLLOWED && self.batch.writes.len() >= MOST_WRITES_FOLLOWED;
        // The writes so far are judged while the evaluator still has the graph that they should leave.
        let must_judge_first = !self.is_stale
            && !self.batch.writes.is_empty()
            && self.model.size().is_some()
            && (is_too_many
                || !matches!(
                    self.predict(&subject.statement, Rules::Declared),
                    Prediction::Answer(_)
                ));
        if must_judge_first || self.batch.writes.is_empty() {
            self.judge_pending_writes()?;
        }
        self.is_stale |= is_too_many;
        subject.snapshot = Some(self.snapshot());
        self.ask(&mut subject)?;
        self.compare_outcomes(&mut subject);
        self.compare_rows(&mut subject)?;
        let was_stale = self.is_stale;
        let predicted = match subject.answers[0].clone() {
            Some(Ok(table)) => self.expect_answer(&mut subject, &table),
            _ => None,
        };
        if was_stale && !self.batch.writes.is_empty() {
            let why = "it is one of too many writes in a row for the reference evaluator: load them with --setup";
            subject.why_no_prediction = Some(why.into());
        }
        self.leave_unjudged_if_rejected(&mut subject);
        let check = predicted.as_ref().map(|predicted| predicted.check(&subject.statement));
        match predicted.and_then(|predicted| predicted.after) {
            Some(after) => self.model = after,
            None => self.is_stale = true,
        }
        // Each snapshot holds a graph of its own.
        if let Some((last, _)) = self.batch.writes.last_mut().filter(|(it, _)| it.alarms.is_empty())
        {
            last.snapshot.take_if(|_| last.difference.is_none());
        }
        self.batch.writes.push((subject, check));
        self.batch.credit += CREDIT_PER_WRITE;
        if self.batch.credit >= self.model.size().unwrap_or_default().max(self.size) {
            self.judge_pending_writes()?;
        }
        Ok(())
    }

    /// Gives the writes that wait their verdict, and leaves the evaluator with the graph that the
    /// engine holds.
    pub fn judge_pending_writes(&mut self) -> anyhow::Result<()> {
        let Some((mut last, check)) = self.batch.writes.pop() else {
            if self.is_stale {
                let graphs = self.read_graphs()?;
                self.adopt_graph(&graphs);
            }
            return Ok(());
        };
        let earlier = std::mem::take(&mut self.batch.writes);
        let graphs = self.read_graphs()?;
        self.batch.credit = self.batch.credit.saturating_sub(self.size);
        let lines = match earlier.first() {
            Some((first, _)) => format!("lines {} to {}", first.line, last.line),
            None => format!("line {}", last.line),
        };
        for evidence in &graphs.alarms {
            last.add_alarm(evidence.clone());
        }
        let checks = earlier.iter().map(|(_, check)| check).chain([&check]).flatten();
        let tolerance = checks.fold(Tolerance::default(), |all, check| all.or(check.tolerance));
        let is_exact = tolerance.or(self.model.tolerance()) == self.model.tolerance();
        let is_as_expected = self.expect_graph(&mut last, check, tolerance, &graphs);
        let mut is_alike = false;
        if self.engines.are_two() {
            let own = last.statement.clone();
            let writes: Vec<&Statement> =
                earlier.iter().map(|(it, _)| &it.statement).chain([&own]).collect();
            self.compare_graphs(&mut last, &graphs, &writes, &lines);
            is_alike = last.checks.last() == Some(&(ORACLE.into(), true));
        }
        if !earlier.is_empty() {
            last.notes.push(format!("The graph was read once, after {lines}."));
        }
        for (mut subject, check) in earlier {
            match check.filter(|check| self.oracles.contains(&check.oracle.as_str())) {
                Some(check) if is_as_expected == Some(true) => {
                    self.add_check(&mut subject, check, None, true)
                }
                Some(_) if is_as_expected == Some(false) => {
                    subject.leave_unjudged(format!("one of {lines} left a wrong graph"))
                }
                _ => {}
            }
            if is_alike {
                subject.checks.push((ORACLE.into(), true));
            } else if self.engines.are_two() {
                subject.leave_unjudged(format!("the graphs are not the same after {lines}"));
            }
            self.finish(subject);
        }
        if is_as_expected == Some(true) && is_exact {
            self.is_stale = false;
        } else {
            self.adopt_graph(&graphs);
        }
        self.finish(last);
        Ok(())
    }

    /// Returns whether the graph is the evaluator's, if that can be said.
    fn expect_graph(
        &mut self,
        subject: &mut Subject,
        check: Option<Check>,
        tolerance: Tolerance,
        graphs: &Graphs,
    ) -> Option<bool> {
        let (actual, expected) = (graphs.rows[0].as_ref()?, self.model.graph_rows()?);
        let Some(mut check) = check.filter(|check| self.oracles.contains(&check.oracle.as_str()))
        else {
            // A write that was rejected may have left something behind.
            return holds(
                Relation::SameGraph,
                [actual, &expected],
                tolerance.or(self.model.tolerance()),
            )
            .then_some(true);
        };
        check.tolerance = check.tolerance.or(tolerance);
        let reading = self.model.reading();
        let mut results: Results =
            reading.iter().filter_map(|it| Some((it.name.clone()?, Vec::new()))).collect();
        results.first_entry()?.insert(actual.clone());
        expect_graph(&mut check, reading, expected);
        // The rows were judged when they came.
        let of_rows = check.expectations.split_off(1);
        let found = mismatch_in(&check, &results)
            .map_err(|void| subject.leave_unjudged(void.to_string()))
            .ok()?;
        check.expectations.extend(of_rows);
        let is_as_expected = found.is_none();
        if !is_as_expected
            && !self.blame_departures_for_graph(subject, actual, check.tolerance)
            && self.model.uses_blurred_values(&subject.statement)
        {
            subject.leave_unjudged(IMPRECISE_VALUES);
            return None;
        }
        self.add_check(subject, check, found, true);
        Some(is_as_expected)
    }

    fn blame_departures_for_graph(
        &self,
        subject: &mut Subject,
        actual: &[Row],
        tolerance: Tolerance,
    ) -> bool {
        let Some(snapshot) = &subject.snapshot else { return false };
        let is_excused = match snapshot.model.predict(&subject.statement, Rules::Build) {
            Prediction::Answer(predicted) => (predicted.after.and_then(|after| after.graph_rows()))
                .is_some_and(|rows| holds(Relation::SameGraph, [actual, &rows], tolerance)),
            _ => true,
        };
        if is_excused {
            subject.departures = snapshot.model.departures_behind(&subject.statement);
        }
        !subject.departures.is_empty()
    }
}
