use gdbfuzz_graph::Value;
use serde::{Deserialize, Serialize};

/// A static type: a kind of value inside `depth` lists. Every type holds null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Type {
    pub kind: Kind,
    pub depth: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Any,
    Boolean,
    Integer,
    Float,
    /// An integer or a float.
    Number,
    String,
    Date,
    LocalTime,
    Time,
    LocalDateTime,
    DateTime,
    Duration,
    Point,
    Vector,
    Map,
    Node,
    Relationship,
    Path,
}

impl Kind {
    pub fn is_temporal(self) -> bool {
        use Kind::*;
        matches!(self, Date | LocalTime | Time | LocalDateTime | DateTime | Duration)
    }

    /// Whether it is neither a map nor a part of the graph.
    pub fn is_plain(self) -> bool {
        !matches!(self, Kind::Map | Kind::Node | Kind::Relationship | Kind::Path)
    }
}

impl Type {
    pub const ANY: Type = Type::of(Kind::Any);
    pub const BOOLEAN: Type = Type::of(Kind::Boolean);
    pub const INTEGER: Type = Type::of(Kind::Integer);
    pub const FLOAT: Type = Type::of(Kind::Float);
    pub const NUMBER: Type = Type::of(Kind::Number);
    pub const STRING: Type = Type::of(Kind::String);
    pub const MAP: Type = Type::of(Kind::Map);
    pub const NODE: Type = Type::of(Kind::Node);
    pub const RELATIONSHIP: Type = Type::of(Kind::Relationship);
    pub const PATH: Type = Type::of(Kind::Path);

    pub const fn of(kind: Kind) -> Type {
        Type { kind, depth: 0 }
    }

    /// A list of this type.
    pub const fn list(self) -> Type {
        Type { kind: self.kind, depth: self.depth.saturating_add(1) }
    }

    /// The type of this list's items.
    pub fn item(self) -> Option<Type> {
        Some(Type { kind: self.kind, depth: self.depth.checked_sub(1)? })
    }

    /// Whether every value of `other` is a value of this type.
    pub fn holds(self, other: Type) -> bool {
        match (self.kind, other.kind) {
            (Kind::Any, _) => self.depth <= other.depth,
            (Kind::Number, Kind::Integer | Kind::Float) => self.depth == other.depth,
            _ => self == other,
        }
    }

    /// The narrowest type of `value`.
    pub fn of_value(value: &Value) -> Type {
        Type::of(match value {
            Value::Null | Value::Opaque(_) => Kind::Any,
            Value::Boolean(_) => Kind::Boolean,
            Value::Integer(_) => Kind::Integer,
            Value::Float(_) => Kind::Float,
            Value::String(_) => Kind::String,
            Value::Map(_) => Kind::Map,
            Value::Node(_) => Kind::Node,
            Value::Relationship(_) => Kind::Relationship,
            Value::Path(_) => Kind::Path,
            Value::Date(_) => Kind::Date,
            Value::LocalTime(_) => Kind::LocalTime,
            Value::Time(_) => Kind::Time,
            Value::LocalDateTime(_) => Kind::LocalDateTime,
            Value::DateTime(_) => Kind::DateTime,
            Value::Duration(_) => Kind::Duration,
            Value::Point(_) => Kind::Point,
            Value::Vector(_) => Kind::Vector,
            Value::List(items) => {
                let types = items.iter().filter(|item| !item.is_null()).map(Type::of_value);
                let common = types.reduce(|all, next| if all == next { all } else { Type::ANY });
                return common.unwrap_or(Type::ANY).list();
            }
        })
    }
}
