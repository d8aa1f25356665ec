use std::process::Command;

use super::{driver, record, with_small_dialect};
use crate::support::{Folder, Run, assert_all_end, number, send};

/// The restarts while a driver goes through a case of the statements and then another.
fn restarts(body: &str, statements: &[&str]) -> u64 {
    let folder = Folder::with("driver.sh", driver(body));
    let steps: String = statements.iter().map(|it| format!("-STATEMENT {it}\n---- 0\n")).collect();
    folder.write(
        "cases.test",
        format!("-FORMAT gdbfuzz 1\n--\n-CASE a\n{steps}-CASE b\n-STATEMENT next\n---- 0\n"),
    );
    let run =
        folder.run("--replay cases.test --driver 'bash driver.sh' --memory-cap 256MiB --json");
    number(&run.exits(0).summary()["Restarts"])
}

#[test]
fn a_server_that_leaks_is_replaced_between_cases() {
    let leaking = |leak: &str| {
        restarts(&format!("[[ $line == *leak* ]] && {{ {leak}; sleep 0.3; }}"), &["leak"])
    };
    let memory = |size| format!("exec 9< <(dd if=/dev/zero bs={size} count=1); head -c1 <&9 >&2");
    let descriptors =
        |count| format!("ulimit -n 600; for _ in {{1..{count}}}; do exec {{fd}}</dev/null; done");
    assert_eq!([leaking(&memory("150M")), leaking(&memory("20M"))], [1, 0]);
    assert_eq!([leaking(&descriptors(400)), leaking(&descriptors(40))], [1, 0]);
}

#[test]
fn a_server_that_slows_down_is_replaced_between_cases() {
    let statements = [["quick"; 200], ["slow"; 200]].concat();
    assert_eq!(restarts("[[ $line == *slow* ]] && read -rt 0.025", &statements), 1);
}

#[test]
fn a_server_that_comes_back_late_is_waited_for_and_one_that_does_not_is_status_3() {
    // It is killed in its first life, and does not start in the next few.
    let run = |failed_starts: u32| {
        let folder = with_small_dialect("opencypher-9");
        let start = format!(
            "echo >>starts; life=$(wc -l <starts)
            ((life > 1 && life <= {failed_starts} + 1)) && echo the store is locked >&2 && exit 4"
        );
        let body = "((life == 1 && id > 4)) && kill -KILL $$";
        folder.write("driver.sh", format!("{start}\n{}", driver(body)));
        let flags =
            "--dialect small.toml --seed 1 --iterations 1 -o model --no-reduce --timeout 1s --json";
        let summary = folder.run(&format!("--driver 'exec bash driver.sh' {flags}")).summary();
        assert_eq!(record(&folder, "logs")["Exit"], summary["Exit"]);
        (summary, folder.read("starts").len())
    };
    let (summary, starts) = run(3);
    // A finding is verified on one more server.
    assert!(summary["Error"].is_null() && starts >= 5, "{starts}: {summary}");
    assert!(summary["List"].as_array().unwrap().iter().all(|finding| finding["Rank"] != "crash"));
    let (summary, starts) = run(100);
    assert_eq!((number(&summary["Exit"]), starts), (3, 7));
    assert!(summary["Error"].as_str().unwrap().contains("the store is locked"), "{summary}");
}

#[test]
fn a_server_that_never_starts_is_status_3_with_its_log() {
    let folder = Folder::with("start", "echo no licence for $1; exit 4");
    folder.run("-db neo4j --launch 'sh start {port}'").exits(3).says("no licence");
    assert!(record(&folder, "logs")["Error"].as_str().unwrap().contains("no licence"));
}

#[test]
fn a_server_that_is_killed_or_frozen_from_outside_is_no_finding() {
    for signal in ["KILL", "TERM", "STOP"] {
        let folder = with_small_dialect("grafeo-0.5.44");
        let flags = "--dialect small.toml --without variable-length --seed 1 --no-reduce -v";
        let mut run = folder.spawn(&format!("-db grafeo {flags}"));
        run.next("statement");
        let server = run.signal_server(signal, "gdbfuzz");
        // More than a pipe holds.
        (0..1000).for_each(|_| drop(run.next("statement")));
        assert_all_end(&[server]);
        send("INT", run.id());
        let summary = run.finish();
        let ranks = summary["List"].as_array().unwrap().iter().map(|finding| &finding["Rank"]);
        assert!(ranks.into_iter().all(|rank| rank != "crash" && rank != "hang"), "{summary}");
    }
}

#[test]
fn trouble_on_the_host_is_waited_for_and_is_no_finding_on_any_engine() {
    // The driver fails its first so many statements.
    let run = |message: &str, failures: u32| {
        let folder = Folder::new();
        let error = format!(r#"echo '{{"id":'$id',"error":{{"message":"{message}"}}}}'"#);
        let body =
            format!("[[ $line == *RETURN* ]] && ((n++ < {failures})) && {error} && continue");
        folder.write("driver.sh", driver(&body));
        folder.write("q.cypher", "RETURN 2 AS c");
        let run = folder.run("--replay q.cypher --driver 'bash driver.sh' --timeout 150ms");
        run.exit
    };
    for message in ["open: Read-only file system", "mmap: Cannot allocate memory"] {
        assert_eq!([run(message, 3), run(message, 1000)], [0, 3], "{message}");
    }
    assert_eq!(run("the page is torn", 1000), 1);
}

#[test]
fn the_printed_command_runs_the_failure_again() {
    let folder = with_small_dialect("opencypher-9");
    folder.write("my driver.sh", driver("[[ $line == *CREATE* ]] && exit 1"));
    let flags = "--dialect small.toml --engine-option a=b --seed 1 --iterations 1 --no-reduce";
    let run =
        folder.run(&format!(r#"--driver "bash 'my driver.sh'" --output-dir 'my $out' {flags}"#));
    let printed = run.exits(1).says("--dialect small.toml").stdout;
    let command = printed.lines().next_back().unwrap().strip_prefix("  gdbfuzz ").unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!(r#""$0" {command}"#), env!("CARGO_BIN_EXE_gdbfuzz")]);
    shell.env("GDBFUZZ_DRIVER", "bash 'my driver.sh'").current_dir(folder.path(""));
    Run::of(&mut shell).exits(1).says("dialect small");
}
