//! Reduction, grouping and the gate, on engines with planted faults and on real ones.

mod benchmark;
mod commands;
mod grouping;
mod histories;
mod known;
mod ledger;
mod moody;
#[path = "../tester/planted/mod.rs"]
mod planted;
mod reduction;
mod switches;
mod truth;
mod variants;

use std::path::Path;
use std::sync::{Arc, Mutex};

use gdbfuzz_campaign::triage::Triage;
use gdbfuzz_case::{Case, Header, Input, PlainLanguage, Step};
use gdbfuzz_cypher::{Cypher, Dialect, Features};
use gdbfuzz_findings::known::Issue;
use gdbfuzz_findings::{Finding, Findings, Settings};
use gdbfuzz_language::Dialects;
use gdbfuzz_oracles::ORACLES;
use gdbfuzz_planner::{Plan, Tester};
use gdbfuzz_replay::{DEFAULT_STEPS, Executor, Reducer, Standing, Suspect};

/// Few graphs for each query, as these tests want many different failures.
fn dialects() -> Dialects<Cypher> {
    let mut dialect = Dialect::standard();
    (dialect.iteration.graphs, dialect.iteration.bindings) = (2, 1);
    Dialects { main: Arc::new(dialect), against: None }
}

fn plan(seed: u64, focus: Features) -> Plan<Cypher> {
    let oracles = ORACLES.iter().filter(|oracle| oracle.fits(&dialects())).collect();
    Plan {
        dialects: dialects(),
        oracles,
        focus,
        without: Features::new(),
        preset: None,
        corpus: Default::default(),
        seed,
    }
}

fn engine_with(names: &[&str]) -> Executor {
    planted::executor(&Vec::from_iter(names.iter().map(|name| planted::fault(name))))
}

fn findings_in(folder: &Path) -> Findings {
    Findings::new(Arc::new(Tester::new(dialects())), settings_in(folder))
}

fn settings_in(folder: &Path) -> Settings {
    Settings {
        folder: folder.into(),
        header: Header { engine: Some("model".into()), ..Header::default() },
        build: "planted".into(),
        baseline: None,
        reduction_steps: Some(DEFAULT_STEPS),
        reduction_time: None,
        skips: true,
    }
}

/// Makes a run hide the issues, and gives how each fares.
fn accept(findings: &Findings, engine: &mut Executor, issues: &[Issue]) -> Vec<Standing> {
    let accept = |issue: &Issue| {
        let replayed = issue.replay(engine, findings.language()).unwrap();
        replayed.finding.into_iter().for_each(|finding| findings.add_known(finding));
        replayed.standing
    };
    issues.iter().map(accept).collect()
}

/// The issues that accepting all the findings in a folder makes.
fn accepted(findings: &Path, known: &Path) -> Vec<Issue> {
    gdbfuzz_findings::known::add(findings, known, &Default::default()).unwrap();
    gdbfuzz_findings::known::read(known).unwrap()
}

fn failures(engine: &mut Executor, case: &Case) -> Vec<Suspect> {
    Suspect::all_in(case.clone(), engine.run(case).unwrap())
}

fn plain(statements: &str) -> Case {
    let file = Input::parse(statements).unwrap().into_case_file(PlainLanguage::CYPHER);
    file.unwrap().cases.remove(0)
}

/// The failure in plain statements.
fn failure_in(engine: &mut Executor, statements: &str) -> Suspect {
    let language = Tester::new(dialects());
    Reducer::new(engine, &language, 0)
        .last_failure(&plain(statements))
        .0
        .expect("the statements fail")
}

/// Examines all the failures that wait, and gives the findings that were met on the way.
fn finish(triage: &mut Triage, engine: &mut Executor) -> Vec<Finding> {
    let next = || triage.next_finding(engine, &mut |_, _| {}).unwrap();
    let mut met = Vec::from_iter(std::iter::from_fn(next));
    met.extend(triage.abandon());
    met.into_iter().map(|it| it.finding).collect()
}

/// Takes failures all the way to findings.
fn triage(
    findings: &Findings,
    engine: &mut Executor,
    baseline: Option<Executor>,
    suspects: Vec<Suspect>,
) -> Vec<Finding> {
    let ledger = Mutex::default();
    let mut triage = Triage::new(findings, &ledger, baseline);
    for suspect in suspects {
        triage.enter(&Header::default(), suspect);
        finish(&mut triage, engine);
    }
    findings.finish()
}

/// The reduced case's setup and subject, one statement a line.
fn text_of(finding: &Finding) -> String {
    let evidence = &finding.reduced.evidence;
    let statements = evidence.setup.iter().flat_map(Step::subjects).chain(evidence.subjects());
    Vec::from_iter(statements.map(|statement| statement.text)).join("\n")
}
