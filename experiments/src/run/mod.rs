//! One run of a script on a cluster, with its effects or with none.

mod probing;
mod striking;
mod watching;
mod writing;

use std::cell::RefCell;
use std::time::Duration;

use futures_util::future::select_all;
use gdbfuzz_case::{Failure, FailureKind, NodeName};
use gdbfuzz_connectors::{Connection, Error};
use gdbfuzz_graph::Parameters;
use gdbfuzz_replay::{Course, Observer, Symptom};
use tokio::time::{sleep, timeout};

use crate::cluster::Node;
use crate::history::{Event, History};
use crate::script::Script;
use crate::snapshot::Snapshot;
use striking::Lasting;

const POLL: Duration = Duration::from_millis(10);
/// A whole run has so many times the patience, and more for each effect.
const PATIENCE_PER_RUN: u32 = 5;
const PATIENCE_PER_EFFECT: u32 = 4;

pub struct Run<'a> {
    script: &'a Script<'a>,
    nodes: &'a [Node<'a>],
    /// It has no effects, and reads the primary after every transaction.
    is_calm: bool,
    /// How long a node may stay silent, or behind.
    patience: Duration,
    lasting: RefCell<Vec<Lasting>>,
    /// What the host did to the run, which then says nothing of the engine.
    trouble: RefCell<Option<Failure>>,
    pub history: History<'a>,
    pub course: RefCell<Course>,
}

/// The history says why the run cannot go on.
struct Halt;

impl<'a> Run<'a> {
    pub fn new(
        script: &'a Script<'a>,
        nodes: &'a [Node<'a>],
        is_calm: bool,
        patience: Duration,
    ) -> Run<'a> {
        let (lasting, trouble, course) = Default::default();
        Run { script, nodes, is_calm, patience, lasting, trouble, history: History::new(), course }
    }

    /// An error means that the cluster was not healthy to begin with, or that its host is in trouble.
    pub async fn perform(&self, observer: &mut dyn Observer) -> Result<(), Error> {
        let unhealthy = |why| Error::Start(format!("the cluster is not healthy at first: {why}"));
        let health = timeout(self.patience, self.check_health()).await;
        health
            .map_err(|_| unhealthy("a node is silent or behind".into()))?
            .map_err(|it| unhealthy(it.message))?;

        let experiment = async {
            self.write(observer).await?;
            self.heal().await
        };
        let watchers = async {
            // A node that is alone is watched by its writer.
            match self.nodes {
                [_] => std::future::pending().await,
                all => select_all(all.iter().map(|node| Box::pin(self.watch(node)))).await,
            }
        };
        tokio::select! {
            _ = experiment => {}
            _ = watchers => {}
            () = sleep(self.limit()) => {
                self.unwell(NodeName::PRIMARY, "overruns the experiment's time", Symptom::Hang);
            }
        }
        self.trouble.take().map_or(Ok(()), |trouble| Err(Error::Host(trouble.message)))
    }

    fn limit(&self) -> Duration {
        let strikes = self.script.units.iter().flat_map(|unit| self.script.strikes(unit));
        let each = |strike| self.patience * PATIENCE_PER_EFFECT + striking::time_of(strike);
        self.patience * PATIENCE_PER_RUN + strikes.map(each).sum()
    }

    /// The primary commits, and each replica follows it. Ends with an empty database.
    async fn check_health(&self) -> Result<(), Failure> {
        let mut primary = self.nodes[0].connect().await?;
        if self.nodes.len() > 1 {
            primary.execute("CREATE ()", &Parameters::new(), true, self.patience).await?;
            self.await_replicas(1).await;
        }
        primary.reset(self.patience).await?;
        self.await_replicas(0).await;
        Ok(())
    }

    async fn await_replicas(&self, elements: usize) {
        for node in &self.nodes[1..] {
            let mut connection = None;
            while !self.read(node, &mut connection).await.is_ok_and(|it| it.graph.len() == elements)
            {
                sleep(POLL).await;
            }
        }
    }

    /// Undoes what is left of the effects, waits for every node, and tries its indexes and queries.
    async fn heal(&self) -> Result<(), Halt> {
        let last = self.script.last();
        self.history.step.set(self.script.heal);
        self.undo_where(|_| true).await?;
        self.read_primary(&mut None, last..=last).await?;
        for node in &self.nodes[1..] {
            self.await_convergence(node).await?;
        }
        for node in self.nodes {
            self.probe(node, self.script.units[last].lookups.iter().chain(&self.script.queries))
                .await?;
            self.collect_faults(node).await?;
        }
        Ok(())
    }

    /// Connects if need be, and gives the connection up after any failure.
    async fn read(
        &self,
        node: &Node<'_>,
        slot: &mut Option<Box<dyn Connection>>,
    ) -> Result<Snapshot, Failure> {
        let mut connection = self.connection(node, slot).await?;
        let Script { dialect, profile, .. } = self.script;
        let snapshot = Snapshot::read(&mut *connection, dialect, profile, self.patience).await?;
        *slot = Some(connection);
        Ok(snapshot)
    }

    async fn connection(
        &self,
        node: &Node<'_>,
        slot: &mut Option<Box<dyn Connection>>,
    ) -> Result<Box<dyn Connection>, Failure> {
        let silence = |_| Failure::new(FailureKind::Timeout, "it takes no connection");
        match slot.take() {
            Some(connection) => Ok(connection),
            None => timeout(self.patience, node.connect()).await.map_err(silence)?,
        }
    }

    async fn collect_faults(&self, node: &Node<'_>) -> Result<(), Halt> {
        match node.logged_faults().await.into_iter().next() {
            Some(crash) => Err(self.unwell(node.name, "logs a fault", Symptom::Crash(crash))),
            None => Ok(()),
        }
    }

    /// Records a failure that no effect explains. `refusal` is its trouble if the node did answer.
    async fn fail(&self, node: &Node<'_>, mut failure: Failure, refusal: &'static str) -> Halt {
        failure.recognize_trouble("");
        let death = node.death().await;
        let trouble = match &death {
            Some(crash) => Failure::trouble_in_log(&crash.log),
            None => Some(failure.clone()).filter(Failure::is_trouble),
        };
        if trouble.is_some() {
            self.trouble.replace(trouble);
            return Halt;
        }
        match (death, failure.kind) {
            (Some(crash), _) => self.unwell(node.name, "dies", Symptom::Crash(crash)),
            (None, FailureKind::Timeout) => {
                self.unwell(node.name, "stops answering", Symptom::Hang)
            }
            (None, _) => self.unwell(node.name, refusal, Symptom::InternalError(failure)),
        }
    }

    fn unwell(&self, node: NodeName, trouble: &'static str, cause: Symptom) -> Halt {
        self.history.record(node, Event::Unwell { trouble, cause });
        Halt
    }
}
