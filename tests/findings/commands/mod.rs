//! The commands and flags, through the binary.

mod verdicts;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use serde_json::Value;
use tempfile::TempDir;

/// Grafeo's index tells 0.0 from -0.0.
const FAULTY: &str =
    "CREATE (:Part {size: 3, weight: toFloat('-0.0')}), (:Part {size: 4, weight: 2.5})
CREATE INDEX weights FOR (p:Part) ON (p.weight)
MATCH (p:Part) WHERE p.weight = 0.0 RETURN p.size AS size
";

struct Folder(TempDir);

impl Folder {
    fn with(name: &str, text: &str) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        fs::write(folder.path(name), text).unwrap();
        folder
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// The exit status, and both outputs.
    fn run(&self, arguments: &str) -> (i32, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gdbfuzz"));
        let output =
            command.args(arguments.split(' ')).current_dir(self.0.path()).output().unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    }

    fn summary(&self, arguments: &str) -> Value {
        let (status, text) = self.run(&format!("{arguments} --json"));
        let summary: Value = text.lines().last().unwrap().parse().expect(&text);
        assert_eq!(summary["Exit"], status);
        summary
    }

    /// Reduces `faulty.cypher`, and gives the finding's folder.
    fn finding(&self) -> String {
        self.summary("reduce faulty.cypher")["List"][0]["Folder"].as_str().unwrap().into()
    }
}

#[test]
fn a_finding_replays_and_passes_on_a_correct_engine() {
    let folder = Folder::with("faulty.cypher", FAULTY);
    let finding = folder.finding();
    let rows = |name| fs::read_to_string(folder.path(&finding).join(name)).unwrap();
    assert_eq!([rows("expected.txt"), rows("actual.txt")], ["1\n", ""]);
    for file in ["case.test", "original.test"] {
        assert_eq!(folder.run(&format!("--replay {finding}/{file}")).0, 1);
        assert_eq!(folder.run(&format!("--replay {finding}/{file} -db model")).0, 0);
    }
    assert_eq!(folder.run(&format!("check {finding}/repro.cypher")).0, 1);
    let report = fs::read_to_string(folder.path(finding).join("report.md")).unwrap();
    for part in [
        "Grafeo 0.5.44",
        "## Steps",
        "```mermaid",
        "## Expected",
        "## Actual",
        "contradicts itself",
    ] {
        assert!(report.contains(part), "{part} is not in {report}");
    }
}

#[test]
fn a_file_that_passes_has_nothing_to_reduce() {
    let folder = Folder::with("faulty.cypher", FAULTY);
    let (status, text) = folder.run("reduce faulty.cypher -db model");
    assert!(status == 0 && text.contains("nothing to reduce"), "{text}");
    assert!(!folder.path("logs/findings").exists());
}

#[test]
fn known_issues_and_ranks_decide_the_exit_status() {
    let folder = Folder::with("faulty.cypher", FAULTY);
    assert_eq!(folder.run("reduce faulty.cypher --fail-on crash,hang").0, 0);
    assert_eq!(folder.run("reduce faulty.cypher --fail-on Contradiction").0, 1);
    assert_eq!(
        folder.run("known add logs known --status by-design --link https://example.org/1").0,
        0
    );
    assert!(folder.run("known add logs known").1.contains("Already known"));
    let summary = folder.summary("reduce faulty.cypher --known known");
    assert_eq!([&summary["Exit"], &summary["Known"], &summary["New"]], [0, 1, 0]);
    assert_eq!(summary["List"][0]["Known"]["Status"], "by-design");
}

#[test]
fn a_known_issue_that_passes_is_reported_as_fixed() {
    let folder = Folder::with("faulty.cypher", FAULTY);
    fs::create_dir(folder.path("known")).unwrap();
    fs::write(
        folder.path("known/sum.test"),
        "-FORMAT gdbfuzz 1\n--\n-CASE sum\n-STATEMENT RETURN 1 + 1 AS c0\n---- 1\n2\n",
    )
    .unwrap();
    let summary = folder.summary("reduce faulty.cypher --known known");
    assert_eq!((&summary["Exit"], &summary["Fixed"][0]), (&1.into(), &"sum.test".into()));
}

