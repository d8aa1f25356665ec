//! Values to and from Grafeo's.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{NaiveDate, NaiveTime, TimeDelta, Timelike};
use gdbfuzz_case::Failure;
use gdbfuzz_graph::{DateTime, Duration, Node, Path, Properties, Relationship, Time, Value};
use grafeo_common::types as grafeo;
use grafeo_engine::{GrafeoDB, Session};

use crate::server::unsendable;

const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// The store as a statement saw it.
pub(super) struct View<'a> {
    pub database: &'a GrafeoDB,
    pub transaction: Option<&'a Session>,
}

pub(super) fn to_grafeo(value: &Value) -> Result<grafeo::Value, Failure> {
    convert(value).ok_or_else(|| unsendable(value))
}

fn convert(value: &Value) -> Option<grafeo::Value> {
    let time = |time: &NaiveTime| {
        grafeo::Time::from_hms_nano(time.hour(), time.minute(), time.second(), time.nanosecond())
    };
    let timestamp = |at: chrono::NaiveDateTime| {
        let is_exact = at.nanosecond().is_multiple_of(1000);
        is_exact.then(|| grafeo::Timestamp::from_micros(at.and_utc().timestamp_micros()))
    };
    Some(match value {
        Value::Null => grafeo::Value::Null,
        Value::Boolean(boolean) => grafeo::Value::Bool(*boolean),
        Value::Integer(integer) => grafeo::Value::Int64(*integer),
        Value::Float(float) => grafeo::Value::Float64(*float),
        Value::String(string) => grafeo::Value::String((**string).into()),
        Value::List(items) => {
            grafeo::Value::List(items.iter().map(convert).collect::<Option<_>>()?)
        }
        Value::Map(entries) => {
            let entry = |(key, value): (&String, _)| Some((key.as_str().into(), convert(value)?));
            grafeo::Value::Map(Arc::new(entries.iter().map(entry).collect::<Option<_>>()?))
        }
        Value::Date(date) => grafeo::Value::Date(grafeo::Date::from_days(date.to_epoch_days())),
        Value::LocalTime(local) => grafeo::Value::Time(time(local)?),
        Value::Time(at) => grafeo::Value::Time(time(&at.local)?.with_offset(at.offset_seconds)),
        Value::LocalDateTime(at) => grafeo::Value::Timestamp(timestamp(*at)?),
        Value::DateTime(DateTime { local, offset_seconds, zone: None }) => {
            let utc = local.checked_sub_signed(TimeDelta::seconds((*offset_seconds).into()))?;
            let at = grafeo::ZonedDatetime::from_timestamp_offset(timestamp(utc)?, *offset_seconds);
            grafeo::Value::ZonedDatetime(at)
        }
        Value::Duration(Duration { months, days, seconds, nanos }) => {
            let nanos = seconds.checked_mul(NANOS_PER_SECOND)?.checked_add((*nanos).into())?;
            grafeo::Value::Duration(grafeo::Duration::new(*months, *days, nanos))
        }
        _ => return None,
    })
}

pub(super) fn from_grafeo(value: &grafeo::Value, view: &View) -> Value {
    read(value, view).unwrap_or_else(|| Value::Opaque(value.to_string().into()))
}

