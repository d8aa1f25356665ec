//! What a run is aimed at. Oracles and features are known here only by their names.

use strum::{Display, EnumString};

/// With the dialects and its number, this is everything that an iteration depends on. The names are
/// among the language's own, and in its order.
#[derive(Clone, Debug, Default)]
pub struct Aim {
    pub oracles: Vec<&'static str>,
    pub focus: Vec<String>,
    pub without: Vec<String>,
    pub preset: Option<Preset>,
    pub seed: u64,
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
