//! `gdbfuzz probe`.

use clap::Args;
use gdbfuzz_campaign::exit::Exit;
use gdbfuzz_case::Header;
use gdbfuzz_probe::parse_name;

use crate::args::{EngineArgs, OutputArgs};

#[derive(Args)]
pub struct ProbeArgs {
    /// The name of the new dialect
    #[arg(long, value_name = "NAME", default_value = "draft", value_parser = parse_name)]
    name: String,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

pub fn run(args: ProbeArgs) -> anyhow::Result<Exit> {
    let targets = args.engine.engines()?.targets(&Header::default())?;
    gdbfuzz_probe::run(&args.output.session()?, &targets, args.name)?;
    Ok(Exit::NothingNew)
}
