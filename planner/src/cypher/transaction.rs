//! Reads inside a transaction see its own writes, also through an index, and a rollback leaves nothing.

use gdbfuzz_case::{Statement, Transaction};
use gdbfuzz_cypher::{Cypher, Feature, load};
use gdbfuzz_generators::cypher::history;
use gdbfuzz_graph::{Graph, KEY, Parameters};
use gdbfuzz_oracles::PLAN;

use crate::task::Task;
use crate::weights::CypherPlanWeight::RollBack;
use crate::writer::Writer;

const MOST_UPDATES: usize = 4;
const MOST_READS: usize = 6;
/// No generated graph has the keys from here on.
const FIRST_NEW_KEY: i64 = 500_000;

pub(super) fn write(writer: &mut Writer<Cypher>, reads: &[&Task<Cypher>]) {
    // A search or a listing need not see what is not committed, and an option outlasts a rollback.
    let is_fit = |task: &&Task<Cypher>| {
        *task.oracle != PLAN && !task.query.features.contains(&Feature::Procedure)
    };
    let reads = Vec::from_iter(reads.iter().copied().filter(is_fit));
    let reads = writer.random.some(&reads, MOST_READS);
    let before = writer.store.clone();
    writer.history.upkeep.insert(Feature::Transaction);

    send(writer, Transaction::Begin);
    copy_a_node(writer);
    for _ in 0..writer.random.count(1, MOST_UPDATES) {
        let (dialect, schema) = (writer.dialect(), &writer.setting.schema);
        let update = history::update(writer.random, dialect, schema, &writer.store.graph);
        if let Some((query, parameters)) = update {
            writer.change(&query, parameters);
        }
    }
    check(writer, &reads);
    if writer.random.chance(RollBack) {
        send(writer, Transaction::Rollback);
        writer.store = before;
    } else {
        send(writer, Transaction::Commit);
    }
    check(writer, &reads);
}

fn send(writer: &mut Writer<Cypher>, action: Transaction) {
    writer.steps.push(Statement::write(action.statement().into(), Parameters::new()).into());
}

/// The copy has the values that the queries look for.
fn copy_a_node(writer: &mut Writer<Cypher>) {
    let nodes = Vec::from_iter(writer.store.graph.nodes.values().cloned());
    let Some(node) = writer.random.choose(&nodes) else { return };
    let (mut graph, mut properties) = (Graph::default(), node.properties.clone());
    properties.insert(KEY.into(), (FIRST_NEW_KEY + writer.steps.len() as i64).into());
    graph.add_node(node.labels.clone(), properties);
    if let Some(query) = load::literal(&graph) {
        writer.change(&query, Parameters::new());
    }
}

fn check(writer: &mut Writer<Cypher>, reads: &[&Task<Cypher>]) {
    writer.guard();
    for task in reads {
        writer.run(task, 1);
    }
}
