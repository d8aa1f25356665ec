//! Finds the features and functions that the engine takes.

use std::collections::BTreeSet;

use gdbfuzz_cypher::ast::{Expr, Part, Query, Walk};
use gdbfuzz_cypher::samples::{Prediction, predict, sample_queries, sample_setup};
use gdbfuzz_cypher::{Dialect, FUNCTIONS, Feature, Features, features_of, parse_query};
use gdbfuzz_graph::Value;

use crate::errors::is_refusal;
use crate::prober::{Prober, Reply};

const VERSION: &str = "CYPHER 25";
/// No sample shows these, and an engine that has the others can be given their data.
const OF_DATA: [Feature; 3] = [Feature::ManyRows, Feature::BoundaryValues, Feature::RealValues];

pub fn probe(prober: &mut Prober) -> anyhow::Result<()> {
    let widest = widest(&prober.draft);
    let unknown_gives_null = gives_null(&prober.ask(&["RETURN noSuchFunction(1) AS c"])?);
    let has_version = prober.ask(&[&format!("{VERSION} LET c = 1 RETURN c")])?.table().is_some();
    let [mut tried, mut features, mut prefixed] = [(); 3].map(|()| Features::new());
    let (mut functions, mut refused) = (BTreeSet::new(), Vec::new());
    for text in sample_queries() {
        let query = parse_query(&text)?;
        tried.extend(features_of(&query));
        let statements = [sample_setup(&widest), vec![&text]].concat();
        let predicted = predict(&statements, &widest);
        // With tables come static types, which some samples break.
        if !widest.takes(&query) || (widest.declares_tables() && predicted.is_none()) {
            continue;
        }
        let mut reply = prober.ask_on_the_sample(&widest.spell(&text))?;
        let mut found = &mut features;
        if has_version && is_refusal(prober, &reply) {
            (reply, found) =
                (prober.ask_on_the_sample(&format!("{VERSION} {text}"))?, &mut prefixed);
        }
        let called = functions_of(&query);
        let is_unknown = unknown_gives_null
            && gives_null(&reply)
            && predicted != Some(Prediction::Rows(vec!["null".into()]));
        if is_refusal(prober, &reply)
            || (!called.is_empty() && is_unknown)
            || is_another_function(&text, &reply, &prober.draft)
        {
            refused.push((query, text, reply));
            continue;
        }
        if reply.table().is_none() {
            prober.note(&text, &reply);
        }
        found.extend(features_of(&query));
        functions.extend(called);
    }
    let draft = &mut prober.draft;
    draft.prefixed.features = &prefixed - &features;
    draft.prefixed.words = if prefixed.is_empty() { String::new() } else { VERSION.into() };
    draft.features.retain(|feature| !tried.contains(feature) || OF_DATA.contains(feature));
    draft.features.extend(features.into_iter().chain(prefixed));
    draft.functions = functions;
    let names = Vec::from_iter(draft.functions.iter().chain(draft.catalogue.names()));
    draft.aliases.retain(|group| group.iter().all(|name| names.contains(&name)));
    // The engine has each part of these in some other statement.
    for (query, text, reply) in refused {
        if prober.draft.takes(&query) {
            prober.note(&text, &reply);
        }
    }
    Ok(())
}

/// All that the evaluator can do, with the draft's tables.
fn widest(draft: &Dialect) -> Dialect {
    let mut widest = Dialect::standard();
    widest.functions.extend(FUNCTIONS.iter().map(|function| function.name.into()));
    if draft.declares_tables() {
        widest.column_types = draft.column_types.clone();
        widest.restrictions = draft.restrictions.clone();
        widest.reserved_words = draft.reserved_words.clone();
    }
    widest
}

/// A name that the language does not have must give the evaluator's value. An engine with tables
/// has other uses for some of the language's names too, which then give another list or none.
pub fn is_another_function(text: &str, reply: &Reply, draft: &Dialect) -> bool {
    let (widest, called) = (widest(draft), parse_query(text).map(|it| functions_of(&it)));
    let (Some(table), Ok([name])) = (reply.table(), called.as_deref()) else { return false };
    let actual = Prediction::of(&table.rows);
    let predicted = predict(&[sample_setup(&widest), vec![text]].concat(), &widest);
    let is_list =
        |it: &Prediction| matches!(it, Prediction::Rows(rows) if rows.concat().starts_with('['));
    let is_suspect = !Dialect::standard().functions.contains(name)
        || (widest.declares_tables() && predicted.iter().chain([&actual]).any(is_list));
    is_suspect && ![Some(actual), Some(Prediction::Open)].contains(&predicted)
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
