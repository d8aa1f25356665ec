//! One run of one case: which steps are sent, and what their answers mean.

use gdbfuzz_case::{
    Activity, Answer, Case, Check, Failure, FailureKind, Results, Side, Statement, Step,
    Transaction, Verdict, judge,
};
use gdbfuzz_graph::Table;
use itertools::Itertools;

use super::Executor;
use super::engine::{Gone, Reply};
use super::recent::Recent;
use super::referee::Referee;
use super::session::Answers;
use super::state::State;
use crate::symptom::is_rejection;
use crate::{Alarm, Lost, Observer, Outcome, Record, Symptom};

const SIDES: [Side; 2] = [Side::Main, Side::Against];

const HASTY_TIMEOUTS: f64 = 0.1;

/// The rules that a case is run by.
#[derive(Clone, Copy)]
pub struct Policy {
    /// The run begins on what the one before left behind, and not on an empty database.
    pub continues: bool,
    /// The steps after a failed write run all the same. That is right for plain statements, as no
    /// relation rests on what they were meant to do.
    pub overlooks_failed_writes: bool,
    /// A check may use the rows that an earlier one got, with no write between them.
    pub shares_answers: bool,
    /// Whether a step with this outcome and these alarms is the last.
    pub ends_at: fn(&Outcome, &[Alarm]) -> bool,
}

impl Default for Policy {
    fn default() -> Policy {
        Policy {
            continues: false,
            overlooks_failed_writes: false,
            shares_answers: false,
            ends_at: |_, _| false,
        }
    }
}

/// A case that is under way. Its caller takes it on a step at a time.
pub struct Run<'a> {
    executor: &'a mut Executor,
    case: &'a Case,
    policy: Policy,
    record: Record,
    state: State,
    /// This is set when the run ends before its last step.
    ended: Option<Result<(), Gone>>,
    in_flight: Option<&'a str>,
    /// In a check that has failed, an error may only mean that there is nothing to undo.
    is_undoing: bool,
    /// Each further check of one would cost three timeouts, and tell nothing new.
    hung_queries: Vec<&'a str>,
    recent: Recent<'a>,
}

/// The places of the engines that a step is meant for, of so many, and their sides.
pub fn recipients(step: &Step, engines: usize) -> impl Iterator<Item = (usize, Side)> {
    let side = if let Step::Statement(statement) = step { statement.side } else { Side::Both };
    let sides = SIDES.into_iter().enumerate().take(engines);
    sides.filter(move |(_, each)| side == *each || side == Side::Both)
}

