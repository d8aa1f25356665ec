//! `gdbfuzz check`.

use std::path::PathBuf;

use clap::{Args, value_parser};
use gdbfuzz_campaign::exit::Exit;
use gdbfuzz_check::{Settings, Workload};
use gdbfuzz_replay::DEFAULT_STEPS;

use crate::args::{EngineArgs, OracleArgs, OutputArgs, ReportArgs};

/// It is apart from that of a fuzzing run, whose page would be replaced.
const OUTPUT_DIR: &str = "logs/check";

#[derive(Args)]
pub struct CheckArgs {
    /// Plain statements, or a folder of such files. Without --setup, each file starts on an empty database
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Statements that are loaded once, and not judged. The files then run on that database in turn
    #[arg(long, value_name = "FILE")]
    setup: Vec<PathBuf>,
    /// Judge the data that the server at --url holds. Nothing is written, which the engine enforces
    #[arg(long, requires = "url", conflicts_with_all = ["setup", "against", "wipe"])]
    read_only: bool,
    /// Where the page and the findings go. If given, each file's statements, rows and server log too
    /// [default: logs/check]
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    /// Give the verdicts, and make no findings
    #[arg(long)]
    no_reduce: bool,
    /// The candidates that one reduction may run on the engine
    #[arg(long, value_name = "N", default_value_t = DEFAULT_STEPS, value_parser = value_parser!(u64).range(1..))]
    reduce_steps: u64,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    oracles: OracleArgs,
    #[command(flatten)]
    reports: ReportArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

pub fn run(args: CheckArgs) -> anyhow::Result<Exit> {
    let mut engines = args.engine.engines()?;
    engines.settings.read_only = args.read_only;
    let settings = Settings {
        oracles: args.oracles.oracles(),
        reduction_steps: (!args.no_reduce).then_some(args.reduce_steps),
        is_output_dir_given: args.output_dir.is_some(),
        reports: args.reports.beside(args.output_dir.unwrap_or(OUTPUT_DIR.into())),
        replay_flags: args.engine.replay_flags(),
    };
    let workload =
        Workload::read(&args.setup, &args.files, &engines, &settings.reports.output_dir)?;
    gdbfuzz_check::run(&args.output.session()?, &workload, &settings)
}
