//! From a seed to the clients' transactions, and the order of their statements. Each history leaves some
//! things out, so that a common fault, which ends it, cannot hide the rare ones.

use std::collections::VecDeque;
use std::time::Duration;

use gdbfuzz_case::{
    Ability, Case, Control, EffectKind, NodeName, Pacing, Span, Statement, Step, Strike,
    Transaction,
};
use gdbfuzz_connectors::{AnyDialect, Server};
use gdbfuzz_generators::Random;
use gdbfuzz_graph::Parameters;
use gdbfuzz_language::stable_hash;

use super::operation::{GROUPS, Operation, SEARCHED_GROUPS};
use super::spelling::Spelling;
use super::weights::ClientWeight::{self, *};

const INTERLEAVED_TRANSACTIONS: usize = 24;
const FREE_TRANSACTIONS: [usize; 3] = [100, 300, 1000];
/// So many keys are in use at a time, and each for about so many transactions. That keeps the lists
/// short, and the clients in each other's way.
/// An engine may hold every client up for seconds over each.
const CHECKPOINTS: usize = 3;
const KEYS_IN_USE: i64 = 3;
const TRANSACTIONS_PER_LIST: usize = 8;
const TRANSACTIONS_PER_NODE: usize = 3;
const EFFECTS: usize = 2;

/// What the user has asked of the clients.
#[derive(Clone, Default, PartialEq)]
pub struct Requests {
    /// Without it, the seeds take turns.
    pub pacing: Option<Pacing>,
    pub clients: Option<u8>,
    pub effects: Vec<EffectKind>,
}

/// What the histories for one server may do.
pub struct Concurrent {
    dialect: AnyDialect,
    requests: Requests,
    has_transactions: bool,
    is_slow: bool,
    ballast: i64,
}

impl Concurrent {
    /// The error says what the engine lacks.
    pub fn new(
        server: &dyn Server,
        has_replicas: bool,
        requests: Requests,
    ) -> Result<Concurrent, String> {
        let dialect = server.dialect();
        if !server.can(Ability::Connections) {
            return Err(format!("it has no {}", Ability::Connections));
        } else if !requests.effects.is_empty() && server.signals().is_none() {
            return Err("an effect needs a server that gdbfuzz starts, with a store on disk".into());
        } else if !has_replicas && requests.effects.iter().any(|kind| kind.acts_on_a_link()) {
            return Err("it has no replicas, and so no link to cut or to slow".into());
        }
        let ballast =
            dialect.store().sizes.iter().copied().filter(|size| *size <= 1024).max().unwrap_or(64);
        let (has_transactions, is_slow) =
            (server.can(Ability::Transactions), !server.restarts_quickly());
        Ok(Concurrent { dialect, requests, has_transactions, is_slow, ballast: ballast.into() })
    }

    pub fn case(&self, seed: u64) -> Case {
        let random = &mut Random::new(seed ^ stable_hash("concurrent"), 0);
        // Single statements that are sent one at a time never meet.
        let takes_turns =
            self.has_transactions && self.requests.effects.is_empty() && !seed.is_multiple_of(2);
        let pacing = self.requests.pacing.unwrap_or(if takes_turns {
            Pacing::Interleaved
        } else {
            Pacing::Free
        });
        let (length, clients) = match pacing {
            Pacing::Interleaved => (INTERLEAVED_TRANSACTIONS, random.count(2, 4)),
            Pacing::Free if self.is_slow => {
                (random.pick(&FREE_TRANSACTIONS[..2]), random.count(3, 6))
            }
            Pacing::Free => (random.pick(&FREE_TRANSACTIONS), random.count(3, 8)),
        };
        let clients = self.requests.clients.map_or(clients, usize::from);
        let steps = self.steps(random, pacing, length, clients);
        Case { name: format!("concurrent_{seed}"), steps }
    }

    fn steps(
        &self,
        random: &mut Random,
        pacing: Pacing,
        length: usize,
        clients: usize,
    ) -> Vec<Step> {
        let spelling = Spelling { dialect: &self.dialect, has_parameters: pacing == Pacing::Free };
        let has_one_writer = random.chance(if self.dialect.store().single_writer {
            OneWriterOfOne
        } else {
            OneWriter
        });
        // Only these workloads have anything for a client that reads.
        let workloads =
            if has_one_writer { &[Lists, Indexes][..] } else { &[Lists, Merges, Links, Indexes] };
        let mut author = Author {
            spelling,
            workload: workloads[random.choice(workloads)],
            pacing,
            values: 0,
            checkpoints: if pacing == Pacing::Free && random.chance(Checkpoints) {
                CHECKPOINTS
            } else {
                0
            },
            has_explicit: self.has_transactions
                && (pacing == Pacing::Interleaved || random.chance(HasIt)),
            has_rollbacks: random.chance(HasIt),
            has_reads: has_one_writer || random.chance(HasIt),
        };
        if author.setup(length, self.ballast).is_none() {
            author.workload = Lists;
        }
        let has_link = self.requests.effects.iter().any(|kind| kind.acts_on_a_link());
        let mut steps = Vec::from_iter(has_link.then(|| Control::Replicas(1).into()));
        steps.extend(author.setup(length, self.ballast).into_iter().flatten().map(Step::from));
        steps.push(Control::Clients(pacing).into());

        let (start, mut index_at) = (steps.len(), Some(random.count(length / 4, length / 2)));
        let (mut queues, mut begun) = (vec![VecDeque::new(); clients], 0);
        while begun < length || queues.iter().any(|queue| !queue.is_empty()) {
            let client = random.count(0, clients - 1);
            if queues[client].is_empty() && begun < length {
                let may_write = client == 0 || !has_one_writer;
                let is_due =
                    |at: &mut usize| author.workload == Indexes && may_write && *at <= begun;
                let statements = match index_at.take_if(is_due) {
                    Some(_) => Vec::from_iter(author.spelling.statement(&Operation::BuildIndex)),
                    None => author.transaction(random, begun, may_write),
                };
                (queues[client], begun) = (statements.into(), begun + 1);
            }
            let connection = Some(format!("c{}", client + 1));
            steps.extend(
                queues[client]
                    .pop_front()
                    .map(|it: Statement| Statement { connection, ..it }.into()),
            );
        }
        for kind in self
            .requests
            .effects
            .iter()
            .flat_map(|kind| [*kind; EFFECTS])
            .step_by(1 + usize::from(self.is_slow))
        {
            let at = random.count(start + 1, steps.len());
            steps.insert(at, Control::Effect(strike(random, kind, length)).into());
        }
        steps.push(Control::Heal.into());
        steps
    }
}

