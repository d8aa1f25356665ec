use std::collections::BTreeSet;
use std::fs;

use itertools::Itertools;
use serde_json::{Value, json};

use super::{driver, record, wait_until, with_small_dialect};
use crate::support::{Folder, number, send};

const MODEL: &str = "-db model --dialect small.toml -o partition,write --seed 5";
const GRAFEO: &str = "-db grafeo --dialect small.toml -o model --without variable-length --seed 1";

/// What does not depend on time, or on the shapes that a resumed run has forgotten.
fn counts(summary: &Value) -> Vec<Value> {
    let all = [summary].into_iter().chain(summary["Oracles"].as_object().unwrap().values());
    let keys = ["Iterations", "Statements", "Checks", "Informative", "Void", "Failures"];
    let counts = all.cartesian_product(keys).map(|(counts, key)| json!([key, counts[key]]));
    counts.chain([summary["Features"].clone()]).collect()
}

fn iterations(folder: &Folder, output: &str) -> Vec<(String, String)> {
    let names = folder.list(&format!("{output}/iterations"), ".test").into_iter();
    names.map(|name| (folder.read(&format!("{output}/iterations/{name}")), name)).collect()
}

#[test]
fn four_shards_cover_exactly_the_iterations_of_the_unsharded_run() {
    let folder = with_small_dialect("opencypher-9");
    let run = |flags: &str| folder.run(&format!("{MODEL} --iterations 10 --json {flags}")).exits(0);
    let whole = run("--output-dir whole").summary();
    let shards =
        [1, 2, 3, 4].map(|i| run(&format!("--shard {i}/4 -j 2 --output-dir s{i}")).summary());
    let files = ["s1", "s2", "s3", "s4"].into_iter().flat_map(|shard| iterations(&folder, shard));
    assert!(files.sorted().eq(iterations(&folder, "whole").into_iter().sorted()));
    assert_eq!(record(&folder, "s2")["Done"], json!([[2, 10, 4]]));
    for key in ["Iterations", "Statements", "Checks"] {
        assert_eq!(shards.iter().map(|it| number(&it[key])).sum::<u64>(), number(&whole[key]));
    }
}

#[test]
fn a_shard_needs_a_seed_and_an_iteration() {
    let folder = Folder::new();
    folder.run("--shard 1/4").exits(2).says("needs --seed");
    folder.run("--seed 1 --shard 3/4 --iterations 2").exits(2).says("none of iterations 1 to 2");
    for shard in ["0/4", "5/4", "1/0", "2", "a/b"] {
        folder.run(&format!("--seed 1 --shard {shard}")).exits(2).says("I from 1 to N");
    }
    assert!(!folder.path("logs").exists());
}

#[test]
fn a_run_that_is_stopped_and_killed_counts_each_check_once() {
    let folder = with_small_dialect("opencypher-9");
    let whole = folder.run(&format!("{MODEL} --iterations 40 --json --output-dir whole"));
    // With -v, a run cannot get further ahead of this test than a pipe holds.
    let flags = format!("{MODEL} --iterations 40 --resume -v -j 2");
    let mut run = folder.spawn(&flags);
    (0..150).for_each(|_| drop(run.next("statement")));
    send("TERM", run.id());
    assert_eq!(run.finish()["Exit"], 3);
    folder.run("report logs --output-dir merged").exits(3).says("was stopped before its end");
    let stopped = record(&folder, "logs");
    assert_eq!(stopped["CutShort"], true);

    let mut run = folder.spawn(&flags);
    (0..300).for_each(|_| drop(run.next("statement")));
    wait_until(|| record(&folder, "logs")["Done"] != stopped["Done"]);
    folder.run(&flags).exits(2).says("still running");
    drop(run);
    let drafts =
        ["logs/", "logs/iterations/", "logs/findings/"].map(|it| format!("{it}.gdbfuzz-draft-1"));
    drafts.iter().for_each(|draft| folder.write(&format!("{draft}/half"), ""));

    let last = folder.run("--resume --dialect small.toml --json").exits(0);
    assert!(number(&last.events("plan")[0]["ResumedAfter"]) > 0);
    assert_eq!(counts(&last.summary()), counts(&whole.summary()));
    assert!(iterations(&folder, "logs") == iterations(&folder, "whole"));
    assert_eq!(record(&folder, "logs")["Done"], json!([[1, 40, 1]]));
    assert!(drafts.iter().all(|draft| !folder.path(draft).exists()));
}

#[test]
fn findings_outlive_kill_9_and_are_not_announced_again() {
    let folder = with_small_dialect("grafeo-0.5.44");
    let flags = format!("{GRAFEO} --iterations 12 --resume");
    let mut run = folder.spawn(&flags);
    let is_fuzzed = |finding: &Value| finding["Rank"] != "departure";
    let first = std::iter::repeat_with(|| run.next("finding")).find(is_fuzzed).unwrap();
    drop(run);
    let resumed = folder.run(&format!("{flags} --json")).exits(1);
    assert!(resumed.events("finding").iter().all(|finding| finding["Id"] != first["Id"]));
    let summary = resumed.summary();
    let list = summary["List"].as_array().unwrap();
    assert!(list.iter().any(|it| (&it["Id"], &it["Folder"]) == (&first["Id"], &first["Folder"])));
    assert_eq!(summary["Unexamined"], 0);
    // No failure that was waiting is lost.
    let placed: u64 =
        list.iter().filter(|it| is_fuzzed(it)).map(|finding| number(&finding["Count"])).sum();
    assert!(placed >= number(&summary["Failures"]), "{summary}");

    // A finished run gives its verdict again, from files that are as they were.
    let files = || {
        let names = folder.list("logs/findings", "").into_iter();
        let files =
            names.flat_map(|name| fs::read_dir(folder.path("logs/findings").join(name)).unwrap());
        BTreeSet::from_iter(files.map(|file| fs::read(file.unwrap().path()).unwrap()))
    };
    let before = files();
    let again = folder.run(&format!("{flags} --json")).exits(1);
    assert!(again.events("finding").is_empty() && files() == before);
    assert_eq!(again.summary()["List"], summary["List"]);
    assert_eq!(counts(&again.summary()), counts(&summary));
}

