//! The one writer. After a lost answer it reads what happened, so each step has one right state.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use gdbfuzz_case::{Failure, FailureKind, NodeName, Step, Transaction};
use gdbfuzz_connectors::Connection;
use gdbfuzz_replay::Observer;

use super::striking::{ends_primary, time_of};
use super::{Halt, POLL, Run};
use crate::history::Event;
use crate::script::{statement, strike};
use crate::snapshot::{Snapshot, numbers};

const QUOTED_CHARACTERS: usize = 100;

type Slot = Option<Box<dyn Connection>>;

/// How far a unit got before an effect ended the primary, if one did.
#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Unfinished,
    /// Its last step was sent, and the answer was lost.
    InDoubt,
    Finished,
}

impl Run<'_> {
    pub(super) async fn write(&self, observer: &mut dyn Observer) -> Result<(), Halt> {
        let mut slot = None;
        if self.is_calm {
            self.read_primary(&mut slot, 0..=0).await?;
        }
        for (at, unit) in self.script.units.iter().enumerate().skip(1) {
            self.history.unit.set(at);
            let progress = self.attempt(at, &mut slot, !self.is_calm, observer).await?;
            let is_struck = self.script.strikes(unit).any(|it| it.node.is_primary());
            if (self.is_calm || is_struck) && !self.is_applied(at, progress, &mut slot).await? {
                self.attempt(at, &mut slot, false, observer).await?;
            }
            if is_struck {
                self.probe(&self.nodes[0], &unit.lookups).await?;
            }
            if self.count_down(at).await? {
                // Or the effect would be over before the replica, or its watcher, had a turn.
                tokio::time::sleep(POLL).await;
            }
        }
        Ok(())
    }

    /// Reads the primary, and returns whether the unit has taken effect.
    async fn is_applied(
        &self,
        at: usize,
        progress: Progress,
        slot: &mut Slot,
    ) -> Result<bool, Halt> {
        let units = match progress {
            Progress::Unfinished => at - 1..=at - 1,
            Progress::InDoubt => at - 1..=at,
            Progress::Finished => at..=at,
        };
        let snapshot = self.read_primary(slot, units).await?;
        let [before, after] = [at - 1, at].map(|unit| numbers(&self.script.units[unit].graph));
        Ok(match progress {
            Progress::InDoubt if before != after => self.script.has_number_of(&snapshot, at),
            // An index change cannot carry a sequence number.
            Progress::InDoubt => self.script.is_state_of(&snapshot, at),
            other => other == Progress::Finished,
        })
    }

    /// Halts if the primary has the graph of none of `units`, as nothing can build on that.
    pub(super) async fn read_primary(
        &self,
        slot: &mut Slot,
        mut units: RangeInclusive<usize>,
    ) -> Result<Snapshot, Halt> {
        let primary = &self.nodes[0];
        let snapshot = match self.read(primary, slot).await {
            Ok(snapshot) => snapshot,
            Err(failure) => return Err(self.fail(primary, failure, "cannot be read").await),
        };
        if self.is_calm {
            self.script.units[*units.end()].indexes.get_or_init(|| snapshot.indexes.clone());
        }
        let event = Event::Read { snapshot: snapshot.clone(), units: units.clone() };
        self.history.record(primary.name, event);
        let is_known = units.any(|unit| self.script.has_graph_of(&snapshot, unit));
        if is_known { Ok(snapshot) } else { Err(Halt) }
    }

    async fn attempt(
        &self,
        at: usize,
        slot: &mut Slot,
        has_effects: bool,
        observer: &mut dyn Observer,
    ) -> Result<Progress, Halt> {
        let (primary, steps) = (&self.nodes[0], self.script.units[at].steps.clone());
        let mut armed = None;
        for place in steps.clone() {
            let (step, is_last) = (&self.script.steps[place], place + 1 == steps.end);
            self.history.step.set(place);
            if let Some(strike) = strike(step).filter(|_| has_effects) {
                self.prepare(strike).await?;
                armed = Some(strike);
                if strike.at.is_some() {
                    continue;
                }
            }
            statement(step).filter(|_| !self.is_calm).inspect(|it| observer.sending(it));
            let mut connection = match self.connection(primary, slot).await {
                Ok(connection) => connection,
                Err(failure) => {
                    return Err(self.fail(primary, failure, "takes no connection").await);
                }
            };
            let strike = armed.take();
            let limit = self.patience + strike.map(time_of).unwrap_or_default();
            let request = self.send(&mut *connection, place, limit);
            let answer = match strike {
                Some(strike) => self.strike_during(strike, place, request).await?,
                None => request.await,
            };
            if strike.is_some_and(ends_primary) {
                return Ok(match (is_last, answer) {
                    (false, _) => Progress::Unfinished,
                    (true, Err(_)) => Progress::InDoubt,
                    (true, Ok(())) => Progress::Finished,
                });
            } else if let Err(failure) = answer {
                return Err(self.fail(primary, failure, "fails a write").await);
            }
            *slot = Some(connection);
        }
        Ok(Progress::Finished)
    }

    /// Succeeds if the answer is as the step expects.
    async fn send(
        &self,
        connection: &mut dyn Connection,
        place: usize,
        limit: Duration,
    ) -> Result<(), Failure> {
        let (step, began) = (&self.script.steps[place], Instant::now());
        let answer = match (statement(step), step) {
            (Some(it), _) => {
                match connection.execute(&it.text, &it.parameters, true, limit).await {
                    Err(failure) if it.must_fail() && failure.kind == FailureKind::Expected => {
                        Ok(())
                    }
                    Ok(_) if it.must_fail() => {
                        Err(Failure::new(FailureKind::Internal, "it did not fail"))
                    }
                    answer => answer.map(drop),
                }
            }
            (None, Step::AwaitIndexes) => connection.await_indexes(limit).await,
            (None, _) => return Ok(()),
        };
        if self.is_calm {
            self.script.times[place].set(began.elapsed());
        }
        self.record_answer(place, answer.as_ref().err());
        answer
    }

    fn record_answer(&self, place: usize, failure: Option<&Failure>) {
        let unit = &self.script.units[self.history.unit.get()];
        let text = statement(&self.script.steps[place]).map(|it| it.text.as_str());
        let quoted = text.unwrap_or("the wait for indexes").chars().take(QUOTED_CHARACTERS);
        let step = format!("step {}: {}", place + 1, String::from_iter(quoted));
        let event = match failure.map(|failure| failure.kind) {
            Some(kind) => Event::Note(format!("gives no answer ({kind}) to {step}")),
            None if text.and_then(Transaction::of) == Some(Transaction::Begin) => return,
            None if text.is_none() || place + 1 < unit.steps.end => {
                Event::Note(format!("answers {step}"))
            }
            None => {
                self.course.borrow_mut().transactions += 1;
                let verb = if unit.is_rolled_back { "rolls back" } else { "acknowledges" };
                Event::Ended(format!("{verb} {step}"))
            }
        };
        self.history.record(NodeName::PRIMARY, event);
    }
}
