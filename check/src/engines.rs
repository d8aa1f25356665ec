//! Sends single steps to the engines, each on what the one before left behind.

use gdbfuzz_campaign::artifacts::Folder;
use gdbfuzz_campaign::fuzz::{Meter, Tally};
use gdbfuzz_campaign::output::Output;
use gdbfuzz_case::{Case, Failure, Side, Statement, Step};
use gdbfuzz_graph::Table;
use gdbfuzz_replay::{Alarm, Executor, Observer, Outcome};

/// How many timeouts a statement gets that loads or reads a whole graph.
const BULK_TIMEOUTS: f64 = 30.0;

pub type Answer = Result<Table, Failure>;

pub struct Engines<'a> {
    pub executor: &'a mut Executor,
    pub tally: &'a mut Tally,
    /// It is absent in the trials of a reduction.
    pub output: Option<&'a Output>,
    /// Where the statements and their answers are kept, if they are.
    pub folder: Option<Folder>,
    /// Whether an engine was started again, and so may hold another graph.
    pub has_restarted: bool,
}

#[derive(Default)]
pub struct Reply {
    /// The answers of the main engine and the second. One that crashed, hung or was not asked has none.
    pub answers: [Option<Answer>; 2],
    pub alarms: Vec<Alarm>,
    /// It is absent if the run was stopped.
    pub outcome: Option<Outcome>,
}

impl Reply {
    pub fn is_done(&self) -> bool {
        self.outcome == Some(Outcome::Done)
    }
}

impl<'a> Engines<'a> {
    pub fn new(
        executor: &'a mut Executor,
        tally: &'a mut Tally,
        output: Option<&'a Output>,
    ) -> Self {
        Engines { executor, tally, output, folder: None, has_restarted: false }
    }

    pub fn are_two(&self) -> bool {
        self.executor.against().is_some()
    }

    pub fn for_all(&self, statement: &Statement) -> Statement {
        Statement {
            side: if self.are_two() { Side::Both } else { Side::Main },
            ..statement.clone()
        }
    }

    pub fn send(&mut self, step: &Step) -> anyhow::Result<Reply> {
        let case = Case { name: "check".into(), steps: vec![step.clone()] };
        let mut listener = Listener {
            output: self.output,
            keeps_answers: matches!(step, Step::Statement(_)),
            answers: Default::default(),
            meter: Meter::default(),
        };
        let record = match &mut self.folder {
            Some(folder) => {
                let record =
                    self.executor.continue_with(&case, &mut folder.watch(&case, &mut listener));
                folder.join_last_two_cases();
                record?
            }
            None => self.executor.continue_with(&case, &mut listener)?,
        };
        self.tally.restarts += record.restarts;
        self.has_restarted |= record.restarts > 0;
        let outcome = record.outcomes.into_iter().next();
        if let Some(outcome) = &outcome {
            self.tally.add(step, outcome, record.alarms.len(), &mut listener.meter);
        }
        Ok(Reply { answers: listener.answers, alarms: record.alarms, outcome })
    }

    pub fn send_patiently(&mut self, step: &Step) -> anyhow::Result<Reply> {
        self.executor.set_patience(BULK_TIMEOUTS);
        let reply = self.send(step);
        self.executor.set_patience(1.0);
        reply
    }

    /// Sends a query that reads the whole graph. Its rows are too many to keep in a folder.
    pub fn send_unrecorded(&mut self, step: &Step) -> anyhow::Result<Reply> {
        let folder = self.folder.take();
        let reply = self.send_patiently(step);
        self.folder = folder;
        reply
    }

    /// The rows of a query that gdbfuzz derived. On a large graph it may rightly overrun, so only
    /// its other alarms are added.
    pub fn rows_of(
        &mut self,
        query: &Statement,
        alarms: &mut Vec<(Step, Alarm)>,
    ) -> anyhow::Result<Option<Table>> {
        let step = Step::from(query.clone());
        let Reply { answers: [answer, _], alarms: raised, .. } = self.send(&step)?;
        let raised = raised.into_iter().filter(|alarm| !alarm.symptom.is_runaway());
        alarms.extend(raised.map(|alarm| (step.clone(), alarm)));
        Ok(answer.and_then(Result::ok))
    }

    /// Counts a check that was judged on answers which were there already, and records its alarm.
    pub fn count(&mut self, check: &Step, alarm: Option<&Alarm>, informative: bool) {
        let outcome = match alarm {
            Some(_) => Outcome::Failed { informative },
            None => Outcome::Passed { informative },
        };
        self.tally.add(check, &outcome, usize::from(alarm.is_some()), &mut Meter::default());
        if let (Some(folder), Some(alarm)) = (&mut self.folder, alarm) {
            folder.add_alarm(check, alarm);
        }
    }
}

struct Listener<'a> {
    output: Option<&'a Output>,
    keeps_answers: bool,
    answers: [Option<Answer>; 2],
    meter: Meter,
}

impl Observer for Listener<'_> {
    fn sending(&mut self, statement: &Statement) {
        self.meter.statements += 1;
        if let Some(output) = self.output {
            output.sending(statement);
        }
    }

    fn answered(&mut self, _: &Statement, side: Side, answer: Result<&Table, &Failure>) {
        if self.keeps_answers {
            let answer = answer.cloned().map_err(Failure::clone);
            self.answers[usize::from(side == Side::Against)] = Some(answer);
        }
    }
}
