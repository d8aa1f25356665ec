//! GDBMeter's logs: their iterations and stack traces, and the lines in which they record changes
//! to JanusGraph's schema.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{Excerpt, pattern};

const CLASSES: &str = "java.lang.Boolean java.lang.Byte java.lang.Character java.lang.Double \
    java.lang.Float java.lang.Integer java.lang.Long java.lang.Short java.lang.String \
    java.util.Date java.util.UUID";

const SCHEMA: &str = "[Schema VL:label EL:label PK:key:java.lang.String]";
const CREATE_INDEX: &str = "[CI:name:true:label:[key, key]]";
const DISABLE_INDEX: &str = "[DI:name]";

/// The parts of a log between the lines that end an iteration, without their stack traces. Any other
/// text is one part, and loses nothing.
pub fn iterations(text: &str) -> Vec<Excerpt<'_>> {
    static END: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?m)^[ \t]*Finished\p{Zs}iteration,\p{Zs}closing\p{Zs}database[\s&&[^\n]]*$")
    });
    let mut parts = Vec::new();
    let mut line = 1;
    for part in END.split(text) {
        parts.push(Excerpt { text: without_trace(part), line });
        line += part.matches('\n').count();
    }
    parts
}

/// A trace starts with a Java exception's full name, and its frames run to the end of the text.
fn without_trace(text: &str) -> &str {
    static HEAD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"(?m)^(Exception in thread "|"#,
            r"(java|javax|org|com|ch|io|redis|scala|groovy)(\.[a-z][a-z0-9_]*)+\.[A-Z][A-Za-z0-9_$]*(:|[ \t]*$))"
        ))
    });
    static FRAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^\s*(at [^\s(]+\.[^\s(]+\([^()]*\)( ~?\[.*\])?|\.\.\. \d+ (more|common frames omitted))$",
        )
    });
    let trimmed = text.trim_end();
    let last_line = trimmed.rfind('\n').map_or(0, |at| at + 1);
    let from = if FRAME.is_match(&trimmed[last_line..]) { 0 } else { last_line };
    HEAD.find_at(trimmed, from).map_or(text, |head| &text[..head.start()])
}

/// A line that changes the schema, as management calls. `None` for any other line.
pub fn schema_change(line: &str) -> Option<Result<String, String>> {
    let line = line.trim();
    let within = |opening: &str| line.strip_prefix(opening)?.strip_suffix(']');
    let (calls, form) = if line.starts_with("[Schema") {
        (within("[Schema").and_then(schema), SCHEMA)
    } else if line.starts_with("[CI:") {
        (within("[CI:").and_then(create_index), CREATE_INDEX)
    } else if line.starts_with("[DI:") {
        (within("[DI:").and_then(disable_index), DISABLE_INDEX)
    } else {
        return None;
    };
    let script = calls.map(|calls| format!("m=graph.openManagement();{calls}m.commit()"));
    Some(script.ok_or_else(|| format!("expected {form}, with names of letters, digits and _")))
}

fn schema(parts: &str) -> Option<String> {
    let call = |part: &str| match part.split(':').collect_vec()[..] {
        ["VL", label] => Some(format!("m.makeVertexLabel({}).make();", quoted(label)?)),
        ["EL", label] => Some(format!("m.makeEdgeLabel({}).make();", quoted(label)?)),
        ["PK", key, class] if CLASSES.split(' ').contains(&class) => {
            let (key, class) = (quoted(key)?, class.rsplit('.').next()?);
            Some(format!("m.makePropertyKey({key}).dataType({class}.class).make();"))
        }
        _ => None,
    };
    parts.split_whitespace().map(call).collect()
}

fn create_index(parts: &str) -> Option<String> {
    let (name, is_composite, label, keys) = parts.split(':').collect_tuple()?;
    let build = match is_composite.parse().ok()? {
        true => "buildCompositeIndex()",
        false => "buildMixedIndex('search')",
    };
    let add = |key: &str| Some(format!(".addKey(m.getPropertyKey({}))", quoted(key.trim())?));
    let keys: Option<String> =
        keys.strip_prefix('[')?.strip_suffix(']')?.split(',').map(add).collect();
    let (name, keys, label) = (quoted(name)?, keys?, quoted(label)?);
    Some(format!(
        "m.buildIndex({name},Vertex.class){keys}.indexOnly(m.getVertexLabel({label})).{build};"
    ))
}

fn disable_index(name: &str) -> Option<String> {
    let name = quoted(name)?;
    Some(format!("m.updateIndex(m.getGraphIndex({name}),SchemaAction.DISABLE_INDEX).get();"))
}

fn quoted(name: &str) -> Option<String> {
    let is_plain = !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || it == '_');
    is_plain.then(|| format!("'{name}'"))
}
