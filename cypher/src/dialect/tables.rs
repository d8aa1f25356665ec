//! What a dialect says of an engine with declared tables and static types.

use gdbfuzz_graph::Index;
use serde::{Deserialize, Serialize};

use super::Dialect;
use crate::ast::{ColumnDefinition, TableDefinition};
use crate::{FUNCTIONS, Feature, Function, Kind, Type};

/// A type that a column may have, alone or in a list.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ColumnType {
    pub name: String,
    pub kind: Kind,
    /// The width of a signed integer that has fewer than 64 bits.
    pub bits: Option<u8>,
    /// Whether the engine numbers the rows itself, from 0.
    #[serde(default)]
    pub counts: bool,
    /// Whether no index can be made on it.
    #[serde(default)]
    pub unindexed: bool,
}

/// A type that only the engine has.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct OtherType {
    pub name: String,
    /// Strings that `cast` turns into values of the type.
    pub values: Vec<String>,
    /// Whether a primary key may have the type.
    #[serde(default)]
    pub key: bool,
    /// Whether the engine cannot sort or compare its values.
    #[serde(default)]
    pub unordered: bool,
}

/// A rule of an engine that the language does not have. Most go with declared tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Restriction {
    /// `COUNT { ... }` takes no bare pattern.
    CountNeedsMatch,
    /// A subscript or a slice is an operand only in parentheses.
    SubscriptsNeedParentheses,
    /// As a test, `(a)<-[]-(b)` is read as arithmetic. It needs a type, a length or an arrowhead on
    /// the right.
    BarePatternTestsAreArithmetic,
    /// A path passes a WITH only under a new name.
    PathsNeedAliases,
    /// A WITH that has ORDER BY needs SKIP or LIMIT.
    OrderInWithNeedsCut,
    /// The WHERE of a WITH sees only what the WITH projects.
    WithFilterSeesOnlyItems,
    /// ORDER BY, `min` and `max` take no lists, maps or elements.
    OnlyScalarsAreSorted,
    /// A relationship's variable cannot stand in a second pattern.
    RelationshipsBindOnce,
    /// A relationship that was matched in either direction cannot be deleted.
    NoUndirectedDelete,
    /// DETACH DELETE takes no relationship.
    DetachNeedsNodes,
    /// An integer parameter has the narrowest type that holds it.
    NarrowIntegerParameters,
    /// The sum of integers has a wider type than they have.
    WideSums,
    /// A node inside a quantified path takes no dynamic label.
    StaticLabelsInQuantifiedPaths,
}

impl Restriction {
    fn needs_tables(&self) -> bool {
        !matches!(self, Restriction::CountNeedsMatch | Restriction::StaticLabelsInQuantifiedPaths)
    }
}

impl Dialect {
    /// Whether labels and relationship types are tables, which are declared before any data.
    pub fn declares_tables(&self) -> bool {
        !self.column_types.is_empty()
    }

    pub(super) fn validate_tables(&self) -> Result<(), String> {
        let is_known = |name: &&String| FUNCTIONS.iter().any(|it| it.signature() == **name);
        if let Some(name) = self.missing_overloads.iter().find(|name| !is_known(name)) {
            return Err(format!(
                "`missing-overloads` has `{name}`, which is no function's signature"
            ));
        }
        let has_type = |kind: &Kind| self.type_name(Type::of(*kind)).is_some();
        let mistake = match self.declares_tables() {
            true if !self.property_kinds.iter().all(has_type) => {
                "`column-types` needs a type for each of `property-kinds`"
            }
            true if self.has(Feature::MixedTypes) || self.iteration.load_by_parameters => {
                "`column-types` rules out `mixed-types` and `iteration.load-by-parameters`"
            }
            false if self.has(Feature::Copy) => "the feature `copy` needs `column-types`",
            _ if self.other_column_types.iter().any(|it| it.values.is_empty()) => {
                "each of `other-column-types` needs `values`"
            }
            false if self.restrictions.iter().any(Restriction::needs_tables) => {
                "`restrictions` other than `count-needs-match` and \
                 `static-labels-in-quantified-paths` need `column-types`"
            }
            _ => return Ok(()),
        };
        Err(mistake.into())
    }

    pub fn restricts(&self, restriction: Restriction) -> bool {
        self.restrictions.contains(&restriction)
    }

    /// With declared tables, it is the binder that rules such a call out.
    pub fn lacks_overload(&self, function: &Function) -> bool {
        !self.missing_overloads.is_empty()
            && !self.declares_tables()
            && self.missing_overloads.contains(&function.signature())
    }

    /// How a column of this type is declared.
    pub fn type_name(&self, of: Type) -> Option<String> {
        let scalar = self.column_types.iter().find(|column| column.kind == of.kind)?;
        Some(format!("{}{}", scalar.name, "[]".repeat(of.depth.into())))
    }

    /// The type of a column's values, and the entry for their scalars, if the dialect lists it.
    pub fn column_type(&self, column: &ColumnDefinition) -> Option<(Type, &ColumnType)> {
        let scalar = column.type_name.trim_end_matches("[]");
        let depth = u8::try_from((column.type_name.len() - scalar.len()) / "[]".len()).ok()?;
        let entry = self.column_types.iter().find(|it| it.name.eq_ignore_ascii_case(scalar))?;
        Some((Type { kind: entry.kind, depth }, entry))
    }

    /// Whether the tables, if the dialect has any, allow `index`. A primary key has one already.
    pub fn can_index(&self, index: &Index, tables: &[TableDefinition]) -> bool {
        let is_indexable = |table: &TableDefinition, key: &String| {
            let column = table.column(key).and_then(|column| self.column_type(column));
            column.is_some_and(|(of, entry)| of.depth == 0 && !entry.unindexed)
                && table.primary_key() != Some(key)
        };
        !self.declares_tables()
            || tables.iter().any(|table| {
                table.name == index.label && index.keys.iter().all(|key| is_indexable(table, key))
            })
    }
}
