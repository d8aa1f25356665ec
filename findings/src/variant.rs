//! When two reduced cases are one fault.
//!
//! A minimal case is mended by the removal of any of its needs, but not every need is the fault's:
//! it may need a SKIP only to get no rows, or a sum only to get a null. So two cases that go wrong in
//! the same way are one fault if each one's repairs mend the other, apart from a few such means.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use gdbfuzz_language::{Language, Traits};
use gdbfuzz_replay::{Ending, Evidence, Reduced, Symptom};
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::Fingerprint;
use crate::difference::Difference;
use crate::fingerprint::names_its_place;

/// How many more things a variant may need.
const MOST_EXTRAS: usize = 2;
/// So many shared needs that are no means say enough, whatever else differs.
const TELLING_CORE: usize = 2;
/// Two crashes in different functions can be one fault if they share so many callers.
const CALLERS: usize = 2;
/// One fault may give an error for each type, such as `NODE`, `REL` or `LongArray`.
static TYPE_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let names = "ANY|ARRAY|BLOB|BOOL|BOOLEAN|DATE|DECIMAL|DOUBLE|DURATION|FLOAT|U?INT|INTEGER|\
        INTERNAL_ID|INTERVAL|LIST|MAP|NODE|NULL|PATH|POINT|RECURSIVE_REL|REL|RELATIONSHIP|SERIAL|\
        STRING|STRUCT|[A-Z]*TIME[A-Z_]*|UUID";
    Regex::new(&format!(r"\b({names})\b|\b[A-Z][a-z]+Array")).expect("a valid pattern")
});

/// What two reduced cases are compared by, to tell whether one is a variant of the other.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct VariantKey {
    /// What a variant has exactly as it is: the symptom, an error's history, and the needs of any
    /// other symptom that are no means. Each of those leads through other code.
    same: Vec<String>,
    needs: BTreeSet<String>,
    /// What an error needs, other than means. One message may come from several faults, and those
    /// have none of this in common.
    #[serde(default)]
    causes: BTreeSet<String>,
    /// What else the case could not do without, such as a hop.
    #[serde(default)]
    incidental: BTreeSet<String>,
}

impl VariantKey {
    /// `None` if the case says too little, or its symptom says all.
    pub fn of(reduced: &Reduced, language: &dyn Language) -> Option<VariantKey> {
        let (evidence, symptom) = (&reduced.evidence, &reduced.evidence.alarm.symptom);
        if reduced.ending != Ending::Minimal || evidence.shows_departure() {
            return None;
        } else if names_its_place(symptom) {
            return VariantKey::of_crash(evidence, language);
        }
        let Fingerprint { symptom: normalized, mut needs, .. } =
            Fingerprint::of(evidence, language);
        let mut same = vec![TYPE_NAME.replace_all(&normalized, "_").into_owned()];
        if let Symptom::Mismatch(mismatch) = symptom {
            let Difference::Common(difference, _) = Difference::of(mismatch, evidence)? else {
                return None;
            };
            same.push(difference);
        }
        let Traits { telling, means, incidental, .. } = evidence.traits(language);
        let mut causes = &telling - &means;
        if matches!(symptom, Symptom::InternalError(_)) {
            same.extend(needs.iter().filter(|it| it.starts_with(Traits::EARLIER)).cloned());
        } else if needs.is_empty() {
            return None;
        } else {
            // A NaN that the query works out leads through the same code as one that it is given.
            let computed = evidence.computed_values(language);
            causes.extend(computed.iter().cloned());
            needs.extend(computed);
            same.extend(std::mem::take(&mut causes));
        }
        Some(VariantKey { same, needs, causes, incidental })
    }

