//! `gdbfuzz test`, its artifacts, and `gdbfuzz export`.

mod slips;

use std::path::Path;

use itertools::Itertools;

use crate::support::{Folder, shared};

const MIXED: &str = "-GROUP Numbers\n-TEST Small\n--\n\
    -CASE right\n-STATEMENT RETURN 1 AS a\n---- 1\n1\n\
    -CASE wrong\n-LOG three rows\n-STATEMENT UNWIND [1, 2, 3] AS x RETURN x\n---- 3\n1\n2\n4\n\
    -CASE later\n-SKIP not yet\n\
    -CASE parallel\n-BEGIN_CONCURRENT_EXECUTION\n\
    -CASE long\n-SLOW\n-STATEMENT RETURN 1 AS a\n---- ok\n\
    -CASE elsewhere\n-ONLY_ON neo4j>=5\n-STATEMENT RETURN 1 AS a\n---- ok\n";

fn mixed() -> Folder {
    Folder::with("suite/mixed.test", MIXED)
}

#[test]
fn the_examples_of_the_reference_page_pass() {
    let folder = Folder::new();
    let mut cases = 0;
    for (number, block) in
        include_str!("../../docs/case-format.md").split("```test").enumerate().skip(1)
    {
        let (name, text) = block.split("```").next().unwrap().split_once('\n').unwrap();
        let numbered = format!("{number}.test");
        folder.write(if name.is_empty() { &numbered } else { name.trim() }, text);
        cases += text.matches("\n-CASE ").count();
    }
    assert!(cases > 5);
    folder.run("test -db model .").exits(0).says(&format!("{cases} passed, 0 failed, 0 skipped"));
}

