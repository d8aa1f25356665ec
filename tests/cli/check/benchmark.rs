//! What comparing two versions costs, beside only sending them the same statements.

use std::time::Instant;

use gdbfuzz_case::{Side, Statement, Step};
use gdbfuzz_connectors::{Settings, Target};
use gdbfuzz_graph::Parameters;
use gdbfuzz_replay::Executor;
use itertools::Itertools;

use crate::support::Folder;

const VERSIONS: [&str; 2] = ["falkordb@4.22.1", "falkordb@4.18.3"];

/// One statement for each node and each relationship.
fn dump(size: usize) -> Vec<String> {
    let nodes = (0..size).map(|id| {
        format!(
            "CREATE (:Person {{id: {id}, name: 'name {id}', age: {}, city: {}}})",
            id % 80,
            id % 50
        )
    });
    let relationships = (0..size).map(|id| {
        let ends =
            format!("(a:Person {{id: {}}}), (b:Person {{id: {}}})", id / 2, (id * 7 + 1) % size);
        format!("MATCH {ends} CREATE (a)-[:KNOWS {{since: {}}}]->(b)", 2000 + id % 25)
    });
    let index = "CREATE INDEX FOR (p:Person) ON (p.id)".to_string();
    [index]
        .into_iter()
        .chain(nodes)
        .chain(["CALL db.labels()".into()])
        .chain(relationships)
        .collect()
}

fn query(number: usize) -> String {
    let (id, age, city) = (number * 13, number % 80, number % 50);
    match number % 8 {
        0 => format!("MATCH (p:Person {{id: {id}}}) RETURN p"),
        1 => format!("MATCH (:Person {{id: {id}}})-[k:KNOWS]->(f) RETURN f.name, k.since"),
        2 => format!("MATCH (:Person {{id: {id}}})-[:KNOWS*1..3]->(f) RETURN DISTINCT f.id"),
        3 => format!("MATCH (p:Person) WHERE p.age = {age} RETURN p.name"),
        4 => format!("MATCH (p:Person) WHERE p.age > {age} RETURN p.city, count(*)"),
        5 => format!("MATCH (p:Person {{city: {city}}}) RETURN p.name ORDER BY p.age LIMIT 10"),
        6 => format!(
            "MATCH (p:Person)-[k:KNOWS]->(f) WHERE f.city = {city} RETURN p.age, collect(k.since)"
        ),
        _ => format!(
            "MATCH (p:Person {{age: {age}}}) OPTIONAL MATCH (p)-[k:KNOWS]->() RETURN p.id, count(k)"
        ),
    }
}

#[test]
#[ignore = "a benchmark, which needs FalkorDB"]
fn benchmark_check_against_bare_engines() {
    let size = std::env::var("GDBFUZZ_BENCHMARK_NODES").map_or(10_000, |it| it.parse().unwrap());
    let (dump, queries) = (dump(size), (0..200).map(query).collect_vec());
    let folder = Folder::with("dump.cypher", dump.join(";\n") + ";");
    folder.write("queries.cypher", queries.join(";\n") + ";");

    let [main, against] = VERSIONS.map(|it| Target::parse(it, Settings::default()).unwrap());
    let mut executor = Executor::start(&main, Some(&against), Default::default()).unwrap().unwrap();
    let step = |text: &String| {
        Step::from(Statement {
            side: Side::Both,
            ..Statement::write(text.clone(), Parameters::new())
        })
    };
    let steps = dump.iter().chain(&queries).map(step).collect_vec();
    let bare = executor.time_bare(&steps.iter().collect_vec()).unwrap().unwrap().as_secs_f64();
    drop(executor);

    let (began, [main, against]) = (Instant::now(), VERSIONS);
    let mut run = folder
        .spawn(&format!("check -db {main} --against {against} --setup dump.cypher queries.cypher"));
    let mut peak = 0;
    for _ in &queries {
        run.next("answer");
        peak = run.memory("VmHWM:").map_or(peak, |bytes| bytes >> 20);
    }
    let (summary, seconds) = (run.finish(), began.elapsed().as_secs_f64());
    println!(
        "{size} nodes: {seconds:.1} s and {peak} MB, {:.2} times the bare {bare:.1} s",
        seconds / bare
    );
    assert_eq!(summary["Right"], queries.len());
    assert!(seconds <= 3.0 * bare);
}
