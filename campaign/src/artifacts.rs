//! A folder for each case that runs: what was sent, expected and answered, and the server's log.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use gdbfuzz_case::{
    Case, CaseFile, Check, Comparison, Expected, Failure, Notation, RowText, Side, Statement, Step,
    kuzu_result,
};
use gdbfuzz_findings::Finding;
use gdbfuzz_findings::text::statement_text;
use gdbfuzz_graph::Table;
use gdbfuzz_replay::{Alarm, Executor, Observer, Outcome, Symptom};
use itertools::Itertools;
use tempfile::TempDir;

use crate::event::{CaseName, Event};
use crate::evidence;
use crate::output::Output;
use crate::targets::Targets;

const NAME_BYTES: usize = 100;
const LOG_BYTES: u64 = 16 << 20;

/// Where the folders go. Unless they are kept, all is done the same in a temporary folder.
pub struct Artifacts {
    parent: PathBuf,
    temporary: Option<TempDir>,
}

impl Artifacts {
    pub fn new(output_dir: Option<&Path>) -> anyhow::Result<Artifacts> {
        let Some(output_dir) = output_dir else {
            let folder = tempfile::Builder::new().prefix("gdbfuzz-artifacts-").tempdir();
            let folder = folder.context("cannot make a temporary folder")?;
            return Ok(Artifacts { parent: folder.path().into(), temporary: Some(folder) });
        };
        let parent = output_dir.join("cases");
        let made = fs::create_dir_all(&parent).and_then(|()| std::path::absolute(&parent));
        let parent = made.with_context(|| format!("cannot write to {}", parent.display()))?;
        Ok(Artifacts { parent, temporary: None })
    }

    /// Makes a new folder for a case, and announces it if it is kept.
    pub fn open(
        &self,
        name: &CaseName,
        executor: &Executor,
        output: &Output,
    ) -> anyhow::Result<Folder> {
        let path = new_folder(&self.parent, &safe_name(&name.to_string()))
            .with_context(|| format!("cannot write to {}", self.parent.display()))?;
        if self.temporary.is_none() {
            announce(output, name, &path);
        }
        let log = executor.server().log_file().and_then(|path| ServerLog::from_its_end(path).ok());
        Ok(Folder { path, is_kept: self.temporary.is_none(), log, texts: Texts::default() })
    }
}

pub fn announce_finding(output: &Output, finding: &Finding) {
    if let Some(folder) = &finding.folder {
        let name = CaseName { group: "finding".into(), case: finding.id.clone() };
        announce(output, &name, folder);
    }
}

fn announce(output: &Output, name: &CaseName, folder: &Path) {
    let path = std::path::absolute(folder).unwrap_or_else(|_| folder.into());
    let path = &path.to_string_lossy();
    output.report(&Event::Artifacts { name, path }, &format!("=== ARTIFACTS {name} {path}"));
}

/// One short part of a path that any file system takes, and that no program reads as an option.
fn safe_name(name: &str) -> String {
    const DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];
    let safe =
        |each: char| if each.is_ascii_alphanumeric() || ".-".contains(each) { each } else { '_' };
    let name: String = name.chars().map(safe).collect();
    // The end is what tells cases apart.
    let name =
        name[name.len().saturating_sub(NAME_BYTES)..].trim_matches(['.', '-']).replace("..", "_");
    let stem =
        name.split('.').next().unwrap_or_default().trim_end_matches(|it: char| it.is_ascii_digit());
    let is_device = DEVICES.iter().any(|device| device.eq_ignore_ascii_case(stem));
    if name.is_empty() || is_device { format!("_{name}") } else { name }
}

/// The file system itself says whether a name is taken, in whatever letter case it compares.
fn new_folder(parent: &Path, name: &str) -> io::Result<PathBuf> {
    let mut path = parent.join(name);
    for number in 2u64.. {
        match fs::create_dir(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                path = parent.join(format!("{name}-{number}"));
            }
            made => return made.map(|()| path),
        }
    }
    Err(ErrorKind::AlreadyExists.into())
}

pub struct Folder {
    path: PathBuf,
    is_kept: bool,
    log: Option<ServerLog>,
    texts: Texts,
}

#[derive(Default)]
struct Texts {
    cases: Vec<Case>,
    expected: String,
    actual: String,
    failures: String,
    crash_logs: String,
}