#[test]
fn the_failures_that_a_record_leaves_waiting_are_met_again_if_they_recur() {
    // An engine that dies of every query fails with any seed.
    let folder = with_small_dialect("opencypher-9");
    folder.write("driver.sh", driver("[[ $line == *RETURN* ]] && exit 1"));
    let flags = "--driver 'bash driver.sh' --dialect small.toml -o model --seed 1 --iterations 1 \
        --no-reduce --resume --json";
    let counted = |summary: Value| -> u64 {
        summary["List"].as_array().unwrap().iter().map(|it| number(&it["Count"])).sum()
    };
    let before = counted(folder.run(flags).exits(1).summary());
    let verdict = folder.list("logs/iterations", ".failed.json").remove(0);
    let verdict: Value = folder.read(&format!("logs/iterations/{verdict}")).parse().unwrap();
    let failing = number(&verdict["Failures"][0]["Step"]) - 1;

    let mut old = record(&folder, "logs");
    old["Resume"]["progress"]["waiting"] = json!([[1, failing], [1, 100_000]]);
    fs::remove_dir_all(folder.path("logs/runs")).unwrap();
    folder.write("logs/run.json", old.to_string());
    assert_eq!(counted(folder.run(flags).exits(1).summary()), before + 1);
    assert_eq!(record(&folder, "logs")["Resume"]["progress"]["waiting"], json!([]));
}

#[test]
fn a_run_that_an_older_version_began_goes_on() {
    let folder = with_small_dialect("opencypher-9");
    folder.run(&format!("{MODEL} --iterations 2")).exits(0);
    let mut old = record(&folder, "logs");
    old["Gdbfuzz"] = json!("0.2.9");
    fs::remove_dir_all(folder.path("logs/runs")).unwrap();
    folder.write("logs/run.json", old.to_string());
    folder.run(&format!("{MODEL} --iterations 3 --resume")).exits(0).says("after 2 iterations");
    let new = record(&folder, "logs");
    assert_eq!([&new["Id"], &new["Done"]], [&old["Id"], &json!([[1, 3, 1]])]);
    assert_eq!(new["Gdbfuzz"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn the_time_already_spent_counts() {
    let folder = with_small_dialect("opencypher-9");
    let run = || folder.run(&format!("{MODEL} --duration 500ms --resume --json")).summary();
    let (first, second) = (run(), run());
    assert_eq!(counts(&first), counts(&second));
    assert!(second["Seconds"].as_f64() >= Some(0.5));
}

#[test]
fn a_command_that_contradicts_the_record_is_refused_and_changes_nothing() {
    let folder = with_small_dialect("opencypher-9");
    folder.run(&format!("{MODEL} --iterations 3 --shard 1/2")).exits(0);
    let before = folder.read("logs/run.json");
    let resume = |flags: &str| folder.run(&format!("--resume {flags}")).exits(2);
    resume("").says("it has `--dialect small.toml`, and this command none");
    for (flags, cause) in [
        ("--seed 6", "for the seed it has `5`, and this command `6`"),
        ("--shard 2/2", "`1/2`"),
        ("-db grafeo", "for the engine it has `model`"),
        ("-o norec", "`partition,write`"),
        ("--without xor", "--without"),
        ("--fail-on none", "--fail-on none"),
    ] {
        resume(&format!("--dialect small.toml {flags}")).says(cause);
    }
    assert!(folder.read("logs/run.json") == before);
    fs::remove_dir_all(folder.path("logs/runs")).unwrap();
    folder.write("logs/run.json", before.replace(env!("CARGO_PKG_VERSION"), "99.0.0"));
    resume("--dialect small.toml").says("gdbfuzz 99.0.0 began it");
    folder.write("logs/run.json", &before[..before.len() / 2]);
    resume("--dialect small.toml").says("run.json");
}

#[test]
fn two_runs_share_an_output_folder_and_each_can_be_resumed() {
    let folder = with_small_dialect("grafeo-0.5.44");
    let flags = |seed| GRAFEO.replace("seed 1", seed) + " --iterations 6 --no-reduce";
    let runs = ["seed 1", "seed 2"].map(|seed| (seed, folder.spawn(&flags(seed))));
    for (seed, summary) in runs.map(|(seed, run)| (seed, run.finish())) {
        assert_eq!([&summary["Exit"], &summary["Iterations"]], [1, 6]);
        let again = folder.run(&format!("{} --resume --json", flags(seed))).exits(1).summary();
        assert_eq!(again["List"], summary["List"]);
        let case = format!("{}/case.test", summary["List"][0]["Folder"].as_str().unwrap());
        folder.run(&format!("--replay {case} --dialect small.toml")).exits(1);
    }
    assert_eq!(iterations(&folder, "logs").len(), 12);
}
