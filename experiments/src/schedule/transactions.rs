//! Generated writes as transactions, each with a sequence number.
//!
//! The number is a property of one node, which every transaction that commits sets. One that is
//! rolled back puts its number on a new node instead.

use std::sync::Arc;

use gdbfuzz_case::{Answer, Expected, Message, Phase, Statement, Step, Transaction};
use gdbfuzz_cypher::ast::{Clause, Query};
use gdbfuzz_cypher::{Dialect, Store, load};
use gdbfuzz_generators::cypher::{Schema, generate_query, graphs, history};
use gdbfuzz_generators::{Form, Random, Request};
use gdbfuzz_graph::{Entity, Graph, Index, IndexKind, KEY, Parameters, Value};

use crate::Profile;
use crate::script::follow;
use crate::snapshot::SEQUENCE;
use crate::weights::ScheduleWeight::*;

const LABEL: &str = "Sequence";
const ATTEMPTS: usize = 20;
/// Generated writes keep the graph within this many elements, and touch only one of a larger graph.
const SMALL: usize = 120;
/// More than any generator uses.
const KEYS_PER_NUMBER: i64 = 10_000;
/// The key that many nodes have.
const BULK_KEY: &str = "i";
const BUILT_INDEX: &str = "built";

pub(super) struct Author<'a> {
    pub dialect: &'a Arc<Dialect>,
    pub profile: &'a Profile,
    pub schema: Schema,
    /// What the steps so far leave.
    pub store: Store,
    pub number: i64,
    /// Whether to leave out the writes of the whole grammar, which engines often get wrong.
    pub is_plain: bool,
}

fn plain(text: impl Into<String>) -> Statement {
    Statement::write(text.into(), Parameters::new())
}

/// Whether it would clash with the index that is built on the many nodes.
fn is_in_the_way(index: &Index) -> bool {
    index.keys.iter().any(|key| key == BULK_KEY)
}

fn size(store: &Store) -> usize {
    store.graph.nodes.len() + store.graph.relationships.len()
}

fn numbers(store: &Store) -> Vec<Option<&Value>> {
    let nodes = store.graph.nodes.values().filter(|node| node.labels.contains(LABEL));
    nodes.map(|node| node.properties.get(SEQUENCE)).collect()
}

