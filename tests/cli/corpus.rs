//! `--corpus` reads what people have, and its mutants raise no false alarm.

use crate::support::{Folder, number, shared};

const KNOWN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/known");
const QUERIES: &str = "CREATE (:Person {name: 'Ada', born: 1815});
MATCH (p:Person) WHERE p.born < $year RETURN p.name, 'a mark of my own' AS mark;
SHOW TRANSACTIONS;
LOAD CSV FROM 'https://example.com/people.csv' AS row RETURN row;
";

fn generated(folder: &Folder, corpus: &str) -> String {
    let generate = |number| {
        folder.run(&format!("generate -db model --seed 1 --iteration {number} --corpus {corpus}"))
    };
    (1..=4).map(|number| generate(number).exits(0).stdout).collect()
}

#[test]
fn a_query_is_fitted_to_the_graphs_and_no_address_is_sent() {
    let text = generated(&Folder::with("mine.cypher", QUERIES), "mine.cypher");
    assert!(text.contains("'a mark of my own'") && text.contains("-CORPUS "));
    assert!(!text.contains(":Person") && !text.contains("$year") && !text.contains("people.csv"));
}

#[test]
fn the_way_a_file_is_saved_changes_no_iteration() {
    let folder = Folder::with("mine.cypher", QUERIES);
    folder.write("SAVED.CQL", format!("\u{feff}{}", QUERIES.replace('\n', "\r\n\r\n")));
    let plain = generated(&folder, "mine.cypher");
    assert!(generated(&folder, "SAVED.CQL") == plain && generated(&folder, ".") == plain);
}

#[test]
fn what_cannot_be_read_is_counted_and_named() {
    let folder = Folder::with("mine.cypher", QUERIES);
    folder.write("broken.test", "-GROUPE a\n");
    let flags = "-db model -o model --seed 1 --iterations 1 --corpus";
    folder
        .run(&format!("{flags} ."))
        .exits(0)
        .says("1 query, 2 statements passed over as setup, 1 statement not parsed, 1 file not read")
        .says("mine.cypher:3: SHOW TRANSACTIONS")
        .says("broken.test:1: unknown directive -GROUPE");
    folder.run(&format!("{flags} broken.test")).exits(2).says("the corpus has no query to mutate");
    folder.run(&format!("{flags} absent")).exits(2).says("cannot read absent");
    folder.run("--resume --iterations 2").exits(2).says("for the corpus it has");
}

fn raises_nothing(dialect: &str, corpus: &str) {
    let flags = format!("-db model@{dialect} --without many-rows --seed 1 --iterations 6 --json");
    let run = Folder::new().run(&format!("{flags} --corpus {corpus}")).exits(0);
    assert!(number(&run.events("corpus")[0]["Queries"]) > 30);
    assert_eq!(number(&run.summary()["Failures"]), 0);
}

#[test]
fn mutants_of_the_known_faults_raise_nothing_on_a_correct_engine() {
    for dialect in ["neo4j-2026.08.1", "falkordb-4.22.1", "ladybug-0.22.0", "janusgraph-1.1.0"] {
        raises_nothing(dialect, KNOWN);
    }
}

#[test]
#[ignore = "needs Kuzu's tests"]
fn mutants_of_a_regression_suite_raise_nothing_on_a_correct_engine() {
    raises_nothing("kuzu-0.11.3", &shared("kuzu-tests").display().to_string());
}
