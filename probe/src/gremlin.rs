//! Finds the steps, types and strategies that a Gremlin server has.

use anyhow::bail;
use gdbfuzz_graph::Value;
use gdbfuzz_gremlin::{Dialect, Features, Scalar, Type, features_of, parse};

use crate::errors::unlisted;
use crate::prober::{Prober, Reply, Unprobed};
use crate::wording::{refusal_rule, refuses};

const GRAPH: &str = "g.addV('A').property('k', 1).as('a').addV('B').property('k', 2).addE('T').from('a').property('k', 3).iterate()";
/// One or two for each feature that a script can show without a schema.
const SAMPLES: &str = include_str!("samples.groovy");

pub fn probe(prober: &mut Prober<Dialect>) -> anyhow::Result<()> {
    const READ: &str = "g.V().outE().values('k')";
    let reply = prober.ask(&[GRAPH, READ])?;
    if reply.table().is_none_or(|table| table.rows != [[3.into()]]) {
        bail!(Unprobed(format!("`{GRAPH}; {READ}` gives {reply}")));
    }
    probe_steps(prober)?;
    probe_types(prober)?;
    for strategy in std::mem::take(&mut prober.draft.strategies) {
        if prober.ask(&[&format!("g.withoutStrategies({strategy}).V()")])?.table().is_some() {
            prober.draft.strategies.push(strategy);
        }
    }
    let missing = prober.ask(&[GRAPH, "g.V().order().by('q')"])?;
    prober.draft.by_drops_missing = missing.table().is_some_and(|table| table.rows.is_empty());
    prober.draft.bare_elements = !has_properties(&prober.ask(&[GRAPH, "g.V()"])?);
    prober.draft.full_paths = has_properties(&prober.ask(&[GRAPH, "g.V().path()"])?);
    Ok(())
}

fn probe_steps(prober: &mut Prober<Dialect>) -> anyhow::Result<()> {
    let (mut tried, mut found) = (Features::new(), Features::new());
    for text in SAMPLES.lines() {
        let (features, reply) = (features_of(&parse(text)?), prober.ask(&[GRAPH, text])?);
        tried.extend(&features);
        if is_refusal(prober, &reply) {
            continue;
        } else if reply.table().is_none() {
            prober.note(text, &reply);
        }
        found.extend(features);
    }
    prober.draft.features.retain(|feature| !tried.contains(feature));
    prober.draft.features.extend(found);
    Ok(())
}

fn probe_types(prober: &mut Prober<Dialect>) -> anyhow::Result<()> {
    let samples = [
        (Type::Boolean, Scalar::Boolean(true)),
        (Type::Byte, Scalar::Byte(1)),
        (Type::Short, Scalar::Short(1)),
        (Type::Integer, Scalar::Integer(1)),
        (Type::Long, Scalar::Long(1)),
        (Type::Float, Scalar::Float(0.5)),
        (Type::Double, Scalar::Double(0.5)),
        (Type::Character, Scalar::Character('a')),
        (Type::String, Scalar::String("a".into())),
        (Type::Date, Scalar::Date(1000)),
        (Type::Uuid, Scalar::Uuid(1)),
    ];
    prober.draft.property_types.clear();
    for (of, scalar) in samples {
        let write = format!("g.addV('A').property('p', {scalar}).iterate()");
        let reply = prober.ask(&[&write, "g.V().values('p')"])?;
        let back = reply.table().and_then(|table| table.rows.concat().pop());
        // A type that comes back as another cannot be judged.
        if is_refusal(prober, &reply) || matches!(back, Some(Value::Opaque(_))) {
            continue;
        } else if back != Some(Value::from(&scalar)) {
            prober.note(&write, &reply);
        }
        prober.draft.property_types.insert(of);
    }
    Ok(())
}

fn is_refusal(prober: &mut Prober<Dialect>, reply: &Reply) -> bool {
    let Some(failure) = unlisted(reply) else { return reply.is_refusal() };
    let rule = refusal_rule(failure, &[]).filter(|_| refuses(failure));
    rule.map(|it| prober.draft.refusals.push(it)).is_some()
}

fn has_properties(reply: &Reply) -> bool {
    let first = reply.table().and_then(|table| table.rows.concat().pop());
    first.is_some_and(|value| value.to_string().contains("k: "))
}
