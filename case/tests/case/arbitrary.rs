//! Strategies for values and case files, with the awkward text that the format must survive.

use std::sync::Arc;

use chrono::{NaiveDate, NaiveTime};
use gdbfuzz_case::*;
use gdbfuzz_graph::*;
use proptest::collection::{btree_map, btree_set, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

pub fn config(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

const AWKWARD: &[&str] = &[
    "\n", "\r\n", " ", "\t", "'", "\"", "\\", ";", "#", "//", "|", "-", "--", "---- ok", "-CASE",
    "-1", "-inf", "${x}", "[", "=", ",", "(", ")", "+", "\0", "\u{1b}", "\u{feff}", "\u{a0}",
    "\u{2028}", "é", "e\u{301}", "😀", "a", "RETURN 1", "as", "in", "within", "sum", "null",
];

pub fn text() -> BoxedStrategy<String> {
    let piece = prop_oneof![
        9 => select(AWKWARD).prop_map(String::from),
        1 => any::<char>().prop_map(String::from),
    ];
    vec(piece, 0..5).prop_map(|pieces| pieces.concat()).boxed()
}

fn float() -> impl Strategy<Value = f64> {
    prop_oneof![any::<u64>().prop_map(f64::from_bits), proptest::num::f64::ANY, Just(1.0)]
}

fn integer() -> impl Strategy<Value = i64> {
    prop_oneof![any::<i64>(), -100..100i64, Just(i64::MIN), Just(i64::MAX)]
}

fn date() -> impl Strategy<Value = NaiveDate> {
    let days = prop_oneof![-90_000_000..90_000_000, -1000..800_000];
    days.prop_filter_map("a date", NaiveDate::from_num_days_from_ce_opt)
}

fn nanos() -> impl Strategy<Value = u32> {
    prop_oneof![Just(0), Just(500_000_000), 0..1_000_000_000u32]
}

fn time() -> impl Strategy<Value = NaiveTime> {
    (0..86_400u32, nanos()).prop_filter_map("a time", |(seconds, nanos)| {
        NaiveTime::from_num_seconds_from_midnight_opt(seconds, nanos)
    })
}

fn temporal() -> impl Strategy<Value = Value> {
    let offset = || prop_oneof![Just(0), Just(3600), -64_800..64_800];
    prop_oneof![
        date().prop_map(Value::Date),
        time().prop_map(Value::LocalTime),
        (time(), offset())
            .prop_map(|(local, offset_seconds)| Value::Time(Time { local, offset_seconds })),
        (date(), time()).prop_map(|(date, time)| Value::LocalDateTime(date.and_time(time))),
        (date(), time(), offset(), option::of(text())).prop_map(|(date, time, offset, zone)| {
            let (local, zone) = (date.and_time(time), zone.map(Arc::from));
            Value::DateTime(DateTime { local, offset_seconds: offset, zone })
        }),
        (integer(), integer(), integer(), nanos()).prop_map(|(months, days, seconds, nanos)| {
            Value::Duration(Duration { months, days, seconds, nanos })
        }),
    ]
}

pub fn value() -> BoxedStrategy<Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        integer().prop_map(Value::from),
        float().prop_map(Value::from),
        text().prop_map(Value::from),
        text().prop_map(|text| Value::Opaque(text.into())),
        (any::<u16>(), float(), float(), option::of(float()))
            .prop_map(|(srid, x, y, z)| Value::Point(Point { srid, x, y, z })),
        temporal(),
        temporal(),
    ];
    let nested = leaf.prop_recursive(3, 12, 3, |inner| {
        let properties = btree_map(text(), inner.clone(), 0..3).boxed();
        let node = (btree_set(text(), 0..3), properties.clone())
            .prop_map(|(labels, properties)| Node { id: 0, labels, properties })
            .boxed();
        let relationship = (text(), properties.clone())
            .prop_map(|(kind, properties)| Relationship { kind, properties, ..Default::default() })
            .boxed();
        let hops = vec((relationship.clone(), any::<bool>(), node.clone()), 0..3);
        prop_oneof![
            vec(inner, 0..3).prop_map(Value::list),
            properties.prop_map(Value::map),
            node.clone().prop_map(|node| Value::Node(node.into())),
            relationship.prop_map(|each| Value::Relationship(each.into())),
            (node, hops).prop_map(|(first, hops)| path(first, hops)),
        ]
    });
    nested.boxed()
}

fn path(first: Node, hops: Vec<(Relationship, bool, Node)>) -> Value {
    let mut path = Path { nodes: vec![first.into()], relationships: Vec::new() };
    for ((via, forward, to), id) in hops.into_iter().zip(1..) {
        let (start, end) = if forward { (id - 1, id) } else { (id, id - 1) };
        path.relationships.push(Relationship { start, end, ..via }.into());
        path.nodes.push(Node { id, ..to }.into());
    }
    Value::Path(path.into())
}

