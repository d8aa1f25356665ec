//! A run that is still there ten seconds after a signal exits without its summary, so a summary
//! shows that it ended in time.

use serde_json::{Value, json};

use super::{driver, record, wait_until, with_small_dialect};
use crate::support::{Folder, Running, assert_all_end, send};

/// Gives the summary.
fn ends_whole(folder: &Folder, run: Running, signal: &str) -> Value {
    let servers = run.descendants();
    send(signal, run.id());
    let summary = run.finish();
    assert_all_end(&servers);
    let record = record(folder, "logs");
    assert_eq!(
        [&record["Exit"], &record["Total"]["Checks"]],
        [&summary["Exit"], &summary["Checks"]]
    );
    summary
}

#[test]
fn a_signal_ends_a_run_whose_server_is_starting() {
    for signal in ["INT", "TERM"] {
        let folder = Folder::with("slow.sh", "touch started; sleep 600");
        let run = folder.spawn("--driver 'sh slow.sh' --server-wait 1h");
        wait_until(|| folder.path("started").exists());
        assert_eq!(ends_whole(&folder, run, signal)["Exit"], 3);
    }
}

#[test]
fn a_bounded_run_that_a_signal_cuts_short_does_not_pass() {
    for (signal, bound) in [("TERM", "--duration 1h"), ("INT", "--iterations 1000000")] {
        let folder = Folder::new();
        let mut run = folder.spawn(&format!("-db model -o partition --seed 1 -v {bound}"));
        (0..200).for_each(|_| drop(run.next("statement")));
        send(signal, run.id());
        let summary = run.finish();
        assert_eq!(summary["Exit"], 3);
        assert_eq!(
            summary["Gaps"],
            json!(["a signal stopped the run before its end; --resume goes on with it"])
        );
    }
}

#[test]
fn a_signal_ends_a_run_whose_server_hangs() {
    for signal in ["INT", "TERM"] {
        let folder = Folder::new();
        let mut run = folder.spawn("-db grafeo --seed 1 --timeout 1h -v");
        run.next("statement");
        run.signal_server("STOP", "gdbfuzz");
        ends_whole(&folder, run, signal);
    }
}

#[test]
fn a_signal_ends_a_run_in_mid_reduction_and_the_failure_is_a_finding() {
    for signal in ["INT", "TERM"] {
        let folder = with_small_dialect("opencypher-9");
        // A write fails. The reset before it is run again never ends.
        let stall = r#"
            [[ $line == *CREATE* ]] && failed=1 && echo "{\"id\": $id, \"error\": {\"message\": \"no\"}}" && continue
            [[ $failed && $line == *'"reset"'* ]] && touch reducing && sleep 600"#;
        folder.write("driver.sh", driver(stall));
        let run = folder
            .spawn("--driver 'bash driver.sh' --dialect small.toml --seed 1 --timeout 1h -o model");
        wait_until(|| folder.path("reducing").exists());
        let summary = ends_whole(&folder, run, signal);
        assert_eq!(summary["Exit"], 1);
        assert!(
            folder.path(summary["List"][0]["Folder"].as_str().unwrap()).join("case.test").exists()
        );
    }
}

#[test]
fn a_server_that_will_not_end_is_not_waited_for() {
    let folder = with_small_dialect("opencypher-9");
    let farewell = "touch ending; sleep 600";
    folder.write("driver.sh", format!("trap '' TERM; {}; {farewell}", driver("")));
    let run =
        folder.spawn("--driver 'bash driver.sh' --dialect small.toml --seed 1 --iterations 1 --no-reduce -o model");
    wait_until(|| folder.path("ending").exists());
    assert_eq!(ends_whole(&folder, run, "TERM")["Iterations"], 1);
    assert_eq!(record(&folder, "logs")["CutShort"], false, "its one iteration was done");
}
