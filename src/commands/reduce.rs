//! `gdbfuzz reduce`.

use std::path::PathBuf;

use clap::Args;
use gdbfuzz_campaign::exit::Exit;
use gdbfuzz_rerun::{Script, reduce};

use crate::args::{EngineArgs, GateArgs, OutputArgs};

#[derive(Args)]
pub struct ReduceArgs {
    /// A case file, a GDBMeter log or plain statements
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// Where the findings go
    #[arg(long, value_name = "DIR", default_value = "logs")]
    output_dir: PathBuf,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

pub fn run(args: ReduceArgs) -> anyhow::Result<Exit> {
    let script = Script::read(&args.file, &args.engine.engines()?)?;
    reduce::run(&args.output.session()?, &script, &args.gate.policy(true), &args.output_dir)
}
