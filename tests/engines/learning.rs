//! An engine that no dialect describes is probed, and learned while it is fuzzed.

use std::fs;
use std::path::Path;

use gdbfuzz_connectors::read_dialect_file;
use serde_json::Value;

use crate::{file_names, gdbfuzz, outcome, summary};

/// Passes requests on to a real engine, but gives errors of its own for some statements.
const FILTER: &str = r#"
import json, re, subprocess, sys
engine = subprocess.Popen([sys.executable, sys.argv[1]], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
ERRORS = [
    (r"WITH DISTINCT", "Syntax error: DISTINCT is not supported here"),
    (r" OR .* ORDER BY ", "Syntax error: unexpected ORDER"),
    (r"\btoUpper\(", "Invalid state: assertion failed"),
]
for line in sys.stdin:
    request = json.loads(line)
    error = next((text for sign, text in ERRORS if re.search(sign, line)), None)
    if error:
        print(json.dumps({"id": request["id"], "error": {"message": error}}), flush=True)
    else:
        print(line, end="", file=engine.stdin, flush=True)
        print(engine.stdout.readline(), end="", flush=True)
"#;

fn texts(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|it| it[key].as_str().unwrap().to_string()).collect()
}

/// Called by the test that has installed graphdblite into `packages`.
pub fn only_what_is_always_refused_is_switched_off(packages: &Path, driver: &str) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("filter.py"), FILTER).unwrap();
    let run = |arguments: &[&str]| {
        let mut command = gdbfuzz(folder.path(), arguments);
        command.env("PYTHONPATH", packages).env("DRIVER", driver);
        outcome(command.args(["--driver", r#"python3 filter.py "$DRIVER""#])).1
    };
    let aim = ["--seed=1", "-o", "model", "--focus=with,distinct,xor,function"];
    let output = run(&[&aim[..], &["--iterations=8", "--no-reduce", "--json"]].concat());
    let summary = summary(&output);
    let switched_off = texts(&summary["SwitchedOff"], "Construct");
    assert!(switched_off.iter().any(|it| it == "DISTINCT in WITH"), "{summary}");
    assert!(!switched_off.iter().any(|it| it == "OR" || it.contains("toUpper")), "{summary}");
    let titles = texts(&summary["List"], "Title").join("\n");
    assert!(titles.contains("unexpected ORDER") && titles.contains("assertion failed"), "{titles}");

    // Each logged iteration is made again from the dialect that its header names.
    let logs = folder.path().join("logs");
    let mut dialects = Vec::new();
    for name in file_names(&logs.join("iterations")).iter().filter(|it| it.ends_with(".test")) {
        let text = fs::read_to_string(logs.join("iterations").join(name)).unwrap();
        let key = |key: &str| text.lines().find_map(|line| line.strip_prefix(key)).unwrap();
        let file = format!("--dialect=logs/dialects/{}.toml", key("-DIALECT "));
        let number = format!("--iteration={}", key("-ITERATION "));
        assert!(run(&[&["generate", &file, &number], &aim[..]].concat()) == text, "{name}");
        dialects.push(file);
    }
    assert_ne!(dialects.first(), dialects.last());
}

fn a_draft_loads(engine: &str) {
    let folder = tempfile::tempdir().unwrap();
    let plainest = match engine {
        "tinkergraph" => "tinkergraph-3.7",
        "janusgraph" => "janusgraph-1.1.0",
        _ => "opencypher-9",
    };
    let start = format!("format = 1\nname = 'start'\nextends = '{plainest}'");
    fs::write(folder.path().join("start.toml"), start).unwrap();
    for flags in [&[][..], &["--dialect=start.toml"]] {
        let output =
            gdbfuzz(folder.path(), &["probe", "-db", engine]).args(flags).output().unwrap();
        assert!(output.status.success(), "{engine}: {}", String::from_utf8_lossy(&output.stderr));
        fs::write(folder.path().join("draft.toml"), output.stdout).unwrap();
        read_dialect_file(&folder.path().join("draft.toml")).unwrap();
    }
}

#[test]
fn the_draft_of_grafeo_loads() {
    a_draft_loads("grafeo");
}

#[test]
#[ignore = "needs redis-server, pip and apt-get"]
fn the_drafts_of_falkordb_kuzu_ladybug_and_age_load() {
    ["falkordb", "kuzu", "ladybug", "age"].into_iter().for_each(a_draft_loads);
}

#[test]
#[ignore = "needs a JDK 21, Java 17 and Maven"]
fn the_drafts_of_arcadedb_tinkergraph_and_janusgraph_load() {
    ["arcadedb", "tinkergraph", "janusgraph"].into_iter().for_each(a_draft_loads);
}