fn strike(random: &mut Random, kind: EffectKind, length: usize) -> Strike {
    let brief = Strike::brief(kind, NodeName::PRIMARY);
    match kind {
        EffectKind::Kill | EffectKind::Restart => brief,
        EffectKind::Pause => Strike {
            span: Span::Time(Duration::from_millis(random.count(50, 400) as u64)),
            ..brief
        },
        EffectKind::Cut | EffectKind::Slow => Strike {
            node: NodeName(1),
            span: Span::Transactions(random.count(2, length / 4) as u32),
            ..brief
        },
    }
}

struct Author<'a> {
    spelling: Spelling<'a>,
    workload: ClientWeight,
    pacing: Pacing,
    /// How many values have been given out.
    values: i64,
    /// How many more it may send.
    checkpoints: usize,
    has_explicit: bool,
    has_rollbacks: bool,
    has_reads: bool,
}

impl Author<'_> {
    /// `None` if the engine lacks what the workload needs.
    fn setup(&self, length: usize, ballast: i64) -> Option<Vec<Statement>> {
        let count = |per_key| (length / per_key) as i64 + KEYS_IN_USE;
        let (setup, typical) = match self.workload {
            Merges => (Operation::Constraint, Operation::Merge { key: 0, value: 1 }),
            Links => (Operation::Nodes(count(TRANSACTIONS_PER_NODE)), Operation::Delete { key: 0 }),
            Indexes if self.pacing == Pacing::Free => {
                (Operation::Ballast(ballast), Operation::BuildIndex)
            }
            Indexes => (Operation::Ballast(KEYS_IN_USE), Operation::BuildIndex),
            _ => (Operation::Lists(count(TRANSACTIONS_PER_LIST)), Operation::ReadAll),
        };
        self.spelling.statement(&typical)?;
        self.spelling.setup(&setup)
    }

    fn transaction(
        &mut self,
        random: &mut Random,
        number: usize,
        may_write: bool,
    ) -> Vec<Statement> {
        if self.checkpoints > 0 && may_write && random.chance(Checkpoint) {
            self.checkpoints -= 1;
            return Vec::from_iter(self.spelling.statement(&Operation::Checkpoint));
        }
        let is_explicit = self.has_explicit && random.chance(ExplicitTransaction);
        let only_reads = !may_write || (self.has_reads && random.chance(OnlyReads));
        let count = if is_explicit { random.count(1, 4) } else { 1 };
        let operations =
            Vec::from_iter((0..count).map(|_| self.operation(random, number, only_reads)));
        let mut statements =
            Vec::from_iter(operations.iter().filter_map(|it| self.spelling.statement(it)));
        if is_explicit {
            let says_so = self.spelling.dialect.store().single_writer
                && !operations.iter().any(Operation::writes);
            let begin = if says_so { Transaction::BeginReadOnly } else { Transaction::Begin };
            let end = if self.has_rollbacks && random.chance(RollBack) {
                Transaction::Rollback
            } else {
                Transaction::Commit
            };
            let [begin, end] =
                [begin, end].map(|it| Statement::write(it.statement().into(), Parameters::new()));
            statements.insert(0, begin);
            statements.push(end);
        }
        statements
    }

    fn operation(&mut self, random: &mut Random, number: usize, only_reads: bool) -> Operation {
        self.values += 1;
        let (value, reads) = (self.values, only_reads || (self.has_reads && random.chance(Reads)));
        let offset = random.between(0, KEYS_IN_USE - 1);
        let key = (number / TRANSACTIONS_PER_NODE) as i64 + offset;
        match self.workload {
            Merges => Operation::Merge { key, value },
            Links if random.chance(Deletes) => Operation::Delete { key },
            Links => Operation::Link { key, value },
            Indexes if reads => Operation::Search { group: random.between(0, SEARCHED_GROUPS - 1) },
            Indexes if random.chance(Moves) => Operation::Move {
                key: -1 - offset,
                group: random.between(SEARCHED_GROUPS, GROUPS - 1),
            },
            Indexes => Operation::Insert { value },
            _ => {
                let first = (number / TRANSACTIONS_PER_LIST) as i64;
                let count = if random.chance(SeveralLists) {
                    random.count(2, KEYS_IN_USE as usize)
                } else {
                    1
                };
                let mut keys = random.some(&Vec::from_iter(first..first + KEYS_IN_USE), count);
                keys.sort_unstable();
                if reads { Operation::Read { keys } } else { Operation::Append { keys, value } }
            }
        }
    }
}
