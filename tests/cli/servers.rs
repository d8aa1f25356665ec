use crate::fuzzing::{
    finds_an_index_fault, leaves_no_server_after_kill_9, outlives_kill_9_of_its_server,
};
use crate::support::{Folder, number, send};

#[test]
#[ignore = "needs FalkorDB"]
fn an_index_fault_of_falkordb_is_found_and_replayed() {
    finds_an_index_fault("falkordb@4.22.1");
}

#[test]
#[ignore = "needs FalkorDB"]
fn a_run_outlives_a_crash_of_falkordb() {
    let folder = Folder::new();
    let mut run =
        folder.spawn("-db falkordb@4.22.1 -o model --seed 1 --iterations 2 --no-reduce -v");
    run.next("statement");
    send("SEGV", run.server("redis-server"));
    let summary = run.finish();
    assert_eq!(summary["Iterations"], 2);
    assert!(number(&summary["Restarts"]) > 0 && number(&summary["Failures"]) > 0, "{summary}");
}

#[test]
#[ignore = "needs FalkorDB, and redis-server on the PATH"]
fn the_death_of_the_users_own_server_is_status_3_and_saves_the_case() {
    let folder = Folder::new();
    let (server, url) = folder.start_falkordb();

    let flags = format!("-db falkordb --url {url} --server-wait 3s --seed 1 -v");
    let mut run = folder.spawn(&flags);
    run.next("statement");
    drop(server);
    let summary = run.finish();
    assert_eq!(summary["Exit"], 3);
    assert!(summary["Error"].as_str().unwrap().contains("saved as logs/replay"), "{summary}");
    assert!(folder.read("logs/replay").contains("-ITERATION 1\n"));
}

#[test]
#[ignore = "needs FalkorDB"]
fn falkordb_does_not_outlive_kill_9() {
    leaves_no_server_after_kill_9("falkordb@4.22.1");
}

#[test]
#[ignore = "needs Neo4j"]
fn a_kill_9_of_neo4j_is_outlived() {
    outlives_kill_9_of_its_server("neo4j@5.26.30", "java");
}

#[test]
#[ignore = "needs Neo4j"]
fn neo4j_does_not_outlive_kill_9() {
    leaves_no_server_after_kill_9("neo4j@5.26.30");
}

#[test]
#[ignore = "needs Neo4j"]
fn a_case_that_needs_a_key_which_neo4j_has_met_before_stores_it_first() {
    let statements = "CREATE ({k: 1});\nMATCH (a) DELETE a;\n\
        CREATE (a {p: 1}), (a)-[:T {p: 1}]->(), ()-[:T {p: 1}]->();\n\
        MATCH (a)-[b:$('T')]->() WHERE b.p = 1 RETURN a AS c0, b.k AS c1;";
    let folder = Folder::with("case.cypher", statements);
    let run = folder.run("reduce -db neo4j@2026.08.1 case.cypher --json").exits(1);
    let findings = run.events("finding");
    let case = folder.read(&format!("{}/case.test", findings[0]["Folder"].as_str().unwrap()));
    assert!(case.contains("-STATEMENT CREATE ({k: 1})\n---- ok\n-CLEAR\n"), "{case}");
}
