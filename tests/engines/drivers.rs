//! `--driver`: programs that break the protocol, and the tutorial's example.

use std::fs;
use std::path::Path;
use std::process::Command;

use gdbfuzz_connectors::read_dialect_file;
use gdbfuzz_cypher::Feature;

use crate::{file_names, gdbfuzz, outcome, summary};

/// Keeps to the protocol, but runs `misdeed` in place of answering a statement that holds `fatal`.
fn driver_that(misdeed: &str) -> String {
    format!(
        r#"while read -r line; do
            id=${{line#*\"id\":}}; id=${{id%%,*}}
            case $line in
                *'"hello"'*) echo "{{\"id\": $id, \"protocol\": 1, \"engine\": \"Shell\"}}";;
                *fatal*) {misdeed};;
                *) echo "{{\"id\": $id, \"columns\": [], \"rows\": []}}";;
            esac
        done"#
    )
}

fn replay(folder: &Path, driver: &str, more: &[&str]) -> (Option<i32>, String) {
    fs::write(folder.join("case.cypher"), "RETURN 'fatal';\nRETURN 'next';\n").unwrap();
    let result =
        outcome(gdbfuzz(folder, &["--replay", "case.cypher", "--driver", driver]).args(more));
    assert_eq!(file_names(&folder.join("tmp")), [""; 0]);
    result
}

#[test]
fn a_driver_that_does_not_start_ends_the_run_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    for (driver, cause) in [
        ("./absent", "not found"),
        ("echo no licence >&2; exit 4", "exited with status 4\nno licence"),
        ("echo Welcome; sleep 600", r#"began: "Welcome""#),
        ("yes", "other than JSON"),
        ("cat", "malformed hello"),
        (r#"echo '{"id": 1, "protocol": 2, "engine": "e"}'; cat"#, r#""protocol": 1"#),
        (r#"echo '{"id": 1, "error": {"message": "wrong key"}}'; cat"#, "wrong key"),
        ("exec >&-; sleep 600", "closed its standard output"),
        (&driver_that("echo oops").replace("*fatal*", "*statement*"), "its first statement"),
    ] {
        let (status, output) = replay(folder.path(), driver, &[]);
        assert!(status == Some(3) && output.contains(cause), "{driver}: {status:?} {output}");
    }
    let (status, output) = replay(folder.path(), "sleep 600", &["--server-wait", "100ms"]);
    assert!(status == Some(3) && output.contains("hello: no answer"), "{output}");
}

#[test]
fn a_driver_that_breaks_down_is_reported_with_the_statement() {
    let folder = tempfile::tempdir().unwrap();
    let answer = r#"echo "{\"id\": $id, \"columns\": [], \"rows\": []}""#;
    let twice = format!("{answer}; {answer}");
    let report = |misdeed, more: &[&str]| {
        let (status, output) = replay(folder.path(), &driver_that(misdeed), more);
        assert!(status == Some(1) && output.contains("RETURN '"), "{misdeed}: {status:?} {output}");
        assert!(!output.contains('\x1b') && output.len() < 100_000);
        output
    };
    for (misdeed, cause) in [
        (r"printf '\033[2Jrubbish\377\n'", "rubbish"),
        (&twice, "the `id` of another request"),
        ("echo out of luck >&2; kill -s SEGV $$", "killed by SIGSEGV"),
        ("exit 0", "exited with status 0"),
        ("cat /dev/zero", "a line of more than 256 MiB"),
    ] {
        let output = report(misdeed, &[]);
        assert!(output.contains(cause), "{misdeed}: {output}");
    }
    for misdeed in ["sleep 600", "printf '{'; sleep 600", "yes >&2"] {
        let output = report(misdeed, &["--timeout", "200ms"]);
        assert!(output.to_lowercase().contains("hang"), "{misdeed}: {output}");
    }
}

#[test]
fn a_case_file_neither_holds_nor_runs_a_drivers_command() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &[&str]| outcome(&mut gdbfuzz(folder.path(), arguments));
    let (_, case) = run(&["generate", "--seed", "1", "--driver", "touch ran"]);
    assert!(case.contains("-ENGINE driver@external\n") && !case.contains("touch"), "{case}");
    for engine in ["driver@external", "driver", "driver@touch ran", "kuzu --driver 'touch ran'"] {
        fs::write(folder.path().join("case.test"), case.replace("driver@external", engine))
            .unwrap();
        let (status, output) = run(&["--replay", "case.test"]);
        assert_eq!(status, Some(2), "{engine}: {output}");
    }
    assert!(!folder.path().join("ran").exists());
}

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/graphdblite");

#[test]
fn the_tutorial_shows_its_example_whole_in_under_sixty_lines() {
    let read = |name| fs::read_to_string(Path::new(EXAMPLE).join(name)).unwrap();
    let files = ["driver.py", "dialect.toml"].map(read);
    assert!(files.iter().all(|text| include_str!("../../docs/new-engine.md").contains(text)));
    assert!(files.concat().lines().count() < 60);
}

#[test]
#[ignore = "needs Python and pip"]
fn the_tutorials_example_fuzzes_a_real_engine() {
    let folder = tempfile::tempdir().unwrap();
    let packages = folder.path().join("packages");
    let mut pip = Command::new("python3");
    pip.args(["-m", "pip", "install", "--only-binary=:all:", "graphdblite==0.1.2", "--target"]);
    crate::succeed(pip.arg(&packages));
    let run = |filter: &str, arguments: &[&str]| {
        let mut command = gdbfuzz(folder.path(), arguments);
        command.args(["--driver", &format!(r#"{filter} python3 "$EXAMPLE/driver.py""#)]);
        outcome(command.env("EXAMPLE", EXAMPLE).env("PYTHONPATH", &packages))
    };
    let dialect = format!("--dialect={EXAMPLE}/dialect.toml");
    let (status, output) =
        run("", &[&dialect, "--seed=1", "--iterations=2", "--no-reduce", "--json"]);
    assert!(matches!(status, Some(0 | 1)) && !output.contains("the driver sent"), "{output}");
    let count = |key| summary(&output)[key].as_u64().unwrap();
    assert!(count("Informative") > 100 && count("Rejected") * 4 < count("Shapes"), "{output}");

    // A probe keeps a feature that the engine dies of, and drops one that it refuses.
    let (status, draft) = run("sed -u '/XOR/Q' |", &["probe"]);
    assert!(status == Some(0) && draft.contains("XOR false AS c  gives  a crash"), "{draft}");
    fs::write(folder.path().join("draft.toml"), &draft).unwrap();
    let read = read_dialect_file(&folder.path().join("draft.toml")).unwrap().cypher().unwrap();
    assert!(read.has(Feature::Xor) && !read.functions.contains("sin"), "{draft}");

    let driver = format!("{EXAMPLE}/driver.py");
    crate::learning::only_what_is_always_refused_is_switched_off(&packages, &driver);
}
