//! `gdbfuzz --replay`: sends a file's statements again, and judges them again.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;

use gdbfuzz_campaign::artifacts::Artifacts;
use gdbfuzz_campaign::event::{CaseName, Event};
use gdbfuzz_campaign::evidence;
use gdbfuzz_campaign::exit::Exit;
use gdbfuzz_campaign::fuzz::{Meter, Tally};
use gdbfuzz_campaign::output::Output;
use gdbfuzz_campaign::session::Session;
use gdbfuzz_campaign::targets::Targets;
use gdbfuzz_case::{Case, Control, Failure, FailureKind, Side, Statement, Step};
use gdbfuzz_findings::text::{count, indent, statement_text};
use gdbfuzz_graph::Table;
use gdbfuzz_replay::{Alarm, Executor, Observer, OnBaseline, Outcome, Policy, Record, Suspect};

use crate::Script;

/// An iteration may hold hundreds of failures of one fault.
const FAILURES_SHOWN: usize = 10;

pub struct Settings {
    pub baseline: Option<Targets>,
    /// Whether the user has named an engine, in place of the one in the file.
    pub has_other_engine: bool,
    pub fail_fast: bool,
    /// Where each case's rows are kept, if they are.
    pub output_dir: Option<PathBuf>,
}

pub fn run(session: &Session, script: &Script, settings: &Settings) -> anyhow::Result<Exit> {
    let &Script { ref path, ref file, is_plain, ref targets } = script;
    let Some(mut executor) = session.start(targets)? else { return Ok(Exit::Incomplete) };
    if settings.has_other_engine && !file.header.engine_options.is_empty() {
        session.output.say("With -db, the engine options in the file are not used.");
    }
    let mut baseline = settings.baseline.as_ref().map_or(Ok(None), |it| session.start(it))?;
    let artifacts = Artifacts::new(settings.output_dir.as_deref())?;
    let began = Instant::now();
    let mut policy = Policy { overlooks_failed_writes: is_plain, ..Policy::default() };
    if settings.fail_fast {
        policy.ends_at = |_, alarms| !alarms.is_empty();
    }
    let is_generated = file.header.origin.as_ref().is_some_and(|it| !it.gdbfuzz_version.is_empty());
    let mut tally = Tally::default();
    let (mut exit, mut findings) = (Exit::NothingNew, 0);
    for case in &script.cases_for(&executor) {
        let mut replay = Replay {
            output: &session.output,
            tally: &mut tally,
            case,
            is_plain,
            is_generated,
            distinct_failures: HashSet::new(),
            answers: 0,
            meter: Meter::default(),
        };
        let name = CaseName::in_file(path, &case.name);
        let mut folder = artifacts.open(&name, &executor, &session.output)?;
        let record = executor.run_by(policy, case, &mut folder.watch(case, &mut replay));
        folder.close(targets)?;
        let record = record?;
        let restarts = record.restarts;
        let (mut verdict, mut text) = replay.verdict(&record);
        if let Some(baseline) = baseline.as_mut().filter(|_| verdict == Exit::Found) {
            let note;
            (verdict, note) = on_baseline(baseline, case, record)?;
            text += note;
        }
        findings += replay.distinct_failures.len();
        let name = if file.cases.len() > 1 { &format!("{}: ", case.name) } else { "" };
        let event = Event::Verdict { case: &case.name, exit: verdict };
        session.output.report(&event, &format!("\n{name}{text}"));
        exit = exit.and(verdict);
        tally.iterations += 1;
        tally.restarts += restarts;
        if settings.fail_fast && exit == Exit::Found {
            break;
        }
    }
    let exit = exit.and(session.shut_down(executor));
    tally.total.findings = findings as u64;
    session.output.event(&Event::Summary(tally.summary(began.elapsed(), exit)));
    Ok(exit)
}

/// Only a failure that the baseline does not have fails the case.
fn on_baseline(
    baseline: &mut Executor,
    case: &Case,
    record: Record,
) -> anyhow::Result<(Exit, &'static str)> {
    const RUNS: u32 = 20;
    for suspect in Suspect::all_in(case.clone(), record) {
        let note = match baseline.compare(&suspect.isolated(), RUNS)? {
            _ if baseline.is_stopped() => {
                return Ok((Exit::Incomplete, " Stopped before the baseline had its say."));
            }
            OnBaseline::Fails => continue,
            OnBaseline::Passes => " It is a regression: it passes on the baseline.",
            OnBaseline::FailsOtherwise => " It is a regression: the baseline fails in another way.",
            OnBaseline::Unjudged => " It is new: the baseline cannot run it.",
        };
        return Ok((Exit::Found, note));
    }
    Ok((Exit::NothingNew, " It is no regression: the baseline fails in the same way."))
}

