//! Values while a query runs. Unlike a `Value`, one knows what about it is open.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use gdbfuzz_graph::{Id, Value};

use crate::{Kind, Type};

#[derive(Clone, Debug)]
pub(crate) enum Val {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(Arc<str>),
    List(Rc<[Val]>, Order),
    Map(Rc<Entries>),
    Node(Id),
    Rel(Id),
    Path(Rc<Trail>),
    /// A temporal value or a point.
    Atom(Rc<Value>),
    Open(Rc<(Val, Doubt)>),
}

pub(crate) type Entries = BTreeMap<String, Val>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Order {
    Fixed,
    /// The items may come in any order.
    Any,
}

/// How another right answer may differ from a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Doubt {
    /// It may be any equal number: 1 or 1.0, 0.0 or -0.0.
    Form,
    /// It may be any float within this distance.
    Error(f64),
    /// It may be anything, for this reason. Only a variable holds this, and the answer is
    /// undetermined only if the variable is read.
    Choice(&'static str),
}

pub(super) const TIE: Doubt = Doubt::Choice("shortest paths tie");

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Trail {
    pub nodes: Vec<Id>,
    pub relationships: Vec<Id>,
}

impl Val {
    pub fn list(items: impl IntoIterator<Item = Val>) -> Val {
        Val::List(items.into_iter().collect(), Order::Fixed)
    }

    pub fn atom(value: Value) -> Val {
        Val::Atom(Rc::new(value))
    }

    pub fn doubted(self, doubt: Doubt) -> Val {
        Val::Open(Rc::new((self, doubt)))
    }

    /// Without its outer doubts.
    pub fn plain(&self) -> &Val {
        match self {
            Val::Open(open) => open.0.plain(),
            plain => plain,
        }
    }

    pub fn doubt(&self) -> Option<Doubt> {
        match self {
            Val::Open(open) => Some(open.1),
            _ => None,
        }
    }

    /// How far the number may be off.
    pub fn error(&self) -> f64 {
        if let Some(Doubt::Error(error)) = self.doubt() { error } else { 0.0 }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Val::Null)
    }

    pub fn is_nan(&self) -> bool {
        matches!(self, Val::Float(float) if float.is_nan())
    }

    pub fn is_element(&self) -> bool {
        matches!(self, Val::Node(_) | Val::Rel(_) | Val::Path(_))
    }

    pub fn float(&self) -> Option<f64> {
        match self.plain() {
            Val::Int(integer) => Some(*integer as f64),
            Val::Float(float) => Some(*float),
            _ => None,
        }
    }

    /// Whether it, or anything in it, passes `test`.
    pub fn holds(&self, test: &impl Fn(&Val) -> bool) -> bool {
        test(self)
            || match self {
                Val::List(items, _) => items.iter().any(|item| item.holds(test)),
                Val::Map(entries) => entries.values().any(|value| value.holds(test)),
                _ => false,
            }
    }

    pub fn is_certain(&self) -> bool {
        !self.holds(&|part| matches!(part, Val::Open(_) | Val::List(_, Order::Any)))
    }

    /// The steps that it costs to build.
    pub fn weight(&self) -> usize {
        1 + match self {
            Val::Str(text) => text.len() / 16,
            Val::List(items, _) => items.iter().map(Val::weight).sum(),
            Val::Map(entries) => entries.values().map(Val::weight).sum(),
            _ => 0,
        }
    }

    /// Null is of every type.
    pub fn is(&self, of: Type) -> bool {
        match (self.plain(), of.item()) {
            (Val::Null, _) => true,
            (Val::List(items, _), Some(item)) => {
                item == Type::ANY || items.iter().all(|each| each.is(item))
            }
            (plain, _) => of.holds(plain.type_of()),
        }
    }

    pub fn type_of(&self) -> Type {
        Type::of(match self {
            Val::Null => Kind::Any,
            Val::Bool(_) => Kind::Boolean,
            Val::Int(_) => Kind::Integer,
            Val::Float(_) => Kind::Float,
            Val::Str(_) => Kind::String,
            Val::Map(_) => Kind::Map,
            Val::Node(_) => Kind::Node,
            Val::Rel(_) => Kind::Relationship,
            Val::Path(_) => Kind::Path,
            Val::List(..) => return Type::ANY.list(),
            Val::Atom(value) => return Type::of_value(value),
            Val::Open(open) => return open.0.type_of(),
        })
    }
}

impl From<&Value> for Val {
    fn from(value: &Value) -> Val {
        match value {
            Value::Null => Val::Null,
            Value::Boolean(boolean) => Val::Bool(*boolean),
            Value::Integer(integer) => Val::Int(*integer),
            Value::Float(float) => Val::Float(*float),
            Value::String(text) => Val::Str(text.clone()),
            Value::List(items) => Val::list(items.iter().map(Val::from)),
            Value::Map(entries) => Val::Map(Rc::new(
                entries.iter().map(|(key, value)| (key.clone(), value.into())).collect(),
            )),
            Value::Node(node) => Val::Node(node.id),
            Value::Relationship(relationship) => Val::Rel(relationship.id),
            Value::Path(path) => Val::Path(Rc::new(Trail {
                nodes: path.nodes.iter().map(|node| node.id).collect(),
                relationships: path.relationships.iter().map(|each| each.id).collect(),
            })),
            other => Val::atom(other.clone()),
        }
    }
}

impl From<Option<bool>> for Val {
    fn from(truth: Option<bool>) -> Val {
        truth.map_or(Val::Null, Val::Bool)
    }
}

impl From<&str> for Val {
    fn from(text: &str) -> Val {
        Val::Str(text.into())
    }
}

impl From<String> for Val {
    fn from(text: String) -> Val {
        Val::Str(text.into())
    }
}
