use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chrono::{NaiveDate, NaiveDateTime, NaiveTime};
use serde::{Deserialize, Serialize};

use crate::{DateTime, Duration, Time};

/// A typed value.
///
/// `==` and `<` here are exact and total, unlike a query language's: 1 is not 1.0, 0.0 is not
/// -0.0, and NaN is NaN. Nodes and relationships compare by content, since ids differ by engine.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Value {
    Null,
    Boolean(bool),
    Integer(i64),
    Float(#[serde(with = "float_bits")] f64),
    String(Arc<str>),
    List(Arc<[Value]>),
    Map(Arc<Properties>),
    Node(Arc<Node>),
    Relationship(Arc<Relationship>),
    Path(Arc<Path>),
    Date(NaiveDate),
    LocalTime(NaiveTime),
    Time(Time),
    LocalDateTime(NaiveDateTime),
    DateTime(DateTime),
    Duration(Duration),
    Point(Point),
    /// A value of a type that gdbfuzz does not know, as the engine's own text.
    Opaque(Arc<str>),
    Vector(Arc<[f32]>),
}

pub type Id = i64;
pub type Properties = BTreeMap<String, Value>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub id: Id,
    pub labels: BTreeSet<String>,
    pub properties: Properties,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Relationship {
    pub id: Id,
    pub kind: String,
    pub start: Id,
    pub end: Id,
    pub properties: Properties,
}

/// There is one more node than there are relationships.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Path {
    pub nodes: Vec<Arc<Node>>,
    pub relationships: Vec<Arc<Relationship>>,
}

impl Node {
    fn content(&self) -> impl Ord {
        (&self.labels, &self.properties)
    }
}

impl Relationship {
    fn content(&self) -> impl Ord {
        (&self.kind, &self.properties)
    }
}

impl Path {
    /// Each relationship, whether it points along the path, and the node that it leads to.
    pub fn hops(&self) -> impl Iterator<Item = (&Relationship, bool, &Node)> {
        self.relationships.iter().zip(self.nodes.windows(2)).map(|(relationship, ends)| {
            (&**relationship, relationship.start == ends[0].id, &*ends[1])
        })
    }

    fn content(&self) -> impl Ord {
        let hops = self.hops().map(|(via, forward, to)| (via.content(), forward, to.content()));
        (self.nodes.first().map(|node| node.content()), hops.collect::<Vec<_>>())
    }
}

/// For geographic points `x` is the longitude and `y` the latitude.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub srid: u16,
    pub x: f64,
    pub y: f64,
    pub z: Option<f64>,
}

impl Point {
    pub const CARTESIAN: u16 = 7203;
    pub const CARTESIAN_3D: u16 = 9157;
    pub const WGS84: u16 = 4326;
    pub const WGS84_3D: u16 = 4979;

    pub fn is_geographic(&self) -> bool {
        matches!(self.srid, Self::WGS84 | Self::WGS84_3D)
    }
}

impl Value {
    pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
        Value::List(items.into_iter().collect())
    }

    pub fn map(entries: impl IntoIterator<Item = (String, Value)>) -> Value {
        Value::Map(Arc::new(entries.into_iter().collect()))
    }

    /// The coordinates of a vector, as a list.
    pub fn floats(items: &[f32]) -> Value {
        Value::list(items.iter().map(|it| Value::Float(f64::from(*it))))
    }

    /// The vector with the coordinates of a list of floats.
    pub fn to_vector(&self) -> Option<Value> {
        let Value::List(items) = self else { return None };
        let single =
            |item: &Value| if let Value::Float(it) = item { Some(*it as f32) } else { None };
        items.iter().map(single).collect::<Option<_>>().map(Value::Vector)
    }

    /// Whether it is an integer that a signed column of this width cannot hold.
    pub fn overflows(&self, bits: u8) -> bool {
        match (self, bits) {
            (Value::Integer(integer), 1..64) => ![0, -1].contains(&(integer >> (bits - 1))),
            _ => false,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    fn rank(&self) -> u8 {
        match self {
            Value::Null => 0,
            Value::Boolean(_) => 1,
            Value::Integer(_) => 2,
            Value::Float(_) => 3,
            Value::String(_) => 4,
            Value::List(_) => 5,
            Value::Map(_) => 6,
            Value::Node(_) => 7,
            Value::Relationship(_) => 8,
            Value::Path(_) => 9,
            Value::Date(_) => 10,
            Value::LocalTime(_) => 11,
            Value::Time(_) => 12,
            Value::LocalDateTime(_) => 13,
            Value::DateTime(_) => 14,
            Value::Duration(_) => 15,
            Value::Point(_) => 16,
            Value::Opaque(_) => 17,
            Value::Vector(_) => 18,
        }
    }
}

/// NaNs differ in sign and payload, which no query can see.
fn compare_floats(left: f64, right: f64) -> Ordering {
    let canonical = |float: f64| if float.is_nan() { f64::NAN } else { float };
    canonical(left).total_cmp(&canonical(right))
}

impl Ord for Value {
    fn cmp(&self, other: &Value) -> Ordering {
        use Value::*;
        match (self, other) {
            (Boolean(left), Boolean(right)) => left.cmp(right),
            (Integer(left), Integer(right)) => left.cmp(right),
            (Float(left), Float(right)) => compare_floats(*left, *right),
            (String(left), String(right)) | (Opaque(left), Opaque(right)) => left.cmp(right),
            (List(left), List(right)) => left.cmp(right),
            (Map(left), Map(right)) => left.cmp(right),
            (Node(left), Node(right)) => left.content().cmp(&right.content()),
            (Relationship(left), Relationship(right)) => left.content().cmp(&right.content()),
            (Path(left), Path(right)) => left.content().cmp(&right.content()),
            (Date(left), Date(right)) => left.cmp(right),
            (LocalTime(left), LocalTime(right)) => left.cmp(right),
            (Time(left), Time(right)) => left.cmp(right),
            (LocalDateTime(left), LocalDateTime(right)) => left.cmp(right),
            (DateTime(left), DateTime(right)) => left.cmp(right),
            (Duration(left), Duration(right)) => left.cmp(right),
            (Vector(left), Vector(right)) => {
                let float = |it: &f32| Float(f64::from(*it));
                left.iter().map(float).cmp(right.iter().map(float))
            }
            (Point(left), Point(right)) => {
                let parts = |point: &self::Point| {
                    (point.srid, Float(point.x), Float(point.y), point.z.map(Float))
                };
                parts(left).cmp(&parts(right))
            }
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Value) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

impl From<bool> for Value {
    fn from(boolean: bool) -> Value {
        Value::Boolean(boolean)
    }
}

impl From<i64> for Value {
    fn from(integer: i64) -> Value {
        Value::Integer(integer)
    }
}

impl From<f64> for Value {
    fn from(float: f64) -> Value {
        Value::Float(float)
    }
}

impl From<&str> for Value {
    fn from(string: &str) -> Value {
        Value::String(string.into())
    }
}

impl From<String> for Value {
    fn from(string: String) -> Value {
        Value::String(string.into())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Value {
        option.map_or(Value::Null, Into::into)
    }
}

/// JSON has no NaN or infinity, so floats travel as their bits.
mod float_bits {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(float: &f64, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(float.to_bits())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
        u64::deserialize(deserializer).map(f64::from_bits)
    }
}
