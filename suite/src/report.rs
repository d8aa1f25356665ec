//! What `gdbfuzz test` prints. With `--json` these are the events of `go test -json`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use gdbfuzz_campaign::event::{Build, CaseName, Ending, Event};
use gdbfuzz_campaign::exit::{self, Exit};
use gdbfuzz_campaign::lock;
use gdbfuzz_campaign::output::Output;
use gdbfuzz_connectors::Server;
use gdbfuzz_findings::text::{count, indent};
use itertools::Itertools;

use crate::collect::Collection;
use crate::result::{CaseResult, Verdict};
use crate::skip;

const FAILURES_SHOWN: usize = 5;
const SKIPPED_NAMES_SHOWN: usize = 3;

pub struct Report<'a> {
    output: &'a Output,
    collection: &'a Collection,
    state: Mutex<State<'a>>,
}

#[derive(Default)]
struct State<'a> {
    results: Vec<CaseResult<'a>>,
    /// How far each group has come, by its name.
    groups: BTreeMap<&'a str, Group>,
    builds: BTreeSet<String>,
}

#[derive(Default)]
struct Group {
    began: Option<Instant>,
    cases_left: usize,
    has_passed: bool,
    has_failed: bool,
}

impl<'a> Report<'a> {
    pub fn new(output: &'a Output, collection: &'a Collection) -> Report<'a> {
        let mut state = State::default();
        for (name, _) in collection.cases() {
            state.groups.entry(&name.group).or_default().cases_left += 1;
        }
        Report { output, collection, state: Mutex::new(state) }
    }

    /// Each unreadable file fails as a group without cases, as a Go package does that cannot be built.
    pub fn unreadable_files(&self) -> Exit {
        for (package, error) in &self.collection.unreadable {
            exit::print_error(&error.to_string());
            self.output.event(&Event::GroupStart { package });
            let output = format!("{error}\n");
            self.output.event(&Event::Output { package: Some(package), test: None, output });
            self.output.event(&Event::UnreadableFile { package, elapsed: 0 });
        }
        if self.collection.unreadable.is_empty() { Exit::NothingNew } else { Exit::BadInput }
    }

    pub fn list(&self, runs_slow: bool) {
        for (name, case) in self.collection.cases() {
            let why = skip::on_any_engine(case, runs_slow);
            let note = why.as_ref().map(|why| format!("  (skipped: {why})")).unwrap_or_default();
            let event = Event::List { name, place: case.place.to_string(), skipped: why };
            self.output.report(&event, &format!("{name}{note}"));
        }
    }

    pub fn engine(&self, server: &dyn Server) {
        let text = format!("Engine:  {}", Build::of(server));
        if lock(&self.state).builds.insert(text.clone()) {
            self.output.say(&text);
        }
    }

    /// Prints what is about no one case.
    pub fn remark(&self, text: &str) {
        let package = self.collection.cases().last().map(|(name, _)| name.group.as_str());
        self.output
            .report(&Event::Output { package, test: None, output: format!("{text}\n") }, text);
    }

    /// Prints what only `-v` shows.
    pub fn detail(&self, name: &CaseName, text: impl FnOnce() -> String) {
        if self.output.is_verbose() {
            self.lines(name, &indent(&text(), 4), true);
        }
    }

    fn lines(&self, name: &CaseName, text: &str, is_for_people_too: bool) {
        for line in text.lines() {
            let (package, test) = (Some(name.group.as_str()), Some(name.case.as_str()));
            self.output.event(&Event::Output { package, test, output: format!("{line}\n") });
        }
        if is_for_people_too {
            self.output.say(text);
        }
    }

    pub fn begin(&self, name: &CaseName) {
        if let Some(group) = lock(&self.state).groups.get_mut(name.group.as_str())
            && group.began.is_none()
        {
            group.began = Some(Instant::now());
            self.output.event(&Event::GroupStart { package: &name.group });
        }
        self.output.event(&Event::Run(name));
        self.lines(name, &format!("=== RUN   {name}"), self.output.is_verbose());
    }

    pub fn end(&self, result: CaseResult<'a>) {
        let (name, is_verbose) = (result.name, self.output.is_verbose());
        let (test, elapsed) = (Some(name.case.as_str()), seconds(result.elapsed));
        let ending = Ending { package: &name.group, test, elapsed };
        let (word, event, mut details) = match &result.verdict {
            Verdict::Passed => ("PASS", Event::Pass(ending), Vec::new()),
            Verdict::Failed(failures) => ("FAIL", Event::Fail(ending), failures.clone()),
            Verdict::Skipped(why) => ("SKIP", Event::Skip(ending), vec![why.clone()]),
        };
        let has_failed = matches!(result.verdict, Verdict::Failed(_));
        if details.len() > FAILURES_SHOWN && !is_verbose {
            let rest = details.split_off(FAILURES_SHOWN).len();
            details.push(format!("(and {}; -v shows all)", count(rest, "more failure")));
        }
        let title = format!("--- {word}: {name} ({:.2}s)", result.elapsed.as_secs_f64());
        let text = [title].into_iter().chain(details.iter().map(|it| indent(it, 4))).join("\n");
        let mut state = lock(&self.state);
        self.lines(name, &text, is_verbose || has_failed);
        self.output.event(&event);

        if let Some(group) = state.groups.get_mut(name.group.as_str()) {
            group.has_passed |= matches!(result.verdict, Verdict::Passed);
            group.has_failed |= has_failed;
            group.cases_left -= 1;
            if group.cases_left == 0 {
                self.end_group(&name.group, group);
            }
        }
        state.results.push(result);
        if self.output.has_status_line() {
            let (done, all) = (state.results.len(), self.collection.cases().count());
            self.output.set_status(format!("{done} of {all}: {name}"));
        }
    }

    fn end_group(&self, name: &str, group: &mut Group) {
        let Some(began) = group.began.take() else { return };
        let ending = Ending { package: name, test: None, elapsed: seconds(began.elapsed()) };
        self.output.event(&match group {
            Group { has_failed: false, cases_left: 0, has_passed: true, .. } => Event::Pass(ending),
            Group { has_failed: false, cases_left: 0, .. } => Event::Skip(ending),
            _ => Event::Fail(ending),
        });
    }

    /// Ends the groups that were cut short, and gives the results in the order of the files,
    /// however the workers took turns.
    pub fn take_results(&self) -> Vec<CaseResult<'a>> {
        self.output.end_status();
        let mut state = lock(&self.state);
        state.groups.iter_mut().for_each(|(name, group)| self.end_group(name, group));
        let mut results = state.results.drain(..).into_group_map_by(|result| result.name);
        self.collection.cases().filter_map(|(name, _)| results.remove(name)).flatten().collect()
    }

    pub fn conclude(&self, results: &[CaseResult], elapsed: Duration, is_blessed: bool) -> Exit {
        let mut skipped: BTreeMap<&str, Vec<&CaseName>> = BTreeMap::new();
        let (mut passed, mut failed) = (0, Vec::new());
        for result in results {
            match &result.verdict {
                Verdict::Passed => passed += 1,
                Verdict::Failed(_) => failed.push(result),
                Verdict::Skipped(why) => skipped.entry(why).or_default().push(result.name),
            }
        }
        let mut lines = Vec::new();
        for (why, names) in &skipped {
            let most = if self.output.is_verbose() { usize::MAX } else { SKIPPED_NAMES_SHOWN };
            lines.push(format!("\nSkipped {}, as {why}:", count(names.len(), "case")));
            lines.extend(names.iter().take(most).map(|name| format!("  {name}")));
            lines.extend((names.len() > most).then(|| "  (-v names them all)".into()));
        }
        if !failed.is_empty() && !is_blessed {
            lines.push("\nFailed:".into());
            lines.extend(failed.iter().map(|it| format!("  {}  {}", it.name, it.case.place)));
        }
        let skipped: usize = skipped.values().map(Vec::len).sum();
        let mut parts = vec![
            format!("{passed} passed"),
            format!("{} {}", failed.len(), if is_blessed { "blessed" } else { "failed" }),
            format!("{skipped} skipped"),
        ];
        let not_run = self.collection.cases().count() - results.len();
        parts.extend((not_run > 0).then(|| format!("{not_run} not run")));
        let unreadable = self.collection.unreadable.len();
        parts.extend((unreadable > 0).then(|| format!("{} unreadable", count(unreadable, "file"))));
        lines.push(format!("\n{}, in {:.1}s.", parts.join(", "), elapsed.as_secs_f64()));
        let is_idle = passed == 0 && failed.is_empty();
        lines.extend(is_idle.then(|| "No case ran, so nothing was checked.".into()));
        self.output.say(&lines.join("\n"));
        if !failed.is_empty() && !is_blessed {
            Exit::Found
        } else if is_idle || not_run > 0 || self.output.is_stopped() {
            Exit::Incomplete
        } else {
            Exit::NothingNew
        }
    }
}

fn seconds(time: Duration) -> f64 {
    time.as_millis() as f64 / 1000.0
}
