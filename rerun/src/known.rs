//! `gdbfuzz known status` and `known prune`: how each known issue fares on a build.

use std::path::Path;

use gdbfuzz_campaign::event::Event;
use gdbfuzz_campaign::exit::Exit;
use gdbfuzz_campaign::session::{Session, tester_of};
use gdbfuzz_campaign::targets::Targets;
use gdbfuzz_findings::known::{self, Issue, Replayed};
use gdbfuzz_findings::text::{clip, count};
use gdbfuzz_replay::Standing;
use itertools::Itertools;

#[derive(Clone, Copy)]
enum Status<'a> {
    Fails,
    TwinOf(&'a Issue),
    Fixed,
    /// It passes, but was recorded on a later release.
    Absent,
    Changed,
    Stale,
}

/// With `prunes`, the issues that are fixed are removed, and twins are moved into one folder.
pub fn run(
    session: &Session,
    targets: &Targets,
    folder: &Path,
    prunes: bool,
) -> anyhow::Result<Exit> {
    let (all, engine) = (known::read(folder)?, targets.main.to_string());
    let issues = all.iter().filter(|issue| issue.is_for(targets.main.engine_name())).collect_vec();
    let Some(mut executor) = session.start(targets)? else { return Ok(Exit::Incomplete) };
    let language = tester_of(&executor)?;
    let replays: Vec<Replayed> =
        issues.iter().map(|issue| issue.replay(&mut executor, &*language)).try_collect()?;
    if executor.is_stopped() {
        session.output.say("Stopped before the end, so nothing was changed.");
        return Ok(Exit::Incomplete);
    }
    let findings = issues.iter().zip(&replays).map(|(issue, it)| (*issue, it.finding.as_ref()));
    let twins = known::twins(&findings.collect_vec(), &*language);
    let width = issues.iter().map(|issue| issue.name.len()).max().unwrap_or(0);
    let mut statuses = Vec::new();
    for ((issue, replayed), twin) in issues.iter().zip(&replays).zip(twins) {
        let status = match (replayed.standing, twin) {
            (_, Some(at)) => Status::TwinOf(issues[at]),
            (Standing::Fails, _) => Status::Fails,
            (Standing::Passes, _) if issue.is_newer_than(&engine) => Status::Absent,
            (Standing::Passes, _) => Status::Fixed,
            (Standing::Unjudged, _) if replayed.changed.is_some() => Status::Changed,
            (Standing::Unjudged, _) => Status::Stale,
        };
        let (name, twin_of) = (&issue.name, twin.map(|at| issues[at].name.as_str()));
        let about = twin_of.map_or(clip(&issue.acceptance.title, 120), |it| format!("of {it}"));
        let event = Event::Known {
            name,
            standing: replayed.standing,
            status: issue.acceptance.status,
            twin_of,
        };
        session
            .output
            .report(&event, format!("  {:8} {name:width$}  {about}", status.word()).trim_end());
        statuses.push(status);
    }
    let counts = statuses.iter().map(|status| status.word()).sorted().dedup_with_count();
    let counts = counts.map(|(number, word)| format!("{word} {number}")).join(", ");
    let others = match all.len() - issues.len() {
        0 => String::new(),
        others => format!(" {others} more are for other engines."),
    };
    let colon = if counts.is_empty() { "" } else { ": " };
    session
        .output
        .say(&format!("\n{} on {engine}{colon}{counts}.{others}", count(issues.len(), "issue")));
    if prunes {
        prune(session, issues.into_iter().zip(statuses))?;
    }
    Ok(Exit::NothingNew)
}

fn prune<'a>(
    session: &Session,
    issues: impl Iterator<Item = (&'a Issue, Status<'a>)>,
) -> anyhow::Result<()> {
    for (issue, status) in issues {
        let name = &issue.name;
        let (twin_of, text) = match status {
            Status::Fixed => {
                issue.remove()?;
                (None, format!("Removed {name}"))
            }
            Status::TwinOf(kept) => {
                issue.move_into(kept)?;
                (Some(kept.name.as_str()), format!("Moved {name} into {}", kept.name))
            }
            _ => continue,
        };
        session.output.report(&Event::Removed { name, twin_of }, &text);
    }
    Ok(())
}

impl Status<'_> {
    fn word(self) -> &'static str {
        match self {
            Status::Fails => "fails",
            Status::TwinOf(_) => "twin",
            Status::Fixed => "fixed",
            Status::Absent => "absent",
            Status::Changed => "changed",
            Status::Stale => "stale",
        }
    }
}
