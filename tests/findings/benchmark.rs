//! Reduces the committed corpus of failures on the real engines.

use std::fs;
use std::path::Path;
use std::time::Instant;

use gdbfuzz_case::CaseFile;
use gdbfuzz_connectors::{Settings, Target};
use gdbfuzz_cypher::Cypher;
use gdbfuzz_language::Dialects;
use gdbfuzz_planner::Tester;
use gdbfuzz_replay::{DEFAULT_STEPS, Ending, Executor, Reducer};
use itertools::Itertools;

use crate::failures;

/// Times each reduction from the failure to its minimal case. That no single step removes more is
/// not taken on trust: the result is reduced again, and must stay as it is.
fn measure(folder: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/findings/corpus").join(folder);
    let paths =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).sorted().collect_vec();
    let files: Vec<CaseFile> =
        paths.iter().map(|path| fs::read_to_string(path).unwrap().parse().unwrap()).collect();
    let settings =
        Settings { executable: Some(env!("CARGO_BIN_EXE_gdbfuzz").into()), ..Settings::default() };
    let target = Target::parse(files[0].header.engine.as_ref().unwrap(), settings).unwrap();
    let engine = &mut Executor::start(&target, None, Default::default()).unwrap().unwrap();
    let language = Tester::<Cypher>::new(Dialects {
        main: engine.server().dialect().cypher().unwrap(),
        against: None,
    });
    let (mut times, mut minimal) = (Vec::new(), 0);
    for (path, file) in paths.iter().zip(&files) {
        let suspect =
            failures(engine, &file.cases[0]).pop().unwrap_or_else(|| panic!("{path:?} passes"));
        let mut reducer = Reducer::new(engine, &language, DEFAULT_STEPS);
        let start = Instant::now();
        let confirmed = reducer.confirm(&suspect);
        let reduced = reducer.reduce(&confirmed);
        let time = start.elapsed();
        let again = reducer.confirm(&reduced.evidence.clone().into());
        let stays = reducer.reduce(&again).evidence.case("") == reduced.evidence.case("");
        minimal += usize::from(reduced.ending == Ending::Minimal && stays);
        println!(
            "{time:8.2?} {:4} steps, stays: {stays:5} {:?}",
            reduced.steps,
            path.file_name().unwrap()
        );
        times.push(time);
    }
    times.sort();
    let median = times[times.len() / 2];
    println!(
        "{target}: {minimal} of {} minimal, median {median:.2?}, longest {:.2?}",
        times.len(),
        times[times.len() - 1]
    );
    assert!(minimal * 10 >= times.len() * 9);
}

#[test]
#[ignore = "a benchmark"]
fn grafeo() {
    measure("grafeo");
}

#[test]
#[ignore = "a benchmark, and needs FalkorDB"]
fn falkordb() {
    measure("falkordb");
}

#[test]
#[ignore = "a benchmark, and needs Neo4j"]
fn neo4j() {
    measure("neo4j");
}
