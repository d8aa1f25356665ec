//! A finding that no record describes, as far as the files in its folder tell.

use std::fs;
use std::path::Path;

use gdbfuzz_language::Language;
use gdbfuzz_replay::Ending;
use itertools::Itertools;
use serde::Deserialize;

use crate::files::{CASE, SUMMARY, SUMMARY_FORMAT, read_cases, read_json};
use crate::report::log_start;
use crate::run::{Entry, Exhibit, Novelty, Picture, Rows, Run};
use crate::{Error, Harm, Rank};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Summary {
    id: String,
    title: String,
    rank: Rank,
    harm: Option<Harm>,
    same_as: Option<String>,
    count: u64,
    new: bool,
    build: String,
    reduction: Ending,
}

/// Gives it with a run that names only its engine. `None` if the folder is not a finding's.
pub(super) fn read(
    folder: &Path,
    languages: &[&dyn Language],
) -> Result<Option<(Entry, Run)>, Error> {
    if !folder.join(SUMMARY).is_file() {
        return Ok(None);
    }
    let summary: Summary = read_json(&folder.join(SUMMARY), SUMMARY_FORMAT)?;
    if summary.same_as.is_some() {
        return Ok(None);
    }
    let file = read_cases(&folder.join(CASE))?;
    let text = |name: &str| fs::read_to_string(folder.join(name)).ok();
    let script = languages.iter().find_map(|it| Some((it, text(&format!("repro.{}", it.name()))?)));
    let setup = file.cases.first().and_then(|case| case.steps.split_last()).map(|(_, setup)| setup);
    let graph = script.as_ref().zip(setup).and_then(|((it, _), setup)| it.graph_after(setup));
    let sides = [["Expected", "Actual"], ["Left", "Right"]].into_iter().find_map(|names| {
        let [one, other] = names.map(|name| text(&format!("{}.txt", name.to_lowercase())));
        let [one, other] = [one?, other?].map(|it| it.lines().map(String::from).collect_vec());
        Some(vec![side(names[0], &one, &other), side(names[1], &other, &one)])
    });
    let entry = Entry {
        id: summary.id,
        title: summary.title,
        rank: summary.rank,
        harm: summary.harm,
        novelty: if summary.new { Novelty::New } else { Novelty::NoRegression },
        fails: summary.new,
        count: summary.count,
        first_seen: 0.0,
        folder: folder.file_name().map(|name| name.to_string_lossy().into()),
        issue: None,
        is_minimal: summary.reduction == Ending::Minimal,
        exhibits: vec![Exhibit {
            statements: script.map(|(_, script)| script).unwrap_or_default(),
            sides: sides.unwrap_or_default(),
            ..Exhibit::default()
        }],
        graph: graph.as_ref().map(Picture::of),
        remarks: vec!["No run's record describes it, so it is read from its folder.".into()],
        log: log_start(&text("server.log").unwrap_or_default()),
        events: Vec::new(),
        variant_key: None,
        variants: Vec::new(),
    };
    let engine = file.header.engine.unwrap_or_default();
    Ok(Some((entry, Run { engine, build: summary.build, ..Run::default() })))
}

fn side(name: &str, rows: &[String], others: &[String]) -> Rows {
    let mut partners = others.iter().counts();
    let is_unmatched =
        |row: &&String| partners.get_mut(*row).filter(|it| **it > 0).map(|it| *it -= 1).is_none();
    Rows::new(name, rows, &rows.iter().filter(is_unmatched).cloned().collect_vec())
}
