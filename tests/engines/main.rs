//! The connectors, on real engines.

mod age;
mod confinement;
mod conformance;
mod departures;
mod dialect_files;
mod drivers;
mod gremlin;
mod install;
mod kuzu;
mod learning;
mod lifecycle;
mod memory;
mod own_build;
mod own_server;
mod releases;
mod secrets;
mod stores;
mod targets;

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use gdbfuzz_case::Failure;
use gdbfuzz_connectors::{Connection, Settings, Target};
use gdbfuzz_graph::{Parameters, Table};
use itertools::Itertools;

const GDBFUZZ: &str = env!("CARGO_BIN_EXE_gdbfuzz");
/// Long enough for a loaded machine. No test relies on reaching it.
const PATIENCE: Duration = Duration::from_secs(180);

fn settings() -> Settings {
    Settings { executable: Some(GDBFUZZ.into()), ..Settings::default() }
}

fn target(text: &str) -> Target {
    Target::parse(text, settings()).unwrap()
}

async fn installed(text: &str) -> PathBuf {
    target(text).install().await.unwrap().unwrap()
}

async fn send(connection: &mut dyn Connection, text: &str) -> Result<Table, Failure> {
    connection.execute(text, &Parameters::new(), true, PATIENCE).await
}

/// The rows in the notation of case files, sorted, with `;` between them.
async fn rows(connection: &mut dyn Connection, text: &str) -> String {
    let table = send(connection, text).await.unwrap_or_else(|error| panic!("{text}: {error:?}"));
    table.rows.iter().map(|row| row.iter().join(", ")).sorted().join("; ")
}

/// The binary, with its output and its temporary stores in `folder`.
fn gdbfuzz(folder: &Path, arguments: &[&str]) -> Command {
    let temporary = folder.join("tmp");
    std::fs::create_dir_all(&temporary).unwrap();
    let mut command = Command::new(GDBFUZZ);
    command.args(arguments).current_dir(folder).env("TMPDIR", temporary).stdin(Stdio::null());
    command
}

/// The exit status, and all that it printed.
fn outcome(command: &mut Command) -> (Option<i32>, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    (status.code(), String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned())
}

/// The last event of a run with `--json`.
fn summary(output: &str) -> serde_json::Value {
    let line = output.lines().rfind(|line| line.starts_with(r#"{"Action":"summary""#));
    serde_json::from_str(line.unwrap_or_else(|| panic!("no summary in {output}"))).unwrap()
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("needs {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

fn file_names(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).sorted().collect()
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.is_file().then(|| path.into())),
    }
}

fn assert_nowhere(folder: &Path, text: &str) {
    for file in files_under(folder) {
        let held = String::from_utf8_lossy(&std::fs::read(&file).unwrap()).into_owned();
        assert!(!held.contains(text), "{}: {held}", file.display());
    }
}

fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// A process that a test started. It is killed even if the test fails.
struct Started(Child);

impl Started {
    fn new(command: &mut Command) -> Started {
        let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        Started(child.unwrap_or_else(|error| panic!("needs {command:?}: {error}")))
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
