//! Runs a file's statements, and then every check that the oracles derive from each.

use gdbfuzz_case::{Case, Check, Draft, Failure, PlainStatement, Side, Statement, Step};
use gdbfuzz_graph::Table;
use gdbfuzz_oracles::{Grammar, Tester};
use gdbfuzz_replay::{Alarm, Executor, Observer, Outcome, Record};

use crate::artifacts::Folder;
use crate::campaign::{Meter, Tally};
use crate::output::Output;

/// One of the user's statements, and all that came of it.
pub struct Subject<'a> {
    pub statement: &'a PlainStatement,
    pub grammar: Grammar,
    /// `None` if the engine crashed or hung.
    pub answer: Option<Result<Table, Failure>>,
    /// Whether the reference evaluator could follow the statements before it.
    pub is_modelled: bool,
    /// Why the reference evaluator has no answer, if no check could be derived.
    pub why_unanswered: Option<String>,
    pub checks: Vec<(String, Outcome)>,
    /// Each with the step that raised it.
    pub alarms: Vec<(Step, Alarm)>,
}

impl Subject<'_> {
    fn has_run(&self) -> bool {
        matches!(self.answer, Some(Ok(_)))
    }

    pub fn writes(&self) -> bool {
        match &self.grammar {
            Grammar::Query { writes } => *writes,
            _ => !self.statement.surely_only_reads(),
        }
    }

    /// As a part of the setup. Every engine gets it.
    fn steps(&self) -> Vec<Step> {
        let mut steps = self.statement.steps();
        if let Some(Step::Statement(statement)) = steps.first_mut() {
            statement.writes = self.writes();
        }
        steps
    }
}

pub struct Examiner<'a> {
    pub executor: &'a mut Executor,
    pub folder: &'a mut Folder,
    pub output: &'a Output,
    pub tally: &'a mut Tally,
    pub tester: &'a dyn Tester,
    pub oracles: &'a [&'static str],
}

impl Examiner<'_> {
    /// Hands each statement to `done`, in order, unless it is stopped first.
    pub fn examine(
        &mut self,
        statements: &[PlainStatement],
        mut done: impl FnMut(&Subject),
    ) -> anyhow::Result<()> {
        let mut subjects: Vec<Subject> = statements.iter().map(|each| self.subject(each)).collect();
        self.run_as_written(&mut subjects)?;
        let mut setup = Vec::new();
        // A write that the engine rejected left nothing behind, so it is no part of the setup.
        let changes_state = |subject: &Subject| subject.has_run() && subject.writes();
        for group in subjects.split_inclusive_mut(changes_state) {
            self.run_checks(&setup, group)?;
            if self.executor.is_stopped() {
                break;
            }
            for subject in &*group {
                subject.alarms.iter().take(1).for_each(|(step, _)| self.tally.add_finding(step));
                done(subject);
            }
            setup.extend(group.iter().filter(|each| changes_state(each)).flat_map(Subject::steps));
            if self.executor.against().is_some() {
                setup.iter_mut().for_each(send_to_both);
            }
        }
        Ok(())
    }

    fn subject<'s>(&self, statement: &'s PlainStatement) -> Subject<'s> {
        let resets = statement.steps() == [Step::Reset];
        let grammar =
            if resets { Grammar::Schema } else { self.tester.grammar(&as_read(statement)) };
        let (checks, alarms) = (Vec::new(), Vec::new());
        Subject {
            statement,
            grammar,
            answer: resets.then(|| Ok(Table::default())),
            is_modelled: true,
            why_unanswered: None,
            checks,
            alarms,
        }
    }

    /// Sends the file just as it is, to see each answer and watch for errors, crashes and hangs.
    fn run_as_written(&mut self, subjects: &mut [Subject]) -> anyhow::Result<()> {
        let mut script = Script::default();
        for (owner, subject) in subjects.iter().enumerate() {
            script.extend(Some(owner), subject.steps());
        }
        let (record, answers) = self.run(&script, true)?;
        for (step, answer) in answers {
            script.owners[step]
                .into_iter()
                .for_each(|owner| subjects[owner].answer = Some(answer.clone()));
        }
        script.hand_out(record, subjects);
        Ok(())
    }

    /// Runs the checks of statements that share a setup. Those that only read share one load.
    fn run_checks(&mut self, setup: &[Step], subjects: &mut [Subject]) -> anyhow::Result<()> {
        let is_modelled = self.tester.graph_after(setup).is_some();
        let mut checks: Vec<(usize, Check)> = Vec::new();
        for (owner, subject) in subjects.iter_mut().enumerate() {
            subject.is_modelled = is_modelled;
            if matches!(subject.grammar, Grammar::Query { .. }) && subject.has_run() {
                let draft = Draft { setup: setup.to_vec(), subject: as_read(subject.statement) };
                let derived = self.tester.checks(&draft, self.oracles);
                if is_modelled && derived.is_empty() {
                    subject.why_unanswered = self.tester.why_unanswered(&draft);
                }
                checks.extend(derived.into_iter().map(|check| (owner, check)));
            }
        }
        let starts_afresh = |check: &Check| check.steps.first() == Some(&Step::Reset);
        checks.sort_by_key(|(_, check)| (starts_afresh(check), !check.only_reads()));
        let mut script = Script::default();
        let mut is_loaded = false;
        for (owner, check) in checks {
            if !is_loaded && !starts_afresh(&check) {
                let reset = (!script.owners.is_empty()).then_some(Step::Reset);
                script.extend(None, reset.into_iter().chain(setup.iter().cloned()));
            }
            is_loaded = check.only_reads();
            script.extend(Some(owner), [check.into()]);
        }
        if !script.owners.is_empty() {
            let (record, _) = self.run(&script, false)?;
            script.hand_out(record, subjects);
        }
        Ok(())
    }

    fn run(&mut self, script: &Script, as_written: bool) -> anyhow::Result<(Record, Vec<Answer>)> {
        let mut watcher = Watcher {
            output: self.output,
            tally: self.tally,
            case: &script.case,
            as_written,
            step: 0,
            meter: Meter::default(),
            answers: Vec::new(),
        };
        let case = &script.case;
        let record = self.executor.run_with(case, &mut self.folder.watch(case, &mut watcher))?;
        watcher.tally.restarts += record.restarts;
        Ok((record, watcher.answers))
    }
}

