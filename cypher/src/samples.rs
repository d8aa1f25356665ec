//! Small statements and values, one or two for each part of the language. They show what an engine
//! takes: `gdbfuzz probe` drafts a dialect from them, and tests hold each dialect to them.

use gdbfuzz_graph::{Entity, Index, Parameters, Row, Value};
use itertools::Itertools;

use crate::ast::Expr;
use crate::parse::parse_expr;
use crate::{
    AGGREGATES, Dialect, EvalError, FUNCTIONS, Function, Hole, IndexTemplate, Kind, Signature,
};
use crate::{Options, Store, Type};

pub const SAMPLE_GRAPH: &str = "CREATE (:A {k: 1})-[:T {k: 3}]->(:B {k: 2})";

/// The statements that make [`SAMPLE_GRAPH`] in an empty database, with tables for all the samples.
pub fn sample_setup(dialect: &Dialect) -> Vec<&'static str> {
    let tables = [
        "CREATE NODE TABLE A(k INT64, q INT64, PRIMARY KEY(k))",
        "CREATE NODE TABLE B(k INT64, PRIMARY KEY(k))",
        "CREATE NODE TABLE C(k INT64, p INT64, q INT64, PRIMARY KEY(k))",
        "CREATE REL TABLE T(FROM A TO B, FROM A TO A, k INT64, q INT64)",
        "CREATE REL TABLE U(FROM C TO C, r INT64)",
    ];
    tables.into_iter().filter(|_| dialect.declares_tables()).chain([SAMPLE_GRAPH]).collect()
}

/// A query on [`SAMPLE_GRAPH`] that returns a call of the catalogue, with its holes filled.
pub fn sample_signature_call(call: &str) -> String {
    let filling = |hole: Hole| match hole.name {
        "BOOLEAN" => "true",
        "FLOAT" => "0.5",
        "STRING" => "'1'",
        "INTEGERS" => "[2, 1, 2]",
        "FLOATS" => "[0.5, 1.5, 2.0]",
        "STRINGS" => "['b', '1', 'b']",
        "DATE" => "date('2020-02-29')",
        "DATETIME" => "datetime('2020-02-29T01:02:03Z')",
        "DURATION" => "duration('P1D')",
        "POINT" => "point({longitude: 1.0, latitude: 2.0})",
        "NODE" => "a",
        "RELATIONSHIP" => "r",
        "PATH" => "p",
        _ => "1",
    };
    let signature = Signature::parse(&format!("{call} -> INTEGER")).ok();
    let filled = signature.and_then(|it| it.call(|hole| parse_expr(filling(hole)).ok()));
    format!("MATCH p = (a:A)-[r:T]->(b:B) RETURN {} AS c", filled.unwrap_or(Expr::NULL))
}

/// Of every kind that can be a parameter, with those of one kind together.
pub fn sample_values() -> Vec<Value> {
    let samples = r#"[
        true, 0, -9223372036854775808, 9223372036854775807, 1.0, -0.0, 1e300, 1.5e-7, inf, -inf,
        '', 'é😀', 'a\\"\'`$p\n} x=1', [1, 2], ['', 'a'], {a: 1, 'b c': [null, {d: 'e'}]},
        date('1969-12-31'), localtime('23:59:58'), time('01:02:03-05:30'),
        localdatetime('2020-02-29T01:02:03'), datetime('2020-02-29T01:02:03.000000004+01:00'),
        datetime('2020-07-01T01:02:03+02:00[Europe/Berlin]'), duration('P1Y2M3DT4H5M6S'),
        point({srid: 4326, x: 1.5, y: -2.25})
    ]"#;
    let Ok(Value::List(samples)) = samples.replace('\n', " ").parse() else { panic!("not a list") };
    samples.to_vec()
}

