//! Turns the oracles and features that a user names into the plan of a run.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{bail, ensure};
use gdbfuzz_case::{Header, Input, Origin};
use gdbfuzz_cypher::Departure;
use gdbfuzz_findings::run;
use gdbfuzz_language::{Aim, Language, Preset};
use itertools::Itertools;
use strum::IntoEnumIterator;

use crate::corpus::{self, Reading};
use crate::exit::Usage;
use crate::languages::{plain_for, standard_testers};
use crate::targets::Targets;

/// The oracles that the user has asked for. With none named, all that fit are chosen.
#[derive(Clone, Default)]
pub struct Oracles(pub Vec<OracleChoice>);

#[derive(Clone, Copy, PartialEq)]
pub enum OracleChoice {
    All,
    One(&'static str),
}

/// What the user wants tested, before it is known what the engine has.
#[derive(Clone)]
pub struct Selection {
    pub oracles: Oracles,
    pub focus: Vec<String>,
    /// Case files whose features join the focus.
    pub focus_from: Vec<PathBuf>,
    pub without: Vec<String>,
    pub preset: Option<Preset>,
    /// The files and folders with queries to mutate.
    pub corpus: Vec<PathBuf>,
}

/// Everything but its number that an iteration depends on.
#[derive(Clone)]
pub struct Plan {
    pub tester: Arc<dyn Language>,
    pub aim: Aim,
    pub(crate) corpus: Reading,
}

impl Oracles {
    pub fn are_given(&self) -> bool {
        !self.0.is_empty()
    }

    /// They come in the registry's order, so that the order on the command line changes nothing.
    pub fn chosen(&self, tester: &dyn Language) -> Result<Vec<&'static str>, Usage> {
        let fitting = tester.oracles().into_iter().filter(|oracle| oracle.fits);
        let mut chosen = fitting.map(|oracle| oracle.name).collect_vec();
        for choice in &self.0 {
            if let OracleChoice::One(name) = *choice
                && !chosen.contains(&name)
            {
                let dialect = tester.dialect_name();
                let hint = if name == "differential" { ": add --against DB" } else { "" };
                return Err(Usage(format!("the {name} oracle cannot run on {dialect}{hint}")));
            }
        }
        if !self.0.is_empty() && !self.0.contains(&OracleChoice::All) {
            chosen.retain(|name| self.0.contains(&OracleChoice::One(name)));
        }
        Ok(chosen)
    }
}

impl Selection {
    /// Takes each choice that was not given from a run's record.
    pub fn fill_in(&mut self, recorded: &run::Plan) -> Result<(), String> {
        if self.oracles.0.is_empty() {
            self.oracles.0 = recorded.oracles.iter().map(|it| parse_oracle(it)).try_collect()?;
        }
        if self.focus.is_empty() && self.focus_from.is_empty() {
            self.focus = recorded.focus.clone();
        }
        if self.without.is_empty() {
            self.without = recorded.without.clone();
        }
        self.preset = self.preset.or(recorded.preset.as_deref().map(parse_preset).transpose()?);
        Ok(())
    }

    /// The plan for a run, without the features that gdbfuzz cannot use on this server.
    pub fn plan_for(
        &self,
        targets: &Targets,
        tester: Arc<dyn Language>,
        seed: u64,
    ) -> anyhow::Result<Plan> {
        let (mut selection, features) = (self.clone(), tester.features());
        for (name, why) in targets.main.features_out_of_reach() {
            let is_present = features.iter().any(|it| it.name == name && it.is_present);
            if is_present && !self.without.contains(&name) {
                ensure!(!self.focus.contains(&name), "the focus {name} can get no check, as {why}");
                selection.without.push(name);
            }
        }
        selection.plan(tester, seed)
    }

