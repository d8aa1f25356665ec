//! Scripts, and what the evaluator says of them on one small graph.

use std::collections::BTreeSet;

use gdbfuzz_gremlin::{Answer, Dialect, EvalError, Options, Store};
use itertools::Itertools;

/// 1 -> 2 -> 3, 1 -> 3, and a loop at 3.
const GRAPH: &str = "a=g.addV('A').property('k',1).property('p',5L).property('s','ab cd').next();\
    b=g.addV('A').property('k',2).property('p',5L).property('s','x-ray').next();\
    c=g.addV('B').property('k',3).next();\
    a.addEdge('T',b,'k',11);b.addEdge('T',c,'k',12);a.addEdge('U',c,'k',13);c.addEdge('U',c,'k',14)";

/// Rows that have no fixed order are sorted.
const ANSWERS: &[(&str, &str)] = &[
    ("g.V().has('p',neq(4)).values('k')", "1 2"),
    ("g.V().not(has('p',5)).values('k')", "3"),
    ("g.V().has('k',between(1,3).and(outside(2,2))).values('k')", "1"),
    ("g.V().has('k',within()).count()", "0"),
    ("g.V().has('k',3).both().values('k')", "1 2 3 3"),
    ("g.V().has('k',2).bothE('T').otherV().values('k')", "1 3"),
    ("g.V().where(out().count().is(gt(1))).values('k')", "1"),
    ("g.V().coalesce(out('T'),identity()).values('k')", "2 3 3"),
    ("g.V().choose(hasLabel('A'),out('U')).values('k')", "3 3"),
    ("g.V().has('k',1).union(out(),optional(in())).values('k')", "1 2 3"),
    ("g.V().has('k',1).repeat(out()).times(2).values('k')", "3 3"),
    ("g.V().has('k',1).emit().repeat(out('T')).times(2).values('k')", "1 2 3"),
    ("g.V().until(hasLabel('B')).repeat(out('T')).values('k')", "3 3 3"),
    ("g.V().has('k',1).out().out().simplePath().path().by('k')", "[1, 2, 3]"),
    ("g.V().has('k',1).coalesce(out('T').out('T')).path().by('k')", "[1, 3]"),
    ("g.V().as('a').out('U').where(neq('a')).select('a').values('k')", "1"),
    ("g.V().order().by('k',desc).range(1,3).values('k')", "2 1"),
    ("g.V().order().by('p').count()", "2"),
    ("g.V().limit(2).count()", "2"),
    ("g.V().values('p').dedup().sum()", "5"),
    ("g.V().values('q').max()", ""),
    ("g.V().groupCount().by(label)", "{A: 2, B: 1}"),
    ("g.V().has('k',1).project('c0','c1').by('s').by(out().count())", "'ab cd',2"),
    ("g.V().has('k',1).has('s',textContains('CD')).has('s',textRegex('a.*')).count()", "1"),
    ("x=g.V().out('U').id().toList();g.V(x).values('k')", "3 3"),
    ("g.V().has('k',3).drop().iterate();n=g.E().count().next();g.tx().rollback();n", "1"),
    ("g.V().hasLabel('A').property('p',6).iterate();g.V().has('p',6L).count()", "2"),
    ("g.V().properties('k','p').hasValue(gt(2)).key()", "'k' 'p' 'p'"),
    ("g.V().has('k',2).properties('s').hasValue(endingWith('y')).value()", "'x-ray'"),
    ("g.V().has('k',gt(1)).valueMap('k','p')", "{k: [2], p: [5]} {k: [3]}"),
    ("g.V().group().by(label).by(values('k').sum())", "{A: 3, B: 3}"),
    ("g.V().has('k',3).group().by(label).by('k')", "{B: [3]}"),
    ("g.V().hasLabel('A').aggregate('x').out().where(without('x')).values('k')", "3 3"),
    ("g.V().as('a').out().where(eq('a')).by('p').values('k')", "2"),
    ("g.V().as('a').in().where(lt('a')).by('k').values('k')", "1 1 2"),
    ("g.V().has('p').order().by('p').limit(1).values('p')", "5"),
    ("g.mergeV([(T.label):'A',p:5L]).values('k')", "1 2"),
    ("g.mergeV([k:3]).option(onCreate,[p:1L]).option(onMatch,[p:2L]).values('p')", "2"),
    (
        "g.mergeV([k:4]).option(onCreate,[p:1L]).option(onMatch,[p:2L]).valueMap()",
        "{k: [4], p: [1]}",
    ),
    ("g.mergeV([k:4]).label()", "'vertex'"),
    (
        "g.mergeE([(T.label):'U']).option(onMatch,[p:7L]).iterate();g.E().has('p').values('k')",
        "13 14",
    ),
    ("a=g.V().has('k',1).next();g.mergeE([(from):a,(T.label):'T']).values('k')", "11"),
    ("a=g.V().has('k',1).next();g.mergeE([(from):a,(to):a.id()]).label()", "'edge'"),
    ("g.V().has('k',3).fold().coalesce(unfold(),addV('C')).label()", "'B'"),
    ("g.V().has('k',4).fold().coalesce(unfold(),addV('C')).property('p',1L).values('p')", "1"),
];

