//! How Cypher's features are chosen for an iteration and for a query.

use gdbfuzz_cypher::Feature::{self, *};
use gdbfuzz_cypher::Features;
use gdbfuzz_language::Weight;

use super::W;
use crate::swarm::ROTATION;
use crate::{Preset, Random, SwarmFeature};

/// The reading clauses beside MATCH. Planners merge and reorder runs of one kind.
pub(crate) const CLAUSES: [Feature; 5] = [OptionalMatch, With, Unwind, CallSubquery, ScopedCall];

/// Up to three features that one query uses far more than their share. With even weights, a query
/// seldom has the same thing twice, or two rare things together.
pub(crate) fn favourites(random: &mut Random, on: &Features) -> Vec<Feature> {
    let (clauses, others): (Vec<Feature>, Vec<Feature>) = on
        .iter()
        .filter(|it| !it.is_of_data() && !it.is_of_storage())
        .partition(|it| CLAUSES.contains(it));
    let counts = (random.pick(&[0, 0, 1]), random.pick(&[0, 1, 2]));
    [random.some(&clauses, counts.0), random.some(&others, counts.1)].concat()
}

impl SwarmFeature for Feature {
    fn of_preset(preset: Preset) -> Features {
        match preset {
            Preset::Gdbmeter => {
                let values = [Arithmetic, Function, Parameter, Spatial, Temporal, BoundaryValues];
                let indexes = [Index, CompositeIndex, TextIndex, RelationshipIndex, Constraint];
                let (tests, writes) = ([Regex, StringMatch, Xor], [Create, Set, Remove, Delete]);
                values.into_iter().chain(indexes).chain(tests).chain(writes).collect()
            }
        }
    }

    /// The features take turns in the order of their declaration.
    fn has_turn(self, turn: u64) -> bool {
        (self as u64 + turn).is_multiple_of(ROTATION)
    }

    fn own_chance(self) -> Option<impl Weight> {
        match self {
            Hop | Parameter | With => Some(W::BasicFeatureOn),
            Index | Function | ReusedVariable | Catalogue => Some(W::CommonFeatureOn),
            // Each check with many rows costs as much as hundreds of others.
            ManyRows | ManyPatterns => Some(W::ManyRowsOnOutOfTurn),
            _ => None,
        }
    }

    fn needs(self) -> &'static [Feature] {
        match self {
            Undirected | VariableLength | NamedPath | QuantifiedPath | TypeAlternatives => &[Hop],
            RelationshipIndex => &[Hop],
            ZeroLength | ShortestPath | PathSelector => &[Hop, VariableLength, NamedPath],
            PatternPredicate | PatternComprehension | ReusedRelationship => &[Hop, ReusedVariable],
            NestedPatternPredicate => &[Hop, ReusedVariable, PatternPredicate],
            ExistsSubquery | CountSubquery | CollectSubquery => &[Hop, ReusedVariable],
            FullSubquery => &[Hop, ReusedVariable, ExistsSubquery, CountSubquery],
            MatchAfterOptional => &[OptionalMatch],
            SingleNodePath => &[NamedPath],
            StarAndItems => &[With],
            Foreach => &[Create, Set],
            SkipLimit => &[OrderBy],
            ComputedLimit => &[OrderBy, SkipLimit],
            Hint => &[Index],
            TextIndex => &[StringMatch],
            PointIndex => &[Spatial],
            ManyRows => &[Unwind, Function, Arithmetic, Create],
            CallSubquery | DeadPart => &[With],
            CountedSelector => &[Hop, VariableLength, NamedPath],
            MatchMode => &[Hop],
            Let | Filter | Next => &[With],
            When | OptionalCall => &[ScopedCall],
            InTransactions => &[ScopedCall, Create],
            Concatenation => &[Arithmetic],
            FullTextIndex | VectorIndex => &[Procedure],
            LoadCsv => &[With],
            RecursivePattern => &[Hop, VariableLength, NamedPath],
            CopySubquery => &[Create, Unwind, Arithmetic],
            TimeZone | IsoSpelling => &[Temporal],
            ManyPatterns => &[Hop, CommaPattern, ReusedVariable, InlineProperties],
            _ => &[],
        }
    }
}
