//! The grammar's features: what a dialect has, an iteration switches on, and a finding needs.

mod detect;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumMessage, EnumString};

pub use detect::features_of;

pub type Features = BTreeSet<Feature>;

/// Each doc comment is the description that `gdbfuzz features` prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, EnumIter, EnumMessage, EnumString)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Feature {
    /// A relationship in a pattern: (a)-[r]->(b)
    Hop,
    /// A relationship in either direction: (a)-[r]-(b)
    Undirected,
    /// Several patterns in one MATCH
    CommaPattern,
    /// A length range: (a)-[*1..3]->(b)
    VariableLength,
    /// A length range that starts at zero
    ZeroLength,
    /// p = (a)-[r]->(b)
    NamedPath,
    /// A named path of one node: p = (a)
    SingleNodePath,
    /// shortestPath and allShortestPaths in a MATCH
    ShortestPath,
    /// ANY SHORTEST and ALL SHORTEST
    PathSelector,
    /// ((a)-[r]->(b)){1,3}
    QuantifiedPath,
    /// (n:A:B)
    MultipleLabels,
    /// [r:T|U]
    TypeAlternatives,
    /// (n:A|!B), (n:%) and [r:!T]
    LabelExpression,
    /// A label test as an expression: WHERE n:A
    LabelPredicate,
    /// Properties in a pattern: (n {p: 1})
    InlineProperties,
    /// A filter in a pattern: (n WHERE n.p > 1)
    InlineFilter,
    /// A bound variable in a later pattern
    ReusedVariable,
    /// A relationship's variable in a later pattern, with no WITH between
    ReusedRelationship,
    /// OPTIONAL MATCH
    OptionalMatch,
    /// A MATCH after an OPTIONAL MATCH, with no WITH between
    MatchAfterOptional,
    /// USING INDEX, USING SCAN and USING JOIN
    Hint,
    /// WITH
    With,
    /// WITH *, a.p AS x
    StarAndItems,
    /// UNWIND
    Unwind,
    /// count, sum, avg, min, max and collect
    Aggregation,
    /// DISTINCT
    Distinct,
    /// ORDER BY
    OrderBy,
    /// SKIP and LIMIT
    SkipLimit,
    /// UNION and UNION ALL
    Union,
    /// CALL { ... }
    CallSubquery,
    /// CALL (a, b) { ... }
    ScopedCall,
    /// EXISTS { MATCH ... }
    ExistsSubquery,
    /// COUNT { MATCH ... }
    CountSubquery,
    /// COLLECT { MATCH ... RETURN ... }
    CollectSubquery,
    /// More than a single MATCH inside EXISTS or COUNT
    FullSubquery,
    /// A pattern as a test: WHERE (a)-[:T]->()
    PatternPredicate,
    /// A pattern as a test elsewhere than under a WHERE's AND, OR and NOT
    NestedPatternPredicate,
    /// [(a)-[r]->(b) | b.p]
    PatternComprehension,
    /// [x IN list WHERE ... | ...]
    ListComprehension,
    /// all, any, none and single
    Quantifier,
    /// reduce
    Reduce,
    /// list[1]
    Subscript,
    /// list[1..3]
    Slice,
    /// A map as a value: {p: 1}
    Map,
    /// n {.p, q: 1}
    MapProjection,
    /// CASE
    Case,
    /// IN
    In,
    /// XOR
    Xor,
    /// +, -, *, /, % and ^
    Arithmetic,
    /// STARTS WITH, ENDS WITH and CONTAINS
    StringMatch,
    /// =~
    Regex,
    /// IS :: INTEGER
    TypePredicate,
    /// Scalar, string, list and graph functions
    Function,
    /// Dates, times and durations
    Temporal,
    /// Points and distances
    Spatial,
    /// $p
    Parameter,
    /// WHERE false, UNWIND [], an unknown label or LIMIT 0
    DeadPart,
    /// CREATE
    Create,
    /// MERGE
    Merge,
    /// SET
    Set,
    /// REMOVE
    Remove,
    /// DELETE and DETACH DELETE
    Delete,
    /// FOREACH
    Foreach,
    /// Enough rows to cross batches of 1,024 and 2,048
    ManyRows,
    /// NaN, -0.0, infinities, 64-bit limits, '' and non-ASCII text in the data
    #[serde(rename = "edge-values")]
    #[strum(serialize = "edge-values")]
    BoundaryValues,
    /// Values of several types under one key
    MixedTypes,
    /// An index on one key of a label
    Index,
    /// An index on several keys
    CompositeIndex,
    /// A text index
    TextIndex,
    /// A point index
    PointIndex,
    /// An index on a relationship type
    RelationshipIndex,
    /// A uniqueness constraint
    Constraint,
    /// Statements that must change nothing: a checkpoint, a reload, a cache flush
    Maintenance,
    /// Closing the database and opening it again
    Reopen,
    /// Loading declared tables with COPY from CSV
    Copy,
    /// LET x = 1
    Let,
    /// FILTER n.p > 1
    Filter,
    /// RETURN ... NEXT ...
    Next,
    /// WHEN test THEN { ... } ELSE { ... }
    When,
    /// FINISH
    Finish,
    /// OPTIONAL CALL (a) { ... }
    OptionalCall,
    /// CALL (a) { ... } IN TRANSACTIONS
    InTransactions,
    /// (n:$(name)) and [r:$any(names)]
    DynamicLabel,
    /// REPEATABLE ELEMENTS and DIFFERENT RELATIONSHIPS
    MatchMode,
    /// SHORTEST 2, SHORTEST 2 GROUPS, ANY 2 and ALL
    CountedSelector,
    /// 'a' || 'b'
    Concatenation,
    /// Named time zones, such as Europe/Berlin
    TimeZone,
    /// Dates as weeks or days of the year, times without colons, and the rest of ISO 8601
    IsoSpelling,
    /// Long ids, timestamps, addresses and texts in the data
    RealValues,
    /// Ten or more patterns in one query
    ManyPatterns,
    /// The engine's own functions, which the evaluator does not know
    Catalogue,
    /// CALL name(...) YIELD
    Procedure,
    /// A full-text index, and searches in it
    FullTextIndex,
    /// A vector index, and searches in it
    VectorIndex,
    /// LOAD CSV
    LoadCsv,
    /// [* TRAIL 1..3 (r, n | WHERE n.p > 1)], also with ACYCLIC and SHORTEST
    RecursivePattern,
    /// COPY A(k) FROM (... RETURN x)
    CopySubquery,
    /// Columns of narrow integers, and of the engine's own types
    ColumnTypes,
    /// A column's DEFAULT
    ColumnDefault,
    /// ALTER TABLE
    AlterTable,
    /// An expression after SKIP or LIMIT
    ComputedLimit,
    /// Options of the server that must change no answer, such as low thresholds
    ServerOptions,
    /// Reads that see their own transaction's writes, and a rollback that leaves nothing
    Transaction,
}

impl Feature {
    /// Whether it is about the amount of data or the values in it, and not about a query's text.
    pub fn is_of_data(self) -> bool {
        matches!(
            self,
            Feature::ManyRows | Feature::BoundaryValues | Feature::MixedTypes | Feature::RealValues
        )
    }

    /// Whether it is about how an engine stores, indexes or loads the data.
    pub fn is_of_storage(self) -> bool {
        use Feature::*;
        matches!(self, Index | CompositeIndex | TextIndex | PointIndex | RelationshipIndex)
            || matches!(self, Constraint | Maintenance | Reopen | Copy | Transaction)
            || matches!(self, ColumnTypes | ColumnDefault | AlterTable | ServerOptions)
    }
}
