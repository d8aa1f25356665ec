//! What a team says of a known issue.

use gdbfuzz_case::Check;
use gdbfuzz_replay::Symptom;
use serde::{Deserialize, Serialize};

pub(crate) const NOTE_FORMAT: u32 = 2;
/// The names of the symptoms, with those together that one fault may have by turns.
pub(crate) const SYMPTOMS: [&[&str]; 4] = [
    &["crash"],
    &["hang", "out of memory"],
    &["internal error", Symptom::WRONG_ERROR],
    &[Symptom::WRONG_RESULT, Symptom::MISSING_ERROR],
];

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Status {
    #[default]
    Open,
    #[strum(to_string = "by-design", serialize = "by design", serialize = "by_design")]
    ByDesign,
}

impl<'de> Deserialize<'de> for Status {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Status, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.trim()
            .parse()
            .map_err(|_| serde::de::Error::unknown_variant(&text, &["open", "by-design"]))
    }
}

/// The contents of `known.toml`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Acceptance {
    pub format: u32,
    pub title: String,
    /// As in a finding's summary. Format 1 began the title with it instead.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub symptom: String,
    pub status: Status,
    pub link: String,
    pub note: String,
    /// The version of gdbfuzz that could not make the case any smaller.
    pub reduced_by: Option<String>,
}

impl Acceptance {
    /// The name of the symptom that was accepted, if that is known.
    pub fn symptom(&self) -> Option<&'static str> {
        let words = if self.symptom.is_empty() { &self.title } else { &self.symptom };
        let words = words.trim().to_lowercase().replace('-', " ");
        SYMPTOMS.concat().into_iter().chain([Check::DEPARTURE]).find(|name| words.starts_with(name))
    }
}

impl Default for Acceptance {
    fn default() -> Acceptance {
        let (title, symptom, link, note) = Default::default();
        Acceptance {
            format: NOTE_FORMAT,
            title,
            symptom,
            status: Status::Open,
            link,
            note,
            reduced_by: None,
        }
    }
}
