//! The dialect of the reference evaluator itself.

use gdbfuzz_graph::{Entity, IndexKind};
use gdbfuzz_language::{Isolation, OptionValues, StoreFacts};
use itertools::iproduct;
use strum::IntoEnumIterator;

use crate::{
    AGGREGATES, Dialect, FUNCTIONS, Feature, IndexTemplate, IterationShape, Kind, PlanPrefix,
};

impl Dialect {
    /// Every feature and function of the language, and no departures.
    pub fn standard() -> Dialect {
        use Kind::*;
        let stored = [
            Boolean,
            Integer,
            Float,
            String,
            Date,
            LocalTime,
            Time,
            LocalDateTime,
            DateTime,
            Duration,
            Point,
        ];
        let functions = FUNCTIONS.iter().filter(|function| !function.extension);
        let functions = functions.map(|function| &function.name).chain(AGGREGATES);
        let kinds = [
            IndexKind::Range,
            IndexKind::Text,
            IndexKind::Point,
            IndexKind::Unique,
            IndexKind::FullText,
            IndexKind::Vector,
        ];
        let lacking = [
            Feature::Copy,
            Feature::Reopen,
            Feature::Catalogue,
            Feature::RecursivePattern,
            Feature::CopySubquery,
            Feature::ColumnTypes,
            Feature::ColumnDefault,
            Feature::AlterTable,
        ];
        let procedures =
            crate::PROCEDURES.iter().map(|it| it.name).filter(|it| !it.starts_with("db.idx."));
        let indexes = iproduct!(kinds, [Entity::Node, Entity::Relationship]);
        Dialect {
            refuses_nan_parameters: false,
            refused: Vec::new(),
            refusals: Vec::new(),
            expected_errors: Vec::new(),
            input_errors: Vec::new(),
            catalogue: Default::default(),
            procedures: procedures.map(Into::into).collect(),
            aliases: Vec::new(),
            uncalled: Default::default(),
            prefixed: Default::default(),
            name: "model".into(),
            features: Feature::iter().filter(|it| !lacking.contains(it)).collect(),
            functions: functions.map(|name| name.to_string()).collect(),
            property_kinds: stored.into(),
            parameter_kinds: stored.into_iter().chain([Map]).collect(),
            float_digits: None,
            column_types: Vec::new(),
            other_column_types: Vec::new(),
            restrictions: Default::default(),
            missing_overloads: Default::default(),
            reserved_words: Default::default(),
            indexes: indexes.map(|(kind, entity)| template(kind, entity)).collect(),
            maintenance: vec!["CHECKPOINT".into()],
            runtimes: vec!["CYPHER runtime=other".into()],
            plan_prefixes: vec![PlanPrefix {
                words: "CYPHER planner=other".into(),
                features: Default::default(),
            }],
            plan_options: Vec::new(),
            options: vec![OptionValues::of_the_model()],
            iteration: IterationShape {
                queries: 20,
                graphs: 3,
                bindings: 2,
                load_by_parameters: false,
            },
            departures: Vec::new(),
            housekeeping: Default::default(),
            store: StoreFacts {
                sizes: vec![8],
                schema_transactions: true,
                isolation: Isolation::Serializable,
                ..StoreFacts::default()
            },
        }
    }
}

fn template(kind: IndexKind, entity: Entity) -> IndexTemplate {
    let (noun, keys) = match kind {
        IndexKind::Range => ("INDEX", "ON ({properties})"),
        IndexKind::Text => ("TEXT INDEX", "ON ({properties})"),
        IndexKind::Point => ("POINT INDEX", "ON ({properties})"),
        IndexKind::FullText => ("FULLTEXT INDEX", "ON EACH [{properties}]"),
        IndexKind::Vector => ("VECTOR INDEX", "ON ({properties})"),
        IndexKind::Unique => ("CONSTRAINT", "REQUIRE ({properties}) IS UNIQUE"),
    };
    let pattern = match entity {
        Entity::Node => "(x:{label})",
        Entity::Relationship => "()-[x:{label}]-()",
    };
    let dropped = if kind == IndexKind::Unique { "CONSTRAINT" } else { "INDEX" };
    IndexTemplate {
        kind,
        entity,
        composite: matches!(kind, IndexKind::Range | IndexKind::Unique | IndexKind::FullText),
        create: format!("CREATE {noun} {{name}} FOR {pattern} {keys}"),
        drop: format!("DROP {dropped} {{name}}"),
        needs_range_index: false,
    }
}
