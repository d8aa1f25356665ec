//! The clients' operations as statements. `L` labels the lists, `M` the merged nodes, `N` those that are
//! linked to the hub `H`, and `I` those that get an index.

use gdbfuzz_case::Statement;
use gdbfuzz_connectors::AnyDialect;
use gdbfuzz_cypher::{Dialect, Feature};
use gdbfuzz_graph::{Entity, Index, IndexKind, Parameters, Value};
use itertools::Itertools;

use super::operation::{Operation, SEARCHED_GROUPS, group_of};

pub struct Spelling<'a> {
    pub dialect: &'a AnyDialect,
    /// A text that repeats is compiled once, so that statements follow each other closely.
    pub has_parameters: bool,
}

fn index(name: &str, kind: IndexKind, label: &str, key: &str) -> Index {
    Index {
        name: Some(name.into()),
        kind,
        entity: Entity::Node,
        label: label.into(),
        keys: vec![key.into()],
    }
}

impl Spelling<'_> {
    /// `None` if the engine has no way to say it.
    pub fn statement(&self, operation: &Operation) -> Option<Statement> {
        let mut parameters = Parameters::new();
        let text = match self.dialect {
            AnyDialect::Cypher(dialect) => cypher(dialect, operation, &mut |name, value: Value| {
                if !self.has_parameters || !dialect.takes_parameter(&value) {
                    return value.to_string();
                }
                parameters.insert(name.into(), value);
                format!("${name}")
            }),
            AnyDialect::Gremlin(_) => gremlin(operation),
        }?;
        Some(Statement { writes: operation.writes(), ..annotated(text, parameters, operation)? })
    }

    /// The statements of a setup whose last one is this operation.
    pub fn setup(&self, operation: &Operation) -> Option<Vec<Statement>> {
        let schema = match self.dialect {
            AnyDialect::Cypher(dialect) => cypher_schema(dialect, operation),
            AnyDialect::Gremlin(_) => gremlin_schema(operation),
        };
        let schema =
            schema.into_iter().map(|text| annotated(text, Parameters::new(), &Operation::Prepare));
        schema.chain([self.statement(operation)]).collect()
    }
}

fn annotated(text: String, parameters: Parameters, operation: &Operation) -> Option<Statement> {
    Some(Statement {
        operation: Some(serde_json::to_string(operation).ok()?),
        ..Statement::write(text, parameters)
    })
}

fn cypher_schema(dialect: &Dialect, operation: &Operation) -> Vec<String> {
    let table = |label: &str, columns: &str| {
        format!("CREATE NODE TABLE {label}(k INT64, {columns}PRIMARY KEY(k))")
    };
    let needs_range_index = dialect.indexes.iter().any(|it| it.needs_range_index);
    match operation {
        Operation::Constraint if needs_range_index => {
            Vec::from_iter(dialect.create_index(&index("keys", IndexKind::Range, "M", "k")))
        }
        _ if !dialect.declares_tables() => Vec::new(),
        Operation::Lists(_) => vec![table("L", "v INT64[], ")],
        Operation::Nodes(_) => {
            vec![table("N", ""), table("H", ""), "CREATE REL TABLE T(FROM N TO H, w INT64)".into()]
        }
        Operation::Ballast(_) => vec![table("I", "p INT64, ")],
        _ => Vec::new(),
    }
}

