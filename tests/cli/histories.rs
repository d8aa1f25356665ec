//! `aging` and `concurrent` on real engines.

use serde_json::Value;

use crate::support::{Folder, number};

/// Runs an experiment that must meet no fault, and must apply these health checks.
fn passes(arguments: &str, checks: &[&str]) -> Value {
    let summary = Folder::new().run(&format!("experiment {arguments} --json")).summary();
    assert_eq!((number(&summary["Exit"]), number(&summary["SetAside"])), (0, 0), "{summary}");
    for check in checks {
        assert!(summary["HealthChecks"][check].as_u64() > Some(0), "no {check} in {summary}");
    }

    summary
}

/// A case of clients, each of whose statements is its connection, its text and its operation.
fn clients(setup: [&str; 2], statements: &[[&str; 3]]) -> String {
    let step = |text: &str, operation: &str, more: String| {
        let operation =
            if operation.is_empty() { String::new() } else { format!("-OPERATION {operation}\n") };
        format!("-STATEMENT {text}\n{more}{operation}---- ok\n")
    };
    let steps =
        statements.iter().map(|[name, text, it]| step(text, it, format!("-CONNECTION {name}\n")));
    let (setup, steps) = (step(setup[0], setup[1], String::new()), String::from_iter(steps));
    format!("-CASE clients\n{setup}-CLIENTS interleaved\n{steps}-HEAL\n")
}

#[test]
fn the_evaluator_passes_both() {
    let checks = ["read-back", "lookups", "directions", "counts", "queries", "failed-writes"];
    passes("aging -db model --seed 2 --seeds 4", &checks);
    passes("concurrent -db model --seed 1 --seeds 4 --clients 3", &["dirty-reads", "cycles"]);
}

#[test]
fn an_engine_that_lacks_an_ability_says_so() {
    let folder = Folder::new();
    for (arguments, message) in [
        ("concurrent -db model@janusgraph-1.1.0", "concurrent does not fit"),
        ("concurrent --effects kill", "an effect needs a server that gdbfuzz starts"),
        ("concurrent --effects melt", "the effects are kill"),
        ("aging --clients 3", "only the experiment `concurrent` takes"),
    ] {
        folder.run(&format!("experiment {arguments}")).exits(2).says(message);
    }
}

/// Gives the reduced case of the only finding.
fn finds_replays_and_accepts(experiment: &str, title: &str) -> String {
    let (folder, experiment) = (Folder::new(), format!("experiment {experiment} --json"));
    let summary = folder.run(&experiment).exits(1).summary();
    let [finding] = &summary["List"].as_array().unwrap()[..] else { panic!("{summary}") };
    assert!(finding["Title"].as_str().unwrap().contains(title), "{finding}");
    let path = finding["Folder"].as_str().unwrap();
    folder.run(&format!("--replay {path}/case.test")).exits(1);
    folder.run(&format!("known add {path} known")).exits(0);
    folder.run(&format!("{experiment} --known known --output-dir again")).exits(0);
    folder.read(&format!("{path}/case.test"))
}

#[test]
fn a_dirty_read_among_free_clients_of_grafeo_comes_down_to_an_interleaving() {
    let case = finds_replays_and_accepts("concurrent --seed 1000", "is not committed");
    assert!(case.contains("-CLIENTS interleaved"), "{case}");
    assert!(case.matches("-STATEMENT").count() <= 5, "{case}");
}

#[test]
fn a_history_in_which_grafeo_misses_its_own_write_comes_down_to_a_few_statements() {
    let case = finds_replays_and_accepts("aging --seed 2", "after `BEGIN TRANSACTION`");
    assert!(case.contains("range(") && case.matches("-STATEMENT").count() <= 5, "{case}");
}

#[test]
#[ignore = "needs FalkorDB"]
fn falkordb_keeps_what_its_clients_wrote_through_kills_and_a_cut_link() {
    let arguments = "concurrent -db falkordb@4.22.1 --seed 1000 --effects kill,cut";
    let summary = passes(arguments, &["lost-updates", "convergence"]);
    assert!(number(&summary["Kills"]) > 0, "{summary}");
}

#[test]
#[ignore = "needs Ladybug"]
fn ladybug_serves_readers_beside_a_writer() {
    passes("concurrent -db ladybug@0.22.0 --seed 1000", &["dirty-reads", "cycles"]);
}

#[test]
#[ignore = "needs Neo4j"]
fn neo4j_may_wait_for_locks_and_deadlock_and_passes_its_own_checker() {
    let append = |name, key, value| {
        let text = format!("MATCH (x:L {{k: {key}}}) SET x.v = x.v + [{value}]");
        [name, text, format!(r#"{{"append":{{"keys":[{key}],"value":{value}}}}}"#)]
    };
    let appends = [("a", 0, 1), ("b", 1, 2), ("a", 1, 3), ("b", 0, 4)];
    let appends = appends.map(|(name, key, value)| append(name.to_string(), key, value));
    let appends = appends.each_ref().map(|parts| parts.each_ref().map(String::as_str));
    let (begin, commit) = (|name| [name, "BEGIN TRANSACTION", ""], |name| [name, "COMMIT", ""]);
    let deadlock = clients(
        ["UNWIND range(0, 1) AS n CREATE (:L {k: n, v: [0]})", r#"{"lists":2}"#],
        &[&[begin("a"), begin("b")][..], &appends, &[commit("a"), commit("b")]].concat(),
    );
    // Neo4j does not list the maker of an index among the transactions that are blocked.
    let index = clients(
        ["CREATE (:I {k: -1, p: 3})", r#"{"ballast":1}"#],
        &[
            begin("a"),
            ["a", "MATCH (x:I {k: -1}) SET x.p = 4", r#"{"move":{"key":-1,"group":4}}"#],
            ["b", "CREATE INDEX parts FOR (x:I) ON (x.p)", r#""build-index""#],
            commit("a"),
        ],
    );
    let checked = "-CASE checked\n-STATEMENT CREATE (:A)-[:T]->(:B)\n---- ok\n-CHECK_STORE\n";
    let index = index.replace("-CASE clients", "-CASE index");
    let folder =
        Folder::with("case.test", format!("-FORMAT gdbfuzz 3\n--\n{deadlock}{index}{checked}"));
    folder.run("--replay case.test -db neo4j@5.26.30").exits(0);
}

#[test]
#[ignore = "needs Maven and Java"]
fn janusgraph_serves_several_clients_from_a_store_on_disk() {
    passes("concurrent -db janusgraph@1.1.0 --seed 1 --pacing interleaved", &["lost-updates"]);
}

#[test]
#[ignore = "a benchmark"]
fn benchmark_the_memory_of_long_runs() {
    for (experiment, seeds) in [("aging", 100), ("concurrent", 1000)] {
        let peak = |first: usize, count: usize| {
            let folder = Folder::new();
            // The run goes on past the last seed that is looked at, so that it is there to be measured.
            let mut run = folder
                .spawn(&format!("experiment {experiment} -db model --seed {first} --duration 8h"));
            (0..count).for_each(|_| drop(run.next("seed")));
            run.memory("VmHWM:").unwrap() >> 20
        };
        // Some seeds need far more than others, so both sides run the same ones.
        let short =
            (1..=seeds).step_by(seeds / 10).map(|first| peak(first, seeds / 10)).max().unwrap();
        let long = peak(1, seeds);
        println!(
            "{experiment}: {long} MB for {seeds} seeds in one run, and {short} MB in ten runs"
        );
        assert!(long < 2 * short);
    }
}
