//! `gdbfuzz test`.

use std::path::PathBuf;

use anyhow::ensure;
use clap::{Args, value_parser};
use gdbfuzz_campaign::exit::{Exit, Usage};
use gdbfuzz_suite::{Collection, Filter, Settings};

use crate::args::{EngineArgs, OutputArgs};

#[derive(Args)]
pub struct TestArgs {
    /// Case files, or folders in which to look for .test files
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Only this group: a -GROUP, a -TEST, or a file or folder without them. `*` is any text
    #[arg(long = "group", value_name = "NAME")]
    groups: Vec<String>,
    /// Only the cases of this name. `*` is any text
    #[arg(long = "case", value_name = "NAME")]
    cases: Vec<String>,
    /// Also run the cases marked -SLOW
    #[arg(long)]
    slow: bool,
    /// Name the cases, and run none
    #[arg(long, conflicts_with_all = ["bless", "junit", "output_dir"])]
    list: bool,
    /// Workers, each with a database of its own
    #[arg(short, long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u16).range(1..=256))]
    jobs: u16,
    /// Stop at the first case that fails
    #[arg(long, conflicts_with = "bless")]
    fail_fast: bool,
    /// Write the results to this file too, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write what the engine answers into the files, in place of the results that do not hold
    #[arg(long)]
    bless: bool,
    /// The folder that holds dataset/ [default: the nearest above each file]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Keep each case's statements, rows and server log here. Also spelt -outputdir
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

pub fn run(args: TestArgs) -> anyhow::Result<Exit> {
    if let Some(root) = &args.root {
        ensure!(root.is_dir(), Usage(format!("--root {} is not a folder", root.display())));
    }
    let filter = Filter::new(&args.groups, &args.cases)?;
    let engines = args.engine.engines()?;
    let collection =
        Collection::read(&args.paths, args.root.as_deref(), &engines.settings, &filter)?;
    let session = args.output.session()?;
    if args.list {
        return Ok(gdbfuzz_suite::list(&session.output, &collection, args.slow));
    }
    let TestArgs { slow, jobs, fail_fast, bless, junit, output_dir, .. } = args;
    let settings = Settings { engines, slow, jobs, fail_fast, bless, junit, output_dir };
    gdbfuzz_suite::run(&session, &collection, &settings)
}