/// `given` writes a value out, or names a parameter for it.
fn cypher(
    dialect: &Dialect,
    operation: &Operation,
    given: &mut dyn FnMut(&str, Value) -> String,
) -> Option<String> {
    let mut lists = |keys: &[i64]| match keys {
        [key] => format!("MATCH (x:L {{k: {}}})", given("key", (*key).into())),
        _ => format!(
            "MATCH (x:L) WHERE x.k IN {}",
            given("keys", Value::list(keys.iter().map(|it| (*it).into())))
        ),
    };
    let lists = if matches!(operation, Operation::Append { .. } | Operation::Read { .. }) {
        lists(operation.keys())
    } else {
        "MATCH (x:L)".into()
    };
    let mut number = |name: &str, number: &i64| given(name, (*number).into());
    Some(match operation {
        Operation::Prepare => return None,
        Operation::Lists(count) => {
            format!("UNWIND range(0, {}) AS n CREATE (:L {{k: n, v: [0]}})", count - 1)
        }
        Operation::Constraint if dialect.declares_tables() => {
            "CREATE NODE TABLE M(k INT64, w INT64, PRIMARY KEY(k))".into()
        }
        Operation::Constraint => {
            dialect.create_index(&index("one", IndexKind::Unique, "M", "k"))?
        }
        Operation::Nodes(count) => {
            format!(
                "CREATE (:H {{k: 0}}) WITH 1 AS one UNWIND range(0, {}) AS n CREATE (:N {{k: n}})",
                count - 1
            )
        }
        Operation::Ballast(count) => format!(
            "UNWIND range(1, {count}) AS n CREATE (:I {{k: 0 - n, p: {SEARCHED_GROUPS} + n % {SEARCHED_GROUPS}}})"
        ),
        // A binding with tables gives a parameter the smallest type that holds it.
        Operation::Append { value, .. } if dialect.declares_tables() => {
            format!("{lists} SET x.v = x.v + [CAST({}, 'INT64')]", number("value", value))
        }
        // Neo4j locks the node first only if the new value names the old one in the same SET.
        Operation::Append { value, .. } => {
            format!("{lists} SET x.v = x.v + [{}]", number("value", value))
        }
        Operation::Read { .. } | Operation::ReadAll => {
            format!("{lists} RETURN x.k AS c0, x.v AS c1")
        }
        Operation::Merge { key, value } if dialect.has(Feature::Merge) => format!(
            "MERGE (x:M {{k: {}}}) ON CREATE SET x.w = {} RETURN x.w AS c0",
            number("key", key),
            number("value", value)
        ),
        Operation::Merge { .. } => return None,
        Operation::Link { key, value } => format!(
            "MATCH (a:N {{k: {}}}), (h:H) CREATE (a)-[:T {{w: {}}}]->(h) RETURN 1 AS c0",
            number("key", key),
            number("value", value)
        ),
        Operation::Delete { key } => {
            format!("MATCH (a:N {{k: {}}}) DETACH DELETE a", number("key", key))
        }
        Operation::Insert { value } => {
            format!(
                "CREATE (:I {{k: {}, p: {}}})",
                number("value", value),
                number("part", &group_of(*value))
            )
        }
        Operation::Move { key, group } => {
            format!("MATCH (x:I {{k: {}}}) SET x.p = {}", number("key", key), number("part", group))
        }
        Operation::Search { group } => {
            format!("MATCH (x:I) WHERE x.p = {} RETURN x.k AS c0", number("part", group))
        }
        // A planner may drop an added zero, and then take the index.
        Operation::Scan { group } => {
            format!("MATCH (x:I) WHERE x.p + 1 = {} RETURN x.k AS c0", group + 1)
        }
        Operation::BuildIndex => {
            dialect.create_index(&index("parts", IndexKind::Range, "I", "p"))?
        }
        Operation::Checkpoint => dialect.store.checkpoint.clone()?,
        Operation::Mark => "CREATE (:Z)".into(),
        Operation::Marked => "MATCH (x:Z) RETURN 1 AS c0".into(),
        Operation::Merged => "MATCH (x:M) RETURN x.k AS c0, x.w AS c1".into(),
        Operation::Survivors => "MATCH (a:N) RETURN a.k AS c0".into(),
        Operation::Links { from_hub: false } => {
            "MATCH (a:N)-[x:T]->() RETURN a.k AS c0, x.w AS c1".into()
        }
        Operation::Links { from_hub: true } => {
            "MATCH (h:H)<-[x:T]-(a) RETURN a.k AS c0, x.w AS c1".into()
        }
    })
}

fn managing(changes: &str) -> String {
    format!("m = graph.openManagement(); {changes}; m.commit()")
}

fn gremlin_index(name: &str, label: &str, key: &str, unique: &str) -> String {
    let keyed = format!("m.buildIndex('{name}', Vertex.class).addKey(m.getPropertyKey('{key}'))");
    format!("{keyed}.indexOnly(m.getVertexLabel('{label}')){unique}.buildCompositeIndex()")
}

