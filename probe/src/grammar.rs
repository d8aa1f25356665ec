//! Finds the features and functions that the engine takes.

use std::collections::BTreeSet;

use gdbfuzz_cypher::ast::{Expr, Part, Query, Walk};
use gdbfuzz_cypher::samples::{Prediction, SAMPLE_GRAPH, predict, sample_queries};
use gdbfuzz_cypher::{Dialect, Features, features_of, parse_query};
use gdbfuzz_graph::Value;

use crate::errors::is_refusal;
use crate::prober::{Prober, Reply};

pub fn probe(prober: &mut Prober) -> anyhow::Result<()> {
    let standard = Dialect::standard();
    let unknown_gives_null = gives_null(&prober.ask(&["RETURN noSuchFunction(1) AS c"])?);
    let (mut tried, mut features) = (Features::new(), Features::new());
    let mut functions = BTreeSet::new();
    let mut refused = Vec::new();
    for text in sample_queries() {
        let query = parse_query(&text)?;
        if !standard.takes(&query) {
            continue;
        }
        let reply = prober.ask(&[SAMPLE_GRAPH, &prober.draft.spell(&text)])?;
        let called = functions_of(&query);
        let is_unknown = unknown_gives_null && !called.is_empty() && gives_null(&reply) && {
            predict(&[SAMPLE_GRAPH, &text], &standard)
                != Some(Prediction::Rows(vec!["null".into()]))
        };
        tried.extend(features_of(&query));
        if is_unknown || is_refusal(prober, &reply) {
            refused.push((query, text, reply));
            continue;
        }
        if reply.table().is_none() {
            prober.note(&text, &reply);
        }
        features.extend(features_of(&query));
        functions.extend(called);
    }
    prober.draft.features.retain(|feature| !tried.contains(feature));
    prober.draft.features.extend(features);
    prober.draft.functions = functions;
    // The engine has each part of these in some other statement.
    for (query, text, reply) in refused {
        if prober.draft.takes(&query) {
            prober.note(&text, &reply);
        }
    }
    Ok(())
}

fn gives_null(reply: &Reply) -> bool {
    reply.table().is_some_and(|table| table.rows == [[Value::Null]])
}

fn functions_of(query: &Query) -> Vec<String> {
    let mut names = Vec::new();
    query.walk(|part| {
        if let Part::Expr(Expr::Call { name, .. }) = part {
            names.push(name.clone());
        }
    });
    names
}