struct Replay<'a> {
    output: &'a Output,
    tally: &'a mut Tally,
    case: &'a Case,
    is_plain: bool,
    /// Void checks are normal in a generated iteration, and a flaw in a file that someone wrote.
    is_generated: bool,
    distinct_failures: HashSet<String>,
    answers: u64,
    meter: Meter,
}

impl Observer for Replay<'_> {
    fn sending(&mut self, statement: &Statement) {
        self.meter.statements += 1;
        if !self.is_plain {
            self.output.sending(statement);
        }
    }

    fn answered(&mut self, statement: &Statement, _: Side, answer: Result<&Table, &Failure>) {
        self.answers += u64::from(answer.is_ok());
        if self.is_plain {
            let text = statement_text(statement);
            let text = format!("{text}\n{}", indent(&evidence::answer(answer), 2));
            self.output
                .report(&Event::Answer { statement: &statement.text, reply: answer.into() }, &text);
        }
    }

    fn finished(&mut self, index: usize, outcome: &Outcome, alarms: &[Alarm]) {
        let step = &self.case.steps[index];
        if let (true, Step::Control(Control::Log(remark))) = (self.is_plain, step) {
            self.output.say(remark);
        }
        self.tally.add(step, outcome, alarms.len(), &mut self.meter);
        for alarm in alarms {
            self.output.event(&Event::failure(step, alarm, None));
            let source = evidence::check_of(step).and_then(|check| check.source.as_ref());
            let query = source.map_or_else(|| index.to_string(), |source| source.query.clone());
            let is_new = self.distinct_failures.insert(format!("{} {query}", alarm.symptom.name()));
            if self.output.is_verbose()
                || (is_new && self.distinct_failures.len() <= FAILURES_SHOWN)
            {
                let text = evidence::in_full(step, alarm);
                self.output.say(&format!("\nStep {}: {text}", index + 1));
            }
        }
        if let Some(why) = evidence::why_unjudged(outcome).filter(|_| !self.is_plain)
            && (!self.is_generated || self.output.is_verbose())
        {
            self.output.say(&format!("\nStep {}: {why}", index + 1));
        }
    }
}

impl Replay<'_> {
    fn verdict(&self, record: &Record) -> (Exit, String) {
        let is_unjudged = |outcome: &&Outcome| {
            matches!(outcome, Outcome::Rejected { .. } | Outcome::Void(_) | Outcome::StateUnknown)
        };
        let unjudged = record.outcomes.iter().filter(is_unjudged).count();
        let limited = record.outcomes.iter().filter(|it| met_a_limit(it)).count();
        let statements = count(record.statements, "statement");
        let work = if self.is_plain {
            let rest = format!(", and {limited} met a limit of gdbfuzz's");
            let (rejected, rest) = (unjudged - limited, if limited > 0 { &rest } else { "" });
            format!(
                "Sent {statements}, of which the engine rejected {rejected}{rest}. Plain statements \
                 carry no relation: they were watched for errors, crashes and hangs, and nothing \
                 else was judged. `gdbfuzz check` applies the oracles to them."
            )
        } else {
            let rest = format!("; {} could not be run or judged", count(unjudged, "step"));
            let rest = if unjudged > 0 { rest.as_str() } else { "" };
            format!("Sent {statements} and judged {}{rest}.", count(record.checks(), "check"))
        };
        let says_too_little = match self.is_plain {
            true => self.answers == 0 || limited > 0,
            false => unjudged > 0 && (record.checks() == 0 || !self.is_generated),
        };
        let (exit, verdict) = if !record.alarms.is_empty() {
            let shown = self.distinct_failures.len().min(FAILURES_SHOWN);
            let is_cut = shown < record.alarms.len() && !self.output.is_verbose();
            let note = if is_cut { &format!(" ({shown} shown; -v shows all)") } else { "" };
            let failures = count(record.alarms.len(), "failure");
            (Exit::Found, format!("The fault is there: {failures}{note}."))
        } else if record.outcomes.len() < self.case.steps.len() {
            (Exit::Incomplete, "Stopped before the end.".into())
        } else if says_too_little || record.statements == 0 {
            (Exit::Incomplete, "No verdict.".into())
        } else {
            (Exit::NothingNew, "No failure.".into())
        };
        (exit, format!("{verdict} {work}"))
    }
}

/// The engine's word on such a step is not known.
fn met_a_limit(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Rejected { failure, .. } if failure.kind == FailureKind::Limit)
}
