use std::fs;
use std::io::{self, BufRead, BufReader};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

/// An empty working folder.
pub struct Folder(TempDir);

pub struct Run {
    pub exit: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A process that has not ended. It is killed if the test fails.
pub struct Running {
    child: Child,
    lines: Box<dyn Iterator<Item = io::Result<String>> + Send>,
}

impl Folder {
    pub fn new() -> Folder {
        Folder(TempDir::new().unwrap())
    }

    /// A folder that holds one file.
    pub fn with(name: &str, contents: impl AsRef<[u8]>) -> Folder {
        let folder = Folder::new();
        folder.write(name, contents);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in a folder that end so, sorted.
    pub fn list(&self, name: &str, ending: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(name)).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<String> = names.filter(|name| name.ends_with(ending)).collect();
        names.sort();
        names
    }

    /// `arguments` are parted as a shell would.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gdbfuzz"));
        command
            .current_dir(self.0.path())
            .args(shlex::split(arguments).unwrap())
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// With `--json`.
    pub fn spawn(&self, arguments: &str) -> Running {
        Running::start(self.command(arguments).arg("--json"))
    }

    /// Starts a server as a user would their own, and gives its URL.
    pub fn start_falkordb(&self) -> (Running, String) {
        let installed = self.run("install falkordb@4.22.1").exits(0).stdout;
        let module = installed.trim_end().split_once(" is installed in ").unwrap().1;
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut server = Command::new("redis-server");
        server.args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--loadmodule", module]);
        let mut server = Running::start(server.current_dir(self.path("")));
        server.await_line("Ready to accept connections");
        (server, format!("redis://127.0.0.1:{port}"))
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Run {
        let output = command.output().expect("the program starts");
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Run { exit: output.status.code().expect("an exit status"), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, exit: i32) -> Run {
        assert_eq!(self.exit, exit, "{}", self.ending());
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Run {
        let is_said = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(is_said, "{text:?} is not in:\n{}", self.ending());
        self
    }

    fn ending(&self) -> String {
        let start = self.stdout.floor_char_boundary(self.stdout.len().saturating_sub(6000));
        format!("{}\n{}", &self.stdout[start..], self.stderr)
    }

    /// Also tests that every line is an event.
    pub fn events(&self, action: &str) -> Vec<Value> {
        let events =
            self.stdout.lines().map(|line| serde_json::from_str::<Value>(line).expect(line));
        events.filter(|event| event["Action"].as_str().unwrap() == action).collect()
    }

    pub fn summary(&self) -> Value {
        let last = self.stdout.lines().next_back().unwrap_or_else(|| panic!("{}", self.stderr));
        let last: Value = serde_json::from_str(last).unwrap();
        assert_eq!(last["Action"], "summary");
        last
    }
}

impl Running {
    pub fn start(command: &mut Command) -> Running {
        let mut child = command.stdout(Stdio::piped()).spawn().expect("the program starts");
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Running { child, lines: Box::new(lines) }
    }

    pub fn await_line(&mut self, text: &str) {
        assert!(self.lines.any(|line| line.unwrap().contains(text)), "it never said {text:?}");
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Skips to the next event of this kind.
    pub fn next(&mut self, action: &str) -> Value {
        let events = self.lines.by_ref().map(|line| serde_json::from_str::<Value>(&line.unwrap()));
        let event = events.map(Result::unwrap).find(|event| event["Action"] == action);
        event.unwrap_or_else(|| panic!("the run ended without a {action} event"))
    }

    /// Reads the rest of the events as they come, so that the run never waits for its reader.
    pub fn read_on(&mut self) -> JoinHandle<Vec<Value>> {
        let lines = std::mem::replace(&mut self.lines, Box::new(std::iter::empty()));
        thread::spawn(|| lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect())
    }

    /// The summary, which must agree with the exit status.
    pub fn finish(mut self) -> Value {
        let summary = self.next("summary");
        assert_eq!(summary["Exit"], self.child.wait().unwrap().code().unwrap());
        summary
    }

    /// The summary, and every process that the run had at any of its events.
    pub fn follow(mut self) -> (Value, Vec<u32>) {
        let (mut last, mut processes) = (String::new(), Vec::new());
        while let Some(line) = self.lines.next() {
            last = line.unwrap();
            processes.extend(self.descendants());
        }
        (serde_json::from_str(&last).unwrap(), processes)
    }

    /// The bytes in one line of the process's status, such as `VmHWM:`. `None` once it has ended.
    pub fn memory(&self, kind: &str) -> Option<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id())).ok()?;
        let line = status.lines().find_map(|line| line.strip_prefix(kind))?;
        Some(line.split_whitespace().next()?.parse::<u64>().ok()? << 10)
    }

    /// Every process that the run has started, and those that they have.
    pub fn descendants(&self) -> Vec<u32> {
        let all = fs::read_dir("/proc").unwrap().flatten();
        let all: Vec<u32> =
            all.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        let mut family = vec![self.id()];
        let mut next = 0;
        while let Some(parent) = family.get(next).map(u32::to_string) {
            family.extend(all.iter().filter(|id| status(**id).is_some_and(|it| it[1] == parent)));
            next += 1;
        }
        family.split_off(1)
    }

    /// The engine's own process, by the start of its program's name. It may be restarting.
    pub fn server(&self, program: &str) -> u32 {
        eventually(|| self.find_server(program))
    }

    /// The run stands still meanwhile, since it replaces its server whenever it verifies a failure.
    pub fn signal_server(&self, signal: &str, program: &str) -> u32 {
        eventually(|| {
            send("STOP", self.id());
            let server = self.find_server(program).inspect(|server| send(signal, *server));
            send("CONT", self.id());
            server
        })
    }

    pub fn find_server(&self, program: &str) -> Option<u32> {
        let runs_it = |id: &u32| {
            let path = fs::read_link(format!("/proc/{id}/exe")).unwrap_or_default();
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(program))
        };
        self.descendants().into_iter().rfind(runs_it)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// The fields of a process's status after its name: its state, its parent, and so on.
pub fn status(id: u32) -> Option<Vec<String>> {
    let line = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    Some(line.rsplit_once(") ")?.1.split(' ').map(String::from).collect())
}

pub fn send(signal: &str, id: u32) {
    let status = Command::new("sh").arg("-c").arg(format!("kill -{signal} {id}")).status();
    assert!(status.unwrap().success());
}

#[track_caller]
pub fn assert_all_end(processes: &[u32]) {
    assert!(!processes.is_empty());
    let lives = |id: &u32| status(*id).is_some_and(|fields| fields[0] != "Z");
    for _ in 0..1200 {
        if !processes.iter().any(lives) {
            return;
        }
        thread::sleep(Duration::from_millis(50));
    }
    panic!("some of {processes:?} still run");
}

pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no count"))
}

pub fn shared(name: &str) -> PathBuf {
    let folder = std::env::var("GDBFUZZ_SHARED_DIR").expect("GDBFUZZ_SHARED_DIR must be set");
    Path::new(&folder).join(name)
}

pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let pause = || std::thread::sleep(Duration::from_millis(20));
    let mut attempts = (0..1500).map(|_| attempt());
    attempts.find_map(|found| found.ok_or_else(pause).ok()).expect("it never happened")
}
