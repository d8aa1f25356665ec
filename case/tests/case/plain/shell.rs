//! Scripts for Neo4j's shells, and APOC's exports.

use gdbfuzz_case::{PlainStatement, without_transactions};

use super::{describe, refusal, statements, steps};

#[test]
fn a_parameter_is_set_in_any_of_the_shells_forms() {
    for command in [
        ":param p => [1, \"a\"]",
        ":param p=>[1, 'a'];",
        ":PARAM `p` =>\n  [1, 'a']",
        ":param p: [1, '\\u0061']",
        ":param p [1, 'a']",
        ":param {p: [1, 'a'], unused: 2}",
        ":params {\n  \"p\": [1, \"a\"] // JSON\n}",
        ":param p => 0\n:params\n:param list\n:param p => [1, 'a']",
    ] {
        assert_eq!(
            steps(&format!("{command}\nRETURN $p")),
            ["RETURN $p <- {p: [1, 'a']}"],
            "{command}"
        );
    }
}

#[test]
fn a_statement_carries_only_the_parameters_that_it_uses() {
    let text = "RETURN $p;\n:param {p: 1, `q r`: 2, s: 3}\nRETURN $`q r`, '$s' // $s\n;\
        RETURN $p;\n:param clear\nRETURN $p;";
    let expected =
        ["RETURN $p", "RETURN $`q r`, '$s' <- {'q r': 2}", "RETURN $p <- {p: 1}", "RETURN $p"];
    assert_eq!(steps(text), expected);
}

#[test]
fn other_commands_do_what_they_do_in_the_shell() {
    let text = ":use films\n:clear\n:auto MATCH (n)\nRETURN n\n:exit\nRETURN 'never";
    assert_eq!(steps(text), ["MATCH (n)\nRETURN n"]);
}

#[test]
fn a_session_gives_what_was_typed() {
    let session = "neo4j@films> :param p => 1\nneo4j@films> :begin\nneo4j@films# MATCH (n)\n  RETURN $p;\n\
        +----+\n| it's |\n\n1 row\nneo4j@films# :commit\n";
    assert_eq!(steps(session), ["BEGIN TRANSACTION", "MATCH (n)\n  RETURN $p <- {p: 1}", "COMMIT"]);
    assert_eq!(statements(session)[2].line, 9);
}

const EXPORT: &str = "\
:begin
CREATE RANGE INDEX FOR (n:Film) ON (n.title);
CREATE CONSTRAINT UNIQUE_IMPORT_NAME FOR (node:`UNIQUE IMPORT LABEL`) REQUIRE (node.`UNIQUE IMPORT ID`) IS UNIQUE;
:commit
CALL db.awaitIndexes(300);
:begin
:param rows => [{_id:0, properties:{title:\"Say \\\"hi\\\";\", `first shown`:date('1995-12-15')}}]
UNWIND $rows AS row
CREATE (n:`UNIQUE IMPORT LABEL`{`UNIQUE IMPORT ID`: row._id}) SET n += row.properties SET n:Film;
UNWIND [{start: {_id:0}, end: {_id:0}, properties:{}}] AS row
MATCH (start:`UNIQUE IMPORT LABEL`{`UNIQUE IMPORT ID`: row.start._id})
MATCH (end:`UNIQUE IMPORT LABEL`{`UNIQUE IMPORT ID`: row.end._id})
CREATE (start)-[r:SEQUEL]->(end) SET r += row.properties;
:commit
";

#[test]
fn apocs_export_is_read_in_each_format() {
    let starts = |text: &str| -> Vec<String> {
        steps(text).iter().map(|it| it.chars().take(12).collect()).collect()
    };
    // The wait for an index comes after its transaction.
    let schema = ["BEGIN TRANSA", "CREATE RANGE", "CREATE CONST", "COMMIT", "AwaitIndexes"];
    let data = ["AwaitIndexes", "BEGIN TRANSA", "UNWIND $rows", "UNWIND [{sta", "COMMIT"];
    assert_eq!(starts(EXPORT), [schema, data].concat());
    let rows = r#"{rows: [{_id: 0, properties: {'first shown': date('1995-12-15'), title: 'Say "hi";'}}]}"#;
    assert!(steps(EXPORT)[7].ends_with(rows), "{}", steps(EXPORT)[7]);

    let old_shell = (EXPORT.replace(":begin", "BEGIN").replace(":commit", "COMMIT"))
        .replace("CALL db.awaitIndexes(300);", "SCHEMA AWAIT");
    assert_eq!(steps(&old_shell), steps(EXPORT));
    let plain = EXPORT.replace(":begin\n", "").replace(":commit\n", "");
    let (index, constraint, wait) = (schema[1], schema[2], schema[4]);
    assert_eq!(starts(&plain), [index, wait, constraint, wait, wait, data[2], data[3]]);
}

#[test]
fn an_engine_without_transactions_gets_what_was_committed() {
    let text = ":begin\nCREATE INDEX FOR (n:A) ON (n.p);\n:commit\n\
        :begin\nCREATE (:Lost);\n:rollback\nRETURN 1;";
    let kept = without_transactions(statements(text));
    let kept: Vec<_> = kept.iter().flat_map(PlainStatement::steps).map(describe).collect();
    assert_eq!(kept, ["CREATE INDEX FOR (n:A) ON (n.p)", "AwaitIndexes", "RETURN 1"]);
}

#[test]
fn a_command_that_cannot_be_followed_is_named() {
    for (text, error) in [
        (
            "RETURN 1;\n:begin\nCREATE ();",
            "line 2: the transaction that begins here has no :commit",
        ),
        (":begin\n:begin", "line 2: the transaction from line 1 is still open"),
        ("RETURN 1;\n:commit", "line 2: no transaction is open"),
        (":use a\nRETURN 1;\n:use b", "line 3: the file uses a and now b"),
        (":source other.cypher", "line 1: :source is not followed"),
        (":parm x => 1", "line 1: the command :parm is not one of :param"),
        (":param x = 1", "line 1: expected :param {name: value}"),
        (":param x => [1, ]", "line 1: a value is missing"),
        (":param x => y", "line 1: cannot work out the value of y"),
    ] {
        assert!(refusal(text).starts_with(error), "{}", refusal(text));
    }
}
