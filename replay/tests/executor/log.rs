use std::fs;
use std::path::Path;

use gdbfuzz_replay::{IterationLog, Record};
use itertools::Itertools;
use tempfile::TempDir;

/// Room for three iterations with their records.
const BUDGET: u64 = 3500;

fn add(log: &mut IterationLog, number: u64, has_failed: bool) {
    let entry = log.begin("e", 1, number, &"x".repeat(1000)).unwrap();
    assert!(log.case_path(&entry).exists());
    log.finish(entry, &Record::default(), has_failed).unwrap();
}

fn kept(output: &Path) -> Vec<u64> {
    let files = fs::read_dir(output.join("iterations")).unwrap();
    let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    names.map(|name| name["e-seed1-".len()..][..6].parse().unwrap()).sorted().dedup().collect()
}

#[test]
fn passing_iterations_are_pruned_first_across_runs() {
    let output = TempDir::new().unwrap();
    let mut log = IterationLog::open(output.path(), BUDGET).unwrap();
    (1..=5).for_each(|number| add(&mut log, number, number == 1));
    assert_eq!(kept(output.path()), [1, 4, 5]);
    let mut log = IterationLog::open(output.path(), BUDGET).unwrap();
    add(&mut log, 5, false);
    assert_eq!(kept(output.path()), [1, 4, 5]);
    (6..=7).for_each(|number| add(&mut log, number, true));
    assert_eq!(kept(output.path()), [1, 6, 7]);
    add(&mut log, 8, true);
    assert_eq!(kept(output.path()), [6, 7, 8]);
}

#[test]
fn only_a_replay_file_that_the_log_wrote_is_replaced() {
    let output = TempDir::new().unwrap();
    let path = IterationLog::replay_path(output.path());
    let mut log = IterationLog::open(output.path(), BUDGET).unwrap();
    let mut offer = |text| log.offer_for_replay(text).unwrap().is_some();
    fs::write(&path, "").unwrap();
    assert!(!offer("first"));
    fs::remove_file(&path).unwrap();
    assert!(offer("first") && offer("second"));
    fs::write(&path, "first").unwrap();
    assert!(!offer("third"));
    assert_eq!(fs::read_to_string(&path).unwrap(), "first");

    fs::remove_file(&path).unwrap();
    std::os::unix::fs::symlink("elsewhere", &path).unwrap();
    assert!(!offer("third"));
}
