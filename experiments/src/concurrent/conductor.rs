//! Sends each client's statements, lets the effects land, and records what comes back.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use gdbfuzz_case::{
    EffectKind, Failure, FailureKind, Pacing, Span, Statement, Strike, Transaction,
};
use gdbfuzz_connectors::Connection;
use gdbfuzz_graph::{Parameters, Row};
use gdbfuzz_language::StoreFacts;
use gdbfuzz_replay::{Course, Moment, Observer};
use tokio::time::{sleep, timeout};

use super::history::{Attempt, Exchange, Fate, History, Tick};

use super::script::{Request, Script};
use crate::cluster::Node;
use crate::effects::{self, Harm};

/// How often the server is asked whether the statements in flight wait for locks.
const POLL: Duration = Duration::from_millis(15);
/// A statement is also taken to wait once it has had this part of the patience. Not every engine can be
/// asked, and none lists every kind of wait.
const PATIENCE_PER_GRACE: u32 = 40;
/// A free client begins no transaction that stands so many steps past the slowest client's next one.
const LONGEST_LEAD: usize = 80;

/// Why the clients could not go on.
pub enum Halt {
    /// With the transaction whose statement failed, if it was one of theirs.
    Failed(Option<usize>, Failure),
    DoesNotComeBack(Failure),
}

pub struct Conductor<'a, 'n> {
    script: &'a Script<'a>,
    nodes: &'a [Node<'n>],
    facts: &'a StoreFacts,
    patience: Duration,
    clients: Vec<Client>,
    in_flight: FuturesUnordered<LocalBoxFuture<'a, Reply>>,
    /// It asks the server who waits.
    watcher: Option<Box<dyn Connection>>,
    strikes: VecDeque<(usize, Strike)>,
    /// The effects that go on, each with the number of transactions that are still to end first.
    lasting: Vec<(Strike, u32)>,
    /// Whether the primary has just been ended, so that any failure is lawful.
    is_struck: bool,
    clock: Tick,
    began: Instant,
    pub history: History,
    /// The effects, each with when it landed and its place in the case.
    pub landed: Vec<(Tick, usize)>,
    pub moments: Vec<Moment>,
    pub course: Course,
}

#[derive(Default)]
struct Client {
    connection: Option<Box<dyn Connection>>,
    is_busy: bool,
    /// The transactions that it has yet to end.
    queue: VecDeque<usize>,
}

struct Reply {
    transaction: usize,
    sent: Tick,
    sent_at: Duration,
    connection: Box<dyn Connection>,
    answer: Result<Vec<Row>, Failure>,
}