/// Queries on [`SAMPLE_GRAPH`] that use every function, and every feature that a query can show.
pub fn sample_queries() -> Vec<String> {
    let aggregates = AGGREGATES.iter().map(|name| {
        let fraction = if name.starts_with("percentile") { ", 0.5" } else { "" };
        format!("MATCH (n) RETURN {name}(n.k{fraction}) AS c")
    });
    let grammar = include_str!("samples.cypher").lines().map(String::from);
    FUNCTIONS.iter().map(sample_call).chain(aggregates).chain(grammar).collect()
}

/// A call with arguments of the right types, over a bound node `a`, relationship `r` and path `p`.
pub fn sample_call(function: &Function) -> String {
    let spelt = |kind| sample_values().into_iter().find(|it| Type::of_value(it) == Type::of(kind));
    let argument = |of: &Type| match (of.depth, of.kind, spelt(function.result.kind)) {
        (1.., ..) => "[1]".into(),
        (_, Kind::Any | Kind::Number | Kind::Integer, _) => "1".into(),
        (_, Kind::Node, _) => "a".into(),
        (_, Kind::Relationship, _) => "r".into(),
        (_, Kind::Path, _) => "p".into(),
        (_, Kind::Map, Some(Value::Point(_))) => "{longitude: 1.0, latitude: 2.0}".into(),
        (_, Kind::Map, Some(Value::Duration(_))) => "{days: 1}".into(),
        (_, Kind::Map, Some(Value::Time(_) | Value::LocalTime(_))) => "{hour: 1}".into(),
        (_, Kind::Map, _) => "{year: 2020, month: 1, day: 2}".into(),
        (_, Kind::String, _) if function.name.ends_with(".truncate") => "'day'".into(),
        (_, Kind::String, Some(made)) if made.to_string().starts_with(function.name) => {
            made.to_string()[function.name.len()..].into()
        }
        (_, Kind::String, _) => "'1'".into(),
        (_, kind, _) => Expr::of(spelt(kind).unwrap_or(Value::Null)).to_string(),
    };
    let arguments = function.parameters.iter().map(argument).join(", ");
    let path = if function.parameters.contains(&Type::of(Kind::Path)) { "p = " } else { "" };
    format!("MATCH {path}(a)-[r]->(b) RETURN {}({arguments}) AS c", function.name)
}

/// On the labels of [`SAMPLE_GRAPH`], with as many keys as the template shows off.
pub fn sample_index(template: &IndexTemplate) -> Index {
    let keys = &["k", "q"][..1 + usize::from(template.composite)];
    Index {
        name: Some("own".into()),
        kind: template.kind,
        entity: template.entity,
        label: if template.entity == Entity::Node { "A" } else { "T" }.into(),
        keys: keys.iter().map(|key| key.to_string()).collect(),
    }
}

/// The outcome of a statement, in a form that compares alike across engines.
#[derive(Clone, Debug, PartialEq)]
pub enum Prediction {
    Rows(Vec<String>),
    Error,
    /// Several answers are right.
    Open,
}

impl Prediction {
    /// No engine sends fewer than 15 digits of a float.
    pub fn of(rows: &[Row]) -> Prediction {
        let text = |value: &Value| match value {
            Value::Float(float) => format!("{float:.14e}"),
            other => other.to_string(),
        };
        Prediction::Rows(rows.iter().map(|row| row.iter().map(text).join(", ")).sorted().collect())
    }
}

/// What the evaluator makes of the last of these statements, if it can run it.
pub fn predict(statements: &[impl AsRef<str>], dialect: &Dialect) -> Option<Prediction> {
    let mut store = Store::default();
    let mut last = None;
    for text in statements {
        last = Some(store.run(text.as_ref(), &Parameters::new(), dialect, Options::default()));
    }
    match last? {
        Ok(answer) if answer.open.undetermined.is_some() => Some(Prediction::Open),
        Ok(answer) => Some(Prediction::of(&answer.table.rows)),
        Err(EvalError::Runtime { .. }) => Some(Prediction::Error),
        Err(_) => None,
    }
}
