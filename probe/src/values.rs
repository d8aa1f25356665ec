//! Finds the kinds of value that a property and a parameter can hold.

use std::collections::BTreeSet;

use gdbfuzz_case::Statement;
use gdbfuzz_cypher::ast::Expr;
use gdbfuzz_cypher::samples::sample_values;
use gdbfuzz_cypher::{Feature, Kind, Type, parse_query};
use gdbfuzz_graph::{Parameters, Value};
use itertools::Itertools;

use crate::errors::is_refusal;
use crate::prober::{Prober, Reply};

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
        let create = format!("CREATE (:A {{p: {}}})", Expr::of(value.clone()));
        if kind != Kind::Map && prober.draft.takes(&parse_query(&create)?) {
            let reply = prober.ask(&[&create, "MATCH (n) RETURN n.p AS c"])?;
            if holds(prober, &create, &reply, &value) {
                properties.insert(kind);
            }
        }
    }
    for (feature, kind) in [(Feature::Temporal, Kind::Date), (Feature::Spatial, Kind::Point)] {
        prober.set(feature, prober.draft.has(feature) && properties.contains(&kind));
    }
    let has_parameters = !parameters.is_empty();
    let nan = echo(prober, &f64::NAN.into())?;
    prober.draft.refuses_nan_parameters = has_parameters && nan.table().is_none();
    prober.draft.iteration.load_by_parameters &= parameters.contains(&Kind::Map);
    (prober.draft.property_kinds, prober.draft.parameter_kinds) = (properties, parameters);
    prober.draft.float_digits = float_digits(prober)?;
    let mixed = prober.ask(&["CREATE (:A {p: 1}), (:A {p: 'a'})"])?;
    let has_mixed_types = !is_refusal(prober, &mixed);
    prober.set(Feature::Parameter, has_parameters);
    prober.set(Feature::MixedTypes, has_mixed_types);
    Ok(())
}

fn echo(prober: &mut Prober, value: &Value) -> anyhow::Result<Reply> {
    let parameters = Parameters::from([("p".into(), value.clone())]);
    prober.run(vec![Statement::read("echo", ECHO.into(), parameters).into()])
}

/// Where a value comes back as another kind, the engine or its driver lacks that kind.
fn holds(prober: &mut Prober, trial: &str, reply: &Reply, value: &Value) -> bool {
    let back = reply.table().and_then(|table| table.rows.first()?.first());
    let is_other_kind = back.is_some_and(|back| kind_of(back) != kind_of(value));
    if is_other_kind || is_refusal(prober, reply) {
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
