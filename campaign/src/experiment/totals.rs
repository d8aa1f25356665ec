//! The counts of all seeds.

use std::collections::BTreeMap;
use std::time::Duration;

use gdbfuzz_case::Case;
use gdbfuzz_findings::run::{Counts, Run};
use gdbfuzz_findings::text::count;
use gdbfuzz_replay::{Course, Record, Symptom};
use itertools::Itertools;

use super::history::{LIVENESS, check_name};

#[derive(Default)]
pub struct Totals {
    pub elapsed: Duration,
    pub judged: u64,
    pub unjudged: Vec<u64>,
    pub course: Course,
    /// By the name of the health check that found them.
    violations: BTreeMap<String, u64>,
    pub set_aside: u64,
}

pub fn course_text(course: &Course) -> String {
    let kills = match course.kills {
        0 => String::new(),
        kills => format!(", {} of {} in flight", course.kills_in_flight, count(kills, "kill")),
    };
    let mut parts = vec![count(course.transactions, "transaction")];
    parts.extend((course.conflicts > 0).then(|| count(course.conflicts, "conflict")));
    parts.extend(
        (course.elements > 0).then(|| format!("up to {}", count(course.elements, "element"))),
    );
    parts.extend((course.effects > 0).then(|| count(course.effects, "effect")));
    parts.join(", ") + &kills
}

impl Totals {
    pub fn add(&mut self, case: &Case, record: &Record, set_aside: usize) {
        self.judged += u64::from(record.checks() > 0);
        self.course.add(&record.course);
        for alarm in &record.alarms {
            let check = match (&alarm.symptom, &case.steps[alarm.step]) {
                (Symptom::Violation(violation), _) => &violation.check,
                (_, step) => check_name(step).unwrap_or(LIVENESS),
            };
            *self.violations.entry(check.into()).or_default() += 1;
        }
        self.set_aside += set_aside as u64;
    }

    pub fn failures(&self) -> u64 {
        self.violations.values().sum()
    }

    /// A report shows each seed as an iteration, and each health check as an oracle.
    pub fn describe(&self, run: &mut Run) {
        let seconds = self.elapsed.as_secs_f64();
        run.total = Counts { seconds, iterations: self.judged, ..Counts::default() };
        for (&name, &checks) in &self.course.checks {
            let failures = self.violations.get(name).copied().unwrap_or(0);
            let counts = Counts { checks, informative: checks, failures, ..Counts::default() };
            run.oracles.insert(name.into(), counts);
            run.total += counts;
        }
        run.timeline.push(seconds, run.total.checks);
    }

    pub fn text(&self) -> String {
        let mut lines = vec![format!(
            "\n{} in {:.1} s: {}, {}",
            count(self.judged, "seed"),
            self.elapsed.as_secs_f64(),
            course_text(&self.course),
            count(self.failures(), "violation"),
        )];
        let checks =
            self.course.checks.iter().map(|(name, count)| format!("{name} {count}")).join(", ");
        lines.push(if self.judged == 0 {
            "Nothing was checked.".into()
        } else {
            format!("Checks: {checks}")
        });
        if self.set_aside > 0 {
            let steps = count(self.set_aside, "step");
            lines.push(format!(
                "Set aside: {steps} that could not be judged, or went wrong with no effects; -v shows them."
            ));
        }
        if !self.unjudged.is_empty() {
            lines.push(format!("Seeds that were not judged: {}", self.unjudged.iter().join(", ")));
        }
        lines.join("\n")
    }
}
