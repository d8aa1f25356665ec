//! Steps and predicates. Each small enum prints as the names of its methods.

use gdbfuzz_graph::Entity;
use strum::{Display, EnumString};

use super::Merge;
use crate::Scalar;

pub type Traversal = Vec<Step>;

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// `V` or `E`. With no ids it gives every element.
    Scan(Entity, Vec<Operand>),
    Inject(Vec<Scalar>),
    Has(Key, Predicate),
    HasKey(String),
    HasNot(String),
    Is(Predicate),
    /// `where('a', neq('b')).by('key')`: the predicate's operands are the names of step labels.
    WhereLabels(Option<String>, Predicate, Option<String>),
    /// Along the edges with one of these labels, or with any.
    Hop(Hop, Vec<String>),
    Values(Vec<String>),
    Properties(Vec<String>),
    ValueMap(Vec<String>),
    Constant(Scalar),
    Plain(Plain),
    Nested(Nested, Vec<Traversal>),
    /// With the names that `select` and `project` take.
    Modulated(Modulated, Vec<String>, Vec<By>),
    /// Also `limit` and `skip`.
    Range(u32, Option<u32>),
    Tail(u32),
    Repeat(Box<Repeat>),
    As(String),
    Aggregate(String),
    AddVertex(Option<String>),
    AddEdge {
        label: String,
        from: Option<End>,
        to: Option<End>,
    },
    /// Without a cardinality, it has that of its key.
    Property(String, Scalar, Option<Cardinality>),
    Merge(Box<Merge>),
}

/// How many values a vertex may have under one key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Cardinality {
    #[default]
    Single,
    List,
    Set,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Direction {
    Out,
    In,
    Both,
}

/// The steps without arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "camelCase")]
pub enum Plain {
    OutV,
    InV,
    BothV,
    OtherV,
    Id,
    Label,
    Key,
    Value,
    Identity,
    Barrier,
    Unfold,
    SimplePath,
    CyclicPath,
    Count,
    Sum,
    Min,
    Max,
    Mean,
    Fold,
    Drop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "camelCase")]
pub enum Hop {
    Out,
    In,
    Both,
    OutE,
    InE,
    BothE,
}

/// The steps whose arguments are traversals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "camelCase")]
pub enum Nested {
    And,
    Or,
    Not,
    Where,
    Filter,
    Union,
    Coalesce,
    Optional,
    /// A test, a branch for those that pass it, and perhaps one for the others.
    Choose,
    Map,
    FlatMap,
    Local,
}

/// The steps that `by` may follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "camelCase")]
pub enum Modulated {
    Dedup,
    Order,
    Path,
    Select,
    Project,
    GroupCount,
    Group,
}

