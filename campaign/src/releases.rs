//! Runs findings on other releases, so that their reports can say which have the fault.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use gdbfuzz_case::CaseFile;
use gdbfuzz_findings::releases::{self, Recorded};
use gdbfuzz_findings::text::count;
use gdbfuzz_replay::{Executor, Standing};

use crate::session::Session;
use crate::targets::Targets;

/// One clean run does not show that a flaky fault is absent.
const RUNS: u32 = 3;
/// A shorter run is not kept waiting for other servers.
const SHORTEST_RUN: Duration = Duration::from_secs(60);
/// After a run, this takes at most one part in so many of its time.
const SHARE: u32 = 10;

/// The standing of each finding on the main engine, for as many as there is time for.
pub fn standings(
    session: &Session,
    targets: &Targets,
    findings: &[Recorded],
    deadline: Option<Instant>,
) -> anyhow::Result<Vec<Standing>> {
    let mut standings = Vec::new();
    let Some(mut executor) = session.start_quietly(targets)? else { return Ok(standings) };
    for Recorded { file, symptom, .. } in findings {
        let standing = standing(&mut executor, file, symptom.as_deref())?;
        if executor.is_stopped() {
            break;
        }
        standings.push(standing);
        if deadline.is_some_and(|end| end <= Instant::now()) {
            break;
        }
    }
    Ok(standings)
}

/// A release that fails the case in another way may have another fault.
fn standing(
    executor: &mut Executor,
    file: &CaseFile,
    symptom: Option<&str>,
) -> anyhow::Result<Standing> {
    let Some(case) = file.cases.first() else { return Ok(Standing::Unjudged) };
    let record = executor.insist(case, RUNS)?;
    let mut names = record.alarms.iter().map(|alarm| alarm.symptom.name());
    Ok(match Standing::of(&record, case) {
        Standing::Fails if symptom.is_some_and(|own| !names.any(|it| it == own)) => {
            Standing::Unjudged
        }
        standing => standing,
    })
}

/// Tries a run's new findings on the other releases that are installed, the newest first.
pub(crate) fn try_installed(
    session: &Session,
    targets: &Targets,
    folders: &[PathBuf],
    elapsed: Duration,
) -> anyhow::Result<()> {
    if elapsed < SHORTEST_RUN || session.stop.is_cancelled() || folders.is_empty() {
        return Ok(());
    }
    let (own, deadline) = (targets.main.to_string(), Instant::now() + elapsed / SHARE);
    let mut builds = targets.main.installable_versions();
    builds.retain(|build| build.is_installed() && build.to_string() != own);
    if builds.is_empty() {
        return Ok(());
    }
    let findings = folders.iter().flat_map(|it| releases::findings_in(it)).flatten();
    let findings = Vec::from_iter(findings);
    let (new, others) =
        (count(findings.len(), "new finding"), count(builds.len(), "other installed release"));
    session.output.say(&format!("Trying {new} on {others}."));
    for build in builds.into_iter().rev().take_while(|_| Instant::now() < deadline) {
        let name = build.to_string();
        // A release that cannot run here says nothing about this run.
        let tried = standings(session, &targets.with_main(build), &findings, Some(deadline));
        let tried =
            tried.inspect_err(|error| tracing::warn!(name, %error, "could not try a release"));
        for (finding, standing) in findings.iter().zip(tried.unwrap_or_default()) {
            finding.record(&name, standing)?;
        }
    }
    Ok(())
}
