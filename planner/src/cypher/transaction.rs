//! Reads inside a transaction see its own writes, also through an index, and a rollback leaves nothing.

use gdbfuzz_case::{Check, Statement, Step, Transaction};
use gdbfuzz_cypher::{Cypher, Feature, load, parse_query};
use gdbfuzz_generators::cypher::history;
use gdbfuzz_graph::{Graph, KEY, Parameters};
use gdbfuzz_oracles::{MODEL, PLAN, Subject, source_of};

use crate::task::Task;
use crate::weights::CypherPlanWeight::RollBack;
use crate::writer::Writer;

const MOST_UPDATES: usize = 4;
const MOST_READS: usize = 6;
const READ_BACK: [&str; 2] =
    ["MATCH (n) RETURN n AS c0", "MATCH (a)-[r]->(b) RETURN a AS c0, r AS c1, b AS c2"];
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

/// A guard only holds later checks back. Here a wrong graph is itself the fault.
fn read_back(writer: &Writer<Cypher>, text: &str) -> Option<Check> {
    let (setting, none) = (writer.setting, Parameters::new());
    let (query, rule) =
        (parse_query(text).ok()?, MODEL.rules().first().filter(|_| setting.has(&MODEL))?);
    let source = source_of::<Cypher>(&query, &[Feature::Transaction].into(), writer.dialect());
    let draft = rule.apply(Subject::new(&setting.dialects, &writer.store, &query, &none), 0)?;
    Some(draft.finish(MODEL.name, rule.name, &source).0)
}

fn check(writer: &mut Writer<Cypher>, reads: &[&Task<Cypher>]) {
    for text in READ_BACK {
        writer.steps.extend(read_back(writer, text).map(Step::from));
    }
    writer.guard();
    for task in reads {
        writer.run(task, 1);
    }
}
