//! The flags of fuzzing, which `--replay` and `benchmark` take too.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bytesize::ByteSize;
use clap::{Args, value_parser};
use gdbfuzz_campaign::fuzz;
use gdbfuzz_campaign::gate::Policy;
use gdbfuzz_findings::run::Shard;

use super::{AimArgs, EngineArgs, GateArgs, OutputArgs, ReportArgs, parse_time};

#[derive(Args)]
pub struct FuzzArgs {
    /// Run a case file, plain statements or a GDBMeter log again [default: logs/replay]
    #[arg(short, long, visible_alias = "reproduce", value_name = "FILE")]
    #[arg(conflicts_with_all = ["seed", "iterations", "duration", "jobs", "focus", "without", "preset"])]
    #[arg(conflicts_with_all = ["focus_from", "known", "fail_on", "no_reduce", "no_skip", "reduce_steps"])]
    #[arg(conflicts_with_all = ["shard", "resume", "junit", "markdown", "corpus", "no_steer", "learn"])]
    pub replay: Option<Option<PathBuf>>,
    /// The same seed makes the same iterations [default: random]
    #[arg(long)]
    pub seed: Option<u64>,
    /// Stop after this many iterations
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub iterations: Option<u64>,
    /// Stop after fuzzing this long, such as 90s, 20m or 8h
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub duration: Option<Duration>,
    /// Run only every Nth iteration, starting with the Ith. Each shard needs the same --seed
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    pub shard: Option<Shard>,
    /// Go on with the run in the output folder, or start one if it has none
    #[arg(long)]
    pub resume: bool,
    /// Run the iterations in turn, and not only those that promise new plans and new faults
    #[arg(long)]
    pub no_steer: bool,
    /// Probe and learn the engine's dialect in place of a built-in one, or go on learning --dialect
    #[arg(long)]
    pub learn: bool,
    /// Workers, each with a database of its own
    #[arg(short, long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u16).range(1..=256))]
    pub jobs: u16,
    /// Stop at the first finding that fails the run
    #[arg(long)]
    pub fail_fast: bool,
    /// Where iterations, findings and diagnostics go [default: logs]. If it is given, --replay
    /// keeps each case's rows there
    #[arg(long = "output-dir", value_name = "DIR")]
    pub given_output_dir: Option<PathBuf>,
    /// The disk space for the output folder. The oldest passing iterations are pruned first
    #[arg(long, value_name = "SIZE", default_value = "256MiB")]
    pub log_budget: ByteSize,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub aim: AimArgs,
    #[command(flatten)]
    pub gate: GateArgs,
    /// Report each fault by its first failure, as it is
    #[arg(long, help_heading = "Findings", conflicts_with_all = ["known", "reduce_steps"])]
    pub no_reduce: bool,
    /// Send every check, even one that would only repeat a failure
    #[arg(long, help_heading = "Findings")]
    pub no_skip: bool,
    #[command(flatten)]
    pub reports: ReportArgs,
    #[command(flatten)]
    pub engine: EngineArgs,
}

impl FuzzArgs {
    pub fn output_dir(&self) -> &Path {
        self.given_output_dir.as_deref().unwrap_or(Path::new("logs"))
    }

    pub fn settings(self) -> anyhow::Result<fuzz::Settings> {
        let no_reduce = if self.no_reduce { " --no-reduce" } else { "" };
        let output_dir = self.output_dir().into();
        let engines = self.engine.engines()?;
        // Nothing has said what this server is.
        let is_unnamed = engines.main.is_none() && engines.settings.dialect.is_none();
        let learns =
            self.learn || (is_unnamed && engines.settings.implied_engine() == Some("gremlin"));
        Ok(fuzz::Settings {
            standing_flags: self.engine.dialect_flag() + &self.gate.flags() + no_reduce,
            replay_flags: self.engine.replay_flags(),
            dialect_flag: self.engine.dialect_flag(),
            engines,
            selection: self.aim.selection(),
            seed: self.seed,
            iterations: self.iterations,
            duration: self.duration,
            shard: self.shard,
            resume: self.resume,
            may_steer: !self.no_steer,
            learns,
            jobs: self.jobs,
            fail_fast: self.fail_fast,
            policy: Policy { skips: !self.no_skip, ..self.gate.policy(!self.no_reduce) },
            reports: self.reports.beside(output_dir),
            log_budget: self.log_budget.as_u64(),
        })
    }
}

fn parse_shard(text: &str) -> Result<Shard, &'static str> {
    let numbers =
        text.split_once('/').map(|(index, count)| (index.trim().parse(), count.trim().parse()));
    match numbers {
        Some((Ok(index), Ok(count))) if (1..=count).contains(&index) => Ok(Shard { index, count }),
        _ => Err("expected I/N, such as 2/4, with I from 1 to N"),
    }
}
