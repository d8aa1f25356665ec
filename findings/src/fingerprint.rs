//! What makes two reduced cases one finding.

use std::collections::BTreeSet;

use gdbfuzz_case::{Check, Relation, Side, Step};
use gdbfuzz_connectors::Crash;
use gdbfuzz_language::{Language, Traits};
use gdbfuzz_replay::{Ending, Evidence, Reduced, Symptom};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::difference::{Difference, Direction};

/// The same for one fault whatever the seed, the run or the oracle.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fingerprint {
    kind: String,
    /// The symptom without the names and values that vary.
    pub(crate) symptom: String,
    /// The keys of what the reduced case cannot do without.
    pub(crate) needs: BTreeSet<String>,
    /// It is no part of the id, as one fault may go wrong in several directions.
    #[serde(default)]
    direction: Option<Direction>,
}

/// Whether the symptom alone says which fault it is, by naming a place in the engine's code. A
/// violation goes by its symptom too, as it costs too many restarts to reduce each one.
pub(crate) fn names_its_place(symptom: &Symptom) -> bool {
    matches!(symptom, Symptom::Crash(Crash { function: Some(_), .. }) | Symptom::Violation(_))
}

pub(crate) fn leaves_a_wrong_graph(evidence: &Evidence) -> bool {
    let Symptom::Mismatch(mismatch) = &evidence.alarm.symptom else { return false };
    matches!(mismatch.relation, Relation::SameGraph(..)) || is_of_integrity(evidence)
}

pub(crate) fn is_of_integrity(evidence: &Evidence) -> bool {
    matches!(&evidence.step, Step::Check(check) if check.oracle == Check::INTEGRITY)
}

/// The kind of error that was due and did not come.
fn missing_error(evidence: &Evidence) -> Option<String> {
    let Step::Check(check) = &evidence.step else { return None };
    let is_missing = evidence.alarm.symptom.name() == Symptom::MISSING_ERROR;
    Some(format!("due:{}", check.source.as_ref().filter(|_| is_missing)?.rule))
}

impl Fingerprint {
    pub fn of(reduced: &Evidence, language: &dyn Language) -> Fingerprint {
        if names_its_place(&reduced.alarm.symptom) || reduced.shows_departure() {
            return Fingerprint::with(reduced, []);
        }
        let difference = match &reduced.alarm.symptom {
            Symptom::Mismatch(mismatch) => Difference::of(mismatch, reduced),
            _ => None,
        };
        let direction = match difference {
            Some(Difference::Peculiar(name)) => return Fingerprint::with(reduced, [name]),
            Some(Difference::Common(_, direction)) => Some(direction),
            None => None,
        };
        let Traits { telling, outline, incidental, .. } = reduced.traits(language);
        let needs = match reduced.alarm.symptom {
            // The error that is due says as much as one that came.
            _ if let Some(due) = missing_error(reduced) => BTreeSet::from([due]),
            // A message says much, but "index out of bounds" comes from many places.
            Symptom::InternalError(_) => {
                let history = telling.into_iter().filter(|it| it.starts_with(Traits::EARLIER));
                outline.into_iter().chain(history).collect()
            }
            _ if telling.is_empty() => incidental,
            _ => telling,
        };
        let wrong_graph = leaves_a_wrong_graph(reduced).then(|| "wrong-graph".into());
        Fingerprint {
            direction,
            ..Fingerprint::with(reduced, needs.into_iter().chain(wrong_graph))
        }
    }

    /// Whether the two have one symptom and the same needs.
    pub(crate) fn is_like(&self, other: &Fingerprint) -> bool {
        (&self.kind, &self.symptom, &self.needs) == (&other.kind, &other.symptom, &other.needs)
    }

    /// Whether they also go wrong in one direction, as far as that is known.
    pub(crate) fn matches(&self, other: &Fingerprint) -> bool {
        self.is_like(other) && self.has_the_direction_of(other)
    }

    pub(crate) fn has_the_direction_of(&self, other: &Fingerprint) -> bool {
        self.direction.zip(other.direction).is_none_or(|(own, other)| own == other)
    }

    /// Goes by what the case needs, if its reduction got far enough to tell.
    pub fn of_outcome(reduced: &Reduced, language: &dyn Language) -> Fingerprint {
        let evidence = &reduced.evidence;
        match reduced.ending {
            Ending::Minimal | Ending::OutOfSteps => Fingerprint::of(evidence, language),
            Ending::Interrupted | Ending::Unreduced => Fingerprint::of_unreduced(evidence),
        }
    }

    /// A case that was not reduced is full of things that its fault does not need, so it goes by
    /// its symptom, and a wrong result by its oracle too.
    pub(crate) fn of_unreduced(evidence: &Evidence) -> Fingerprint {
        match (&evidence.alarm.symptom, &evidence.step) {
            _ if let Some(due) = missing_error(evidence) => Fingerprint::with(evidence, [due]),
            (Symptom::Mismatch(_), Step::Check(check)) => {
                Fingerprint::with(evidence, [format!("oracle:{}", check.oracle)])
            }
            _ => Fingerprint::with(evidence, []),
        }
    }

    fn with(evidence: &Evidence, needs: impl IntoIterator<Item = String>) -> Fingerprint {
        if let Some(name) = evidence.step.departure().filter(|_| evidence.shows_departure()) {
            let symptom = format!("{}: {name}", Check::DEPARTURE);
            let (needs, direction) = Default::default();
            return Fingerprint { kind: Check::DEPARTURE.into(), symptom, needs, direction };
        }
        let second_engine = (evidence.alarm.side == Side::Against).then(|| "second-engine".into());
        let symptom = &evidence.alarm.symptom;
        Fingerprint {
            kind: if symptom.is_runaway() { symptom.normalized() } else { symptom.name().into() },
            symptom: symptom.normalized(),
            needs: needs.into_iter().chain(second_engine).collect(),
            direction: None,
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

    /// For a finding whose id is that of a known issue which goes wrong in another direction.
    pub(crate) fn id_with_direction(&self) -> String {
        let mut longer = self.clone();
        longer.needs.extend(self.direction.map(|it| format!("direction:{it:?}")));
        longer.id()
    }
}
