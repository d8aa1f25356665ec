use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumMessage};

/// A way in which an engine differs from the language on purpose. The evaluator follows it or,
/// where the engine's rule is murky, says that the answer is undetermined when the rule matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, EnumIter, EnumMessage)]
#[strum(serialize_all = "kebab-case")]
pub enum Departure {
    /// One MATCH may use a relationship more than once.
    RelationshipReuse,
    /// One variable-length relationship may use a relationship more than once.
    VariableLengthWalks,
    /// Parallel relationships count once where the query never refers to them.
    UnreferencedRelationshipsFold,
    /// `[*2]` is two single relationships, which may fold or be the same one.
    FixedLengthsAreHops,
    /// A variable-length path does not go on from a node that it has met before.
    PathsEndAtRepeatedNode,
    /// The variable of a variable-length relationship is a path, not a list.
    VariableLengthBindsPath,
    /// A node or relationship in a list or map, or from `startNode`, may come as its id.
    NestedElementsAreIds,
    /// DELETE takes the relationships of a node with it.
    DeleteDetaches,
    /// UNWIND of a value that is not a list gives no row.
    UnwindNeedsList,
    /// UNWIND of null gives one row, with null.
    UnwindKeepsNull,
    /// Integer overflow wraps round.
    OverflowWraps,
    /// Overflow, division by zero and operands of the wrong type give null.
    ArithmeticErrorsGiveNull,
    /// A list and an item, or a number and then a string, cannot be added.
    PlusNeedsLikeOperands,
    /// `ceil`, `floor` and `round` of an integer are integers.
    RoundingKeepsIntegers,
    /// `round(-2.5)` is -3.
    RoundsHalfAwayFromZero,
    /// `toInteger(-1.5)` is -2.
    ToIntegerFloors,
    /// `toInteger('1.5')`, `toBoolean(1)` and `properties` of a map are null.
    NarrowConversions,
    /// `toString(1.5)` is '1.500000'.
    FloatTextHasSixDecimals,
    /// `toString(1.0)` is '1', and a very large or small float has a text of the engine's own.
    FloatTextIsPlain,
    /// `sum` is always a float.
    SumIsFloat,
    /// `sum` of no values, and `stDev` of one, are null.
    TooFewValuesGiveNull,
    /// An integer is rounded to a float when it is compared with one.
    IntegersCompareAsFloats,
    /// Floats that differ by less than 2^-52 are equal.
    NearFloatsAreEqual,
    /// A string that spells a number compares as that number.
    NumericStringsAreNumbers,
    /// DISTINCT and grouping keep 1 and 1.0, or 0.0 and -0.0, apart.
    NumberFormsStayDistinct,
    /// DISTINCT and grouping keep one NaN apart from another.
    NansStayDistinct,
    /// Inside lists and maps, null is a value that equals itself and no other.
    NestedNullsAreEqual,
    /// `<` on lists or booleans is null.
    ListsAndBooleansHaveNoOrder,
    /// `null IN []` is null.
    NullInEmptyListIsNull,
    /// `CASE null WHEN null` takes that arm.
    NullMatchesNullInCase,
    /// `all`, `any`, `none` and `single` take a null test as false.
    QuantifiersAreTwoValued,
    /// STARTS WITH, ENDS WITH and CONTAINS fail on a value that is not a string.
    StringTestsNeedStrings,
    /// `size` of a string counts its bytes.
    SizeCountsBytes,
    /// `trim` leaves tabs and line ends.
    TrimsOnlySpaces,
    /// `toUpper` and `toLower` map each character to one character.
    CaseMapsOneToOne,
    /// `toString` writes some dates, times and durations in a form of its own.
    OwnTemporalText,
    /// A component such as `.month` of a date, time or duration is null.
    TemporalComponentsAreNull,
    /// Times and durations do not keep every digit of a fraction of a second.
    CoarseTime,
    /// A duration is the moment that lies that long after 1970 began, so P45D is P1M14D.
    DurationsAreInstants,
    /// 31 January and a month is in March.
    MonthEndsOverflow,
    /// Adding 24 hours to a date does not change it.
    DatesIgnoreHours,
    /// Times at one moment are equal whatever their offsets, and `datetime` drops its offset.
    OffsetsDoNotCount,
    /// Coordinates and distances are 32-bit floats.
    SinglePrecisionPoints,
    /// `(n:A:B)` matches the nodes that have either label.
    LabelsAreAlternatives,
    /// A relationship from a node to itself matches an undirected pattern twice.
    LoopsMatchTwice,
    /// A length range with no upper end stops at 30.
    OpenRangesEndAtThirty,
    /// A list's first item is item 1, a slice includes its end, and a missing item is an error.
    ListsStartAtOne,
    /// `substring` counts characters from 1.
    SubstringsStartAtOne,
    /// `log` is `log10`.
    LogIsBaseTen,
    /// `1 IN [2, null]` is false.
    InSkipsNulls,
    /// `collect` of no values is null.
    EmptyCollectIsNull,
    /// In a string, a backslash and `n` are the letter n, and likewise the other escapes.
    EscapesAreLetters,
    /// Two patterns of one MATCH may use the same relationship.
    PatternsShareRelationships,
    /// `labels` of a node that has none is `['']`.
    NoLabelIsEmptyText,
    /// A float that is divided by zero is an error.
    FloatDivisionByZeroFails,
    /// `<` on values of different types is true or false.
    TypesAreOrdered,
    /// `=~` finds its pattern anywhere in the text.
    RegexIsNotAnchored,
    /// NaN equals itself, and is greater than any other number.
    NanIsGreatest,
    /// `sum` of no values is null.
    EmptySumIsNull,
    /// `sqrt`, `log`, `log10`, `asin` and `acos` give null outside their domains.
    DomainErrorsGiveNull,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct DepartureEntry {
    pub name: Departure,
    /// Where the engine's makers say that it is intended. Without this it is only observed.
    pub documented: Option<String>,
    /// Statements whose last one answers differently with and without the departure.
    pub probe: Vec<String>,
}
