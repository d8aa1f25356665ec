//! `gdbfuzz experiment`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::bail;
use clap::{Args, value_parser};
use gdbfuzz_campaign::exit::{Exit, Usage};
use gdbfuzz_campaign::experiment;
use gdbfuzz_campaign::gate::Policy;
use gdbfuzz_campaign::plan::{plain_name, random_seed};
use gdbfuzz_case::{EffectKind, Header, Pacing};
use gdbfuzz_experiments::{Experiment, Requests};
use itertools::Itertools;

use crate::args::{EngineArgs, GateArgs, OutputArgs, ReportArgs, parse_time};

/// One failure is reduced for a fifth of --duration, but for no less than this.
const SHORTEST_REDUCTION: Duration = Duration::from_secs(60);

#[derive(Args)]
pub struct ExperimentArgs {
    /// The experiment, as --list names it
    #[arg(value_parser = parse_name, required_unless_present = "list")]
    name: Option<Experiment>,
    /// Describe the experiments and the health checks
    #[arg(long, conflicts_with = "name")]
    list: bool,
    /// The same seed makes the same schedule and workload [default: random]
    #[arg(long)]
    seed: Option<u64>,
    /// Run this many seeds, from --seed upwards [default: 1, or as many as --duration allows]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    seeds: Option<u64>,
    /// Go on with further seeds for this long, such as 90s, 20m or 8h
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    duration: Option<Duration>,
    /// For `concurrent`: interleaved, which replays exactly, or free [default: both by turns]
    #[arg(long, value_name = "HOW", help_heading = "Clients", value_parser = parse_pacing)]
    pacing: Option<Pacing>,
    /// For `concurrent`: how many there are [default: 2 to 8]
    #[arg(long, value_name = "N", help_heading = "Clients", value_parser = value_parser!(u8).range(2..=64))]
    clients: Option<u8>,
    /// For `concurrent`: what happens meanwhile, of kill, restart, pause, cut and slow
    #[arg(long, value_name = "LIST", help_heading = "Clients", value_delimiter = ',', value_parser = parse_effect)]
    effects: Vec<EffectKind>,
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
    let requests = Requests { pacing: args.pacing, clients: args.clients, effects: args.effects };
    if !matches!(experiment, Experiment::Concurrent) && requests != Requests::default() {
        bail!(Usage(
            "only the experiment `concurrent` takes --pacing, --clients and --effects".into()
        ));
    }
    let targets = args.engine.engines()?.targets(&Header::default())?;
    let settings = experiment::Settings {
        experiment,
        requests,
        targets: targets.with_main(targets.main.persistent()),
        first_seed: args.seed.unwrap_or_else(random_seed),
        seeds: args.seeds.unwrap_or(if args.duration.is_some() { u64::MAX } else { 1 }),
        duration: args.duration,
        fail_fast: args.fail_fast,
        policy: Policy {
            reduction_time: args.duration.map(|duration| (duration / 5).max(SHORTEST_REDUCTION)),
            ..args.gate.policy(!args.no_reduce)
        },
        reports: args.reports.beside(args.output_dir),
    };
    experiment::run(&session, &settings)
}

fn parse_name(text: &str) -> Result<Experiment, String> {
    let name = plain_name(text);
    Experiment::all().find(|experiment| experiment.name() == name).ok_or_else(|| {
        format!("the experiments are {}", Experiment::all().map(Experiment::name).join(", "))
    })
}

fn parse_pacing(text: &str) -> Result<Pacing, &'static str> {
    text.trim().parse().map_err(|_| "use interleaved or free")
}

fn parse_effect(text: &str) -> Result<EffectKind, &'static str> {
    text.trim().parse().map_err(|_| "the effects are kill, restart, pause, cut and slow")
}