impl<'a, 'n> Conductor<'a, 'n> {
    pub fn new(
        script: &'a Script<'a>,
        nodes: &'a [Node<'n>],
        facts: &'a StoreFacts,
        patience: Duration,
    ) -> Self {
        let mut clients = Vec::from_iter(script.clients.iter().map(|_| Client::default()));
        for (at, planned) in script.transactions.iter().enumerate() {
            clients[planned.client].queue.push_back(at);
        }
        let attempts = vec![Attempt::default(); script.transactions.len()];
        Conductor {
            script,
            nodes,
            facts,
            patience,
            clients,
            in_flight: FuturesUnordered::new(),
            watcher: None,
            strikes: script.strikes.iter().copied().collect(),
            lasting: Vec::new(),
            is_struck: false,
            clock: 0,
            began: Instant::now(),
            history: History { attempts, finals: Vec::new() },
            landed: Vec::new(),
            moments: Vec::new(),
            course: Course::default(),
        }
    }

    pub async fn run(&mut self, observer: &mut dyn Observer) -> Result<(), Halt> {
        self.connect().await?;
        loop {
            let next = self.next_request();
            let is_due = |(at, _): &mut (usize, Strike)| {
                next.map_or(self.in_flight.is_empty(), |(_, it)| *at < it.place)
            };
            if let Some((place, strike)) = self.strikes.pop_front_if(is_due) {
                self.strike(place, strike).await?;
            } else if let Some((transaction, request)) = next {
                observer.sending(request.statement);
                self.send(transaction, request);
                self.settle().await?;
            } else if let Some(reply) = self.in_flight.next().await {
                self.receive(reply)?;
                self.settle().await?;
            } else {
                break;
            }
            self.undo_if(|_, left| left == 0).await?;
        }
        self.undo_if(|_, _| true).await
    }

    async fn connect(&mut self) -> Result<(), Halt> {
        let (primary, failed) = (&self.nodes[0], |failure| Halt::Failed(None, failure));
        for client in &mut self.clients {
            client.connection = Some(primary.connect_client().await.map_err(failed)?);
        }
        if self.script.pacing == Pacing::Interleaved && self.facts.waiting.is_some() {
            self.watcher = Some(primary.connect_client().await.map_err(failed)?);
        }
        Ok(())
    }

    fn pending(&self, client: &Client) -> Option<(usize, &'a Request<'a>)> {
        let transaction = *client.queue.front()?;
        let sent = self.history.attempts[transaction].exchanges.len();
        Some((transaction, &self.script.transactions[transaction].requests[sent]))
    }

    /// The first in the case, of those whose clients are idle.
    fn next_request(&self) -> Option<(usize, &'a Request<'a>)> {
        let slowest =
            self.clients.iter().filter_map(|it| self.pending(it)).map(|(_, it)| it.place).min()?;
        let is_in_reach = |(transaction, request): &(usize, &Request)| {
            request.place <= slowest + LONGEST_LEAD
                || !self.history.attempts[*transaction].exchanges.is_empty()
        };
        let idle = self.clients.iter().filter(|client| !client.is_busy);
        idle.filter_map(|client| self.pending(client))
            .filter(is_in_reach)
            .min_by_key(|(_, request)| request.place)
    }

    fn tick(&mut self) -> Tick {
        self.clock += 1;
        self.clock
    }

    fn send(&mut self, transaction: usize, request: &'a Request<'a>) {
        let (planned, sent, limit) =
            (&self.script.transactions[transaction], self.tick(), self.patience);
        let client = &mut self.clients[planned.client];
        let mut connection = client.connection.take().expect("an idle client is connected");
        client.is_busy = true;
        let (Statement { text, parameters, writes, .. }, is_explicit) =
            (request.statement, planned.requests.len() > 1);
        let sent_at = self.began.elapsed();
        let exchange = async move {
            // An engine in this process would otherwise answer one client to its end.
            tokio::task::yield_now().await;
            let answer = connection.execute(text, parameters, *writes, limit).await;
            // Some engines keep a transaction open after an error, and the others refuse this.
            if is_explicit && answer.as_ref().is_err_and(|failure| !failure.is_unanswered()) {
                let _ = connection
                    .execute(Transaction::Rollback.statement(), &Parameters::new(), true, limit)
                    .await;
            }
            Reply { transaction, sent, sent_at, connection, answer: answer.map(|table| table.rows) }
        };
        self.in_flight.push(exchange.boxed_local());
    }

    /// An interleaving goes on only when every statement in flight waits for a lock.
    async fn settle(&mut self) -> Result<(), Halt> {
        let mut heard = Instant::now();
        while self.script.pacing == Pacing::Interleaved && !self.in_flight.is_empty() {
            if let Ok(Some(reply)) = timeout(POLL, self.in_flight.next()).await {
                self.receive(reply)?;
                heard = Instant::now();
            } else if self.all_wait(heard).await {
                break;
            }
        }
        Ok(())
    }

    async fn all_wait(&mut self, heard: Instant) -> bool {
        let is_overdue = heard.elapsed() > self.patience / PATIENCE_PER_GRACE;
        let asked = self.watcher.as_mut().zip(self.facts.waiting.as_ref());
        let Some((watcher, query)) = asked.filter(|_| !is_overdue) else { return is_overdue };
        match watcher.execute(query, &Parameters::new(), true, self.patience).await {
            Ok(waiting) => waiting.rows.len() >= self.in_flight.len(),
            Err(_) => {
                self.watcher = None;
                false
            }
        }
    }

    fn receive(
        &mut self,
        Reply { transaction, sent, sent_at, connection, answer }: Reply,
    ) -> Result<(), Halt> {
        let (planned, answered) = (&self.script.transactions[transaction], self.tick());
        let (client, attempt) =
            (&mut self.clients[planned.client], &mut self.history.attempts[transaction]);
        (client.connection, client.is_busy) = (Some(connection), false);
        let request = &planned.requests[attempt.exchanges.len()];
        let is_last = attempt.exchanges.len() + 1 == planned.requests.len();
        let commits = is_last && request.action() != Some(Transaction::Rollback);
        let failure = answer.as_ref().err().cloned();
        let (operation, time) = (request.operation.clone(), sent_at..self.began.elapsed());
        attempt.exchanges.push(Exchange { operation, sent, answered, time, answer });

        let is_conflict = |it: &Failure| {
            self.facts.conflicts.iter().any(|rule| rule.matches(&it.code, &it.message))
        };
        attempt.fate = match &failure {
            _ if !commits => Fate::Aborted,
            None => Fate::Committed,
            Some(failure) if is_conflict(failure) => Fate::Aborted,
            // An engine may fail in what it does after a commit, such as a checkpoint.
            Some(_) => Fate::InDoubt,
        };
        if is_last || failure.is_some() {
            client.queue.pop_front();
            self.course.transactions += u64::from(failure.is_none());
            self.lasting.iter_mut().for_each(|(_, left)| *left = left.saturating_sub(1));
        }
        match failure {
            None => Ok(()),
            Some(_) if self.is_struck => Ok(()),
            Some(failure) if is_conflict(&failure) || failure.kind == FailureKind::Expected => {
                self.course.conflicts += 1;
                Ok(())
            }
            Some(failure) => Err(Halt::Failed(Some(transaction), failure)),
        }
    }

    async fn strike(&mut self, place: usize, strike: Strike) -> Result<(), Halt> {
        let (effect, node) = (effects::of(strike.kind), &self.nodes[usize::from(strike.node.0)]);
        self.undo_if(|other, _| other.node == strike.node).await?;
        // The statements that were just handed over have yet to reach the server.
        for _ in 0..2 {
            if let Some(Some(reply)) = self.in_flight.next().now_or_never() {
                self.receive(reply)?;
            }
            tokio::task::yield_now().await;
        }
        effect.apply(node);
        let landed = self.tick();
        self.landed.push((landed, place));
        self.note(node, effect.words()[0]);
        self.course.effects += 1;
        let ends_primary = strike.node.is_primary() && effect.harm() == Harm::Ends;
        if ends_primary {
            self.drop_clients(strike).await?;
        }
        match strike.span {
            Span::Time(time) => {
                sleep(time).await;
                self.undo(strike).await?;
            }
            Span::Transactions(count) => self.lasting.push((strike, count)),
        }
        if ends_primary { self.connect().await } else { Ok(()) }
    }

    /// What is in flight may still be answered, and the transactions that are then open are lost.
    async fn drop_clients(&mut self, strike: Strike) -> Result<(), Halt> {
        let is_kill = strike.kind == EffectKind::Kill;
        self.course.kills += u64::from(is_kill);
        self.course.kills_in_flight += u64::from(is_kill && !self.in_flight.is_empty());
        self.is_struck = true;
        // One that waits for a lock is answered once its holder has gone.
        loop {
            self.clients.iter_mut().for_each(|client| client.connection = None);
            let Some(reply) = self.in_flight.next().await else { break };
            self.receive(reply)?;
        }
        (self.is_struck, self.watcher) = (false, None);
        for client in &mut self.clients {
            client.queue.pop_front_if(|transaction| {
                !self.history.attempts[*transaction].exchanges.is_empty()
            });
        }
        Ok(())
    }

    async fn undo(&mut self, strike: Strike) -> Result<(), Halt> {
        let (effect, node) = (effects::of(strike.kind), &self.nodes[usize::from(strike.node.0)]);
        effect.undo(node, self.patience).await.map_err(Halt::DoesNotComeBack)?;
        self.note(node, effect.words()[1]);
        Ok(())
    }

    async fn undo_if(&mut self, is_due: impl Fn(&Strike, u32) -> bool) -> Result<(), Halt> {
        for (strike, _) in
            Vec::from_iter(self.lasting.extract_if(.., |(strike, left)| is_due(strike, *left)))
        {
            self.undo(strike).await?;
        }
        Ok(())
    }

    fn note(&mut self, node: &Node, words: &str) {
        self.moments
            .push(Moment { at: self.began.elapsed(), text: format!("{} {words}", node.name) });
    }
}
