//! The static types, and which of them may meet.

use gdbfuzz_graph::Entity;

use crate::ast::TableDefinition;
use crate::{Kind, Type};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Static<'a> {
    /// Of a bare null, and of the items of an empty list: whatever its place calls for.
    Open,
    Scalar(Kind),
    /// An integer of fewer than 64 bits.
    Narrow,
    /// An integer of more.
    Wide,
    List(Box<Static<'a>>),
    /// The order of the keys is part of the type.
    Map(Vec<(&'a str, Static<'a>)>),
    Element(Element<'a>),
    Path,
    /// The variable of a variable-length relationship, which is no list.
    Walk {
        is_directed: bool,
    },
    /// A type that only the engine has.
    Own,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Element<'a> {
    pub entity: Entity,
    /// Those that its labels allow.
    pub tables: Vec<&'a TableDefinition>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Origin {
    Pattern,
    /// A relationship pattern without a direction.
    Undirected,
    /// It has been in a list, a map or a function, and is now a record of its columns.
    Value,
    /// Likewise, with the columns of whichever tables the engine expects on a path.
    Path,
}

impl Origin {
    pub fn is_pattern(self) -> bool {
        matches!(self, Origin::Pattern | Origin::Undirected)
    }
}

impl<'a> Static<'a> {
    pub const BOOLEAN: Static<'a> = Static::Scalar(Kind::Boolean);
    pub const INTEGER: Static<'a> = Static::Scalar(Kind::Integer);
    pub const FLOAT: Static<'a> = Static::Scalar(Kind::Float);
    pub const STRING: Static<'a> = Static::Scalar(Kind::String);

    /// Scalars, or lists of them.
    pub fn plain(of: Type, has_narrow_integers: bool) -> Static<'a> {
        match (of.item(), of.kind) {
            (Some(item), _) => Static::plain(item, has_narrow_integers).list(),
            (None, Kind::Any) => Static::Open,
            (None, Kind::Integer) if has_narrow_integers => Static::Narrow,
            (None, kind) => Static::Scalar(kind),
        }
    }

    /// The type in the language, by which a function's overload is found.
    pub fn dynamic(&self) -> Type {
        match self {
            Static::Open | Static::Walk { .. } | Static::Own => Type::ANY,
            Static::Scalar(kind) => Type::of(*kind),
            Static::Narrow | Static::Wide => Type::INTEGER,
            Static::List(item) => item.dynamic().list(),
            Static::Map(_) => Type::MAP,
            Static::Element(Element { entity: Entity::Node, .. }) => Type::NODE,
            Static::Element(_) => Type::RELATIONSHIP,
            Static::Path => Type::PATH,
        }
    }

    pub fn list(self) -> Static<'a> {
        Static::List(Box::new(self.as_value()))
    }

    pub fn as_value(&self) -> Static<'a> {
        match self {
            Static::Element(element) if element.origin.is_pattern() => {
                Static::Element(Element { origin: Origin::Value, ..element.clone() })
            }
            other => other.clone(),
        }
    }

    fn holds(&self, part: &Static) -> bool {
        match self {
            Static::List(item) => item.holds(part),
            Static::Map(entries) => entries.iter().any(|(_, of)| of.holds(part)),
            other => other == part,
        }
    }

    /// Whether the engine need not pick a type for some part of it.
    pub fn is_known(&self) -> bool {
        !self.holds(&Static::Open)
    }

    /// Whether the engine takes the same values for duplicates as the language does. A walk also holds
    /// its inner nodes, so two that go to and fro from different ends are apart.
    pub fn has_plain_duplicates(&self) -> bool {
        !self.holds(&Static::Walk { is_directed: false })
    }

    /// Whether it is one type to the engine. Narrow integers are of several.
    pub fn is_exact(&self) -> bool {
        self.is_known() && !self.holds(&Static::Narrow)
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Static::Scalar(_) | Static::Narrow | Static::Wide | Static::Own)
    }

    pub fn is_number(&self) -> bool {
        Type::NUMBER.holds(self.dynamic())
    }

    /// The type that holds the values of both without changing how any of them looks.
    pub fn common(&self, other: &Static<'a>) -> Option<Static<'a>> {
        Some(match (self.as_value(), other.as_value()) {
            (Static::Open, only) | (only, Static::Open) => only,
            (Static::Narrow, Static::INTEGER) | (Static::INTEGER, Static::Narrow) => {
                Static::INTEGER
            }
            (Static::List(left), Static::List(right)) => left.common(&right)?.list(),
            (Static::Element(Element { origin: Origin::Path, .. }), _) => return None,
            (left, right) => (left == right).then_some(left)?,
        })
    }

    /// Whether a column of this type takes `value`.
    pub fn stores(&self, value: &Static<'a>) -> bool {
        match (self, value) {
            (Static::List(column), Static::List(item)) => column.common(item).is_some(),
            (&Static::FLOAT, number) if number.is_number() => true,
            _ => *value == Static::Open || self.dynamic() == value.dynamic(),
        }
    }

    /// Whether `=` compares the two as the language does.
    pub fn equates(&self, other: &Static<'a>) -> bool {
        match (self, other) {
            (Static::Element(left), Static::Element(right))
                if left.origin.is_pattern() && right.origin.is_pattern() =>
            {
                left.entity == right.entity
            }
            (Static::Element(_), Static::Element(_)) | (Static::Map(_), Static::Map(_)) => {
                self.common(other).is_some()
            }
            _ => self.orders(other),
        }
    }

    /// Whether `<` does.
    pub fn orders(&self, other: &Static<'a>) -> bool {
        match (self, other) {
            (Static::List(left), Static::List(right)) => left.orders(right),
            (Static::Open, only) | (only, Static::Open) => only.dynamic().kind.is_plain(),
            _ => (self.is_number() && other.is_number()) || (self.is_scalar() && self == other),
        }
    }
}
