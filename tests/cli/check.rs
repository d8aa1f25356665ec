use crate::support::{Folder, Run, number};

fn check(flags: &str, statements: &str) -> Run {
    let folder = Folder::new();
    folder.write("q.cypher", statements);
    folder.run(&format!("check {flags} q.cypher"))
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
    let sent = run.events("statement");
    let loads = sent.iter().filter(|it| it["Statement"].as_str().unwrap().starts_with("CREATE"));
    assert_eq!(loads.count(), 2, "once as written, and once for the checks");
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
fn a_statement_outside_the_grammar_is_run_and_no_oracle_applies() {
    let run = check("-db grafeo", "CREATE (:Town);\nSHOW INDEXES;").exits(0);
    run.says("gdbfuzz cannot parse it").says("No oracle applied to line 2");
    check("-db grafeo", "SHOW INDEXES").exits(3).says("no check was judged");
}

#[test]
fn a_statement_with_several_right_outcomes_gets_no_verdict() {
    let run = check("-db model", "CREATE (a:A), (b:B) MERGE (a)-[:T]-(b)");
    run.exits(3).says("no one right answer");
}

#[test]
fn a_rejected_write_is_no_part_of_the_setup() {
    let statements = "CREATE (:Town {size: 1 / 0});\nMATCH (t:Town) RETURN count(t);";
    let answers = check("-db model -o model --json", statements).exits(0).events("answer");
    assert_eq!([&answers[0]["Checks"], &answers[1]["Checks"]], [0, 1]);
}

#[test]
fn a_rejected_query_gets_no_verdict() {
    check("-db model", &format!("{SETUP}MATCH (t) RETURN u;"))
        .exits(3)
        .says("rejected the last statement");
}

#[test]
fn a_second_engine_gets_the_setup_too() {
    let statements = format!("{SETUP}MATCH (t:Town) RETURN t.size;");
    let run = check("-db model --against model -o differential --json", &statements);
    assert!(number(&run.exits(0).summary()["Checks"]) > 0);
}
