//! What makes two reduced cases one finding.

use std::collections::BTreeSet;

use gdbfuzz_case::{Check, Side, Step};
use gdbfuzz_connectors::Crash;
use gdbfuzz_language::{Language, Traits};
use gdbfuzz_replay::{Ending, Evidence, Reduced, Symptom};
use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::difference::Difference;

/// Traits that say nothing about a fault even when it has no others.
const COMMONPLACE: [&str; 5] = ["WHERE", "property", "label", "type", "boolean"];

/// The same for one fault whatever the seed, the run or the oracle.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fingerprint {
    kind: &'static str,
    /// The symptom without the names and values that vary.
    pub(crate) symptom: String,
    /// What the reduced case cannot do without.
    pub(crate) needs: BTreeSet<String>,
}

pub(crate) fn traits_of(evidence: &Evidence, language: &dyn Language) -> Traits {
    let mut traits = language.setup_traits(&evidence.setup);
    for subject in evidence.subjects() {
        traits.extend(language.statement_traits(&subject));
    }
    traits
}

/// Whether the symptom alone says which fault it is, by naming a place in the engine's code. A
/// violation goes by its symptom too, as it costs too many restarts to reduce each one.
pub(crate) fn names_its_place(symptom: &Symptom) -> bool {
    matches!(symptom, Symptom::Crash(Crash { function: Some(_), .. }) | Symptom::Violation(_))
}

/// The kind of error that was due and did not come.
fn missing_error(evidence: &Evidence) -> Option<String> {
    let Step::Check(check) = &evidence.step else { return None };
    let is_missing = evidence.alarm.symptom.name() == Symptom::MISSING_ERROR;
    Some(check.source.as_ref().filter(|_| is_missing)?.rule.replace('-', " "))
}

impl Fingerprint {
    pub fn of(reduced: &Evidence, language: &dyn Language) -> Fingerprint {
        if names_its_place(&reduced.alarm.symptom) || reduced.shows_departure() {
            return Fingerprint::with(reduced, []);
        }
        if let Symptom::Mismatch(mismatch) = &reduced.alarm.symptom
            && let Some(Difference::Peculiar(difference)) = Difference::of(mismatch, reduced)
        {
            return Fingerprint::with(reduced, [difference]);
        }
        let Traits { telling, outline, mut incidental, .. } = traits_of(reduced, language);
        incidental.retain(|name| !COMMONPLACE.contains(&name.as_str()));
        let needs = match reduced.alarm.symptom {
            // The error that is due says as much as one that came.
            _ if let Some(due) = missing_error(reduced) => BTreeSet::from([due]),
            // A message says much, but "index out of bounds" comes from many places.
            Symptom::InternalError(_) => outline,
            _ if telling.is_empty() => incidental,
            _ => telling,
        };
        Fingerprint::with(reduced, needs)
    }

    /// Goes by what the case needs, if its reduction got far enough to tell.
    pub fn of_outcome(reduced: &Reduced, language: &dyn Language) -> Fingerprint {
        let evidence = &reduced.evidence;
        match reduced.ending {
            // Each candidate that hangs costs so many steps that most of the case is still there.
            Ending::OutOfSteps if evidence.alarm.symptom == Symptom::Hang => {
                Fingerprint::of_unreduced(evidence)
            }
            Ending::Minimal | Ending::OutOfSteps => Fingerprint::of(evidence, language),
            Ending::Interrupted | Ending::Unreduced => Fingerprint::of_unreduced(evidence),
        }
    }

    /// A known issue was reduced by whoever accepted it, even if this version cannot take it further.
    pub(crate) fn of_known(reduced: &Reduced, language: &dyn Language) -> Fingerprint {
        match reduced.ending {
            Ending::OutOfSteps => Fingerprint::of_outcome(reduced, language),
            _ => Fingerprint::of(&reduced.evidence, language),
        }
    }

    /// A case that was not reduced is full of things that its fault does not need, so it goes by
    /// its symptom, and a wrong result by its oracle too.
    pub(crate) fn of_unreduced(evidence: &Evidence) -> Fingerprint {
        match (&evidence.alarm.symptom, &evidence.step) {
            _ if let Some(due) = missing_error(evidence) => Fingerprint::with(evidence, [due]),
            (Symptom::Mismatch(_), Step::Check(check)) => {
                Fingerprint::with(evidence, [format!("the {} oracle", check.oracle)])
            }
            _ => Fingerprint::with(evidence, []),
        }
    }

    fn with(evidence: &Evidence, needs: impl IntoIterator<Item = String>) -> Fingerprint {
        if let Some(name) = evidence.step.departure().filter(|_| evidence.shows_departure()) {
            let symptom = format!("{}: {name}", Check::DEPARTURE);
            return Fingerprint { kind: Check::DEPARTURE, symptom, needs: BTreeSet::new() };
        }
        let second_engine =
            (evidence.alarm.side == Side::Against).then(|| "the second engine".into());
        let symptom = &evidence.alarm.symptom;
        Fingerprint {
            kind: symptom.name(),
            symptom: symptom.normalized(),
            needs: needs.into_iter().chain(second_engine).collect(),
        }
    }

    /// Safe as a file name, such as `wrong-result-3fa2b1c9` or `departure-overflow-wraps`.
    pub fn id(&self) -> String {
        let is_plain = |each: char| each.is_ascii_lowercase() || each == '-';
        let named = self.symptom.replacen(": ", "-", 1);
        if self.kind == Check::DEPARTURE && named.chars().all(is_plain) {
            return named;
        }
        let hash = Sha256::digest([&self.symptom].into_iter().chain(&self.needs).join("\n"));
        format!("{}-{:02x}", self.kind.replace(' ', "-"), hash[..4].iter().format(""))
    }

    pub fn title(&self) -> String {
        let mut title = self.symptom.clone();
        if let Some(first) = title.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        match Vec::from_iter(&self.needs).as_slice() {
            [] => title,
            [only] => format!("{title} with {only}"),
            [others @ .., last] => {
                format!("{title} with {} and {last}", others.iter().format(", "))
            }
        }
    }
}
