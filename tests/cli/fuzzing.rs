use crate::support::{Folder, assert_all_end, number, send};

/// Fuzzes until the index oracle finds a fault, which `--replay` must show again.
pub fn finds_an_index_fault(engine: &str) {
    let folder = Folder::new();
    // Long paths only add hangs, and each of those costs seconds.
    let flags = "-o index --without variable-length --seed 2 --iterations 60 --timeout 2s";
    let mut run = folder.spawn(&format!("-db {engine} {flags}"));
    // A title names an index only if the reduced case needs one.
    let is_index_fault =
        |title: &str| title.starts_with("Index lookup") || title.contains("with an index");
    while !is_index_fault(run.next("finding")["Title"].as_str().unwrap()) {}
    send("INT", run.id());
    assert_eq!(run.finish()["Exit"], 1);
    let failures =
        folder.run("--replay logs/replay --timeout 2s --json").exits(1).events("failure");
    let shows_rows = |failure: &serde_json::Value| failure["OnlyLeft"] != failure["OnlyRight"];
    assert!(failures.iter().any(|failure| failure["Oracle"] == "index" && shows_rows(failure)));
    let correct_engine = format!("model@{}", engine.replace('@', "-"));
    folder.run(&format!("--replay -db {correct_engine}")).says("No failure").exits(0);
}

pub fn leaves_no_server_after_kill_9(engine: &str) {
    let folder = Folder::new();
    let mut run = folder.spawn(&format!("-db {engine} --seed 1 -v"));
    run.next("statement");
    let servers = run.descendants();
    send("KILL", run.id());
    assert_all_end(&servers);
    assert!(folder.list("logs/iterations", ".test")[0].ends_with("-seed1-000001.test"));
}

/// The server is not at fault, so nothing may be reported.
pub fn outlives_kill_9_of_its_server(engine: &str, program: &str) {
    let folder = Folder::new();
    // More output than a pipe holds, so that the run cannot end before the kill.
    let query = "-STATEMENT MATCH (n:A) RETURN count(n) AS c\n---- 1\n1\n".repeat(1500);
    let setup = "-FORMAT gdbfuzz 1\n--\n-CASE c\n-STATEMENT CREATE (:A)\n---- ok\n";
    folder.write("case.test", format!("{setup}{query}"));
    let mut run = folder.spawn(&format!("-db {engine} --replay case.test -v"));
    (0..3).for_each(|_| drop(run.next("statement")));
    let server = run.server(program);
    send("KILL", server);
    assert_all_end(&[server]);
    let summary = run.finish();
    assert_eq!([&summary["Exit"], &summary["Checks"], &summary["Restarts"]], [0, 1500, 1]);
}

#[test]
fn an_index_fault_of_grafeo_is_found_and_replayed() {
    finds_an_index_fault("grafeo@0.5.44");
}

#[test]
fn the_embedded_engine_does_not_outlive_kill_9() {
    leaves_no_server_after_kill_9("grafeo");
}

#[test]
fn a_kill_of_the_embedded_engine_is_outlived() {
    outlives_kill_9_of_its_server("grafeo", "gdbfuzz");
}

#[test]
fn the_default_engine_and_oracles_show_a_wrong_answer() {
    let flags = "--seed 1 --iterations 50 --fail-fast --fail-on contradiction";
    Folder::new().run(flags).exits(1).says("grafeo").says("ARTIFACTS finding.wrong-result");
}

#[test]
fn a_correct_engine_passes_and_the_summary_adds_up() {
    let folder = Folder::new();
    let run = folder.run("-db model --seed 1 --iterations 3 -o partition,model --json -v").exits(0);
    let summary = run.summary();
    assert_eq!([&summary["Iterations"], &summary["Findings"]], [3, 0]);
    assert_eq!(number(&summary["Statements"]), run.events("statement").len() as u64);
    assert_eq!(run.events("start")[0]["Format"], 1);
    let (partition, model) = (&summary["Oracles"]["partition"], &summary["Oracles"]["model"]);
    for key in [
        "Seconds",
        "Iterations",
        "Statements",
        "Shapes",
        "Rejected",
        "Checks",
        "Informative",
        "Findings",
    ] {
        assert!([&summary, partition, model].iter().all(|counts| counts[key].is_number()), "{key}");
    }
    assert_eq!(number(&summary["Checks"]), number(&partition["Checks"]) + number(&model["Checks"]));
    let files = folder.list("logs/iterations", ".test");
    let text: String =
        files.iter().map(|name| folder.read(&format!("logs/iterations/{name}"))).collect();
    let shapes: std::collections::HashSet<_> =
        text.lines().filter(|it| it.starts_with("-SHAPE")).collect();
    assert_eq!(number(&summary["Shapes"]), shapes.len() as u64);
    assert!(!folder.path("logs/replay").exists());
}

