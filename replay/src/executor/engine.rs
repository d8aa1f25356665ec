//! One engine, kept usable: it is revived after a crash or a hang, and its state is built again.
//! One that leaks or slows down is replaced between cases.

mod revival;
mod trouble;

use std::time::{Duration, Instant};

use gdbfuzz_case::{Activity, Failure, FailureKind, Statement, Step, Transaction};
use gdbfuzz_connectors::{AnyDialect, Crash, Error, QueryPlan, Server};
use gdbfuzz_graph::Parameters;

use super::pace::Pace;
use super::session::{Answers, Session};
use crate::Symptom;
use trouble::Wait;

/// A server that is killed from outside this often during one step is ended by that step, as by
/// the system's limit on memory.
const KILLS_TO_BLAME: u32 = 3;
/// When so many steps in a row meet a limit, an earlier one may have used up the database for all.
const LIMITS_TO_REBUILD: u32 = 2;
/// A statement of an experiment's history may touch a hundred thousand elements.
const TIMEOUTS_PER_OPERATION: f64 = 3.0;

/// Why the engine cannot be used any more.
pub struct Gone(pub String);

impl From<Error> for Gone {
    fn from(error: Error) -> Gone {
        Gone(error.to_string())
    }
}

pub enum Reply {
    /// The engine lives.
    Answered(Answers),
    /// A crash or a hang.
    Fault(Symptom),
    /// The request was not sent, as the steps before it did not work a second time.
    StateLost,
}

#[derive(Clone, Copy, PartialEq)]
enum Health {
    Up,
    /// It died, overran or was left in mid-request.
    NeedsRevival,
    NeedsRestart,
    /// It answers, but cannot empty its database.
    Stuck,
    /// It is well, but the next case is for a fresh process.
    NeedsStandIn,
}

pub struct Engine {
    server: Box<dyn Server>,
    session: Option<Session>,
    health: Health,
    timeout: Duration,
    /// How many timeouts a statement gets. Housekeeping never gets less than one.
    pub patience: f64,
    /// Whether a statement that overruns or runs out of memory is not sent a second time.
    pub tries_once: bool,
    clears_plans: bool,
    /// Until then, a reset that fails may only have the wrong statements for this engine.
    has_been_emptied: bool,
    /// The steps since the last reset that made the present state.
    history: Vec<Step>,
    pace: Pace,
    limits_in_a_row: u32,
    /// Whether the process has given an internal error, after which it may hold locks for good.
    is_tainted: bool,
    pub restarts: u64,
}

impl Engine {
    pub fn new(server: Box<dyn Server>, timeout: Duration) -> Engine {
        Engine {
            server,
            session: None,
            health: Health::Up,
            timeout,
            patience: 1.0,
            tries_once: false,
            clears_plans: false,
            has_been_emptied: false,
            history: Vec::new(),
            pace: Pace::default(),
            limits_in_a_row: 0,
            is_tainted: false,
            restarts: 0,
        }
    }

    pub fn server(&self) -> &dyn Server {
        self.server.as_ref()
    }

    /// The next case finds out in what state it was left.
    pub fn lend(&mut self) -> &mut dyn Server {
        self.session = None;
        self.server.as_mut()
    }

    /// The steps since the last reset that made the present state.
    pub fn history(&self) -> &[Step] {
        &self.history
    }

    /// Goes back to the state that these steps make, before the next request is sent.
    pub fn restore(&mut self, history: Vec<Step>) {
        (self.session, self.history) = (None, history);
    }

    pub fn is_in_transaction(&self) -> bool {
        self.history.iter().rev().find_map(Step::transaction) == Some(Transaction::Begin)
    }

    /// An error may have ended the open transaction, so that is begun again before the next request.
    pub fn renew_transaction(&mut self) {
        if self.is_in_transaction() {
            self.session = None;
        }
    }

    pub fn logged_faults(&mut self) -> Vec<Crash> {
        self.server.logged_faults()
    }

    pub async fn stop(mut self) -> Vec<Crash> {
        self.session = None;
        self.server.stop().await
    }

