//! The faults in `known/` still fail, and `known list` shows each of them.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::support::Folder;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn each_fault_is_there(engine: &str, version: &str) {
    let known = Path::new(ROOT).join("known").join(engine);
    let flags = "-o partition --preset gdbmeter --seed 1 --iterations 1 --fail-on none --json";
    let run = Folder::new().run(&format!("-db {engine}@{version} --known {known:?} {flags}"));
    let run = run.exits(0);
    let issues = run.events("known");
    assert_eq!(issues.len(), fs::read_dir(&known).unwrap().count());
    for issue in issues {
        let name = issue["Name"].as_str().unwrap();
        let case = fs::read_to_string(known.join(name).join("case.test")).unwrap();
        let is_of_older_build = name.starts_with("departure") && !case.contains(version);
        assert_eq!(
            issue["Standing"],
            if is_of_older_build { "passes" } else { "fails" },
            "{issue}"
        );
    }
    let is_new_departure = |it: &&serde_json::Value| it["Rank"] == "departure" && it["New"] == true;
    assert_eq!(run.events("finding").iter().find(is_new_departure), None);
}

#[test]
fn grafeo() {
    each_fault_is_there("grafeo", "0.5.44");
}

#[test]
#[ignore = "needs FalkorDB"]
fn falkordb() {
    each_fault_is_there("falkordb", "4.22.1");
}

#[test]
#[ignore = "needs Ladybug"]
fn ladybug() {
    each_fault_is_there("ladybug", "0.22.0");
}

#[test]
#[ignore = "needs apt-get"]
fn age() {
    each_fault_is_there("age", "1.8.0");
}

#[test]
#[ignore = "needs a JDK 21, Java 17 and Maven"]
fn arcadedb_and_tinkergraph() {
    each_fault_is_there("arcadedb", "26.12.1");
    each_fault_is_there("tinkergraph", "3.8.1");
}

#[test]
fn the_list_links_to_every_case_and_its_notes_name_only_those() {
    let folder = Folder::new();
    symlink(Path::new(ROOT).join("known"), folder.path("known")).unwrap();
    let list = folder.run("known list known").exits(0).stdout;
    let mut cases = 0;
    for engine in folder.list("known", "").iter().filter(|name| *name != "README.md") {
        for name in folder.list(&format!("known/{engine}"), "") {
            let case = format!("known/{engine}/{name}/case.test");
            assert!(folder.path(&case).is_file() && list.contains(&format!("]({case})")), "{case}");
            let note = folder.read(&format!("known/{engine}/{name}/known.toml"));
            if let Some((_, rest)) = note.split_once("Another form of ") {
                let other = rest.split(['.', ',', ' ']).next().unwrap();
                assert!(folder.path(&format!("known/{engine}/{other}")).is_dir(), "{note}");
            }
            cases += 1;
        }
    }
    assert!(cases > 0 && list.starts_with(&format!("# {cases} known issues\n")));
    assert_eq!(list.matches("](known/").count(), cases);
}

#[test]
fn the_list_has_counts_and_a_table_for_each_subfolder() {
    let folder = Folder::new();
    let case = include_str!("../../known/neo4j/wrong-result-9e0befec/case.test");
    for name in ["by hand.test", "db/one/case.test", "db/two/case.test"] {
        folder.write(&format!("known/{name}"), case);
    }
    folder.write(
        "known/db/one/known.toml",
        "title = 'Crash in a|b'\nlink = 'https://example.org/(1)'",
    );
    folder.write(
        "known/db/two/known.toml",
        "title = 'Wrong result'\nstatus = 'by-design'\nlink = 'ticket 7'\nnote = \"<b>\\nMore.\"",
    );
    let expected = r"# 3 known issues

| Folder | Issues | crash | other | wrong result |
| --- | --- | --- | --- | --- |
| db | 2 | 1 | 0 | 1 |
| known | 1 | 0 | 1 | 0 |
| All | 3 | 1 | 1 | 1 |

## db

| Issue | Title | Symptom | Public report | Note |
| --- | --- | --- | --- | --- |
| one | [Crash in a\|b](known/db/one/case.test) | crash | [example.org/(1)](https://example.org/%281%29) |  |
| two | [Wrong result](known/db/two/case.test) | wrong result | ticket 7 | By design. \<b\> More. |

## known

| Issue | Title | Symptom | Public report | Note |
| --- | --- | --- | --- | --- |
| by hand.test | [by hand.test](known/by%20hand.test) | other |  |  |
";
    assert_eq!(folder.run("known list known").exits(0).stdout, expected);
    folder.run("known list missing").exits(2).says("cannot read this folder");
}