fn parameters() -> impl Strategy<Value = Parameters> {
    btree_map(text(), value(), 0..2)
}

fn statement() -> BoxedStrategy<Statement> {
    let side = select(&[Side::Main, Side::Against, Side::Both][..]);
    (text(), parameters(), any::<bool>(), option::of(text()), side)
        .prop_map(|(text, parameters, writes, name, side)| Statement {
            text,
            parameters,
            writes,
            name,
            side,
            ..Statement::default()
        })
        .boxed()
}

fn simple_step() -> impl Strategy<Value = Step> {
    let others = select(vec![Step::Clear, Step::Reset, Step::AwaitIndexes]);
    prop_oneof![3 => statement().prop_map(Step::from), 1 => others]
}

fn term(names: Vec<String>) -> BoxedStrategy<Term> {
    let term = select(names).prop_map(Term::Named).prop_recursive(3, 8, 3, |inner| {
        let boxed = inner.clone().prop_map(Box::new);
        prop_oneof![
            vec(inner, 0..4).prop_map(Term::Sum),
            boxed.clone().prop_map(Term::Distinct),
            boxed.clone().prop_map(Term::Count),
            boxed.clone().prop_map(Term::True),
            boxed.clone().prop_map(Term::NotTrue),
            (boxed, vec(0..9usize, 0..3)).prop_map(|(rows, columns)| Term::Columns(rows, columns)),
        ]
    });
    term.boxed()
}

fn relation(term: BoxedStrategy<Term>) -> BoxedStrategy<Relation> {
    let key =
        (0..9usize, any::<bool>()).prop_map(|(column, descending)| SortKey { column, descending });
    let relation = (0..5, term.clone(), term, vec(key, 0..3));
    let relation = relation.prop_map(|(kind, left, right, keys)| match kind {
        0 => Relation::Equal(left, right),
        1 => Relation::Within(left, right),
        2 => Relation::Sequence(left, right),
        3 => Relation::SameGraph(left, right),
        _ => Relation::Sorted(left, keys),
    });
    relation.boxed()
}

fn check() -> impl Strategy<Value = Check> {
    let source = (text(), text(), parameters(), vec(text(), 0..3), any::<u64>()).prop_map(
        |(rule, query, parameters, features, shape)| Source {
            rule,
            query,
            parameters,
            features,
            shape,
        },
    );
    let tolerance =
        any::<(bool, bool, Option<u8>)>().prop_map(|(list_order, number_form, float_digits)| {
            Tolerance { list_order, number_form, float_digits }
        });
    let tables = btree_map(text(), vec(vec(value(), 0..3), 0..3), 1..3);
    let parts = (text(), option::of(source), vec(simple_step(), 0..3), tables, tolerance);
    parts.prop_flat_map(|(oracle, source, mut steps, tables, tolerance)| {
        let mut names: Vec<String> = tables.keys().cloned().collect();
        for step in &mut steps {
            if let Step::Statement(statement) = step {
                statement.name.take_if(|name| names.contains(name));
                names.extend(statement.name.clone());
            }
        }
        let tables = tables.into_iter().collect();
        let check = Check { oracle, source, steps, tables, tolerance, ..Check::default() };
        let term = term(names);
        let relations = || vec(relation(term.clone()), 0..3);
        (relations(), relations(), vec(term.clone(), 0..2)).prop_map(
            move |(assumptions, expectations, witnesses)| Check {
                assumptions,
                expectations,
                witnesses,
                ..check.clone()
            },
        )
    })
}

fn header() -> impl Strategy<Value = Header> {
    let names = || vec(text(), 0..3);
    let origin =
        (text(), text(), any::<(u64, u64)>(), names(), names(), names(), option::of(text()))
            .prop_map(
                |(gdbfuzz_version, dialect, (seed, iteration), oracles, focus, without, preset)| {
                    Origin {
                        gdbfuzz_version,
                        dialect,
                        seed,
                        iteration,
                        oracles,
                        focus,
                        without,
                        corpus: preset.clone(),
                        preset,
                    }
                },
            );
    (option::of(text()), option::of(text()), vec((text(), text()), 0..3), option::of(origin))
        .prop_map(|(engine, against, engine_options, origin)| Header {
            engine,
            against,
            engine_options,
            origin,
        })
}

pub fn case_file() -> impl Strategy<Value = CaseFile> {
    let step = prop_oneof![simple_step(), check().prop_map(Step::from)];
    let case = (text(), vec(step, 0..4)).prop_map(|(name, steps)| Case { name, steps });
    (header(), vec(case, 1..3)).prop_map(|(header, cases)| CaseFile { header, cases })
}
