//! The types that Bolt 4 adds to PackStream.

use std::sync::Arc;

use chrono::{NaiveDateTime, NaiveTime, Offset, TimeDelta, TimeZone, Timelike};
use gdbfuzz_case::{Failure, FailureKind};
use gdbfuzz_graph::{DateTime, Duration, Node, Path, Point, Relationship, Time, Value};
use itertools::Itertools;

const NODE: u8 = b'N';
const RELATIONSHIP: u8 = b'R';
/// A relationship in a path, which leaves its ends to the path.
const HOP: u8 = b'r';
const PATH: u8 = b'P';
const DATE: u8 = b'D';
const TIME: u8 = b'T';
const LOCAL_TIME: u8 = b't';
const LOCAL_DATE_TIME: u8 = b'd';
const DATE_TIME: u8 = b'F';
const ZONED_DATE_TIME: u8 = b'f';
const UTC_DATE_TIME: u8 = b'I';
const UTC_ZONED_DATE_TIME: u8 = b'i';
const DURATION: u8 = b'E';
const POINT: u8 = b'X';
const POINT_3D: u8 = b'Y';

const NANOS_PER_SECOND: i64 = 1_000_000_000;
const EPOCH: NaiveDateTime = chrono::DateTime::UNIX_EPOCH.naive_utc();

/// What the seconds of a datetime count. Local ones cannot tell apart the two passes through an hour
/// that daylight saving repeats, so Bolt 4.3 and 4.4 have a patch for UTC.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Clock {
    Local,
    Utc,
}

/// A message, or a value of one of Bolt's own types.
pub(super) struct Structure {
    pub tag: u8,
    pub fields: Vec<Value>,
}

pub(super) fn malformed(what: impl std::fmt::Display) -> Failure {
    Failure::new(FailureKind::Internal, format!("the reply cannot be read: {what}"))
}

pub(super) fn to_structure(value: &Value, clock: Clock) -> Option<Structure> {
    let of_day = |time: &NaiveTime| {
        i64::from(time.num_seconds_from_midnight()) * NANOS_PER_SECOND
            + i64::from(time.nanosecond())
    };
    let moment = |at: &NaiveDateTime| vec![at.and_utc().timestamp(), at.nanosecond().into()];
    let (tag, integers, rest) = match value {
        Value::Date(date) => (DATE, vec![(*date - EPOCH.date()).num_days()], vec![]),
        Value::LocalTime(time) => (LOCAL_TIME, vec![of_day(time)], vec![]),
        Value::Time(time) => (TIME, vec![of_day(&time.local), time.offset_seconds.into()], vec![]),
        Value::LocalDateTime(at) => (LOCAL_DATE_TIME, moment(at), vec![]),
        Value::DateTime(DateTime { local, offset_seconds, zone }) => {
            let offset = i64::from(*offset_seconds);
            let (at, tags) = match clock {
                Clock::Local => (*local, [DATE_TIME, ZONED_DATE_TIME]),
                Clock::Utc => (
                    local.checked_sub_signed(TimeDelta::seconds(offset))?,
                    [UTC_DATE_TIME, UTC_ZONED_DATE_TIME],
                ),
            };
            match zone {
                None => (tags[0], moment(&at), vec![Value::Integer(offset)]),
                Some(zone) => (tags[1], moment(&at), vec![Value::String(zone.clone())]),
            }
        }
        Value::Duration(Duration { months, days, seconds, nanos }) => {
            (DURATION, vec![*months, *days, *seconds, i64::from(*nanos)], vec![])
        }
        Value::Point(Point { srid, x, y, z }) => {
            let coordinates = [*x, *y].into_iter().chain(*z).map(Value::Float).collect();
            (if z.is_some() { POINT_3D } else { POINT }, vec![i64::from(*srid)], coordinates)
        }
        _ => return None,
    };
    Some(Structure { tag, fields: integers.into_iter().map(Value::Integer).chain(rest).collect() })
}

/// A value whose type or range gdbfuzz lacks is opaque. A malformed element is an error.
pub(super) fn from_structure(Structure { tag, fields }: &Structure) -> Result<Value, Failure> {
    let text = || format!("{}({})", tag.escape_ascii(), fields.iter().join(", "));
    if matches!(*tag, NODE | RELATIONSHIP | HOP | PATH) {
        return element(*tag, fields).ok_or_else(|| malformed(text()));
    }
    Ok(scalar(*tag, fields).unwrap_or_else(|| Value::Opaque(text().into())))
}