#[test]
fn a_failure_has_its_diff_and_a_skip_its_reason() {
    let folder = mixed();
    folder
        .run("test -db model suite --junit out/junit.xml")
        .exits(1)
        .says("suite/mixed.test:10 (three rows): wrong result")
        .says("- 4\n      + 3\n")
        .says("as the file says -SKIP not yet:\n  Numbers/Small.later")
        .says("as gdbfuzz does not support -BEGIN_CONCURRENT_EXECUTION")
        .says("as it is -SLOW")
        .says("as the file says -ONLY_ON neo4j>=5")
        .says("1 passed, 1 failed, 4 skipped");
    let xml = folder.read("out/junit.xml");
    assert!(
        xml.contains(r#"name="Numbers/Small" tests="6" disabled="4" errors="0" failures="1""#),
        "{xml}"
    );
    assert_eq!(folder.list("", ""), ["out", "suite"]);
}

#[test]
fn filters_choose_and_a_run_that_checks_nothing_is_not_green() {
    let folder = mixed();
    let list = folder.run("test --list --group small --case l* suite").exits(0).stdout;
    assert_eq!(
        list.lines().map(|line| line.split(' ').next().unwrap()).collect_vec(),
        ["Numbers/Small.later", "Numbers/Small.long"]
    );
    folder.run("test -db model --case long --slow suite").exits(0).says("1 passed");
    folder.run("test -db model --case long suite").exits(3).says("nothing was checked");
    folder.run("test --group Number suite").exits(2).says("no case passes the filter");
    folder.write("suite/idle.test", "--\n-CASE idle\n-LOG nothing\n");
    folder
        .run("test -db model --case right suite")
        .exits(2)
        .says("idle.test:2: this case checks nothing");
}

#[test]
fn events_follow_go_test() {
    let folder = mixed();
    let run = folder.run("test -db model --json --jobs 3 -outputdir=out suite").exits(1);
    let cases = |action| {
        run.events(action)
            .iter()
            .filter_map(|it| it["Test"].as_str().map(String::from))
            .sorted()
            .collect_vec()
    };
    assert_eq!((cases("pass"), cases("fail")), (vec!["right".into()], vec!["wrong".into()]));
    assert_eq!((cases("run").len(), cases("skip").len()), (6, 4));
    assert_eq!(cases("artifacts"), ["right", "wrong"]);
    assert!(
        run.events("artifacts").iter().all(|it| Path::new(it["Path"].as_str().unwrap()).is_dir())
    );
    let last = run.events("fail").pop().unwrap();
    assert!(
        last["Package"] == "Numbers/Small" && last["Test"].is_null() && last["Elapsed"].is_number()
    );
}

#[test]
fn each_run_keeps_a_new_folder_that_replays() {
    let folder = mixed();
    for _ in 0..2 {
        let run = folder.run("test --case wrong --output-dir suite/out suite").exits(1);
        assert_eq!(run.stdout.matches("=== ARTIFACTS Numbers/Small.wrong /").count(), 1);
    }
    assert_eq!(
        folder.list("suite/out/cases", ""),
        ["Numbers_Small.wrong", "Numbers_Small.wrong-2"]
    );
    let kept = |name: &str| format!("suite/out/cases/Numbers_Small.wrong/{name}");
    assert!(folder.read(&kept("expected.txt")).contains("---- 3\n1\n2\n4\n"));
    assert!(folder.read(&kept("actual.txt")).contains("---- 3\n1\n2\n3\n"));
    folder
        .run(&format!("--replay {} --output-dir again", kept("case.test")))
        .exits(1)
        .says("=== ARTIFACTS case.wrong ");
    folder.write("query.cypher", "RETURN 1 AS a");
    folder
        .run("check -db model query.cypher --output-dir again")
        .says("=== ARTIFACTS query.check ");
    assert_eq!(
        folder.list("again/cases/query.check", ""),
        ["actual.txt", "case.test", "expected.txt", "server.log"]
    );
}

#[test]
fn blessing_changes_only_the_results_that_do_not_hold() {
    let file = |rows: &str, count: &str, error: &str| {
        let text = format!(
            "\u{feff}--\n# Stays.\n-CASE c  \n  -STATEMENT UNWIND ['b', null] AS x RETURN x\n  {rows}\n\n\
             -STATEMENT UNWIND [1, 2] AS x RETURN x\n---- 2\n2\n1\n\
             -STATEMENT RETURN 1 AS a\n---- count {count}\n-STATEMENT RETURN 1 AS a\n{error}"
        );
        text.replace('\n', "\r\n")
    };
    let folder = Folder::with("a.test", file("---- 0", "7", "---- error\nnone"));
    folder.run("test -db model --bless a.test").exits(0).says("Blessed 3 results");
    assert_eq!(folder.read("a.test"), file("---- 2\n\n  b", "1", "---- 1\n1"));
    folder.run("test -db model a.test").exits(0);
}

#[test]
fn blessing_leaves_what_it_cannot_or_may_not_write() {
    let folder = Folder::new();
    let other = "-STATEMENT RETURN 1 AS a\n---- 0\n";
    let own = "--\n-CASE c\n-INCLUDE ../other.inc\n-LOOP i 1 2\n-STATEMENT RETURN ${i} AS a\n---- 1\n1\n-ENDLOOP\n";
    folder.write("other.inc", other);
    folder.write("suite/a.test", own);
    folder
        .run("test -db model --bless suite --allow-path other.inc")
        .exits(1)
        .says("not among the paths given")
        .says("with different results");
    assert_eq!([folder.read("other.inc"), folder.read("suite/a.test")], [other, own]);
}

#[test]
fn a_missing_data_set_or_answer_fails_only_its_cases() {
    let folder = Folder::new();
    folder.write(
        "a.test",
        "-DATASET CSV one\n--\n-CASE c\n-STATEMENT MATCH (n) RETURN n.k\n---- 1\n7\n",
    );
    folder.write("elsewhere/dataset/one/schema.cypher", "CREATE ({k: 7});");
    folder.run("test -db model a.test").exits(1).says("say with --root");
    folder.run("test -db model --root elsewhere a.test").exits(0);
    folder.write("b.test", "--\n-CASE c\n-STATEMENT RETURN 1\n---- 1\n<FILE>:no.csv\n-CASE d\n-STATEMENT RETURN 1\n---- 1\n1");
    folder.run("test -db model b.test").exits(1).says("there is no file no.csv").says("1 passed");
}

#[test]
fn an_exported_finding_states_the_right_rows() {
    let finding = "-FORMAT gdbfuzz 1\n-ENGINE model\n--\n-CASE a finding\n\
        -STATEMENT CREATE (:A {k: 1, f: 0.5}), (:A {k: 2})\n---- ok\n-CHECK partition\n\
        -STATEMENT MATCH (n:A) WHERE n.k < $p RETURN n.f AS f, true AS t\n-PARAMETERS {p: 3}\n---- as some\n\
        -STATEMENT MATCH (n:A) RETURN n.f AS f, true AS t\n---- as all\n-EXPECT some = all\n";
    let folder = Folder::with("finding/case.test", finding);
    let exported = folder.run("export finding").exits(0).stdout;
    assert!(
        exported.starts_with("-DATASET CSV empty\n") && exported.contains("n.k < 3"),
        "{exported}"
    );
    assert_eq!(exported.matches("---- 2\n0.500000|True\n|True\n").count(), 2, "{exported}");
    folder.write("exported.test", exported);
    folder.run("test -db model exported.test").exits(0);
    folder.write("nodes.test", finding.replace("n.f AS f", "n"));
    folder.run("export nodes.test").exits(3).says("would check nothing");
}

#[test]
#[ignore = "needs Python, pip and GDBFUZZ_SHARED_DIR"]
fn kuzus_own_files_parse_and_a_slice_passes() {
    let root = shared("kuzu-tests").display().to_string();
    let folder = Folder::new();
    assert!(folder.run(&format!("test --list {root}")).exits(0).stdout.lines().count() > 700);
    let slice = "--group md5testing --group with_where --group exceptions --group filter";
    let run =
        folder.run(&format!("test -db kuzu@0.11.3 --timeout 3m --json {slice} {root}")).exits(0);
    assert!(run.events("pass").len() > 30);

    let path = Path::new(&root).join("test/test_files/match");
    let original = std::fs::read_to_string(
        path.read_dir().unwrap().map(|it| it.unwrap().path()).min().unwrap(),
    );
    folder.write("changed.test", original.unwrap().replacen("\n---- 1\n", "\n---- 1\n9", 1));
    folder
        .run(&format!("test -db kuzu@0.11.3 --root {root} changed.test"))
        .exits(1)
        .says(" 1 failed");
}
