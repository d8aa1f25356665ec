//! Parameters travel as literals ahead of the query: `CYPHER a=1 b="x" RETURN $a, $b`.

use gdbfuzz_case::Failure;
use gdbfuzz_graph::{Parameters, Value};

use crate::server::unsendable;

pub(super) fn with_parameters(text: &str, parameters: &Parameters) -> Result<String, Failure> {
    if parameters.is_empty() {
        return Ok(text.into());
    }
    let mut query = String::from("CYPHER ");
    for (key, value) in parameters {
        let pair = name(key).zip(literal(value)).ok_or_else(|| unsendable(value))?;
        query.push_str(&format!("{}={} ", pair.0, pair.1));
    }
    Ok(query + text)
}

/// The engine reads no escape inside backticks, and ends a query at a zero byte.
fn name(key: &str) -> Option<String> {
    (!key.is_empty() && !key.contains(['`', '\0'])).then(|| format!("`{key}`"))
}

/// It reads no expressions here, so NaN, temporal values and points cannot be sent.
fn literal(value: &Value) -> Option<String> {
    Some(match value {
        Value::Float(float) if float.is_nan() => return None,
        Value::Float(float) if float.is_infinite() => format!("{}e999", float.signum()),
        Value::Null | Value::Boolean(_) | Value::Integer(_) | Value::Float(_) => value.to_string(),
        Value::String(string) if !string.contains('\0') => {
            format!("\"{}\"", string.replace('\\', "\\\\").replace('"', "\\\""))
        }
        Value::List(items) => {
            format!("[{}]", items.iter().map(literal).collect::<Option<Vec<_>>>()?.join(","))
        }
        Value::Map(entries) => {
            let entry = |(key, value): (&String, _)| Some(name(key)? + ":" + &literal(value)?);
            format!("{{{}}}", entries.iter().map(entry).collect::<Option<Vec<_>>>()?.join(","))
        }
        _ => return None,
    })
}
