//! What the evaluator says of cardinalities, constraints and the types of keys.

use gdbfuzz_gremlin::{
    Answer, Dialect, EvalError, Options, ROUNDING, Store, evaluate_rounded, parse,
};

use super::semantics::rows;

const SCHEMA: &str = "m=graph.openManagement();a=m.makeVertexLabel('A').make();\
    m.makePropertyKey('l').dataType(Integer).cardinality(LIST).make();\
    m.makePropertyKey('s').dataType(Integer).cardinality(SET).make();\
    f=m.makePropertyKey('f').dataType(Float).make();u=m.makePropertyKey('u').dataType(Integer).make();\
    m.buildIndex('i',Vertex).addKey(u).indexOnly(a).unique().buildCompositeIndex();\
    s=m.makeEdgeLabel('S').multiplicity(SIMPLE).make();m.buildEdgeIndex(s,'i',BOTH,desc,f);\
    m.makeEdgeLabel('M').multiplicity(MANY2ONE).make();m.commit()";
const GRAPH: &str = "a=g.addV('A').property('u',1).property('l',1).property('l',1).property('l',5)\
    .property('s',1).property('s',1).property('f',0.1f).next();\
    b=g.addV('B').property('u',1).property('f',0.5f).next();a.addEdge('S',b);a.addEdge('M',b)";
const ENDS: &str = "a=g.V().hasLabel('A').next();b=g.V().hasLabel('B').next();";

fn store() -> Store {
    let mut store = Store::default();
    for text in [SCHEMA, GRAPH] {
        store.run(text, &Dialect::standard(), Options::default()).unwrap();
    }
    store
}

fn run(text: &str) -> Result<Answer, EvalError> {
    store().run(text, &Dialect::standard(), Options::default())
}

fn assert_answers(examples: &[(&str, &str)]) {
    for (text, expected) in examples {
        let answer = run(text).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert!(answer.is_certain(), "{text}: {:?}", answer.open);
        assert_eq!(rows(&answer), *expected, "{text}");
    }
}

#[test]
fn a_list_keeps_every_value_and_a_set_each_once() {
    assert_answers(&[
        ("g.V().values('l')", "1 1 5"),
        ("g.V().values('s')", "1"),
        ("g.V().has('l',1).has('l',neq(1)).count()", "1"),
        ("g.V().has('l',without(1,5)).count()", "0"),
        ("g.V().hasLabel('A').property(single,'l',2).values('l')", "2"),
        ("g.V().hasLabel('A').property(set,'s',2).values('s')", "1 2"),
        ("g.V().properties('l').hasValue(1).drop().iterate();g.V().values('l')", "5"),
    ]);
    assert!(run("g.V().valueMap('l')").unwrap().open.tolerance.list_order);
}

#[test]
fn what_engines_do_differently_with_several_values_is_not_answered() {
    for text in [
        "g.V().has('l',between(2,4))",
        "g.V().has('l',not(lt(2).or(gt(4))))",
        "g.V().order().by('s')",
        "g.V().limit(1).values('l')",
    ] {
        assert!(run(text).unwrap().open.undetermined.is_some(), "{text}");
    }
    for text in
        ["g.V().property(set,'l',1)", "g.V().property(list,'f',1f)", "g.E().property('l',1)"]
    {
        assert!(matches!(run(text), Err(EvalError::Unsupported(_))), "{text}");
    }
}

#[test]
fn a_constraint_refuses_only_what_it_covers() {
    for (write, is_refused) in [
        ("g.addV('A').property('u',1)", true),
        ("g.mergeV([(T.label):'A',f:2f]).option(onCreate,[u:1])", true),
        ("g.addV('B').property('u',1)", false),
        ("g.V(a).property('u',1)", false),
        ("a.addEdge('S',b)", true),
        ("b.addEdge('S',a)", false),
        ("a.addEdge('M',a)", true),
        ("b.addEdge('M',b)", false),
    ] {
        let outcome = run(&format!("{ENDS}{write}"));
        assert_eq!(outcome.is_ok(), !is_refused, "{write}");
        assert_eq!(matches!(outcome, Err(EvalError::Fails(_))), is_refused, "{write}");
    }
}

#[test]
fn a_vertex_centric_index_needs_several_edges_and_a_name_that_its_label_lacks() {
    let index = |label: &str, rest: &str| {
        let call =
            format!("m.buildEdgeIndex(m.getEdgeLabel('{label}'),{rest},m.getPropertyKey('f'))");
        run(&format!("m=graph.openManagement();{call};m.commit()")).is_ok()
    };
    assert!(index("M", "'i',IN") && index("S", "'j',OUT"));
    assert!(!index("M", "'i',OUT") && !index("S", "'i',OUT"));
}

#[test]
fn a_decimal_is_open_only_where_rounding_it_to_a_float_matters() {
    assert_answers(&[
        ("g.V().has('f',gt(0.3)).label()", "'B'"),
        ("g.V().has('f',0.5d).label()", "'B'"),
    ]);
    let rounded = |text: &str| {
        evaluate_rounded(&parse(text).unwrap(), &store(), &Dialect::standard(), Options::default())
    };
    let text = "g.V().has('f',0.1).label()";
    assert_eq!(run(text).unwrap().open.undetermined, Some(ROUNDING));
    assert_eq!(rows(&rounded(text).unwrap()), "'A'");
    assert!(rounded("g.V().has('f',lt(0.6)).has('f',gte(0.1)).id()").is_none());
    // Only an engine that rounds has nothing but ones to put in order.
    let ones = "g.V().union(constant(1),has('f',neq(0.1)).values('l'))";
    assert!(!rounded(ones).unwrap().open.ordered);
}
