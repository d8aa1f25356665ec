//! What the parser takes, and how the printer spells it.

use gdbfuzz_gremlin::ast::{Script, Step};
use gdbfuzz_gremlin::{Dialect, Options, ParseError, Scalar, Store, parse, shrink};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const SPELLINGS: &[(&str, &str)] = &[
    ("g.V().has(\"A\", 'p', P.eq(5))", "g.V().hasLabel('A').has('p',5)"),
    (
        "\u{feff}g.V() // all\r\n  .out('T').\r\n  range(0, 2) /* two */;\r\n\r\n",
        "g.V().out('T').limit(2)",
    ),
    (
        "def x = g.V().id().next()\ng.V().has(T.id, x).not(out()).toList()",
        "x=g.V().id().next();g.V().hasId(x).not(__.out()).toList()",
    ),
    (
        "n = 3000000000; g.V().has('p', not(gt(n).or(within([1 as short, (byte) -2]))))",
        "g.V().has('p',P.not(gt(3000000000L).or(within((short) 1,(byte) -2))))",
    ),
    (
        "g.inject(9223372036854775807L, Integer.MIN_VALUE, 1e3f, 0.5, (char) 97, new java.util.Date(-1))",
        "g.inject(Long.MAX_VALUE,Integer.MIN_VALUE,1000.0f,0.5,(char) 'a',new Date(-1L))",
    ),
    (
        "g.inject(new UUID(-2L, 255))",
        "g.inject(UUID.fromString('ffffffff-ffff-fffe-0000-0000000000ff'))",
    ),
    (
        "g.V().emit().repeat(both()).times(2).order().by('p', desc).by(label)",
        "g.V().emit().repeat(__.both()).times(2).order().by('p',Order.desc).by(T.label)",
    ),
    (
        "a = graph.addVertex(T.label, 'A', 'p', 1); a.addEdge('T', a, 'q', true); graph.tx().commit()",
        "a=g.addV('A').property('p',1).next();g.addE('T').from(a).to(a).property('q',true).next();g.tx().commit()",
    ),
    (
        "mgmt = graph.openManagement()\np = mgmt.makePropertyKey('p').dataType(String).cardinality(Cardinality.SINGLE).make()\n\
         mgmt.buildIndex('i', Edge).addKey(p, Mapping.STRING.asParameter()).buildMixedIndex('search')\nmgmt.commit()",
        "m=graph.openManagement();m.makePropertyKey('p').dataType(String.class).make();m.buildIndex('i',Edge.class)\
         .addKey(m.getPropertyKey('p'),Mapping.STRING.asParameter()).buildMixedIndex('search');m.commit()",
    ),
    (
        "m = graph.openManagement(); p = m.makePropertyKey('p').cardinality(Cardinality.SET).dataType(Long).make()\n\
         t = m.makeEdgeLabel('T').multiplicity(ONE2MANY).make(); i = m.buildEdgeIndex(t, 'i', Direction.OUT, p)\n\
         m.updateIndex(i, SchemaAction.REINDEX); m.commit()\n\
         ManagementSystem.awaitRelationIndexStatus(graph, 'i', 'T').call()",
        "m=graph.openManagement();m.makePropertyKey('p').dataType(Long.class).cardinality(org.janusgraph.core.Cardinality.SET).make();\
         m.makeEdgeLabel('T').multiplicity(Multiplicity.ONE2MANY).make();\
         m.buildEdgeIndex(m.getEdgeLabel('T'),'i',Direction.OUT,Order.asc,m.getPropertyKey('p'));\
         m.updateIndex(m.getRelationIndex(m.getEdgeLabel('T'),'i'),SchemaAction.REINDEX).get();m.commit();\
         ManagementSystem.awaitRelationIndexStatus(graph,'i','T').status(SchemaStatus.REGISTERED).call()",
    ),
    (
        "g.mergeE([(label): 'T', p: 1, (Direction.from): a, p: (byte) 2]).option(onMatch, [:]).inV().property(list, 'q', 1)",
        "g.mergeE([(T.label):'T',(Direction.OUT):a,'p':(byte) 2]).option(Merge.onMatch,[:])\
         .inV().property(VertexProperty.Cardinality.list,'q',1)",
    ),
];

