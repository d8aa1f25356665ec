//! `gdbfuzz bisect`.

use std::path::PathBuf;

use clap::Args;
use gdbfuzz_campaign::exit::Exit;
use gdbfuzz_rerun::bisect::Bisection;

use crate::args::{EngineArgs, OutputArgs};

#[derive(Args)]
pub struct BisectArgs {
    /// A finding's case.test, or any other file that --replay takes
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// Versions, or builds as -db takes them [default: all that gdbfuzz can install]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    versions: Vec<String>,
    /// Keep the statements, rows and server log of each version here
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

pub fn run(args: BisectArgs) -> anyhow::Result<Exit> {
    let bisection = Bisection::read(&args.file, &args.engine.engines()?, &args.versions)?;
    bisection.run(&args.output.session()?, args.output_dir.as_deref())
}
