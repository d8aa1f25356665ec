//! What one version of one engine takes and how it departs from the language, as data.

mod catalogue;
mod departure;
mod housekeeping;
mod spelling;
mod standard;
mod tables;
mod validate;

use std::collections::BTreeSet;

use gdbfuzz_case::Failure;
use gdbfuzz_graph::{Entity, Index, IndexKind, Value};
use gdbfuzz_language::{ErrorRule, OptionValues, PlanOption, Refused, StoreFacts};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use catalogue::{Catalogue, Hole, Signature};
pub(crate) use catalogue::{Outcome, is_standard};
pub use departure::{Departure, DepartureEntry};
pub use housekeeping::Housekeeping;
pub use tables::{ColumnType, OtherType, Restriction};

use crate::ast::{Clause, Expr, Part, Query, Walk};
use crate::{Feature, Features, Kind, Type, constructs_of, features_of};

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Dialect {
    pub name: String,
    pub features: Features,
    /// Named as in the function table, aggregates included.
    pub functions: BTreeSet<String>,
    #[serde(default)]
    pub refused: Vec<Refused>,
    #[serde(default)]
    pub catalogue: Catalogue,
    /// The procedures that only read the graph. Those that the evaluator knows are called.
    #[serde(default)]
    pub procedures: BTreeSet<String>,
    /// Groups of names for one function. If the evaluator knows one of them, that comes first.
    #[serde(default)]
    pub aliases: Vec<Vec<String>>,
    /// The functions and procedures that gdbfuzz must never call. A name that ends in `*` stands for
    /// all that begin so.
    #[serde(default)]
    pub uncalled: BTreeSet<String>,
    #[serde(default)]
    pub prefixed: Prefixed,
    /// The kinds of value that a property can hold, alone or in a list.
    pub property_kinds: BTreeSet<Kind>,
    /// The kinds of value that a parameter can hold, alone or in a list.
    pub parameter_kinds: BTreeSet<Kind>,
    /// Whether NaN cannot be sent as a parameter.
    #[serde(default)]
    pub refuses_nan_parameters: bool,
    /// How many digits of a float survive the protocol, if not all.
    pub float_digits: Option<u8>,
    /// Empty unless the engine has declared tables. The first type of each kind is generated.
    #[serde(default)]
    pub column_types: Vec<ColumnType>,
    /// The types of column that the evaluator does not know.
    #[serde(default)]
    pub other_column_types: Vec<OtherType>,
    #[serde(default)]
    pub restrictions: BTreeSet<Restriction>,
    /// The rows of the function table that the engine lacks though it has their name:
    /// `substring(STRING, INTEGER)`.
    #[serde(default)]
    pub missing_overloads: BTreeSet<String>,
    /// Words that are names only in backticks, besides the usual ones.
    #[serde(default)]
    pub reserved_words: BTreeSet<String>,
    #[serde(default)]
    pub indexes: Vec<IndexTemplate>,
    /// Statements that must change nothing.
    #[serde(default)]
    pub maintenance: Vec<String>,
    /// Prefixes that run a query on another runtime or planner of the same server.
    #[serde(default)]
    pub runtimes: Vec<String>,
    /// Prefixes under which the engine chooses other plans.
    #[serde(default)]
    pub plan_prefixes: Vec<PlanPrefix>,
    #[serde(default)]
    pub plan_options: Vec<PlanOption>,
    #[serde(default)]
    pub options: Vec<OptionValues>,
    pub iteration: IterationShape,
    /// The errors by which the engine declines a statement's syntax or features.
    #[serde(default)]
    pub refusals: Vec<ErrorRule>,
    /// The runtime errors that the language calls for.
    #[serde(default)]
    pub expected_errors: Vec<ErrorRule>,
    /// The errors that are lawful only where the evaluator cannot vouch for the statement's input.
    #[serde(default)]
    pub input_errors: Vec<ErrorRule>,
    #[serde(default)]
    pub departures: Vec<DepartureEntry>,
    #[serde(default)]
    pub housekeeping: Housekeeping,
    #[serde(default)]
    pub store: StoreFacts,
}

/// The features that the engine has only in a version of the language that a query must ask for.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Prefixed {
    /// What such a query begins with.
    pub words: String,
    pub features: Features,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct PlanPrefix {
    pub words: String,
    /// If there are any, it changes only the plans of queries that have one of these.
    #[serde(default)]
    pub features: Features,
}

/// How much an iteration reuses each query. It pays where compiling costs more than running.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct IterationShape {
    pub queries: usize,
    pub graphs: usize,
    pub bindings: usize,
    /// Whether graphs are loaded through parameters, so that the loading statements repeat.
    pub load_by_parameters: bool,
}