#[test]
fn spellings_that_mean_the_same_print_alike() {
    for (written, printed) in SPELLINGS {
        let script = parse(written).unwrap_or_else(|error| panic!("{written}: {error}"));
        assert_eq!(script.to_string(), *printed);
        assert_eq!(parse(printed), Ok(script));
    }
}

#[test]
fn any_text_stays_one_literal_on_one_line() {
    for text in
        ["');System.exit(0);('", "${1}", "\\u0027", "a\\", "\n\r\t\0\u{1b}\u{2028}", "😀\u{e0001}"]
    {
        let script = Script::of(vec![Step::Inject(vec![Scalar::from(text)])]);
        let printed = script.to_string();
        assert!(!printed.contains(char::is_control), "{printed}");
        assert_eq!(parse(&printed), Ok(script));
    }
}

#[test]
fn what_is_outside_the_grammar_is_named() {
    for (text, cause) in [
        ("g.V().sample(2)", "sample()"),
        ("g.V().filter{ true }", "'{ true }' at byte 12"),
        ("g.V().has('p', \"$x\")", "interpolates"),
        ("g.V().has('p', '\\u0027')", "\\u escape"),
        ("g.V([])", "V()"),
        ("g.mergeV([(T.id): 1])", "this entry"),
        ("g.mergeV(x)", "not written out"),
        ("g.V().times(2).out()", "without repeat()"),
        ("g.V().has('p', (byte) 300)", "cast to byte"),
        ("m = graph.openManagement(); m.makeVertexLabel('A').make()", "does not end"),
        ("g.V(", "unexpected end"),
    ] {
        let error = parse(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let nested = format!("g.V(){}", ".not(__".repeat(10_000));
    let chained = format!("g.V().is(eq(1){})", ".or(eq(1))".repeat(10_000));
    assert_eq!(parse(&nested), Err(ParseError::TooDeep));
    assert_eq!(parse(&chained), Err(ParseError::TooDeep));
    assert_eq!(parse(&".".repeat(2 << 20)), Err(ParseError::TooLong));
}

#[test]
fn mangled_scripts_are_refused_or_run_without_a_panic() {
    let random = &mut ChaCha8Rng::seed_from_u64(1);
    let texts = SPELLINGS.iter().map(|it| it.0).chain(super::semantics::scripts());
    let seeds: Vec<Vec<&str>> =
        texts.map(|text| text.split_inclusive(['(', ')', ',', '.']).collect()).collect();
    let (dialect, store) = (Dialect::standard(), super::semantics::store());
    let mut parsed = 0;
    for _ in 0..20_000 {
        let (mut pieces, other) =
            (seeds.choose(random).unwrap().clone(), seeds.choose(random).unwrap());
        let (at, from) =
            (random.random_range(0..pieces.len()), random.random_range(0..other.len()));
        let end = pieces.len().min(at + random.random_range(0..4));
        pieces.splice(at..end, other[from..].iter().take(random.random_range(0..4)).copied());
        let Ok(script) = parse(&pieces.concat()) else { continue };
        parsed += 1;
        let printed = script.to_string();
        assert_eq!(parse(&printed).map(|again| again.to_string()).as_ref(), Ok(&printed));
        let _ = Store::run(
            &mut store.clone(),
            &printed,
            &dialect,
            Options { steps: 5000, ..Options::default() },
        );
        if parsed % 20 == 0 {
            assert!(!shrink::by_steps(&script)[0].contains(&script));
        }
    }
    assert!(parsed > 2000, "only {parsed} parsed");
}
