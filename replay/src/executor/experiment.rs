//! Hands a fault experiment to its runner.

use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::Case;
use gdbfuzz_connectors::{Error, Server};

use super::engine::{Engine, Gone};
use crate::{Lost, Observer, Record};

/// Runs fault experiments. The experiments crate implements it.
#[async_trait(?Send)]
pub trait Runner: Send {
    /// `server` is the executor's own. It is handed over empty, and may come back in any state.
    async fn run(
        &self,
        case: &Case,
        server: &mut dyn Server,
        timeout: Duration,
        observer: &mut dyn Observer,
    ) -> Result<Record, Error>;
}

/// The history is judged afterwards, so the observer hears of every step at the end.
pub async fn run(
    runner: &dyn Runner,
    engine: &mut Engine,
    case: &Case,
    observer: &mut dyn Observer,
) -> Result<Record, Box<Lost>> {
    let lost = |Gone(cause)| Box::new(Lost { cause, statement: None, record: Record::default() });
    engine.begin_case().await.map_err(lost)?;
    let timeout = engine.timeouts(engine.patience);
    let record = runner.run(case, engine.lend(), timeout, observer).await;
    let record = record.map_err(|error| lost(error.into()))?;
    for (step, outcome) in record.outcomes.iter().enumerate() {
        let alarms = record.alarms.iter().filter(|alarm| alarm.step == step);
        observer.finished(step, outcome, &Vec::from_iter(alarms.cloned()));
    }
    Ok(record)
}
