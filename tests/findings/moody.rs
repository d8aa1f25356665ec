//! An engine that gives an internal error, overruns or is sent a signal whenever a test says so.

use std::collections::HashMap;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::{Failure, FailureKind};
use gdbfuzz_connectors::{AnyDialect, Connection, Error, Server};
use gdbfuzz_graph::{Parameters, Table};
use gdbfuzz_replay::{CancellationToken, Executor, Settings};

use crate::planted::{Planted, fault, refereed};

type Overruns = Arc<Mutex<Vec<Duration>>>;

/// `fails` is given each statement, and how often that has been sent.
pub fn moody(fails: fn(&str, u32) -> bool) -> Executor {
    moody_and_sluggish(fails, |_| Duration::ZERO).0
}

/// A statement overruns, with no real wait, if it `takes` longer than its timeout.
pub fn sluggish(takes: fn(&str) -> Duration) -> Executor {
    moody_and_sluggish(|_, _| false, takes).0
}

/// Also gives the timeout of each statement that overran.
pub fn moody_and_sluggish(
    fails: fn(&str, u32) -> bool,
    takes: fn(&str) -> Duration,
) -> (Executor, Overruns) {
    let server = Moody { fails, takes, ..Moody::new(Planted::new(&[]), None) };
    let overruns = server.overruns.clone();
    (Executor::new(Box::new(server), None, Default::default()).unwrap(), overruns)
}

/// A statement that `is_greedy` takes the engine to an ample memory cap.
pub fn greedy(is_greedy: fn(&str) -> bool) -> Executor {
    let server = Moody { is_greedy, ..Moody::new(Planted::new(&[]), None) };
    refereed(Executor::new(Box::new(server), None, Default::default()).unwrap())
}

/// A signal to the whole process group. It stops the run, and the engines fail as they shut down.
#[derive(Clone)]
pub struct Signal {
    statements_left: Arc<AtomicI64>,
    pub stop: CancellationToken,
}

impl Signal {
    /// It comes when its engines together have answered so many statements.
    pub fn after(statements: i64) -> Signal {
        Signal { statements_left: Arc::new(statements.into()), stop: CancellationToken::new() }
    }

    pub fn engine_with(&self, name: &str) -> Executor {
        let server = Moody::new(Planted::new(&[fault(name)]), Some(self.clone()));
        let settings = Settings { stop: self.stop.clone(), ..Settings::default() };
        refereed(Executor::new(Box::new(server), None, settings).unwrap())
    }
}

#[derive(Clone)]
struct Moody {
    planted: Planted,
    fails: fn(&str, u32) -> bool,
    takes: fn(&str) -> Duration,
    is_greedy: fn(&str) -> bool,
    sent: Arc<Mutex<HashMap<String, u32>>>,
    overruns: Overruns,
    signal: Option<Signal>,
}

impl Moody {
    fn new(planted: Planted, signal: Option<Signal>) -> Moody {
        let (sent, overruns) = Default::default();
        Moody {
            planted,
            fails: |_, _| false,
            takes: |_| Duration::ZERO,
            is_greedy: |_| false,
            sent,
            overruns,
            signal,
        }
    }
}

#[async_trait]
impl Server for Moody {
    fn build(&self) -> String {
        "a moody engine".into()
    }

    fn dialect(&self) -> AnyDialect {
        self.planted.dialect()
    }

    async fn connect(&mut self) -> Result<Box<dyn Connection>, Error> {
        Ok(Box::new(self.clone()))
    }

    async fn restart(&mut self) -> Result<(), Error> {
        self.planted.restart().await
    }
}

#[async_trait]
impl Connection for Moody {
    async fn execute(
        &mut self,
        text: &str,
        parameters: &Parameters,
        writes: bool,
        timeout: Duration,
    ) -> Result<Table, Failure> {
        if let Some(signal) = &self.signal
            && signal.statements_left.fetch_sub(1, Ordering::Relaxed) <= 0
        {
            signal.stop.cancel();
            tokio::task::yield_now().await;
            return Err(Failure::new(FailureKind::Internal, "shutting down"));
        }
        let sent = *self
            .sent
            .lock()
            .unwrap()
            .entry(text.into())
            .and_modify(|sent| *sent += 1)
            .or_insert(1);
        if (self.fails)(text, sent) {
            return Err(Failure::new(FailureKind::Internal, "not now"));
        }
        if (self.is_greedy)(text) {
            let cap = Failure::new(FailureKind::Limit, "the cap");
            return Err(Failure { code: Failure::AMPLE_MEMORY.into(), ..cap });
        }
        if (self.takes)(text) > timeout {
            self.overruns.lock().unwrap().push(timeout);
            return Err(Failure::new(FailureKind::Timeout, "no answer"));
        }
        self.planted.execute(text, parameters, writes, timeout).await
    }

    async fn clear(&mut self, timeout: Duration) -> Result<(), Failure> {
        self.planted.clear(timeout).await
    }

    async fn reset(&mut self, timeout: Duration) -> Result<(), Failure> {
        self.planted.reset(timeout).await
    }
}
