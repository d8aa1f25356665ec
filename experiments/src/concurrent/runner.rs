//! One run of a case of several clients: its setup, the clients, the last reads and the verdict.

use std::time::Duration;

use gdbfuzz_case::{Ability, Case, Failure, FailureKind, NodeName, Side};
use gdbfuzz_connectors::{AnyDialect, Error, Server, Target};
use gdbfuzz_replay::{Alarm, Observer, Outcome, Record, Symptom, Violation};
use tokio::sync::watch;

use super::conductor::{Conductor, Halt};
use super::finals::FinalReader;
use super::history::Fate;
use super::judge::{Anomaly, PROMISES, judge};
use super::operation::Operation;
use super::report::{Report, wrong_data};
use super::script::Script;
use crate::cluster::{self, Node};
use crate::health::{CONVERGENCE, LIVENESS};
use crate::script::{Flaw, statement, unjudged};

/// What came of a run that its host did not spoil.
enum Ending {
    Healthy,
    Violated(Box<Violation>),
    Unjudged(Flaw),
}

struct Run<'a, 'n> {
    script: &'a Script<'a>,
    nodes: &'a [Node<'n>],
    dialect: &'a AnyDialect,
    conductor: Conductor<'a, 'n>,
    patience: Duration,
    /// Whether a statement that waits for a lock leaves the other connections free.
    overlaps: bool,
}

pub async fn run(
    case: &Case,
    target: &Target,
    server: &mut dyn Server,
    patience: Duration,
    observer: &mut dyn Observer,
) -> Result<Record, Error> {
    let script = match Script::read(case) {
        Ok(script) => script,
        Err(flaw) => return Ok(unjudged(case, flaw)),
    };
    let has_replicas =
        target.profile().is_some_and(|profile| profile.replicas > 0) && !target.is_external();
    let has_effects = !script.strikes.is_empty() || script.replicas > 0;
    let lack = match () {
        () if !server.can(Ability::Connections) => Some("the engine has no second connection"),
        () if has_effects && server.signals().is_none() => {
            Some("an effect needs a server that gdbfuzz starts, with a store on disk")
        }
        () if script.replicas > 0 && !has_replicas => Some("the engine has no replicas"),
        () => None,
    };
    if let Some(lack) = lack {
        return Ok(unjudged(case, (script.start, lack.into())));
    }
    let (dialect, overlaps) = (server.dialect(), server.can(Ability::Overlap));
    let (address, mut servers) = (watch::Sender::new(None), Vec::new());
    // Only as a primary does such an engine keep what it has acknowledged.
    let nodes = if has_replicas && has_effects {
        servers.extend(cluster::start(target, script.replicas, &address).await?);
        cluster::nodes(&mut servers, &address)
    } else {
        vec![Node::new(NodeName::PRIMARY, server, None, None)]
    };
    let conductor = Conductor::new(&script, &nodes, dialect.store(), patience);
    let mut run =
        Run { script: &script, nodes: &nodes, dialect: &dialect, conductor, patience, overlaps };
    let ending = run.perform(observer).await?;

    let statements =
        run.conductor.history.attempts.iter().map(|it| it.exchanges.len() as u64).sum();
    let mut record =
        Record { outcomes: vec![Outcome::Done; script.heal()], statements, ..Record::default() };
    record.course = std::mem::take(&mut run.conductor.course);
    match ending {
        Ending::Unjudged(flaw) => return Ok(Record { statements, ..unjudged(case, flaw) }),
        Ending::Healthy => record.outcomes.push(Outcome::Passed { informative: true }),
        Ending::Violated(mut violation) => {
            violation.logs = nodes
                .iter()
                .map(|node| (node.name.to_string(), target.secrets().hide(&node.log())))
                .collect();
            record.course.checks.entry(promise_name(&violation.check)).or_insert(1);
            record.outcomes.push(Outcome::Failed { informative: true });
            let symptom = Symptom::Violation(violation);
            record.alarms.push(Alarm {
                step: script.heal(),
                statement: None,
                side: Side::Main,
                symptom,
            });
        }
    }
    Ok(record)
}

