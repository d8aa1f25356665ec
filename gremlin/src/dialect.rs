//! What one version of one engine takes, as data.

use std::collections::BTreeSet;

use gdbfuzz_case::Failure;
use gdbfuzz_language::{ErrorRule, OptionValues, Refused, StoreFacts};
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use crate::{Feature, Features, Type};

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Dialect {
    pub name: String,
    pub features: Features,
    /// Why some features were taken out.
    #[serde(default)]
    pub refused: Vec<Refused>,
    /// The types that a property can hold.
    pub property_types: BTreeSet<Type>,
    pub mixed_indexes: Option<MixedIndexes>,
    /// The optimiser's strategies that may be switched off, as a script names their classes.
    #[serde(default)]
    pub strategies: Vec<String>,
    #[serde(default)]
    pub options: Vec<OptionValues>,
    /// Whether `by()` drops a traverser for which it has no value, as from TinkerPop 3.6.
    /// Otherwise such an answer is open.
    pub by_drops_missing: bool,
    /// Whether vertices and edges come back without their properties.
    #[serde(default)]
    pub bare_elements: bool,
    /// Whether those in a path come back with them, as from TinkerPop 3.8.
    #[serde(default)]
    pub full_paths: bool,
    pub iteration: IterationShape,
    /// The errors by which the engine declines a statement's syntax or features.
    #[serde(default)]
    pub refusals: Vec<ErrorRule>,
    /// The runtime errors that the language calls for.
    #[serde(default)]
    pub expected_errors: Vec<ErrorRule>,
    #[serde(default)]
    pub store: StoreFacts,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct MixedIndexes {
    /// The name that `buildMixedIndex` takes.
    pub backend: String,
    /// The types of the keys that it can hold.
    pub types: BTreeSet<Type>,
}

/// So many queries run on each of so many graphs, and each script is compiled once.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct IterationShape {
    pub queries: usize,
    pub graphs: usize,
}

impl Dialect {
    /// All that the evaluator has.
    pub fn standard() -> Dialect {
        let strategies = ["CountStrategy", "FilterRankingStrategy", "InlineFilterStrategy"];
        Dialect {
            name: "gremlin".into(),
            features: Feature::iter().collect(),
            property_types: Type::iter().collect(),
            mixed_indexes: Some(MixedIndexes {
                backend: "search".into(),
                types: Type::iter().collect(),
            }),
            strategies: strategies.map(String::from).into(),
            options: vec![OptionValues::of_the_model()],
            by_drops_missing: true,
            bare_elements: false,
            full_paths: false,
            refused: Vec::new(),
            iteration: IterationShape { queries: 16, graphs: 5 },
            refusals: Vec::new(),
            expected_errors: Vec::new(),
            store: StoreFacts::default(),
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    pub fn classify(&self, code: &str, message: &str) -> Failure {
        ErrorRule::classify(&self.expected_errors, &self.refusals, code, message)
    }
}
