//! What the evaluator leaves open about procedures and files. `tests/suite/sources` has their answers.

use gdbfuzz_cypher::*;

use crate::support::run;

fn store() -> Store {
    let mut store = Store::default();
    for text in [
        "CREATE FULLTEXT INDEX words FOR (x:A) ON EACH [x.s]",
        "CREATE (a:A {k: 1, s: 'z-b'})-[:T {w: 2}]->(b:A {k: 2, s: 'abed'}), (a)-[:T {w: 2, v: -1}]->(b)",
    ] {
        run(&mut store, text).unwrap();
    }
    store
}

fn is_open(text: &str) -> bool {
    run(&mut store(), text).unwrap().open.undetermined.is_some()
}

fn search(word: &str) -> String {
    format!("CALL db.index.fulltext.queryNodes('words', '{word}') YIELD node, score RETURN node.k")
}

#[test]
fn punctuation_endings_and_scores_are_up_to_the_analyser() {
    assert!(is_open(&search("z")) && is_open(&search("zb")) && is_open(&search("ab")));
    assert!(!is_open(&search("c")));
    assert!(is_open(&format!("CREATE (:A) WITH 1 AS one {}", search("c"))));
}

#[test]
fn a_stop_word_a_missing_index_and_an_unknown_file_are_declined() {
    let unknown_file = "LOAD CSV FROM 'file:///a.csv' AS row RETURN row".into();
    let no_index = search("c").replace("words", "other");
    let unreached = format!("MATCH (a:B) WHERE EXISTS {{ {no_index} }} RETURN a");
    for text in [search("a"), no_index, unreached, unknown_file] {
        assert!(matches!(run(&mut store(), &text), Err(EvalError::Unsupported(_))), "{text}");
    }
}

#[test]
fn a_tie_leaves_the_path_open_but_not_its_weight() {
    let paths = |key: &str, column: &str| {
        let settings = format!("{{sourceNode: a, weightProp: '{key}'}}");
        format!("MATCH (a {{k: 1}}) CALL algo.SSpaths({settings}) YIELD {column} RETURN {column}")
    };
    assert!(is_open(&paths("w", "path")) && is_open(&paths("v", "pathWeight")));
    assert!(!is_open(&paths("w", "pathWeight")));
}

#[test]
fn a_label_that_only_an_index_has_may_be_listed() {
    let (mut store, list) = (store(), "CALL db.labels() YIELD label RETURN label");
    assert_eq!(run(&mut store, list).unwrap().open.undetermined, None);
    run(&mut store, "CREATE INDEX FOR (x:B) ON (x.k)").unwrap();
    assert!(run(&mut store, list).unwrap().open.undetermined.is_some());
}

#[test]
fn only_a_known_procedure_parses_since_any_other_may_write() {
    let error = parse("CALL apoc.create.node(['A'], {}) YIELD node RETURN node").unwrap_err();
    assert_eq!(error.kind, ParseErrorKind::Unsupported);
}

#[test]
fn each_construct_prints_as_it_is_written() {
    for text in [
        "MATCH (a) CALL algo.BFS(a, 1, null) YIELD nodes AS x WHERE x <> [] RETURN x",
        "LOAD CSV WITH HEADERS FROM $url AS row MATCH (n) SET n:$(row.label) REMOVE n:$(['A'])",
        "MATCH (a)-[:T* ALL SHORTEST 1..3 (r, n | WHERE r.k > 1 AND (n.k = 1 OR n.k = 2)) {w: 1}]->(b) RETURN b",
        "RETURN vector_norm(vector([1, 2], 2, INTEGER8), MANHATTAN)",
        "COPY A(k, s) FROM (UNWIND [1] AS x RETURN x AS c0, 'a' AS c1)",
        "ALTER TABLE A ADD s STRING DEFAULT 'a'",
        "ALTER TABLE A RENAME s TO t",
        "DROP TABLE A",
    ] {
        assert_eq!(parse(text).unwrap().to_string(), text);
    }
}

#[test]
fn an_argument_of_the_wrong_type_is_invalid() {
    let text = "CALL db.index.fulltext.queryNodes('words', 1) YIELD node RETURN node";
    assert!(matches!(run(&mut store(), text), Err(EvalError::Invalid { .. })));
}