fn promises() -> impl Iterator<Item = (&'static str, &'static str)> {
    let answers = "The server comes back after each effect. It answers each statement, or turns it \
        away because of another transaction.";
    PROMISES
        .into_iter()
        .chain([(LIVENESS.name(), answers), (CONVERGENCE.name(), CONVERGENCE.promise())])
}

fn promise_name(check: &str) -> &'static str {
    promises().find(|(name, _)| *name == check).unwrap_or_default().0
}

impl Run<'_, '_> {
    async fn perform(&mut self, observer: &mut dyn Observer) -> Result<Ending, Error> {
        if let Err((place, failure)) = self.set_up(observer).await {
            return match failure.is_trouble() {
                true => Err(Error::Host(failure.message)),
                false => Ok(Ending::Unjudged((place, format!("the setup fails: {failure}")))),
            };
        }
        match self.conductor.run(observer).await {
            Ok(()) => {}
            Err(Halt::Failed(transaction, failure)) => {
                return self.failed(transaction, failure, "a client's statement fails").await;
            }
            Err(Halt::DoesNotComeBack(failure)) => {
                return Ok(self.unwell(
                    None,
                    "the server does not come back",
                    Symptom::InternalError(failure),
                ));
            }
        }
        let reader = FinalReader {
            setup: &self.script.setup,
            dialect: self.dialect,
            patience: self.patience,
        };
        self.conductor.history.finals = match reader.read(&self.nodes[0]).await {
            Ok(finals) => finals,
            Err(failure) => {
                return self.failed(None, failure, "what the clients left cannot be read").await;
            }
        };
        if let Some(crash) = self.nodes[0].logged_faults().await.into_iter().next() {
            return Ok(self.unwell(None, "the server logs a fault", Symptom::Crash(crash)));
        }
        let (counts, anomaly) = judge(&self.conductor.history, self.dialect.store().isolation);
        self.conductor.course.checks = counts;
        if let Some(anomaly) = anomaly {
            return Ok(self.violated(anomaly, wrong_data()));
        }
        if self.nodes.len() > 1
            && let Err(failure) = reader.mark(&self.nodes[0]).await
        {
            return self.failed(None, failure, "a write fails after the clients have ended").await;
        }
        for replica in &self.nodes[1..] {
            *self.conductor.course.checks.entry(CONVERGENCE.name()).or_default() += 1;
            if let Some(anomaly) = reader.divergence(replica, &self.conductor.history.finals).await
            {
                return Ok(self.violated(anomaly, wrong_data()));
            }
        }
        let attempts = &self.conductor.history.attempts;
        Ok(
            match attempts.iter().any(|attempt| attempt.fate == Fate::Committed)
                || self.conductor.course.conflicts == 0
            {
                true => Ending::Healthy,
                false => Ending::Unjudged((
                    self.script.heal(),
                    "the engine turned every transaction away".into(),
                )),
            },
        )
    }

    async fn set_up(&self, observer: &mut dyn Observer) -> Result<(), (usize, Failure)> {
        let mut connection = self.nodes[0].connect().await.map_err(|failure| (0, failure))?;
        for (place, step) in self.script.steps[..self.script.start].iter().enumerate() {
            let Some(statement) = statement(step) else { continue };
            observer.sending(statement);
            let answer = connection
                .execute(&statement.text, &statement.parameters, true, self.patience)
                .await;
            answer.map_err(|failure| (place, failure))?;
            connection.await_indexes(self.patience).await.map_err(|failure| (place, failure))?;
        }
        Ok(())
    }

