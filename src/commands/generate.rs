//! `gdbfuzz generate`: prints an iteration again, byte for byte as a run logs it.

use std::io::{self, ErrorKind, Write};

use anyhow::Context;
use clap::Args;
use gdbfuzz_case::Header;
use gdbfuzz_connectors::Settings;

use crate::args::{AimArgs, TargetArgs};
use crate::campaign::iteration_file;
use crate::exit::Exit;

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

pub fn run(args: &GenerateArgs) -> anyhow::Result<Exit> {
    let targets = args.target.targets(&Header::default(), Settings::default())?;
    let plan = args.aim.plan(targets.tester()?, args.seed)?;
    let text = iteration_file(&targets, &plan, args.iteration).to_string();
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
        written => written.context("cannot write the iteration")?,
    }
    Ok(Exit::NothingNew)
}
