//! How Cypher's schemas and queries are generated.

use gdbfuzz_cypher::ast::{Clause, Part, Query, Walk};
use gdbfuzz_cypher::{
    Cypher, Dialect, Feature, Features, IterationShape, Kind, Store, Type, dump, features_of,
};
use gdbfuzz_generators::cypher::{Placeholder, Schema, generate_query, mutate_query};
use gdbfuzz_generators::{Form, Parent, Random, Request};
use gdbfuzz_graph::{Entity, Graph, Index, IndexKind, Parameters, Value};
use gdbfuzz_language::{Dialects, Options};

use crate::manner::Shape;
use crate::setting::{Generator, Setting};
use crate::source::Prepared;
use crate::weights::CypherPlanWeight::{self, *};

#[derive(Default)]
pub struct History {
    /// The graph as it was loaded, before checks wrote to it.
    pub loaded: Graph,
    /// What has been done since the graph was loaded that must change nothing.
    pub upkeep: Features,
    /// Whether the last round goes without the indexes.
    pub drops_indexes: bool,
    /// The round in which a statement of maintenance is sent.
    pub maintained_at: Option<usize>,
}

impl Generator for Cypher {
    type Schema = Schema;
    type Placeholders = Vec<Placeholder>;
    type History = History;
    type Weight = CypherPlanWeight;

    const GENERATE_SCHEMA: fn(&mut Random, &Dialect, Features) -> Schema = Schema::generate;
    const ADMIT: fn(&mut Schema, &Parent<Query>) = Schema::admit;
    const INDEX_TIMES: [Self::Weight; 3] = [IndexBeforeData, IndexAfterData, IndexHalfway];
    const UPDATE_COUNTS: [Self::Weight; 4] = [NoUpdate, OneUpdate, TwoUpdates, FourUpdates];
    /// One oracle has all the writing clauses to cover.
    const FAVOURED_FORMS: &'static [Form] = &[Form::Write];
    const SITES_TRIED: usize = 3;
    const LARGE_ROWS: usize = 300;
    const PLANS_PER_CHECK: usize = 2;

    fn iteration_shape(dialect: &Dialect) -> Shape {
        let IterationShape { queries, graphs, bindings, load_by_parameters } = dialect.iteration;
        // Such an engine compiles slowly, and a change of indexes throws its cached plans away.
        let plans_slowly = load_by_parameters;
        Shape { queries, graphs, bindings, changes_indexes_slowly: plans_slowly, plans_slowly }
    }

    fn narrowed(dialects: &Dialects<Cypher>, without: &Features) -> Dialect {
        let mut dialect = Dialect::clone(&dialects.main);
        dialect.features = &dialect.features - without;
        if let Some(other) = &dialects.against {
            // Indexes are made on the main engine alone.
            dialect.features.retain(|feature| other.has(*feature) || feature.is_of_storage());
            // Files are given to the main engine alone, and only its graph is read back.
            dialect.features.remove(&Feature::Copy);
            dialect.features.remove(&Feature::LoadCsv);
            // The second engine would not be in the transaction.
            dialect.features.remove(&Feature::Transaction);
            // The two engines would have four processes between them.
            dialect.features.remove(&Feature::ServerOptions);
            // These change what the tables hold, and the second engine has no indexes to search.
            for feature in [
                Feature::ColumnDefault,
                Feature::ColumnTypes,
                Feature::AlterTable,
                Feature::FullTextIndex,
                Feature::VectorIndex,
            ] {
                dialect.features.remove(&feature);
            }
            dialect.procedures = &dialect.procedures & &other.procedures;
            dialect.refused.extend(other.refused.iter().cloned());
            // Two engines may mean different things by one name.
            dialect.features.remove(&Feature::Catalogue);
            dialect.functions.retain(|name| other.functions.contains(name) || name == dump::LABEL);
            if !dialect.declares_tables() {
                dialect.column_types = other.column_types.clone();
            }
            dialect.property_kinds = &dialect.property_kinds & &other.property_kinds;
            dialect.parameter_kinds = &dialect.parameter_kinds & &other.parameter_kinds;
            dialect.iteration.load_by_parameters &= other.iteration.load_by_parameters;
        }
        dialect.iteration.load_by_parameters &= dialect.has(Feature::Parameter);
        if !dialect.has(Feature::Maintenance) {
            dialect.maintenance.clear();
        }
        dialect
    }

    fn aims_at_index(random: &mut Random, schema: &Schema) -> bool {
        !schema.indexes.is_empty() && random.chance(AimAtIndex)
    }

