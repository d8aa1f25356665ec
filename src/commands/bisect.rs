//! `gdbfuzz bisect`.

use std::path::PathBuf;

use clap::Args;
use gdbfuzz_campaign::exit::Exit;
use gdbfuzz_rerun::bisect::{self, Bisection};

use crate::args::{EngineArgs, OutputArgs};

#[derive(Args)]
pub struct BisectArgs {
    /// A file that --replay takes. Or a finding's folder or an output folder, whose reports then
    /// name the releases
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// Versions to try, or builds as -db takes them [default: it halves its way through all releases]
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
    if args.file.is_dir() {
        let (session, engines) = (args.output.session()?, args.engine.engines()?);
        return bisect::of_findings(&session, &args.file, &engines, &args.versions);
    }
    let bisection = Bisection::read(&args.file, &args.engine.engines()?, &args.versions)?;
    bisection.run(&args.output.session()?, args.output_dir.as_deref())
}
