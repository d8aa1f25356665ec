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
    let mut run = folder.spawn("-db falkordb@4.22.1 -o partition --seed 1 --iterations 3 -v");
    run.next("statement");
    send("SEGV", run.server("redis-server"));
    let summary = run.finish();
    assert_eq!(summary["Iterations"], 3);
    assert!(number(&summary["Restarts"]) > 0 && number(&summary["Failures"]) > 0, "{summary}");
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
