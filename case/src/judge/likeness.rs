//! When two values count as the same, given a check's tolerance.

use std::borrow::Cow;
use std::cell::Cell;
use std::cmp::Ordering;
use std::sync::Arc;

use gdbfuzz_graph::{KEY, Node, Path, Point, Properties, Relationship, Value};
use itertools::Itertools;

use super::pairing::{Pairing, free};
use crate::Tolerance;

/// Comparisons for one relation: enough to try every pair of two bags of 4,000 rows.
const BUDGET: u64 = 40_000_000;

pub struct Likeness {
    tolerance: Tolerance,
    /// The largest relative difference between floats that are alike.
    epsilon: Option<f64>,
    spent: Cell<u64>,
}

impl Likeness {
    pub fn new(tolerance: Tolerance) -> Likeness {
        let epsilon = tolerance.float_digits.map(|digits| 10f64.powi(1 - i32::from(digits)));
        Likeness { tolerance, epsilon, spent: Cell::new(0) }
    }

    /// If not, values are alike exactly when their canonical forms are equal.
    pub fn is_tolerant(&self) -> bool {
        self.epsilon.is_some()
    }

    pub fn spend(&self) {
        self.spent.set(self.spent.get() + 1);
    }

    /// Searches give up once this is true, so a difference that they report proves nothing.
    pub fn is_exhausted(&self) -> bool {
        self.spent.get() > BUDGET
    }

    pub fn canonical_row<'a>(&self, row: &'a [Value]) -> Cow<'a, [Value]> {
        if self.tolerance.list_order || self.tolerance.number_form {
            row.iter().map(|value| self.canonical(value)).collect()
        } else {
            Cow::Borrowed(row)
        }
    }

    fn canonical(&self, value: &Value) -> Value {
        match value {
            Value::Float(float) if self.tolerance.number_form => {
                exact_integer(*float).map_or(Value::Float(*float), Value::Integer)
            }
            // Adding zero turns -0.0 into 0.0.
            Value::Point(point) if self.tolerance.number_form => Value::Point(Point {
                x: point.x + 0.0,
                y: point.y + 0.0,
                z: point.z.map(|z| z + 0.0),
                ..*point
            }),
            Value::List(items) => {
                let mut items: Vec<Value> = items.iter().map(|item| self.canonical(item)).collect();
                if self.tolerance.list_order {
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

    /// The indexes of the rows that are left on each side when as many as possible are paired.
    pub fn unpaired<R: AsRef<[Value]>>(&self, left: &[R], right: &[R]) -> (Vec<usize>, Vec<usize>) {
        let sorted = |rows| {
            let canonical = <[R]>::iter(rows).map(|row| self.canonical_row(row.as_ref()));
            canonical.zip(0..).sorted().collect_vec()
        };
        let (sorted_left, sorted_right) = (sorted(left), sorted(right));
        // From here on, a row is known by its place in the sorted bag.
        let mut pairing =
            Pairing { of_left: vec![None; left.len()], of_right: vec![None; right.len()] };
        let (mut at_left, mut at_right) = (0, 0);
        while let (Some(a), Some(b)) = (sorted_left.get(at_left), sorted_right.get(at_right)) {
            let order = a.0.cmp(&b.0);
            if order == Ordering::Equal {
                pairing.pair(at_left, at_right);
            }
            at_left += usize::from(order.is_le());
            at_right += usize::from(order.is_ge());
        }
        if self.is_tolerant() {
            let alike = |a: usize, b: usize| {
                !self.is_exhausted()
                    && self.rows(left[sorted_left[a].1].as_ref(), right[sorted_right[b].1].as_ref())
            };
            pairing.extend(alike, || self.is_exhausted());
        }
        (
            free(&pairing.of_left).map(|place| sorted_left[place].1).collect(),
            free(&pairing.of_right).map(|place| sorted_right[place].1).collect(),
        )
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
                self.tolerance.number_form
                    && (exact_integer(*float) == Some(*integer)
                        || (self.is_tolerant() && self.floats(*integer as f64, *float)))
            }
            (List(left), List(right)) if self.tolerance.list_order => {
                left.len() == right.len()
                    && self.unpaired(&as_rows(left), &as_rows(right)).0.is_empty()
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
        let Some(epsilon) = self.epsilon else {
            return left.to_bits() == right.to_bits()
                || (self.tolerance.number_form && left == right);
        };
        // Printed with fewer digits, the largest floats round up to infinity.
        let [left, right] = [left, right].map(|float| float.clamp(f64::MIN, f64::MAX));
        // A result near zero keeps the rounding error of the larger numbers that it came from.
        (left - right).abs() <= epsilon * left.abs().max(right.abs()).max(1.0)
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
                (self.tolerance.list_order && items.len() > 1)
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
