//! The features that one iteration switches on.

use gdbfuzz_gremlin::Feature::{self, *};
use gdbfuzz_gremlin::Features;

use crate::swarm::ROTATION;
use crate::{Preset, Random};

/// What a preset's traversals and their data may use.
pub fn preset_features(preset: Preset) -> Features {
    match preset {
        Preset::Gdbmeter => {
            let data = [Schema, CompositeIndex, MixedIndex, DisableIndex, Update, Drop, EdgeValues];
            [CompoundPredicate, Count].into_iter().chain(data).collect()
        }
    }
}

/// All of `focus`, and some of the others that are `available`.
pub fn swarm(
    random: &mut Random,
    iteration: u64,
    available: &Features,
    focus: &Features,
) -> Features {
    let density = random.pick(&[20, 35, 50, 70]);
    let mut on = focus.clone();
    for feature in available {
        let chance = match feature {
            Values | Count | Schema => 80,
            MixedIndex | Hop | Update => 60,
            _ => density,
        };
        let has_turn = *feature as u64 % ROTATION == iteration % ROTATION;
        on.extend((random.percent(chance) || has_turn).then_some(*feature));
    }
    on.extend(on.clone().into_iter().flat_map(needs));
    &on & available
}

/// What must be on for `feature` to come up at all.
fn needs(feature: Feature) -> &'static [Feature] {
    match feature {
        CompositeIndex | MixedIndex => &[Schema],
        EdgeIndex => &[Schema, CompositeIndex, EdgeScan],
        Reindex | DisableIndex => &[Schema, CompositeIndex],
        Is | Reductions => &[Values],
        Repeat | Optional | Path | Select => &[Hop],
        Transaction => &[Update, Values],
        _ => &[],
    }
}
