//! `gdbfuzz check`: a verdict on each of a user's own statements.

mod against;
mod agreement;
mod alarms;
mod engines;
mod errors;
mod examiner;
mod expectation;
mod graphs;
mod inputs;
mod job;
mod reads;
mod reduce;
mod renaming;
mod report;
mod rows;
mod setup;
mod statements;
mod subject;
mod writes;

use std::time::Instant;

use anyhow::Context;
use gdbfuzz_campaign::artifacts::Artifacts;
use gdbfuzz_campaign::event::Event;
use gdbfuzz_campaign::exit::Exit;
use gdbfuzz_campaign::fuzz::Tally;
use gdbfuzz_campaign::output::Output;
use gdbfuzz_campaign::plan::Oracles;
use gdbfuzz_campaign::reports::Reports;
use gdbfuzz_campaign::session::{Session, tester_of};
use gdbfuzz_campaign::targets::Targets;
use gdbfuzz_case::Ability;
use gdbfuzz_findings::Findings;
use gdbfuzz_findings::run::{Judged, Judgement, Run, judgements};
use gdbfuzz_findings::text::{clip, count};
use gdbfuzz_replay::Executor;

use examiner::Access;
use job::Job;
use report::Report;

pub use inputs::Workload;

pub struct Settings {
    pub oracles: Oracles,
    /// The candidates that one reduction may run. Without it, no findings are made.
    pub reduction_steps: Option<u64>,
    pub reports: Reports,
    /// In a folder that the user has named, each file's artifacts are kept too.
    pub is_output_dir_given: bool,
    /// The flags that `--replay` needs beside a case file to reach the engine.
    pub replay_flags: String,
}

pub fn run(session: &Session, workload: &Workload, settings: &Settings) -> anyhow::Result<Exit> {
    if let [first, ..] = &workload.unread[..] {
        let (others, first) = (count(workload.unread.len(), "file"), first.display());
        session.output.say(&format!("Not read: {others} of other kinds, such as {first}"));
    }
    let Some(mut executor) = session.start(&workload.targets)? else {
        return Ok(Exit::Incomplete);
    };
    let (began, mut tally) = (Instant::now(), Tally::default());
    let mut record = Run::new(workload.targets.main.to_string(), 0);
    let ended = check(session, workload, settings, &mut executor, &mut tally, &mut record);
    let mut exit = *ended.as_ref().unwrap_or(&Exit::Incomplete);
    let is_judged = |it: &Judged| it.judgement == Judgement::Right && it.checks > 0;
    if executor.is_stopped()
        || (exit == Exit::NothingNew && !record.statements.iter().any(is_judged))
    {
        exit = exit.and(Exit::Incomplete);
        record.gaps.push(
            if executor.is_stopped() { "it was stopped" } else { "no check was judged" }.into(),
        );
    }
    let exit = exit.and(session.shut_down(executor));
    tally.total.findings = record.findings.len() as u64;
    tally.describe(&mut record, began.elapsed());
    record.error = ended.as_ref().err().map(|error| format!("{error:#}"));
    record.exit = Some(exit as u8);
    let published = publish(&mut record, settings, &session.output);
    let number = |wanted| record.statements.iter().filter(|it| it.judgement == wanted).count();
    let event = Event::CheckSummary {
        summary: tally.summary(began.elapsed(), exit),
        right: number(Judgement::Right),
        wrong: number(Judgement::Wrong),
        differs: number(Judgement::Differs),
        not_judged: number(Judgement::NotJudged),
    };
    session.output.report(&event, &summary(&record));
    ended.and(published).map(|()| exit)
}

