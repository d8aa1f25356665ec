use std::fs;
use std::process::Command;

use super::{driver, record, with_small_dialect};
use crate::support::{Folder, Run};

const GRAFEO: &str = "-db grafeo --dialect small.toml -o model --without variable-length --seed 1";

/// Runs a script, in which `$0` is gdbfuzz.
fn script(folder: &Folder, shell: &str, text: &str) -> Run {
    let mut words = shell.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words).args(["-c", text, env!("CARGO_BIN_EXE_gdbfuzz")]);
    Run::of(command.current_dir(folder.path("")))
}

#[test]
fn a_finding_that_cannot_be_written_is_printed_whole_and_written_on_resuming() {
    let folder = with_small_dialect("grafeo-0.5.44");
    folder.write("logs/findings", "in the way");
    let run = folder.run(&format!("{GRAFEO} --iterations 6 --json")).exits(3).says("cannot write");
    let finding = &run.events("finding")[0];
    folder.write("printed.test", finding["Case"].as_str().unwrap());
    folder.run("--replay printed.test").exits(1);
    fs::remove_file(folder.path("logs/findings")).unwrap();
    folder.run(&format!("{GRAFEO} --resume")).exits(1);
    let case = format!("logs/findings/{}/case.test", finding["Id"].as_str().unwrap());
    assert_eq!(folder.read(&case), folder.read("printed.test"));
}

#[test]
#[ignore = "needs unshare, and the right to mount a tmpfs with it"]
fn a_full_disk_is_status_3_and_loses_no_finding() {
    let folder = with_small_dialect("grafeo-0.5.44");
    let text = format!(
        r#"mkdir logs && mount -t tmpfs -o size=1m tmpfs logs || exit 9
        "$0" {GRAFEO} --json; status=$?; cp -r logs kept; exit $status"#
    );
    let run = script(&folder, "unshare -Urm sh", &text).exits(3).says("No space left on device");
    let findings = run.events("finding");
    assert!(!findings.is_empty());
    assert_eq!(run.summary()["Findings"], findings.len());
    for finding in findings {
        let case = format!("kept/findings/{}/case.test", finding["Id"].as_str().unwrap());
        let text = finding["Case"].as_str().map_or_else(|| folder.read(&case), String::from);
        assert!(text.contains(finding["Query"].as_str().unwrap()));
    }
    assert!(script(&folder, "sh", "find kept -name '.gdbfuzz-draft-*'").stdout.is_empty());
}

#[test]
fn a_limit_on_file_size_or_a_full_standard_output_is_status_3() {
    let folder = Folder::new();
    let flags = "-db model --seed 1 --iterations 1";
    let limited = format!(r#"ulimit -f 100; exec "$0" {flags}"#);
    script(&folder, "sh", &limited).exits(3).says("cannot write").says("File too large");
    assert_eq!(folder.list("logs/iterations", ""), [""; 0]);
    script(&folder, "sh", &format!(r#""$0" {flags} >/dev/full"#))
        .exits(3)
        .says("standard output: No space");
    assert_eq!(record(&folder, "logs")["Exit"], 3);
}

#[test]
fn a_server_whose_disk_is_full_is_no_finding() {
    let folder =
        Folder::with("driver.sh", driver("((id > 3)) && ! echo data >/dev/full && exit 1"));
    let run = folder.run("--driver 'bash driver.sh' --seed 1 --json").exits(3);
    assert_eq!(run.says("the engine's disk is full").summary()["Findings"], 0);
}

#[test]
fn the_budget_covers_the_whole_output_folder() {
    let folder = with_small_dialect("opencypher-9");
    let budget = 1_000_000;
    folder.write("logs/findings/old/original.test", vec![b'#'; budget * 3 / 4]);
    folder
        .run(&format!(
            "-db model --dialect small.toml -o norec --seed 1 --iterations 40 --log-budget {budget}"
        ))
        .exits(0);
    let size: usize = script(&folder, "sh", "du -sb logs | cut -f1").stdout.trim().parse().unwrap();
    assert!(size <= budget && folder.path("logs/findings/old/original.test").exists(), "{size}");
    assert!((1..40).contains(&folder.list("logs/iterations", ".test").len()));
}
