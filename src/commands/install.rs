//! `gdbfuzz install`: fetches engines ahead of their first use.

use anyhow::Context;
use clap::Args;
use gdbfuzz_campaign::exit::Exit;
use gdbfuzz_connectors::{Settings, Target};
use itertools::Itertools;

use crate::args::OutputArgs;

#[derive(Args)]
pub struct InstallArgs {
    /// As -db takes it, such as neo4j or falkordb@4.22.1
    #[arg(value_name = "DB", required = true)]
    databases: Vec<String>,
}

pub fn run(args: InstallArgs) -> anyhow::Result<Exit> {
    let parse = |text: &String| Target::parse(text, Settings::default());
    let targets: Vec<Target> = args.databases.iter().map(parse).try_collect()?;
    let session = OutputArgs::default().session()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    for target in targets {
        let installed = runtime.block_on(session.stop.run_until_cancelled(target.install()));
        session.output.say(&match installed.context("the install was interrupted")?? {
            Some(folder) => format!("{target} is installed in {}", folder.display()),
            None => format!("{target} needs no install"),
        });
    }
    Ok(Exit::NothingNew)
}
