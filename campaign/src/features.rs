//! `gdbfuzz features`: the names that `--focus` and `--without` take.

use std::sync::Arc;

use gdbfuzz_connectors::AnyDialect;
use gdbfuzz_language::{FeatureEntry, Language};
use itertools::Itertools;

use crate::event::Event;
use crate::exit::Usage;
use crate::languages::{standard_testers, tester};
use crate::output::Output;

/// Prints a table for each language that any of the dialects has.
pub fn list(output: &Output, dialects: Vec<AnyDialect>) -> Result<(), Usage> {
    let testers: Vec<_> = dialects.into_iter().map(|it| tester(it, None)).try_collect()?;
    let languages = standard_testers().into_iter().map(|language| {
        testers.iter().filter(|tester| tester.name() == language.name()).collect_vec()
    });
    for (place, testers) in languages.filter(|testers| !testers.is_empty()).enumerate() {
        if place > 0 {
            output.say("");
        }
        show_table(output, &testers);
    }
    Ok(())
}

/// The testers are of one language, with each engine's from oldest to newest.
fn show_table(output: &Output, testers: &[&Arc<dyn Language>]) {
    let dialects = testers.iter().map(|it| (it.dialect_name(), it.features())).collect_vec();
    let engines = dialects.chunk_by(|a, b| engine_and_version(a.0).0 == engine_and_version(b.0).0);
    let line = |name: &str, cells: Vec<String>, about: &str| {
        let cells = cells.iter().map(|cell| format!("{cell:12}")).join("");
        format!("{name:26}{cells}{about}").trim_end().to_string()
    };
    let names = engines.clone().map(|versions| engine_and_version(versions[0].0).0.into());
    output.say(&line("feature", names.collect(), ""));
    for (row, FeatureEntry { name, about, .. }) in dialects[0].1.iter().enumerate() {
        let cells = engines.clone().map(|versions| support(row, versions)).collect();
        let having = dialects.iter().filter(|(_, features)| features[row].is_present);
        let event = Event::Feature {
            feature: name,
            language: testers[0].name(),
            description: about,
            dialects: having.map(|(dialect, _)| *dialect).collect(),
        };
        output.report(&event, &line(name, cells, about));
    }
}

fn engine_and_version(dialect: &str) -> (&str, &str) {
    dialect.split_once('-').unwrap_or((dialect, ""))
}

/// Which of an engine's versions, oldest first, have the feature in this row.
fn support(row: usize, versions: &[(&str, Vec<FeatureEntry>)]) -> String {
    let has = |(_, features): &(&str, Vec<FeatureEntry>)| features[row].is_present;
    match versions.iter().position(has) {
        None => "-".into(),
        Some(first) if !versions[first..].iter().all(has) => "some".into(),
        Some(0) => "yes".into(),
        Some(first) => format!("{}+", engine_and_version(versions[first].0).1),
    }
}
