use gdbfuzz_cypher::ast::Statement;
use gdbfuzz_cypher::{MAX_NESTING, ParseErrorKind, Store, parse};
use gdbfuzz_language::MAX_STATEMENT_BYTES;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{people, run};

/// Text, and how it prints.
const SPELLINGS: &[(&str, &str)] = &[
    ("return 0x1F, -0o17, 017, .5, 1e300, 1E-7", "RETURN 31, -15, 15, 0.5, 1.0e300, 1.0e-7"),
    ("RETURN -9223372036854775808, -(1), - -1", "RETURN -9223372036854775808, -(1), -(-1)"),
    (r#"RETURN "it's\n\u00e9\uD834\uDD1E\u0007""#, r"RETURN 'it\'s\né𝄞\u0007'"),
    ("\u{feff}RETURN /* one */ 1 // more\r\n;", "RETURN 1"),
    (
        "RETURN ((1)+((2)*(3))), (1 + 2) * 3, 1 - (2 - 3)",
        "RETURN 1 + 2 * 3, (1 + 2) * 3, 1 - (2 - 3)",
    ),
    ("RETURN 1 < 2 <= 3, (1 < 2) = true", "RETURN 1 < 2 AND 2 <= 3, (1 < 2) = true"),
    ("RETURN 1 + 1 IN [2], 1 = 2 IS NULL", "RETURN (1 + 1) IN [2], 1 = (2 IS NULL)"),
    ("RETURN -2 ^ 2, -x ^ 2 ^ 3", "RETURN (-2) ^ 2, ((-x) ^ 2) ^ 3"),
    ("RETURN NOT(a)OR(b)XOR c AND d", "RETURN NOT a OR (b XOR (c AND d))"),
    (
        "RETURN COUNT(n), lTrim('a'), Point.Distance(a, b)",
        "RETURN count(n), ltrim('a'), point.distance(a, b)",
    ),
    (
        "MATCH (`a b`:`match`)<--()--(c) RETURN c.`x``y`",
        "MATCH (`a b`:`match`)<-[]-()-[]-(c) RETURN c.`x``y`",
    ),
    (
        "MATCH (a:A&B)-[:T|:U*..2]->(b:!A|%) RETURN *",
        "MATCH (a:A:B)-[:T|U*1..2]->(b:!A|%) RETURN *",
    ),
    ("MATCH (a)-[r]->+(b) RETURN r", "MATCH (a) (()-[r]->()){1,} (b) RETURN r"),
    (
        "RETURN [x IN l WHERE x:A|B | x], [(x IN l)], [x IN l, 1]",
        "RETURN [x IN l WHERE (x:A|B) | x], [(x IN l)], [(x IN l), 1]",
    ),
    (
        "RETURN EXISTS { (a)-->() }, COUNT { MATCH (a) }",
        "RETURN EXISTS { MATCH (a)-[]->() }, COUNT { (a) }",
    ),
    ("RETURN n {.a, .*, b}, (a)-(-b)", "RETURN n {.a, .*, b: b}, a - (-b)"),
    ("CREATE INDEX ON :A(p, q)", "CREATE INDEX FOR (x:A) ON (x.p, x.q)"),
    ("DROP INDEX ON :A(p)", "DROP INDEX FOR (x:A) ON (x.p)"),
    (
        "CREATE TEXT INDEX i IF NOT EXISTS FOR ()-[r:T]-() ON (r.p)",
        "CREATE TEXT INDEX i FOR ()-[x:T]-() ON (x.p)",
    ),
    (
        "CREATE CONSTRAINT ON (n:A) ASSERT n.p IS UNIQUE",
        "CREATE CONSTRAINT FOR (x:A) REQUIRE (x.p) IS UNIQUE",
    ),
    ("DROP CONSTRAINT c IF EXISTS", "DROP INDEX c"),
    ("CREATE index = (a)", "CREATE index = (a)"),
];

#[test]
fn each_spelling_prints_in_one_portable_form() {
    for (text, printed) in SPELLINGS {
        let statement = parse(text).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(statement.to_string(), *printed);
        assert_eq!(parse(printed), Ok(statement));
    }
}

#[test]
fn an_error_names_its_cause_and_place() {
    for (text, message) in [
        ("MATCH (n)\nRETURN n.", "expected a name, found the end (line 2, column 10)"),
        ("RETURN 'é', 'open", "this quote is never closed (line 1, column 13)"),
        ("RETURN [1, (2]", "this bracket is never closed (line 1, column 8)"),
        ("RETURN 9223372036854775808", "this integer is too large (line 1, column 8)"),
        ("RETURN 12x", "invalid number (line 1, column 8)"),
        (
            "RETURN 1 '\u{1b}[2J'",
            r#"expected the end of the statement, found "'\u{1b}[2J'" (line 1, column 10)"#,
        ),
    ] {
        assert_eq!(parse(text).unwrap_err().to_string(), message);
    }
    for text in ["CALL db.labels()", "SHOW INDEXES", "CREATE VECTOR INDEX FOR (n:A) ON (n.p)"] {
        assert_eq!(parse(text).unwrap_err().kind, ParseErrorKind::Unsupported, "{text}");
    }
}

/// Every way to make a tree deep, as what opens a level, the core, and what closes a level.
const NESTINGS: &[[&str; 4]] = &[
    ["RETURN ", "(", "1", ")"],
    ["RETURN ", "[", "1", "]"],
    ["RETURN ", "{a: ", "1", "}"],
    ["RETURN ", "NOT ", "true", ""],
    ["RETURN ", "+", "1", ""],
    ["RETURN ", "", "1", " + 1"],
    ["RETURN ", "", "1", " < 1"],
    ["RETURN ", "(", "1", " + 1 + 1 + 1)"],
    ["RETURN ", "", "null", ".a"],
    ["RETURN ", "", "null", " IS NULL"],
    ["RETURN ", "abs(", "1", ")"],
    ["RETURN ", "CASE WHEN true THEN ", "1", " END"],
    ["RETURN ", "[x IN [1] | ", "1", "]"],
    ["RETURN ", "EXISTS { MATCH ({k: 4}) WHERE ", "true", " }"],
    ["RETURN ", "[({k: 2})-[:U]->() | ", "1", "]"],
    ["RETURN null:A", "", "", "|A"],
    ["RETURN null:", "!(", "A", ")"],
    ["RETURN 1 IS :: ", "LIST<", "INTEGER", ">"],
    ["", "CALL { ", "CREATE ()", " }"],
    ["", "FOREACH (x IN [1] | ", "CREATE ()", ")"],
];

fn nested([start, open, core, close]: [&str; 4], levels: usize) -> String {
    format!("{start}{}{core}{}", open.repeat(levels), close.repeat(levels))
}

#[test]
fn whatever_parses_can_be_printed_and_run_and_deeper_text_is_refused() {
    for nesting in NESTINGS {
        assert_eq!(parse(&nested(*nesting, 20_000)).unwrap_err().kind, ParseErrorKind::Limit);
        let texts = (1..=MAX_NESTING).rev().map(|levels| nested(*nesting, levels));
        let deepest = texts.into_iter().find(|text| parse(text).is_ok()).unwrap();
        assert!(deepest.len() >= nested(*nesting, 30).len(), "{deepest}");
        assert!(!parse(&deepest).unwrap().to_string().is_empty());
        assert_eq!(run(&mut people(), &deepest).err(), None, "{deepest}");
    }
}

#[test]
fn text_that_is_too_long_or_that_doubles_at_each_level_is_refused() {
    let long = format!("RETURN '{}'", "a".repeat(MAX_STATEMENT_BYTES));
    for text in [long, nested(["RETURN ", "1 < (", "1", ") < 1"], 40)] {
        assert_eq!(parse(&text).unwrap_err().kind, ParseErrorKind::Limit);
    }
}

#[test]
fn mutated_text_never_panics() {
    let pieces = [
        "(",
        ")",
        "[",
        "]",
        "{",
        "}",
        "|",
        "-",
        "'",
        "\\",
        "é",
        "$",
        ":",
        ",",
        "..",
        "*",
        " null ",
        " IN ",
        " WHERE ",
        "9223372036854775807",
        " AS x ",
        " WITH * ",
        " DISTINCT ",
        "count(*)",
        " UNION ",
    ];
    let examples = crate::support::example_statements();
    let seeds: Vec<&str> = (SPELLINGS.iter().map(|(text, _)| *text))
        .chain(examples.iter().map(String::as_str))
        .chain(crate::openness::EXAMPLES.iter().map(|(text, _)| *text))
        .chain(crate::tables::STATEMENTS)
        .collect();
    let (mut random, store, mut parsed) = (ChaCha8Rng::seed_from_u64(1), people(), 0);
    for _ in 0..40_000 {
        let mut text: Vec<char> = seeds.choose(&mut random).unwrap().chars().collect();
        for _ in 0..random.random_range(1..=2) {
            let donor: Vec<char> = seeds.choose(&mut random).unwrap().chars().collect();
            let from = random.random_range(0..donor.len());
            let insert = match random.random_range(0..3) {
                0 => Vec::new(),
                1 => pieces.choose(&mut random).unwrap().chars().collect(),
                _ => donor[from..].iter().copied().take(random.random_range(1..20)).collect(),
            };
            let at = random.random_range(0..=text.len());
            text.splice(at..text.len().min(at + random.random_range(0..6)), insert);
        }
        let text = String::from_iter(text);
        if let Ok(statement) = parse(&text) {
            parsed += 1;
            let printed = statement.to_string();
            assert_eq!(parse(&printed).map(|again| again.to_string()), Ok(printed), "{text}");
            drop(run(&mut store.clone(), &text));
        }
    }
    assert!(parsed > 2_000, "only {parsed} mutants parsed");
}

#[test]
#[ignore = "needs GDBMeter's logs in GDBFUZZ_SHARED_DIR"]
fn gdbmeter_logs_parse_and_print() {
    let shared = std::env::var("GDBFUZZ_SHARED_DIR").expect("set GDBFUZZ_SHARED_DIR");
    for name in ["falkordb-4.22.1.log", "neo4j-5.1.0.log"] {
        let log = std::fs::read_to_string(format!("{shared}/gdbmeter-logs/{name}")).unwrap();
        let is_statement =
            |line: &&str| ["MATCH", "CREATE", "DROP"].iter().any(|it| line.starts_with(it));
        let statements: Vec<Statement> = (log.lines().filter(is_statement))
            .map(|line| parse(line).unwrap_or_else(|error| panic!("{line}: {error}")))
            .collect();
        assert!(statements.len() > 50);
        let mut store = Store::default();
        for statement in statements {
            assert_eq!(parse(&statement.to_string()).as_ref(), Ok(&statement));
            drop(run(&mut store, &statement.to_string()));
        }
        assert!(!store.graph.nodes.is_empty());
    }
}