    pub fn plan(&self, tester: Arc<dyn Language>, seed: u64) -> anyhow::Result<Plan> {
        let features = tester.features();
        for name in &self.focus {
            if self.without.contains(name) {
                bail!(Usage(format!("{name} is in both --focus and --without")));
            }
            ensure!(
                features.iter().any(|feature| feature.name == *name && feature.is_present),
                "the focus {name} can get no check, as {} lacks it (see `gdbfuzz features`)",
                tester.dialect_name()
            );
        }
        let mut wanted: BTreeSet<String> = self.focus.iter().cloned().collect();
        for path in &self.focus_from {
            wanted.extend(features_in(path, &*tester)?);
        }
        let (without, others): (Vec<_>, Vec<_>) =
            features.into_iter().partition(|feature| self.without.contains(&feature.name));
        let focus = others.into_iter().filter(|it| it.is_present && wanted.contains(&it.name));
        let mut oracles = self.oracles.chosen(&*tester)?;
        // The statements of these oracles are no part of a preset.
        let is_unasked = |name: &'static str| {
            ["error", "integrity", "equivalence", "plan"].contains(&name)
                && !self.oracles.0.contains(&OracleChoice::One(name))
        };
        oracles.retain(|name| self.preset.is_none() || !is_unasked(name));
        let (corpus, reading) = corpus::read(&self.corpus, &*tester)?;
        let aim = Aim {
            oracles,
            corpus: Arc::new(corpus),
            focus: focus.map(|feature| feature.name).collect(),
            without: without.into_iter().map(|feature| feature.name).collect(),
            preset: self.preset,
            seed,
        };
        Ok(Plan { tester, aim, corpus: reading })
    }
}

/// The features of the first case's last step, and of the state that it runs in.
fn features_in(path: &Path, tester: &dyn Language) -> anyhow::Result<BTreeSet<String>> {
    let file = Input::read(path)?.into_case_file(plain_for(tester))?;
    let Some((last, setup)) = file.cases.first().and_then(|case| case.steps.split_last()) else {
        bail!(Usage(format!("{} holds no statement", path.display())));
    };
    let mut traits = tester.setup_traits(setup);
    last.subjects().iter().for_each(|subject| traits.extend(tester.statement_traits(subject)));
    Ok(traits.features)
}

impl Plan {
    /// The header of an iteration: everything that its bytes depend on.
    pub fn header(&self, targets: &Targets, iteration: u64) -> Header {
        let Plan { tester, aim, .. } = self;
        let origin = Origin {
            gdbfuzz_version: env!("CARGO_PKG_VERSION").into(),
            dialect: tester.dialect_name().into(),
            seed: aim.seed,
            iteration,
            oracles: aim.oracles.iter().map(ToString::to_string).collect(),
            focus: aim.focus.clone(),
            without: aim.without.clone(),
            preset: aim.preset.map(|preset| preset.to_string()),
            corpus: aim.corpus.digest(),
        };
        Header { origin: Some(origin), ..targets.header() }
    }
}

/// It has 32 bits, which are short enough to type and safe in every JSON reader.
pub fn random_seed() -> u64 {
    RandomState::new().hash_one(()) >> 32
}

/// Letter case makes no difference, and `_` is `-`.
pub fn plain_name(text: &str) -> String {
    text.trim().to_lowercase().replace('_', "-")
}

/// The names of the oracles of every language.
pub fn oracle_names() -> Vec<&'static str> {
    let oracles = standard_testers().into_iter().flat_map(|tester| tester.oracles());
    oracles.map(|oracle| oracle.name).unique().collect()
}

pub fn parse_oracle(text: &str) -> Result<OracleChoice, String> {
    match plain_name(text).as_str() {
        "all" => Ok(OracleChoice::All),
        name => (oracle_names().into_iter().find(|each| *each == name).map(OracleChoice::One))
            .ok_or_else(|| format!("the oracles are {}", oracle_names().join(", "))),
    }
}

/// It takes the name of a departure too, since an iteration's header lists under `-WITHOUT` the
/// departures that its build lacked.
pub fn parse_without(text: &str) -> Result<String, String> {
    let name = plain_name(text);
    let is_departure = Departure::iter().any(|departure| departure.to_string() == name);
    if is_departure { Ok(name) } else { parse_feature(text) }
}

pub fn parse_feature(text: &str) -> Result<String, String> {
    let name = plain_name(text);
    let features = standard_testers().into_iter().flat_map(|tester| tester.features());
    let distances = features.map(|it| (strsim::osa_distance(&it.name, &name), it.name));
    let hint = match distances.min_by_key(|(distance, _)| *distance) {
        Some((0, _)) => return Ok(name),
        Some((..=3, nearest)) => format!("did you mean {nearest}? "),
        _ => String::new(),
    };
    Err(format!("{hint}`gdbfuzz features` lists the features"))
}

pub fn parse_preset(text: &str) -> Result<Preset, String> {
    plain_name(text).parse().map_err(|_| "the only preset is gdbmeter".into())
}
