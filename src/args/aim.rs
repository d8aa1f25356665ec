//! The flags that choose oracles and features.

use std::path::PathBuf;

use clap::Args;
use gdbfuzz_campaign::plan::{
    OracleChoice, Oracles, Selection, oracle_names, parse_feature, parse_oracle, parse_preset,
    parse_without,
};
use gdbfuzz_language::Preset;

#[derive(Args)]
#[command(next_help_heading = "What to test")]
pub struct OracleArgs {
    #[arg(short, long = "oracle", visible_alias = "method", value_name = "NAMES")]
    #[arg(value_delimiter = ',', value_parser = parse_oracle, help = oracle_help())]
    oracles: Vec<OracleChoice>,
}

#[derive(Args)]
#[command(next_help_heading = "What to test")]
pub struct AimArgs {
    #[command(flatten)]
    oracles: OracleArgs,
    /// Keep these features on in every iteration (`gdbfuzz features` lists them)
    #[arg(long, value_name = "FEATURES", value_delimiter = ',', value_parser = parse_feature)]
    focus: Vec<String>,
    /// Focus on the features of a finding's case, to catch a half fix
    #[arg(long, value_name = "FILE")]
    focus_from: Vec<PathBuf>,
    /// Keep these features off
    #[arg(long, value_name = "FEATURES", value_delimiter = ',', value_parser = parse_without)]
    without: Vec<String>,
    /// `gdbmeter` generates only that tool's one-node queries
    #[arg(long, value_name = "NAME", value_parser = parse_preset)]
    preset: Option<Preset>,
    /// Also mutate and splice these queries: .test files, plain statements, or folders such as known/
    #[arg(long, value_name = "PATH", conflicts_with = "preset")]
    corpus: Vec<PathBuf>,
}

impl OracleArgs {
    pub fn oracles(self) -> Oracles {
        Oracles(self.oracles)
    }
}

impl AimArgs {
    pub fn selection(self) -> Selection {
        let AimArgs { oracles, focus, focus_from, without, preset, corpus } = self;
        Selection { oracles: oracles.oracles(), focus, focus_from, without, preset, corpus }
    }
}

fn oracle_help() -> String {
    format!("The oracles, parted by commas: {} [default: all that fit]", oracle_names().join(", "))
}
