//! What a run is aimed at. Oracles and features are known here only by their names.

use std::sync::Arc;

use strum::{Display, EnumString};

use crate::corpus::Corpus;

/// With the dialects and its number, this is everything that an iteration depends on. The names are
/// among the language's own, and in its order.
#[derive(Clone, Debug, Default)]
pub struct Aim {
    pub oracles: Vec<&'static str>,
    pub focus: Vec<String>,
    pub without: Vec<String>,
    pub preset: Option<Preset>,
    pub corpus: Arc<Corpus>,
    pub seed: u64,
}

/// An iteration's recipe, by name. It is known long before the iteration is made.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ingredients {
    /// The features that are on. A check names those that it has.
    pub features: Vec<String>,
    /// The oracle that has all the queries made for it, if they do not take turns.
    pub sole_oracle: Option<&'static str>,
    /// What all its checks have in common: its shape, and the corpus entry that it mutates.
    pub manner: Vec<String>,
}

impl Ingredients {
    /// The manner of an iteration that makes an engine which plans slowly plan each query only once.
    pub const PLANNED_ONCE: &str = "planned-once";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Preset {
    /// GDBMeter's queries: one labelled node, and a filter on its properties.
    Gdbmeter,
}

pub struct OracleEntry {
    pub name: &'static str,
    /// Whether it has anything to work with on these engines.
    pub fits: bool,
}

pub struct FeatureEntry {
    pub name: String,
    pub about: &'static str,
    /// Whether the dialect under test has it.
    pub is_present: bool,
}
