//! Reads GraphSON 3, in which all but strings, booleans and null is `{"@type": .., "@value": ..}`.

use std::iter::repeat_n;
use std::sync::Arc;

use gdbfuzz_graph::{Id, Node, Properties, Relationship, Value};
use gdbfuzz_gremlin::{Scalar, map_of};
use itertools::Itertools;
use serde_json::Value as Json;
use uuid::Uuid;

/// Past this, a set with counts is kept as the server wrote it.
const MAX_BULK: u64 = 1 << 20;

/// The items of one batch of an answer.
pub(super) fn items(mut batch: Json) -> Vec<Json> {
    match batch.get_mut("@value").map(Json::take).unwrap_or(batch) {
        Json::Array(items) => items,
        _ => Vec::new(),
    }
}

/// Bindings as GraphSON 2 has them, in which a list is a bare one.
pub(super) fn untyped(mut bindings: Json) -> Json {
    for binding in bindings.as_object_mut().into_iter().flat_map(|it| it.values_mut()) {
        if let Some(content) = binding.get_mut("@value") {
            *binding = content.take();
        }
    }
    bindings
}

/// The innermost of the exceptions that a status lists.
pub(super) fn root_exception(attributes: &Json) -> Option<String> {
    if let Some(classes) = attributes["exceptions"].as_array() {
        return classes.last()?.as_str().map(String::from);
    }
    let Value::Map(attributes) = value(attributes) else { return None };
    let Value::List(classes) = attributes.get("exceptions")? else { return None };
    let Value::String(class) = classes.last()? else { return None };
    Some(class.to_string())
}

/// What has no counterpart, or is malformed, is opaque.
pub(super) fn value(json: &Json) -> Value {
    let known = match json {
        Json::Null => Some(Value::Null),
        Json::Bool(boolean) => Some(Value::Boolean(*boolean)),
        Json::String(text) => Some(text.as_str().into()),
        _ => json["@type"].as_str().and_then(|kind| typed(kind, &json["@value"])),
    };
    known.unwrap_or_else(|| Value::Opaque(json.to_string().into()))
}

fn typed(kind: &str, content: &Json) -> Option<Value> {
    let scalar = |scalar: Scalar| Value::from(&scalar);
    let pairs = || Some(content.as_array()?.iter().tuples());
    let property = |key: &str| {
        let entries = [("key", &content[key]), ("value", &content["value"])];
        Value::map(entries.map(|(name, part)| (name.to_string(), value(part))))
    };
    Some(match kind.split_once(':')?.1 {
        "Byte" | "Int16" | "Int32" | "Int64" | "BigInteger" => content.as_i64()?.into(),
        "Double" | "BigDecimal" => float(content)?.into(),
        "Float" => scalar(Scalar::Float(float(content)? as f32)),
        "Char" | "T" | "Direction" => content.as_str()?.into(),
        "Date" | "Timestamp" => scalar(Scalar::Date(content.as_i64()?)),
        "UUID" => scalar(Scalar::Uuid(Uuid::parse_str(content.as_str()?).ok()?.as_u128())),
        "RelationIdentifier" => content["relationId"].as_str()?.into(),
        "List" | "Set" => Value::list(content.as_array()?.iter().map(value)),
        "Path" => value(&content["objects"]),
        "Map" => map_of(pairs()?.map(|(key, entry)| (value(key), value(entry)))),
        "BulkSet" => {
            let copies = |(item, count): (&Json, &Json)| {
                let count = count["@value"].as_u64().filter(|count| *count <= MAX_BULK)?;
                Some(repeat_n(value(item), count as usize))
            };
            Value::list(pairs()?.map(copies).collect::<Option<Vec<_>>>()?.into_iter().flatten())
        }
        "Property" => property("key"),
        "VertexProperty" => property("label"),
        "Vertex" => Value::Node(Arc::new(Node {
            id: id(&content["id"]),
            labels: [content["label"].as_str()?.to_string()].into(),
            properties: properties(content),
        })),
        "Edge" => Value::Relationship(Arc::new(Relationship {
            id: id(&content["id"]),
            kind: content["label"].as_str()?.into(),
            start: id(&content["outV"]),
            end: id(&content["inV"]),
            properties: properties(content),
        })),
        _ => return None,
    })
}

/// NaN and the infinities are strings.
fn float(content: &Json) -> Option<f64> {
    content.as_f64().or_else(|| content.as_str()?.parse().ok())
}

/// JanusGraph's id of an edge starts with a number of its own, in base 36.
fn id(json: &Json) -> Id {
    let content = &json["@value"];
    let of_edge =
        || Id::from_str_radix(content["relationId"].as_str()?.split('-').next()?, 36).ok();
    content.as_i64().or_else(of_edge).unwrap_or_default()
}

/// A vertex has a list of properties for each key, nearly always of one.
fn properties(element: &Json) -> Properties {
    let held = |property: &Json| value(&property["@value"]["value"]);
    let entries = element["properties"].as_object().into_iter().flatten();
    let entry = |(key, property): (&String, &Json)| match property.as_array().map(Vec::as_slice) {
        None => (key.clone(), held(property)),
        Some([only]) => (key.clone(), held(only)),
        Some(several) => (key.clone(), Value::list(several.iter().map(held).sorted())),
    };
    entries.map(entry).collect()
}