#[test]
fn a_run_that_did_not_check_what_it_was_asked_to_is_status_3() {
    let folder = Folder::new();
    let run = |flags: &str| folder.run(&format!("--seed 1 --iterations 1 {flags}")).exits(3);
    let no_writes = "--without create,merge,set,remove,delete,foreach";
    run(&format!("-db model -o write {no_writes}")).says("no check was judged");
    run(&format!("-db model -o write,partition {no_writes}"))
        .says("the write oracle judged no check");
    run("-db model -o partition --focus foreach")
        .says("the focus foreach got no informative check");
    run("-db grafeo --focus quantified-path").says("lacks it");
    folder.write("taken", "");
    run("-db model --output-dir taken").says("cannot write");
}

#[test]
fn iterations_have_the_same_bytes_with_one_job_or_two_or_no_engine() {
    let folder = Folder::new();
    let iterations = |jobs| {
        folder.run(&format!("-db model --seed 7 --iterations 4 --jobs {jobs} --output-dir {jobs}"));
        let names = folder.list(&format!("{jobs}/iterations"), ".test").into_iter();
        names.map(|name| folder.read(&format!("{jobs}/iterations/{name}"))).collect::<Vec<_>>()
    };
    let one = iterations(1);
    assert_eq!(one.len(), 4);
    assert!(one == iterations(2));
    assert!(one[2] == folder.run("generate -db model --seed 7 --iteration 3").exits(0).stdout);
    assert!(one[2] != folder.run("generate -db model --seed 8 --iteration 3").exits(0).stdout);
}

#[test]
fn the_users_own_replay_file_is_never_overwritten() {
    let folder = Folder::new();
    let fuzz = |seed| {
        folder.run(&format!("--seed {seed} --iterations 50 --fail-fast --no-reduce")).exits(1)
    };
    fuzz(1);
    fuzz(2);
    assert!(folder.read("logs/replay").contains("-SEED 2\n"));
    let edited = folder.read("logs/replay") + "# mine\n";
    folder.write("logs/replay", &edited);
    fuzz(1).says("logs/replay is your own file");
    assert!(folder.read("logs/replay") == edited);
}

#[test]
fn the_log_stays_within_its_budget() {
    let folder = Folder::new();
    let size = |number| {
        folder
            .run(&format!("generate -db model -o norec --seed 1 --iteration {number}"))
            .stdout
            .len()
    };
    // The record, the report and the diagnostics count too, so the oldest of these does not fit.
    let budget: usize = (2..=8).map(size).sum();
    folder.write("logs/iterations/notes.test", "mine");
    folder
        .run(&format!("-db model -o norec --seed 1 --iterations 8 --log-budget {budget}"))
        .exits(0);
    let kept = folder.list("logs/iterations", ".test");
    let fitting = (3..=8).map(|number| format!("model-seed1-00000{number}.test"));
    let fitting = Vec::from_iter(fitting.chain(["notes.test".into()]));
    assert!(kept.len() > 2 && fitting.ends_with(&kept), "{kept:?}");
}

#[test]
fn a_signal_ends_the_run_with_its_summary() {
    for signal in ["INT", "TERM"] {
        let folder = Folder::new();
        let mut run = folder.spawn("-db model -o partition --seed 1 -v");
        (0..200).for_each(|_| drop(run.next("statement")));
        send(signal, run.id());
        let summary = run.finish();
        assert_eq!(summary["Exit"], 0);
        assert!(number(&summary["Checks"]) > 0);
    }
}

#[test]
fn a_duration_ends_the_run() {
    let run = Folder::new().run("-db model -o partition --duration 300ms --json");
    assert!(run.summary()["Seconds"].as_f64().unwrap() >= 0.3);
}

#[test]
fn a_second_engine_is_recorded_and_asked() {
    let folder = Folder::new();
    let run =
        folder.run("-db model --against model -o differential --seed 1 --iterations 1 --json");
    assert!(number(&run.exits(0).summary()["Oracles"]["differential"]["Checks"]) > 0);
    folder.run("--replay logs/iterations/model-seed1-000001.test").exits(0).says("Against: ");
}
