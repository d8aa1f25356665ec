//! `gdbfuzz experiment`.

use std::path::PathBuf;

use clap::{Args, value_parser};
use gdbfuzz_campaign::exit::Exit;
use gdbfuzz_campaign::experiment;
use gdbfuzz_campaign::plan::{plain_name, random_seed};
use gdbfuzz_case::Header;
use gdbfuzz_experiments::{EXPERIMENTS, Experiment};
use itertools::Itertools;

use crate::args::{EngineArgs, GateArgs, OutputArgs, ReportArgs};

#[derive(Args)]
pub struct ExperimentArgs {
    /// The experiment, as --list names it
    #[arg(value_parser = parse_name, required_unless_present = "list")]
    name: Option<&'static dyn Experiment>,
    /// Describe the experiments and the health checks
    #[arg(long, conflicts_with = "name")]
    list: bool,
    /// The same seed makes the same schedule and workload [default: random]
    #[arg(long)]
    seed: Option<u64>,
    /// Run this many seeds, from --seed upwards
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u64).range(1..))]
    seeds: u64,
    /// Stop at the first finding that fails the run
    #[arg(long)]
    fail_fast: bool,
    /// Where each seed's case, the findings and the report go
    #[arg(long, value_name = "DIR", default_value = "logs")]
    output_dir: PathBuf,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    gate: GateArgs,
    /// Report violations as they are
    #[arg(long, help_heading = "Findings", conflicts_with = "reduce_steps")]
    no_reduce: bool,
    #[command(flatten)]
    reports: ReportArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

pub fn run(args: ExperimentArgs) -> anyhow::Result<Exit> {
    let session = args.output.session()?;
    let Some(experiment) = args.name else {
        experiment::list(&session.output);
        return Ok(Exit::NothingNew);
    };
    let settings = experiment::Settings {
        experiment,
        targets: args.engine.engines()?.targets(&Header::default())?,
        first_seed: args.seed.unwrap_or_else(random_seed),
        seeds: args.seeds,
        fail_fast: args.fail_fast,
        policy: args.gate.policy(!args.no_reduce),
        reports: args.reports.beside(args.output_dir),
    };
    experiment::run(&session, &settings)
}

fn parse_name(text: &str) -> Result<&'static dyn Experiment, String> {
    let name = plain_name(text);
    EXPERIMENTS.iter().copied().find(|experiment| experiment.name() == name).ok_or_else(|| {
        format!("the experiments are {}", EXPERIMENTS.iter().map(|it| it.name()).join(", "))
    })
}
