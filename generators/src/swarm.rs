//! Swarm testing: each iteration switches on only some features, so that a common fault cannot
//! hide the rare ones and queries stay short.

use std::collections::BTreeSet;

use gdbfuzz_language::{Preset, Weight, weights};

use crate::Random;

/// Every feature is on at least once in so many iterations, so that a short run misses none.
pub const ROTATION: u64 = 12;

weights! {
    /// An iteration takes one of these as the chance of every feature that has none of its own.
    pub enum SwarmWeight;
    chances {
        FeatureInSparseSwarm = 20,
        FeatureInLightSwarm = 35,
        FeatureInEvenSwarm = 50,
        FeatureInDenseSwarm = 70,
    }
}

/// What swarm testing needs to know of a language's features.
pub trait SwarmFeature: Copy + Ord + 'static {
    /// The features that a preset's queries and their data may use.
    fn of_preset(preset: Preset) -> BTreeSet<Self>;

    /// Whether it is always on at this turn, which is below `ROTATION`.
    fn has_turn(self, turn: u64) -> bool;

    /// The chance that it is on, unless that is the same as for most features.
    fn own_chance(self) -> Option<impl Weight>;

    /// The features that must be on for it to come up at all.
    fn needs(self) -> &'static [Self];
}

/// The features of one iteration: all of `focus`, and some of the others that are `available`.
pub fn swarm<F: SwarmFeature>(
    random: &mut Random,
    iteration: u64,
    available: &BTreeSet<F>,
    focus: &BTreeSet<F>,
) -> BTreeSet<F> {
    use SwarmWeight::*;
    let density = random.pick(&[
        FeatureInSparseSwarm,
        FeatureInLightSwarm,
        FeatureInEvenSwarm,
        FeatureInDenseSwarm,
    ]);
    let mut on = focus.clone();
    for &feature in available {
        let chance = feature.own_chance().map_or(random.weight(density), |it| random.weight(it));
        if random.percent(chance) || feature.has_turn(iteration % ROTATION) {
            on.insert(feature);
        }
    }
    on.extend(on.clone().into_iter().flat_map(F::needs));
    &on & available
}

#[cfg(test)]
mod tests {
    use gdbfuzz_cypher::Feature::*;
    use gdbfuzz_cypher::Features;

    use super::*;

    #[test]
    fn a_focused_feature_is_always_on_with_what_it_needs() {
        let available = Features::from([Hop, VariableLength, ZeroLength, Union]);
        let swarms: Vec<_> = (0..50)
            .map(|iteration| {
                swarm(&mut Random::new(1, iteration), iteration, &available, &[ZeroLength].into())
            })
            .collect();
        assert!(swarms.iter().all(|on| on.is_superset(&[Hop, VariableLength, ZeroLength].into())));
        assert!(swarms.iter().all(|on| on.is_subset(&available)));
        assert!(swarms.iter().any(|on| !on.contains(&Union)));
    }
}
