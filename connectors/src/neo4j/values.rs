//! Values to and from Bolt's.

use std::sync::Arc;

use chrono::{FixedOffset, NaiveTime};
use gdbfuzz_case::Failure;
use gdbfuzz_graph::{DateTime, Duration, Node, Path, Point, Properties, Relationship, Time, Value};
use neo4rs::{
    BoltDateTimeZoneId, BoltDuration, BoltFloat, BoltList, BoltMap, BoltNode, BoltNull, BoltPath,
    BoltPoint2D, BoltPoint3D, BoltType,
};
use serde::Deserialize;
use serde::de::IntoDeserializer;

use crate::server::unsendable;

pub(super) fn to_bolt(value: &Value) -> Result<BoltType, Failure> {
    convert(value).ok_or_else(|| unsendable(value))
}

fn convert(value: &Value) -> Option<BoltType> {
    Some(match value {
        Value::Null => BoltType::Null(BoltNull),
        Value::Boolean(boolean) => (*boolean).into(),
        Value::Integer(integer) => (*integer).into(),
        Value::Float(float) => (*float).into(),
        Value::String(string) => (**string).into(),
        Value::List(items) => {
            BoltType::List(BoltList { value: items.iter().map(convert).collect::<Option<_>>()? })
        }
        Value::Map(entries) => {
            let entry = |(key, value): (&String, _)| Some((key.as_str().into(), convert(value)?));
            BoltType::Map(entries.iter().map(entry).collect::<Option<_>>()?)
        }
        Value::Date(date) => BoltType::Date((*date).into()),
        Value::LocalTime(time) => BoltType::LocalTime((*time).into()),
        Value::Time(time) => {
            BoltType::Time((time.local, FixedOffset::east_opt(time.offset_seconds)?).into())
        }
        Value::LocalDateTime(at) => BoltType::LocalDateTime((*at).into()),
        Value::DateTime(DateTime { local, zone: Some(zone), .. }) => {
            BoltType::DateTimeZoneId(BoltDateTimeZoneId::from((*local, &**zone)))
        }
        Value::DateTime(at) => {
            let offset = FixedOffset::east_opt(at.offset_seconds)?;
            BoltType::DateTime(at.local.and_local_timezone(offset).single()?.into())
        }
        Value::Duration(Duration { months, days, seconds, nanos }) => {
            let [months, days, seconds, nanos] =
                [*months, *days, *seconds, i64::from(*nanos)].map(Into::into);
            BoltType::Duration(BoltDuration::new(months, days, seconds, nanos))
        }
        Value::Point(point) => {
            let sr_id = i64::from(point.srid).into();
            let (x, y) = (BoltFloat::new(point.x), BoltFloat::new(point.y));
            match point.z.map(BoltFloat::new) {
                Some(z) => BoltType::Point3D(BoltPoint3D { sr_id, x, y, z }),
                None => BoltType::Point2D(BoltPoint2D { sr_id, x, y }),
            }
        }
        Value::Node(_) | Value::Relationship(_) | Value::Path(_) | Value::Opaque(_) => return None,
    })
}

pub(super) fn from_bolt(value: &BoltType) -> Value {
    read(value).unwrap_or_else(|| Value::Opaque(format!("{value:?}").into()))
}

fn read(value: &BoltType) -> Option<Value> {
    let point = |srid: i64, x: &BoltFloat, y: &BoltFloat, z| {
        Some(Value::Point(Point { srid: srid.try_into().ok()?, x: x.value, y: y.value, z }))
    };
    Some(match value {
        BoltType::Null(_) => Value::Null,
        BoltType::Boolean(boolean) => Value::Boolean(boolean.value),
        BoltType::Integer(integer) => Value::Integer(integer.value),
        BoltType::Float(float) => Value::Float(float.value),
        BoltType::String(string) => string.value.as_str().into(),
        BoltType::List(items) => Value::list(items.iter().map(from_bolt)),
        BoltType::Map(entries) => Value::Map(Arc::new(properties(entries))),
        BoltType::Node(found) => Value::Node(node(found)),
        BoltType::Relation(found) => Value::Relationship(Arc::new(Relationship {
            id: found.id.value,
            kind: found.typ.value.clone(),
            start: found.start_node_id.value,
            end: found.end_node_id.value,
            properties: properties(&found.properties),
        })),
        BoltType::Path(found) => Value::Path(Arc::new(path(found)?)),
        BoltType::Point2D(at) => point(at.sr_id.value, &at.x, &at.y, None)?,
        BoltType::Point3D(at) => point(at.sr_id.value, &at.x, &at.y, Some(at.z.value))?,
        BoltType::Date(date) => Value::Date(date.try_into().ok()?),
        BoltType::LocalTime(time) => Value::LocalTime(time.into()),
        BoltType::Time(time) => {
            let (local, offset): (NaiveTime, FixedOffset) = time.into();
            Value::Time(Time { local, offset_seconds: offset.local_minus_utc() })
        }
        BoltType::LocalDateTime(at) => Value::LocalDateTime(at.try_into().ok()?),
        BoltType::DateTime(at) => date_time(at.try_into().ok()?, None),
        BoltType::DateTimeZoneId(at) => date_time(at.try_into().ok()?, Some(at.tz_id().into())),
        BoltType::Duration(_) => {
            // Its fields are private, and this is the one way to read them exactly.
            let parts = <(i64, i64, i64, i64)>::deserialize(value.into_deserializer());
            let (months, days, seconds, nanos) = parts.ok()?;
            Value::Duration(Duration { months, days, seconds, nanos: nanos.try_into().ok()? })
        }
        BoltType::Bytes(_) | BoltType::UnboundedRelation(_) => return None,
    })
}

fn date_time(at: chrono::DateTime<FixedOffset>, zone: Option<Arc<str>>) -> Value {
    let offset_seconds = at.offset().local_minus_utc();
    Value::DateTime(DateTime { local: at.naive_local(), offset_seconds, zone })
}

fn properties(entries: &BoltMap) -> Properties {
    entries.value.iter().map(|(key, value)| (key.value.clone(), from_bolt(value))).collect()
}

fn node(node: &BoltNode) -> Arc<Node> {
    let labels = node.labels.iter().map(ToString::to_string).collect();
    Arc::new(Node { id: node.id.value, labels, properties: properties(&node.properties) })
}

/// Bolt lists each element once. Each hop is then a relationship's position, counted from 1 and
/// negative against its direction, and the position of the node that it leads to.
fn path(path: &BoltPath) -> Option<Path> {
    let (nodes, relationships) = (path.nodes(), path.rels());
    let mut walk = Path { nodes: vec![node(nodes.first()?)], relationships: Vec::new() };
    for [via, to] in path.indices().as_chunks().0 {
        let position = usize::try_from(via.value.unsigned_abs()).ok()?.checked_sub(1)?;
        let found = relationships.get(position)?;
        let (from, to) = (walk.nodes.last()?.id, node(nodes.get(usize::try_from(to.value).ok()?)?));
        let (start, end) = if via.value > 0 { (from, to.id) } else { (to.id, from) };
        let (id, kind) = (found.id.value, found.typ.value.clone());
        let properties = properties(&found.properties);
        walk.relationships.push(Arc::new(Relationship { id, kind, start, end, properties }));
        walk.nodes.push(to);
    }
    Some(walk)
}
