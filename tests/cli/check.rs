mod against;
mod benchmark;
mod read_only;
mod setup;

use itertools::Itertools;

use crate::support::{Folder, Run, number};

fn check(flags: &str, statements: &str) -> Run {
    let folder = Folder::with("q.cypher", statements);
    folder.run(&format!("check {flags} q.cypher"))
}

/// The verdict on each statement of a run with `--json`, parted by spaces.
fn judgements(run: &Run) -> String {
    run.events("answer").iter().map(|it| it["Judgement"].as_str().unwrap()).join(" ")
}

fn times_sent(run: &Run, start: &str) -> usize {
    let sent = run.events("statement");
    sent.iter().filter(|it| it["Statement"].as_str().unwrap().starts_with(start)).count()
}

const SETUP: &str = "CREATE (:Town {size: 1})-[:ROAD]->(:Town {size: 2}), (:Town), (:Town);\n";

#[test]
fn a_correct_engine_passes_every_oracle_on_reads_and_writes() {
    let statements = format!(
        "{SETUP}CREATE INDEX sizes FOR (t:Town) ON (t.size);
        MATCH (t:Town) WHERE t.size IS NULL SET t:Village;
        MATCH (t:Town) RETURN DISTINCT t;
        :param {{least: 1}}
        MATCH (a:Town)-[r]-(b) WHERE a.size > $least RETURN a, b.size;"
    );
    let answers = check("-db model --json", &statements).exits(0).events("answer");
    assert_eq!([&answers[0]["Oracles"][0], &answers[2]["Oracles"][0]], ["write", "write"]);
    assert_eq!(answers[4]["Line"], 6);
    let oracles = answers[4]["Oracles"].as_array().unwrap();
    for oracle in ["partition", "model", "norec", "index", "rewrite", "pattern", "law", "params"] {
        assert!(oracles.contains(&oracle.into()), "{oracle} is not in {oracles:?}");
    }
}

#[test]
fn reads_share_one_load_of_their_setup() {
    let read = "MATCH (t:Town) WHERE t.size > 1 RETURN t.size;\n";
    let run =
        check("-db model -o partition,norec --json -v", &format!("{SETUP}{}", read.repeat(3)));
    assert_eq!(times_sent(&run, "CREATE"), 1);
    assert!(number(&run.summary()["Checks"]) >= 6);
}

#[test]
fn a_wrong_answer_comes_with_its_line_and_evidence() {
    let statements = "CREATE (:Town {size: 1.0});\nCREATE INDEX sizes FOR (t:Town) ON (t.size);\n\
        MATCH (t:Town) WHERE t.size = 1 RETURN t.size AS size;";
    let run = check("-db grafeo", statements).exits(1);
    run.says("q.cypher: The engine is wrong on line 3: it contradicts itself")
        .says("1.0    <- unmatched");
    check("-db model", statements).exits(0);
}

#[test]
fn a_statement_that_is_not_judged_is_never_part_of_a_pass() {
    let run = check("-db grafeo", "CREATE (:Town);\nSHOW INDEXES;").exits(3);
    run.says("gdbfuzz cannot parse it")
        .says("Not judged: line 2")
        .says("1 right, 0 wrong, 0 differ, 1 not judged");
    check("-db model", "CREATE INDEX i FOR (t:Town) ON (t.size)")
        .exits(3)
        .says("no check was judged");
}

#[test]
fn a_statement_with_several_right_outcomes_gets_no_verdict() {
    let run = check("-db model", "CREATE (a:A), (b:B) MERGE (a)-[:T]-(b)");
    run.exits(3).says("no one right answer");
}

#[test]
fn a_rejected_write_is_named_and_judging_goes_on() {
    let statements =
        "CREATE (:Town);\nCREATE (:Town {size: 1 / 0});\nMATCH (t:Town) RETURN count(t);";
    assert_eq!(
        judgements(&check("-db model --json", statements).exits(3)),
        "right not-judged right"
    );
    check("-db model", statements).says("q.cypher:2: NOT JUDGED: the engine rejected it");
}

#[test]
fn a_rejected_query_is_right_only_where_an_error_is_due() {
    check("-db model", &format!("{SETUP}MATCH (t) RETURN u;")).exits(3).says("rejected it");
    check("-db model", "RETURN 1 / 0 AS c").exits(0).says("The language calls for an error");
}

