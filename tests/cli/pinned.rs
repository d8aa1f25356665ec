//! Outputs that users rely on. A change that alters one of these snapshots must mean to.

use gdbfuzz_connectors::built_in_dialects;
use itertools::Itertools;
use md5::{Digest, Md5};
use regex::Regex;
use serde_json::Value;

use crate::support::Folder;

/// Grafeo's index misses an integer that is looked up as a float.
const WRONG_ON_GRAFEO: &str = "CREATE INDEX i FOR (x:A) ON (x.p);
CREATE (:A {p: 2}), (:B {p: 3});
MATCH (a) WHERE a.p = 2.0 RETURN a.p AS p;
";

fn without_version(text: &str) -> String {
    text.replace(env!("CARGO_PKG_VERSION"), "VERSION")
}

#[test]
fn seeds_make_the_same_bytes_in_every_dialect() {
    let folder = Folder::new();
    let mut digests = Vec::new();
    for dialect in built_in_dialects() {
        let engine = match dialect.name() {
            "model" => "model".into(),
            name => format!("model@{name}"),
        };
        for seed in 1..=3 {
            let run = folder.run(&format!("generate -db {engine} --seed {seed}")).exits(0);
            let digest = Md5::digest(without_version(&run.stdout));
            digests.push(format!("{engine} {seed} {digest:x}"));
        }
    }
    insta::assert_snapshot!(digests.join("\n"));
}

#[test]
fn commands_give_the_same_events() {
    let folder = Folder::with("wrong.cypher", WRONG_ON_GRAFEO);
    let varying = r#""(Time|Elapsed|Path|\w*Seconds?|Milliseconds)":("[^"]*"|[-\d.e]+)"#;
    let varying = Regex::new(varying).unwrap();
    let commands = [
        "-db model --seed 1 --iterations 1 -o partition -o model --output-dir fuzzed",
        "check wrong.cypher -o model --output-dir checked",
        "reduce wrong.cypher --output-dir reduced",
        "report fuzzed reduced",
        "experiment --list",
    ];
    let mut events = commands.iter().map(|command| {
        let run = folder.run(&format!("{command} --json"));
        // Reading an event sorts its keys, whose order means nothing.
        let events = run.stdout.lines().map(|line| line.parse::<Value>().unwrap()).join("\n");
        format!("$ {command}\n{}", varying.replace_all(&without_version(&events), r#""$1":_"#))
    });
    insta::assert_snapshot!(events.join("\n"));
}
