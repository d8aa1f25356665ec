//! Engines with declared tables: their histories, and the reduction of their tables and files.

use crate::support::{Folder, number};

#[test]
fn an_iteration_copies_and_reopens_and_replays_from_its_log_alone() {
    let folder = Folder::new();
    let aim = "-db model@kuzu-0.11.3 -o write,model --focus copy,reopen,maintenance";
    let reopens = |seed: &u32| {
        let text = folder.run(&format!("generate {aim} --seed {seed} --iteration 1")).stdout;
        text.matches("-RELOADDB").count() > 1
    };
    let seed = (1..50).find(reopens).unwrap();
    let summary =
        folder.run(&format!("{aim} --seed {seed} --iterations 1 --json")).exits(0).summary();
    for feature in ["copy", "reopen", "maintenance"] {
        assert!(number(&summary["Features"][feature]["Informative"]) > 0, "{feature}");
    }
    assert_eq!(summary["Void"], 0);

    let elsewhere = Folder::new();
    let log = &folder.list("logs/iterations", ".test")[0];
    elsewhere.write("case", folder.read(&format!("logs/iterations/{log}")));
    let again = elsewhere.run("--replay case --json").exits(0).summary();
    assert_eq!(again["Checks"], summary["Checks"]);
}

/// Kuzu loses the last field of a file if that is empty and no line end follows.
const FAILING_COPY: &str = r#"-FORMAT gdbfuzz 1
-ENGINE kuzu@0.11.3
--
-CASE c
-STATEMENT CREATE NODE TABLE Town(id INT64, size INT64, name STRING, area DOUBLE, PRIMARY KEY(id))
---- ok
-STATEMENT CREATE NODE TABLE Lake(id INT64, PRIMARY KEY(id))
---- ok
-STATEMENT CREATE REL TABLE Road(FROM Town TO Town, FROM Town TO Lake)
---- ok
-STATEMENT CREATE (:Lake {id: 1})
---- ok
-DATA_FILE towns.csv 'id|size|name|area\n7|1|"é|a"|1.5\n8|2|b|2.5\n9|3|c|'
-STATEMENT COPY Town FROM 'towns.csv' (auto_detect=false, escape='"', header=true, delim='|')
---- ok
"#;

#[test]
#[ignore = "needs Python, and pip to install Kuzu"]
fn a_failing_copy_keeps_only_the_table_columns_and_row_that_it_needs() {
    let folder = Folder::with("case", FAILING_COPY);
    folder.run("reduce case").exits(1);
    let [finding] = &folder.list("logs/findings", "")[..] else { panic!("not one finding") };
    let read = |name: &str| folder.read(&format!("logs/findings/{finding}/{name}"));

    let script = read("repro.cypher");
    assert_eq!(
        Vec::from_iter(script.lines().filter(|line| !line.starts_with("//"))),
        [
            "CREATE NODE TABLE A(p INT64, q DOUBLE, PRIMARY KEY(p));",
            r#"COPY A FROM 'towns.csv' (auto_detect=false, escape='"');"#
        ]
    );
    assert_eq!(read("towns.csv"), "9,");

    let elsewhere = Folder::new();
    elsewhere.write("case", read("case.test"));
    elsewhere.run("--replay case").exits(1).says("expected 2 values per row");
}

#[test]
#[ignore = "needs Python, and pip to install Ladybug"]
fn a_value_is_simplified_in_a_file_and_in_the_query_at_once() {
    // This Ladybug leaves copied rows out of an index.
    let case = |column_type, field, literal| {
        format!(
            "-CASE of_{column_type}
-STATEMENT CREATE NODE TABLE A(p INT64, q {column_type}, PRIMARY KEY(p))\n---- ok
-STATEMENT CREATE ART INDEX ix FOR (x:A) ON (x.q)\n---- ok
-DATA_FILE rows.csv '3,{field}\\n'
-STATEMENT COPY A FROM 'rows.csv' (auto_detect=false, escape='\"')\n---- ok
-CHECK model
-SOURCE MATCH (a) WHERE a.q = {literal} RETURN 1 AS c0
-RULE rows
-STATEMENT MATCH (a) WHERE a.q = {literal} RETURN 1 AS c0\n---- as actual
-TABLE expected 1\n1
-EXPECT actual = expected
-END_CHECK
"
        )
    };
    let cases = case("DATE", "1999-12-01", "date('1999-12-01')") + &case("STRING", "é!", "'é!'");
    let folder =
        Folder::with("case", format!("-FORMAT gdbfuzz 2\n-ENGINE ladybug@0.18.2\n--\n{cases}"));
    folder.run("reduce case").says("a.q = 1 RETURN").exits(1);
    assert_eq!(folder.list("logs/findings", "").len(), 1);
}
