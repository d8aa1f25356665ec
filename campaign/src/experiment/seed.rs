//! One seed of an experiment, from its case to its finding.

use std::collections::VecDeque;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Context;
use gdbfuzz_case::{Case, CaseFile, Header, Origin, Statement};
use gdbfuzz_experiments::{Aging, Concurrent, FaultExperiment, Profile, Workload};
use gdbfuzz_findings::text::{count, indent};
use gdbfuzz_replay::{Alarm, Executor, Observer, Outcome, Record, Suspect, Symptom, write_whole};

use super::history;
use super::totals::{Totals, course_text};
use crate::event::{Event, SeedResult};
use crate::gate::Gate;
use crate::output::Output;
use crate::triage::Triage;

/// How often a seed's workload is tried, as the engine may get parts of it wrong with no effects.
const DRAWS: usize = 12;
/// A run keeps the cases of so many of its last seeds. A finding has its own.
const CASES_KEPT: usize = 100;
/// A run of a given time may have thousands of seeds, and says how one went only so often.
const QUIET_TIME: Duration = Duration::from_secs(10);

/// What makes the case of a seed.
pub enum Source {
    Fault(&'static dyn FaultExperiment, &'static Profile),
    Aging(Aging),
    Concurrent(Concurrent),
}

pub struct Series<'a> {
    source: Source,
    /// The start of the path of each seed's case.
    stem: PathBuf,
    output: &'a Output,
    deadline: Option<Instant>,
    kept: VecDeque<PathBuf>,
    spoken: Option<Instant>,
}

struct Echo<'a>(&'a Output);

impl Observer for Echo<'_> {
    fn sending(&mut self, statement: &Statement) {
        self.0.sending(statement);
    }
}

impl<'a> Series<'a> {
    pub fn new(
        source: Source,
        stem: PathBuf,
        output: &'a Output,
        deadline: Option<Instant>,
    ) -> Self {
        Series { source, stem, output, deadline, kept: VecDeque::new(), spoken: None }
    }

    pub fn is_out_of_time(&self) -> bool {
        self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }

    /// Says whether the user was told of it.
    pub fn run(
        &mut self,
        seed: u64,
        gate: &Gate,
        executor: &mut Executor,
        triage: &mut Triage,
        totals: &mut Totals,
    ) -> anyhow::Result<bool> {
        let dialect = executor.server().dialect();
        let origin = Origin {
            gdbfuzz_version: env!("CARGO_PKG_VERSION").into(),
            dialect: dialect.name().into(),
            seed,
            ..Origin::default()
        };
        let header = Header { origin: Some(origin), ..gate.findings.header().clone() };
        let (mut workload, echo) = (None, &mut Echo(self.output));
        let mut draws = 0;
        while draws == 0 || (workload.is_some() && draws < DRAWS) {
            draws += 1;
            let (case, elements) = match &self.source {
                &Source::Fault(experiment, profile) => {
                    let dialect = dialect.cypher().context("the engine speaks no Cypher")?;
                    (
                        workload
                            .get_or_insert_with(|| {
                                Workload::new(experiment, profile, dialect, seed)
                            })
                            .case(),
                        0,
                    )
                }
                Source::Aging(aging) => aging.case(seed, gate.findings.language()),
                Source::Concurrent(concurrent) => (concurrent.case(seed), 0),
            };
            self.keep(seed, &header, &case)?;
            let mut record = match self.source {
                Source::Aging(_) => history::run(executor, &case, self.deadline, echo)?,
                _ => executor.run_with(&case, echo)?,
            };
            let is_judged = record.checks() > 0 || !record.alarms.is_empty();
            if record.outcomes.is_empty() || (!is_judged && self.is_out_of_time()) {
                return Ok(false);
            }
            record.course.elements = elements;
            let set_aside = self.set_aside(seed, &record);
            totals.add(&case, &record, set_aside.len());
            if is_judged {
                let is_told = self.report(seed, &record);
                // The later alarms of a history follow from its first.
                if let Some(suspect) = Suspect::all_in(case, record).into_iter().next() {
                    if is_told {
                        self.output.say("Examining it, which may take minutes.");
                    }
                    gate.examine(triage, executor, &header, suspect)?;
                }
                return Ok(is_told);
            }
            if let Some(workload) = &mut workload {
                set_aside.into_iter().for_each(|step| workload.redraw(step));
            }
        }
        totals.unjudged.push(seed);
        let text = match workload {
            Some(_) => format!(
                "Seed {seed}: not judged, as {} failed with no effects; -v says how",
                count(DRAWS, "workload")
            ),
            None => format!("Seed {seed}: not judged; -v says why"),
        };
        Ok(self.tell(&Event::Seed { seed: seed.to_string(), judged: false, result: None }, &text))
    }

    fn keep(&mut self, seed: u64, header: &Header, case: &Case) -> anyhow::Result<()> {
        let path = PathBuf::from(format!("{}-{seed}.test", self.stem.display()));
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot write to {}", folder.display()))?;
        }
        let file = CaseFile { header: header.clone(), cases: vec![case.clone()] };
        write_whole(&path, &file.to_string())?;
        if self.kept.back() != Some(&path) {
            self.kept.push_back(path);
        }
        if self.kept.len() > CASES_KEPT
            && let Some(oldest) = self.kept.pop_front()
        {
            let _ = fs::remove_file(oldest);
        }
        Ok(())
    }

    /// The steps that could not be judged, or that went wrong with no effects.
    fn set_aside(&self, seed: u64, record: &Record) -> Vec<usize> {
        let mut steps = Vec::new();
        for (step, outcome) in record.outcomes.iter().enumerate() {
            let Outcome::Rejected { statement, failure } = outcome else { continue };
            let why = &failure.message;
            self.output.event(&Event::SetAside { seed: seed.to_string(), statement, why });
            if self.output.is_verbose() {
                self.output.say(&format!("Set aside: {statement}\n{}", indent(why, 2)));
            }
            steps.push(step);
        }
        steps
    }

    fn report(&mut self, seed: u64, record: &Record) -> bool {
        let alarm = record.alarms.first();
        let result =
            SeedResult { counts: (&record.course).into(), violation: alarm.map(Alarm::summary) };
        let verdict = match alarm {
            Some(Alarm { symptom: Symptom::Violation(violation), .. }) => {
                violation.detail.replace('\n', " ")
            }
            Some(Alarm { step, symptom, .. }) => {
                format!("At step {}: {}.", step + 1, symptom.name())
            }
            None => "Healthy.".into(),
        };
        let text = format!("Seed {seed}: {}. {verdict}", course_text(&record.course));
        self.tell(
            &Event::Seed { seed: seed.to_string(), judged: true, result: Some(result) },
            &text,
        )
    }

    fn tell(&mut self, event: &Event, text: &str) -> bool {
        let is_due = self.deadline.is_none()
            || self.output.is_verbose()
            || self.spoken.is_none_or(|spoken| spoken.elapsed() >= QUIET_TIME);
        if is_due {
            self.spoken = Some(Instant::now());
            self.output.report(event, text);
        } else {
            self.output.event(event);
        }
        is_due
    }
}
