//! What `gdbfuzz test` prints. With `--json` these are the events of `go test -json`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use gdbfuzz_connectors::Server;
use itertools::Itertools;
use serde_json::json;

use super::collect::Collection;
use super::skip;
use super::trial::{Trial, Verdict};
use crate::artifacts::Name;
use crate::exit::{self, Exit};
use crate::output::{Output, count, indent};

const FAILURES_SHOWN: usize = 5;
const SKIPPED_NAMES_SHOWN: usize = 3;

pub struct Report<'a> {
    output: &'a Output,
    collection: &'a Collection,
    state: Mutex<State<'a>>,
}

#[derive(Default)]
struct State<'a> {
    trials: Vec<Trial<'a>>,
    /// Those that have cases yet to end.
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

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Each fails as a group without cases, as a Go package does that cannot be built.
    pub fn unreadable_files(&self) -> Exit {
        for (group, error) in &self.collection.unreadable {
            exit::print_error(&error.to_string());
            self.output.event("start", json!({"Package": group}));
            self.output.event("output", json!({"Package": group, "Output": format!("{error}\n")}));
            self.output.event("fail", json!({"Package": group, "Elapsed": 0}));
        }
        if self.collection.unreadable.is_empty() { Exit::NothingNew } else { Exit::BadInput }
    }

    pub fn list(&self, runs_slow: bool) {
        for (name, case) in self.collection.cases() {
            let why = skip::on_any_engine(case, runs_slow);
            let note = why.as_ref().map(|why| format!("  (skipped: {why})")).unwrap_or_default();
            let mut fields = name.fields();
            fields["Place"] = json!(case.place.to_string());
            fields["Skipped"] = json!(why);
            self.output.report("list", fields, &format!("{name}{note}"));
        }
    }

    pub fn engine(&self, server: &dyn Server) {
        let text = format!("Engine:  {}, dialect {}", server.build(), server.dialect().name());
        if self.state().builds.insert(text.clone()) {
            self.output.say(&text);
        }
    }

    /// About no one case.
    pub fn remark(&self, text: &str) {
        let last = self.collection.cases().last().map(|(name, _)| &name.group);
        self.output.report("output", json!({"Package": last, "Output": format!("{text}\n")}), text);
    }

    /// With `-v`.
    pub fn detail(&self, name: &Name, text: impl FnOnce() -> String) {
        if self.output.is_verbose() {
            self.lines(name, &indent(&text(), 4), true);
        }
    }

    fn lines(&self, name: &Name, text: &str, is_for_people_too: bool) {
        for line in text.lines() {
            let mut fields = name.fields();
            fields["Output"] = json!(format!("{line}\n"));
            self.output.event("output", fields);
        }
        if is_for_people_too {
            self.output.say(text);
        }
    }

    pub fn begin(&self, name: &Name) {
        if let Some(group) = self.state().groups.get_mut(name.group.as_str())
            && group.began.is_none()
        {
            group.began = Some(Instant::now());
            self.output.event("start", json!({"Package": name.group}));
        }
        self.output.event("run", name.fields());
        self.lines(name, &format!("=== RUN   {name}"), self.output.is_verbose());
    }

    pub fn end(&self, trial: Trial<'a>) {
        let (name, is_verbose) = (trial.name, self.output.is_verbose());
        let (action, mut details) = match &trial.verdict {
            Verdict::Passed => ("pass", Vec::new()),
            Verdict::Failed(failures) => ("fail", failures.clone()),
            Verdict::Skipped(why) => ("skip", vec![why.clone()]),
        };
        if details.len() > FAILURES_SHOWN && !is_verbose {
            let rest = details.split_off(FAILURES_SHOWN).len();
            details.push(format!("(and {}; -v shows all)", count(rest, "more failure")));
        }
        let title =
            format!("--- {}: {name} ({:.2}s)", action.to_uppercase(), trial.elapsed.as_secs_f64());
        let text = [title].into_iter().chain(details.iter().map(|it| indent(it, 4))).join("\n");
        let mut state = self.state();
        self.lines(name, &text, is_verbose || action == "fail");
        let mut fields = name.fields();
        fields["Elapsed"] = json!(seconds(trial.elapsed));
        self.output.event(action, fields);

        if let Some(group) = state.groups.get_mut(name.group.as_str()) {
            group.has_passed |= action == "pass";
            group.has_failed |= action == "fail";
            group.cases_left -= 1;
            if group.cases_left == 0 {
                self.end_group(&name.group, group);
            }
        }
        state.trials.push(trial);
        if self.output.has_status_line() {
            let (done, all) = (state.trials.len(), self.collection.cases().count());
            self.output.set_status(format!("{done} of {all}: {name}"));
        }
    }

    fn end_group(&self, name: &str, group: &mut Group) {
        let Some(began) = group.began.take() else { return };
        let action = match group {
            Group { has_failed: false, cases_left: 0, has_passed: true, .. } => "pass",
            Group { has_failed: false, cases_left: 0, .. } => "skip",
            _ => "fail",
        };
        self.output.event(action, json!({"Package": name, "Elapsed": seconds(began.elapsed())}));
    }

    /// In the order of the files, however the workers took turns. Ends the groups that were cut short.
    pub fn take_trials(&self) -> Vec<Trial<'a>> {
        self.output.end_status();
        let mut state = self.state();
        state.groups.iter_mut().for_each(|(name, group)| self.end_group(name, group));
        let mut trials = state.trials.drain(..).into_group_map_by(|trial| trial.name);
        self.collection.cases().filter_map(|(name, _)| trials.remove(name)).flatten().collect()
    }

    pub fn conclude(&self, trials: &[Trial], elapsed: Duration, is_blessed: bool) -> Exit {
        let mut skipped: BTreeMap<&str, Vec<&Name>> = BTreeMap::new();
        let (mut passed, mut failed) = (0, Vec::new());
        for trial in trials {
            match &trial.verdict {
                Verdict::Passed => passed += 1,
                Verdict::Failed(_) => failed.push(trial),
                Verdict::Skipped(why) => skipped.entry(why).or_default().push(trial.name),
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
        let not_run = self.collection.cases().count() - trials.len();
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
