//! Reads the engines' graphs back, and compares the two.

use std::collections::{BTreeMap, BTreeSet};

use gdbfuzz_case::{Mismatch, Relation, Side, Statement, Step, Term, Tolerance, Void};
use gdbfuzz_graph::{Row, Value};
use gdbfuzz_language::live::{MOST_ELEMENTS, Prediction, Rules, mentions};
use itertools::Itertools;

use crate::against::{FIRST, SECOND, side_by_side};
use crate::examiner::{Access, Examiner};
use crate::expectation::alarm_of;
use crate::rows::{holds, masked, mismatch, properties};
use crate::subject::{Difference, Evidence, Subject};

/// What the main engine and the second hold.
#[derive(Default)]
pub struct Graphs {
    /// Each engine has two rows: the number of nodes, and of relationships.
    counts: [Option<Vec<Row>>; 2],
    /// They are absent if the graph is too large, or could not be read.
    pub rows: [Option<Vec<Row>>; 2],
    pub alarms: Vec<Evidence>,
}

impl Examiner<'_> {
    pub(super) fn read_graphs(&mut self) -> anyhow::Result<Graphs> {
        let mut graphs = Graphs::default();
        graphs.counts = self.read_all(self.model.counting(), &mut graphs.alarms)?;
        let number = |value: &Value| if let Value::Integer(it) = value { *it as usize } else { 0 };
        let sizes =
            graphs.counts.iter().flatten().map(|rows| rows.iter().flatten().map(number).sum());
        // A graph that cannot be counted in time is a large one.
        self.size = sizes.max().unwrap_or(usize::MAX);
        if self.size <= MOST_ELEMENTS {
            graphs.rows = self.read_all(self.model.reading(), &mut graphs.alarms)?;
        }
        Ok(graphs)
    }

    fn read_all(
        &mut self,
        queries: Vec<Statement>,
        alarms: &mut Vec<Evidence>,
    ) -> anyhow::Result<[Option<Vec<Row>>; 2]> {
        let mut all = [Some(Vec::new()), Some(Vec::new())];
        for query in queries {
            let step = Step::from(self.engines.for_all(&query));
            let reply = match self.access {
                Access::ReadOnly => self.engines.send(&step)?,
                _ => self.engines.send_unrecorded(&step)?,
            };
            let raised = reply.alarms.into_iter().filter(|alarm| !alarm.symptom.is_runaway());
            alarms.extend(raised.map(|alarm| (step.clone(), alarm)));
            for (rows, answer) in all.iter_mut().zip(reply.answers) {
                match (rows.as_mut(), answer) {
                    (Some(rows), Some(Ok(table))) => rows.extend(table.rows),
                    _ => *rows = None,
                }
            }
        }
        Ok(all)
    }

    /// Returns whether the evaluator had another graph. If not it keeps its own, which has every digit.
    pub(super) fn adopt_graph(&mut self, graphs: &Graphs) -> bool {
        self.is_stale = false;
        let Some(rows) = &graphs.rows[0] else {
            self.model.lose_graph();
            self.is_followed = false;
            return false;
        };
        let own = self.model.graph_rows();
        let is_same =
            own.is_some_and(|own| holds(Relation::SameGraph, [rows, &own], self.model.tolerance()));
        if !is_same {
            self.model.adopt(rows);
            self.is_followed = false;
        }
        !is_same
    }

    /// Compares what `writes` have left, and gives the subject the verdict. `cause` names them.
    pub(super) fn compare_graphs(
        &mut self,
        subject: &mut Subject,
        graphs: &Graphs,
        writes: &[&Statement],
        cause: &str,
    ) {
        let found = match (&graphs.rows, &graphs.counts) {
            ([Some(first), Some(second)], _) => {
                let mut found = self.graph_mismatch([first, second]);
                if found != Ok(None) {
                    let keys = self.keys_left_open([first, second], writes);
                    if !keys.is_empty() {
                        let names = keys.iter().join(", ");
                        subject.notes.push(format!("Each engine chose its own values of {names}, so those are not compared."));
                        self.open_keys.extend(keys);
                        found = self.graph_mismatch([first, second]);
                    }
                }
                found
            }
            (_, [Some(first), Some(second)]) if self.size > MOST_ELEMENTS => {
                subject.notes.push(
                    "Of graphs this large, only the numbers of elements are compared.".into(),
                );
                mismatch(Relation::Sequence, [first, second], Tolerance::default())
            }
            _ => return subject.leave_unjudged("the graphs could not be read back"),
        };
        let found = match found {
            Ok(None) => {
                self.divergence = None;
                return self.add_agreement(subject, true);
            }
            Ok(Some(found)) => found,
            Err(void) => return subject.leave_unjudged(format!("of the two graphs, {void}")),
        };
        match self.why_graph_is_open(subject, writes) {
            Some(why) => subject
                .leave_unjudged(format!("the graphs differ, and may have the right to: {why}")),
            None => {
                let difference =
                    self.graph_difference(subject, graphs, found, writes.len() == 1, cause);
                self.add_difference(subject, difference);
            }
        }
        self.divergence.get_or_insert_with(|| cause.into());
    }

    fn graph_mismatch(&self, graphs: [&Vec<Row>; 2]) -> Result<Option<Mismatch>, Void> {
        let tolerance = self.model.tolerance();
        if self.open_keys.is_empty() {
            return mismatch(Relation::SameGraph, graphs.map(Vec::as_slice), tolerance);
        }
        let mask = |row: &Row| row.iter().map(|value| masked(value, &self.open_keys)).collect();
        let [first, second] = graphs.map(|rows| rows.iter().map(mask).collect_vec());
        mismatch(Relation::SameGraph, [&first, &second], tolerance)
    }

    /// The keys that differ, and that a write with a random value, the clock or the like has named.
    fn keys_left_open(&self, graphs: [&Vec<Row>; 2], writes: &[&Statement]) -> BTreeSet<String> {
        let mut surplus: BTreeMap<(&String, &Value), i64> = BTreeMap::new();
        for (rows, sign) in graphs.into_iter().zip([1, -1]) {
            for entry in rows.iter().filter_map(|row| properties(row.get(2)?)).flatten() {
                *surplus.entry(entry).or_default() += sign;
            }
        }
        let differing =
            surplus.into_iter().filter(|(_, count)| *count != 0).map(|((key, _), _)| key);
        let mut unexplained =
            differing.dedup().filter(|key| !self.open_keys.contains(*key)).collect_vec();
        let mut open = self.open_keys.clone();
        for write in writes {
            if mentions(write, unexplained.iter().copied())
                && self.model.latitude(write, &open).is_volatile
            {
                let named = unexplained.extract_if(.., |key| mentions(write, [*key]));
                open.extend(named.cloned());
            }
        }
        &open - &self.open_keys
    }

    fn why_graph_is_open(&self, subject: &Subject, writes: &[&Statement]) -> Option<String> {
        if let (Some(snapshot), [_]) = (&subject.snapshot, writes) {
            match snapshot.model.predict(&subject.statement, Rules::Language) {
                Prediction::Open(why) if !mentions(&subject.statement, &self.open_keys) => {
                    return Some(why);
                }
                Prediction::Answer(_) if self.open_keys.is_empty() => return None,
                _ => {}
            }
        }
        let cause =
            writes.iter().find_map(|it| self.model.latitude(it, &self.open_keys).open_writes())?;
        Some(format!("what is written depends on {cause}"))
    }

    fn graph_difference(
        &self,
        subject: &Subject,
        graphs: &Graphs,
        mut found: Mismatch,
        is_one_write: bool,
        cause: &str,
    ) -> Difference {
        let tolerance = self.model.tolerance();
        let mut check = side_by_side(subject, None, tolerance);
        let write = Statement { side: Side::Both, ..subject.as_sent() };
        check.steps = Vec::from_iter((!write.text.is_empty()).then(|| write.into()));
        let [first, second] = [(FIRST, Side::Main), (SECOND, Side::Against)].map(|(stem, side)| {
            let mut names = Vec::new();
            for query in self.model.reading() {
                let name = format!("{stem}_{}", query.name.as_deref().unwrap_or_default());
                names.push(Term::Named(name.clone()));
                check.steps.push(Statement { name: Some(name), side, ..query }.into());
            }
            Term::Sum(names)
        });
        check.expectations.push(Relation::SameGraph(first, second));
        if graphs.rows[0].is_some() {
            found.relation = check.expectations[0].clone();
        }
        let snapshot = subject.snapshot.as_ref().filter(|_| is_one_write);
        let prediction = snapshot.map(|it| it.model.predict(&subject.statement, Rules::Language));
        let expected = match prediction {
            Some(Prediction::Answer(it)) => it.after.and_then(|after| after.graph_rows()),
            _ => None,
        };
        let follows = |rows: &Option<Vec<Row>>| {
            Some(holds(Relation::SameGraph, [rows.as_ref()?, expected.as_ref()?], tolerance))
        };
        Difference {
            what: format!("the graphs differ after {cause}"),
            evidence: (check.into(), alarm_of(found)),
            agrees_with_language: follows(&graphs.rows[0])
                .zip(follows(&graphs.rows[1]))
                .map(Into::into),
        }
    }
}
