//! The flags that say how failures become findings, and which findings fail the run.

use std::path::PathBuf;

use clap::{Args, value_parser};
use gdbfuzz_campaign::gate::Policy;
use gdbfuzz_campaign::plan::plain_name;
use gdbfuzz_findings::Rank;
use gdbfuzz_replay::DEFAULT_STEPS;
use itertools::Itertools;
use strum::VariantArray;

use super::flags;

#[derive(Args)]
#[command(next_help_heading = "Findings")]
pub struct GateArgs {
    /// A folder of known issues. Their findings are shown, and do not fail the run
    #[arg(long, value_name = "DIR")]
    known: Vec<PathBuf>,
    #[arg(long, value_name = "RANKS", value_delimiter = ',', value_parser = parse_rank, help = rank_help())]
    fail_on: Vec<Option<Rank>>,
    /// Another build, as -db takes it. Only findings that pass there fail the run
    #[arg(long, value_name = "DB")]
    pub baseline: Option<String>,
    /// The candidates that one reduction may run on the engine
    #[arg(long, value_name = "N", default_value_t = DEFAULT_STEPS, value_parser = value_parser!(u64).range(1..))]
    reduce_steps: u64,
}

impl GateArgs {
    /// With `reduces` off, failures are reported as they are.
    pub fn policy(self, reduces: bool) -> Policy {
        let failing_ranks = match self.fail_on.is_empty() {
            true => Rank::VARIANTS.to_vec(),
            false => self.fail_on.into_iter().flatten().collect(),
        };
        Policy {
            known: self.known,
            failing_ranks,
            baseline: self.baseline,
            reduction_steps: reduces.then_some(self.reduce_steps),
            reduction_time: None,
            skips: false,
        }
    }

    /// The flags that decide whether a finding fails the run.
    pub(super) fn flags(&self) -> String {
        let plain = |path: &PathBuf| PathBuf::from_iter(path).display().to_string();
        let known = self.known.iter().map(|path| ("known", Some(plain(path))));
        let name = |rank: &Option<Rank>| rank.map_or("none".into(), |rank| rank.to_string());
        let ranks =
            Some(self.fail_on.iter().sorted().map(name).join(",")).filter(|it| !it.is_empty());
        flags(known.sorted().chain([("fail-on", ranks), ("baseline", self.baseline.clone())]))
    }
}

fn rank_names() -> String {
    format!("{}, or none", Rank::VARIANTS.iter().format(", "))
}

fn rank_help() -> String {
    format!("The ranks that fail the run: {} [default: all]", rank_names())
}

fn parse_rank(text: &str) -> Result<Option<Rank>, String> {
    match plain_name(text).as_str() {
        "none" => Ok(None),
        name => name.parse().map(Some).map_err(|_| format!("the ranks are {}", rank_names())),
    }
}