#[derive(Clone, Debug, PartialEq)]
pub struct By {
    pub getter: Getter,
    pub descending: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Getter {
    Itself,
    Key(Key),
    Traversal(Traversal),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Key {
    Id,
    Label,
    /// Of a property, as in `hasValue`.
    Value,
    Name(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Repeat {
    pub body: Traversal,
    pub stop: Option<Stop>,
    /// Its test. An empty one lets every traverser out.
    pub emit: Option<Traversal>,
    /// Whether `times` or `until` stands before `repeat`, and so is asked before the first round.
    pub stops_first: bool,
    pub emits_first: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    Times(u32),
    Until(Traversal),
}

/// An end of a new edge.
#[derive(Clone, Debug, PartialEq)]
pub enum End {
    Label(String),
    Variable(String),
    Traversal(Traversal),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Value(Scalar),
    Variable(String),
    /// `v.id()`
    IdOf(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Predicate {
    Test(Test, Vec<Operand>),
    Not(Box<Predicate>),
    And(Box<Predicate>, Box<Predicate>),
    Or(Box<Predicate>, Box<Predicate>),
}

/// The tests of `P`, of `TextP` and of JanusGraph's `Text`. The reducer takes an earlier one as
/// simpler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString)]
#[strum(serialize_all = "camelCase")]
pub enum Test {
    Eq,
    Neq,
    Lt,
    Lte,
    Gt,
    Gte,
    Between,
    Inside,
    Outside,
    Within,
    Without,
    Containing,
    NotContaining,
    StartingWith,
    NotStartingWith,
    EndingWith,
    NotEndingWith,
    Regex,
    NotRegex,
    TextPrefix,
    TextNotPrefix,
    TextRegex,
    TextNotRegex,
    TextFuzzy,
    TextNotFuzzy,
    TextContains,
    TextNotContains,
    TextContainsPrefix,
    TextNotContainsPrefix,
    TextContainsRegex,
    TextNotContainsRegex,
    TextContainsFuzzy,
    TextNotContainsFuzzy,
    TextContainsPhrase,
    TextNotContainsPhrase,
}

impl Test {
    pub fn is_on_text(self) -> bool {
        use Test::*;
        !matches!(
            self,
            Eq | Neq | Lt | Lte | Gt | Gte | Between | Inside | Outside | Within | Without
        )
    }

    /// Whether it looks for words in a text, and not at the text as a whole.
    pub fn is_on_words(self) -> bool {
        use Test::*;
        matches!(
            self.denied().unwrap_or(self),
            TextContains
                | TextContainsPrefix
                | TextContainsRegex
                | TextContainsFuzzy
                | TextContainsPhrase
        )
    }

    /// `None` if it takes any number.
    pub fn operand_count(self) -> Option<usize> {
        match self {
            Test::Within | Test::Without => None,
            Test::Between | Test::Inside | Test::Outside => Some(2),
            _ => Some(1),
        }
    }

    /// The test of which this one is the denial by name.
    pub fn denied(self) -> Option<Test> {
        use Test::*;
        Some(match self {
            Neq => Eq,
            Without => Within,
            NotContaining => Containing,
            NotStartingWith => StartingWith,
            NotEndingWith => EndingWith,
            NotRegex => Regex,
            TextNotPrefix => TextPrefix,
            TextNotRegex => TextRegex,
            TextNotFuzzy => TextFuzzy,
            TextNotContains => TextContains,
            TextNotContainsPrefix => TextContainsPrefix,
            TextNotContainsRegex => TextContainsRegex,
            TextNotContainsFuzzy => TextContainsFuzzy,
            TextNotContainsPhrase => TextContainsPhrase,
            _ => return None,
        })
    }

    pub fn of(self, values: impl IntoIterator<Item = Scalar>) -> Predicate {
        Predicate::Test(self, values.into_iter().map(Operand::Value).collect())
    }

    pub fn of_variable(self, name: &str) -> Predicate {
        Predicate::Test(self, vec![Operand::Variable(name.into())])
    }
}

impl Predicate {
    pub fn negated(self) -> Predicate {
        Predicate::Not(Box::new(self))
    }

    /// Its tests, from left to right.
    pub fn tests(&self) -> Vec<(Test, &[Operand])> {
        match self {
            Predicate::Test(test, operands) => vec![(*test, operands)],
            Predicate::Not(inner) => inner.tests(),
            Predicate::And(left, right) | Predicate::Or(left, right) => {
                [left.tests(), right.tests()].concat()
            }
        }
    }

    pub fn operands_mut(&mut self) -> Vec<&mut Operand> {
        match self {
            Predicate::Test(_, operands) => operands.iter_mut().collect(),
            Predicate::Not(inner) => inner.operands_mut(),
            Predicate::And(left, right) | Predicate::Or(left, right) => {
                left.operands_mut().into_iter().chain(right.operands_mut()).collect()
            }
        }
    }
}

impl Hop {
    pub fn gives_edges(self) -> bool {
        matches!(self, Hop::OutE | Hop::InE | Hop::BothE)
    }

    pub fn direction(self) -> Direction {
        match self {
            Hop::Out | Hop::OutE => Direction::Out,
            Hop::In | Hop::InE => Direction::In,
            Hop::Both | Hop::BothE => Direction::Both,
        }
    }

    /// The step from an edge that it crosses to where it leads.
    pub fn far_end(self) -> Plain {
        match self.direction() {
            Direction::Out => Plain::InV,
            Direction::In => Plain::OutV,
            Direction::Both => Plain::OtherV,
        }
    }

    /// For a hop to vertices, the hop to the edges and the step from there.
    pub fn by_edges(self) -> Option<(Hop, Plain)> {
        let to_edges = match self {
            Hop::Out => Hop::OutE,
            Hop::In => Hop::InE,
            Hop::Both => Hop::BothE,
            Hop::OutE | Hop::InE | Hop::BothE => return None,
        };
        Some((to_edges, self.far_end()))
    }
}

impl Nested {
    pub fn of(self, children: impl IntoIterator<Item = Traversal>) -> Step {
        Step::Nested(self, children.into_iter().collect())
    }

    pub fn is_filter(self) -> bool {
        matches!(self, Nested::And | Nested::Or | Nested::Not | Nested::Where | Nested::Filter)
    }

    /// How many traversals it takes.
    pub fn arity(self) -> std::ops::RangeInclusive<usize> {
        match self {
            Nested::And | Nested::Or | Nested::Union | Nested::Coalesce => 1..=usize::MAX,
            Nested::Choose => 2..=3,
            _ => 1..=1,
        }
    }
}

impl Modulated {
    pub fn by(self, getters: impl IntoIterator<Item = Getter>) -> Step {
        Step::Modulated(self, Vec::new(), getters.into_iter().map(By::from).collect())
    }
}

impl From<Getter> for By {
    fn from(getter: Getter) -> By {
        By { getter, descending: false }
    }
}

impl From<Plain> for Step {
    fn from(plain: Plain) -> Step {
        Step::Plain(plain)
    }
}

impl Step {
    pub fn scan(entity: Entity) -> Step {
        Step::Scan(entity, Vec::new())
    }

    pub fn has(key: &str, value: Scalar) -> Step {
        Step::Has(Key::Name(key.into()), Test::Eq.of([value]))
    }

    pub fn property(key: &str, value: Scalar) -> Step {
        Step::Property(key.into(), value, None)
    }

    pub fn has_label(label: &str) -> Step {
        Step::Has(Key::Label, Test::Eq.of([label.into()]))
    }

    /// Whether it keeps or drops each traverser by itself, and does nothing else.
    pub fn is_filter(&self) -> bool {
        match self {
            Step::Has(..) | Step::HasKey(_) | Step::HasNot(_) | Step::Is(_) => true,
            Step::WhereLabels(..) | Step::Plain(Plain::SimplePath | Plain::CyclicPath) => true,
            Step::Nested(nested, _) => nested.is_filter(),
            _ => false,
        }
    }

    /// Whether it makes one object of all that reach it.
    pub fn reduces(&self) -> bool {
        use Plain::*;
        matches!(
            self,
            Step::Plain(Count | Sum | Min | Max | Mean | Fold)
                | Step::Modulated(Modulated::GroupCount | Modulated::Group, ..)
        )
    }

    /// Whether what it does to one traverser depends on the others.
    pub fn is_collective(&self) -> bool {
        self.reduces()
            || matches!(
                self,
                Step::Range(..)
                    | Step::Tail(_)
                    | Step::Aggregate(_)
                    | Step::Modulated(Modulated::Dedup | Modulated::Order, ..)
            )
    }

    /// Whether it looks at where a traverser has been.
    pub fn reads_path(&self) -> bool {
        matches!(
            self,
            Step::WhereLabels(..)
                | Step::Plain(Plain::OtherV | Plain::SimplePath | Plain::CyclicPath)
                | Step::Modulated(Modulated::Path | Modulated::Select, ..)
                | Step::AddEdge { .. }
        )
    }

    /// Whether it goes from one element to another.
    pub fn moves(&self) -> bool {
        use Plain::*;
        matches!(self, Step::Scan(..) | Step::Hop(..) | Step::Plain(OutV | InV | BothV | OtherV))
    }

    pub fn writes(&self) -> bool {
        matches!(
            self,
            Step::AddVertex(_)
                | Step::AddEdge { .. }
                | Step::Property(..)
                | Step::Merge(_)
                | Step::Plain(Plain::Drop)
        )
    }
}
