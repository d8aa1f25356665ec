use serde::Deserialize;

/// A way in which an engine differs from the language on purpose. The evaluator follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Departure {
    /// One MATCH may use a relationship more than once.
    RelationshipReuse,
    /// Parallel relationships count once where the query never refers to them.
    UnreferencedRelationshipsFold,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct DepartureEntry {
    pub name: Departure,
    /// Where the engine's makers say that it is intended. Without this it is only observed.
    pub documented: Option<String>,
    /// Statements whose last one answers differently with and without the departure.
    pub probe: Vec<String>,
}
