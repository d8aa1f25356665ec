//! Statements come back whole, however a file lays them out.

use std::time::Instant;

use gdbfuzz_case::PlainLanguage;
use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::{read, statements};
use crate::arbitrary::config;

/// Spaces part the tokens. No two of these share a variable or leave a doubt where they end.
const STATEMENTS: &[&str] = &[
    "MATCH ( n :A { s : 'a;b' } ) WHERE n.p > 1 AND NOT n.hasError RETURN n.p AS p ORDER BY p DESC",
    "MATCH ( n ) WHERE n.s STARTS WITH \"//\" RETURN DISTINCT n.set , n.q * 2 SKIP 1 LIMIT 2",
    "OPTIONAL MATCH ( a ) -[ r ]-> ( b ) WITH a , count( * ) AS c WHERE c IS NOT NULL RETURN *",
    "UNWIND [ 1 , 2 ] AS x CREATE ( y :B ) SET y.p = x MERGE ( y ) -[:T]-> ( z :C ) RETURN z",
    "MERGE ( m :M ) ON CREATE SET m.p = 1 ON MATCH SET m.p = 2 RETURN m.`a;b`",
    "RETURN 1 = 1.0 AS c UNION ALL RETURN CASE WHEN true THEN 1 ELSE 2 END AS c",
    "CREATE INDEX i IF NOT EXISTS FOR ( n :A ) ON ( n.p )",
    "CALL db.labels( ) YIELD label RETURN label",
];
const GAPS: &[&str] =
    &[" ", " ", " ", "\n", "\n\t", " \r\n", "\n\n", " // it's; (\n", " /* \"; */ ", "\n# (\n"];

/// A statement, and the same with other gaps between its tokens.
fn laid_out() -> impl Strategy<Value = (String, String)> {
    (select(STATEMENTS), any::<bool>(), vec(select(GAPS), 40)).prop_map(|(text, is_lower, gaps)| {
        let text = if is_lower { text.to_lowercase() } else { text.to_string() };
        let mut tokens = text.split(' ');
        let first = tokens.next().unwrap_or_default().to_string();
        let typed = tokens.zip(gaps).fold(first, |typed, (token, gap)| typed + gap + token);
        (text, typed)
    })
}

/// Bits of every kind of file, in any order.
fn jumble() -> impl Strategy<Value = String> {
    let bits = "CREATE|MATCH|RETURN|WITH|CALL|YIELD|CYPHER|EXPLAIN|INDEX|AS|BEGIN|COMMIT|a|b|(a)|(b:B)|-|>|=|\
        *|,|:|$|.|(|)|[|]|{|}|'|\"|`|\\|;|\n|\n|\n|1|é|//|/*|*/|#|:param|:auto|:begin|:commit|GRAPH.QUERY|\
        redis-cli|g.tx().rollback()|gremlin>";
    let bit = (select(bits.split('|').collect_vec()), select(&["", " ", " "][..]));
    vec(bit, 0..24).prop_map(|bits| bits.into_iter().flat_map(|(bit, gap)| [bit, gap]).collect())
}

proptest! {
    #![proptest_config(config(3_000))]

    #[test]
    fn layout_changes_no_statement(
        all in vec(laid_out(), 1..5),
        ending in select(&["\n", ";\n", "\r\n\r\n", "\n;\n"][..]),
    ) {
        let file: String = all.iter().flat_map(|(_, typed)| [typed, ending]).collect();
        let mut line = 1;
        let mut expected = Vec::new();
        for (text, typed) in all {
            expected.push((line, text));
            line += format!("{typed}{ending}").matches('\n').count();
        }
        let found = statements(&file).into_iter().map(|it| (it.line, it.text.split_whitespace().join(" ")));
        prop_assert_eq!(found.collect_vec(), expected, "{}", file);
    }

    #[test]
    fn any_text_gives_statements_or_a_line(text in jumble()) {
        prop_assume!(!text.lines().any(|line| line.trim_start().starts_with('-')));
        let lines = 1..=text.lines().count().max(1);
        for language in [PlainLanguage::CYPHER, PlainLanguage::Groovy] {
            match read(&text, language) {
                Ok(all) => prop_assert!(all.iter().all(|it| !it.text.is_empty() && lines.contains(&it.line))),
                Err(error) => prop_assert!(lines.contains(&error.line)),
            }
        }
    }
}

#[test]
#[ignore = "a benchmark"]
fn benchmark_ten_times_the_dump_takes_about_ten_times_as_long() {
    type Line = fn(usize) -> String;
    let kinds: [(&str, Line); 5] = [
        ("semicolons", |n| format!("CREATE (:Person {{id: {n}, name: 'Person number {n}'}});\n")),
        ("lines", |n| format!("CREATE (p{n}:Person {{id: {n}, name: 'Person number {n}'}})\n")),
        ("shared variables", |n| format!("CREATE (p{}:Person)<-[:KNOWS]-(p{})\n", n + 1, n / 2)),
        ("parameters", |n| {
            format!(":param p{n} => [{{id: {n}}}]\nUNWIND $p{n} AS row CREATE ();\n")
        }),
        ("redis-cli", |n| format!("GRAPH.QUERY g \"CREATE (:Person {{id: {n}}})\"\n")),
    ];
    for (name, line) in kinds {
        let [small, large] = [20_000, 200_000].map(|count| {
            let text: String = (0..count).map(line).collect();
            let start = Instant::now();
            statements(&text);
            start.elapsed().as_secs_f64()
        });
        println!("{name}: {small:.3} s, {large:.3} s, ratio {:.1}", large / small);
        assert!(large / small < 30.0);
    }
}