    fn is_worth_mutating(query: &Query) -> bool {
        // No engine is sent to an address from a corpus, and a secret in one must not become a value.
        !features_of(query).contains(&Feature::LoadCsv)
            && !query.branches.iter().flatten().all(|clause| matches!(clause, Clause::Create(_)))
    }

    fn query(
        random: &mut Random,
        request: Request<Dialect, Schema, Store>,
        parents: Option<&[Parent<Query>; 2]>,
    ) -> Option<(Query, Parameters, Vec<Placeholder>)> {
        let generated = match parents {
            Some(parents) => mutate_query(random, request, parents)?,
            None => generate_query(random, request)?,
        };
        Some((generated.query, generated.parameters, generated.placeholders))
    }

    fn bind(
        random: &mut Random,
        (placeholders, firsts): (&Vec<Placeholder>, &Parameters),
        setting: &Setting<Cypher>,
        store: &Store,
    ) -> Parameters {
        const DRAWS: usize = 4;
        let plans_slowly = setting.shape().plans_slowly;
        let bind = |Placeholder { name, meaning }: &Placeholder| {
            let first = &firsts[name];
            let mut draws = (0..DRAWS).map(|_| meaning.draw(random, &setting.schema, &store.graph));
            let value = draws.find(|value| !plans_slowly || shares_a_plan(value, first));
            (name.clone(), value.unwrap_or_else(|| first.clone()))
        };
        placeholders.iter().map(bind).collect()
    }

    fn takes_parameters(dialect: &Dialect, parameters: &Parameters) -> bool {
        parameters.values().all(|value| dialect.takes_parameter(value))
    }

    fn budget(features: &Features, store: &Store) -> Options {
        let is_large = features.contains(&Feature::ManyRows) || has_many_nodes(store);
        if is_large { Options::GENEROUS } else { Options::THRIFTY }
    }

    fn state_features(
        schema: &Schema,
        history: &History,
        store: &Store,
        _: &Store,
    ) -> Vec<Feature> {
        let mut features =
            &schema.features & &[Feature::BoundaryValues, Feature::RealValues].into();
        if schema.keys.iter().any(|key| key.of.kind == Kind::Any) {
            features.insert(Feature::MixedTypes);
        }
        if has_many_nodes(store) {
            features.insert(Feature::ManyRows);
        }
        features.extend(&history.upkeep);
        if !schema.widths.is_empty() {
            features.insert(Feature::ColumnTypes);
        }
        if store.tables.iter().flat_map(|table| &table.columns).any(|it| it.default.is_some()) {
            features.insert(Feature::ColumnDefault);
        }
        features.extend(store.indexes.iter().map(index_feature));
        features.into_iter().collect()
    }
}

/// Neo4j plans a query again for a parameter of another type, or of another order of length.
fn shares_a_plan(one: &Value, other: &Value) -> bool {
    let order_of_length = |value: &Value| {
        let length = match value {
            Value::String(text) => text.chars().count(),
            Value::List(items) => items.len(),
            _ => 0,
        };
        (length.min(2), length.saturating_sub(1).checked_ilog10())
    };
    Type::of_value(one) == Type::of_value(other) && order_of_length(one) == order_of_length(other)
}

fn index_feature(index: &Index) -> Feature {
    match index.kind {
        IndexKind::Unique => Feature::Constraint,
        IndexKind::Text => Feature::TextIndex,
        IndexKind::Point => Feature::PointIndex,
        IndexKind::FullText => Feature::FullTextIndex,
        IndexKind::Vector => Feature::VectorIndex,
        IndexKind::Range if index.entity == Entity::Relationship => Feature::RelationshipIndex,
        IndexKind::Range if index.keys.len() > 1 => Feature::CompositeIndex,
        IndexKind::Range => Feature::Index,
    }
}

/// Whether the graph is one that is meant to fill an engine's batches.
pub fn has_many_nodes(store: &Store) -> bool {
    store.graph.nodes.len() > 1000
}

/// Whether any plan for the query takes time in proportion to the graph. With two patterns or a
/// shortest path, a correct engine may pair up all nodes first, and seem to hang on many.
pub fn scans_once(query: &Prepared<Cypher>) -> bool {
    let mut patterns = query.without_hints.parts().into_iter().filter_map(|part| match part {
        Part::Pattern(pattern) => Some(pattern),
        _ => None,
    });
    let first_is_plain = patterns.next().is_some_and(|pattern| pattern.selector().is_none());
    first_is_plain
        && patterns.next().is_none()
        && query.features.is_disjoint(&[Feature::ManyRows, Feature::Procedure].into())
}
