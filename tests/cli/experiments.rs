//! Fault experiments on real engines, and each health check against real sabotage.

use std::fs;

use redis::{Connection, cmd};

use crate::support::{Folder, Running, assert_all_end, eventually, number, send, status};

const FALKORDB: &str = "falkordb@4.22.1";
const GRAPH: &str = "gdbfuzz:{0000000000000000}";

#[test]
fn the_list_names_what_each_experiment_affects_and_fits() {
    let run = Folder::new().run("experiment --list --json").exits(0);
    let experiments = run.events("experiment");
    let cut = experiments.iter().find(|it| it["Name"] == "cut-replica").unwrap();
    assert_eq!(
        (cut["Affects"].as_str(), &cut["Engines"][0]),
        (Some("replicas"), &"falkordb".into())
    );
    assert!(run.events("health-check").iter().any(|it| it["Name"] == "durability"));
}

#[test]
fn an_experiment_that_cannot_run_says_why() {
    let folder = Folder::new();
    for (arguments, message) in [
        ("melt -db kuzu", "the experiments are crash-writes"),
        ("crash-writes", "no fault experiment runs on grafeo"),
        ("Cut_Replica -db kuzu", "which has no replicas"),
        ("pause -db falkordb --launch true{port}", "only to servers that gdbfuzz starts"),
    ] {
        folder.run(&format!("experiment {arguments}")).exits(2).says(message);
    }
    folder
        .write("case.test", "-FORMAT gdbfuzz 3\n--\n-CASE c\n-STATEMENT CREATE ()\n---- ok\n-HEAL");
    folder.run("--replay case.test -db model").exits(3).says("no fault experiment runs on model");
}

/// The seed must be one that meets none of the engine's faults, which known/README.md lists.
fn passes_and_leaves_no_process(arguments: &str) {
    let folder = Folder::new();
    let (summary, processes) = folder.spawn(&format!("experiment {arguments} -v")).follow();
    assert_eq!((number(&summary["Exit"]), number(&summary["Seeds"])), (0, 1), "{summary}");
    assert!(number(&summary["Kills"]) > 0, "{summary}");
    for check in ["liveness", "durability", "indexes", "queries"] {
        assert!(number(&summary["HealthChecks"][check]) > 0, "{summary}");
    }
    assert!(folder.read("logs/report.html").contains("durability"));
    assert_all_end(&processes);
}

#[test]
#[ignore = "needs FalkorDB"]
fn falkordb_outlives_the_reboot_of_its_replicas() {
    passes_and_leaves_no_process(&format!("reboot-replicas -db {FALKORDB} --seed 2"));
}

#[test]
#[ignore = "needs FalkorDB"]
fn the_index_entry_that_a_falkordb_replica_loses_in_a_restart_is_missed() {
    let folder = Folder::new();
    let case = "-FORMAT gdbfuzz 3\n--\n-CASE c\n-REPLICAS 1\n\
        -STATEMENT CREATE INDEX FOR (x:A) ON (x.f)\n---- ok\n\
        -STATEMENT CREATE (:A {f: 0})\n---- ok\n-EFFECT restart replica-1\n-HEAL";
    folder.write("case.test", case);
    let replay = folder.run(&format!("--replay case.test -db {FALKORDB}"));
    replay.exits(1).says("replica-1 has an index that disagrees with a scan");
}

#[test]
#[ignore = "needs Kuzu"]
fn a_restart_loop_kills_kuzu_and_finds_only_its_known_fault() {
    let folder = Folder::new();
    let experiment = "experiment restart-loop -db kuzu@0.11.3 --seed 1 --no-reduce -v";
    let (summary, processes) = folder.spawn(experiment).follow();
    // Some workloads meet the fault that the next test pins.
    for finding in summary["List"].as_array().unwrap() {
        let report = folder.read(&format!("{}/report.md", finding["Folder"].as_str().unwrap()));
        assert!(report.contains("missing node"), "{report}");
    }
    assert!(number(&summary["Kills"]) > 0, "{summary}");
    for check in ["liveness", "durability", "indexes"] {
        assert!(number(&summary["HealthChecks"][check]) > 0, "{summary}");
    }
    assert_all_end(&processes);
}

#[test]
#[ignore = "needs Kuzu"]
fn kuzu_outlives_a_kill_unless_parallel_relationships_were_detached() {
    let folder = Folder::new();
    for (twin, status) in [("", 0), (", (a)-[:U]->(b)", 1)] {
        let statements = [
            "CREATE NODE TABLE A(k INT64, PRIMARY KEY(k))",
            "CREATE NODE TABLE B(k INT64, PRIMARY KEY(k))",
            "CREATE REL TABLE U(FROM A TO B)",
            &format!("CREATE (a:A {{k: 1}})-[:U]->(b:B {{k: 1}}){twin}"),
            "MATCH (b:B) DETACH DELETE b",
        ];
        let steps = statements.map(|it| format!("-STATEMENT {it}\n---- ok\n")).concat();
        let case = format!("-FORMAT gdbfuzz 3\n--\n-CASE c\n{steps}-EFFECT kill primary\n-HEAL");
        folder.write("case.test", case);
        folder.run("--replay case.test -db kuzu@0.11.3").exits(status);
    }
}

