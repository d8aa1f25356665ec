//! Finds whether the engine declares tables as Kuzu does, and which types and rules come with them.

use gdbfuzz_case::{Ability, Control};
use gdbfuzz_cypher::samples::{SAMPLE_GRAPH, sample_call, sample_setup};
use gdbfuzz_cypher::{Dialect, FUNCTIONS, Feature, Restriction};
use gdbfuzz_graph::{Parameters, Value};
use itertools::Itertools;

use crate::errors::is_refusal;
use crate::grammar::is_another_function;
use crate::prober::{Prober, known_dialects, step};

/// An engine that refuses the statement has the restriction.
const RESTRICTIONS: [(Restriction, &str); 10] = [
    (Restriction::CountNeedsMatch, "MATCH (n:A) RETURN COUNT { (n)-[:T]->() } AS c"),
    (Restriction::SubscriptsNeedParentheses, "RETURN 1 IN [1, 2][1..2] AS c"),
    (
        Restriction::BarePatternTestsAreArithmetic,
        "MATCH (a:A), (b:B) WHERE (b)<-[]-(a) RETURN 1 AS c",
    ),
    (Restriction::PathsNeedAliases, "MATCH p = (:A)-[:T]->(:B) WITH p RETURN length(p) AS c"),
    (Restriction::OrderInWithNeedsCut, "MATCH (n:A) WITH n.k AS c ORDER BY c RETURN c"),
    (Restriction::WithFilterSeesOnlyItems, "MATCH (n:A) WITH n.k AS c WHERE n.k > 0 RETURN c"),
    (Restriction::OnlyScalarsAreSorted, "MATCH (n:A) RETURN n AS c ORDER BY c"),
    (
        Restriction::RelationshipsBindOnce,
        "MATCH ()-[r:T]->() WITH r MATCH ()-[r]->() RETURN 1 AS c",
    ),
    (Restriction::NoUndirectedDelete, "MATCH (:A)-[r:T]-(:B) DELETE r"),
    (Restriction::DetachNeedsNodes, "MATCH (:A)-[r:T]->(:B) DETACH DELETE r"),
];

/// An engine that answers the statement has the feature.
const FEATURES: [(Feature, &str); 4] = [
    (
        Feature::RecursivePattern,
        "MATCH (:A)-[* TRAIL 1..2 (r, n | WHERE r.k > 0)]->(b) RETURN b.k AS c",
    ),
    (Feature::CopySubquery, "COPY B(k) FROM (UNWIND [7] AS x RETURN x)"),
    (Feature::ColumnDefault, "CREATE NODE TABLE D(k INT64, p INT64 DEFAULT 1, PRIMARY KEY(k))"),
    (Feature::AlterTable, "ALTER TABLE A ADD p INT64"),
];

/// Gives the draft the types of a known engine with tables, if nothing can be stored without them.
pub fn detect(prober: &mut Prober) -> anyhow::Result<()> {
    let known = known_dialects().into_iter().find(|it| it.declares_tables());
    if let Some(known) = known.filter(|_| !prober.draft.declares_tables())
        && prober.ask(&[SAMPLE_GRAPH])?.table().is_none()
        && prober.ask(&sample_setup(&known))?.table().is_some()
    {
        let Dialect { column_types, other_column_types, .. } = Dialect::clone(&known);
        prober.draft = Dialect { column_types, other_column_types, ..prober.draft.clone() };
    }
    Ok(())
}

/// Keeps the types that a column can have, and finds the rules that come with tables.
pub fn probe_types(prober: &mut Prober) -> anyhow::Result<()> {
    if !prober.draft.declares_tables() {
        return Ok(());
    }
    let table = |name: &str| format!("CREATE NODE TABLE D(k INT64, p {name}, PRIMARY KEY(k))");
    let mut kept = Vec::new();
    for column in prober.draft.column_types.clone() {
        kept.extend(prober.ask(&[&table(&column.name)])?.table().map(|_| column));
    }
    prober.draft.column_types = kept;
    for other in std::mem::take(&mut prober.draft.other_column_types) {
        let casts = other.values.iter().map(|it| format!("cast('{it}', '{}')", other.name));
        let query = format!("RETURN [{}] AS c", casts.format(", "));
        if prober.ask(&[&table(&other.name), &query])?.table().is_some() {
            prober.draft.other_column_types.push(other);
        }
    }
    prober.draft.restrictions.clear();
    for (restriction, text) in RESTRICTIONS {
        let reply = prober.ask_on_the_sample(text)?;
        if is_refusal(prober, &reply) {
            prober.draft.restrictions.insert(restriction);
        }
    }
    probe_integers(prober)?;
    for word in known_dialects().iter().flat_map(|it| it.reserved_words.clone()).unique() {
        let reply = prober.ask(&[&format!("RETURN 1 AS {word}")])?;
        if is_refusal(prober, &reply) {
            prober.draft.reserved_words.insert(word);
        }
    }
    Ok(())
}

fn probe_integers(prober: &mut Prober) -> anyhow::Result<()> {
    let hundred = Parameters::from([("p".into(), Value::Integer(100))]);
    let square = gdbfuzz_case::Statement::read("c", "RETURN $p * $p AS c".into(), hundred);
    let is_narrow = prober.run(vec![square.into()])?.table().is_none();
    let sum = prober.ask(&["UNWIND [9223372036854775807, 1] AS x RETURN sum(x) > 0 AS c"])?;
    let is_wide = sum.table().is_some_and(|table| table.rows == [[true.into()]]);
    let restrictions = &mut prober.draft.restrictions;
    restrictions.extend(is_narrow.then_some(Restriction::NarrowIntegerParameters));
    restrictions.extend(is_wide.then_some(Restriction::WideSums));
    Ok(())
}

/// Finds the statements and overloads that only an engine with tables has or lacks.
pub fn probe_statements(prober: &mut Prober) -> anyhow::Result<()> {
    if !prober.draft.declares_tables() {
        return Ok(());
    }
    prober.draft.missing_overloads.clear();
    for function in
        FUNCTIONS.iter().filter(|it| prober.draft.functions.contains(it.name)).collect_vec()
    {
        let call = sample_call(function);
        let reply = prober.ask_on_the_sample(&call)?;
        if is_refusal(prober, &reply) || is_another_function(&call, &reply, &prober.draft) {
            prober.draft.missing_overloads.insert(function.signature());
        }
    }
    for (feature, text) in FEATURES {
        let is_answered = prober.ask_on_the_sample(text)?.table().is_some();
        prober.set(feature, is_answered);
    }
    let file = Control::File { name: "b.csv".into(), text: "7\n".into() };
    let setup = sample_setup(&prober.draft).into_iter().map(step);
    let copy = setup.chain([file.into(), step("COPY B FROM 'b.csv'")]).collect();
    let copies = prober.can(Ability::Files) && prober.run(copy)?.table().is_some();
    prober.set(Feature::Copy, copies);
    prober.set(Feature::Reopen, prober.can(Ability::Reopening));
    prober.set(Feature::ColumnTypes, !prober.draft.other_column_types.is_empty());
    if prober.draft.maintenance.is_empty() {
        prober.draft.maintenance.push("CHECKPOINT".into());
    }
    Ok(())
}