#[test]
fn an_answer_that_is_right_only_by_an_undeclared_departure_is_wrong() {
    for (statement, departure) in [
        ("RETURN size('né') AS c", "size-counts-bytes"),
        ("CREATE (:Town {size: size('né')})", "size-counts-bytes"),
        ("RETURN 1 / 0 AS c", "arithmetic-errors-give-null"),
    ] {
        let run = check("-db grafeo -o model,write --json", statement).exits(1);
        assert_eq!(run.events("answer")[0]["Departures"], serde_json::json!([departure]));
        assert_eq!(run.events("finding")[0]["Rank"], "departure");
    }
}

#[test]
fn a_prefix_hides_no_query_and_an_explained_write_is_not_run() {
    let statements = format!(
        "{SETUP}PROFILE MATCH (t:Town) RETURN t.size;\nexplain MATCH (t) DETACH DELETE t;\nMATCH (t) RETURN count(t);"
    );
    let answers = check("-db model -o model --json", &statements).events("answer");
    assert_eq!([&answers[1]["Judgement"], &answers[3]["Rows"][0]], ["right", "4"]);
}

#[test]
fn many_writes_share_readings_of_the_graph() {
    let statements = (0..600).map(|id| format!("CREATE (:Town {{id: {id}}});\n")).join("");
    let run = check("-db model --json -v", &statements).exits(0);
    assert_eq!(run.summary()["Right"], 600);
    assert!(times_sent(&run, "MATCH (n) RETURN id(n)") < 300);
}

#[test]
fn the_reports_have_a_row_for_each_statement() {
    let folder =
        Folder::with("q.cypher", "RETURN '<b>' AS c;\nRETURN size('né') AS c;\nSHOW INDEXES;");
    folder.run("check -db grafeo -o model q.cypher --junit j.xml --markdown s.md").exits(1);
    let (xml, summary) = (folder.read("j.xml"), folder.read("s.md"));
    assert!(
        xml.contains(r#"name="q.cypher" tests="3" disabled="0" errors="1" failures="1""#),
        "{xml}"
    );
    for row in ["| right | q", "| wrong | q", "| not judged | q"] {
        assert!(summary.contains(row), "{summary}");
    }
    let page = folder.read("logs/check/report.html");
    assert!(page.contains("Failed. 3 statements: 1 right, 1 wrong, 0 differ, 1 not judged"));
    assert!(page.contains("q.cypher:3") && !page.contains("'<b>'"));
}

#[test]
#[ignore = "needs Ladybug"]
fn what_a_failed_write_leaves_behind_is_found() {
    let statements = "CREATE NODE TABLE Town(id INT64, PRIMARY KEY(id));
        CREATE (:Town {id: 2});
        COPY Town FROM (UNWIND [1, 2] AS id RETURN id);
        MATCH (t:Town) RETURN t.id;
        MATCH (t:Town) WHERE t.id = 2 RETURN t.id;";
    // The checks of the first query must leave the damage as it is.
    let run = check("-db ladybug@0.22.0 --no-reduce --json", statements).exits(1);
    assert!(judgements(&run).ends_with("wrong"), "{}", run.stdout);
}

#[test]
#[ignore = "needs Ladybug"]
fn an_error_that_names_a_type_is_one_finding_for_all_types() {
    let statements = "CREATE NODE TABLE A(p INT64, PRIMARY KEY(p));
        CREATE REL TABLE T(FROM A TO A);
        MATCH (c0) RETURN 1 AS c0 ORDER BY c0;
        MATCH ()-[c0]->() RETURN 1 AS c0 ORDER BY c0;";
    let run = check("-db ladybug@0.22.0", statements).exits(1).says("by NODE").says("by REL");
    assert_eq!(run.stdout.matches("ARTIFACTS finding.").count(), 1, "{}", run.stdout);
}

#[test]
#[ignore = "needs Kuzu"]
fn a_statement_gets_only_the_parameters_that_it_uses() {
    let statements = "CREATE NODE TABLE Town(id INT64, PRIMARY KEY(id));
        :param {ids: [1, 2]}
        UNWIND $ids AS id CREATE (:Town {id: id});
        MATCH (t:Town) RETURN t.id;";
    check("-db kuzu -o model,write", statements).exits(0);
}

#[test]
#[ignore = "needs FalkorDB"]
fn a_procedure_that_is_called_wrongly_is_no_fault_of_the_engine() {
    let run = check("-db falkordb --json", "CALL db.labels(1);\nCALL db.labels() YIELD name;");
    assert_eq!(judgements(&run.exits(3)), "not-judged not-judged");
}
