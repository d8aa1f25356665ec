use gdbfuzz_case::*;
use gdbfuzz_graph::notation::parse_row;
use gdbfuzz_graph::{Row, Value};
use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::arbitrary::config;

/// Rows parted by semicolons.
fn rows(text: &str) -> Vec<Row> {
    text.split_terminator(';').map(|row| parse_row(row).unwrap()).collect()
}

/// `lines` are a check's directives, parted by semicolons, about rows named a and b.
fn verdict(a: Vec<Row>, b: Vec<Row>, lines: &str) -> Verdict {
    let lines = lines.replace("; ", "\n");
    let text = format!("-FORMAT gdbfuzz 1\n--\n-CASE c\n-CHECK c\n-TABLE a 0\n-TABLE b 0\n{lines}");
    let file: CaseFile = text.parse().unwrap();
    let Step::Check(check) = &file.cases[0].steps[0] else { unreachable!() };
    let results = Results::from([("a".into(), a), ("b".into(), b)]);
    let verdict = judge(check, &results);
    if let Verdict::Holds { informative } | Verdict::Fails { informative, .. } = verdict {
        assert_eq!(is_informative(check, &results), informative);
    }
    verdict
}

#[track_caller]
fn is_held(verdict: Verdict) -> bool {
    assert!(!matches!(verdict, Verdict::Void(_)), "{verdict:?}");
    matches!(verdict, Verdict::Holds { .. })
}

#[track_caller]
fn holds(a: &str, b: &str, lines: &str) -> bool {
    is_held(verdict(rows(a), rows(b), lines))
}

#[test]
fn rows_are_compared_as_bags_of_exact_values() {
    assert!(holds("1; 2; 2; NaN; null", "null; 2; NaN; 1; 2", "-EXPECT a = b"));
    for (a, b) in
        [("1; 1", "1"), ("1", "1.0"), ("0.0", "-0.0"), ("''", "null"), ("[1, 2]", "[2, 1]")]
    {
        assert!(!holds(a, b, "-EXPECT a = b"), "{a} and {b}");
    }
    assert!(holds("1; 1", "1; 2; 1", "-EXPECT a within b"));
    assert!(!holds("1; 1", "1; 2", "-EXPECT a within b"));
    assert!(!holds("1; 2", "2; 1", "-EXPECT a = b in order"));
    assert!(!holds("1; 2", "1", "-EXPECT a = b in order"));
    assert!(holds("1.5; NaN", "1.5; NaN", "-EXPECT a = b in order"));
    for (a, b) in [("1.5", "2.5"), ("0.0", "-0.0"), ("NaN", "1.5"), ("[1, 2]", "[2, 1]")] {
        assert!(!holds(a, b, "-EXPECT a = b in order"), "{a} and {b}");
    }
}

#[test]
fn a_mismatch_holds_the_rows_that_differ() {
    let Verdict::Fails { mismatches, .. } = verdict(rows("1; 2; 2"), rows("2; 3"), "-EXPECT a = b")
    else {
        panic!("it held")
    };
    assert_eq!((&mismatches[0].only_left, &mismatches[0].only_right), (&rows("1; 2"), &rows("3")));
}

#[test]
fn terms_make_new_bags() {
    let a = "1 | true; 2 | false; 3 | null; 1 | true";
    assert!(holds(a, "1; 1", "-EXPECT true(a) = b"));
    assert!(holds(a, "2; 3", "-EXPECT not_true(a) = b"));
    assert!(holds("7", "", "-TABLE c 1; 7; -TABLE d 1; 8; -EXPECT a = c"));
    assert!(holds(a, "8", "-EXPECT count(a + a) = b"));
    assert!(holds(a, "1.0; 2; 3", "-EXPECT distinct(columns(a, 0)) = b"));
    assert!(holds("1; 1.0; 0.0; -0.0", "2", "-EXPECT count(distinct(a)) = b"));
    assert_eq!(
        verdict(rows(a), rows(""), "-EXPECT columns(a, 2) = b"),
        Verdict::Void(Void::MissingColumn)
    );
}