fn scalar(tag: u8, fields: &[Value]) -> Option<Value> {
    use Value::{Float, Integer};
    let point = |srid: i64, x, y, z| Some(Point { srid: srid.try_into().ok()?, x, y, z });
    Some(match (tag, fields) {
        (DATE, &[Integer(days)]) => {
            Value::Date(EPOCH.date().checked_add_signed(TimeDelta::try_days(days)?)?)
        }
        (LOCAL_TIME, &[Integer(nanos)]) => Value::LocalTime(time_of_day(nanos)?),
        (TIME, &[Integer(nanos), Integer(offset)]) => Value::Time(Time {
            local: time_of_day(nanos)?,
            offset_seconds: offset.try_into().ok()?,
        }),
        (LOCAL_DATE_TIME, &[Integer(seconds), Integer(nanos)]) => {
            Value::LocalDateTime(moment(seconds, nanos)?)
        }
        (DATE_TIME, &[Integer(seconds), Integer(nanos), Integer(offset)]) => {
            let (local, offset_seconds) = (moment(seconds, nanos)?, offset.try_into().ok()?);
            Value::DateTime(DateTime { local, offset_seconds, zone: None })
        }
        (ZONED_DATE_TIME, [Integer(seconds), Integer(nanos), Value::String(zone)]) => {
            let local = moment(*seconds, *nanos)?;
            // In an hour that daylight saving repeats, the offset cannot be known.
            let at = local.and_local_timezone(zone.parse::<chrono_tz::Tz>().ok()?).single()?;
            let offset_seconds = at.offset().fix().local_minus_utc();
            Value::DateTime(DateTime { local, offset_seconds, zone: Some(zone.clone()) })
        }
        (UTC_DATE_TIME, &[Integer(seconds), Integer(nanos), Integer(offset)]) => {
            from_utc(moment(seconds, nanos)?, offset.try_into().ok()?, None)?
        }
        (UTC_ZONED_DATE_TIME, [Integer(seconds), Integer(nanos), Value::String(zone)]) => {
            let utc = moment(*seconds, *nanos)?;
            let offset = zone.parse::<chrono_tz::Tz>().ok()?.offset_from_utc_datetime(&utc);
            from_utc(utc, offset.fix().local_minus_utc(), Some(zone.clone()))?
        }
        (DURATION, &[Integer(months), Integer(days), Integer(seconds), Integer(nanos)]) => {
            let seconds = seconds.checked_add(nanos.div_euclid(NANOS_PER_SECOND))?;
            let nanos = nanos.rem_euclid(NANOS_PER_SECOND) as u32;
            Value::Duration(Duration { months, days, seconds, nanos })
        }
        (POINT, &[Integer(srid), Float(x), Float(y)]) => Value::Point(point(srid, x, y, None)?),
        (POINT_3D, &[Integer(srid), Float(x), Float(y), Float(z)]) => {
            Value::Point(point(srid, x, y, Some(z))?)
        }
        _ => return None,
    })
}

fn from_utc(utc: NaiveDateTime, offset_seconds: i32, zone: Option<Arc<str>>) -> Option<Value> {
    let local = utc.checked_add_signed(TimeDelta::seconds(offset_seconds.into()))?;
    Some(Value::DateTime(DateTime { local, offset_seconds, zone }))
}

fn time_of_day(nanos: i64) -> Option<NaiveTime> {
    let (seconds, nanos) = (nanos / NANOS_PER_SECOND, nanos % NANOS_PER_SECOND);
    NaiveTime::from_num_seconds_from_midnight_opt(seconds.try_into().ok()?, nanos.try_into().ok()?)
}

fn moment(seconds: i64, nanos: i64) -> Option<NaiveDateTime> {
    Some(chrono::DateTime::from_timestamp(seconds, nanos.try_into().ok()?)?.naive_utc())
}

fn element(tag: u8, fields: &[Value]) -> Option<Value> {
    use Value::{Integer, List, Map};
    let relationship = |id: &i64, start, end, kind: &str, properties: &Arc<_>| {
        let (kind, properties) = (kind.into(), Clone::clone(&**properties));
        Value::Relationship(Arc::new(Relationship { id: *id, kind, start, end, properties }))
    };
    Some(match (tag, fields) {
        (NODE, [Integer(id), List(labels), Map(properties)]) => {
            let label = |label: &Value| match label {
                Value::String(name) => Some(name.to_string()),
                _ => None,
            };
            let labels = labels.iter().map(label).collect::<Option<_>>()?;
            Value::Node(Arc::new(Node { id: *id, labels, properties: (**properties).clone() }))
        }
        (
            RELATIONSHIP,
            [Integer(id), Integer(start), Integer(end), Value::String(kind), Map(properties)],
        ) => relationship(id, *start, *end, kind, properties),
        (HOP, [Integer(id), Value::String(kind), Map(properties)]) => {
            relationship(id, 0, 0, kind, properties)
        }
        (PATH, [List(nodes), List(hops), List(steps)]) => {
            Value::Path(Arc::new(path(nodes, hops, steps)?))
        }
        _ => return None,
    })
}

/// Bolt lists each element once. Each step is then a relationship's position, counted from 1 and
/// negative against its direction, and the position of the node that it leads to.
fn path(nodes: &[Value], hops: &[Value], steps: &[Value]) -> Option<Path> {
    let node = |position: i64| match nodes.get(usize::try_from(position).ok()?)? {
        Value::Node(node) => Some(node.clone()),
        _ => None,
    };
    let mut walk = Path { nodes: vec![node(0)?], relationships: Vec::new() };
    for step in steps.chunks(2) {
        let &[Value::Integer(via), Value::Integer(to)] = step else { return None };
        let position = usize::try_from(via.unsigned_abs()).ok()?.checked_sub(1)?;
        let Value::Relationship(hop) = hops.get(position)? else { return None };
        let (from, to) = (walk.nodes.last()?.id, node(to)?);
        let (start, end) = if via > 0 { (from, to.id) } else { (to.id, from) };
        walk.relationships.push(Arc::new(Relationship { start, end, ..(**hop).clone() }));
        walk.nodes.push(to);
    }
    Some(walk)
}
