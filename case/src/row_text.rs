//! Rows as text, in the exact notation and as Kuzu prints them.

use std::fmt::{self, Display, Formatter};

use chrono::{NaiveTime, Timelike};
use gdbfuzz_graph::{Duration, Id, Properties, Value};
use itertools::Itertools;

/// A row, with a bar between its values.
pub fn kuzu_line(row: &[Value]) -> String {
    row.iter().map(KuzuText).join("|")
}

pub struct KuzuText<'a>(pub &'a Value);

impl Display for KuzuText<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.0 {
            Value::Null => Ok(()),
            Value::Boolean(boolean) => f.write_str(if *boolean { "True" } else { "False" }),
            Value::Float(float) if float.is_nan() => f.write_str("nan"),
            Value::Float(float) => write!(f, "{float:.6}"),
            Value::String(text) | Value::Opaque(text) => f.write_str(text),
            Value::List(items) => write!(f, "[{}]", items.iter().map(KuzuText).format(",")),
            Value::Map(entries) => {
                let entry = |(key, value)| format!("{key}: {}", KuzuText(value));
                write!(f, "{{{}}}", entries.iter().map(entry).format(", "))
            }
            Value::Node(node) => {
                let (id, labels) = (id(node.id), node.labels.iter().format(":"));
                write!(f, "{{_ID: {id}, _LABEL: {labels}{}}}", properties(&node.properties))
            }
            Value::Relationship(via) => {
                let [start, own, end] = [via.start, via.id, via.end].map(id);
                let rest = properties(&via.properties);
                write!(f, "({start})-{{_LABEL: {}, _ID: {own}{rest}}}->({end})", via.kind)
            }
            Value::Path(path) => {
                let nodes = Value::list(path.nodes.iter().cloned().map(Value::Node));
                let vias = Value::list(path.relationships.iter().cloned().map(Value::Relationship));
                write!(f, "{{_NODES: {}, _RELS: {}}}", KuzuText(&nodes), KuzuText(&vias))
            }
            Value::Date(date) => date.fmt(f),
            Value::LocalTime(time) => f.write_str(&clock(*time)),
            Value::LocalDateTime(at) => write!(f, "{} {}", at.date(), clock(at.time())),
            Value::DateTime(at) => {
                let offset = chrono::TimeDelta::seconds(at.offset_seconds.into());
                let utc = at.local.checked_sub_signed(offset).unwrap_or(at.local);
                write!(f, "{} {}+00", utc.date(), clock(utc.time()))
            }
            Value::Duration(duration) => f.write_str(&interval(duration)),
            Value::Integer(_) | Value::Time(_) | Value::Point(_) | Value::Vector(_) => {
                self.0.fmt(f)
            }
        }
    }
}

/// A table's number and an offset in it.
fn id(id: Id) -> String {
    const OFFSET_BITS: u32 = 40;
    format!("{}:{}", id >> OFFSET_BITS, id & ((1 << OFFSET_BITS) - 1))
}

fn properties(properties: &Properties) -> String {
    properties.iter().map(|(key, value)| format!(", {key}: {}", KuzuText(value))).collect()
}

fn clock(time: NaiveTime) -> String {
    span(
        u128::from(time.num_seconds_from_midnight()) * 1_000_000
            + u128::from(time.nanosecond() / 1000),
    )
}

fn span(microseconds: u128) -> String {
    let (seconds, fraction) = (microseconds / 1_000_000, microseconds % 1_000_000);
    let fraction = format!(".{fraction:06}");
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    format!("{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

fn interval(duration: &Duration) -> String {
    let units =
        [(duration.months / 12, "year"), (duration.months % 12, "month"), (duration.days, "day")];
    let named = |(count, unit): (i64, &str)| {
        (count != 0).then(|| format!("{count} {unit}{}", if count == 1 { "" } else { "s" }))
    };
    let mut parts = units.into_iter().filter_map(named).collect_vec();
    let microseconds = i128::from(duration.seconds) * 1_000_000 + i128::from(duration.nanos / 1000);
    if microseconds != 0 || parts.is_empty() {
        let sign = if microseconds < 0 { "-" } else { "" };
        parts.push(format!("{sign}{}", span(microseconds.unsigned_abs())));
    }
    parts.join(" ")
}

/// A row as case files spell it. One without columns is a lone bar.
pub struct RowText<'a>(pub &'a [Value]);

impl Display for RowText<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.0.is_empty() { f.write_str("|") } else { self.0.iter().format(" | ").fmt(f) }
    }
}