#[test]
fn assumptions_and_witnesses() {
    let verdict = |lines| verdict(rows("1"), rows(""), lines);
    assert!(matches!(verdict("-ASSUME a = b; -EXPECT a = b"), Verdict::Void(Void::Assumption(_))));
    assert_eq!(verdict("-EXPECT a = a; -WITNESS a"), Verdict::Holds { informative: true });
    assert_eq!(
        verdict("-EXPECT a = a; -WITNESS a; -WITNESS b"),
        Verdict::Holds { informative: false }
    );
    assert_eq!(verdict("-EXPECT a = a"), Verdict::Holds { informative: false });
}

#[test]
fn tolerance_overlooks_only_what_it_names() {
    let lists = "-ALLOW list-order; -EXPECT a = b";
    assert!(holds("{p: [[1, 2], [0]]}", "{p: [[0], [2, 1]]}", lists));
    assert!(!holds("[1, 1, 2]", "[1, 2, 2]", lists));
    let numbers = "-ALLOW number-form; -EXPECT a = b";
    assert!(holds("[1, -0.0]; (:A {p: 2})", "[1.0, 0]; (:A {p: 2.0})", numbers));
    let in_order = format!("{numbers} in order");
    assert!(holds("[0.0]", "[-0.0]", &in_order) && !holds("1.5", "2.5", &in_order));
    let origin = "point({srid: 9157, x: 0.0, y: 0.0, z: 0.0})";
    assert!(holds(origin, &origin.replace("0.0", "-0.0"), numbers));
    assert!(!holds(origin, &origin.replace("0.0", "-0.0"), lists));
    assert!(!holds("9007199254740993", "9007199254740992.0", numbers));
    assert!(!holds("9223372036854775807", "9223372036854775808.0", numbers));
}

#[test]
fn a_tolerance_hides_no_other_difference() {
    let loose = "-ALLOW float-digits 9, list-order, number-form; -EXPECT a = b";
    for (value, changes) in [
        ("[1.5, 2.5] | 3.5", &[("1.5", "7.5"), (", 2.5", ""), (" | 3.5", "")][..]),
        ("{p: 1.5, q: 2.5}", &[("p", "a"), ("1.5", "7.5"), (", q: 2.5", "")]),
        ("(:A {p: 1.5})", &[("A", "Z"), ("1.5", "7.5")]),
        ("[:A {p: 1.5}]", &[("A", "Z"), ("1.5", "7.5")]),
        ("<(:B)-[:A {p: 1.5}]->(:C {p: 2.5})>", &[("A", "Z"), ("1.5", "7.5"), ("2.5", "7.5")]),
        ("point({srid: 9157, x: 1.5, y: 2.5, z: 3.5})", &[("9157", "4979"), ("3.5", "7.5")]),
        ("point({srid: 7203, x: 1.5, y: 2.5})", &[("1.5", "7.5"), ("2.5", "7.5")]),
    ] {
        assert!(holds(value, &value.replace(".5", ".50000000001"), loose), "{value}");
        for (part, other) in changes {
            let changed = value.replacen(part, other, 1);
            assert!(!holds(value, &changed, loose), "{changed}");
        }
    }
    assert!(!holds("<(:A)-[:T]->(:A)>", "<(:A)<-[:T]-(:A)>", loose));
    assert!(!holds("<(:A)-[:T]->(:A)>", "<(:A)>", loose));
    assert!(holds("3", "3.00000000001", loose) && !holds("3", "3.1", loose));
}

