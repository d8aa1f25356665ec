//! The server and connection round the evaluator.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::{Ability, Failure, FailureKind, Setting, Transaction};
use gdbfuzz_connectors::{AnyDialect, Connection, Crash, Error, Server};
use gdbfuzz_cypher::{Answer, Cypher, Dialect, EvalError, Options, Store, evaluate, parse_query};
use gdbfuzz_graph::{Graph, Id, Parameters, Table};
use gdbfuzz_language::Dialects;
use gdbfuzz_planner::Tester;
use gdbfuzz_replay::{Executor, Referee, Settings};

use super::statement::{Mishap, Statement, rewrite};
use super::transactions::{Session, Shared, StoreFault};
use super::{Effect, Fault};

const BUDGET: Options = Options { steps: 20_000_000, rows: 100_000, choices: None };

/// An executor for an engine of the standard dialect with these faults, or with none.
pub fn executor(faults: &[&'static Fault]) -> Executor {
    refereed(Executor::new(Box::new(Planted::new(faults)), None, Settings::default()).unwrap())
}

/// The executor with its engines' rejections judged, as every command has it.
pub fn refereed(executor: Executor) -> Executor {
    let referee = |dialect: AnyDialect| {
        let main = dialect.cypher().unwrap();
        let language = Arc::new(Tester::<Cypher>::new(Dialects { main, against: None }));
        Referee { dialect, language, has_other_data: false }
    };
    let referees = executor.dialects().into_iter().map(referee).collect();
    executor.with_referees(referees)
}

/// Both the server and each connection to it.
#[derive(Clone)]
pub struct Planted {
    faults: Vec<&'static Fault>,
    dialect: Arc<Dialect>,
    state: Arc<Mutex<State>>,
    session: Session,
}

#[derive(Default)]
pub(super) struct State {
    pub store: Store,
    pub history: History,
    pub shared: Shared,
    /// The parameters with which each text first ran. As in Neo4j, this outlives a reset.
    plans: HashMap<String, Parameters>,
    has_option: bool,
    crash: Option<Crash>,
}

/// What has happened to the data, which a correct engine's answers never show.
#[derive(Clone, Default)]
pub(super) struct History {
    /// Nodes whose properties changed after they were made.
    pub updated: BTreeSet<Id>,
    pub relabelled: BTreeSet<Id>,
    /// Nodes that were there when an index was last made.
    pub backfilled: BTreeSet<Id>,
    pub deleted_nodes: usize,
    pub checkpointed: bool,
}

impl History {
    fn record(&mut self, before: &Graph, after: &Graph) {
        for (id, old) in &before.nodes {
            match after.nodes.get(id) {
                None => self.deleted_nodes += 1,
                Some(new) if Arc::ptr_eq(old, new) => {}
                Some(new) => {
                    self.updated.extend((old.properties != new.properties).then_some(id));
                    self.relabelled.extend((old.labels != new.labels).then_some(id));
                }
            }
        }
    }
}

impl Planted {
    pub fn new(faults: &[&'static Fault]) -> Planted {
        let dialect = Arc::new(Dialect::standard());
        Planted {
            faults: faults.to_vec(),
            dialect,
            state: Arc::default(),
            session: Session::default(),
        }
    }

    pub fn with_store_fault(mut self, fault: Option<StoreFault>) -> Planted {
        self.session.fault = fault;
        self
    }

    fn run(
        &self,
        state: &mut State,
        text: &str,
        parameters: &Parameters,
    ) -> Result<Table, Failure> {
        if state.crash.is_some() {
            return Err(Failure::new(FailureKind::ConnectionLost, "the server is down"));
        }
        let prefix = self.dialect.prefix_of(text).map_or("", String::as_str);
        let Ok(query) = parse_query(&text[prefix.len()..]) else {
            return self.run_command(state, text);
        };
        let mut statement = Statement {
            query: query.clone(),
            parameters: parameters.clone(),
            first_parameters: state.plans.entry(text.into()).or_insert(parameters.clone()).clone(),
            prefix,
            has_option: state.has_option,
            store: std::borrow::Cow::Borrowed(&state.store),
            history: &state.history,
            mishap: None,
        };
        for fault in &self.faults {
            match fault.effect {
                Effect::Rewrite(replace) => rewrite(&mut statement.query, &replace),
                Effect::Before(change) => change(&mut statement),
                Effect::After(_) => {}
            }
        }
        let run = |query, it: &Statement| {
            evaluate(query, &it.store, &it.parameters, &self.dialect, BUDGET)
        };
        let outcome = match run(&statement.query, &statement) {
            // A faulty plan is made after the checks of syntax and types, and cannot fail them.
            Err(EvalError::Invalid { .. }) => run(&query, &statement),
            outcome => outcome,
        };
        let mut answer = match (statement.mishap.take(), outcome) {
            (_, Err(error @ EvalError::Invalid { .. })) | (None, Err(error)) => {
                return Err(error.into());
            }
            // A crash may come where a correct engine would have given an error.
            (Some(Mishap::Crash(crash)), _) => {
                state.crash = Some(crash);
                return Err(Failure::new(FailureKind::ConnectionLost, "connection reset"));
            }
            (Some(Mishap::Fails(failure)), outcome) => {
                return Err(outcome.err().map_or(failure, Failure::from));
            }
            (None, Ok(answer)) => answer,
        };
        for fault in &self.faults {
            if let Effect::After(change) = fault.effect {
                change(&statement, &mut answer);
            }
        }
        if let Some(graph) = answer.graph {
            state.history.record(&state.store.graph, &graph);
            state.store.graph = graph;
        }
        Ok(answer.table)
    }

    fn run_command(&self, state: &mut State, text: &str) -> Result<Table, Failure> {
        let indexes = state.store.indexes.len();
        let Answer { table, .. } =
            state.store.run(text, &Parameters::new(), &self.dialect, BUDGET)?;
        if state.store.indexes.len() > indexes {
            state.history.backfilled = state.store.graph.nodes.keys().copied().collect();
        }
        state.history.checkpointed |= self.dialect.maintenance.iter().any(|it| it == text);
        Ok(table)
    }
}

#[async_trait]
impl Server for Planted {
    fn build(&self) -> String {
        format!("the reference evaluator with {} planted faults", self.faults.len())
    }

    fn dialect(&self) -> AnyDialect {
        self.dialect.clone().into()
    }

    fn can(&self, ability: Ability) -> bool {
        matches!(
            ability,
            Ability::Options | Ability::Transactions | Ability::Connections | Ability::Overlap
        )
    }

    async fn connect(&mut self) -> Result<Box<dyn Connection>, Error> {
        Ok(Box::new(self.clone()))
    }

    async fn restart(&mut self) -> Result<(), Error> {
        self.state = Arc::default();
        Ok(())
    }

    async fn death(&mut self) -> Option<Crash> {
        self.state.lock().unwrap().crash.clone()
    }
}

#[async_trait]
impl Connection for Planted {
    async fn execute(
        &mut self,
        text: &str,
        parameters: &Parameters,
        writes: bool,
        _timeout: Duration,
    ) -> Result<Table, Failure> {
        let state = &mut *self.state.lock().unwrap();
        if let Some(action) = Transaction::of(text) {
            return self.session.transact(state, action).map(|()| Table::default());
        }
        let mut session = std::mem::take(&mut self.session);
        let outcome =
            session.within(state, (text, writes), |state| self.run(state, text, parameters));
        self.session = session;
        outcome
    }

    async fn configure(&mut self, _: Setting, _: Duration) -> Result<(), Failure> {
        self.state.lock().unwrap().has_option = true;
        Ok(())
    }

    async fn put_file(&mut self, name: &str, text: &str, _: Duration) -> Result<(), Failure> {
        self.state.lock().unwrap().store.files.insert(name.into(), text.into());
        Ok(())
    }

    async fn clear(&mut self, _timeout: Duration) -> Result<(), Failure> {
        let state = &mut *self.state.lock().unwrap();
        (state.store.graph, state.history) = Default::default();
        Ok(())
    }

    async fn reset(&mut self, _timeout: Duration) -> Result<(), Failure> {
        let state = &mut *self.state.lock().unwrap();
        (state.store, state.history, state.has_option, state.shared) = Default::default();
        self.session.open = None;
        Ok(())
    }

    async fn clear_plan_cache(&mut self, _timeout: Duration) -> Result<(), Failure> {
        self.state.lock().unwrap().plans.clear();
        Ok(())
    }
}
