use super::*;
use crate::parse_query;

/// Shrinks `text` for as long as `keeps` holds of it.
fn shrunk(text: &str, keeps: impl Fn(&str) -> bool) -> String {
    let (store, dialect) = (Store::default(), Dialect::standard());
    let parameters = [("p".to_string(), 7.into())].into();
    let context = Context { store: &store, parameters: &parameters, dialect: &dialect };
    let mut query = parse_query(text).unwrap();
    loop {
        let mut candidates =
            sites(&query).into_iter().flat_map(|site| smaller(&query, site, context));
        let Some(next) = candidates.find(|candidate| keeps(&candidate.to_string())) else { break };
        drop(candidates);
        assert_eq!(parse_query(&next.to_string()).as_ref(), Ok(&next));
        query = next;
    }
    query.to_string()
}

#[test]
fn an_expression_is_lifted_out_of_its_query() {
    let query = "MATCH (n:A)-[r]->(m) WITH n, 'xyz' AS s WHERE n.p > 3 OR toUpper(s) = 'B' RETURN n.k AS c0 ORDER BY c0";
    assert_eq!(shrunk(query, |text| text.contains("toUpper")), "RETURN toUpper('a') AS c0");
}

#[test]
fn a_pattern_is_lifted_out_of_a_subquery() {
    let query = "UNWIND [1, 2] AS x CALL { MATCH (a:A)<-[:T*1..3]-(b {p: 1}) RETURN b } RETURN b.k + x AS c0";
    assert_eq!(shrunk(query, |text| text.contains("*1")), "MATCH ()-[*1]->() RETURN 1 AS c0");
}

#[test]
fn calls_of_any_procedure_come_down_to_one() {
    for call in ["algo.betweenness({}) YIELD score", "algo.pageRank('A', 'T') YIELD node"] {
        let text =
            shrunk(&format!("CALL {call} AS x RETURN x AS c0"), |text| text.contains("YIELD"));
        assert!(text.starts_with("CALL algo.WCC({}) YIELD node"), "{text}");
    }
}

#[test]
fn a_filter_that_only_picks_rows_becomes_an_equality() {
    let keeps = |text: &str| {
        text.starts_with("UNWIND [1, 2] AS x WITH x LIMIT 1 WHERE")
            && text.matches('x').count() > 2
            && (text.contains("sqrt(x) > 1.25") || text.contains("x = 2"))
    };
    let query = "UNWIND [1, 2] AS x WITH x LIMIT 1 WHERE sqrt(x) > 1.25 RETURN 1 AS c0";
    assert!(shrunk(query, keeps).contains("WHERE x = 2"));
}

#[test]
fn merge_and_foreach_go_where_they_only_give_rows() {
    let merge = shrunk("MERGE (a) ON MATCH SET a.p = 1", |text| text.contains("SET"));
    assert!(!merge.contains("MERGE"), "{merge}");
    let foreach = shrunk("FOREACH (a IN [1, 1] | MERGE ())", |text| {
        text.contains("MERGE") && text.contains("[1, 1]") && !text.contains('{')
    });
    assert!(foreach.starts_with("UNWIND"), "{foreach}");
}

#[test]
fn the_maps_of_a_list_can_lose_a_key_together() {
    let rows = "[{a: 1, b: 1}, {a: 1, b: 1}]".parse().unwrap();
    assert!(simpler_values(&rows).contains(&"[{a: 1}, {a: 1}]".parse().unwrap()));
}

#[test]
fn the_spelling_of_a_value_is_not_taken_apart() {
    let query = "WITH 0.0 / 0.0 AS x, $p AS y RETURN [y, x] AS c0";
    assert_eq!(shrunk(query, |text| text.contains('/')), "RETURN 0.0 / 0.0 AS c0");
}

#[test]
fn the_branches_of_a_union_keep_the_same_columns() {
    let query = "RETURN 5 AS a, 6 AS b UNION RETURN 7 AS a, 8 AS b UNION RETURN 9 AS a, 0 AS b";
    assert_eq!(shrunk(query, |text| text.contains("UNION")).matches(" AS ").count(), 2);
}

#[test]
fn values_that_engines_often_get_wrong_are_never_offered() {
    for text in ["'xyz'", "[3, 4]", "2.5", "true", "-9", "date('2020-02-02')"] {
        for simpler in simpler_values(&text.parse().unwrap()) {
            assert!(
                !["''", "[]", "null", "NaN", "0.0"].contains(&simpler.to_string().as_str()),
                "{text}"
            );
        }
    }
}
