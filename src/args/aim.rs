//! The flags that choose oracles and features.

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use clap::Args;
use gdbfuzz_case::{Header, Input, Language, Origin};
use gdbfuzz_cypher::{Feature, Features};
use gdbfuzz_oracles::{Cypher, Dialects, ORACLES, Oracle, Plan, Preset};
use itertools::Itertools;
use strum::IntoEnumIterator;

use crate::exit::Usage;
use crate::session::Targets;

#[derive(Args)]
#[command(next_help_heading = "What to test")]
pub struct OracleArgs {
    #[arg(short, long = "oracle", visible_alias = "method", value_name = "NAMES")]
    #[arg(value_delimiter = ',', value_parser = parse_oracle, help = oracle_help())]
    oracles: Vec<OracleChoice>,
}

#[derive(Clone, Copy)]
enum OracleChoice {
    All,
    One(&'static Oracle),
}

#[derive(Args)]
#[command(next_help_heading = "What to test")]
pub struct AimArgs {
    #[command(flatten)]
    oracles: OracleArgs,
    /// Keep these features on in every iteration (`gdbfuzz features` lists them)
    #[arg(long, value_name = "FEATURES", value_delimiter = ',', value_parser = parse_feature)]
    focus: Vec<Feature>,
    /// Focus on the features of a finding's case, to catch a half fix
    #[arg(long, value_name = "FILE")]
    focus_from: Vec<PathBuf>,
    /// Keep these features off
    #[arg(long, value_name = "FEATURES", value_delimiter = ',', value_parser = parse_feature)]
    without: Vec<Feature>,
    /// `gdbmeter` generates only that tool's one-node queries
    #[arg(long, value_name = "NAME", value_parser = parse_preset)]
    preset: Option<Preset>,
}

impl OracleArgs {
    /// In the registry's order, so that the order on the command line changes nothing.
    pub fn chosen(&self, dialects: &Dialects) -> Result<Vec<&'static Oracle>, Usage> {
        let wants_all = self.oracles.is_empty()
            || self.oracles.iter().any(|choice| matches!(choice, OracleChoice::All));
        let mut chosen = Vec::new();
        for oracle in ORACLES {
            let is_named = (self.oracles.iter())
                .any(|choice| matches!(choice, OracleChoice::One(one) if one.name == oracle.name));
            match oracle.fits(dialects) {
                true if is_named || wants_all => chosen.push(oracle),
                false if is_named => {
                    let (name, dialect) = (oracle.name, &dialects.main.name);
                    let hint = if name == "differential" { ": add --against DB" } else { "" };
                    return Err(Usage(format!("the {name} oracle cannot run on {dialect}{hint}")));
                }
                _ => {}
            }
        }
        Ok(chosen)
    }
}

impl AimArgs {
    pub fn plan(&self, dialects: Dialects, seed: u64) -> anyhow::Result<Plan> {
        for feature in &self.focus {
            if self.without.contains(feature) {
                bail!(Usage(format!("{feature} is in both --focus and --without")));
            }
            ensure!(
                dialects.main.has(*feature),
                "the focus {feature} can get no check, as {} lacks it (see `gdbfuzz features`)",
                dialects.main.name
            );
        }
        let mut focus: Features = self.focus.iter().copied().collect();
        for path in &self.focus_from {
            let features = features_in(path, &dialects)?.into_iter();
            focus
                .extend(features.filter(|it| dialects.main.has(*it) && !self.without.contains(it)));
        }
        Ok(Plan {
            oracles: self.oracles.chosen(&dialects)?,
            dialects,
            focus,
            without: self.without.iter().copied().collect(),
            preset: self.preset,
            seed,
        })
    }
}

/// The features of the first case's last step, and of the state that it runs in.
fn features_in(path: &Path, dialects: &Dialects) -> anyhow::Result<Features> {
    let file = Input::read(path)?.into_case_file();
    let Some((last, setup)) = file.cases.first().and_then(|case| case.steps.split_last()) else {
        bail!(Usage(format!("{} holds no statement", path.display())));
    };
    let language = Cypher::new(dialects.clone());
    let mut traits = language.setup_traits(setup);
    last.subjects().iter().for_each(|subject| traits.extend(language.statement_traits(subject)));
    Ok(traits.features.iter().filter_map(|name| name.parse().ok()).collect())
}

impl Targets {
    /// The header of an iteration: everything that its bytes depend on.
    pub fn header(&self, plan: &Plan, iteration: u64) -> Header {
        Header {
            engine: Some(self.main.to_string()),
            against: self.against.as_ref().map(ToString::to_string),
            engine_options: self.main.engine_options().to_vec(),
            origin: Some(Origin {
                gdbfuzz_version: env!("CARGO_PKG_VERSION").into(),
                dialect: plan.dialects.main.name.clone(),
                seed: plan.seed,
                iteration,
                oracles: plan.oracles.iter().map(|oracle| oracle.name.into()).collect(),
                focus: plan.focus.iter().map(ToString::to_string).collect(),
                without: plan.without.iter().map(ToString::to_string).collect(),
                preset: plan.preset.map(|preset| preset.to_string()),
            }),
        }
    }
}

/// Letter case makes no difference, and `_` is `-`.
fn plain_name(text: &str) -> String {
    text.trim().to_lowercase().replace('_', "-")
}

fn oracle_names() -> String {
    ORACLES.iter().map(|oracle| oracle.name).join(", ")
}

fn oracle_help() -> String {
    format!("The oracles, parted by commas: {} [default: all that fit]", oracle_names())
}

fn parse_oracle(text: &str) -> Result<OracleChoice, String> {
    match plain_name(text).as_str() {
        "all" => Ok(OracleChoice::All),
        name => (Oracle::named(name).map(OracleChoice::One))
            .ok_or_else(|| format!("the oracles are {}", oracle_names())),
    }
}

fn parse_feature(text: &str) -> Result<Feature, String> {
    let name = plain_name(text);
    name.parse().map_err(|_| {
        let distance = |feature: &Feature| strsim::osa_distance(&feature.to_string(), &name);
        let nearest = Feature::iter().min_by_key(distance).filter(|each| distance(each) <= 3);
        let hint = nearest.map(|feature| format!("did you mean {feature}? ")).unwrap_or_default();
        format!("{hint}`gdbfuzz features` lists the features")
    })
}

fn parse_preset(text: &str) -> Result<Preset, String> {
    plain_name(text).parse().map_err(|_| "the only preset is gdbmeter".into())
}
