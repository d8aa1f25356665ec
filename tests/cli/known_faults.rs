//! `check` on public bug reports. All the reports for one version share one server.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use crate::support::{Folder, Run, shared};

#[derive(Deserialize)]
struct Entry {
    id: String,
    engine: String,
    kind: Kind,
    bad: Vec<String>,
    good: Vec<String>,
    setup: Vec<String>,
    query: String,
    expected: Value,
    observed: Value,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Wrong,
    Error,
    Crash,
    ByDesign,
}

#[test]
#[ignore = "needs GDBFUZZ_SHARED_DIR"]
fn grafeo() {
    check_every_version("grafeo");
}

#[test]
#[ignore = "needs GDBFUZZ_SHARED_DIR and FalkorDB"]
fn falkordb() {
    check_every_version("falkordb");
}

#[test]
#[ignore = "needs GDBFUZZ_SHARED_DIR and Neo4j"]
fn neo4j() {
    check_every_version("neo4j");
}

#[test]
#[ignore = "needs GDBFUZZ_SHARED_DIR and Python"]
fn kuzu_and_ladybug() {
    check_every_version("kuzu");
    check_every_version("ladybug");
}

#[test]
#[ignore = "needs GDBFUZZ_SHARED_DIR, Maven, and Java 11 and 17"]
fn janusgraph() {
    check_every_version("janusgraph");
}

fn check_every_version(engine: &str) {
    let text = std::fs::read_to_string(shared("known-faults.jsonl")).unwrap();
    let entries = text.lines().map(|line| serde_json::from_str::<Entry>(line).unwrap());
    let entries = entries.filter(|entry| entry.engine == engine).collect_vec();
    assert!(!entries.is_empty());
    let folder = Folder::new();
    for entry in &entries {
        let statements = entry.setup.iter().chain([&entry.query]);
        folder.write(&entry.id, statements.map(|text| format!("{text};\n")).join(""));
    }
    let by_version = entries
        .iter()
        .flat_map(|entry| entry.bad.iter().chain(&entry.good).map(move |version| (version, entry)));
    let mut misses = Vec::new();
    for (version, entries) in by_version.into_group_map().into_iter().sorted_by_key(|it| it.0) {
        let files = entries.iter().map(|entry| &entry.id).join(" ");
        let run = folder.run(&format!("check -db {engine}@{version} --no-reduce --json {files}"));
        assert_eq!(run.events("verdict").len(), entries.len(), "{}", run.stderr);
        for entry in entries {
            let miss = entry.miss(entry.bad.contains(version), &run);
            misses.extend(miss.map(|why| format!("{} on {version}: {why}", entry.id)));
        }
    }
    assert!(misses.is_empty(), "\n{}", misses.join("\n"));
}

impl Entry {
    fn miss(&self, is_bad: bool, run: &Run) -> Option<String> {
        let events = |action| run.events(action).into_iter().filter(|it| it["File"] == *self.id);
        let verdict = events("verdict").next().unwrap();
        let mut failures = events("failure").filter(|it| it["Line"] == self.setup.len() + 1);
        let is_right = if self.kind == Kind::ByDesign {
            verdict["Exit"] == 0
        } else if is_bad {
            // The query may only show what a wrong write has left, which is then the one at fault.
            let answers = events("answer").collect_vec();
            let (query, setup) = answers.split_last().unwrap();
            let follows_a_wrong_write = self.kind == Kind::Wrong
                && setup.iter().any(|it| it["Judgement"] == "wrong")
                && rows(&query["Rows"]) == rows_of_values(&self.observed);
            verdict["Exit"] == 1
                && (failures.any(|failure| self.is_shown_by(&failure)) || follows_a_wrong_write)
        } else {
            let answer = events("answer").next_back().unwrap();
            rows(&answer["Rows"]) == rows_of_values(&self.expected)
                && answer["Checks"] != 0
                && !failures.any(|failure| self.is_shown_by(&failure))
        };
        (!is_right)
            .then(|| format!("{} {}", verdict["Verdict"], events("answer").next_back().unwrap()))
    }

    fn is_shown_by(&self, failure: &Value) -> bool {
        let is_on_the_query = failure["Statement"] == *self.query;
        match self.kind {
            Kind::Crash => failure["Symptom"] == "crash" && is_on_the_query,
            Kind::Error => {
                let message = self.observed.as_str().unwrap().trim_start_matches("ERROR ");
                let message = message.trim_start_matches("error 597: ");
                is_on_the_query
                    && failure["Message"].as_str().is_some_and(|it| it.contains(message))
            }
            Kind::Wrong | Kind::ByDesign => {
                let sides = [&failure["Left"], &failure["Right"]].map(rows);
                let answers = [&self.observed, &self.expected].map(rows_of_values);
                sides.iter().sorted().eq(answers.iter().sorted())
            }
        }
    }
}

fn rows(rows: &Value) -> Vec<String> {
    let rows = rows.as_array().into_iter().flatten();
    rows.map(|row| row.as_str().unwrap().to_string()).sorted().collect()
}

/// As events spell them.
fn rows_of_values(rows: &Value) -> Vec<String> {
    let cell = |value: &Value| value.to_string().replace('"', "'");
    // The rows of a traversal are single values.
    let row = |row: &Value| row.as_array().map_or(cell(row), |it| it.iter().map(cell).join(" | "));
    rows.as_array().unwrap().iter().map(row).sorted().collect()
}
