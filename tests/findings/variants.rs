//! Cases that need a little more than a finding's.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use gdbfuzz_case::Header;
use gdbfuzz_connectors::{Settings, Target};
use gdbfuzz_cypher::Cypher;
use gdbfuzz_findings::merge::Report;
use gdbfuzz_findings::run::Run;
use gdbfuzz_findings::{Finding, Findings};
use gdbfuzz_language::Dialects;
use gdbfuzz_planner::Tester;
use gdbfuzz_replay::{Executor, Reducer};
use tempfile::TempDir;

/// Grafeo drops the row that a subquery without RETURN has none for, however it came to have none.
const PLAIN: &str = "CALL { MATCH () CREATE () } RETURN 1 AS c0";
const NARROW: &str = "CREATE ()\nMATCH (a) CALL { WITH a WITH a SKIP 1 CREATE () } RETURN 1 AS c0";

struct Night {
    engine: Executor,
    findings: Findings,
    folder: TempDir,
}

impl Night {
    fn new() -> Night {
        Night::on("grafeo")
    }

    fn on(name: &str) -> Night {
        let executable = Some(env!("CARGO_BIN_EXE_gdbfuzz").into());
        let target = Target::parse(name, Settings { executable, ..Settings::default() });
        let engine = Executor::start(&target.unwrap(), None, Default::default()).unwrap().unwrap();
        let main = engine.server().dialect().cypher().unwrap();
        let folder = tempfile::tempdir().unwrap();
        let settings = gdbfuzz_findings::Settings {
            header: Header { engine: Some(name.into()), ..Header::default() },
            ..crate::settings_in(&folder.path().join("findings"))
        };
        let language = Arc::new(Tester::<Cypher>::new(Dialects { main, against: None }));
        Night { engine, findings: Findings::new(language, settings), folder }
    }

    fn knowing(earlier: &Night) -> Night {
        let name = earlier.findings.header().engine.as_deref().unwrap();
        let (mut night, issues) = (Night::on(name), tempfile::tempdir().unwrap());
        let issues = crate::accepted(earlier.folder.path(), issues.path());
        crate::accept(&night.findings, &mut night.engine, &issues);
        night
    }

    fn meets(&mut self, scripts: &[&str]) -> Vec<Finding> {
        let suspects = scripts.iter().map(|script| {
            let mut reducer = Reducer::new(&mut self.engine, self.findings.language(), 0);
            reducer.last_failure(&crate::plain(script)).0.expect("the statements fail")
        });
        let suspects = suspects.collect();
        crate::triage(&self.findings, &mut self.engine, None, suspects)
    }

    fn recorded(&self) -> &Path {
        let mut run = Run { findings: self.findings.entries(), ..Run::new("grafeo".into(), 1) };
        run.write(self.folder.path()).unwrap();
        self.folder.path()
    }
}

#[test]
fn a_variant_joins_its_finding_in_either_order_and_keeps_its_case() {
    for scripts in [[PLAIN, NARROW], [NARROW, PLAIN]] {
        let mut night = Night::new();
        let [finding] = &night.meets(&scripts)[..] else { panic!("not one finding") };
        assert_eq!((finding.count, finding.variants.len()), (2, 1));
        let read = |name| fs::read_to_string(finding.folder.as_ref().unwrap().join(name)).unwrap();
        let skips = ["case.test", "variant-1.test"].map(|name| read(name).contains("SKIP"));
        assert_eq!(skips, scripts.map(|script| script == NARROW));
        assert!(read("report.md").contains("SKIP"));
    }
}

#[test]
fn a_case_that_goes_wrong_in_another_way_or_through_an_index_is_no_variant() {
    let path = "CREATE (a:A), (a)-[:T]->(a)\nMATCH p = ()-[]->(:A)-[]->() RETURN p";
    let length = "CREATE ()-[:T]->()\nMATCH p = ()-[]->() WHERE length(p) = 1 RETURN 1";
    assert_eq!(Night::new().meets(&[path, length]).len(), 2);

    let merge = "CREATE (:A)\nMERGE (a:A)-[:T]->(a)";
    let indexed =
        "CREATE INDEX i FOR (x:A) ON (x.p)\nCREATE (), ()\nMATCH (a) MERGE (b {p: 1})-[:T]->(a)";
    assert_eq!(Night::new().meets(&[merge, indexed]).len(), 2);
}

#[test]
fn a_known_issue_hides_a_narrower_case_but_not_a_wider_one() {
    let is_new_after = |accepted: &[&str], met: &str| {
        let mut earlier = Night::new();
        earlier.meets(accepted);
        Night::knowing(&earlier).meets(&[met])[0].is_new()
    };
    assert!(!is_new_after(&[PLAIN], NARROW));
    assert!(is_new_after(&[NARROW], PLAIN));
    assert!(!is_new_after(&[NARROW, PLAIN], PLAIN));
}

