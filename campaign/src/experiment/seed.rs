//! One seed of an experiment, from its case to its finding.

use std::fs;
use std::path::PathBuf;

use anyhow::Context;
use gdbfuzz_case::{Case, CaseFile, Header, Origin, Statement};
use gdbfuzz_experiments::{Experiment, Profile, Workload};
use gdbfuzz_findings::text::indent;
use gdbfuzz_replay::{Alarm, Executor, Observer, Outcome, Record, Suspect, Symptom, write_whole};

use super::totals::{Totals, course_text};
use crate::event::{Event, SeedResult};
use crate::gate::Gate;
use crate::output::Output;
use crate::triage::Triage;

/// How often a seed's workload is tried, as the engine may get parts of it wrong with no effects.
const DRAWS: usize = 12;

pub struct Series<'a> {
    pub experiment: &'static dyn Experiment,
    pub profile: &'static Profile,
    pub folder: PathBuf,
    pub output: &'a Output,
}

impl Observer for &Series<'_> {
    fn sending(&mut self, statement: &Statement) {
        self.output.sending(statement);
    }
}

impl Series<'_> {
    pub fn run(
        &self,
        seed: u64,
        gate: &Gate,
        executor: &mut Executor,
        triage: &mut Triage,
        totals: &mut Totals,
    ) -> anyhow::Result<()> {
        let dialect =
            executor.server().dialect().cypher().context("the engine speaks no Cypher")?;
        let origin = Origin {
            gdbfuzz_version: env!("CARGO_PKG_VERSION").into(),
            dialect: dialect.name.clone(),
            seed,
            ..Origin::default()
        };
        let header = Header { origin: Some(origin), ..gate.findings.header().clone() };
        let mut workload = Workload::new(self.experiment, self.profile, dialect, seed);
        for _ in 0..DRAWS {
            let case = workload.case();
            self.keep(seed, &header, &case)?;
            let record = executor.run_with(&case, &mut { self })?;
            if record.outcomes.is_empty() {
                return Ok(());
            }
            let set_aside = self.set_aside(seed, &record);
            totals.add(&record, set_aside.len());
            if record.checks() > 0 {
                self.report(seed, &record);
                for suspect in Suspect::all_in(case, record) {
                    self.output.say("Examining it, which may take minutes.");
                    gate.examine(triage, executor, &header, suspect)?;
                }
                return Ok(());
            }
            set_aside.into_iter().for_each(|step| workload.redraw(step));
        }
        totals.unjudged.push(seed);
        let text = format!(
            "Seed {seed}: not judged, as {DRAWS} workloads failed with no effects; -v says how"
        );
        self.output
            .report(&Event::Seed { seed: seed.to_string(), judged: false, result: None }, &text);
        Ok(())
    }

    fn keep(&self, seed: u64, header: &Header, case: &Case) -> anyhow::Result<()> {
        let folder = &self.folder;
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot write to {}", folder.display()))?;
        let file = CaseFile { header: header.clone(), cases: vec![case.clone()] };
        let name = format!("{}-{}-{seed}.test", self.experiment.name(), self.profile.engine);
        Ok(write_whole(&folder.join(name), &file.to_string())?)
    }

    /// The steps that went wrong with no effects.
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

    fn report(&self, seed: u64, record: &Record) {
        let alarm = record.alarms.first();
        let result =
            SeedResult { counts: (&record.course).into(), violation: alarm.map(Alarm::summary) };
        let verdict = match alarm.map(|alarm| &alarm.symptom) {
            Some(Symptom::Violation(violation)) => &violation.detail,
            _ => "Healthy.",
        };
        let text = format!("Seed {seed}: {}. {verdict}", course_text(&record.course));
        let event = Event::Seed { seed: seed.to_string(), judged: true, result: Some(result) };
        self.output.report(&event, &text);
    }
}
