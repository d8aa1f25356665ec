//! Steps. Each small enum prints as the names of its methods.

use gdbfuzz_graph::Entity;
use strum::{Display, EnumString};

use super::{Direction, Merge, Operand, Predicate, Test};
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
