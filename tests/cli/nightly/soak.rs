//! Samples the memory, descriptors and disk that a long run takes.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::support::{Folder, Running, number, send};

const BUDGET: u64 = 32 << 20;
const MOST_MEMORY: u64 = 200_000_000;
/// The mean time between kills of the server.
const SECONDS_PER_KILL: u64 = 120;

struct Sample {
    seconds: u64,
    memory: u64,
    /// Without the pages of the program, which the system may drop at any time.
    anonymous: u64,
    descriptors: u64,
    children: u64,
    disk: u64,
}

fn setting(name: &str, default: &str) -> String {
    std::env::var(format!("GDBFUZZ_BENCHMARK_{name}")).unwrap_or(default.into())
}

fn sample(run: &Running, folder: &Folder, seconds: u64) -> Option<Sample> {
    let du = Command::new("du").arg("-sB1").arg(folder.path("logs")).output().unwrap().stdout;
    Some(Sample {
        seconds,
        descriptors: fs::read_dir(format!("/proc/{}/fd", run.id())).ok()?.count() as u64,
        children: run.descendants().len() as u64,
        disk: String::from_utf8(du).unwrap().split('\t').next()?.parse().unwrap_or(0),
        memory: run.memory("VmRSS:")?,
        anonymous: run.memory("RssAnon:")?,
    })
}

#[test]
#[ignore = "a benchmark"]
fn benchmark_soak() {
    let (engine, victim) = (setting("DB", "falkordb@4.22.1"), setting("KILL", ""));
    let length: u64 = setting("SECONDS", "3600").parse().unwrap();
    let folder = Folder::new();
    let flags = format!("-db {engine} --duration {length} --log-budget {BUDGET} --json");
    let mut command = Command::new(setting("PROGRAM", env!("CARGO_BIN_EXE_gdbfuzz")));
    command.current_dir(folder.path("")).args(flags.split(' '));
    let mut run = Running::start(command.args(setting("FLAGS", "").split_whitespace()));
    run.next("plan");
    let events = run.read_on();

    let (began, mut samples, mut kills, mut peak) = (Instant::now(), Vec::new(), 0, 0);
    while let Some(now) = sample(&run, &folder, began.elapsed().as_secs()) {
        let Sample { seconds, memory: bytes, anonymous, descriptors, children, disk } = now;
        if samples.len() % 30 == 0 {
            println!(
                "{seconds} s: {bytes} ({anonymous}) bytes, {descriptors} open, {children} children, {disk} on disk"
            );
        }
        assert!(seconds < length + 600, "the run does not end");
        samples.push(now);
        peak = run.memory("VmHWM:").unwrap_or(peak);
        if !victim.is_empty()
            && RandomState::new().hash_one(seconds).is_multiple_of(SECONDS_PER_KILL)
            && let Some(server) = run.find_server(&victim)
        {
            send(["KILL", "TERM"][kills % 2], server);
            kills += 1;
        }
        sleep(Duration::from_secs(1));
    }

    let summary = events.join().unwrap().pop().unwrap();
    let counts =
        ["Exit", "Seconds", "Iterations", "Checks", "Failures", "Findings", "Restarts", "Gaps"];
    println!(
        "{}, {kills} kills",
        counts.iter().map(|key| format!("{key} {}", summary[key])).join(", ")
    );
    for finding in summary["List"].as_array().unwrap() {
        println!(
            "{} {} {}/{}",
            finding["Count"], finding["Title"], finding["RerunsFailed"], finding["Reruns"]
        );
    }
    // One sample would tell of the iteration in hand, and not of the run.
    let median_before = |end: u64, part: fn(&Sample) -> u64| {
        let window = samples.iter().filter(|it| (end - length / 30..end).contains(&it.seconds));
        let bytes = window.map(part).sorted().collect_vec();
        bytes[bytes.len() / 2]
    };
    let ends = |part| [length / 10, length].map(|end| median_before(end, part));
    let (resident, anonymous) = (ends(|it| it.memory), ends(|it| it.anonymous));
    let most = |part: fn(&Sample) -> u64| samples.iter().map(part).max().unwrap();
    let (descriptors, children, disk) =
        (most(|it| it.descriptors), most(|it| it.children), most(|it| it.disk));
    println!("at a tenth and at the end: {resident:?}, anonymous {anonymous:?}; {peak} at most");
    println!(
        "at most {descriptors} descriptors, {children} children, {disk} of {BUDGET} bytes on disk"
    );
    assert!(
        number(&summary["Exit"]) <= 1 && summary["Seconds"].as_f64() >= Some(length as f64),
        "{}",
        summary["Error"]
    );
    assert!(summary["Gaps"].as_array().unwrap().is_empty());
    let recurs = |finding: &serde_json::Value| number(&finding["RerunsFailed"]) > 0;
    assert!(victim.is_empty() || summary["List"].as_array().unwrap().iter().all(recurs));
    assert!(peak < MOST_MEMORY && disk <= BUDGET);
    assert!(resident[1] <= resident[0] + resident[0] / 10);
}