#[test]
fn floats_within_the_tolerance_raise_no_alarm() {
    let close = "-ALLOW float-digits 9, list-order; -EXPECT a = b";
    // The rounding error reverses the sorted order of the rows.
    assert!(holds(
        "0.3 | 'x'; 0.30000000000000004 | 'y'",
        "0.30000000000000004 | 'x'; 0.3 | 'y'",
        close
    ));
    assert!(holds("1.2e-16; -0.0", "0.0; -5e-17", close));
    assert!(holds("[[0.3, 2.0], [0.30000000000000004, 1.0]]", "[[0.3, 1.0], [2.0, 0.3]]", close));
    assert!(holds("1e20", "1.0000000001e20", close));
    // Pairing the two equal rows would leave two that are too far apart.
    assert!(holds("1.0; 1.000000008", "1.000000008; 1.000000016", close));
    for (a, b) in
        [("1.0", "1.0000001"), ("1.0", "1"), ("NaN", "inf"), ("inf", "1e308"), ("inf", "-inf")]
    {
        assert!(!holds(a, b, close), "{a} and {b}");
    }
}

#[test]
fn distinct_rows_that_only_look_alike_make_a_check_void() {
    let void = Verdict::Void(Void::Indistinct);
    let rounded = "-ALLOW float-digits 15; -EXPECT distinct(a) = b";
    assert_eq!(verdict(rows("0.3; 0.3"), rows("0.3; 0.3"), rounded), void);
    assert_eq!(verdict(rows("(:A); (:A)"), rows("(:A); (:A)"), "-EXPECT distinct(a) = b"), void);
    assert!(!holds("0.3; 0.5", "0.3", rounded));
    let any_order = "-ALLOW list-order; -EXPECT distinct(a) = b";
    for (row, lines, may_differ) in [
        ("[1, 2]", any_order, true),
        ("[1]", any_order, false),
        ("[1, 2]", rounded, false),
        ("[0.3]", rounded, true),
        ("{p: 0.3}", rounded, true),
        ("opaque('x')", rounded, true),
        ("[:T]", rounded, true),
        ("[:T {k: 1}]", rounded, false),
        ("<({k: 1})-[:T]->({k: 2})>", rounded, true),
        ("<({k: 1})-[:T {k: 3}]->(:A)>", rounded, true),
        ("<({k: 1})-[:T {k: 3}]->({k: 2})>", rounded, false),
    ] {
        let twice = rows(&format!("{row}; {row}"));
        assert_eq!(verdict(twice.clone(), twice, lines) == void, may_differ, "{row}");
    }
    assert!(!holds(
        "(:A {k: 1}); (:A {k: 1})",
        "(:A {k: 1}); (:A {k: 1})",
        "-EXPECT distinct(a) = b"
    ));
}

#[test]
fn only_a_certain_order_is_judged() {
    let sorted = |a| holds(a, "", "-EXPECT a sorted by 0, 1 desc");
    assert!(sorted("1 | null; 1 | 'b'; 1 | 'a'; 1.5 | 0; null | 0"));
    for a in [
        "2 | 0; 1.5 | 0",
        "null | 0; 1 | 0",
        "1 | 1; 1 | 2",
        "time('10:00Z') | 0; time('10:30+01:00') | 0",
    ] {
        assert!(!sorted(a), "{a}");
    }
    for a in [
        "1 | 0; 'a' | 1",
        "NaN | 0; 1.0 | 1",
        "-0.0 | 0; 0.0 | 1",
        r"'\u{10000}' | 0; '\u{ffff}' | 1",
    ] {
        assert!(sorted(a), "{a}");
    }
    for (earlier, later) in [
        ("1", "1.5"),
        ("1.5", "2"),
        ("1.5", "2.5"),
        ("'a'", "'b'"),
        ("false", "true"),
        ("date('2020-01-01')", "date('2020-01-02')"),
        ("datetime('2020-01-01T10:30+01:00')", "datetime('2020-01-01T10:00Z')"),
    ] {
        assert!(holds(&format!("{earlier}; {later}"), "", "-EXPECT a sorted by 0"), "{earlier}");
        assert!(!holds(&format!("{later}; {earlier}"), "", "-EXPECT a sorted by 0"), "{earlier}");
    }
    assert!(!holds("0.3 | 2; 0.3 | 1", "", "-EXPECT a sorted by 0, 1"));
    assert!(!holds("0.5; 0.3", "", "-ALLOW float-digits 15; -EXPECT a sorted by 0"));
    assert!(holds("0.3 | 2; 0.3 | 1", "", "-ALLOW float-digits 15; -EXPECT a sorted by 0, 1"));
}

