//! When two values count as the same, given a check's leeway.

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::Arc;

use gdbfuzz_graph::{KEY, Node, Path, Point, Properties, Relationship, Value};

use super::bag;
use crate::Leeway;

/// Comparisons for one relation: enough to try every pair of two bags of 4,000 rows.
const BUDGET: u64 = 40_000_000;

pub struct Likeness {
    leeway: Leeway,
    /// The largest relative difference between floats that are alike.
    tolerance: Option<f64>,
    spent: Cell<u64>,
}

impl Likeness {
    pub fn new(leeway: Leeway) -> Likeness {
        let tolerance = leeway.float_digits.map(|digits| 10f64.powi(1 - i32::from(digits)));
        Likeness { leeway, tolerance, spent: Cell::new(0) }
    }

    /// If not, values are alike exactly when their canonical forms are equal.
    pub fn is_tolerant(&self) -> bool {
        self.tolerance.is_some()
    }

    pub fn spend(&self) {
        self.spent.set(self.spent.get() + 1);
    }

    /// Searches give up once this is true, so a difference that they report proves nothing.
    pub fn is_exhausted(&self) -> bool {
        self.spent.get() > BUDGET
    }

    pub fn canonical_row<'a>(&self, row: &'a [Value]) -> Cow<'a, [Value]> {
        if self.leeway.list_order || self.leeway.number_form {
            row.iter().map(|value| self.canonical(value)).collect()
        } else {
            Cow::Borrowed(row)
        }
    }

    fn canonical(&self, value: &Value) -> Value {
        match value {
            Value::Float(float) if self.leeway.number_form => {
                exact_integer(*float).map_or(Value::Float(*float), Value::Integer)
            }
            // Adding zero turns -0.0 into 0.0.
            Value::Point(point) if self.leeway.number_form => Value::Point(Point {
                x: point.x + 0.0,
                y: point.y + 0.0,
                z: point.z.map(|z| z + 0.0),
                ..*point
            }),
            Value::List(items) => {
                let mut items: Vec<Value> = items.iter().map(|item| self.canonical(item)).collect();
                if self.leeway.list_order {
                    items.sort();
                }
                Value::list(items)
            }
            Value::Map(entries) => Value::Map(Arc::new(self.canonical_map(entries))),
            Value::Node(node) => Value::Node(self.canonical_node(node)),
            Value::Relationship(each) => Value::Relationship(self.canonical_relationship(each)),
            Value::Path(path) => Value::Path(Arc::new(Path {
                nodes: path.nodes.iter().map(|node| self.canonical_node(node)).collect(),
                relationships: (path.relationships.iter())
                    .map(|each| self.canonical_relationship(each))
                    .collect(),
            })),
            other => other.clone(),
        }
    }

    fn canonical_map(&self, entries: &Properties) -> Properties {
        entries.iter().map(|(key, value)| (key.clone(), self.canonical(value))).collect()
    }

    fn canonical_node(&self, node: &Node) -> Arc<Node> {
        let properties = self.canonical_map(&node.properties);
        Arc::new(Node { id: node.id, labels: node.labels.clone(), properties })
    }

    fn canonical_relationship(&self, relationship: &Relationship) -> Arc<Relationship> {
        let properties = self.canonical_map(&relationship.properties);
        Arc::new(Relationship { kind: relationship.kind.clone(), properties, ..*relationship })
    }

    pub fn rows(&self, left: &[Value], right: &[Value]) -> bool {
        self.spend();
        left.len() == right.len() && left.iter().zip(right).all(|(a, b)| self.values(a, b))
    }

    pub fn values(&self, left: &Value, right: &Value) -> bool {
        use Value::*;
        match (left, right) {
            (Float(left), Float(right)) => self.floats(*left, *right),
            (Integer(integer), Float(float)) | (Float(float), Integer(integer)) => {
                self.leeway.number_form
                    && (exact_integer(*float) == Some(*integer)
                        || (self.is_tolerant() && self.floats(*integer as f64, *float)))
            }
            (List(left), List(right)) if self.leeway.list_order => {
                left.len() == right.len()
                    && bag::unpaired(&as_rows(left), &as_rows(right), self).0.is_empty()
            }
            (List(left), List(right)) => self.rows(left, right),
            (Map(left), Map(right)) => self.maps(left, right),
            (Node(left), Node(right)) => self.nodes(left, right),
            (Relationship(left), Relationship(right)) => self.relationships(left, right),
            (Path(left), Path(right)) => {
                left.nodes.len() == right.nodes.len()
                    && left.nodes.iter().zip(&right.nodes).all(|(a, b)| self.nodes(a, b))
                    && (left.hops().zip(right.hops()))
                        .all(|(a, b)| a.1 == b.1 && self.relationships(a.0, b.0))
            }
            (Point(left), Point(right)) => {
                left.srid == right.srid
                    && self.floats(left.x, right.x)
                    && self.floats(left.y, right.y)
                    && self.values(&left.z.into(), &right.z.into())
            }
            _ => left == right,
        }
    }

    fn floats(&self, left: f64, right: f64) -> bool {
        if left.is_nan() || right.is_nan() {
            return left.is_nan() && right.is_nan();
        }
        let Some(tolerance) = self.tolerance else {
            return left.to_bits() == right.to_bits() || (self.leeway.number_form && left == right);
        };
        // Printed with fewer digits, the largest floats round up to infinity.
        let [left, right] = [left, right].map(|float| float.clamp(f64::MIN, f64::MAX));
        // A result near zero keeps the rounding error of the larger numbers that it came from.
        (left - right).abs() <= tolerance * left.abs().max(right.abs()).max(1.0)
    }

    fn maps(&self, left: &Properties, right: &Properties) -> bool {
        left.len() == right.len()
            && left.iter().zip(right).all(|(a, b)| a.0 == b.0 && self.values(a.1, b.1))
    }

    fn nodes(&self, left: &Node, right: &Node) -> bool {
        left.labels == right.labels && self.maps(&left.properties, &right.properties)
    }

    fn relationships(&self, left: &Relationship, right: &Relationship) -> bool {
        left.kind == right.kind && self.maps(&left.properties, &right.properties)
    }

    /// Whether the engine may hold two values apart that both look like this one.
    pub fn is_blurred(&self, value: &Value) -> bool {
        let lacks_key = |properties: &Properties| !properties.contains_key(KEY);
        match value {
            Value::Float(_) | Value::Point(_) => self.is_tolerant(),
            Value::List(items) => {
                (self.leeway.list_order && items.len() > 1)
                    || items.iter().any(|item| self.is_blurred(item))
            }
            Value::Map(entries) => entries.values().any(|value| self.is_blurred(value)),
            Value::Node(node) => lacks_key(&node.properties),
            Value::Relationship(relationship) => lacks_key(&relationship.properties),
            Value::Path(path) => {
                path.nodes.iter().any(|node| lacks_key(&node.properties))
                    || path.relationships.iter().any(|each| lacks_key(&each.properties))
            }
            Value::Opaque(_) => true,
            _ => false,
        }
    }
}

fn as_rows(items: &[Value]) -> Vec<&[Value]> {
    items.chunks(1).collect()
}

fn exact_integer(float: f64) -> Option<i64> {
    let limit = -(i64::MIN as f64);
    (float.fract() == 0.0 && (-limit..limit).contains(&float)).then_some(float as i64)
}
