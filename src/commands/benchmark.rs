//! `gdbfuzz benchmark`.

use anyhow::ensure;
use clap::Args;
use gdbfuzz_campaign::benchmark;
use gdbfuzz_campaign::exit::{Exit, Usage};

use crate::args::FuzzArgs;

#[derive(Args)]
pub struct BenchmarkArgs {
    /// Leave out the bare loop, which takes about as long again
    #[arg(long)]
    no_floor: bool,
    #[command(flatten)]
    fuzz: FuzzArgs,
}

pub fn run(BenchmarkArgs { no_floor, fuzz: args }: BenchmarkArgs) -> anyhow::Result<Exit> {
    let is_fresh = !args.resume && args.replay.is_none();
    ensure!(is_fresh, Usage("a benchmark is a new run, and takes no --resume or --replay".into()));
    benchmark::run(args.output.session()?, args.settings()?, !no_floor)
}
