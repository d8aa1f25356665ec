//! `gdbfuzz report`: merges output folders into one report and one verdict.

use std::path::PathBuf;

use gdbfuzz_findings::merge::{Found, Report, Verdict};
use gdbfuzz_findings::run::{Counts, Novelty};
use gdbfuzz_findings::text::{clip, indent};
use gdbfuzz_language::Language;
use gdbfuzz_replay::Standing;
use itertools::Itertools;

use super::Reports;
use crate::event::{Event, MergedFinding, MissingShards};
use crate::exit::Exit;
use crate::languages::standard_testers;
use crate::output::Output;

pub fn merge(output: &Output, folders: &[PathBuf], reports: &Reports) -> anyhow::Result<Exit> {
    let testers = standard_testers();
    let languages = testers.iter().map(|tester| &**tester as &dyn Language).collect_vec();
    let mut report = Report::of_folders(folders, &reports.output_dir, &languages)?;
    report.collect_into(&reports.output_dir)?;
    reports.write(&report)?;
    let exit = match report.verdict {
        Verdict::Passed => Exit::NothingNew,
        Verdict::Failed => Exit::Found,
        Verdict::Incomplete | Verdict::Running => Exit::Incomplete,
    };
    let page = reports.page().display().to_string();
    let text = format!("{}. The report is {page}", text(&report));
    output.report(&event(&report, page, exit), &text);
    Ok(exit)
}

fn event(report: &Report, page: String, exit: Exit) -> Event<'_> {
    let list =
        report.findings().into_iter().map(|Found { entry, engine, runs, folder, .. }| {
            MergedFinding {
                id: &entry.id,
                title: &entry.title,
                rank: entry.rank,
                count: entry.count,
                new: entry.novelty == Novelty::New,
                fails: entry.fails,
                engine,
                runs: *runs,
                folder: folder.as_ref().map(|folder| folder.display().to_string()),
            }
        });
    let missing = report.missing.iter().map(|it| MissingShards {
        engine: &it.engine,
        seed: it.seed.to_string(),
        count: it.count,
        shards: &it.ranges,
    });
    Event::ReportSummary {
        total: Counts { findings: list.len() as u64, ..report.total },
        runs: report.parts.len(),
        oracles: &report.oracles,
        features: &report.features,
        new: report.findings_that_are(Novelty::New).len(),
        known: report.findings_that_are(Novelty::Known).len(),
        fixed: report.known_that(Standing::Passes).iter().map(|(_, it)| &*it.name).collect(),
        list: list.collect(),
        missing: missing.collect(),
        gaps: &report.problems,
        notes: &report.notes,
        report: page,
        exit,
    }
}

fn text(report: &Report) -> String {
    let mut parts = vec![format!("{}: {}.", report.subject(), report.effort())];
    let names_engines = report.has_several_engines();
    let on = |engine: &str| if names_engines { format!(", on {engine}") } else { String::new() };
    let mut list = |heading: &str, lines: Vec<String>| {
        parts.extend(
            (!lines.is_empty()).then(|| format!("{heading}:\n{}", indent(&lines.join("\n"), 2))),
        );
    };
    for novelty in Novelty::ALL {
        let lines =
            report.findings_that_are(novelty).into_iter().map(|Found { entry, engine, .. }| {
                let (name, title) =
                    (entry.folder.as_ref().unwrap_or(&entry.id), clip(&entry.title, 120));
                format!("{:14} {:>6}  {name:23}  {title}{}", entry.rank, entry.count, on(engine))
            });
        list(novelty.heading(), lines.collect());
    }
    let fixed = report.known_that(Standing::Passes).into_iter();
    list(
        "Known issues now fixed",
        fixed.map(|(engine, it)| it.name.clone() + &on(engine)).collect(),
    );
    list("Notes", report.notes.clone());
    list("Incomplete", report.problems.clone());
    parts.push(report.headline());
    parts.join("\n\n")
}
