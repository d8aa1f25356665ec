//! Dialects with declared tables: their statements, static types, spellings and COPY.

use gdbfuzz_cypher::ast::Statement;
use gdbfuzz_cypher::{CsvFormat, CsvStyle, Dialect, EvalError, Options, Store, parse, parse_query};
use gdbfuzz_graph::Parameters;
use gdbfuzz_language::DialectReader;
use itertools::Itertools;
use proptest::prelude::*;

use crate::support::picture;

const DIALECT: &str = r#"
format = 1
name = "tables"
features = []
functions = ["size", "reverse", "abs", "coalesce", "sum", "min", "count", "collect", "nodes", "id"]
missing-overloads = ["reverse(LIST<ANY>)"]
property-kinds = ["integer"]
parameter-kinds = []
column-types = [
    { name = "INT64", kind = "integer" },
    { name = "INT8", kind = "integer", bits = 8 },
    { name = "SERIAL", kind = "integer", counts = true },
    { name = "DOUBLE", kind = "float" },
    { name = "STRING", kind = "string" },
]
restrictions = [
    "count-needs-match", "order-in-with-needs-cut", "with-filter-sees-only-items",
    "only-scalars-are-sorted", "relationships-bind-once", "no-undirected-delete",
    "narrow-integer-parameters", "wide-sums", "subscripts-need-parentheses", "paths-need-aliases",
    "bare-pattern-tests-are-arithmetic", "detach-needs-nodes",
]
reserved-words = ["single"]
iteration = { queries = 1, graphs = 1, bindings = 1, load-by-parameters = false }
departures = [{ name = "escapes-are-letters", probe = ['RETURN "\n"'] }]
"#;

/// Each prints as it is written.
pub const STATEMENTS: [&str; 5] = [
    "CREATE NODE TABLE A(k INT64, f DOUBLE, s STRING, ints INT64[], PRIMARY KEY(k))",
    "CREATE NODE TABLE B(k INT64, tiny INT8, price DECIMAL(5, 2), PRIMARY KEY(k))",
    "CREATE REL TABLE T(FROM A TO A, FROM A TO B, s STRING)",
    "CREATE REL TABLE U(FROM A TO B, MANY_ONE)",
    "COPY T(s) FROM 'rows.csv' (from='A', to='B', auto_detect=false, null_strings=['NA'])",
];

fn dialect() -> Dialect {
    DialectReader::default().read_table(DIALECT).and_then(Dialect::from_table).unwrap()
}

fn run(store: &mut Store, text: &str) -> Result<String, EvalError> {
    let parameters = Parameters::from([("small".into(), 100.into())]);
    let rows = store.run(text, &parameters, &dialect(), Options::default())?.table.rows;
    Ok(rows.iter().map(|row| row.iter().join(", ")).sorted().join("; "))
}

fn declared() -> Store {
    let mut store = Store::default();
    STATEMENTS[..4].iter().for_each(|text| drop(run(&mut store, text).unwrap()));
    store
}

fn outcome(text: &str) -> String {
    let mut store = declared();
    run(&mut store, "CREATE (:A {k: 1, s: 'a', ints: [1]})-[:U]->(:B {k: 1})").unwrap();
    run(&mut store, text).unwrap_or_else(|error| match error {
        EvalError::Invalid { .. } => "refused".into(),
        EvalError::Unsupported(_) => "declined".into(),
        _ => "fails".into(),
    })
}