#[test]
fn a_bad_folder_of_known_issues_is_bad_input() {
    let folder = Folder::with("faulty.cypher", FAULTY);
    let (status, text) = folder.run("--known missing --iterations 1");
    assert!(status == 2 && text.contains("missing"), "{text}");
    folder.run(&format!("known add {} known", folder.finding()));
    let issue = fs::read_dir(folder.path("known")).unwrap().next().unwrap().unwrap().path();
    for (note, cause) in
        [("status = 'closed'", "by-design"), ("format = 3\nnew = 1", "newer gdbfuzz")]
    {
        fs::write(issue.join("known.toml"), note).unwrap();
        let (status, text) = folder.run("--known known --iterations 1");
        assert!(status == 2 && text.contains("known.toml") && text.contains(cause), "{text}");
    }
}

#[test]
fn only_a_regression_fails_against_a_baseline() {
    let folder = Folder::with("faulty.cypher", FAULTY);
    let case = format!("{}/case.test", folder.finding());
    for command in ["reduce", "--replay"] {
        assert_eq!(folder.run(&format!("{command} {case} --baseline grafeo")).0, 0);
        assert_eq!(folder.run(&format!("{command} {case} --baseline model")).0, 1);
    }
}

#[test]
fn bisect_names_the_builds_that_have_the_fault() {
    let folder = Folder::with("faulty.cypher", FAULTY);
    let summary =
        folder.summary(&format!("bisect {}/case.test --versions model,0.5.44", folder.finding()));
    assert_eq!([&summary["Bad"][0], &summary["Good"][0]], ["grafeo@0.5.44", "model"]);
}

#[test]
fn focus_from_focuses_on_what_the_finding_needs() {
    let folder = Folder::with("faulty.cypher", FAULTY);
    let focus_from = |path: &str| {
        let (_, text) = folder.run(&format!("generate --seed 1 --focus-from {path}"));
        text.lines().find(|line| line.starts_with("-FOCUS")).unwrap().to_string()
    };
    // The engine's index misses any equal number of another form, so the fault needs no -0.0.
    assert_eq!(focus_from(&format!("{}/case.test", folder.finding())), "-FOCUS index");
    assert!(focus_from("faulty.cypher").contains("edge-values"));
}

fn shared(name: &str) -> PathBuf {
    let folder = std::env::var_os("GDBFUZZ_SHARED_DIR").expect("GDBFUZZ_SHARED_DIR is not set");
    Path::new(&folder).join(name)
}

#[test]
#[ignore = "needs FalkorDB and GDBFUZZ_SHARED_DIR"]
fn a_gdbmeter_log_becomes_a_few_short_lines() {
    let folder = Folder::with(
        "log",
        &fs::read_to_string(shared("gdbmeter-logs/falkordb-4.22.1.log")).unwrap(),
    );
    let finding = &folder.summary("reduce log -db falkordb@4.22.1")["List"][0];
    assert_eq!(finding["Rank"], "contradiction");
    assert!(finding["Nodes"] == 1 && finding["Query"].as_str().unwrap().len() < 80, "{finding}");
}

#[test]
#[ignore = "needs FalkorDB and GDBFUZZ_SHARED_DIR"]
fn a_crash_that_an_older_version_lacks_is_a_regression() {
    let faults = fs::read_to_string(shared("known-faults.jsonl")).unwrap();
    let fault = faults
        .lines()
        .map(|line| line.parse::<Value>().unwrap())
        .find(|fault| fault["id"] == "falkordb-2241")
        .unwrap();
    let statements = fault["setup"].as_array().unwrap().iter().chain([&fault["query"]]);
    let folder = Folder::with(
        "crash",
        &Vec::from_iter(statements.map(|it| it.as_str().unwrap())).join("\n"),
    );
    let summary = folder.summary("reduce crash -db falkordb@4.22.1 --baseline falkordb@4.18.3");
    let finding = &summary["List"][0];
    assert!(
        summary["Exit"] == 1 && finding["Rank"] == "crash" && finding["Baseline"] == "passes",
        "{summary}"
    );
    assert!(folder.path(finding["Folder"].as_str().unwrap()).join("server.log").exists());
    assert_eq!(folder.run("reduce crash -db falkordb@4.22.1 --baseline falkordb@4.22.1").0, 0);
}

/// Without the type U, the one relationship into `a` could serve twice, as FalkorDB allows, and the
/// case would blame it for the language's own answer.
#[test]
#[ignore = "needs FalkorDB"]
fn a_reduced_case_does_not_come_to_rest_on_a_departure() {
    let statements = "CREATE (a:A), ()-[:T]->(b), (b)-[:T]->(a), (a)<-[:U]-()
        MATCH ()-[:T*2]->(:A)<-[:U]-() RETURN 1 AS one";
    let folder = Folder::with("faulty.cypher", statements);
    let finding = &folder.summary("reduce faulty.cypher -db falkordb@4.22.1")["List"][0];
    let case = format!("{}/case.test", finding["Folder"].as_str().unwrap());
    assert_eq!(folder.run(&format!("--replay {case}")).0, 1);
    assert_eq!(folder.run(&format!("--replay {case} -db model")).0, 0);
}