    /// A failure that is no conflict, and that no effect explains.
    async fn failed(
        &self,
        transaction: Option<usize>,
        mut failure: Failure,
        words: &'static str,
    ) -> Result<Ending, Error> {
        let (primary, attempts) = (&self.nodes[0], &self.conductor.history.attempts);
        let request =
            |at: usize| &self.script.transactions[at].requests[attempts[at].exchanges.len() - 1];
        let place = transaction.map_or(self.script.heal(), |at| request(at).place);
        failure.recognize_trouble("");
        let death = if failure.is_unanswered() { primary.death().await } else { None };
        let trouble = death.as_ref().and_then(|crash| Failure::trouble_in_log(&crash.log));
        if let Some(trouble) = trouble.or_else(|| Some(failure.clone()).filter(Failure::is_trouble))
        {
            return Err(Error::Host(trouble.message));
        } else if let Some(cap) = primary.over_memory_cap().await {
            return Ok(Ending::Unjudged((place, cap.message)));
        }
        Ok(match (death, failure.kind) {
            (Some(crash), _) => {
                self.unwell(transaction, "the server dies among its clients", Symptom::Crash(crash))
            }
            (None, FailureKind::Timeout) if self.overlaps => {
                self.unwell(transaction, "a client is never answered", Symptom::Hang)
            }
            (None, FailureKind::Timeout) => Ending::Unjudged((
                place,
                format!("it may wait for a lock, and the engine has no {}", Ability::Overlap),
            )),
            (None, FailureKind::Refused | FailureKind::Limit) => {
                Ending::Unjudged((place, failure.to_string()))
            }
            (None, _) => self.unwell(transaction, words, Symptom::InternalError(failure)),
        })
    }

    /// Names the transaction that met the trouble, and those that were open beside it.
    fn unwell(&self, transaction: Option<usize>, words: &'static str, cause: Symptom) -> Ending {
        let attempts = &self.conductor.history.attempts;
        let began = transaction.map_or(u64::MAX, |at| attempts[at].began());
        let is_beside = |at: &usize| {
            let (attempt, requests) =
                (&attempts[*at], self.script.transactions[*at].requests.len());
            attempt.exchanges.last().is_some_and(|last| {
                last.answered > began || (last.answer.is_ok() && attempt.exchanges.len() < requests)
            })
        };
        let transactions =
            Vec::from_iter(transaction.into_iter().chain((0..attempts.len()).filter(is_beside)));
        let words = format!("{words}{}", self.circumstance(&transactions));
        let mut reason = format!("{words}.");
        reason[..1].make_ascii_uppercase();
        self.violated(
            Anomaly { check: LIVENESS.name(), words, transactions, reasons: vec![reason] },
            cause,
        )
    }

    /// A crash may say nothing of its cause, so what these transactions met must tell it from others.
    fn circumstance(&self, transactions: &[usize]) -> &'static str {
        let (attempts, planned) = (&self.conductor.history.attempts, &self.script.transactions);
        let was_turned_away = |at: &usize| {
            let mut earlier = (0..*at).filter(|it| planned[*it].client == planned[*at].client);
            earlier.any(|it| attempts[it].exchanges.iter().any(|exchange| exchange.answer.is_err()))
        };
        let has = |operation| {
            transactions
                .iter()
                .any(|at| planned[*at].requests[0].operation.as_ref() == Some(&operation))
        };
        match () {
            () if transactions.iter().any(was_turned_away) => {
                " after a transaction was turned away"
            }
            () if has(Operation::Checkpoint) => " during a checkpoint",
            () if has(Operation::BuildIndex) => " while an index is built",
            () => "",
        }
    }

    fn violated(&self, anomaly: Anomaly, cause: Symptom) -> Ending {
        let promise = promises().find(|(name, _)| *name == anomaly.check).unwrap_or_default().1;
        let report =
            Report { script: self.script, conductor: &self.conductor, dialect: self.dialect };
        Ending::Violated(Box::new(report.violation(anomaly, promise, cause)))
    }
}