#[test]
fn a_dialect_that_contradicts_its_tables_is_refused() {
    for (right, wrong, cause) in [
        ("reverse(LIST<ANY>)", "reverse(LIST)", "no function's signature"),
        (r#"kinds = ["integer"]"#, r#"kinds = ["integer", "date"]"#, "a type for each"),
        ("features = []", "features = ['mixed-types']", "rules out"),
    ] {
        let error = DialectReader::default()
            .read_table(&DIALECT.replace(right, wrong))
            .and_then(Dialect::from_table)
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn statements_read_back_in_one_form() {
    let printed = |text: &str| parse(text).unwrap().to_string();
    STATEMENTS.iter().for_each(|text| assert_eq!(printed(text), *text));
    assert_eq!(
        printed("create node table if not exists `a b` (id serial primary key);"),
        "CREATE NODE TABLE `a b`(id serial, PRIMARY KEY(id))"
    );
    assert_eq!(printed("COPY A FROM \"a.csv\" (HEADER)"), "COPY A FROM 'a.csv' (header=true)");
    assert!(parse("CREATE NODE TABLE A(k INT64)").unwrap_err().message.contains("primary key"));
}

#[test]
fn only_queries_that_need_no_cast_have_an_answer() {
    for (text, expected) in [
        ("MATCH (n) RETURN n.s", "'a'; null"),
        ("MATCH (n:B) RETURN n.s", "refused"),
        ("MATCH (n:C) RETURN n", "refused"),
        ("MATCH (n:B) RETURN n.price", "declined"),
        ("MATCH (n:A) RETURN n.k < 1.5, n.k + $small, n.ints = []", "true, 101, false"),
        ("MATCH (n:A) RETURN n.k = n.s", "declined"),
        ("MATCH (n:A) RETURN 1 = id(n)", "declined"),
        ("MATCH ()-[r*2]-() RETURN count(r)", "0"),
        ("MATCH ()-[r*2]->() RETURN count(DISTINCT r)", "0"),
        ("MATCH ()-[r*2]-() RETURN count(DISTINCT r)", "declined"),
        ("MATCH ()-[r*2]-() RETURN DISTINCT *", "declined"),
        ("MATCH ()-[r*2]-() RETURN [r] AS a, count(*)", "declined"),
        ("MATCH ()-[r*2]-() RETURN r UNION MATCH ()-[r*2]-() RETURN r", "declined"),
        ("RETURN [1, 1.5]", "declined"),
        ("RETURN [1.5] + [null]", "declined"),
        ("RETURN 'a' IN [null]", "declined"),
        ("RETURN 1 IN [null]", "null"),
        ("RETURN CASE WHEN true THEN 1 ELSE 1.5 END", "declined"),
        ("RETURN CASE WHEN false THEN null ELSE 1 END", "1"),
        ("RETURN $small + $small", "declined"),
        ("RETURN abs($small)", "declined"),
        ("RETURN reverse('ab')", "'ba'"),
        ("RETURN reverse([1])", "declined"),
        ("RETURN head([1])", "declined"),
        ("WITH null AS x RETURN x", "declined"),
        ("RETURN 1 AS c UNION RETURN 2 AS c", "1; 2"),
        ("RETURN 1 AS c UNION RETURN sum(2) AS c", "refused"),
        ("MATCH (n) WITH n ORDER BY n.k RETURN 1", "refused"),
        ("MATCH (n) WITH n.k AS k WHERE n.k = 1 RETURN k", "refused"),
        ("MATCH p = (n) WITH * RETURN 1", "refused"),
        ("MATCH p = (n:A) WITH p AS q RETURN 1", "1"),
        ("MATCH (n) WITH *, n RETURN 1", "refused"),
        ("MATCH (n) WHERE (n)<-[]-() RETURN n.k", "refused"),
        ("MATCH (n) WHERE (n)<-[:U]-() RETURN n.k", "1"),
        ("MATCH (n:A) RETURN min(n.ints)", "refused"),
        ("MATCH ()-[r]->() WITH r MATCH ()-[r]->() RETURN 1", "refused"),
        ("MATCH ()-[r*1..2]->() RETURN size(r)", "declined"),
        ("MATCH p = (:A) UNWIND nodes(p) AS n RETURN n.k", "1"),
        ("MATCH p = (:A) UNWIND nodes(p) AS n MATCH (n) RETURN 1", "declined"),
    ] {
        assert_eq!(outcome(text), expected, "{text}");
    }
}

#[test]
fn writes_keep_to_the_tables() {
    for (text, expected) in [
        ("CREATE (n:A {k: 2, f: 3}) RETURN n.f", "3.0"),
        ("MATCH (n:A) SET n.f = 3 RETURN n.f", "3.0"),
        ("CREATE (n:A {k: 1})", "fails"),
        ("CREATE (n:A {k: null})", "fails"),
        ("CREATE (n:B {k: 2, tiny: 127}) RETURN n.tiny", "127"),
        ("CREATE (n:B {k: 2, tiny: 128})", "fails"),
        ("MATCH (a:A) CREATE (a)-[:U]->(:B {k: 2})", "fails"),
        ("CREATE (n:A {s: 'a'})", "refused"),
        ("MATCH (n:A) SET n.k = 2", "refused"),
        ("MATCH (n) SET n.s = 'b'", "refused"),
        ("MATCH (a:A), (b:B) CREATE (a)<-[:T]-(b)", "refused"),
        ("MATCH ()-[r]-() DELETE r", "refused"),
        ("MATCH (n:A) SET n.s = 1", "declined"),
    ] {
        assert_eq!(outcome(text), expected, "{text}");
    }
}

#[test]
fn numbered_rows_are_followed_until_one_is_deleted() {
    let store = &mut Store::default();
    run(store, "CREATE NODE TABLE S(id SERIAL PRIMARY KEY)").unwrap();
    assert_eq!(run(store, "CREATE (:S), (:S)").unwrap(), "");
    assert_eq!(run(store, "MATCH (n) RETURN n.id").unwrap(), "0; 1");
    assert!(matches!(run(store, "MATCH (n) DELETE n"), Err(EvalError::Unsupported(_))));
}

#[test]
fn a_query_is_spelt_as_the_engine_reads_it() {
    let query =
        parse_query(r"RETURN COUNT { ()-[]->() } AS a, toFloat('-0.0') AS b, 'x\n\\n\'' AS c");
    let text = dialect().spell(query.unwrap());
    assert_eq!(text, "RETURN COUNT { MATCH ()-[]->() } AS a, (-0.0) AS b, 'x\n\\\\n\\'' AS c");
    assert_eq!(run(&mut declared(), &text).unwrap(), r"0, -0.0, 'x\n\\n\''");
    assert_eq!(run(&mut declared(), r"RETURN 'x\n\\n\''").unwrap(), r"'xn\\n\''");
    assert_eq!(
        dialect().spell("RETURN single(x IN l[1] WHERE -l[2] < x) AS single"),
        "RETURN single(x IN l[1] WHERE -(l[2]) < x) AS `single`"
    );
}

fn copy(store: &mut Store, target: &str, options: &str, text: &str) -> Result<String, EvalError> {
    store.files.insert("rows.csv".into(), text.into());
    run(store, &format!("COPY {target} FROM 'rows.csv' (auto_detect=false, {options})"))
}

#[test]
fn copy_makes_the_graph_that_create_makes() {
    let (mut copied, mut created) = (declared(), declared());
    let nodes = "k,f,s,ints\r\n1,-0.0,\"a\"\",\r\nb\",\"[1,2]\"\r\n2,,,[]";
    copy(&mut copied, "A", r#"escape='"', header=true, parallel=false"#, nodes).unwrap();
    let options = r"escape='\\', delim='|', null_strings=['NA'], from='A', to='A'";
    copy(&mut copied, "T", options, "1|2|\n2|2|NA\n2|1|\"é\\\"\\\\\"\n").unwrap();
    let create = "CREATE (a:A {k: 1, f: -0.0, s: 'a\",\r\nb', ints: [1, 2]}), (b:A {k: 2, ints: []}), \
        (a)-[:T {s: ''}]->(b), (b)-[:T]->(b), (b)-[:T {s: 'é\"\\\\'}]->(a)";
    run(&mut created, create).unwrap();
    assert_eq!(picture(&copied.graph), picture(&created.graph));
}

#[test]
fn copy_is_declined_where_engines_differ() {
    for text in ["1,\"\"\n", "1,\"a\nb\"\n", "01,a\n", "1\n"] {
        let result = copy(&mut declared(), "A(k, s)", r#"escape='"'"#, text);
        assert!(matches!(result, Err(EvalError::Unsupported(_))), "{text:?}: {result:?}");
    }
    let twice = copy(&mut declared(), "A(k)", r#"escape='"'"#, "1\n1\n");
    assert!(matches!(twice, Err(EvalError::Runtime { .. })));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_file_and_its_format_read_back(
        rows in prop::collection::vec(prop::collection::vec("[\"\\\\,|\t\r\n aé]{0,4}", 2), 0..4),
        delimiter in prop::sample::select(&[',', '|', '\t']),
        escape in prop::sample::select(&['"', '\\']),
        [quotes_all, crlf, lacks_last_line_end, header, parallel] in any::<[bool; 5]>(),
    ) {
        let format = CsvFormat { header, delimiter, escape, null: String::new(), parallel };
        let text = format.write(&rows, CsvStyle { quotes_all, crlf, lacks_last_line_end });
        prop_assert_eq!(format.read(&text), Some(rows));

        let Ok(Statement::Copy(mut copy)) = parse("COPY A FROM 'rows.csv'") else { panic!() };
        copy.options = format.options();
        let Ok(Statement::Copy(copy)) = parse(&dialect().spell(copy)) else { panic!() };
        prop_assert_eq!(CsvFormat::of(&copy), Some(format));
    }
}

fn after(statements: &[&str], query: &str) -> String {
    let mut store = Store::default();
    let table = "CREATE NODE TABLE A(k INT64, s STRING DEFAULT 'd', PRIMARY KEY(k))";
    for text in [table, "CREATE REL TABLE T(FROM A TO A, k INT64)"].iter().chain(statements) {
        run(&mut store, text).unwrap();
    }
    run(&mut store, query).unwrap()
}

#[test]
fn a_default_fills_only_what_is_not_given() {
    let writes =
        ["CREATE (:A {k: 1}), (:A {k: 2, s: null})", "COPY A(k) FROM (UNWIND [3] AS x RETURN x)"];
    assert_eq!(after(&writes, "MATCH (n) RETURN n.k, n.s"), "1, 'd'; 2, null; 3, 'd'");
}

#[test]
fn alter_changes_the_rows_that_are_there() {
    let writes = [
        "CREATE (:A {k: 1, s: 'a'})",
        "ALTER TABLE A RENAME s TO t",
        "ALTER TABLE A ADD s STRING DEFAULT 'new'",
        "ALTER TABLE A RENAME TO B",
    ];
    assert_eq!(after(&writes, "MATCH (n:B) RETURN n.s, n.t"), "'new', 'a'");
    assert_eq!(after(&[writes[0], "ALTER TABLE A DROP s"], "MATCH (n) RETURN n"), "(:A {k: 1})");
}

#[test]
fn a_recursive_pattern_tests_its_relationships_and_the_nodes_between_its_ends() {
    let graph = "CREATE (a:A {k: 1})-[:T {k: 7}]->(:A {k: 2})-[:T {k: 8}]->(c:A {k: 3}), (a)-[:T {k: 9}]->(c)";
    for (recursion, ends) in [
        ("1..3 (r, n | WHERE n.k <> 2)", "2; 3"),
        ("1..3 (r, n | WHERE r.k < 9 AND n.k = 2)", "2; 3"),
        ("1..3 (r, n | WHERE n.k = 2)", "2; 3; 3"),
        (" ALL SHORTEST 1..3", "2; 3"),
        (" SHORTEST 1..3 (r, n | WHERE r.k < 9 AND n.k > 2)", "2"),
    ] {
        let query = format!("MATCH (:A {{k: 1}})-[*{recursion}]->(b) RETURN b.k");
        assert_eq!(after(&[graph], &query), ends, "{recursion}");
    }
}

#[test]
fn detach_on_a_relationship_may_be_refused() {
    let mut dialect = dialect();
    dialect.features.extend([gdbfuzz_cypher::Feature::Hop, gdbfuzz_cypher::Feature::Delete]);
    let must_take = |text| declared().must_take(text, &Parameters::new(), &dialect);
    assert!(
        must_take("MATCH ()-[r]->() DELETE r") && !must_take("MATCH ()-[r]->() DETACH DELETE r")
    );
}