fn as_read(PlainStatement { text, parameters, .. }: &PlainStatement) -> Statement {
    Statement { text: text.clone(), parameters: parameters.clone(), ..Statement::default() }
}

fn send_to_both(step: &mut Step) {
    if let Step::Statement(statement) = step {
        statement.side = Side::Both;
    }
}

/// A case, and for each of its steps the statement that it is about.
#[derive(Default)]
struct Script {
    case: Case,
    owners: Vec<Option<usize>>,
}

impl Script {
    fn extend(&mut self, owner: Option<usize>, steps: impl IntoIterator<Item = Step>) {
        self.case.steps.extend(steps);
        self.owners.resize(self.case.steps.len(), owner);
    }

    fn hand_out(&self, record: Record, subjects: &mut [Subject]) {
        for ((step, owner), outcome) in
            self.case.steps.iter().zip(&self.owners).zip(record.outcomes)
        {
            if let (Step::Check(check), Some(owner)) = (step, owner) {
                subjects[*owner].checks.push((check.oracle.clone(), outcome));
            }
        }
        for alarm in record.alarms {
            // A setup that fails only now is laid to the statement that it was loaded for.
            if let Some(owner) = self.owners[alarm.step..].iter().flatten().next() {
                subjects[*owner].alarms.push((self.case.steps[alarm.step].clone(), alarm));
            }
        }
    }
}

/// With the index of its step.
type Answer = (usize, Result<Table, Failure>);

struct Watcher<'a> {
    output: &'a Output,
    tally: &'a mut Tally,
    case: &'a Case,
    as_written: bool,
    step: usize,
    meter: Meter,
    answers: Vec<Answer>,
}

impl Observer for Watcher<'_> {
    fn overlooks_failed_writes(&self) -> bool {
        self.as_written
    }

    fn sending(&mut self, statement: &Statement) {
        self.meter.statements += 1;
        self.output.sending(statement);
    }

    fn answered(&mut self, _: &Statement, _: Side, answer: Result<&Table, &Failure>) {
        if self.as_written {
            self.answers.push((self.step, answer.cloned().map_err(Failure::clone)));
        }
    }

    fn finished(&mut self, index: usize, outcome: &Outcome, alarms: &[Alarm]) -> bool {
        let step = &self.case.steps[index];
        self.tally.add(step, outcome, alarms.len(), &mut self.meter);
        self.step = index + 1;
        true
    }
}
