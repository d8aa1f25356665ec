//! The grammar's features: what a dialect has, an iteration switches on, and a finding needs.

mod detect;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumMessage, EnumString};

pub use detect::{features_of, features_of_index};

pub type Features = BTreeSet<Feature>;

/// Each doc comment is the description that `gdbfuzz features` prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, EnumIter, EnumMessage, EnumString)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Feature {
    /// E() as the start
    EdgeScan,
    /// V() in the middle of a traversal
    SecondScan,
    /// V(id), E(id) and hasId(id)
    Ids,
    /// out(), in() and both()
    Hop,
    /// outE(), inE(), bothE(), outV(), inV(), bothV() and otherV()
    EdgeSteps,
    /// within() and without()
    Within,
    /// P.and(), P.or() and P.not()
    CompoundPredicate,
    /// containing(), startingWith(), endingWith() and their negations
    StringMatch,
    /// TextP.regex() and notRegex()
    Regex,
    /// textContains(), textPrefix(), textRegex() and the like
    FullText,
    /// and(), or() and not()
    Connectives,
    /// where() and filter()
    Where,
    /// is()
    Is,
    /// values(), label() and constant()
    Values,
    /// dedup()
    Dedup,
    /// order()
    Order,
    /// range(), limit(), skip() and tail()
    Range,
    /// count()
    Count,
    /// sum(), min(), max(), mean(), fold() and groupCount()
    Reductions,
    /// union()
    Union,
    /// coalesce()
    Coalesce,
    /// optional()
    Optional,
    /// choose()
    Choose,
    /// repeat() with times(), and with emit() or until()
    Repeat,
    /// path(), simplePath() and cyclicPath()
    Path,
    /// as(), select(), and where() of a named step
    Select,
    /// project()
    Project,
    /// map(), flatMap() and local()
    Map,
    /// A read after writes that are not committed
    Transaction,
    /// addV(), addE() and property() on a loaded graph
    Update,
    /// drop() of elements and properties
    Drop,
    /// The limits of each type, infinities, '' and non-ASCII text in the data
    #[serde(rename = "edge-values")]
    #[strum(serialize = "edge-values")]
    BoundaryValues,
    /// Labels and typed keys that are declared through the management API
    Schema,
    /// A composite index
    CompositeIndex,
    /// A mixed index
    MixedIndex,
    /// An index on edges
    EdgeIndex,
    /// Reindexing an index that is in use
    Reindex,
    /// Disabling an index
    DisableIndex,
    /// An index for one label, by indexOnly()
    LabelIndex,
    /// A unique composite index, and writes that it must refuse
    UniqueIndex,
    /// An index of the edges at each vertex, by buildEdgeIndex()
    VertexCentricIndex,
    /// Keys with the cardinality list or set
    MultiProperties,
    /// properties(), hasValue(), key(), value() and valueMap()
    Properties,
    /// mergeV() and mergeE(), with onCreate and onMatch
    Merge,
    /// Operands of another type of number than their key, such as 0.1 for a Float
    MixedNumbers,
    /// Edge labels such as SIMPLE and MANY2ONE, and edges that they must refuse
    Multiplicity,
    /// group()
    Group,
    /// aggregate(), with where(within()) and where(without())
    Aggregate,
    /// Options of the server that must change no answer, such as small batches
    ServerOptions,
}