    /// Sends a step, and again if it overran, the server was killed from outside or its host was
    /// in trouble.
    pub async fn ask(&mut self, step: &Step) -> Result<Reply, Gone> {
        let _timing = match step {
            Step::Statement(_) => Activity::Waiting.begin(),
            _ => Activity::Resetting.begin(),
        };
        if *step == Step::Reset {
            self.history.clear();
        }
        let (mut has_overrun, mut was_cut_off, mut kills) = (false, false, 0);
        let (mut wait, mut ran_out_of_memory) = (Wait::new(self.timeout), false);
        loop {
            if self.session.is_none() && !self.rebuild(&mut wait).await? {
                return Ok(Reply::StateLost);
            }
            let timeout = self.timeout_of(step).saturating_mul(if has_overrun { 2 } else { 1 });
            let failure = match self.send(step, timeout).await {
                Answers { last: Err(failure), .. } if self.session.is_none() => failure,
                Answers { earlier, last: Err(failure) } if failure.is_trouble() => {
                    let is_too_large =
                        failure.kind == FailureKind::OutOfMemory && self.has_memory().await;
                    if is_too_large && std::mem::replace(&mut ran_out_of_memory, true) {
                        let failure = Failure { kind: FailureKind::Limit, ..failure };
                        let answers = Answers { earlier, last: Err(failure) };
                        self.remember(step, &answers);
                        return Ok(Reply::Answered(answers));
                    }
                    if !is_too_large {
                        wait.pause(&failure).await?;
                    }
                    // A part of it may have run, and an error ends a transaction.
                    if !step.only_reads()
                        || self.history.iter().any(|it| it.transaction().is_some())
                    {
                        self.session = None;
                    }
                    continue;
                }
                answers if self.seems_used_up(step, &answers) => {
                    self.session = None;
                    continue;
                }
                answers => {
                    self.remember(step, &answers);
                    return Ok(Reply::Answered(answers));
                }
            };
            // To wait for a death would take longer than a hasty try does.
            let is_hasty = self.patience < 1.0 && failure.kind == FailureKind::Timeout;
            let death = if is_hasty { None } else { self.server.death().await };
            let last_words = death.as_ref().map(|crash| &crash.message);
            tracing::warn!(%failure, last_words, "the engine stopped answering");
            if let Some(failure) = self.server.over_memory_cap() {
                // The first process may have leaked, so a fresh one gets the step as well.
                if std::mem::replace(&mut ran_out_of_memory, true) || self.tries_once {
                    let failure = Failure { kind: FailureKind::Limit, ..failure };
                    return Ok(Reply::Answered(Err(failure).into()));
                }
                continue;
            }
            if let Some(trouble) =
                death.as_ref().and_then(|crash| Failure::trouble_in_log(&crash.log))
            {
                wait.pause(&trouble).await?;
                continue;
            }
            match death {
                Some(crash) => {
                    kills += 1;
                    if kills == KILLS_TO_BLAME || !crash.outside {
                        return Ok(Reply::Fault(Symptom::Crash(crash)));
                    }
                }
                None if failure.kind == FailureKind::Timeout => {
                    if std::mem::replace(&mut has_overrun, true) || self.tries_once {
                        let is_swollen = self.server.is_swollen();
                        let symptom = if is_swollen { Symptom::OutOfMemory } else { Symptom::Hang };
                        return Ok(Reply::Fault(symptom));
                    }
                }
                None if was_cut_off => return Ok(Reply::Fault(Symptom::InternalError(failure))),
                None => was_cut_off = true,
            }
        }
    }

    /// The plan of a statement in the present state, or how the engine broke in showing it.
    pub async fn explain(
        &mut self,
        Statement { text, parameters, .. }: &Statement,
    ) -> Result<Option<QueryPlan>, Symptom> {
        let _timing = Activity::Waiting.begin();
        let Some(mut session) = self.session.take() else { return Ok(None) };
        self.health = Health::NeedsRevival;
        let mut plan = session.first.explain(text, parameters, self.timeout).await;
        if plan.as_ref().is_err_and(Failure::is_unanswered) {
            let crash =
                self.server.death().await.filter(|crash| {
                    !crash.outside && Failure::trouble_in_log(&crash.log).is_none()
                });
            let is_capped = self.server.over_memory_cap().is_some();
            return crash.filter(|_| !is_capped).map_or(Ok(None), |it| Err(Symptom::Crash(it)));
        }
        (self.session, self.health) = (Some(session), Health::Up);
        if let Err(failure) = &mut plan {
            self.renew_transaction();
            failure.recognize_trouble(text);
        }
        plan.or_else(|failure| match self.server.review(Err(failure)) {
            Err(it) if it.kind == FailureKind::Internal => Err(Symptom::InternalError(it)),
            _ => Ok(None),
        })
    }

