//! `gdbfuzz probe`.

use clap::Args;
use gdbfuzz_campaign::event::Event;
use gdbfuzz_campaign::exit::Exit;
use gdbfuzz_case::Header;
use gdbfuzz_probe::{Extent, Probe, parse_name};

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
    let session = args.output.session()?;
    let (settings, is_verbose) = (session.settings_for(&targets), session.output.is_verbose());
    let probe = Probe { target: &targets.main, settings, is_verbose };
    let draft = probe.draft(probe.start()?, extent)?;
    let text = draft.text(&args.name)?;
    let event =
        Event::Dialect { build: &draft.build, notes: &draft.notes, text: &text, path: None };
    session.output.report(&event, text.trim_end());
    Ok(Exit::NothingNew)
}