#[test]
#[ignore = "needs Ladybug"]
fn ladybug_outlives_a_crash_during_an_index_build() {
    passes_and_leaves_no_process("crash-index-build -db ladybug@0.22.0 --seed 1");
}

#[test]
#[ignore = "needs Neo4j"]
fn neo4j_outlives_a_crash_during_writes() {
    let quick_start = "--engine-option server.jvm.additional=-XX:TieredStopAtLevel=1";
    passes_and_leaves_no_process(&format!("crash-writes -db neo4j@5.26.30 --seed 1 {quick_start}"));
}

#[test]
#[ignore = "needs FalkorDB"]
fn without_persistence_lost_writes_are_one_finding_that_replays_and_can_be_known() {
    let folder = Folder::new();
    let experiment = format!(
        "experiment crash-writes -db {FALKORDB} --engine-option appendonly=no --seed 1 --json"
    );
    let summary =
        folder.run(&format!("{experiment} --seeds 2 --reduce-steps 150")).exits(1).summary();
    let [finding] = &summary["List"].as_array().unwrap()[..] else { panic!("{summary}") };
    assert_eq!(finding["Title"], "The primary has lost acknowledged writes");
    assert_eq!((&finding["Count"], &finding["RerunsFailed"]), (&2.into(), &finding["Reruns"]));

    let path = finding["Folder"].as_str().unwrap();
    let read = |name: &str| folder.read(&format!("{path}/{name}"));
    assert!(read("case.test").contains("-EFFECT kill primary\n"), "the kill needs no timing");
    let statements = |name: &str| read(name).matches("-STATEMENT").count();
    assert!(statements("case.test") <= statements("original.test") / 2);
    for page in [read("report.md"), folder.read("logs/report.html")] {
        assert!(page.contains("primary is killed") && page.contains("reruns"), "{page}");
    }
    assert_eq!(read("primary.log").matches("Ready to accept connections").count(), 2);
    assert!(read("original.test").contains("-REPLICAS 2"));

    folder.run(&format!("--replay {path}/case.test")).exits(1).says("lost acknowledged writes");
    folder.run(&format!("--replay {path}/case.test -db {FALKORDB}")).exits(0);
    folder.run("known add logs known").exits(0);
    assert_eq!(folder.run(&format!("{experiment} --known known")).exits(0).summary()["Known"], 1);
}

/// Replays a case up to a few seconds in which the writer rests, during its run with effects.
fn at_rest(folder: &Folder, before: &str, after: &str) -> Running {
    let write = |text: &str| format!("-STATEMENT {text}\n---- ok\n");
    let steps =
        [write("CREATE (:A {k: 1}), (:A {k: 2})"), before.into(), write("RETURN 'rest'")].concat();
    let rest = "-EFFECT slow replica-1 for 3000 ms";
    let case = format!("-FORMAT gdbfuzz 3\n--\n-CASE c\n-REPLICAS 1\n{steps}{rest}\n{after}");
    folder.write("case.test", case);
    let mut run = folder.spawn(&format!("--replay case.test -db {FALKORDB} --timeout 2s -v"));
    run.await_line("RETURN 'rest'");
    run
}

/// The process of the node in this role, and a connection to it, once it holds the graph.
fn node(run: &Running, role: &str) -> (u32, Connection) {
    let has_role = |id: u32| {
        let title = fs::read_to_string(format!("/proc/{id}/cmdline")).ok()?;
        let port: u16 = title
            .split_once("redis-server 127.0.0.1:")?
            .1
            .split([' ', '\0'])
            .next()?
            .parse()
            .ok()?;
        let mut redis = redis::Client::open(("127.0.0.1", port)).ok()?.get_connection().ok()?;
        let info: String = cmd("INFO").arg("replication").query(&mut redis).ok()?;
        let has_graph = cmd("EXISTS").arg(GRAPH).query(&mut redis).ok()?;
        (info.contains(&format!("role:{role}")) && has_graph).then_some((id, redis))
    };
    eventually(|| run.descendants().into_iter().find_map(has_role))
}

fn command(redis: &mut Connection, words: &[&str]) {
    cmd(words[0]).arg(&words[1..]).exec(redis).unwrap();
}

fn write_to_primary(run: &Running, query: &str) -> Connection {
    let mut primary = node(run, "master").1;
    command(&mut primary, &["GRAPH.QUERY", GRAPH, query]);
    primary
}