/// Puts what it finds into the record, also if an engine is lost on the way.
fn check(
    session: &Session,
    Workload { targets, setup, files, .. }: &Workload,
    settings: &Settings,
    executor: &mut Executor,
    tally: &mut Tally,
    record: &mut Run,
) -> anyhow::Result<Exit> {
    let (output, language) = (&session.output, tester_of(executor)?);
    let oracles = settings.oracles.chosen(&*language)?;
    let builds =
        [executor.server().build(), executor.against().map(|it| it.build()).unwrap_or_default()];
    let is_read_only = targets.main.is_read_only();
    let stand_in = stand_in(targets, language.dialect_name()).filter(|_| is_read_only);
    let (output_dir, reduction_steps) = (&settings.reports.output_dir, settings.reduction_steps);
    let findings = Findings::new(
        language.clone(),
        gdbfuzz_findings::Settings {
            folder: output_dir.join("findings"),
            header: stand_in.as_ref().unwrap_or(targets).header(),
            build: builds[0].clone(),
            baseline: None,
            reduction_steps,
            reduction_time: None,
            skips: false,
        },
    );
    record.build = builds[0].clone();
    record.plan.against = executor.against().map(|it| it.build());
    if !is_read_only {
        record.replay_flags = settings.replay_flags.clone();
    }
    let access = match (is_read_only, setup.is_empty()) {
        (true, _) => Access::ReadOnly,
        (false, true) => Access::Free,
        (false, false) => Access::LoadedOnce,
    };
    let keeps_artifacts = settings.is_output_dir_given && access == Access::Free;
    let shows_rows = access == Access::Free || output.is_verbose();
    let (rows, file) = Default::default();
    let servers = [Some(executor.server()), executor.against()];
    let can_transact = servers.iter().flatten().all(|it| it.can(Ability::Transactions));
    let mut job = Job {
        targets,
        language: &*language,
        oracles: &oracles,
        access,
        is_thorough: access == Access::Free || settings.oracles.are_given(),
        has_transactions: !is_read_only && can_transact,
        artifacts: keeps_artifacts.then(|| Artifacts::new(Some(output_dir))).transpose()?,
        findings: reduction_steps.map(|steps| (&findings, steps)),
        report: Report { output, language: &*language, builds, shows_rows, rows, file },
        exit: Exit::NothingNew,
        faults: Vec::new(),
    };
    let ended = match access {
        Access::Free => files.chunks(1).try_for_each(|file| job.run(executor, tally, &[], file)),
        _ => job.run(executor, tally, setup, files),
    };
    if ended.is_ok() && is_read_only && reduction_steps.is_some() && !job.faults.is_empty() {
        // The verdicts stand, whatever becomes of the findings.
        if let Err(error) = reduce_elsewhere(&mut job, stand_in.as_ref(), session) {
            output.say(&format!("\nNot everything has a finding: {error:#}"));
        }
    }
    output.end_status();
    record.statements = job.report.rows;
    findings.finish();
    record.findings = findings.entries();
    record.findings.iter_mut().for_each(|entry| entry.fails = true);
    ended?;
    findings.check_disk()?;
    Ok(job.exit)
}

/// The release that has the server's dialect, for gdbfuzz to start by itself.
fn stand_in(targets: &Targets, dialect: &str) -> Option<Targets> {
    let mut releases = targets.main.installable_versions().into_iter();
    let main = releases.find(|release| release.built_in_dialect().name() == dialect)?;
    Some(targets.with_main(main))
}

/// A reduction writes, which the user's server must not see.
fn reduce_elsewhere(
    job: &mut Job,
    stand_in: Option<&Targets>,
    session: &Session,
) -> anyhow::Result<()> {
    let stand_in = stand_in.context("gdbfuzz has no release of this engine to reduce on")?;
    session.output.say(&format!("\nReducing on {}, which gdbfuzz starts itself.", stand_in.main));
    match session.start_quietly(stand_in)? {
        Some(mut executor) => job.reduce(&mut executor, &[]),
        None => Ok(()),
    }
}

/// A page that nobody asked for fails no run, as where the working folder is read-only.
fn publish(record: &mut Run, settings: &Settings, output: &Output) -> anyhow::Result<()> {
    let reports = &settings.reports;
    let published = reports.publish(record);
    output.say(&match &published {
        Ok(()) => format!("\nThe report is {}", reports.page().display()),
        Err(error) => format!("\nThere is no report: {error:#}"),
    });
    let is_asked_for =
        settings.is_output_dir_given || reports.junit.is_some() || reports.markdown.is_some();
    if is_asked_for { published } else { Ok(()) }
}

/// The statements that are not right, and the count of each verdict.
fn summary(record: &Run) -> String {
    const MOST_LISTED: usize = 50;
    let others = record.statements.iter().filter(|it| it.judgement != Judgement::Right);
    let lines = others
        .take(MOST_LISTED)
        .map(|it| format!("  {}: {}\n", it.place(), clip(it.headline(), 160)));
    let gaps = record.gaps.iter().map(|gap| format!(" Incomplete: {gap}."));
    format!(
        "\n{}{}.{}",
        String::from_iter(lines),
        judgements(&record.statements),
        String::from_iter(gaps)
    )
}
