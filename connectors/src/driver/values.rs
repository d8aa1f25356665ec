//! Values as the driver protocol writes them. What JSON lacks is an object whose one key is a type.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use chrono::{Datelike, NaiveDate};
use gdbfuzz_case::Failure;
use gdbfuzz_graph::notation::Quoted;
use gdbfuzz_graph::{Id, Node, Path, Point, Properties, Relationship, Value};
use serde_json::{Value as Json, json};

use crate::server::unsendable;

pub(super) fn encode(value: &Value) -> Result<Json, Failure> {
    Ok(match value {
        Value::Null => Json::Null,
        Value::Boolean(boolean) => json!(boolean),
        Value::Integer(integer) => json!(integer),
        Value::Float(float) => encode_float(*float),
        Value::String(string) => json!(string),
        Value::List(items) => items.iter().map(encode).collect::<Result<_, _>>()?,
        Value::Map(entries) => json!({"map": encode_map(entries)?}),
        Value::Date(date) => json!({"date": date.to_string()}),
        Value::LocalTime(time) => json!({"local-time": time.to_string()}),
        Value::Time(time) => json!({"time": time.to_string()}),
        Value::LocalDateTime(at) => {
            json!({"local-date-time": format!("{}T{}", at.date(), at.time())})
        }
        Value::DateTime(at) => json!({"date-time": at.to_string()}),
        Value::Duration(duration) => json!({"duration": duration.to_string()}),
        Value::Point(Point { srid, x, y, z }) => json!({"point": {
            "srid": srid, "x": encode_float(*x), "y": encode_float(*y), "z": z.map(encode_float),
        }}),
        Value::Node(_)
        | Value::Relationship(_)
        | Value::Path(_)
        | Value::Opaque(_)
        | Value::Vector(_) => {
            return Err(unsendable(value));
        }
    })
}

pub(super) fn encode_map(entries: &Properties) -> Result<Json, Failure> {
    entries.iter().map(|(key, value)| Ok((key.clone(), encode(value)?))).collect()
}

fn encode_float(float: f64) -> Json {
    match float {
        f64::INFINITY => json!({"float": "Infinity"}),
        f64::NEG_INFINITY => json!({"float": "-Infinity"}),
        _ if float.is_nan() => json!({"float": "NaN"}),
        _ => json!(float),
    }
}

/// What a driver sent in place of values.
#[derive(Debug, thiserror::Error)]
pub(super) enum Flaw {
    #[error("a row that is not a list with one value for each column")]
    NoRow,
    #[error(r#"an object that names no type of value (a map is {{"map": {{...}}}})"#)]
    NoType,
    #[error("a malformed value of type `{0}`")]
    Malformed(String),
    #[error(r#"gdbfuzz knows no type `{0}`: a map is {{"map": {{...}}}}, and any other value {{"opaque": "..."}}"#)]
    Unknown(String),
}

pub(super) fn decode(json: &Json) -> Result<Value, Flaw> {
    Ok(match json {
        Json::Null => Value::Null,
        Json::Bool(boolean) => Value::Boolean(*boolean),
        Json::Number(number) => match (number.as_i64(), number.as_f64()) {
            (Some(integer), _) => Value::Integer(integer),
            (None, Some(float)) if number.is_f64() => Value::Float(float),
            _ => Value::Opaque(number.to_string().into()),
        },
        Json::String(string) => string.as_str().into(),
        Json::Array(items) => Value::List(items.iter().map(decode).collect::<Result<_, _>>()?),
        Json::Object(object) => match object.iter().next() {
            Some((kind, content)) if object.len() == 1 => decode_typed(kind, content)?,
            _ => return Err(Flaw::NoType),
        },
    })
}

