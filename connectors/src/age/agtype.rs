//! AGE's values as text: JSON, with bare NaN and infinities, and with types such as `::vertex`.

use std::sync::Arc;

use gdbfuzz_case::Failure;
use gdbfuzz_graph::{Node, Path, Properties, Relationship, Value};
use itertools::Itertools;

use crate::server::unsendable;

const DEEPEST: usize = 120;

pub(super) fn write(value: &Value) -> Result<String, Failure> {
    Ok(match value {
        Value::Null | Value::Boolean(_) | Value::Integer(_) => value.to_string(),
        Value::Float(float) => format!("{float:?}").replace("inf", "Infinity"),
        Value::String(text) => serde_json::Value::from(&**text).to_string(),
        Value::List(items) => {
            format!("[{}]", items.iter().map(write).process_results(|mut it| it.join(", "))?)
        }
        Value::Map(entries) => write_map(entries)?,
        other => return Err(unsendable(other)),
    })
}

pub(super) fn write_map(entries: &Properties) -> Result<String, Failure> {
    let entry = |(key, value): (&String, &Value)| {
        Ok::<_, Failure>(format!("{}: {}", write(&key.as_str().into())?, write(value)?))
    };
    Ok(format!("{{{}}}", entries.iter().map(entry).process_results(|mut it| it.join(", "))?))
}

#[derive(Debug, PartialEq)]
pub(super) enum Flaw {
    Malformed,
    TooDeep,
}

pub(super) fn read(text: &str) -> Result<Value, Flaw> {
    let mut reader = Reader { rest: text };
    let value = reader.value(0)?;
    if reader.rest.trim().is_empty() { Ok(value) } else { Err(Flaw::Malformed) }
}

struct Reader<'a> {
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(token);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let ends = |each: char| !each.is_ascii_alphanumeric() && !"+-.".contains(each);
        let (word, rest) = text.split_at(text.find(ends).unwrap_or(text.len()));
        self.rest = rest;
        word
    }

    fn string(&mut self) -> Result<String, Flaw> {
        let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter::<String>();
        let string = strings.next().and_then(Result::ok).ok_or(Flaw::Malformed)?;
        self.rest = &self.rest[strings.byte_offset()..];
        Ok(string)
    }

    /// Reads what stands between commas, up to and with the closing bracket.
    fn several<T>(
        &mut self,
        end: &str,
        mut one: impl FnMut(&mut Self) -> Result<T, Flaw>,
    ) -> Result<Vec<T>, Flaw> {
        let mut all = Vec::new();
        while !self.eat(end) {
            if !all.is_empty() && !self.eat(",") {
                return Err(Flaw::Malformed);
            }
            all.push(one(self)?);
        }
        Ok(all)
    }

    fn value(&mut self, depth: usize) -> Result<Value, Flaw> {
        let value = if depth > DEEPEST {
            return Err(Flaw::TooDeep);
        } else if self.eat("[") {
            Value::list(self.several("]", |it| it.value(depth + 1))?)
        } else if self.eat("{") {
            Value::map(self.several("}", |it| match (it.string()?, it.eat(":")) {
                (key, true) => Ok((key, it.value(depth + 1)?)),
                _ => Err(Flaw::Malformed),
            })?)
        } else if self.rest.trim_start().starts_with('"') {
            self.string()?.as_str().into()
        } else {
            let word = self.word();
            if self.eat("::numeric") {
                return Ok(Value::Opaque(format!("{word}::numeric").into()));
            }
            scalar(word).ok_or(Flaw::Malformed)?
        };
        if !self.eat("::") {
            return Ok(value);
        }
        let typed = match (self.word(), &value) {
            ("vertex", Value::Map(fields)) => vertex(fields),
            ("edge", Value::Map(fields)) => edge(fields),
            ("path", Value::List(elements)) => path(elements),
            _ => None,
        };
        typed.ok_or(Flaw::Malformed)
    }
}

fn scalar(word: &str) -> Option<Value> {
    match word {
        "null" => Some(Value::Null),
        "true" | "false" => Some((word == "true").into()),
        _ => word.parse().map(Value::Integer).ok().or(word.parse().map(Value::Float).ok()),
    }
}

fn id(fields: &Properties, key: &str) -> Option<i64> {
    if let Value::Integer(id) = fields.get(key)? { Some(*id) } else { None }
}

fn label_and_properties(fields: &Properties) -> Option<(String, Properties)> {
    match (fields.get("label")?, fields.get("properties")?) {
        (Value::String(label), Value::Map(properties)) => {
            Some((label.to_string(), Properties::clone(properties)))
        }
        _ => None,
    }
}

fn vertex(fields: &Properties) -> Option<Value> {
    let (label, properties) = label_and_properties(fields)?;
    let labels = Some(label).filter(|it| !it.is_empty()).into_iter().collect();
    Some(Value::Node(Arc::new(Node { id: id(fields, "id")?, labels, properties })))
}

fn edge(fields: &Properties) -> Option<Value> {
    let (kind, properties) = label_and_properties(fields)?;
    let (start, end) = (id(fields, "start_id")?, id(fields, "end_id")?);
    let relationship = Relationship { id: id(fields, "id")?, kind, start, end, properties };
    Some(Value::Relationship(Arc::new(relationship)))
}

fn path(elements: &[Value]) -> Option<Value> {
    let mut path = Path { nodes: Vec::new(), relationships: Vec::new() };
    for (element, at) in elements.iter().zip(0..) {
        match (element, at % 2) {
            (Value::Node(node), 0) => path.nodes.push(node.clone()),
            (Value::Relationship(relationship), 1) => path.relationships.push(relationship.clone()),
            _ => return None,
        }
    }
    (elements.len() % 2 == 1).then(|| Value::Path(Arc::new(path)))
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    const PATH: &str = r#"[{"id": 1, "label": "", "properties": {"p": "a::vertex", "q": [NaN, -0.0, 1e+300]}}::vertex,
        {"id": 3, "label": "T", "end_id": 2, "start_id": 1, "properties": {}}::edge,
        {"id": 2, "label": "A", "properties": {"p": -Infinity}}::vertex]::path"#;

    #[test]
    fn a_type_is_one_only_outside_a_string() {
        let path = read(PATH).unwrap().to_string();
        assert_eq!(path, "<({p: 'a::vertex', q: [NaN, -0.0, 1e300]})-[:T]->(:A {p: -inf})>");
        assert_eq!(read("1.50::numeric"), Ok(Value::Opaque("1.50::numeric".into())));
        assert_eq!(read(&"[".repeat(100_000)), Err(Flaw::TooDeep));
    }

    #[test]
    fn what_is_written_reads_back() {
        for value in gdbfuzz_cypher::samples::sample_values() {
            if let Ok(text) = write(&value) {
                assert_eq!(read(&text), Ok(value));
            }
        }
    }

    #[test]
    fn damaged_text_is_refused_or_read_and_never_panics() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let (whole, mut refused) = (PATH.chars().collect_vec(), 0);
        for _ in 0..5000 {
            let mut text = whole.clone();
            for _ in 0..random.random_range(1..4) {
                let [to, from] = [0; 2].map(|_| random.random_range(0..whole.len()));
                text[to] = if from % 16 == 0 { 'é' } else { whole[from] };
            }
            refused += usize::from(read(&String::from_iter(text)).is_err());
        }
        assert!(refused > 2500);
    }
}
