//! How Gremlin's schemas and scripts are generated.

use gdbfuzz_generators::gremlin::{Schema, generate_query, generate_schema, mutate_query};
use gdbfuzz_generators::{Form, Parent, Random, Request};
use gdbfuzz_graph::Parameters;
use gdbfuzz_gremlin::ast::{Script, Step, any_step};
use gdbfuzz_gremlin::{
    Dialect, Feature, Features, Gremlin, IterationShape, Store, features_of_index,
};
use gdbfuzz_language::Dialects;

use crate::manner::Shape;
use crate::setting::Generator;
use crate::weights::GremlinPlanWeight::{self, *};

impl Generator for Gremlin {
    type Schema = Schema;
    type Placeholders = ();
    /// The features that the data and the writes so far bring to every check.
    type History = Features;
    type Weight = GremlinPlanWeight;

    const GENERATE_SCHEMA: fn(&mut Random, &Dialect, Features) -> Schema = generate_schema;
    const ADMIT: fn(&mut Schema, &Parent<Script>) = Schema::admit;
    const INDEX_TIMES: [Self::Weight; 3] = [IndexBeforeData, IndexAfterData, IndexHalfway];
    const UPDATE_COUNTS: [Self::Weight; 4] = [NoUpdate, OneUpdate, TwoUpdates, FourUpdates];
    /// Their checks change nothing, and so cost little.
    const FAVOURED_FORMS: &'static [Form] = &[Form::Read, Form::Filtered];
    const SITES_TRIED: usize = usize::MAX;
    /// The graphs are always small, so no check needs a limit.
    const LARGE_ROWS: usize = usize::MAX;
    /// To show a plan, the server compiles another script.
    const PLANS_PER_CHECK: usize = 1;

    fn iteration_shape(dialect: &Dialect) -> Shape {
        let IterationShape { queries, graphs } = dialect.iteration;
        Shape { queries, graphs, bindings: 1, changes_indexes_slowly: true, plans_slowly: false }
    }

    fn narrowed(dialects: &Dialects<Gremlin>, without: &Features) -> Dialect {
        let mut dialect = Dialect::clone(&dialects.main);
        dialect.features = &dialect.features - without;
        if !dialect.has(Feature::Schema) {
            dialect.features.remove(&Feature::CompositeIndex);
            dialect.features.remove(&Feature::MixedIndex);
            dialect.features.remove(&Feature::VertexCentricIndex);
            dialect.features.remove(&Feature::Multiplicity);
        }
        if !dialect.has(Feature::CompositeIndex) {
            dialect.features.remove(&Feature::UniqueIndex);
        }
        if let Some(other) = &dialects.against {
            dialect.features = &dialect.features & &other.features;
            dialect.property_types = &dialect.property_types & &other.property_types;
            dialect.by_drops_missing &= other.by_drops_missing;
            match (&mut dialect.mixed_indexes, &other.mixed_indexes) {
                (Some(own), Some(other)) if own.backend == other.backend => {
                    own.types = &own.types & &other.types;
                }
                _ => dialect.mixed_indexes = None,
            }
        }
        dialect
    }

    fn aims_at_index(random: &mut Random, schema: &Schema) -> bool {
        !schema.indexes.is_empty() && random.chance(AimAtIndex)
    }

    fn is_worth_mutating(script: &Script) -> bool {
        script.answer().is_some_and(|run| !any_step(&run.steps, Step::writes))
    }

    fn query(
        random: &mut Random,
        request: Request<Dialect, Schema, Store>,
        parents: Option<&[Parent<Script>; 2]>,
    ) -> Option<(Script, Parameters, ())> {
        let script = match parents {
            Some(parents) => mutate_query(random, request, parents)?,
            None => generate_query(random, request)?,
        };
        Some((script, Parameters::new(), ()))
    }

    fn state_features(_: &Schema, history: &Features, _: &Store, after: &Store) -> Vec<Feature> {
        let of_indexes = after.schema.indexes.iter().flat_map(features_of_index);
        history.iter().copied().chain(of_indexes).collect()
    }
}
