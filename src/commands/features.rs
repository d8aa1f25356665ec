//! `gdbfuzz features`: the names that `--focus` and `--without` take.

use clap::Args;
use gdbfuzz_connectors::{Settings, Target, built_in_dialects};
use gdbfuzz_cypher::Feature;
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
    let width = Feature::iter().map(|feature| feature.to_string().len()).max().unwrap_or(0);
    let names = dialects.iter().map(|dialect| &dialect.name).join("  ");
    output.say(&format!("{:width$}  {names}", "feature"));
    for feature in Feature::iter() {
        let (name, about) = (feature.to_string(), feature.get_documentation().unwrap_or_default());
        let marks = dialects.iter().map(|dialect| {
            format!("{:1$}", if dialect.has(feature) { "yes" } else { "-" }, dialect.name.len())
        });
        let text = format!("{name:width$}  {}  {about}", marks.format("  "));
        let having = dialects.iter().filter(|dialect| dialect.has(feature));
        let having = having.map(|dialect| &dialect.name).collect_vec();
        let fields = json!({"Feature": name, "Description": about, "Dialects": having});
        output.report("feature", fields, &text);
    }
    Ok(Exit::NothingNew)
}
