//! What an experiment writes its schedule with.

mod transactions;

use std::sync::Arc;

use gdbfuzz_case::{Control, EffectKind, NodeName, Span, Step, Strike};
use gdbfuzz_cypher::{Dialect, Feature, Features, Store};
use gdbfuzz_generators::cypher::Schema;
use gdbfuzz_generators::{Random, swarm};
use gdbfuzz_planner::reading_checks;

use transactions::Author;

use crate::Profile;
use crate::weights::ScheduleWeight::*;

/// After more redraws than this, the rest of the workload is plain.
const TRUST: usize = 1;

/// The oracles that one seed tries on a slow engine.
const SLOW_QUERIES: usize = 2;

pub struct Schedule<'a> {
    /// The effects draw from this. The workload has streams of its own.
    pub random: Random,
    pub profile: &'a Profile,
    author: Author<'a>,
    /// The database when it was last small.
    sample: Store,
    seed: u64,
    redrawn: &'a [u64],
    /// Each step stands with the number of its part.
    steps: Vec<(u64, Step)>,
    parts: u64,
}

impl<'a> Schedule<'a> {
    /// Begins with the schema, some of its indexes and a small graph.
    pub(super) fn new(
        seed: u64,
        redrawn: &'a [u64],
        dialect: &'a Arc<Dialect>,
        profile: &'a Profile,
    ) -> Schedule<'a> {
        let mut random = Random::new(seed, 0);
        // A COPY checkpoints by itself, so it is no statement of a transaction.
        let left_out = Features::from([
            Feature::ManyRows,
            Feature::Copy,
            Feature::CopySubquery,
            Feature::Transaction,
        ]);
        let mut available = &dialect.features - &left_out;
        // The profile has the only options that an experiment sets.
        available.remove(&Feature::ServerOptions);
        let features = swarm(&mut random, seed, &available, &[Feature::Index].into());
        let schema = Schema::generate(&mut random, dialect, features);
        let author = Author {
            dialect,
            profile,
            schema,
            store: Store::default(),
            number: 0,
            is_plain: false,
        };
        let steps = Vec::from_iter(
            (profile.replicas > 0).then(|| (1, Control::Replicas(profile.replicas).into())),
        );
        let sample = Store::default();
        let mut schedule =
            Schedule { random, profile, author, sample, seed, redrawn, steps, parts: 0 };
        schedule.add(Author::load);
        schedule
    }

    fn next_stream(&mut self) -> Random {
        self.parts += 1;
        let draw = self.redrawn.iter().filter(|part| **part == self.parts).count() as u64;
        let is_distrusted = self.redrawn.get(TRUST).is_some_and(|part| *part < self.parts);
        self.author.is_plain = draw > 0 || is_distrusted;
        Random::new(self.seed, self.parts << 32 | draw)
    }

    fn add(&mut self, write: impl FnOnce(&mut Author<'a>, &mut Random) -> Vec<Step>) {
        let random = &mut self.next_stream();
        self.steps
            .extend(write(&mut self.author, random).into_iter().map(|step| (self.parts, step)));
        if self.author.is_small() {
            self.sample = self.author.store.clone();
        }
    }

    /// How often to restart a node: `quick` times, or `slow` times where that is costly.
    pub fn restarts(&self, quick: usize, slow: usize) -> usize {
        if self.profile.is_slow { slow } else { quick }
    }

    pub fn replica(&mut self) -> NodeName {
        NodeName(self.random.count(1, self.profile.replicas.into()) as u8)
    }

    /// From `least` to `most` writes, rollbacks, index changes and checkpoints.
    pub fn transactions(&mut self, least: usize, most: usize) {
        for _ in 0..self.random.count(least, most) {
            self.add(Author::any);
        }
    }

    /// An effect between two transactions.
    pub fn strike(&mut self, kind: EffectKind, node: NodeName, span: Span) {
        self.steps
            .push((self.parts, Control::Effect(Strike { kind, node, at: None, span }).into()));
    }

    /// A write, and an effect that lands while it is in flight: mostly on its commit.
    pub fn strike_write(&mut self, kind: EffectKind, node: NodeName, span: Span) {
        let strike = Strike { kind, node, at: Some(self.moment()), span };
        let is_on_commit = self.random.chance(StrikeOnCommit);
        self.add(|author, random| {
            // Where compiling is most of a statement's time, only a commit takes as long again.
            let is_slow = author.profile.is_slow;
            let mut steps = if is_slow { author.transaction(random) } else { author.write(random) };
            let at = steps.len().saturating_sub(if is_on_commit || is_slow { 1 } else { 2 });
            steps.insert(at, Control::Effect(strike).into());
            steps
        });
    }

    /// Adds enough nodes for an index on them to take a while.
    pub fn many_nodes(&mut self) {
        self.add(Author::many_nodes);
    }

    /// Builds an index on the many nodes, afresh, and kills the primary meanwhile.
    pub fn kill_during_index_build(&mut self) {
        let at = Some(self.moment());
        let strike = Strike { at, ..Strike::brief(EffectKind::Kill, NodeName::PRIMARY) };
        let is_on_wait =
            self.profile.builds_indexes_in_background && self.random.chance(KillWhileAwaitingIndex);
        self.add(|author, _| {
            let mut steps = author.build_index();
            let at = steps.len().saturating_sub(if is_on_wait { 1 } else { 2 });
            steps.insert(at, Control::Effect(strike).into());
            steps
        });
    }

    /// Early, as a rule: a step is often quicker than it was with no effects.
    fn moment(&mut self) -> u8 {
        self.random.count(5, 90).min(self.random.count(5, 90)) as u8
    }

    /// The last write shows when a replica has caught up with the primary's last start.
    pub(super) fn finish(mut self) -> Vec<(u64, Step)> {
        self.transactions(1, 3);
        self.add(Author::commit);
        self.steps.push((self.parts, Control::Heal.into()));
        let random = &mut self.next_stream();
        let Author { dialect, schema, store, .. } = self.author;
        let mut checks = reading_checks(random, dialect.clone(), schema, [&self.sample, &store]);
        if self.profile.is_slow {
            checks = random.some(&checks, SLOW_QUERIES);
        }
        self.steps.extend(checks.into_iter().map(|check| (self.parts, check.into())));
        self.steps
    }
}