/// The statements for one kind of index. `{name}` and `{label}` stand for themselves,
/// `{properties}` for `x.p, x.q`, `{keys}` for `p, q`, `{words}` for `p q`, `{count}` for 2.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct IndexTemplate {
    pub kind: IndexKind,
    pub entity: Entity,
    /// Whether it takes several keys.
    pub composite: bool,
    pub create: String,
    pub drop: String,
    /// Whether a range index on the same keys must be there first.
    #[serde(default)]
    pub needs_range_index: bool,
}

impl Dialect {
    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// The words that may stand before a query to choose its runtime or its plan.
    pub fn prefixes(&self) -> impl Iterator<Item = &String> {
        self.runtimes.iter().chain(self.plan_prefixes.iter().map(|prefix| &prefix.words))
    }

    /// The longest of them that the text begins with.
    pub fn prefix_of(&self, text: &str) -> Option<&String> {
        self.prefixes().filter(|prefix| text.starts_with(*prefix)).max_by_key(|it| it.len())
    }

    pub fn departs(&self, departure: Departure) -> bool {
        self.departures.iter().any(|entry| entry.name == departure)
    }

    pub fn classify(&self, code: &str, message: &str) -> Failure {
        ErrorRule::classify(&self.expected_errors, &self.refusals, code, message)
    }

    pub fn index_template(&self, index: &Index) -> Option<&IndexTemplate> {
        self.indexes.iter().find(|template| {
            (template.kind, template.entity) == (index.kind, index.entity)
                && (template.composite || index.keys.len() == 1)
        })
    }

    pub fn create_index(&self, index: &Index) -> Option<String> {
        Some(fill(&self.index_template(index)?.create, index))
    }

    /// Whether `drop_index` removes all of this index. A statement that goes by name needs one,
    /// and one that goes by keys may take them one at a time.
    pub fn can_drop(&self, index: &Index) -> bool {
        self.index_template(index).is_some_and(|template| {
            if template.drop.contains("{name}") {
                index.name.is_some()
            } else {
                index.keys.len() == 1
            }
        })
    }

    /// Whether the dialect has every feature, function and construct that `query` uses.
    pub fn takes(&self, query: &Query) -> bool {
        let lacks_function = query.any(|part| match part {
            // `spell` does without the conversion that the printer writes -0.0 with.
            Part::Expr(expr) if self.declares_tables() && expr.is_boundary_float() => false,
            Part::Expr(Expr::Call { name, arguments, .. })
                if !is_standard(name, arguments.len()) =>
            {
                !self.catalogue.has(name, arguments.len())
            }
            Part::Expr(Expr::Call { name, .. }) => !self.functions.contains(name),
            Part::Clause(Clause::Procedure { call, .. }) => {
                !self.procedures.contains(call.procedure.name)
            }
            _ => false,
        });
        !lacks_function
            && features_of(query).is_subset(&self.features)
            && !self.refuses_a_part_of(query)
    }

    pub fn refuses(&self, construct: &str) -> bool {
        self.refused.iter().any(|entry| entry.construct == construct)
    }

    pub fn refuses_a_part_of(&self, query: &Query) -> bool {
        !self.refused.is_empty() && constructs_of(query).iter().any(|it| self.refuses(it))
    }

    /// Whether `value` can be sent as a parameter.
    pub fn takes_parameter(&self, value: &Value) -> bool {
        let is_sendable = match value {
            Value::Null => true,
            Value::Float(float) if float.is_nan() && self.refuses_nan_parameters => false,
            Value::List(items) => items.iter().all(|item| self.takes_parameter(item)),
            Value::Map(entries) if !entries.values().all(|item| self.takes_parameter(item)) => {
                false
            }
            other => self.parameter_kinds.contains(&Type::of_value(other).kind),
        };
        is_sendable && self.has(Feature::Parameter)
    }

    pub fn drop_index(&self, index: &Index) -> Option<String> {
        Some(fill(&self.index_template(index)?.drop, index))
    }
}

fn fill(template: &str, index: &Index) -> String {
    template
        .replace("{name}", index.name.as_deref().unwrap_or_default())
        .replace("{label}", &index.label)
        .replace("{properties}", &index.keys.iter().map(|key| format!("x.{key}")).join(", "))
        .replace("{keys}", &index.keys.join(", "))
        .replace("{words}", &index.keys.join(" "))
        .replace("{count}", &index.keys.len().to_string())
}