#[track_caller]
fn violates(mut run: Running, check: &str) {
    let processes = run.descendants();
    let failure = run.next("failure");
    assert_eq!(failure["Check"], check, "{failure}");
    assert_eq!(run.finish()["Exit"], 1);
    assert_all_end(&processes);
}

#[test]
#[ignore = "needs FalkorDB"]
fn a_replica_that_is_written_to_behind_the_primarys_back_diverges() {
    let folder = Folder::new();
    let run = at_rest(&folder, "", "-HEAL");
    let mut replica = node(&run, "slave").1;
    command(&mut replica, &["CONFIG", "SET", "replica-read-only", "no"]);
    command(&mut replica, &["GRAPH.QUERY", GRAPH, "CREATE (:Stray)"]);
    violates(run, "replica-states");
}

#[test]
#[ignore = "needs FalkorDB"]
fn a_node_that_is_left_paused_fails_liveness() {
    let folder = Folder::new();
    let run = at_rest(&folder, "", "-HEAL");
    send("STOP", node(&run, "slave").0);
    violates(run, "liveness");
}

#[test]
#[ignore = "needs FalkorDB"]
fn a_replica_that_stops_following_does_not_converge() {
    let folder = Folder::new();
    let run = at_rest(&folder, "", "-STATEMENT CREATE (:A {k: 3})\n---- ok\n-HEAL");
    command(&mut node(&run, "slave").1, &["REPLICAOF", "NO", "ONE"]);
    violates(run, "convergence");
}

#[test]
#[ignore = "needs FalkorDB"]
fn a_clean_restart_waits_for_a_save_in_the_background() {
    let folder = Folder::new();
    let run = at_rest(&folder, "", "-EFFECT restart primary\n-HEAL");
    let mut primary = node(&run, "master").1;
    command(&mut primary, &["CONFIG", "SET", "rdb-key-save-delay", "4000000"]);
    // Redis refuses until it has seen the end of the save that fed the replica.
    eventually(|| cmd("BGSAVE").exec(&mut primary).ok());
    command(&mut primary, &["CONFIG", "SET", "rdb-key-save-delay", "0"]);
    assert_eq!(run.finish()["Exit"], 0);
}

#[test]
#[ignore = "needs FalkorDB"]
fn a_dropped_index_is_missed() {
    let folder = Folder::new();
    let run = at_rest(&folder, "-STATEMENT CREATE INDEX FOR (n:A) ON (n.k)\n---- ok\n", "-HEAL");
    write_to_primary(&run, "DROP INDEX FOR (n:A) ON (n.k)");
    violates(run, "indexes");
}

#[test]
#[ignore = "needs FalkorDB"]
fn a_write_that_outlives_its_rollback_is_seen() {
    let (folder, mark) = (Folder::new(), "CREATE (n:Sequence {seq: 1})");
    let failing = format!("-STATEMENT {mark} RETURN 1 / (n.seq - 1)\n---- error(runtime)\n");
    let run = at_rest(&folder, &failing, "-HEAL");
    write_to_primary(&run, mark);
    violates(run, "rollback");
}

#[test]
#[ignore = "needs FalkorDB"]
fn half_of_a_write_whose_answer_was_lost_is_seen() {
    let folder = Folder::new();
    let killed = "-EFFECT kill primary at 50%\n-STATEMENT MATCH (n:A) SET n.i = 1\n---- ok\n-HEAL";
    let run = at_rest(&folder, "", killed);
    let mut primary = write_to_primary(&run, "MATCH (n:A {k: 1}) SET n.i = 1");
    command(&mut primary, &["CLIENT", "PAUSE", "60000", "WRITE"]);
    violates(run, "atomicity");
}

#[test]
#[ignore = "needs FalkorDB"]
fn a_query_that_differs_from_the_run_with_no_effects_is_seen() {
    let folder = Folder::new();
    let run = at_rest(&folder, "", "-HEAL\n-STATEMENT CALL db.labels()\n---- 1\n'A'");
    write_to_primary(&run, "CREATE (n:Stray) DELETE n");
    violates(run, "queries");
}

#[test]
#[ignore = "needs Kuzu"]
fn a_paused_server_does_not_outlive_gdbfuzz() {
    let folder = Folder::new();
    let case = "-FORMAT gdbfuzz 3\n--\n-CASE c\n-STATEMENT RETURN 1\n---- ok\n\
        -EFFECT pause primary for 600000 ms\n-HEAL";
    folder.write("case.test", case);
    for signal in ["TERM", "KILL"] {
        let mut run = folder.spawn("--replay case.test -db kuzu@0.11.3 -v");
        run.next("statement");
        let (server, processes) = (run.server("python"), run.descendants());
        eventually(|| status(server).filter(|fields| fields[0] == "T"));
        send(signal, run.id());
        assert_all_end(&processes);
    }
}