impl Folder {
    /// An observer that takes down a run of `case`, and passes all that it sees on to `inner`.
    pub fn watch<'a>(&'a mut self, case: &'a Case, inner: &'a mut dyn Observer) -> impl Observer {
        self.add_case(case);
        Recorder { folder: self, case, inner }
    }

    /// Makes one case of a run and the run that went on where it ended.
    pub fn join_last_two_cases(&mut self) {
        if let [.., first, second] = &mut self.texts.cases[..] {
            first.steps.append(&mut second.steps);
            first.name = std::mem::take(&mut second.name);
            self.texts.cases.pop();
        }
    }

    pub fn add_case(&mut self, case: &Case) {
        self.texts.expected.extend(case.steps.iter().filter_map(expectation));
        self.texts.cases.push(case.clone());
    }

    pub fn add_alarm(&mut self, step: &Step, alarm: &Alarm) {
        self.add_failure(&evidence::in_full(step, alarm));
        if let Symptom::Crash(crash) = &alarm.symptom {
            self.texts.crash_logs += &crash.log;
        }
    }

    pub fn add_failure(&mut self, text: &str) {
        self.texts.failures += &format!("{text}\n\n");
    }

    pub fn close(self, targets: &Targets) -> anyhow::Result<()> {
        let Texts { cases, expected, actual, failures, crash_logs } = self.texts;
        let header = targets.header();
        let log = self.log.and_then(|log| log.since().ok()).filter(|log| !log.is_empty());
        let log = log.map(|log| targets.main.secrets().hide(&String::from_utf8_lossy(&log)));
        let mut files = vec![
            ("case.test", CaseFile { header, cases }.to_string()),
            ("expected.txt", expected),
            ("actual.txt", actual),
            ("server.log", log.unwrap_or(crash_logs)),
        ];
        files.extend((!failures.is_empty()).then_some(("failures.txt", failures)));
        for (name, text) in files {
            let path = self.path.join(name);
            fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        }
        if !self.is_kept {
            // Its parent is removed at the end, but a long suite should not fill the disk till then.
            fs::remove_dir_all(&self.path).ok();
        }
        Ok(())
    }
}

fn entry(statement: &Statement, lines: impl IntoIterator<Item = String>) -> String {
    let lines: String = lines.into_iter().map(|line| line + "\n").collect();
    format!("{}\n{lines}\n", statement_text(statement))
}

fn expectation(step: &Step) -> Option<String> {
    let stated = |statement: &Statement| {
        let expected @ Expected { answers, comparison } = statement.expected.as_deref()?;
        let as_text = answers.iter().map(kuzu_result).collect::<Option<Vec<_>>>();
        let as_text = as_text.filter(|_| comparison.notation == Notation::Kuzu);
        Some(entry(statement, as_text.map_or_else(|| vec![expected.to_string()], |it| it.concat())))
    };
    let check @ Check { tables, expectations, .. } = evidence::check_of(step)?;
    let mut text: String = check.statements().filter_map(stated).collect();
    if !expectations.is_empty() {
        let named = check.statements().filter(|it| it.name.is_some());
        text.extend(named.map(|it| statement_text(it) + "\n"));
        for (name, rows) in tables {
            text += &format!("---- {} as {name}\n", rows.len());
            text.extend(rows.iter().map(|row| format!("{}\n", RowText(row))));
        }
        text += &format!("This must hold: {}\n\n", expectations.iter().format("; "));
    }
    Some(text)
}

struct Recorder<'a> {
    folder: &'a mut Folder,
    case: &'a Case,
    inner: &'a mut dyn Observer,
}

impl Observer for Recorder<'_> {
    fn sending(&mut self, statement: &Statement) {
        self.inner.sending(statement);
    }

    fn answered(&mut self, statement: &Statement, side: Side, answer: Result<&Table, &Failure>) {
        let comparison =
            statement.expected.as_ref().map_or(Comparison::default(), |it| it.comparison);
        let (kind, lines) = match answer.map(|table| comparison.lines(table)) {
            Ok(lines) => (lines.len().to_string(), lines),
            Err(failure) => ("error".into(), vec![failure.message.clone()]),
        };
        self.folder.texts.actual +=
            &entry(statement, [format!("---- {kind}")].into_iter().chain(lines));
        self.inner.answered(statement, side, answer);
    }

    fn finished(&mut self, step: usize, outcome: &Outcome, alarms: &[Alarm]) {
        alarms.iter().for_each(|alarm| self.folder.add_alarm(&self.case.steps[step], alarm));
        evidence::why_unjudged(outcome).iter().for_each(|why| self.folder.add_failure(why));
        self.inner.finished(step, outcome, alarms);
    }
}

/// The server's log, held open since a restart puts a new file in its place.
struct ServerLog {
    path: PathBuf,
    file: File,
    start: u64,
}

impl ServerLog {
    fn from_its_end(path: PathBuf) -> io::Result<ServerLog> {
        let file = File::open(&path)?;
        Ok(ServerLog { start: file.metadata()?.len(), file, path })
    }

    fn since(mut self) -> io::Result<Vec<u8>> {
        let (mut bytes, old) = (Vec::new(), self.file.metadata()?);
        // A log that grew long has been emptied.
        self.file.seek(SeekFrom::Start(if old.len() < self.start { 0 } else { self.start }))?;
        self.file.take(LOG_BYTES).read_to_end(&mut bytes)?;
        if let Ok(newer) = File::open(&self.path)
            && newer.metadata()?.ino() != old.ino()
        {
            newer.take(LOG_BYTES).read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_made_safe_for_any_file_system() {
        for (name, safe) in [
            ("match/simple.Scenario1", "match_simple.Scenario1"),
            ("../../etc.passwd", "___etc.passwd"),
            ("-rf.a:b*c?\"<>|\\", "rf.a_b_c______"),
            ("COM1.x", "_COM1.x"),
            ("..", "_"),
            ("é.\u{1b}[2J.", "_.__2J"),
        ] {
            assert_eq!(safe_name(name), safe);
        }
        assert_eq!(safe_name(&"ü".repeat(1000)).len(), NAME_BYTES);
    }
}
