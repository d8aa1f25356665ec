//! Sends a script as data for one fixed script. To compile a script takes the server five times as
//! long as to run it, and Groovy chooses among methods in the same way for both.

use gdbfuzz_gremlin::Call;
use serde_json::{Value as Json, json};

pub(super) const SCRIPT: &str = include_str!("interpreter.groovy");

/// Each call becomes three texts: its kind, its name and its count.
pub(super) fn bindings(calls: &[Call]) -> Json {
    let texts = calls.iter().flat_map(|call| {
        let (kind, name, count) = match call {
            Call::Null => ("null", "", 0),
            Call::Text(text) => ("text", text.as_str(), 0),
            Call::Class(name) => ("class", name.as_str(), 0),
            Call::Load(name) => ("load", name.as_str(), 0),
            Call::Store(name) => ("store", name.as_str(), 0),
            Call::Field(name) => ("field", name.as_str(), 0),
            Call::Method(name, count) => ("method", name.as_str(), *count),
            Call::New(count) => ("new", "", *count),
            Call::List(count) => ("list", "", *count),
            Call::Map(count) => ("map", "", *count),
        };
        [kind.to_string(), name.into(), count.to_string()]
    });
    json!({"calls": {"@type": "g:List", "@value": Vec::from_iter(texts)}})
}
