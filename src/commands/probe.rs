//! `gdbfuzz probe`.

use clap::Args;
use gdbfuzz_campaign::exit::Exit;
use gdbfuzz_case::Header;
use gdbfuzz_probe::{Extent, parse_name};

use crate::args::{EngineArgs, OutputArgs};

#[derive(Args)]
pub struct ProbeArgs {
    /// The name of the new dialect
    #[arg(long, value_name = "NAME", default_value = "draft", value_parser = parse_name)]
    name: String,
    /// Only add the functions that the engine lists and its dialect lacks
    #[arg(long)]
    catalogue: bool,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

pub fn run(args: ProbeArgs) -> anyhow::Result<Exit> {
    let targets = args.engine.engines()?.targets(&Header::default())?;
    let extent = if args.catalogue { Extent::Catalogue } else { Extent::Everything };
    gdbfuzz_probe::run(&args.output.session()?, &targets, args.name, extent)?;
    Ok(Exit::NothingNew)
}
