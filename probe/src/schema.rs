//! Finds the indexes that the engine has, among the spellings of the engines that gdbfuzz knows.

use std::cmp::Reverse;

use gdbfuzz_case::{Step, Transaction};
use gdbfuzz_cypher::samples::{sample_index, sample_setup};
use gdbfuzz_cypher::{Dialect, Feature, IndexTemplate, PlanPrefix};
use gdbfuzz_graph::{Entity, IndexKind};
use itertools::Itertools;

use crate::errors::learn_expected;
use crate::prober::{Prober, Reply, known_dialects, step};

const DUPLICATES: &str = "CREATE (:A {k: 7, q: 7})-[:T {k: 7, q: 7}]->(:A {k: 7, q: 7}), \
    (:A {k: 8})-[:T {k: 7, q: 7}]->(:A {k: 9})";

pub fn probe(prober: &mut Prober) -> anyhow::Result<()> {
    let mut known = known_dialects();
    known.retain(|dialect| dialect.declares_tables() == prober.draft.declares_tables());
    let own = std::mem::take(&mut prober.draft.indexes);
    let others = known.iter().flat_map(|dialect| &dialect.indexes);
    let can_reset = prober.resets_the_schema() || !prober.draft.housekeeping.schema.is_empty();
    // An index that needs another is tried after it.
    let others = others.filter(|_| can_reset).sorted_by_key(|it| it.needs_range_index);
    let candidates = own.iter().chain(others.filter(|it| it.kind != IndexKind::Vector));
    // Scores are judged as exact Euclidean ones, so the spelling that says the most goes first.
    let vectors = known
        .iter()
        .flat_map(|dialect| &dialect.indexes)
        .filter(|it| can_reset && it.create.contains("euclidean"));
    let candidates = candidates.chain(vectors.sorted_by_key(|it| Reverse(it.create.len())));
    for template in candidates.unique_by(|it| (&it.create, &it.drop)) {
        let is_like =
            |found: &IndexTemplate| (found.kind, found.entity) == (template.kind, template.entity);
        if !prober.draft.indexes.iter().any(is_like) && works(prober, template)? {
            prober.draft.indexes.push(template.clone());
        }
    }
    set_features(prober);
    keep_working_maintenance(prober)
}

/// Drops what it made, since a reset may not yet know how to.
fn works(prober: &mut Prober, template: &IndexTemplate) -> anyhow::Result<bool> {
    let mut index = sample_index(template);
    // A primary key has an index already.
    index.keys.retain(|key| !prober.draft.declares_tables() || key != "k");
    index.keys.extend(index.keys.is_empty().then(|| "q".into()));
    let mut templates = prober.draft.indexes.clone();
    templates.push(template.clone());
    let dialect = Dialect { indexes: templates, ..Dialect::standard() };
    let base =
        gdbfuzz_graph::Index { kind: IndexKind::Range, name: Some("base".into()), ..index.clone() };
    let indexes =
        template.needs_range_index.then_some(&base).into_iter().chain([&index]).collect_vec();
    let creates = indexes.iter().filter_map(|it| dialect.create_index(it)).collect_vec();
    let drops = indexes
        .iter()
        .rev()
        .filter_map(|it| dialect.drop_index(it))
        .map(|it| step(&it))
        .collect_vec();
    let made =
        sample_setup(&prober.draft).into_iter().chain(creates.iter().map(String::as_str)).map(step);
    let made = made.chain([Step::AwaitIndexes]).collect_vec();
    let reply = prober.run([&made[..], &drops].concat())?;
    if let Reply::Fault(_) = reply {
        prober.note(&creates.join("; "), &reply);
    }
    if reply.table().is_some() && template.kind == IndexKind::Unique {
        let violation = prober.run([&made[..], &[step(DUPLICATES)]].concat())?;
        learn_expected(prober, DUPLICATES, &violation);
        prober.run(drops)?;
    }
    Ok(!matches!(reply, Reply::Error(_)))
}

fn set_features(prober: &mut Prober) {
    let indexes = prober.draft.indexes.clone();
    let any = |test: fn(&IndexTemplate) -> bool| indexes.iter().any(test);
    prober.set(Feature::Index, any(|it| it.kind == IndexKind::Range));
    prober.set(Feature::CompositeIndex, any(|it| it.kind == IndexKind::Range && it.composite));
    prober.set(Feature::TextIndex, any(|it| it.kind == IndexKind::Text));
    prober.set(Feature::PointIndex, any(|it| it.kind == IndexKind::Point));
    prober.set(Feature::Constraint, any(|it| it.kind == IndexKind::Unique));
    prober.set(
        Feature::RelationshipIndex,
        any(|it| (it.kind, it.entity) == (IndexKind::Range, Entity::Relationship)),
    );
}

/// It tries no other engine's: what they would do here cannot be told from their names.
fn keep_working_maintenance(prober: &mut Prober) -> anyhow::Result<()> {
    for statement in std::mem::take(&mut prober.draft.maintenance) {
        if !prober.ask(&[&statement])?.is_refusal() {
            prober.draft.maintenance.push(statement);
        }
    }
    for prefix in std::mem::take(&mut prober.draft.runtimes) {
        if !prober.ask(&[&format!("{prefix} RETURN 1 AS c")])?.is_refusal() {
            prober.draft.runtimes.push(prefix);
        }
    }

    for prefix in std::mem::take(&mut prober.draft.plan_prefixes) {
        if !prober.ask(&[&format!("{} RETURN 1 AS c", prefix.words)])?.is_refusal() {
            prober.draft.plan_prefixes.push(prefix);
        }
    }
    if prober.draft.plan_prefixes.is_empty() {
        prober.draft.plan_prefixes = prefixes_of_a_known_engine(prober)?;
    }
    let pair = [Transaction::Begin, Transaction::Rollback].map(Transaction::statement);
    let has_transactions = prober.ask(&pair)?.table().is_some();
    prober.set(Feature::Transaction, has_transactions);
    prober.set(Feature::ServerOptions, !prober.draft.options.is_empty());
    prober.set(Feature::Maintenance, !prober.draft.maintenance.is_empty());
    Ok(())
}

/// Another engine may take the same words for something else, so the first must change a plan.
fn prefixes_of_a_known_engine(prober: &mut Prober) -> anyhow::Result<Vec<PlanPrefix>> {
    const QUERY: &str = "MATCH (a:A)-[r:T]->(b:B) WHERE a.k = 1 AND b.k > 0 RETURN r.k AS c";
    for known in known_dialects() {
        let Some(first) = known.plan_prefixes.first() else { continue };
        let forced = format!("{} {QUERY}", first.words);
        if prober.ask_on_the_sample(&forced)?.table().is_some()
            && prober.plan_on_the_sample(&forced)? != prober.plan_on_the_sample(QUERY)?
        {
            let mut taken = Vec::new();
            for prefix in &known.plan_prefixes {
                let reply = prober.ask(&[&format!("{} RETURN 1 AS c", prefix.words)])?;
                taken.extend(reply.table().map(|_| prefix.clone()));
            }
            return Ok(taken);
        }
    }
    Ok(Vec::new())
}
