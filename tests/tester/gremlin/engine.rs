//! The evaluator as an engine with at most one fault. It makes its open choices from a seed.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::Failure;
use gdbfuzz_connectors::{AnyDialect, Connection, Error, Server};
use gdbfuzz_graph::{Id, Parameters, Table};
use gdbfuzz_gremlin::ast::{Change, Script};
use gdbfuzz_gremlin::{Dialect, EvalError, Options, Store, evaluate, parse};
use gdbfuzz_replay::{Executor, Settings};

use super::faults::Fault;

/// The second engine, if there is one, is correct.
pub fn executor(fault: Option<&'static Fault>, has_second_engine: bool) -> Executor {
    let engine = |fault| -> Box<dyn Server> {
        Box::new(Planted { fault, dialect: Dialect::standard().into(), state: Arc::default() })
    };
    let second = has_second_engine.then(|| engine(None));
    Executor::new(engine(fault), second, Settings::default()).unwrap()
}

/// A statement on its way to the evaluator, with the database that it is about to see.
pub struct Request<'a> {
    pub script: Script,
    pub store: Store,
    pub history: &'a History,
}

/// What has happened to the data, which a correct engine's answers never show.
#[derive(Default)]
pub struct History {
    statements: u64,
    /// The elements that were there when an index was last made.
    pub backfilled: BTreeSet<Id>,
    pub has_dropped: bool,
}

#[derive(Clone)]
struct Planted {
    fault: Option<&'static Fault>,
    dialect: Arc<Dialect>,
    state: Arc<Mutex<(Store, History)>>,
}

impl Planted {
    fn run(&self, text: &str) -> Result<Table, EvalError> {
        let (store, history) = &mut *self.state.lock().unwrap();
        history.statements += 1;
        let options = Options { choices: Some(history.statements), ..Options::default() };
        let mut request = Request { script: parse(text)?, store: store.clone(), history };
        self.fault.iter().for_each(|fault| (fault.plant)(&mut request));
        let answer = evaluate(&request.script, &request.store, &self.dialect, options)?;
        if request.script.changes().any(|change| matches!(change, Change::Index(_))) {
            history.backfilled = store.graph.elements.keys().copied().collect();
        }
        if let Some(after) = answer.store {
            history.has_dropped |= after.graph.elements.len() < store.graph.elements.len();
            *store = after;
        }
        Ok(answer.table)
    }
}

#[async_trait]
impl Server for Planted {
    fn build(&self) -> String {
        format!("the evaluator with {}", self.fault.map_or("no fault", |fault| fault.name))
    }

    fn dialect(&self) -> AnyDialect {
        AnyDialect::Gremlin(self.dialect.clone())
    }

    async fn connect(&mut self) -> Result<Box<dyn Connection>, Error> {
        Ok(Box::new(self.clone()))
    }

    async fn restart(&mut self) -> Result<(), Error> {
        Ok(())
    }
}

#[async_trait]
impl Connection for Planted {
    async fn execute(
        &mut self,
        text: &str,
        _: &Parameters,
        _: bool,
        _: Duration,
    ) -> Result<Table, Failure> {
        Ok(self.run(text)?)
    }

    async fn reset(&mut self, _: Duration) -> Result<(), Failure> {
        *self.state.lock().unwrap() = Default::default();
        Ok(())
    }

    async fn clear(&mut self, _: Duration) -> Result<(), Failure> {
        let (store, history) = &mut *self.state.lock().unwrap();
        store.clear();
        *history = History { statements: history.statements, ..History::default() };
        Ok(())
    }
}
