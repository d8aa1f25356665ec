//! `gdbfuzz generate`: prints an iteration again, byte for byte as a run logs it.

use std::io::{self, ErrorKind, Write};

use anyhow::Context;
use clap::Args;
use gdbfuzz_campaign::exit::Exit;
use gdbfuzz_campaign::fuzz::iteration_file;
use gdbfuzz_campaign::{departures, languages};
use gdbfuzz_case::Header;
use gdbfuzz_connectors::{Settings, Target};

use crate::args::{AimArgs, TargetArgs};

#[derive(Args)]
pub struct GenerateArgs {
    /// The run's seed
    #[arg(long)]
    seed: u64,
    /// The iteration's number. A run counts from 1
    #[arg(long, value_name = "N", default_value_t = 1)]
    iteration: u64,
    #[command(flatten)]
    aim: AimArgs,
    #[command(flatten)]
    target: TargetArgs,
}

pub fn run(args: GenerateArgs) -> anyhow::Result<Exit> {
    let targets = args.target.engines(Settings::default())?.targets(&Header::default())?;
    let selection = args.aim.selection();
    // A run finds out from its engine which departures are absent, and notes them in the header.
    let (dialect, against) = (targets.main.dialect(), targets.against.as_ref());
    let mut absent = departures::names(&dialect);
    absent.retain(|name| selection.without.contains(name));
    let dialect = departures::without(&dialect, &absent);
    let tester = languages::tester(dialect, against.map(Target::dialect))?;
    let mut plan = selection.plan(tester, args.seed)?;
    plan.aim.without.extend(absent);
    let text = iteration_file(&targets, &plan, args.iteration).to_string();
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
        written => written.context("cannot write the iteration")?,
    }
    Ok(Exit::NothingNew)
}
