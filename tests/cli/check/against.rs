//! `--against`: every statement is compared, as far as its answer is fixed.

use super::{SETUP, check, judgements};
use crate::support::Folder;

const VERSIONS: &str = "-db falkordb@4.22.1 --against falkordb@4.18.3";
/// It counts the bytes of a string, which the reference evaluator does not.
const BYTES: &str = "-db model --against grafeo -o differential";

#[test]
fn a_second_engine_gets_the_setup_too() {
    let statements = format!("{SETUP}MATCH (t:Town) RETURN t.size;");
    let run = check("-db model --against model -o differential --json", &statements).exits(0);
    assert_eq!(judgements(&run), "right right");
}

#[test]
fn a_difference_that_a_departure_explains_is_shown_with_the_right_side() {
    check(BYTES, "RETURN size('né') AS c")
        .exits(1)
        .says("DIFFERS: the rows differ. The language agrees with the first engine");
    check("-db grafeo --against model -o differential --no-reduce", "RETURN size('né') AS c")
        .says("The language agrees with the second engine");
}

#[test]
fn an_error_on_one_side_is_a_difference() {
    check(BYTES, "RETURN 1 / 0 AS c").exits(1).says("only the first engine rejects it");
}

#[test]
fn graphs_that_differ_are_shown_once() {
    let statements = "CREATE (:Town {size: size('né')});\nMATCH (t) RETURN t.size;\nRETURN 1 AS c;";
    let run = check(&format!("{BYTES} --json"), statements).exits(1);
    assert_eq!(judgements(&run), "differs not-judged right");
    assert_eq!(run.events("finding").len(), 1);
}

#[test]
fn a_limit_with_a_total_order_hides_no_difference() {
    let statements = "CREATE (:Town {name: 'éé'}), (:Town {name: 'abc'});
        MATCH (t:Town) RETURN t.name ORDER BY size(t.name) LIMIT 1;
        MATCH (t:Town) RETURN t.name ORDER BY size(t.name);
        MATCH (t:Town) WITH t ORDER BY size(t.name) LIMIT 1 RETURN t.name;
        MATCH (t:Town) RETURN id(t), rand(), size(t.name);";
    let run = check(&format!("{BYTES} --no-reduce --json"), statements);
    assert_eq!(judgements(&run), "right differs differs differs differs");
}

/// Each write gives the two engines other values, and each read another order or pick.
#[test]
#[ignore = "needs FalkorDB"]
fn lawful_differences_are_no_alarm() {
    let statements = "UNWIND range(1, 40) AS i WITH i ORDER BY rand() CREATE (:Town {id: i, size: i % 2, area: 0.1 * i});
        MATCH (t:Town) SET t.luck = rand(), t.seen = timestamp();
        MATCH (t:Town) RETURN t;
        MATCH (t:Town) RETURN t.id, t.luck, id(t), rand(), timestamp();
        MATCH (t:Town) RETURN t.id LIMIT 5;
        MATCH (t:Town) RETURN t.id ORDER BY t.size;
        MATCH (t:Town) RETURN t.id AS id ORDER BY t.size DESC SKIP 3 LIMIT 5;
        MATCH (t:Town) RETURN t.id ORDER BY rand() LIMIT 5;
        MATCH (t:Town) WITH t LIMIT 5 RETURN t.id;
        MATCH (t:Town) RETURN t.size, collect(t.id), head(collect(t.id)), avg(t.area);
        CALL db.labels() YIELD label MATCH (t:Town) RETURN label, t.id ORDER BY t.size LIMIT 5;
        MATCH (t:Town) WHERE t.luck < 0.5 RETURN t.id;";
    let run = check(&format!("{VERSIONS} -o differential --json"), statements).exits(3);
    assert_eq!(judgements(&run), "right ".repeat(11) + "not-judged");
}

#[test]
#[ignore = "needs FalkorDB"]
fn what_follows_a_procedure_is_compared_and_judged() {
    let statements = "CREATE (:Town {name: 'a'})-[:ROAD]->(:Town {name: 'b'});
        CALL db.idx.fulltext.createNodeIndex('Town', 'name');
        CALL db.labels() YIELD label MATCH (t:Town) SET t.size = size(label);
        MATCH (t:Town) RETURN t.size;
        MATCH (:Town {name: 'a'})-[:ROAD*2]-(t) RETURN t.name;";
    let run = check(&format!("{VERSIONS} -o model --no-reduce --json"), statements).exits(1);
    assert_eq!(judgements(&run), "right right right right differs");
    assert_eq!(run.events("answer")[3]["Oracles"], serde_json::json!(["differential", "model"]));
}

#[test]
fn gremlin_is_compared_too() {
    let folder = Folder::with("dump.groovy", "g.addV('Town').property('size', 1L).iterate()\n");
    folder
        .write("q.groovy", "g.V().property('size', 2L).iterate()\ng.V().values('size').toList()\n");
    let run = folder
        .run("check -db model@gremlin --against model@gremlin --setup dump.groovy q.groovy --json");
    let answers = run.exits(0).events("answer");
    assert_eq!([&answers[0]["Checks"], &answers[1]["Checks"]], [2, 2]);
}

#[test]
#[ignore = "needs FalkorDB"]
fn a_statement_that_does_not_parse_is_reduced_and_loses_the_users_words() {
    let folder = Folder::new();
    folder.write(
        "q.cypher",
        "CREATE (:Customer {name: 'Secret'})-[:REFERRED]->(:Customer), (:Customer);
        CALL db.labels() YIELD label MATCH (:Customer {name: 'Secret'})-[:REFERRED*2]-(other) RETURN label, other;",
    );
    let run = folder.run(&format!("check {VERSIONS} q.cypher --json")).exits(1);
    let case =
        folder.read(&format!("{}/case.test", run.events("finding")[0]["Folder"].as_str().unwrap()));
    assert!(!["Secret", "Customer", "REFERRED"].iter().any(|word| case.contains(word)), "{case}");
}