fn decode_typed(kind: &str, content: &Json) -> Result<Value, Flaw> {
    let value = match kind {
        "integer" => content.as_str().and_then(decode_integer),
        "float" => content.as_f64().or_else(|| content.as_str()?.parse().ok()).map(Value::Float),
        "opaque" => content.as_str().map(|text| Value::Opaque(text.into())),
        "date" | "local-time" | "time" | "local-date-time" | "date-time" | "duration" => {
            let literal = |text| format!("{}({})", kind.replace('-', ""), Quoted(text));
            let opaque = |text: &str| is_far_off(text).then(|| Value::Opaque(text.into()));
            content.as_str().and_then(|text| literal(text).parse().ok().or_else(|| opaque(text)))
        }
        "point" => decode_point(content),
        "map" => decode_map(content)?.map(|entries| Value::Map(Arc::new(entries))),
        "node" => decode_node(content)?,
        "relationship" => decode_relationship(content)?,
        "path" => decode_path(decode(&content["nodes"])?, decode(&content["relationships"])?),
        _ => return Err(Flaw::Unknown(kind.into())),
    };
    value.ok_or_else(|| Flaw::Malformed(kind.into()))
}

/// Whether it begins with a year that gdbfuzz's dates do not reach, though an engine's may.
fn is_far_off(moment: &str) -> bool {
    let year = moment.trim_start_matches(['+', '-']).split_once('-');
    year.is_some_and(|(year, _)| {
        year.parse().is_ok_and(|year: i64| year > NaiveDate::MAX.year().into())
    })
}

fn decode_integer(text: &str) -> Option<Value> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let is_integer = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_integer.then(|| text.parse().map_or_else(|_| Value::Opaque(text.into()), Value::Integer))
}

fn decode_point(point: &Json) -> Option<Value> {
    let coordinate = |json: &Json| match decode(json) {
        Ok(Value::Float(float)) => Some(float),
        _ => json.as_f64(),
    };
    Some(Value::Point(Point {
        srid: point["srid"].as_u64()?.try_into().ok()?,
        x: coordinate(&point["x"])?,
        y: coordinate(&point["y"])?,
        z: if point["z"].is_null() { None } else { Some(coordinate(&point["z"])?) },
    }))
}

fn decode_map(json: &Json) -> Result<Option<Properties>, Flaw> {
    let entry = |(key, value): (&String, &Json)| Ok((key.clone(), decode(value)?));
    json.as_object().map(|object| object.iter().map(entry).collect()).transpose()
}

fn decode_node(node: &Json) -> Result<Option<Value>, Flaw> {
    let label = |label: &Json| label.as_str().map(String::from);
    Ok(decode_map(&node["properties"])?.and_then(|properties| {
        let labels = node["labels"].as_array()?.iter().map(label).collect::<Option<_>>()?;
        Some(Value::Node(Arc::new(Node { id: decode_id(&node["id"])?, labels, properties })))
    }))
}

fn decode_relationship(via: &Json) -> Result<Option<Value>, Flaw> {
    Ok(decode_map(&via["properties"])?.and_then(|properties| {
        Some(Value::Relationship(Arc::new(Relationship {
            id: decode_id(&via["id"])?,
            kind: via["type"].as_str()?.into(),
            start: decode_id(&via["start"])?,
            end: decode_id(&via["end"])?,
            properties,
        })))
    }))
}

fn decode_path(nodes: Value, relationships: Value) -> Option<Value> {
    let (Value::List(nodes), Value::List(relationships)) = (nodes, relationships) else {
        return None;
    };
    let node = |item: &Value| match item {
        Value::Node(node) => Some(node.clone()),
        _ => None,
    };
    let relationship = |item: &Value| match item {
        Value::Relationship(relationship) => Some(relationship.clone()),
        _ => None,
    };
    let path = Path {
        nodes: nodes.iter().map(node).collect::<Option<_>>()?,
        relationships: relationships.iter().map(relationship).collect::<Option<_>>()?,
    };
    (nodes.len() == relationships.len() + 1).then(|| Value::Path(Arc::new(path)))
}

/// An id only says which elements are the same, so a hash can stand for a string.
fn decode_id(id: &Json) -> Option<Id> {
    id.as_i64().or_else(|| {
        let mut hasher = DefaultHasher::new();
        id.as_str()?.hash(&mut hasher);
        Some(hasher.finish().cast_signed())
    })
}