    /// Counts the statements that meet a limit. This is true only once until one meets none.
    fn seems_used_up(&mut self, step: &Step, answers: &Answers) -> bool {
        if !matches!(step, Step::Statement(_)) {
            return false;
        }
        let is_at_limit = answers.last.as_ref().is_err_and(|it| it.kind == FailureKind::Limit);
        self.limits_in_a_row = if is_at_limit { self.limits_in_a_row + 1 } else { 0 };
        self.limits_in_a_row == LIMITS_TO_REBUILD && self.server.is_replaceable()
    }

    /// Whether there is memory for the least of statements.
    async fn has_memory(&mut self) -> bool {
        let Some(session) = &mut self.session else { return false };
        let text = match self.server.dialect() {
            AnyDialect::Cypher(_) => "RETURN 1 AS c",
            AnyDialect::Gremlin(_) => "g.inject(1)",
        };
        let answer = session.first.execute(text, &Parameters::new(), false, self.timeout).await;
        let Err(mut failure) = answer else { return true };
        failure.recognize_trouble(text);
        if failure.is_unanswered() {
            (self.session, self.health) = (None, Health::NeedsRevival);
        }
        !failure.is_trouble() && self.session.is_some()
    }

    fn timeout_of(&self, step: &Step) -> Duration {
        let least = if matches!(step, Step::Statement(_)) { 0.0 } else { 1.0 };
        let factor = if step.has_operation() { TIMEOUTS_PER_OPERATION } else { 1.0 };
        self.timeouts(self.patience.max(least) * factor)
    }

    pub fn timeouts(&self, count: f64) -> Duration {
        Duration::try_from_secs_f64(self.timeout.as_secs_f64() * count).unwrap_or(Duration::MAX)
    }

    /// A statement that was meant to fail may have ended a transaction, and so is kept too.
    fn remember(&mut self, step: &Step, answers: &Answers) {
        if let Some(option) = step.option() {
            self.history.retain(|old| old.option().is_none_or(|old| old.name != option.name));
        }
        if !step.only_reads() && *step != Step::Reset && (answers.last.is_ok() || must_fail(step)) {
            self.history.push(step.clone());
        }
    }

    /// Keeps the session only if the engine answered, so a run that is stopped here drops it.
    async fn send(&mut self, step: &Step, timeout: Duration) -> Answers {
        let Some(session) = self.session.take() else {
            return Err(Failure::new(FailureKind::ConnectionLost, "there is no connection")).into();
        };
        self.health = Health::NeedsRevival;
        let sent = Instant::now();
        let (session, mut answers) = session.send(self.server.as_mut(), step, timeout).await;
        answers.last = self.server.review(answers.last);
        if let Err(failure) = &mut answers.last {
            failure.recognize_trouble(if let Step::Statement(it) = step { &it.text } else { "" });
        }
        match answers.last.as_ref().map_err(|failure| failure.kind) {
            Err(FailureKind::Internal) => self.is_tainted = true,
            Err(FailureKind::Timeout) if self.is_tainted => self.restart_before_next_case(),
            _ => {}
        }
        if matches!(step, Step::Statement(_)) && answers.last.is_ok() {
            self.pace.add(sent.elapsed());
        }
        if session.is_some() && !answers.last.as_ref().is_err_and(Failure::is_unanswered) {
            (self.session, self.health) = (session, Health::Up);
        }
        answers
    }
}

fn must_fail(step: &Step) -> bool {
    matches!(step, Step::Statement(statement) if statement.must_fail())
}