    /// A caller that passes on something broken crashes in whichever function uses it first.
    fn of_crash(evidence: &Evidence, language: &dyn Language) -> Option<VariantKey> {
        let Symptom::Crash(crash) = &evidence.alarm.symptom else { return None };
        let Traits { telling, means, .. } = evidence.traits(language);
        let (callers, causes) = (Vec::from_iter(crash.callers().take(CALLERS)), &telling - &means);
        if callers.len() < CALLERS || causes.len() < TELLING_CORE {
            return None;
        }
        let way = format!("{} under {callers:?} with {causes:?}", crash.message);
        let same = [way].into_iter().chain(causes).collect();
        Some(VariantKey { same, needs: telling, ..VariantKey::default() })
    }

    pub fn is_variant_of(&self, plainer: &VariantKey) -> bool {
        let has_its_needs = self.needs.is_superset(&plainer.needs);
        let is_telling = plainer.core().count() >= TELLING_CORE;
        let is_alike = if self.same == plainer.same {
            (plainer.causes.is_empty() || !plainer.causes.is_disjoint(&self.causes))
                && (has_its_needs || (is_telling && self.size() >= plainer.size()))
        } else {
            // A fault that needs that much may give too many rows here, and too few there.
            is_telling
                && has_its_needs
                && self.same.first() == plainer.same.first()
                && self.storage() == plainer.storage()
        };
        is_alike && self.needs.difference(&plainer.needs).count() <= MOST_EXTRAS
    }

    /// A variant is shown with its finding, but one of a known issue is not seen at all. So a case that
    /// says little hides only those that have all that it has.
    pub(crate) fn hides(&self, other: &VariantKey) -> bool {
        let is_telling = self.core().count() + self.causes.len() >= TELLING_CORE;
        other.is_variant_of(self) && (is_telling || self.incidental.is_subset(&other.incidental))
    }

    /// Whether it needs an index, a history and an option. Each leads through other code.
    fn storage(&self) -> [bool; 3] {
        [
            self.needs.iter().any(|it| it.ends_with(Traits::INDEX)),
            self.needs.iter().any(|it| it.starts_with(Traits::EARLIER)),
            self.needs.iter().any(|it| it.starts_with(Traits::OPTION)),
        ]
    }

    /// The needs that are no means.
    fn core(&self) -> impl Iterator<Item = &String> {
        self.same.iter().filter(|name| self.needs.contains(*name))
    }

    pub(crate) fn is_related_to(&self, other: &VariantKey) -> bool {
        self.is_variant_of(other) || other.is_variant_of(self)
    }

    /// How many things the case needs.
    pub fn size(&self) -> usize {
        self.needs.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(difference: &str, needs: &[&str]) -> VariantKey {
        let needs = BTreeSet::from_iter(needs.iter().map(|it| it.to_string()));
        let way = [Symptom::WRONG_RESULT, difference].map(String::from);
        let same = way.into_iter().chain(needs.clone()).collect();
        VariantKey { same, needs, ..VariantKey::default() }
    }

    #[test]
    fn a_known_case_that_says_little_hides_only_those_with_its_incidental_traits() {
        let with_a_hop =
            |needs| VariantKey { incidental: ["hop".into()].into(), ..key("too-few", needs) };
        let mut skipping = key("too-few", &["call"]);
        skipping.needs.insert("skip-limit".into());
        assert!(key("too-few", &["call"]).hides(&skipping));
        assert!(!with_a_hop(&["call"]).hides(&skipping));
        assert!(with_a_hop(&["call", "union"]).hides(&key("too-few", &["call", "union", "loop"])));
    }

    #[test]
    fn only_the_names_of_types_are_masked() {
        let masked = TYPE_NAME.replace_all("SUBQUERY of NODE or LongArray", "_");
        assert_eq!(masked, "SUBQUERY of _ or _");
    }

    #[test]
    fn a_case_that_needs_an_option_is_no_variant_of_one_that_does_not() {
        let plain = key("too-few", &["variable-length", "zero-length"]);
        let with = |extra| key("too-few", &["variable-length", "zero-length", extra]);
        assert!(with("loop").is_variant_of(&plain));
        assert!(!with("option:threshold=1").is_variant_of(&plain));
    }
}
