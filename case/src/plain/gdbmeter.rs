//! The lines in which GDBMeter logs changes to JanusGraph's schema, as management calls.

use itertools::Itertools;

const CLASSES: &str = "java.lang.Boolean java.lang.Byte java.lang.Character java.lang.Double \
    java.lang.Float java.lang.Integer java.lang.Long java.lang.Short java.lang.String \
    java.util.Date java.util.UUID";

const SCHEMA: &str = "[Schema VL:label EL:label PK:key:java.lang.String]";
const CREATE_INDEX: &str = "[CI:name:true:label:[key, key]]";
const DISABLE_INDEX: &str = "[DI:name]";

/// `None` for any other line.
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