fn graph(nodes: i64, relationships: impl IntoIterator<Item = (i64, i64)>) -> Vec<Row> {
    let bare = || Value::map([]);
    let nodes = (0..nodes).map(|id| vec![id.into(), Value::list([]), bare(), Value::Null]);
    let joins =
        relationships.into_iter().map(|(a, b)| vec![a.into(), "T".into(), bare(), b.into()]);
    nodes.chain(joins).collect()
}

const SAME_GRAPH: &str = "-EXPECT a = b as graphs";

#[test]
fn graphs_are_compared_up_to_renaming() {
    let a = "1 | ['A', 'B'] | {p: 0.1} | null; 2 | [] | {} | null; 1 | 'T' | {} | 2";
    let b = "'y' | 'T' | {} | 'x'; 'x' | [] | {} | null; 'y' | ['B', 'A'] | {p: 0.1} | null";
    assert!(holds(a, b, SAME_GRAPH));
    assert!(!holds(a, &b.replace("'y' | 'T' | {} | 'x'", "'x' | 'T' | {} | 'y'"), SAME_GRAPH));
    assert!(!holds(a, &b.replace("{} | 'x'", "{} | 'gone'"), SAME_GRAPH));
    let more = format!("{b}; 'x' | 'T' | {{}} | 'x'");
    let Verdict::Fails { mismatches, .. } = verdict(rows(a), rows(&more), SAME_GRAPH) else {
        panic!("it held")
    };
    assert_eq!(mismatches[0].left, rows("(:A:B {p: 0.1}); (); <(:A:B {p: 0.1})-[:T]->()>"));
    assert_eq!(mismatches[0].only_right, rows("<()-[:T]->()>"));
    let rounded = b.replace("0.1", "0.10000000000000002");
    assert!(!holds(a, &rounded, SAME_GRAPH));
    assert!(holds(a, &rounded, &format!("-ALLOW float-digits 15; {SAME_GRAPH}")));
}

/// The neighbourhoods of all nodes look alike in these graphs, so only the search tells them apart.
#[test]
fn regular_graphs_are_told_apart() {
    let circulant = |jump: i64, names: [i64; 7]| {
        let join = |from: i64, by: i64| (names[from as usize], names[((from + by) % 7) as usize]);
        graph(7, (0..7).flat_map(|n| [join(n, 1), join(n, jump)]))
    };
    let plain = [0, 1, 2, 3, 4, 5, 6];
    for names in plain.into_iter().permutations(7).step_by(251) {
        let names = names.try_into().unwrap();
        // Jumps of 1 and 4 are those of 2 and 1, with every name multiplied by 4.
        for (jump, is_same) in [(1, false), (2, true), (3, false), (4, true), (6, false)] {
            let found = verdict(circulant(2, plain), circulant(jump, names), SAME_GRAPH);
            assert_eq!(is_held(found), is_same, "{jump} {names:?}");
        }
    }
    let rings = |sizes: [i64; 2]| {
        let ring =
            |first: i64, size: i64| (0..size).map(move |n| (first + n, first + (n + 1) % size));
        graph(6, ring(0, sizes[0]).chain(ring(sizes[0], sizes[1])))
    };
    assert!(is_held(verdict(rings([2, 4]), rings([4, 2]), SAME_GRAPH)));
    for [a, b] in [[[3, 3], [6, 0]], [[6, 0], [3, 3]], [[3, 3], [2, 4]]] {
        assert!(!is_held(verdict(rings(a), rings(b), SAME_GRAPH)), "{a:?} {b:?}");
    }
}

