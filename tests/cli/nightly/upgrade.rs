//! What gdbfuzz 0.3.0 wrote still opens. The files beside this one are its own, but for the page.
//!
//! `logs` is a run on Grafeo that SIGTERM stopped after 4 of 12 iterations, with `--known known`.
//! `reduced` is what `gdbfuzz reduce` left of a hang.

use std::process::Command;

use serde_json::{Value, json};

use super::record;
use crate::support::{Folder, Run, number};

const ERROR: &str = "internal-error-d1bffeea";
const WRONG: &str = "wrong-result-ad9c40cd";
const HANG: &str = "hang-e3ccbe1f";
const KNOWN: &str = "wrong-result-2ab65afe";

fn old_files() -> Folder {
    let folder = Folder::new();
    let files = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/nightly/written-by-0.3.0/.");
    Run::of(Command::new("cp").arg("-R").arg(files).arg(folder.path(""))).exits(0);
    folder
}

#[track_caller]
fn listed<'a>(summary: &'a Value, id: &str) -> &'a Value {
    let mut list = summary["List"].as_array().unwrap().iter();
    list.find(|finding| finding["Id"] == id).unwrap_or_else(|| panic!("{id} is not in {summary}"))
}

#[test]
fn a_report_has_every_finding_and_count() {
    let folder = old_files();
    let summary = folder.run("report logs reduced --output-dir merged --json").exits(1).summary();
    assert_eq!(summary["Checks"], 18);
    assert_eq!(
        [ERROR, WRONG, KNOWN, HANG].map(|id| number(&listed(&summary, id)["Count"])),
        [2, 2, 2, 1]
    );
    assert_eq!(folder.list("merged/findings", ""), [HANG, ERROR, WRONG]);
    let page = folder.read("merged/report.html");
    for text in ["OPTIONAL MATCH", "not found in input", "Zoë", "was stopped before its end"] {
        assert!(page.contains(text), "{text}");
    }
}

#[test]
fn a_report_hides_the_commands_that_an_old_record_spells_out() {
    let folder = old_files();
    let mut old = record(&folder, "logs");
    old["ReplayFlags"] =
        json!(" --user me --restart 'revive -p hunter2' --engine-option password=hunter2");
    std::fs::remove_dir_all(folder.path("logs/runs")).unwrap();
    folder.write("logs/run.json", old.to_string());
    let run = folder.run("report logs --output-dir merged --markdown report.md --json").exits(1);
    let all = [run.stdout, folder.read("merged/report.html"), folder.read("report.md")].concat();
    assert!(all.contains("--user me --restart") && !all.contains("hunter2"));
}

#[test]
fn findings_and_logged_iterations_replay() {
    let folder = old_files();
    let symptom = |file: &str| {
        let run = folder.run(&format!("--replay {file} --json")).exits(1);
        run.events("failure")[0]["Symptom"].clone()
    };
    assert_eq!(symptom(&format!("reduced/findings/{HANG}/case.test --timeout 100ms")), "hang");
    for name in ["case.test", "original.test"] {
        let [error, wrong] =
            [ERROR, WRONG].map(|id| symptom(&format!("logs/findings/{id}/{name}")));
        assert_eq!([error, wrong], ["internal-error", "wrong-result"]);
    }
    symptom("");
    symptom(&format!("logs/findings/{ERROR}/repro.cypher"));
    let passed = folder.run("--replay logs/iterations/grafeo-seed3-000001.test --json").exits(0);
    let verdict = folder.read("logs/iterations/grafeo-seed3-000001.passed.json");
    assert_eq!(
        passed.summary()["Checks"],
        serde_json::from_str::<Value>(&verdict).unwrap()["Checks"]
    );
}

#[test]
fn a_stopped_run_goes_on_with_its_findings() {
    let folder = old_files();
    let case = format!("logs/findings/{WRONG}/case.test");
    let (before, old) = (folder.read(&case), record(&folder, "logs"));
    let run =
        folder.run("--resume --iterations 5 --dialect small.toml --known known --json").exits(1);
    assert_eq!(run.events("plan")[0]["ResumedAfter"], 4);
    assert!(run.events("finding").iter().all(|it| it["Id"] != ERROR && it["Id"] != WRONG));
    let summary = run.summary();
    assert!([ERROR, WRONG, KNOWN].iter().all(|id| number(&listed(&summary, id)["Count"]) >= 2));
    assert!(number(&summary["Checks"]) > 18);
    let new = record(&folder, "logs");
    assert_eq!([&new["Id"], &new["Done"]], [&old["Id"], &json!([[1, 5, 1]])]);
    assert_eq!(folder.read(&case), before);
}

#[test]
fn known_issues_still_hide_their_faults_and_take_more() {
    let folder = old_files();
    let note = format!("known/{KNOWN}/known.toml");
    let before = folder.read(&note);
    folder.run("known add logs known").exits(0).says("Added 2 known issues");
    assert_eq!(folder.read(&note), before);
    let reduce =
        |case: &str| folder.run(&format!("reduce {case} --known known --output-dir new --json"));
    reduce(&format!("logs/findings/{WRONG}/original.test")).exits(0);

    let run = reduce(&format!("known/{KNOWN}/case.test")).exits(0);
    let issues = run.events("known");
    assert!(issues.len() == 4 && issues.iter().all(|issue| issue["Standing"] == "fails"));
    assert!(
        issues
            .iter()
            .any(|it| it["Name"] == "internal-error-4f33df80" && it["Status"] == "by-design")
    );
    let accepted =
        json!({"Link": "https://example.org/issues/7", "Note": "Zoë's report", "Status": "open"});
    assert_eq!(listed(&run.summary(), KNOWN)["Known"], accepted);
}
