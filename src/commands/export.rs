//! `gdbfuzz export`.

use std::path::PathBuf;

use clap::Args;
use gdbfuzz_campaign::exit::Exit;

use crate::args::{OutputArgs, TargetArgs};

#[derive(Args)]
pub struct ExportArgs {
    /// A finding's folder, or a case file
    #[arg(value_name = "FINDING")]
    finding: PathBuf,
    #[command(flatten)]
    target: TargetArgs,
}

pub fn run(args: ExportArgs) -> anyhow::Result<Exit> {
    let text = gdbfuzz_suite::export(&args.finding, &args.target.engines(Default::default())?)?;
    OutputArgs::default().session()?.output.print_file(&text);
    Ok(Exit::NothingNew)
}
