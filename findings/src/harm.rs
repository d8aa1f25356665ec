use gdbfuzz_language::{Language, Traits};
use gdbfuzz_replay::{Evidence, Symptom};
use serde::{Deserialize, Serialize};

use crate::fingerprint::leaves_a_wrong_graph;

/// What a fault does to a user, the worst first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Harm {
    /// Data is lost or corrupt.
    Data,
    /// An everyday query gets a wrong answer.
    Answer,
    /// A query gets no answer: it crashes, hangs or fails.
    Failure,
    /// Only a boundary value or bad input gets a wrong answer, or the dialect foresees it.
    Boundary,
}

impl Harm {
    pub(crate) fn of(evidence: &Evidence, language: &dyn Language) -> Harm {
        let has_boundary = || {
            let special = evidence.traits(language).special;
            Traits::BOUNDARIES.iter().any(|name| special.contains(*name))
        };
        match &evidence.alarm.symptom {
            _ if evidence.shows_departure() => Harm::Boundary,
            _ if leaves_a_wrong_graph(evidence) => Harm::Data,
            Symptom::Violation(it) if matches!(it.cause, Symptom::Mismatch(_)) => Harm::Data,
            Symptom::Mismatch(_) if evidence.step.has_operation() => Harm::Data,
            Symptom::Mismatch(it) if it.is_missing_error() && !evidence.step.only_reads() => {
                Harm::Data
            }
            Symptom::Mismatch(it) if it.is_missing_error() || has_boundary() => Harm::Boundary,
            Symptom::Mismatch(_) => Harm::Answer,
            _ => Harm::Failure,
        }
    }
}
