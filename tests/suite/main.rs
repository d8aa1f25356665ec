//! Each `.test` file under this folder is a test, once for every engine that it is meant for.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};

use gdbfuzz_case::{Condition, EnginePattern, TestFile};
use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::Value;

/// With what each needs, beyond Rust.
const ENGINES: [(&str, Option<&str>); 5] = [
    ("model", None),
    ("grafeo", None),
    ("kuzu", Some("needs Python and pip")),
    ("falkordb", Some("needs redis-server and pip")),
    ("neo4j", Some("needs Java and Maven")),
];

fn main() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite");
    let files = case_files(&folder);
    let group = |file: &PathBuf| {
        file.strip_prefix(&folder).unwrap().with_extension("").display().to_string()
    };
    let mut trials = Vec::new();
    for (engine, need) in ENGINES {
        let meant = files.iter().filter(|file| is_meant_for(file, engine));
        let (slow, quick) = meant.map(group).partition::<Vec<_>, _>(|it| it.contains("benchmark"));
        for groups in [quick, slow] {
            // One run serves them all, since a server is slow to start.
            let (folder, all) = (folder.clone(), groups.clone());
            let run = Arc::new(LazyLock::new(move || run(engine, &folder, &all)));
            trials.extend(groups.into_iter().map(|group| {
                let run = run.clone();
                let trial =
                    Trial::test(format!("{engine}::{group}"), move || verdict(&run, &group));
                trial.with_ignored_flag(need.is_some()).with_kind(need.unwrap_or_default())
            }));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn case_files(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = path.read_dir() else {
        return Vec::from_iter(path.extension().filter(|it| *it == "test").map(|_| path.into()));
    };
    entries.flat_map(|entry| case_files(&entry.unwrap().path())).collect()
}

/// A file that cannot be read is meant for all, and so fails.
fn is_meant_for(path: &Path, engine: &str) -> bool {
    let names = |list: &[EnginePattern]| list.iter().any(|pattern| pattern.name == engine);
    let allows = |condition: &Condition| match condition {
        Condition::OnlyOn(list) => names(list),
        Condition::SkipOn(list) => !names(list),
        _ => true,
    };
    TestFile::read(path, None).map_or(true, |file| file.cases[0].conditions.iter().all(allows))
}

struct Run {
    events: Vec<Value>,
    errors: String,
}

fn run(engine: &str, folder: &Path, groups: &[String]) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gdbfuzz"));
    command.args(["test", "--json", "--timeout", "3m", "-db", engine]).arg(folder);
    command.args(groups.iter().flat_map(|group| ["--group", group]));
    let output = command.output().unwrap();
    let events = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    Run {
        events: events.map(Result::unwrap).collect(),
        errors: String::from_utf8_lossy(&output.stderr).into(),
    }
}

/// Every case must pass: one that is skipped has checked nothing.
fn verdict(run: &Run, group: &str) -> Result<(), Failed> {
    let events: Vec<_> = run.events.iter().filter(|event| event["Package"] == group).collect();
    let has = |action: &str| events.iter().any(|event| event["Action"] == action);
    if has("pass") && !has("fail") && !has("skip") {
        return Ok(());
    }
    let output: String = events.iter().filter_map(|event| event["Output"].as_str()).collect();
    Err(format!("{output}{}", run.errors).into())
}
