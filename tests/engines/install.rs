//! Installing into the cache folder.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use crate::{file_names, gdbfuzz, outcome};

/// The binary with an empty cache of its own.
fn without_cache(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = gdbfuzz(folder, arguments);
    command.env("GDBFUZZ_CACHE_DIR", folder.join("cache"));
    command
}

fn write_program(path: &Path, script: &str) {
    // Written by another process, or a fork in a parallel test could hold it open as it is run.
    let write = ["-c", r#"printf '#!/bin/sh\n%s\n' "$1" > "$0""#];
    crate::succeed(Command::new("/bin/sh").args(write).arg(path).arg(script));
    std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
}

#[test]
fn a_missing_prerequisite_is_named_with_the_way_round_it() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &[&str]| {
        let (status, output) =
            outcome(without_cache(folder.path(), arguments).env("PATH", folder.path()));
        assert!(status == Some(3) && output.contains("--url"), "{status:?}: {output}");
        output
    };
    assert!(run(&["install", "falkordb"]).contains("pip"));
    assert!(run(&["install", "neo4j"]).contains("Maven"));
    assert!(run(&["-db", "falkordb"]).contains("redis-server 7.2"));
    write_program(&folder.path().join("redis-server"), "echo Redis server v=7.0.15 sha=0");
    assert!(run(&["-db", "falkordb"]).contains("is 7.0.15"));
}

#[test]
fn a_failed_download_shows_why_and_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    write_program(&folder.path().join("pip"), "echo no route to the index; exit 1");
    let mut install = without_cache(folder.path(), &["install", "falkordb@4.22.1"]);
    let (status, output) = outcome(install.env("PATH", folder.path()));
    assert!(status == Some(3) && output.contains("no route to the index"), "{output}");
    assert_eq!(file_names(&folder.path().join("cache")), ["falkordb-4.22.1.lock"]);
}

#[test]
#[ignore = "needs pip"]
fn two_installs_at_once_both_succeed() {
    let folder = tempfile::tempdir().unwrap();
    let install = || outcome(&mut without_cache(folder.path(), &["install", "falkordb@4.16.2"]));
    let outcomes = std::thread::scope(|threads| {
        [threads.spawn(install), threads.spawn(install)].map(|thread| thread.join().unwrap())
    });
    assert!(outcomes.iter().all(|(status, _)| *status == Some(0)), "{outcomes:?}");
    let cache = file_names(&folder.path().join("cache"));
    assert_eq!(cache, ["falkordb-4.16.2", "falkordb-4.16.2.lock"]);
}
