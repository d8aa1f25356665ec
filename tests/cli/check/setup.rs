//! `--setup`, folders, and findings from a large graph.

use itertools::Itertools;

use super::{judgements, times_sent};
use crate::support::Folder;

/// So many people in a chain. The name of one has more bytes than characters.
fn people(size: usize) -> String {
    let person = |id| {
        let name = if id == size / 2 { "Secrét" } else { "Secret" };
        format!("CREATE (:Customer {{id: {id}, name: '{name}{id}', card: 'Secret'}});\n")
    };
    let link = |id| {
        format!(
            "MATCH (a:Customer {{id: {}}}) MATCH (b:Customer {{id: {id}}}) CREATE (a)-[:REFERRED]->(b);\n",
            id - 1
        )
    };
    (0..size).map(person).chain((1..size).map(link)).join("")
}

#[test]
fn it_is_loaded_once_for_a_folder_of_files() {
    let folder = Folder::with("work/dump.cypher", "CREATE (:Town {size: 1});");
    folder.write("more.cypher", "CREATE (:Town {size: 2});");
    folder
        .write("work/a.cypher", "MATCH (t:Town) RETURN count(t);\nMATCH (t:Town) SET t.size = 3;");
    folder.write("work/deep/b.CQL", "MATCH (t:Town) RETURN sum(t.size);\nMATCH (t) RETURN t;");
    folder.write("work/README.md", "Our queries");
    let run =
        folder.run("check -db model --setup work/dump.cypher --setup more.cypher work --json -v");
    let run = run.exits(0);
    let answers = run.events("answer");
    assert_eq!([&answers[0]["Rows"][0], &answers[2]["Rows"][0]], ["2", "6"]);
    assert_eq!((answers.len(), times_sent(&run, "CREATE")), (4, 2));
    assert_eq!(times_sent(&run, "MATCH (n) RETURN id(n)"), 2, "after the setup and the write");
    assert_eq!(run.events("load").pop().unwrap()["Loaded"], 2);
}

#[test]
fn a_folder_without_statements_is_bad_input() {
    let folder = Folder::with("work/README.md", "Our queries");
    folder.run("check work").exits(2).says("work holds no further file that ends in .cypher");
}

#[test]
fn a_rejected_statement_is_named_by_its_line() {
    let folder = Folder::with("dump.cypher", "CREATE (:Town);\n\nCREATE (:Town {name: “x”});");
    folder.write("q.cypher", "MATCH (t) RETURN count(t);");
    let run = folder.run("check -db model --setup dump.cypher q.cypher").exits(3);
    run.says("dump.cypher:3: NOT JUDGED: the engine rejected it");
}

#[test]
fn a_setup_that_leaves_two_graphs_is_a_difference() {
    let folder = Folder::with("dump.cypher", "CREATE (:Town {size: size('né')});\nCREATE (:Town);");
    folder.write("q.cypher", "RETURN 1 AS c;");
    let run =
        folder.run("check -db model --against grafeo --setup dump.cypher q.cypher --json").exits(1);
    assert_eq!(judgements(&run), "differs right");
    assert_eq!(run.events("finding").len(), 1);
}

#[test]
fn an_answer_that_the_evaluator_cannot_afford_is_held_to_the_engines_own() {
    let folder = Folder::with("dump.cypher", people(400));
    let heavy = "size([x IN range(1, 4000) WHERE x > c.id])";
    folder.write("q.cypher", format!("MATCH (c:Customer) WHERE c.id >= 0 RETURN {heavy} AS n;"));
    let run =
        folder.run("check -db grafeo --timeout 1m --setup dump.cypher q.cypher --json").exits(0);
    let oracles = &run.events("answer")[0]["Oracles"];
    assert_eq!(*oracles, serde_json::json!(["params", "rewrite", "partition", "norec"]));
}

#[test]
fn a_finding_has_a_few_nodes_and_none_of_the_users_text() {
    let differs =
        "MATCH (:Customer {id: 199})-[:REFERRED]->(c:Customer) RETURN size(c.name) AS letters;";
    let is_wrong =
        "MATCH (c:Customer {id: 7}) OPTIONAL MATCH (d:Customer) WHERE false RETURN c.name AS who;";
    for (engines, query) in [("-db model --against grafeo", differs), ("-db grafeo", is_wrong)] {
        let folder = Folder::with("dump.cypher", people(400));
        folder.write("q.cypher", query);
        let run =
            folder.run(&format!("check {engines} --setup dump.cypher q.cypher --json")).exits(1);
        let finding = &run.events("finding")[0];
        assert!(finding["Nodes"].as_u64().unwrap() <= 2, "{finding}");
        let path = finding["Folder"].as_str().unwrap();
        for name in folder.list(path, "") {
            let text = folder.read(&format!("{path}/{name}"));
            assert!(!["Secr", "Customer", "REFERRED"].iter().any(|it| text.contains(it)), "{text}");
        }
        folder.run(&format!("--replay {path}/case.test")).exits(1);
    }
}