#[test]
#[ignore = "needs Python and pip"]
fn a_known_issue_does_not_hide_a_case_with_its_needs_that_goes_wrong_the_other_way() {
    let tables = "CREATE NODE TABLE A(p INT64, PRIMARY KEY(p))
        CREATE REL TABLE T(FROM A TO A)
        CREATE REL TABLE U(FROM A TO A)
        CREATE (:A {p: 1})-[:T]->(:A {p: 2})";
    let too_few = format!("{tables}\nMATCH (a) MERGE (a)-[:U]->(a)");
    let too_many = format!("{tables}\nMATCH (a)-[]->(b) MERGE (b)-[:U]->(a)");
    let mut earlier = Night::on("ladybug@0.22.0");
    earlier.meets(&[&too_few]);
    let [new, known] = &Night::knowing(&earlier).meets(&[&too_many, &too_few])[..] else {
        panic!("not two findings")
    };
    assert!(new.is_new() && !known.is_new() && new.id != known.id);
}

#[test]
fn a_merge_joins_what_two_shards_found_apart() {
    let (mut first, mut second) = (Night::new(), Night::new());
    first.meets(&[NARROW]);
    second.meets(&[PLAIN]);
    let folders = [first.recorded().into(), second.recorded().into()];
    let report = Report::of_folders(&folders, Path::new("merged"), &[]).unwrap();
    let [found] = report.findings()[..] else { panic!("not one finding") };
    assert_eq!(found.entry.count, 2);
    assert!(found.entry.variants[0].exhibit.statements.contains("SKIP"));
    assert!(report.html().unwrap().contains("SKIP"));
}

#[test]
fn a_statement_that_the_evaluator_refuses_is_not_reduced_to_nonsense() {
    let script = "CREATE ()-[:T]->()
        MATCH (a)<-[r]-() FOREACH (x IN [(a)<-[r]-()-[r]->() | r.d] | DETACH DELETE a)";
    let title = Night::new().meets(&[script]).remove(0).title;
    assert!(title.contains("]-"), "{title}");
}

#[test]
fn a_null_that_is_left_out_is_one_finding_in_any_container() {
    let list = "CREATE ()\nMATCH (a) RETURN [a.p]";
    let findings = Night::new().meets(&[list, "CREATE ()\nMATCH (a) RETURN a {.p}"]);
    assert_eq!(findings.len(), 1);
}

#[test]
#[ignore = "needs FalkorDB"]
fn errors_with_one_message_and_no_common_cause_are_apart() {
    let union = "CALL { RETURN 1 AS a UNION ALL RETURN true AS a } MATCH () WHERE a RETURN 1";
    let merge = "CALL { RETURN 1 AS a UNION ALL RETURN [1] AS a } MERGE ({p: a})";
    let hops = "MATCH (a:A)-[*2]->(b) WHERE b = a RETURN 1";
    let findings = Night::on("falkordb@4.22.1").meets(&[hops, union, merge]);
    assert!(findings.iter().all(|it| it.title.contains("Unable to resolve filtered alias")));
    assert_eq!(Vec::from_iter(findings.iter().map(|it| it.count)), [2, 1]);
}

#[test]
#[ignore = "needs FalkorDB"]
fn a_nan_that_is_worked_out_is_a_variant_of_one_that_is_stored() {
    let stored = "CREATE ({p: 1}), ({p: 0.0 / 0.0})\nMATCH (a) RETURN a.p AS c0 ORDER BY c0 DESC";
    let computed = "CREATE ({p: 0}), ({p: 1})\nMATCH (a) RETURN 1.0 % a.p AS c0 ORDER BY c0";
    assert_eq!(Night::on("falkordb@4.22.1").meets(&[stored, computed]).len(), 1);
}

#[test]
#[ignore = "needs FalkorDB"]
fn crashes_under_one_caller_and_errors_after_any_procedure_are_one_finding_each() {
    let merge = |value| format!("CREATE INDEX FOR (x:A) ON (x.p)\nMERGE (:A {{p: {value}}})");
    let call = |name| {
        format!(
            "MATCH a = () CALL algo.{name}({{}}) YIELD node WHERE all(d IN nodes(a) WHERE true) RETURN 1"
        )
    };
    for [first, second] in [
        ["reduce(a = 1, b IN [1] | 1)", "single(a IN [1] WHERE true)"].map(merge),
        ["WCC", "HarmonicCentrality"].map(call),
    ] {
        let findings = Night::on("falkordb@4.22.1").meets(&[&first, &second]);
        assert_eq!(Vec::from_iter(findings.iter().map(|it| it.count)), [2], "{first}");
    }
}