#[test]
fn large_graphs_of_identical_nodes_stay_within_the_budget() {
    type Joins = fn(i64) -> Option<(i64, i64)>;
    let families: [Joins; 5] = [
        |_| None,
        |n| (n % 2 == 1).then_some((n - 1, n)),
        |n| (n > 0).then_some((0, n)),
        |n| (n > 0).then_some((n - 1, n)),
        |n| Some((n, (n + 1) % 2000)),
    ];
    for joins in families {
        let joins = (0..2000).filter_map(joins).collect_vec();
        let renamed = joins.iter().map(|(a, b)| ((a * 7 + 3) % 2000, (b * 7 + 3) % 2000));
        assert!(is_held(verdict(graph(2000, joins.clone()), graph(2000, renamed), SAME_GRAPH)));
    }
    let ring = graph(2000, (0..6).map(|n| (n, (n + 1) % 6)));
    let triangles = graph(2000, (0..6).map(|n| (n, n / 3 * 3 + (n + 1) % 3)));
    assert!(!is_held(verdict(ring, triangles, SAME_GRAPH)));
}

#[test]
fn a_comparison_past_the_budget_is_void_and_one_of_2000_rows_is_not() {
    let floats = |count: i32, offset: f64| {
        (0..count).map(|n| vec![(f64::from(n) + offset).into()]).collect()
    };
    let close = "-ALLOW float-digits 9; -EXPECT a = b";
    assert!(is_held(verdict(floats(2000, 0.0), floats(2000, 1e-10), close)));
    assert!(!is_held(verdict(floats(2000, 0.0), floats(2000, 0.5), close)));
    assert_eq!(verdict(floats(9000, 0.0), floats(9000, 0.5), close), Verdict::Void(Void::Budget));
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn a_float_printed_with_15_digits_is_itself(float in prop_oneof![proptest::num::f64::ANY, Just(f64::MAX)]) {
        let printed = format!("{:?}", format!("{float:.14e}").parse::<f64>().unwrap());
        let exact = format!("{float:?}");
        prop_assert!(holds(&exact, &printed, "-ALLOW float-digits 15; -EXPECT a = b"));
    }

    #[test]
    fn tolerant_bags_agree_with_trying_every_pairing(a in vec((0..4, 0..4), 5), b in vec((0..4, 0..4), 5)) {
        let near = |a: &(i32, i32), b: &(i32, i32)| (a.0 - b.0).abs() <= 1 && (a.1 - b.1).abs() <= 1;
        let expected = b.iter().permutations(5).any(|b| a.iter().zip(b).all(|(a, b)| near(a, b)));
        let float = |steps: i32| Value::from(f64::from(steps) * 0.007);
        let bag = |rows: &[(i32, i32)]| rows.iter().map(|row| vec![float(row.0), float(row.1)]).collect();
        let found = verdict(bag(&a), bag(&b), "-ALLOW float-digits 3; -EXPECT a = b");
        prop_assert_eq!(is_held(found), expected);
    }

    #[test]
    fn graphs_agree_with_trying_every_renaming(
        a in vec((0..5i64, 0..5i64), 1..8),
        names in Just(vec![0i64, 1, 2, 3, 4]).prop_shuffle(),
        swap in (0..8usize, 0..8usize),
    ) {
        let renamed = |names: &[i64]| a.iter().map(|(x, y)| (names[*x as usize], names[*y as usize])).collect_vec();
        // Swapping two ends keeps every degree, so counting cannot tell the graphs apart.
        let mut b = renamed(&names);
        let (first, second) = (swap.0 % b.len(), swap.1 % b.len());
        (b[first].1, b[second].1) = (b[second].1, b[first].1);
        let expected = (0..5).permutations(5).any(|names| renamed(&names).iter().sorted().eq(b.iter().sorted()));
        prop_assert_eq!(is_held(verdict(graph(5, a.clone()), graph(5, b), SAME_GRAPH)), expected);
    }
}
