//! How Gremlin's features are chosen for an iteration.

use gdbfuzz_gremlin::Feature::{self, *};
use gdbfuzz_gremlin::Features;
use gdbfuzz_language::Weight;

use super::W;
use crate::swarm::ROTATION;
use crate::{Preset, SwarmFeature};

impl SwarmFeature for Feature {
    fn of_preset(preset: Preset) -> Features {
        match preset {
            Preset::Gdbmeter => {
                let data = [
                    Schema,
                    CompositeIndex,
                    MixedIndex,
                    LabelIndex,
                    DisableIndex,
                    Update,
                    Drop,
                    BoundaryValues,
                ];
                [CompoundPredicate, Count].into_iter().chain(data).collect()
            }
        }
    }

    /// The features take turns in the order of their declaration.
    fn has_turn(self, turn: u64) -> bool {
        self as u64 % ROTATION == turn
    }

    fn own_chance(self) -> Option<impl Weight> {
        match self {
            Values | Count | Schema => Some(W::BasicFeatureOn),
            MixedIndex | LabelIndex | Hop | Update => Some(W::CommonFeatureOn),
            _ => None,
        }
    }

    fn needs(self) -> &'static [Feature] {
        match self {
            CompositeIndex | MixedIndex => &[Schema],
            EdgeIndex => &[Schema, CompositeIndex, EdgeScan],
            Reindex | DisableIndex | UniqueIndex => &[Schema, CompositeIndex],
            VertexCentricIndex => &[Schema, EdgeSteps],
            Merge => &[Update],
            Aggregate => &[Hop, Select, Within],
            Multiplicity => &[Schema, Hop],
            Is | Reductions => &[Values],
            Repeat | Optional | Path | Select => &[Hop],
            Transaction => &[Update, Values],
            _ => &[],
        }
    }
}
