//! Finds the kinds of value that a property and a parameter can hold.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use gdbfuzz_case::{FailureKind, Statement, Step};
use gdbfuzz_cypher::ast::Expr;
use gdbfuzz_cypher::samples::sample_values;
use gdbfuzz_cypher::{Feature, Kind, Type, parse_query};
use gdbfuzz_graph::{Parameters, Value};
use itertools::Itertools;

use crate::errors::is_refusal;
use crate::prober::{Prober, Reply, step};

const ECHO: &str = "RETURN coalesce($p, null) AS c";
/// No shorter text reads back as the same float.
const LONG_FLOAT: f64 = 0.300_000_000_000_000_04;

pub fn probe(prober: &mut Prober) -> anyhow::Result<()> {
    let (mut properties, mut parameters) = (BTreeSet::new(), BTreeSet::new());
    for value in sample_values().into_iter().dedup_by(|a, b| kind_of(a) == kind_of(b)) {
        let kind = kind_of(&value);
        if matches!(value, Value::List(_)) {
            continue;
        }
        let reply = echo(prober, &value)?;
        if holds(prober, &format!("{ECHO} with {value}"), &reply, &value) {
            parameters.insert(kind);
        }
        let create = format!("CREATE (:A {{k: 1, p: {}}})", Expr::of(value.clone()));
        let column = prober.draft.type_name(Type::of(kind));
        let has_room = column.is_some() || !prober.draft.declares_tables();
        if kind != Kind::Map && has_room && prober.draft.takes(&parse_query(&create)?) {
            let table =
                column.map(|it| format!("CREATE NODE TABLE A(k INT64, p {it}, PRIMARY KEY(k))"));
            let statements =
                table.as_deref().into_iter().chain([&*create, "MATCH (n) RETURN n.p AS c"]);
            let reply = prober.ask(&Vec::from_iter(statements))?;
            if holds(prober, &create, &reply, &value) {
                properties.insert(kind);
            }
        }
    }
    // A column is of no use for a parameter that it cannot hold.
    parameters.retain(|kind| !prober.draft.declares_tables() || properties.contains(kind));
    for (feature, kind) in [(Feature::Temporal, Kind::Date), (Feature::Spatial, Kind::Point)] {
        prober.set(feature, prober.draft.has(feature) && properties.contains(&kind));
    }
    let features = prober.draft.features.clone();
    let is_of_a_kind = |it: Feature| matches!(it, Feature::Temporal | Feature::Spatial);
    prober.draft.functions.retain(|name| {
        let feature = Feature::of_function(name);
        !is_of_a_kind(feature) || features.contains(&feature)
    });
    let has_parameters = !parameters.is_empty();
    properties.insert(Kind::Integer);
    let nan = echo(prober, &f64::NAN.into())?;
    prober.draft.refuses_nan_parameters = has_parameters && nan.table().is_none();
    let may_load = parameters.contains(&Kind::Map) && prober.draft.has(Feature::Unwind);
    prober.draft.iteration.load_by_parameters =
        may_load && (prober.draft.iteration.load_by_parameters || plans_slowly(prober)?);
    (prober.draft.property_kinds, prober.draft.parameter_kinds) = (properties, parameters);
    prober.draft.float_digits = float_digits(prober)?;
    let mixed = prober.ask(&["CREATE (:A {p: 1}), (:A {p: 'a'})"])?;
    let has_mixed_types = !prober.draft.declares_tables() && !is_refusal(prober, &mixed);
    prober.set(Feature::Parameter, has_parameters);
    prober.set(Feature::MixedTypes, has_mixed_types);
    // A binding may give a path as a list of ids.
    let path = prober.ask_on_the_sample("MATCH p = (:A)-[:T]->(:B) RETURN p AS c")?;
    if path.table().is_some_and(|it| !matches!(it.rows.concat()[..], [] | [Value::Path(_)])) {
        prober.set(Feature::NamedPath, false);
        prober.set(Feature::SingleNodePath, false);
    }
    Ok(())
}

/// Such an engine is given the same statements again and again, to load its graphs too.
fn plans_slowly(prober: &mut Prober) -> anyhow::Result<bool> {
    const SLOW: Duration = Duration::from_millis(10);
    let query =
        |at| step(&format!("MATCH (a:A)-[r]->(b) WHERE a.p{at} < b.k RETURN count(r) AS c"));
    let mut time = |steps: Vec<Step>| {
        let start = Instant::now();
        prober.run(steps).map(|_| start.elapsed() / 20)
    };
    let (new, same) = (time((0..20).map(query).collect())?, time(vec![query(0); 20])?);
    Ok(new > SLOW && new > same * 2)
}

fn echo(prober: &mut Prober, value: &Value) -> anyhow::Result<Reply> {
    let parameters = Parameters::from([("p".into(), value.clone())]);
    prober.run(vec![Statement::read("echo", ECHO.into(), parameters).into()])
}

/// Where a value comes back as another kind, the engine or its driver lacks that kind.
fn holds(prober: &mut Prober, trial: &str, reply: &Reply, value: &Value) -> bool {
    let back = reply.table().and_then(|table| table.rows.first()?.first());
    let is_other_kind = back.is_some_and(|back| kind_of(back) != kind_of(value));
    let is_unsendable = matches!(reply, Reply::Error(it) if it.kind == FailureKind::Limit);
    if is_other_kind || is_unsendable || is_refusal(prober, reply) {
        return false;
    }
    if back != Some(value) {
        prober.note(trial, reply);
    }
    true
}

fn kind_of(value: &Value) -> Kind {
    Type::of_value(value).kind
}

/// Fewer than 14 digits are a fault, and no matter of the protocol.
fn float_digits(prober: &mut Prober) -> anyhow::Result<Option<u8>> {
    let reply = prober.ask(&[&format!("RETURN {LONG_FLOAT:?} AS a, 1.2345678901234567 AS b")])?;
    let rounded = |digits: &u8| {
        let round =
            |float: f64| format!("{float:.*e}", usize::from(digits - 1)).parse::<f64>().ok();
        [[round(LONG_FLOAT), round(1.234_567_890_123_456_7)].map(Value::from)]
    };
    Ok((14..=16).find(|digits| reply.table().is_some_and(|table| table.rows == rounded(digits))))
}
