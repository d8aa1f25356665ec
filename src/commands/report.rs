//! `gdbfuzz report`.

use std::path::PathBuf;

use clap::Args;
use gdbfuzz_campaign::exit::Exit;
use gdbfuzz_campaign::reports;

use crate::args::{OutputArgs, ReportArgs};

#[derive(Args)]
pub struct MergeArgs {
    /// The output folders of runs or shards
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// Where report.html and a copy of each finding go
    #[arg(long, value_name = "DIR", default_value = "logs/merged")]
    output_dir: PathBuf,
    /// Print one JSON event a line, and nothing else, on standard output
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    files: ReportArgs,
}

pub fn run(args: MergeArgs) -> anyhow::Result<Exit> {
    let output = OutputArgs::quiet(args.json).session()?.output;
    reports::merge(&output, &args.folders, &args.files.beside(args.output_dir))
}