/// Clients that made the schema as they went would wait for each other, and a scan locks all that it reads.
fn gremlin_schema(operation: &Operation) -> Vec<String> {
    let labels = match operation {
        Operation::Lists(_) => &["L"][..],
        Operation::Nodes(_) => &["N", "H"],
        Operation::Ballast(_) => &["I"],
        _ => return Vec::new(),
    };
    let indexes = labels.iter().map(|label| gremlin_index(&format!("keys{label}"), label, "k", ""));
    vec![managing(&format!("{}; {}", gremlin_types(labels), indexes.format("; ")))]
}

fn gremlin_types(labels: &[&str]) -> String {
    let keys = [("k", "Long"), ("w", "Long"), ("p", "Long"), ("v", "String")];
    let keys =
        keys.map(|(key, of)| format!("m.makePropertyKey('{key}').dataType({of}.class).make()"));
    let labels = labels.iter().map(|label| format!("m.makeVertexLabel('{label}').make()"));
    keys.into_iter().chain(labels).chain(["m.makeEdgeLabel('T').make()".into()]).join("; ")
}

/// A list is a string here, with a space before each further item.
fn gremlin(operation: &Operation) -> Option<String> {
    let find = |label: &str, key: &i64| format!("g.V().has('{label}', 'k', {key}L)");
    let row = ".project('c0', 'c1')";
    Some(match operation {
        Operation::Prepare | Operation::Checkpoint | Operation::Mark | Operation::Marked => {
            return None;
        }
        Operation::Lists(count) => {
            format!(
                "for (n in 0L..{}L) {{ g.addV('L').property('k', n).property('v', '0').iterate() }}",
                count - 1
            )
        }
        Operation::Constraint => {
            let unique = gremlin_index("one", "M", "k", ".unique()");
            managing(&format!(
                "{}; m.setConsistency({unique}, ConsistencyModifier.LOCK)",
                gremlin_types(&["M"])
            ))
        }
        Operation::Nodes(count) => format!(
            "g.addV('H').property('k', 0L).iterate(); for (n in 0L..{}L) {{ g.addV('N').property('k', n).iterate() }}",
            count - 1
        ),
        Operation::Ballast(count) => format!(
            "for (n in 1L..{count}L) {{ g.addV('I').property('k', 0L - n)\
             .property('p', {SEARCHED_GROUPS}L + n % {SEARCHED_GROUPS}L).iterate() }}"
        ),
        Operation::Append { keys, value } => {
            let append = |key| {
                format!("x = {}.next(); x.property('v', x.value('v') + ' {value}')", find("L", key))
            };
            format!("{}; null", keys.iter().map(append).join("; "))
        }
        Operation::Read { keys } => {
            let keys = keys.iter().map(|key| format!("{key}L")).join(", ");
            format!("g.V().has('L', 'k', within({keys})){row}.by('k').by('v')")
        }
        Operation::ReadAll => format!("g.V().hasLabel('L'){row}.by('k').by('v')"),
        Operation::Merge { key, value } => format!(
            "{}.fold().coalesce(__.unfold(), __.addV('M').property('k', {key}L).property('w', {value}L)).values('w')",
            find("M", key)
        ),
        Operation::Link { key, value } => format!(
            "{}.addE('T').to(__.V().has('H', 'k', 0L)).property('w', {value}L).constant(1)",
            find("N", key)
        ),
        Operation::Delete { key } => format!("{}.drop().iterate()", find("N", key)),
        Operation::Insert { value } => {
            format!(
                "g.addV('I').property('k', {value}L).property('p', {}L).iterate()",
                group_of(*value)
            )
        }
        Operation::Move { key, group } => {
            format!("{}.property('p', {group}L).iterate()", find("I", key))
        }
        Operation::Search { group } => format!("g.V().has('I', 'p', {group}L).values('k')"),
        Operation::Scan { group } => {
            format!("g.V().hasLabel('I').where(__.values('p').is({group}L)).values('k')")
        }
        Operation::BuildIndex => managing(&gremlin_index("parts", "I", "p", "")),
        Operation::Merged => format!("g.V().hasLabel('M'){row}.by('k').by('w')"),
        Operation::Survivors => "g.V().hasLabel('N').values('k')".into(),
        Operation::Links { from_hub } => {
            let edges =
                if *from_hub { "hasLabel('H').inE('T')" } else { "hasLabel('N').outE('T')" };
            format!(
                "g.V().{edges}{row}.by(__.coalesce(__.outV().values('k'), __.constant(null))).by('w')"
            )
        }
    })
}