impl Author<'_> {
    pub fn is_small(&self) -> bool {
        size(&self.store) <= SMALL
    }

    /// `None`, and no change, unless the statement has one right outcome.
    fn run(&mut self, statement: Statement) -> Option<Step> {
        let mut store = self.store.clone();
        follow(&mut store, &statement, self.dialect).ok()?;
        self.store = store;
        Some(statement.into())
    }

    pub fn load(&mut self, random: &mut Random) -> Vec<Step> {
        self.schema.indexes.retain(|index| !is_in_the_way(index) || self.dialect.can_drop(index));
        let mut texts = Vec::from_iter(self.schema.tables.iter().map(ToString::to_string));
        if self.dialect.declares_tables() {
            texts.push(format!(
                "CREATE NODE TABLE {LABEL}({KEY} INT64, {SEQUENCE} INT64, PRIMARY KEY({KEY}))"
            ));
        }
        texts.push(format!("CREATE (:{LABEL} {{{KEY}: -1, {SEQUENCE}: 0}})"));
        let mut steps = Vec::from_iter(texts.into_iter().filter_map(|text| self.run(plain(text))));
        for _ in 0..random.count(0, self.schema.indexes.len()) {
            steps.extend(self.create_index());
        }
        let graph = load::literal(&graphs::small(random, &self.schema));
        steps.extend(graph.and_then(|query| self.stamped(&query, Parameters::new())));
        steps
    }

    pub fn any(&mut self, random: &mut Random) -> Vec<Step> {
        let steps = match random.count(1, 10) {
            1 => self.create_index(),
            2 if random.chance(DropIndex) => self.drop_index(),
            _ => Vec::new(),
        };
        if steps.is_empty() { self.write(random) } else { steps }
    }

    pub fn write(&mut self, random: &mut Random) -> Vec<Step> {
        match (random.count(1, 8), self.profile.checkpoint) {
            (1, _) => self.rollback(random),
            (2, Some(checkpoint)) => vec![plain(checkpoint).into()],
            _ => self.commit(random),
        }
    }

    pub fn commit(&mut self, random: &mut Random) -> Vec<Step> {
        if !self.profile.has_transactions || random.chance(WriteWithoutTransaction) {
            let single = (0..ATTEMPTS).find_map(|_| {
                let (query, parameters) = self.change(random)?;
                self.stamped(&query, parameters)
            });
            return Vec::from_iter(single.or_else(|| self.stamp()));
        }
        self.transaction(random)
    }

    pub fn transaction(&mut self, random: &mut Random) -> Vec<Step> {
        let mut steps = vec![plain(Transaction::Begin.statement()).into()];
        steps.extend(self.stamp());
        steps.extend(self.changes(random));
        steps.push(plain(Transaction::Commit.statement()).into());
        steps
    }

    /// Where a transaction is one statement, that statement fails after it has written.
    fn rollback(&mut self, random: &mut Random) -> Vec<Step> {
        self.number += 1;
        let mark = format!(
            "CREATE (:{LABEL} {{{KEY}: {}, {SEQUENCE}: {}}})",
            -1 - self.number,
            self.number
        );
        if self.profile.has_transactions {
            let before = self.store.clone();
            let mut steps = vec![plain(Transaction::Begin.statement()).into()];
            steps.extend(self.changes(random));
            steps.extend(
                [mark.as_str(), Transaction::Rollback.statement()].map(|it| plain(it).into()),
            );
            self.store = before;
            return steps;
        }
        let change = (0..ATTEMPTS).find_map(|_| self.change(random));
        let (mut query, parameters) = change.unwrap_or_default();
        query
            .branches
            .iter_mut()
            .for_each(|it| drop(it.pop_if(|last| matches!(last, Clause::Return(_)))));
        let change = self.dialect.spell(query);
        let text = format!("{change} WITH count(*) AS done {mark} RETURN 1 / (done - done) AS c0");
        let answers = vec![Answer::Error { phase: Some(Phase::Runtime), message: Message::Any }];
        let expected = Some(Arc::new(Expected { answers, ..Expected::default() }));
        vec![Statement { expected, ..Statement::write(text.trim().into(), parameters) }.into()]
    }

    fn next_stamp(&self) -> String {
        format!("MATCH (counter:{LABEL}) SET counter.{SEQUENCE} = {}", self.number + 1)
    }

    fn stamp(&mut self) -> Option<Step> {
        let step = self.run(plain(self.next_stamp()))?;
        self.number += 1;
        Some(step)
    }

    /// The stamp and the change as one statement.
    fn stamped(&mut self, query: &Query, parameters: Parameters) -> Option<Step> {
        let text =
            format!("{} WITH count(*) AS stamped {}", self.next_stamp(), self.dialect.spell(query));
        let step = self.run(Statement::write(text, parameters))?;
        self.number += 1;
        Some(step)
    }

    fn changes(&mut self, random: &mut Random) -> Vec<Step> {
        let count = random.count(1, 3);
        let steps = (0..ATTEMPTS).filter_map(|_| {
            let (query, parameters) = self.change(random)?;
            self.run(Statement::write(self.dialect.spell(query), parameters))
        });
        steps.take(count).collect()
    }

    /// A write that changes the graph, spares the sequence number, and neither floods nor empties it.
    fn change(&self, random: &mut Random) -> Option<(Query, Parameters)> {
        let Author { dialect, schema, store, .. } = self;
        let (fresh, grammar) = if self.profile.is_slow {
            (NewElementsOnSlowEngine, GeneratedWriteOnSlowEngine)
        } else {
            (NewElements, GeneratedWrite)
        };
        let (query, parameters) = if self.is_small() && random.chance(fresh) {
            (load::literal(&self.new_elements(random))?, Parameters::new())
        } else if self.is_small() && !self.is_plain && random.chance(grammar) {
            let request = Request {
                dialect: dialect.as_ref(),
                schema,
                sample: store,
                form: Form::Write,
                preset: None,
                is_long: false,
            };
            let generated = generate_query(random, request)?;
            (generated.query, generated.parameters)
        } else {
            history::update(random, dialect, schema, &store.graph)?
        };
        parameters.values().all(|value| dialect.takes_parameter(value)).then_some(())?;
        let mut after = store.clone();
        follow(&mut after, &Statement::write(dialect.spell(&query), parameters.clone()), dialect)
            .ok()?;
        let (old, new) = (&store.graph, &after.graph);
        let is_fit = (&old.nodes, &old.relationships) != (&new.nodes, &new.relationships)
            && numbers(&after) == numbers(store)
            && (size(store) / 2..=size(store).max(SMALL)).contains(&size(&after));
        is_fit.then_some((query, parameters))
    }

    /// A small graph with keys that no other has.
    fn new_elements(&self, random: &mut Random) -> Graph {
        let mut graph = graphs::small(random, &self.schema);
        let nodes = graph.nodes.values_mut().map(|it| &mut Arc::make_mut(it).properties);
        let links = graph.relationships.values_mut().map(|it| &mut Arc::make_mut(it).properties);
        for (properties, key) in nodes.chain(links).zip(KEYS_PER_NUMBER * (self.number + 1)..) {
            properties.insert(KEY.into(), key.into());
        }
        graph
    }

    /// The first of the schema's that is missing, since a constraint may need the index before it.
    fn create_index(&mut self) -> Vec<Step> {
        let missing = self.schema.indexes.iter().find(|index| !self.has_index_like(index));
        self.change_indexes(missing.and_then(|index| self.dialect.create_index(index)))
    }

    /// An engine may not keep an index's name.
    fn has_index_like(&self, index: &Index) -> bool {
        self.store
            .indexes
            .iter()
            .any(|it| *index == Index { name: index.name.clone(), ..it.clone() })
    }

    fn drop_index(&mut self) -> Vec<Step> {
        let last = self.schema.indexes.iter().rfind(|index| self.has_index_like(index));
        let last = last.filter(|index| self.dialect.can_drop(index));
        self.change_indexes(last.and_then(|index| self.dialect.drop_index(index)))
    }

    fn change_indexes(&mut self, text: Option<String>) -> Vec<Step> {
        let step = text.and_then(|text| self.run(plain(text)));
        step.into_iter().flat_map(|step| [step, Step::AwaitIndexes]).collect()
    }

    /// The schema's own indexes on their key go, as an engine may allow a key only one.
    pub fn many_nodes(&mut self, random: &mut Random) -> Vec<Step> {
        let mut steps = Vec::new();
        for index in
            Vec::from_iter(self.schema.indexes.extract_if(.., |it| is_in_the_way(it))).iter().rev()
        {
            if self.has_index_like(index) {
                steps.extend(self.change_indexes(self.dialect.drop_index(index)));
            }
        }
        let query = history::bulk(random, &self.schema);
        steps.extend(self.stamped(&query, Parameters::new()));
        steps
    }

    /// Drops the index on the many nodes if it is there, and makes it.
    pub fn build_index(&mut self) -> Vec<Step> {
        let nodes = &self.store.graph.nodes;
        let count =
            |label: &&String| nodes.values().filter(|it| it.labels.contains(*label)).count();
        let index = Index {
            name: Some(BUILT_INDEX.into()),
            kind: IndexKind::Range,
            entity: Entity::Node,
            label: self.schema.labels.iter().max_by_key(count).cloned().unwrap_or_default(),
            keys: vec![BULK_KEY.into()],
        };
        let old = self.dialect.drop_index(&index).filter(|_| self.has_index_like(&index));
        [self.change_indexes(old), self.change_indexes(self.dialect.create_index(&index))].concat()
    }
}
