use gdbfuzz_case::Step;
use gdbfuzz_language::Language;
use gdbfuzz_replay::{Reduced, Symptom};
use serde::{Deserialize, Serialize};

/// How strong the evidence is, the strongest first.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Rank {
    Crash,
    Hang,
    InternalError,
    /// Two answers of the engine cannot both be right.
    Contradiction,
    /// The engine's answer, or its error, is not the reference evaluator's.
    Disagreement,
    /// The engine departs from the language as its dialect says, but its makers do not say so.
    Departure,
}

impl Rank {
    pub fn of(step: &Step, symptom: &Symptom, language: &dyn Language) -> Rank {
        match (symptom.cause(), step) {
            (Symptom::Crash(_), _) => Rank::Crash,
            (Symptom::Hang | Symptom::OutOfMemory, _) => Rank::Hang,
            _ if symptom.name() == Symptom::WRONG_ERROR => Rank::Disagreement,
            (Symptom::InternalError(_), _) => Rank::InternalError,
            // The engine gave the right answer with no effects.
            _ if matches!(symptom, Symptom::Violation(_)) => Rank::Contradiction,
            (_, Step::Check(check)) if !language.trusts_evaluator(&check.oracle) => {
                Rank::Contradiction
            }
            _ => Rank::Disagreement,
        }
    }

    pub(crate) fn of_reduced(reduced: &Reduced, language: &dyn Language) -> Rank {
        let evidence = reduced.contradiction.as_ref().unwrap_or(&reduced.evidence);
        if evidence.shows_departure() {
            return Rank::Departure;
        }
        Rank::of(&evidence.step, &evidence.alarm.symptom, language)
    }
}
