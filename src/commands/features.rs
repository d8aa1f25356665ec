//! `gdbfuzz features`: the names that `--focus` and `--without` take.

use std::sync::Arc;

use clap::Args;
use gdbfuzz_connectors::{Settings, Target, built_in_dialects};
use gdbfuzz_cypher::{Dialect, Feature};
use gdbfuzz_replay::CancellationToken;
use itertools::Itertools;
use serde_json::json;
use strum::{EnumMessage, IntoEnumIterator};

use crate::args::OutputArgs;
use crate::exit::Exit;
use crate::output::Output;

#[derive(Args)]
pub struct FeaturesArgs {
    /// Also spelt -db. Show only this engine's column
    #[arg(long, alias = "db", value_name = "DB")]
    database: Option<String>,
    /// Print one JSON event a line
    #[arg(long)]
    json: bool,
}

pub fn run(args: &FeaturesArgs) -> anyhow::Result<Exit> {
    let output =
        Output::new(&OutputArgs { json: args.json, verbose: false }, CancellationToken::new());
    let dialects = match &args.database {
        Some(text) => vec![Target::parse(text, Settings::default())?.dialect()],
        None => built_in_dialects(),
    };
    let engines = dialects.iter().chunk_by(|dialect| engine_and_version(dialect).0);
    let engines = engines.into_iter().map(|(name, all)| (name, all.collect_vec())).collect_vec();
    let line = |name: &str, cells: Vec<String>, about: &str| {
        let cells = cells.iter().map(|cell| format!("{cell:12}")).join("");
        format!("{name:26}{cells}{about}").trim_end().to_string()
    };
    output.say(&line("feature", engines.iter().map(|(name, _)| name.to_string()).collect(), ""));
    for feature in Feature::iter() {
        let (name, about) = (feature.to_string(), feature.get_documentation().unwrap_or_default());
        let cells = engines.iter().map(|(_, versions)| support(feature, versions)).collect();
        let having = dialects.iter().filter(|dialect| dialect.has(feature));
        let having = having.map(|dialect| &dialect.name).collect_vec();
        let fields = json!({"Feature": name, "Description": about, "Dialects": having});
        output.report("feature", fields, &line(&name, cells, about));
    }
    Ok(Exit::NothingNew)
}

fn engine_and_version(dialect: &Dialect) -> (&str, &str) {
    dialect.name.split_once('-').unwrap_or((&dialect.name, ""))
}

/// Which of an engine's versions, oldest first, have the feature.
fn support(feature: Feature, versions: &[&Arc<Dialect>]) -> String {
    match versions.iter().position(|dialect| dialect.has(feature)) {
        None => "-".into(),
        Some(first) if !versions[first..].iter().all(|each| each.has(feature)) => "some".into(),
        Some(0) => "yes".into(),
        Some(first) => format!("{}+", engine_and_version(versions[first]).1),
    }
}
