use gdbfuzz_case::{PlainLanguage, PlainStatement, Step};

use crate::plain::read;

fn statements(text: &str) -> Vec<PlainStatement> {
    read(text, PlainLanguage::Groovy).unwrap()
}

fn texts(text: &str) -> Vec<String> {
    statements(text).into_iter().map(|statement| statement.text).collect()
}

pub const CONSOLE: &str = "\
// a remark; with 'quotes
graph = JanusGraphFactory.open('inmemory')
g = graph.traversal()
m = graph.openManagement()
m.makePropertyKey('m').dataType(String).make()
m.commit()
g.addV('A').
  property('m', 'x;y') // v
g.tx().commit()
g.V()
  .has('m');
";

#[test]
fn lines_that_share_a_variable_are_one_statement() {
    let expected = [
        "m = graph.openManagement();m.makePropertyKey('m').dataType(String).make();m.commit()",
        "g.addV('A').\n  property('m', 'x;y')",
        "g.V()\n  .has('m')",
    ];
    assert_eq!(texts(CONSOLE), expected);
    assert_eq!(texts(&format!("\u{feff}\r\n{}", CONSOLE.replace('\n', "\r\n"))), expected);
    assert_eq!(statements(CONSOLE).iter().map(|it| it.line).collect::<Vec<_>>(), [4, 7, 10]);
    assert_eq!(
        texts("v=g.addV().next()\ng.addV()\ng.V(v)\nv=g.V().next();v\ng.V().has('v')"),
        ["v=g.addV().next();g.addV().iterate();g.V(v)", "v=g.V().next();v", "g.V().has('v')"]
    );
}

#[test]
fn a_rollback_on_its_own_line_keeps_what_it_takes_back() {
    assert_eq!(
        texts("g.addV('A')\ng.tx().commit()\ng.addV('B')\ng.tx().rollback()\ng.V()"),
        ["g.addV('A')", "g.addV('B').iterate();g.tx().rollback()", "g.V()"]
    );
    let inside = "g.addV().iterate();n=g.V().count().next();g.tx().rollback();n";
    assert_eq!(texts(&format!("g.addV('A');\n{inside};")), ["g.addV('A')", inside]);
}

#[test]
fn a_transcript_gives_what_was_typed() {
    let transcript = "gremlin> :remote console\n==>All scripts (will\ngremlin> :> g.V().\n\
        ......1> count()\n12:00:00 WARN it's slow\n==>1\n";
    assert_eq!(texts(transcript), ["g.V().\n count()"]);
}

#[test]
fn a_second_graph_is_a_reset() {
    let steps = statements("g.V()\ngraph = TinkerGraph.open()\ng.E()")[1].steps();
    assert_eq!(steps, [Step::Reset]);
}

#[test]
fn gdbmeters_schema_lines_become_management_calls() {
    let log =
        "[Schema VL:a PK:k:java.util.UUID EL:b]\n[CI:i:true:a:[k, l]]\n[CI:j:false:a:[k]]\n[DI:i]";
    let calls = [
        "m.makeVertexLabel('a').make();m.makePropertyKey('k').dataType(UUID.class).make();\
         m.makeEdgeLabel('b').make()",
        "m.buildIndex('i',Vertex.class).addKey(m.getPropertyKey('k')).addKey(m.getPropertyKey('l'))\
         .indexOnly(m.getVertexLabel('a')).buildCompositeIndex()",
        "m.buildIndex('j',Vertex.class).addKey(m.getPropertyKey('k'))\
         .indexOnly(m.getVertexLabel('a')).buildMixedIndex('search')",
        "m.updateIndex(m.getGraphIndex('i'),SchemaAction.DISABLE_INDEX).get()",
    ];
    assert_eq!(texts(log), calls.map(|it| format!("m=graph.openManagement();{it};m.commit()")));
    let waits = statements(log).into_iter().map(|it| it.steps().contains(&Step::AwaitIndexes));
    assert_eq!(waits.collect::<Vec<_>>(), [false, true, true, true]);
}

#[test]
fn a_malformed_line_is_named() {
    for (line, cause) in [
        ("[Schema PK:k:java.io.File]", "expected [Schema"),
        ("[CI:i:yes:a:[k]]", "expected [CI:"),
        ("[DI:a');b('c]", "expected [DI:"),
        ("g.V().has('a'", "never closed"),
    ] {
        let error = read(&format!("g.V()\n{line}"), PlainLanguage::Groovy).unwrap_err();
        assert!(error.line == 2 && error.cause.contains(cause), "{line}: {error}");
    }
}
