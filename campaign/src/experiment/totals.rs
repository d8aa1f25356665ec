//! The counts of all seeds.

use std::time::Duration;

use gdbfuzz_experiments::HEALTH_CHECKS;
use gdbfuzz_findings::run::{Counts, Run};
use gdbfuzz_findings::text::count;
use gdbfuzz_replay::{Course, Record, Symptom};
use itertools::Itertools;

#[derive(Default)]
pub struct Totals {
    pub elapsed: Duration,
    pub judged: u64,
    pub unjudged: Vec<u64>,
    pub course: Course,
    /// Each is the name of the health check that found it.
    pub violations: Vec<String>,
    pub set_aside: u64,
}

pub fn course_text(course: &Course) -> String {
    let kills = match course.kills {
        0 => String::new(),
        kills => format!(", {} of {} in flight", course.kills_in_flight, count(kills, "kill")),
    };
    format!(
        "{}, {}{kills}",
        count(course.transactions, "transaction"),
        count(course.effects, "effect")
    )
}

impl Totals {
    pub fn add(&mut self, record: &Record, set_aside: usize) {
        self.judged += u64::from(record.checks() > 0);
        self.course.add(&record.course);
        self.violations.extend(record.alarms.iter().filter_map(|alarm| match &alarm.symptom {
            Symptom::Violation(violation) => Some(violation.check.clone()),
            _ => None,
        }));
        self.set_aside += set_aside as u64;
    }

    /// A report shows each seed as an iteration, and each health check as an oracle.
    pub fn describe(&self, run: &mut Run) {
        let seconds = self.elapsed.as_secs_f64();
        run.total = Counts { seconds, iterations: self.judged, ..Counts::default() };
        for (&name, &checks) in &self.course.checks {
            let failures = self.violations.iter().filter(|check| *check == name).count() as u64;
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
            count(self.violations.len(), "violation"),
        )];
        let applied = |name| Some(format!("{name} {}", self.course.checks.get(name)?));
        let checks = HEALTH_CHECKS.iter().filter_map(|check| applied(check.name())).join(", ");
        lines.push(if self.judged == 0 {
            "Nothing was checked.".into()
        } else {
            format!("Checks: {checks}")
        });
        if self.set_aside > 0 {
            let steps = count(self.set_aside, "step");
            lines.push(format!(
                "Set aside: {steps} that went wrong with no effects; -v shows them."
            ));
        }
        if !self.unjudged.is_empty() {
            lines.push(format!("Seeds that were not judged: {}", self.unjudged.iter().join(", ")));
        }
        lines.join("\n")
    }
}