#[test]
fn one_fault_of_grafeo_is_one_finding_however_a_query_comes_by_its_rows() {
    let faults = [
        // Lists and maps alike leave out an item that has no value.
        ["OPTIONAL MATCH ()-[a]->() RETURN [a.p] AS c", "RETURN {b: 1 / 0 + 1} AS c"],
        ["OPTIONAL MATCH (a) SET a.p = 1", "OPTIONAL MATCH (a) REMOVE a.p"],
        [
            "CREATE ()-[:T]->(a), (a)-[:T]->()\nMATCH ()-[*1]->(a) DETACH DELETE a",
            "CREATE ()-[:T]->()\nMATCH ()-[*1]-(a) DETACH DELETE a",
        ],
    ];
    let id = |statements: &str| {
        let summary = Folder::with("faulty.cypher", statements).summary("reduce faulty.cypher");
        summary["List"][0]["Id"].as_str().expect(statements).to_string()
    };
    let ids = faults.map(|forms| forms.map(id));
    assert!(ids.iter().all(|[one, other]| one == other), "{ids:?}");
    assert!(ids.iter().all_unique(), "{ids:?}");
}

#[test]
fn a_report_has_the_right_query_both_plans_and_the_releases() {
    let folder = Folder::with("faulty.cypher", FAULTY);
    let finding = folder.finding();
    let report = || fs::read_to_string(folder.path(format!("{finding}/report.md"))).unwrap();
    for part in [
        "# Index lookup misses 1",
        "## What is answered rightly",
        "EXPLAIN of the failing statement",
        "EXPLAIN of the right statement",
        "- Has it: grafeo",
    ] {
        assert!(report().contains(part), "{part} in {}", report());
    }
    assert_eq!(folder.run("bisect logs --versions model,0.5.44").0, 1);
    assert!(report().contains("- Passes: model") && !report().contains("No other"), "{}", report());
}

#[test]
fn prune_removes_what_is_fixed_and_moves_a_twin_with_its_note() {
    let folder = Folder::with("faulty.cypher", FAULTY);
    let case = fs::read_to_string(folder.path(format!("{}/case.test", folder.finding()))).unwrap();
    let note = "# Mine.\nlink = 'x'\n";
    let passing = "-FORMAT gdbfuzz 1\n--\n-CASE it\n-STATEMENT RETURN 1 AS c\n---- 1\n1\n";
    for (path, text) in [
        ("first/case.test", case.as_str()),
        ("first/known.toml", "link = 'y'"),
        ("second/case.test", &case),
        ("second/known.toml", note),
        ("gone/case.test", passing),
        ("gone/letter.txt", "mine"),
    ] {
        let path = folder.path(format!("known/{path}"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let (status, text) = folder.run("known status known");
    assert!(status == 0 && text.contains("fails 1, fixed 1, twin 1"), "{text}");
    assert!(folder.path("known/gone/case.test").exists());

    assert_eq!(folder.run("known prune known").0, 0);
    let read = |path: &str| fs::read_to_string(folder.path(format!("known/{path}"))).ok();
    assert_eq!(read("first/variant-second.toml").as_deref(), Some(note));
    assert_eq!([read("gone/case.test"), read("second/case.test")], [None, None]);
    assert_eq!(read("gone/letter.txt").as_deref(), Some("mine"));
    assert!(folder.run("known status known").1.contains(": fails 1."));
}

#[test]
fn an_issue_that_was_fixed_and_is_back_is_new_until_it_is_accepted_again() {
    let folder = Folder::with("faulty.cypher", FAULTY);
    let finding = folder.finding();
    folder.run(&format!("known add {finding} known"));
    let night = || folder.run("reduce faulty.cypher --known known --output-dir night");
    assert_eq!(night().0, 0);

    let id = finding.rsplit('/').next().unwrap();
    let fixed = serde_json::json!({"Format": 1, "Issues": {"grafeo": {id: "grafeo@0.0.1"}}});
    fs::create_dir_all(folder.path("night")).unwrap();
    fs::write(folder.path("night/fixed.json"), fixed.to_string()).unwrap();
    for _ in 0..2 {
        let (status, text) = night();
        assert!(status == 1 && text.contains("fixed in grafeo@0.0.1, and is back"), "{text}");
    }
    folder.run("known add night known");
    assert_eq!(night().0, 0);
}