const OPEN: &[&str] = &[
    "g.V().limit(1).out()",
    "g.V().order().by('p').limit(1).out()",
    "g.V().id()",
    "g.V().order()",
    "g.V().has('p',gt('a'))",
    "g.inject(0.0d).is(lte(-0.0d))",
    "g.inject(Double.NaN).is(neq(1.0d))",
    "g.V().has('s',textContains('ray'))",
    "g.V().has('k',1).has('s',textContains('a'))",
    "g.V().out().dedup().path()",
    "g.V().union(count(),out())",
    "g.V().map(out())",
    "g.V().values('k').mean().is(gt(1))",
    "x=g.V().next();g.V(x).out()",
    "x=g.V().has('k',1).next();g.V().not(hasId(x))",
    "x=g.V().hasLabel('C').toList();g.V(x)",
    "r=g.V().toList();g.tx().rollback();r",
    "g.V().out().drop()",
    "g.V().addV()",
    "x=g.V().has('k',1).id().next();g.V().outE().hasId(x)",
    "g.mergeV([p:5L]).option(onMatch,[k:0]).out()",
    "g.V().order().by(label).dedup().by('p').values('k').is(1)",
];

pub fn scripts() -> impl Iterator<Item = &'static str> {
    ANSWERS.iter().map(|it| it.0).chain(OPEN.iter().copied())
}

pub fn store() -> Store {
    let mut store = Store::default();
    store.run(GRAPH, &Dialect::standard(), Options::default()).unwrap();
    store
}

fn run(text: &str, choices: Option<u64>) -> Result<Answer, EvalError> {
    store().run(text, &Dialect::standard(), Options { choices, ..Options::default() })
}

pub fn rows(answer: &Answer) -> String {
    let mut rows = answer.table.rows.clone();
    if !answer.open.ordered {
        rows.sort();
    }
    rows.iter().map(|row| row.iter().join(",")).join(" ")
}

#[test]
fn a_certain_answer_is_the_same_whatever_an_engine_chooses() {
    for ((text, expected), choices) in ANSWERS.iter().cartesian_product([None, Some(1), Some(2)]) {
        let answer = run(text, choices).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert!(answer.is_certain(), "{text}: {:?}", answer.open);
        assert_eq!(rows(&answer), *expected, "{text}");
    }
}

#[test]
fn an_open_answer_is_called_open() {
    for text in OPEN {
        assert!(run(text, None).unwrap().open.undetermined.is_some(), "{text}");
    }
}

#[test]
fn a_range_without_an_order_picks_from_its_candidates_by_the_seed() {
    let answers =
        (0..20).map(|seed| run("g.V().limit(1).values('k')", Some(seed)).unwrap()).collect_vec();
    assert!(answers.iter().all(|it| it.open.uncut.as_ref().is_some_and(|rows| rows.len() == 3)));
    assert_eq!(answers.iter().map(rows).collect::<BTreeSet<_>>().iter().join(" "), "1 2 3");
}

#[test]
fn a_by_without_a_value_is_open_where_the_dialect_does_not_drop_it() {
    let dialect = Dialect { by_drops_missing: false, ..Dialect::standard() };
    let answer = store().run("g.V().order().by('p').count()", &dialect, Options::default());
    assert!(answer.unwrap().open.undetermined.is_some());
}

#[test]
fn only_committed_writes_stay() {
    let count = |text: &str| run(text, None).unwrap().store.map(|it| it.graph.elements.len());
    assert_eq!(count("g.addV().iterate();g.tx().rollback()"), None);
    assert_eq!(
        count("g.addV().iterate();g.tx().commit();g.addV().iterate();g.tx().rollback()"),
        Some(8)
    );
    assert_eq!(count("g.V().has('k',1).drop()"), Some(4));
}

#[test]
fn it_tells_an_error_of_the_script_from_a_limit_of_its_own() {
    let index = "m=graph.openManagement();m.buildIndex('i',Vertex).addKey(m.getPropertyKey('q')).buildCompositeIndex();m.commit()";
    for text in ["g.V().hasLabel('C').next()", "g.V().values('k').out()", "g.V(x)", index] {
        assert!(matches!(run(text, None), Err(EvalError::Fails(_))), "{text}");
    }
    for text in [
        "g.V(4096)",
        "g.inject(Long.MAX_VALUE,1L).sum()",
        "g.V().property('p','a')",
        "g.V().mergeV([k:1])",
        "g.mergeV([k:1]).option(onCreate,[k:2])",
        "g.V().local(aggregate('x'))",
        "g.V().aggregate('x').fold().unfold().where(within('x'))",
        "g.V().group().by(label).by('p')",
    ] {
        assert!(matches!(run(text, None), Err(EvalError::Unsupported(_))), "{text}");
    }
    assert_eq!(
        run("g.V().repeat(out()).until(hasLabel('C'))", None).unwrap_err(),
        EvalError::Budget
    );
}
