//! What one run took for a finding may be a variant of another run's.

use itertools::Itertools;

use super::{Found, Report};
use crate::VariantKey;
use crate::run::{Entry, Variant};

impl Report {
    pub(super) fn join_variants(&mut self) {
        let size = |found: &Found| found.entry.variant_key.as_ref().map(VariantKey::size);
        let all = std::mem::take(&mut self.found).into_iter().sorted_by_key(|(_, it)| size(it));
        for (key, found) in all {
            let is_of_one_build = |other: &[String; 3]| other[..2] == key[..2];
            let mut others = self.found.iter_mut().filter(|(other, _)| is_of_one_build(other));
            match others.find(|(_, plainer)| plainer.takes(&found.entry)) {
                Some((_, plainer)) => {
                    plainer.runs = plainer.runs.max(found.runs);
                    plainer.absorb(found.entry);
                }
                None => drop(self.found.insert(key, found)),
            }
        }
    }
}

impl Found {
    /// A known issue stays apart, as its team keeps it so.
    fn takes(&self, other: &Entry) -> bool {
        let own = &self.entry;
        let keys = other.variant_key.as_ref().zip(own.variant_key.as_ref());
        (own.novelty, own.fails, &own.issue) == (other.novelty, other.fails, &other.issue)
            && keys.is_some_and(|(other, own)| other.is_variant_of(own))
    }

    /// Takes in the failures and the cases of the same fault.
    pub(super) fn absorb(&mut self, other: Entry) {
        let own = &mut self.entry;
        own.count = own.count.saturating_add(other.count);
        own.first_seen = own.first_seen.min(other.first_seen);
        let keys = own.variant_key.take().into_iter().chain(other.variant_key);
        own.variant_key = keys.min_by_key(VariantKey::size);
        let Entry { id, title, exhibits, variants, .. } = other;
        let case = exhibits.into_iter().next().map(|exhibit| Variant { id, title, exhibit });
        for variant in case.into_iter().chain(variants) {
            if variant.id != own.id && own.variants.iter().all(|kept| kept.id != variant.id) {
                own.variants.push(variant);
            }
        }
    }
}