impl<'a> Run<'a> {
    pub fn begin(executor: &'a mut Executor, case: &'a Case, policy: Policy) -> Run<'a> {
        executor.loaded = None;
        let mut run = Run {
            executor,
            case,
            policy,
            record: Record::default(),
            state: State::default(),
            ended: None,
            in_flight: None,
            is_undoing: false,
            hung_queries: Vec::new(),
            recent: Recent::default(),
        };
        if !policy.continues {
            run.unless_stopped(async |run| {
                for engine in &mut run.executor.engines {
                    engine.begin_case().await?;
                }
                Ok(())
            });
        }
        run
    }

    /// The index of the step whose turn it is, or `None` if the run is over.
    pub fn next_step(&self) -> Option<usize> {
        let index = self.record.outcomes.len();
        (self.ended.is_none() && index < self.case.steps.len()).then_some(index)
    }

    /// The next step, if it is a check that would be sent and that no later one relies on.
    pub fn skippable(&self) -> Option<&'a Check> {
        let step = &self.case.steps[self.next_step()?];
        let Step::Check(check) = step else { return None };
        let is_spare = check.only_reads() && !check.reads_the_graph();
        (is_spare && self.state.allows(step) && !self.has_hung(check)).then_some(check)
    }

    pub fn record(&self) -> &Record {
        &self.record
    }

    /// Sends the next step and judges it.
    pub fn send(&mut self, observer: &mut dyn Observer) {
        self.advance(false, observer);
    }

    /// Leaves the next step out if it is [skippable](Run::skippable), and sends it if not.
    pub fn skip(&mut self, observer: &mut dyn Observer) {
        self.advance(self.skippable().is_some(), observer);
    }

    /// Whether a read takes far longer than a small one does. Nothing else of it is judged.
    pub fn overruns_in_haste(&mut self, statement: &Statement) -> bool {
        let step = Step::from(statement.clone());
        self.executor.set_single_try(HASTY_TIMEOUTS);
        let reply = self.unless_stopped(async |run| run.executor.engines[0].ask(&step).await);
        self.executor.set_patience(1.0);
        matches!(reply, Some(Reply::Fault(symptom)) if symptom.is_runaway())
    }

    /// The writes that made the present state.
    pub fn history(&self) -> &[Step] {
        self.executor.engines[0].history()
    }

    /// Uses the engines for other cases between two steps. This run's state is then built again,
    /// as it is after a crash.
    pub fn lend<T>(&mut self, work: impl FnOnce(&mut Executor) -> T) -> T {
        self.count_restarts();
        let histories =
            Vec::from_iter(self.executor.engines.iter().map(|it| it.history().to_vec()));
        let result = work(self.executor);
        self.executor.loaded = None;
        for (engine, history) in self.executor.engines.iter_mut().zip(histories) {
            engine.restore(history);
        }
        result
    }

    pub fn finish(mut self) -> Result<Record, Box<Lost>> {
        self.count_restarts();
        let Some(Err(Gone(cause))) = self.ended else { return Ok(self.record) };
        let statement = self.in_flight.map(String::from);
        Err(Box::new(Lost { cause, statement, record: self.record }))
    }

    fn count_restarts(&mut self) {
        for engine in &mut self.executor.engines {
            self.record.restarts += std::mem::take(&mut engine.restarts);
        }
    }

    /// Gives `None`, and ends the run, if it is stopped or an engine is gone.
    fn unless_stopped<T>(
        &mut self,
        work: impl AsyncFnOnce(&mut Self) -> Result<T, Gone>,
    ) -> Option<T> {
        let (runtime, stop) = (self.executor.runtime.clone(), self.executor.settings.stop.clone());
        // The stop is looked at first: a server that died of the same Ctrl-C is no finding.
        let done = runtime.block_on(async {
            tokio::select! {
                biased;
                () = stop.cancelled() => None,
                done = work(self) => Some(done),
            }
        });
        match done {
            Some(Ok(value)) => return Some(value),
            Some(Err(gone)) => self.ended = Some(Err(gone)),
            None => self.ended = Some(Ok(())),
        }
        None
    }

    fn advance(&mut self, skips: bool, observer: &mut dyn Observer) {
        let _timing = Activity::Judging.begin();
        let Some(index) = self.next_step() else { return };
        let step = &self.case.steps[index];
        if !step.only_reads() {
            self.recent.forget();
        }
        // However a transaction went, the graphs after it must not be loaded inside it.
        let ends_transaction =
            matches!(step.transaction(), Some(Transaction::Commit | Transaction::Rollback))
                && self.executor.engines[0].is_in_transaction()
                && !self.state.is_lost();
        let outcome = self.unless_stopped(async |run| match step {
            _ if !run.state.allows(step) && !ends_transaction => {
                // Later steps count on what it would have written.
                if let Step::Check(check) = step
                    && check.needs_an_index()
                    && !check.only_reads()
                {
                    run.state.doubt_data();
                }
                Ok(Outcome::StateUnknown)
            }
            Step::Check(check) if skips || run.has_hung(check) => Ok(run.leave_out(check)),
            Step::Check(check) => run.check(check, observer).await,
            step => Ok(run.step(step, 0, observer).await?.err().unwrap_or(Outcome::Done)),
        });
        let Some(outcome) = outcome else { return };
        let makes_index =
            matches!(step, Step::Statement(it) if it.may_make_an_index() && !it.must_fail());
        if makes_index && outcome != Outcome::Done {
            self.state.doubt_indexes();
        }
        let alters = matches!(step, Step::Statement(it) if it.alters_a_table() && !it.must_fail());
        let has_run = matches!(outcome, Outcome::Done | Outcome::Failed { .. });
        if alters && !has_run && !self.policy.overlooks_failed_writes {
            self.state.doubt_all();
        }
        self.collect_logged_faults();
        let alarms = self.record.alarms_of(index);
        observer.finished(index, &outcome, alarms);
        if (self.policy.ends_at)(&outcome, alarms) {
            self.ended = Some(Ok(()));
        }
        self.record.outcomes.push(outcome);
    }

    fn has_hung(&self, check: &Check) -> bool {
        check.source.as_ref().is_some_and(|it| self.hung_queries.contains(&it.query.as_str()))
    }

    fn leave_out(&mut self, check: &Check) -> Outcome {
        for step in check.steps.iter().filter(|step| !step.only_reads() && !step.has_options()) {
            match step {
                Step::Statement(_) | Step::Clear => self.state.doubt_data(),
                _ => self.state.doubt_all(),
            }
        }
        Outcome::Skipped
    }

    async fn check(
        &mut self,
        check: &'a Check,
        observer: &mut dyn Observer,
    ) -> Result<Outcome, Gone> {
        let (mut results, mut plans) = (Results::new(), Vec::new());
        let mut failed = None;
        let mut is_reloaded = false;
        let shares = check.steps.iter().all(Step::only_reads) && self.policy.shares_answers;
        for (part, step) in check.steps.iter().enumerate() {
            // After a failure the writes still go, as they may undo what the check has set up.
            if (failed.is_some() && step.only_reads())
                || (self.state.is_lost() && *step != Step::Reset)
            {
                continue;
            }
            if step.has_options() {
                self.recent.forget();
            } else if let Some((name, rows)) = self.recent.take(step) {
                results.insert(name, rows);
                plans.extend(self.explain(check, step, observer).await);
                continue;
            }
            self.is_undoing = failed.is_some();
            match (self.step(step, part, observer).await?, step) {
                (Ok(table), Step::Statement(statement)) => {
                    if let Some(name) = &statement.name {
                        results.insert(name.clone(), table.rows);
                        is_reloaded = false;
                    }
                    plans.extend(self.explain(check, step, observer).await);
                }
                (Ok(_), Step::Clear | Step::Reset) => is_reloaded = true,
                (Ok(_), _) => {}
                (Err(Outcome::Broke), _) => failed = Some(Outcome::Broke),
                (Err(outcome), _) => failed = failed.or(Some(outcome)),
            }
        }
        self.is_undoing = false;
        if failed.is_some() && check.source.is_some() {
            self.executor.engines[0].renew_transaction();
        }
        let alarms = self.record.alarms_of(self.record.outcomes.len());
        if alarms.iter().any(|alarm| alarm.symptom.is_runaway()) {
            self.hung_queries.extend(check.source.as_ref().map(|source| source.query.as_str()));
        }
        let mut graph_is_in_doubt = check.reads_the_graph();
        let is_telling = check.oracle != Check::PLAN || !plans.iter().all_equal();
        let outcome = failed.unwrap_or_else(|| match judge(check, &results) {
            Verdict::Void(void) => Outcome::Void(void),
            Verdict::Holds { informative } => {
                graph_is_in_doubt = false;
                let informative = informative && is_telling;
                if check.is_guard() { Outcome::Done } else { Outcome::Passed { informative } }
            }
            Verdict::Fails { informative, mismatches } => {
                graph_is_in_doubt = mismatches.iter().any(|each| each.relation.is_of_graphs());
                if let Some(first) = mismatches.into_iter().next() {
                    self.raise(None, Side::Main, Symptom::Mismatch(Box::new(first)));
                }
                Outcome::Failed { informative }
            }
        });
        if graph_is_in_doubt && !is_reloaded {
            self.state.doubt_data();
        }
        if shares {
            self.recent.keep(check, results);
        }
        Ok(outcome)
    }

    /// The text of the plan of a step that has just run, if its check asks for that.
    async fn explain(
        &mut self,
        check: &Check,
        step: &'a Step,
        observer: &mut dyn Observer,
    ) -> Option<String> {
        let Step::Statement(statement @ Statement { side: Side::Main, connection: None, .. }) =
            step
        else {
            return None;
        };
        if !check.explained.contains(statement.name.as_ref()?) {
            return None;
        } else if let Some(plan) = self.recent.plan(&statement.text) {
            return Some(plan.into());
        }
        match self.executor.engines[0].explain(statement).await {
            Ok(plan) => {
                let plan = plan?;
                observer.planned(&plan);
                if check.only_reads() {
                    self.recent.keep_plan(&statement.text, plan.text.clone());
                }
                Some(plan.text)
            }
            Err(symptom) => {
                self.raise(None, Side::Main, symptom.without_echo(&statement.text));
                None
            }
        }
    }

    /// Sends a step to each engine that it is meant for. Gives the first one's rows.
    async fn step(
        &mut self,
        step: &'a Step,
        part: usize,
        observer: &mut dyn Observer,
    ) -> Result<Result<Table, Outcome>, Gone> {
        observer.requesting(self.record.outcomes.len(), part);
        if let Step::Statement(statement) = step {
            if statement.side == Side::Against && self.executor.engines.len() < 2 {
                return Ok(Err(refusal(&statement.text, "there is no second engine")));
            }
            observer.sending(statement);
            self.in_flight = Some(&statement.text);
        }
        let mut replies = Vec::new();
        for (engine, side) in recipients(step, self.executor.engines.len()) {
            let reply = self.executor.engines[engine].ask(step).await?;
            if let (Step::Statement(statement), Reply::Answered(answers)) = (step, &reply) {
                answers.each().for_each(|answer| observer.answered(statement, side, answer));
            }
            replies.push(self.interpret(step, side, reply));
        }
        self.in_flight = None;
        let result = replies.into_iter().reduce(|first, second| match (first, second) {
            (Ok(_), Err(outcome)) | (Err(_), Err(outcome @ Outcome::Broke)) => Err(outcome),
            (first, _) => first,
        });
        let result = result.unwrap_or(Ok(Table::default()));
        match (step, result.is_ok()) {
            (Step::Reset, true) => self.state = State::default(),
            (Step::Clear, true) => self.state.clear(),
            (Step::Reset, false) => self.state.doubt_all(),
            // The statement ran, so what it left behind is as the case means it to be.
            _ if matches!(result, Err(Outcome::Failed { .. })) => {}
            (_, false) if !step.only_reads() && !self.policy.overlooks_failed_writes => {
                self.state.doubt_data();
            }
            _ => {}
        }
        Ok(result)
    }

    fn interpret(&mut self, step: &Step, side: Side, reply: Reply) -> Result<Table, Outcome> {
        let statement = match step {
            Step::Statement(statement) => Some(statement),
            _ => None,
        };
        self.record.statements +=
            u64::from(statement.is_some() && !matches!(reply, Reply::StateLost));
        if let (Some(expected), Reply::Answered(answers)) =
            (statement.and_then(|it| it.expected.as_ref()), &reply)
            && !answers.last.as_ref().is_err_and(|it| it.kind == FailureKind::Limit)
            && (answers.last.is_ok()
                || matches!(expected.answer(answers.earlier.len()), Answer::Error { .. }))
        {
            let Some(mismatch) = expected.mismatch(&answers.each().collect::<Vec<_>>()) else {
                return Ok(Table::default());
            };
            self.raise(None, Side::Main, Symptom::Mismatch(Box::new(mismatch)));
            return Err(Outcome::Failed { informative: true });
        }
        let symptom = match reply {
            Reply::Answered(Answers { last: Ok(table), .. }) => return Ok(table),
            Reply::StateLost => {
                self.state.doubt_all();
                return Err(Outcome::StateUnknown);
            }
            Reply::Answered(Answers { last: Err(failure), .. })
                if self.is_undoing || !self.is_fault(&failure, statement, side) =>
            {
                let statement = statement.map(|each| each.text.clone()).unwrap_or_default();
                return Err(Outcome::Rejected { statement, failure });
            }
            Reply::Answered(Answers { last: Err(failure), .. }) => match failure.code.as_str() {
                Failure::AMPLE_MEMORY => Symptom::OutOfMemory,
                _ => Symptom::InternalError(failure),
            },
            Reply::Fault(symptom) => match statement.filter(|_| symptom.is_runaway()) {
                Some(statement) if self.may_be_slow(statement, side) => {
                    return Err(refusal(
                        &statement.text,
                        "it ran too long, and may have much to match or to write",
                    ));
                }
                _ => symptom,
            },
        };
        let symptom = symptom.without_echo(statement.map_or("", |it| &it.text));
        self.raise(statement.cloned(), side, symptom);
        Err(Outcome::Broke)
    }

    fn is_fault(&self, failure: &Failure, statement: Option<&Statement>, side: Side) -> bool {
        let may_be_lawful = is_rejection(failure) || failure.code == Failure::AMPLE_MEMORY;
        let is_internal = failure.kind == FailureKind::Internal;
        let Some(statement) = statement else { return is_internal };
        let (referee, history) = self.referee(side);
        if !may_be_lawful {
            return is_internal
                && !referee.is_some_and(|it| it.excuses(failure, statement, history));
        }
        // The check of a departure asks what the dialect does not expect the engine to answer.
        self.case.steps[self.record.outcomes.len()].departure().is_some()
            || referee.is_some_and(|it| it.rules_out(failure, statement, history))
    }

    fn may_be_slow(&self, statement: &Statement, side: Side) -> bool {
        let (referee, history) = self.referee(side);
        referee.is_some_and(|it| it.may_be_slow(statement, history))
    }

    /// The referee of one engine, and the steps that made its state.
    fn referee(&self, side: Side) -> (Option<&Referee>, &[Step]) {
        let engine = usize::from(side == Side::Against);
        (self.executor.referees.get(engine), self.executor.engines[engine].history())
    }

    fn collect_logged_faults(&mut self) {
        for (engine, side) in SIDES.into_iter().enumerate().take(self.executor.engines.len()) {
            for crash in self.executor.engines[engine].logged_faults() {
                self.raise(None, side, Symptom::Crash(crash));
            }
        }
    }

    fn raise(&mut self, statement: Option<Statement>, side: Side, symptom: Symptom) {
        let step = self.record.outcomes.len();
        self.record.alarms.push(Alarm { step, statement, side, symptom });
    }
}

fn refusal(statement: &str, why: &str) -> Outcome {
    Outcome::Rejected {
        statement: statement.into(),
        failure: Failure::new(FailureKind::Limit, why),
    }
}
