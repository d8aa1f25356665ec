//! Reads the `--compact` reply of GRAPH.QUERY, in which each value is tagged with its type.

use std::sync::Arc;

use chrono::{DateTime, Datelike, Months, NaiveDateTime};
use gdbfuzz_graph::{Duration, Node, Path, Point, Properties, Relationship, Table, Value};
use redis::Value as Reply;

const SECONDS_PER_DAY: i64 = 86_400;

/// Elements name their labels, types and keys by position in these lists.
#[derive(Default)]
pub(super) struct Names {
    pub labels: Vec<String>,
    pub types: Vec<String>,
    pub keys: Vec<String>,
}

impl Names {
    /// `None` if the reply is malformed, or uses a name that is not yet in the lists.
    pub fn table(&self, reply: &Reply) -> Option<Table> {
        let [header, rows, _statistics] = items(reply)? else {
            return (items(reply)?.len() == 1).then(Table::default);
        };
        let column = |column| Some(text(items(column)?.last()?)?.to_string());
        let row = |row| each(row, |cell| self.tagged(cell));
        Some(Table { columns: each(header, column)?, rows: each(rows, row)? })
    }

    fn tagged(&self, pair: &Reply) -> Option<Value> {
        let [tag, content] = items(pair)? else { return None };
        self.value(tag, content)
    }

    fn value(&self, tag: &Reply, content: &Reply) -> Option<Value> {
        let opaque = || Value::Opaque(format!("{content:?}").into());
        let temporal = |make: fn(NaiveDateTime) -> Option<Value>| {
            let at = integer(content).and_then(|seconds| DateTime::from_timestamp(seconds, 0));
            at.and_then(|at| make(at.naive_utc())).unwrap_or_else(opaque)
        };
        Some(match integer(tag)? {
            1 => Value::Null,
            2 => Value::String(text(content)?.into()),
            3 => Value::Integer(integer(content)?),
            4 => Value::Boolean(text(content)?.parse().ok()?),
            5 => Value::Float(float(content)?),
            6 => Value::list(each(content, |item| self.tagged(item))?),
            7 => Value::Relationship(self.relationship(content)?),
            8 => Value::Node(self.node(content)?),
            9 => Value::Path(Arc::new(self.path(content)?)),
            10 => {
                let entry =
                    |[key, value]: &[Reply; 2]| Some((text(key)?.into(), self.tagged(value)?));
                let entries = items(content)?.as_chunks().0.iter().map(entry);
                Value::Map(Arc::new(entries.collect::<Option<_>>()?))
            }
            11 => {
                let [latitude, longitude] = items(content)? else { return None };
                let (x, y) = (float(longitude)?, float(latitude)?);
                Value::Point(Point { srid: Point::WGS84, x, y, z: None })
            }
            12 => Value::list(each(content, |it| float(it).map(Value::Float))?).to_vector()?,
            13 => temporal(|at| Some(Value::LocalDateTime(at))),
            14 => temporal(|at| Some(Value::Date(at.date()))),
            15 => temporal(|at| Some(Value::LocalTime(at.time()))),
            16 => temporal(duration),
            _ => opaque(),
        })
    }

    fn node(&self, content: &Reply) -> Option<Arc<Node>> {
        let [id, labels, properties] = items(content)? else { return None };
        let labels = each(labels, |label| look_up(&self.labels, label))?.into_iter().collect();
        Some(Arc::new(Node { id: integer(id)?, labels, properties: self.properties(properties)? }))
    }

    fn relationship(&self, content: &Reply) -> Option<Arc<Relationship>> {
        let [id, kind, start, end, properties] = items(content)? else { return None };
        Some(Arc::new(Relationship {
            id: integer(id)?,
            kind: look_up(&self.types, kind)?,
            start: integer(start)?,
            end: integer(end)?,
            properties: self.properties(properties)?,
        }))
    }

    fn path(&self, content: &Reply) -> Option<Path> {
        let [nodes, relationships] = items(content)? else { return None };
        let untagged = |pair| items(pair)?.get(1);
        Some(Path {
            nodes: each(untagged(nodes)?, |node| self.node(untagged(node)?))?,
            relationships: each(untagged(relationships)?, |via| self.relationship(untagged(via)?))?,
        })
    }

    fn properties(&self, properties: &Reply) -> Option<Properties> {
        let property = |property| {
            let [key, tag, content] = items(property)? else { return None };
            Some((look_up(&self.keys, key)?, self.value(tag, content)?))
        };
        items(properties)?.iter().map(property).collect()
    }
}

/// The engine keeps a duration as the moment that it reaches from the start of 1970, so 45 days
/// and a month with 14 days are one value. This reads as many whole months out of it as fit.
fn duration(end: NaiveDateTime) -> Option<Value> {
    let epoch = DateTime::UNIX_EPOCH.naive_utc();
    let mut months = (i64::from(end.year()) - 1970) * 12 + i64::from(end.month0());
    let mut whole_months = end.date().with_day(1)?.and_time(epoch.time());
    if end < epoch && end != whole_months {
        months += 1;
        whole_months = whole_months.checked_add_months(Months::new(1))?;
    }
    let rest = (end - whole_months).num_seconds();
    let (days, seconds) = (rest / SECONDS_PER_DAY, rest % SECONDS_PER_DAY);
    Some(Value::Duration(Duration { months, days, seconds, nanos: 0 }))
}

/// The first string in the reply that is not UTF-8.
pub(super) fn invalid_text(reply: &Reply) -> Option<&[u8]> {
    match reply {
        Reply::BulkString(bytes) if str::from_utf8(bytes).is_err() => Some(bytes),
        Reply::Array(items) => items.iter().find_map(invalid_text),
        _ => None,
    }
}

fn items(reply: &Reply) -> Option<&[Reply]> {
    match reply {
        Reply::Array(items) => Some(items),
        _ => None,
    }
}

fn each<'a, T>(reply: &'a Reply, read: impl Fn(&'a Reply) -> Option<T>) -> Option<Vec<T>> {
    items(reply)?.iter().map(read).collect()
}

fn text(reply: &Reply) -> Option<&str> {
    match reply {
        Reply::BulkString(bytes) => str::from_utf8(bytes).ok(),
        Reply::SimpleString(text) => Some(text),
        _ => None,
    }
}

fn integer(reply: &Reply) -> Option<i64> {
    match reply {
        Reply::Int(integer) => Some(*integer),
        _ => None,
    }
}

fn float(reply: &Reply) -> Option<f64> {
    let text = text(reply)?;
    let float: f64 = text.parse().ok()?;
    // Rounded to the protocol's 15 digits, the largest float would read as infinity.
    let is_finite = text.ends_with(|last: char| last.is_ascii_digit());
    Some(if is_finite { float.clamp(f64::MIN, f64::MAX) } else { float })
}

fn look_up(names: &[String], position: &Reply) -> Option<String> {
    names.get(usize::try_from(integer(position)?).ok()?).cloned()
}