fn read(value: &grafeo::Value, view: &View) -> Option<Value> {
    let utc = |at: grafeo::Timestamp| {
        Some(chrono::DateTime::from_timestamp_micros(at.as_micros())?.naive_utc())
    };
    Some(match value {
        grafeo::Value::Null => Value::Null,
        grafeo::Value::Bool(boolean) => Value::Boolean(*boolean),
        grafeo::Value::Int64(integer) => Value::Integer(*integer),
        grafeo::Value::Float64(float) => Value::Float(*float),
        grafeo::Value::String(string) => string.as_str().into(),
        grafeo::Value::List(items) => Value::list(items.iter().map(|item| from_grafeo(item, view))),
        grafeo::Value::Map(entries) => {
            let entries = properties(entries.iter(), view);
            element(entries.clone()).unwrap_or(Value::Map(Arc::new(entries)))
        }
        grafeo::Value::Path { nodes, edges } => path(nodes, edges, view)?,
        grafeo::Value::Date(date) => Value::Date(NaiveDate::from_epoch_days(date.as_days())?),
        grafeo::Value::Time(at) => {
            let local =
                NaiveTime::from_hms_nano_opt(at.hour(), at.minute(), at.second(), at.nanosecond())?;
            match at.offset_seconds() {
                Some(offset_seconds) => Value::Time(Time { local, offset_seconds }),
                None => Value::LocalTime(local),
            }
        }
        grafeo::Value::Timestamp(at) => Value::LocalDateTime(utc(*at)?),
        grafeo::Value::ZonedDatetime(at) => {
            let offset_seconds = at.offset_seconds();
            let offset = TimeDelta::seconds(offset_seconds.into());
            let local = utc(at.as_timestamp())?.checked_add_signed(offset)?;
            Value::DateTime(DateTime { local, offset_seconds, zone: None })
        }
        grafeo::Value::Duration(duration) => Value::Duration(Duration {
            months: duration.months(),
            days: duration.days(),
            seconds: duration.nanos().div_euclid(NANOS_PER_SECOND),
            nanos: duration.nanos().rem_euclid(NANOS_PER_SECOND).try_into().ok()?,
        }),
        _ => return None,
    })
}

fn properties<'a>(
    entries: impl Iterator<Item = (&'a grafeo::PropertyKey, &'a grafeo::Value)>,
    view: &View,
) -> Properties {
    entries.map(|(key, value)| (key.as_str().into(), from_grafeo(value, view))).collect()
}

/// Grafeo returns a node or a relationship as a map with some keys of its own.
fn element(mut entries: BTreeMap<String, Value>) -> Option<Value> {
    let mut take_id = |key| match entries.remove(key)? {
        Value::Integer(id) => Some(id),
        _ => None,
    };
    let (id, start, end) = (take_id("_id")?, take_id("_source"), take_id("_target"));
    let name = |value: &Value| match value {
        Value::String(name) => Some(name.to_string()),
        _ => None,
    };
    if let Some(Value::List(labels)) = entries.remove("_labels") {
        let labels = labels.iter().map(name).collect::<Option<_>>()?;
        return Some(Value::Node(Arc::new(Node { id, labels, properties: entries })));
    }
    let kind = name(&entries.remove("_type")?)?;
    let relationship = Relationship { id, kind, start: start?, end: end?, properties: entries };
    Some(Value::Relationship(Arc::new(relationship)))
}

/// A path may hold bare ids, which are then looked up in the store.
fn path(nodes: &[grafeo::Value], edges: &[grafeo::Value], view: &View) -> Option<Value> {
    let node = |value| match from_grafeo(value, view) {
        Value::Node(node) => Some(node),
        Value::Integer(id) => {
            let own = grafeo::NodeId::new(id.cast_unsigned());
            let stored = view
                .transaction
                .map_or_else(|| view.database.get_node(own), |it| it.get_node(own))?;
            let labels = stored.labels.iter().map(ToString::to_string).collect();
            let properties = properties(stored.properties.iter(), view);
            Some(Arc::new(Node { id, labels, properties }))
        }
        _ => None,
    };
    let relationship = |value| match from_grafeo(value, view) {
        Value::Relationship(relationship) => Some(relationship),
        Value::Integer(id) => {
            let own = grafeo::EdgeId::new(id.cast_unsigned());
            let stored = view
                .transaction
                .map_or_else(|| view.database.get_edge(own), |it| it.get_edge(own))?;
            Some(Arc::new(Relationship {
                id,
                kind: stored.edge_type.to_string(),
                start: stored.src.as_u64().cast_signed(),
                end: stored.dst.as_u64().cast_signed(),
                properties: properties(stored.properties.iter(), view),
            }))
        }
        _ => None,
    };
    let path = Path {
        nodes: nodes.iter().map(node).collect::<Option<_>>()?,
        relationships: edges.iter().map(relationship).collect::<Option<_>>()?,
    };
    (nodes.len() == edges.len() + 1).then(|| Value::Path(Arc::new(path)))
}
