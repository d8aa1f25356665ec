//! `gdbfuzz features`.

use std::path::PathBuf;

use clap::Args;
use gdbfuzz_campaign::exit::Exit;
use gdbfuzz_campaign::features;
use gdbfuzz_connectors::{Settings, Target, built_in_dialects, read_dialect_file};

use crate::args::OutputArgs;

#[derive(Args)]
pub struct FeaturesArgs {
    /// Also spelt -db. Show only this engine's column
    #[arg(long, alias = "db", value_name = "DB")]
    database: Option<String>,
    /// Show only the column of the dialect in this file
    #[arg(long, value_name = "FILE", conflicts_with = "database")]
    dialect: Option<PathBuf>,
    /// Print one JSON event a line
    #[arg(long)]
    json: bool,
}

pub fn run(args: FeaturesArgs) -> anyhow::Result<Exit> {
    let dialects = match (&args.database, &args.dialect) {
        (_, Some(path)) => vec![read_dialect_file(path)?],
        (Some(text), _) => vec![Target::parse(text, Settings::default())?.dialect()],
        (None, None) => built_in_dialects(),
    };
    features::list(&OutputArgs::quiet(args.json).session()?.output, dialects)?;
    Ok(Exit::NothingNew)
}
