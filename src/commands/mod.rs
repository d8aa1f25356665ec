//! The commands. Each turns its flags into a call of the crate that does its job.

mod benchmark;
mod bisect;
mod check;
mod experiment;
mod export;
mod features;
mod generate;
mod install;
mod known;
mod probe;
mod reduce;
mod replay;
mod report;
mod test;

use std::ffi::OsString;

use clap::{Parser, Subcommand};
use gdbfuzz_campaign::exit::Exit;
use gdbfuzz_campaign::fuzz;

use crate::args::FuzzArgs;

const EXAMPLES: &str = "\
Examples:
  gdbfuzz                                    every oracle on the embedded engine, until Ctrl-C
  gdbfuzz -db neo4j -o partition -v          installs and starts Neo4j itself
  gdbfuzz -db falkordb --duration 8h --seed 7 --jobs 2
  gdbfuzz --url bolt://127.0.0.1:7687        learns the dialect of an unknown engine
  gdbfuzz --replay logs/replay               runs a case again and judges it again
  gdbfuzz check -db neo4j suspicious.cypher  every oracle on your own statements
  gdbfuzz test -db kuzu tests/               a regression suite of .test files

Exit status: 0 nothing new; 1 a new finding or a failed case; 2 bad usage or bad input;
3 the run could not do its job.";

/// Finds the queries that a graph database answers wrongly. Without a command, it fuzzes.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    fuzz: FuzzArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Apply every oracle that fits to each statement in a file
    Check(Box<check::CheckArgs>),
    /// Run case files as a regression suite
    Test(Box<test::TestArgs>),
    /// Age a store, race several clients, or kill, pause or cut off servers during writes
    Experiment(Box<experiment::ExperimentArgs>),
    /// Print a finding as a test in Kuzu's own notation
    Export(export::ExportArgs),
    /// Shrink the failures in a file into findings
    Reduce(Box<reduce::ReduceArgs>),
    /// Keep a folder of known issues
    #[command(subcommand)]
    Known(known::KnownCommand),
    /// Merge the output folders of runs or shards into one report and one verdict
    Report(report::MergeArgs),
    /// Name the first release of an engine that has a finding's fault
    Bisect(Box<bisect::BisectArgs>),
    /// Fuzz for five minutes, and say how fast that went and where the time went
    Benchmark(Box<benchmark::BenchmarkArgs>),
    /// Print one iteration as a case file, with no engine running
    Generate(generate::GenerateArgs),
    /// List the grammar's features, and the engines that have each
    Features(features::FeaturesArgs),
    /// Draft a dialect file by trying statements on an engine
    Probe(Box<probe::ProbeArgs>),
    /// Install an engine into the cache folder
    Install(install::InstallArgs),
}

impl Cli {
    /// Exits with status 2 on bad usage.
    pub fn from_arguments(arguments: impl Iterator<Item = OsString>) -> Cli {
        // GDBMeter spells it `-db`, which clap would read as `-d b`.
        Cli::parse_from(arguments.map(|argument| match argument.to_str() {
            Some(text) if text == "-db" || text.starts_with("-db=") => {
                text.replacen("-db", "--database", 1).into()
            }
            // As `go test` spells it.
            Some(text) if text == "-outputdir" || text.starts_with("-outputdir=") => {
                text.replacen("-outputdir", "--output-dir", 1).into()
            }
            _ => argument,
        }))
    }

    pub fn run(self) -> anyhow::Result<Exit> {
        match self.command {
            None if self.fuzz.replay.is_some() => replay::run(self.fuzz),
            None => fuzz::run(&self.fuzz.output.session()?, self.fuzz.settings()?),
            Some(Command::Check(args)) => check::run(*args),
            Some(Command::Test(args)) => test::run(*args),
            Some(Command::Experiment(args)) => experiment::run(*args),
            Some(Command::Export(args)) => export::run(args),
            Some(Command::Reduce(args)) => reduce::run(*args),
            Some(Command::Known(args)) => known::run(args),
            Some(Command::Report(args)) => report::run(args),
            Some(Command::Bisect(args)) => bisect::run(*args),
            Some(Command::Benchmark(args)) => benchmark::run(*args),
            Some(Command::Generate(args)) => generate::run(args),
            Some(Command::Features(args)) => features::run(args),
            Some(Command::Probe(args)) => probe::run(*args),
            Some(Command::Install(args)) => install::run(args),
        }
    }
}
