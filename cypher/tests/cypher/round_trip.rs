//! Printing any tree and parsing the text gives the tree again.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Type, parse_query};
use proptest::collection::vec;
use proptest::option::of as maybe;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

type Exprs = BoxedStrategy<Expr>;

fn name() -> impl Strategy<Value = String> + Clone {
    select(&["a", "b", "n0", "end", "NULL", "count", "e", "a b", "é`", "1"][..])
        .prop_map(String::from)
}

fn leaf() -> impl Strategy<Value = Expr> {
    use proptest::num::f64::{NEGATIVE, NORMAL, POSITIVE, SUBNORMAL};
    prop_oneof![
        Just(Expr::NULL),
        Just(Expr::CountStar),
        any::<bool>().prop_map(Expr::of),
        prop_oneof![-3..3_i64, any::<i64>(), Just(i64::MIN)].prop_map(Expr::of),
        (POSITIVE | NEGATIVE | NORMAL | SUBNORMAL).prop_map(Expr::of),
        vec(any::<char>(), 0..4).prop_map(|text| Expr::of(String::from_iter(text))),
        name().prop_map(Expr::Variable),
        name().prop_map(Expr::Parameter),
    ]
}

fn labels() -> impl Strategy<Value = LabelExpr> {
    let leaf = prop_oneof![4 => name().prop_map(LabelExpr::Name), 1 => Just(LabelExpr::Any)];
    let tree = leaf.prop_recursive(3, 6, 2, |inner| {
        let inner = inner.prop_map(Box::new);
        prop_oneof![
            inner.clone().prop_map(LabelExpr::Not),
            (inner.clone(), inner.clone()).prop_map(|(a, b)| LabelExpr::And(a, b)),
            (inner.clone(), inner).prop_map(|(a, b)| LabelExpr::Or(a, b)),
        ]
    });
    // `:A:B:C` does not show how it is grouped.
    tree.prop_map(|labels| {
        let names = labels.conjunction().into_iter().flatten().map(String::from);
        LabelExpr::all(names).unwrap_or(labels.clone())
    })
}

const CALL_MODES: [CallMode; 4] = [
    CallMode::Plain,
    CallMode::Optional,
    CallMode::InTransactions { rows: None },
    CallMode::InTransactions { rows: Some(2) },
];

fn range() -> impl Strategy<Value = Range> {
    (0..3_u32, maybe(0..4_u32)).prop_map(|(min, max)| Range { min, max })
}

fn node(expr: &Exprs) -> impl Strategy<Value = NodePattern> + use<> {
    (maybe(name()), maybe(labels()), properties(expr), rarely(expr)).prop_map(
        |(variable, labels, properties, filter)| NodePattern {
            variable,
            labels,
            properties,
            filter,
        },
    )
}

fn rarely(expr: &Exprs) -> impl Strategy<Value = Option<Expr>> + use<> {
    proptest::option::weighted(0.2, expr.clone())
}

fn properties(expr: &Exprs) -> impl Strategy<Value = Option<Expr>> + use<> {
    (name(), rarely(expr)).prop_map(|(key, value)| Some(Expr::Map(vec![(key, value?)])))
}

/// One or two relationships.
fn chain(expr: &Exprs) -> BoxedStrategy<Pattern> {
    let direction = select(&[Direction::Left, Direction::Right, Direction::Either][..]);
    let link =
        (maybe(name()), direction, maybe(labels()), maybe(range()), properties(expr), rarely(expr))
            .prop_map(|(variable, direction, types, length, properties, filter)| {
                let recursion = Recursion::default();
                RelationshipPattern {
                    variable,
                    direction,
                    types,
                    length,
                    recursion,
                    properties,
                    filter,
                }
            });
    let join = |pattern: Pattern, (link, node)| pattern.then(link, node);
    (node(expr), vec((link, node(expr)), 1..3))
        .prop_map(move |(start, hops)| hops.into_iter().fold(Pattern::of(start), join))
        .boxed()
}

fn pattern(expr: &Exprs) -> BoxedStrategy<Pattern> {
    let group = (chain(expr), rarely(expr), range(), node(expr)).prop_map(
        |(pattern, filter, times, node)| Hop {
            segment: Segment::Quantified { pattern: Box::new(pattern), filter, times },
            node,
        },
    );
    let shortest = [
        Shortest::One,
        Shortest::All,
        Shortest::AnySelector,
        Shortest::AllSelector,
        Shortest::Paths(2),
        Shortest::Groups(1),
        Shortest::Any(3),
        Shortest::Every,
    ];
    (
        maybe(name()),
        maybe(select(shortest.to_vec())),
        chain(expr),
        proptest::option::weighted(0.2, group),
    )
        .prop_map(|(variable, shortest, mut chain, group)| {
            chain.hops.extend(group);
            Pattern { variable, shortest, ..chain }
        })
        .boxed()
}

fn matching(expr: &Exprs) -> impl Strategy<Value = Clause> + use<> {
    let hint = (name(), name(), vec(name(), 1..3))
        .prop_map(|(variable, label, keys)| Hint::Index { variable, label, keys });
    let mode = select(&[MatchMode::DifferentRelationships, MatchMode::RepeatableElements][..]);
    (any::<bool>(), maybe(mode), vec(pattern(expr), 1..3), vec(hint, 0..2), maybe(expr.clone()))
        .prop_map(|(optional, mode, patterns, hints, filter)| {
            Clause::Match(Match { optional, mode, patterns, hints, filter })
        })
}

fn expr() -> Exprs {
    use BinaryOp::*;
    let binary = [
        Or,
        Xor,
        And,
        Concatenate,
        Equal,
        NotEqual,
        Less,
        GreaterOrEqual,
        In,
        StartsWith,
        Contains,
        Matches,
        Add,
        Subtract,
        Multiply,
        Divide,
        Modulo,
        Power,
    ];
    let unary = [UnaryOp::Not, UnaryOp::Minus, UnaryOp::Plus, UnaryOp::IsNull, UnaryOp::IsNotNull];
    let types = [Type::INTEGER, Type::NUMBER, Type::STRING.list()];
    let deeper = move |inner: Exprs| {
        let one = || inner.clone().prop_map(Box::new);
        prop_oneof![
            12 => (one(), select(binary.to_vec()), one()).prop_map(|(a, op, b)| Expr::Binary(op, a, b)),
            4 => (select(unary.to_vec()), one()).prop_map(|(op, a)| Expr::Unary(op, a)),
            1 => vec(inner.clone(), 0..3).prop_map(Expr::List),
            1 => vec((name(), inner.clone()), 0..3).prop_map(Expr::Map),
            1 => (one(), name()).prop_map(|(a, key)| Expr::Property(a, key)),
            1 => (one(), one()).prop_map(|(a, b)| Expr::Subscript(a, b)),
            1 => (one(), maybe(one()), maybe(one())).prop_map(|(list, from, to)| Expr::Slice { list, from, to }),
            1 => (one(), labels()).prop_map(|(a, labels)| Expr::HasLabels(a, labels)),
            1 => (one(), select(types.to_vec())).prop_map(|(a, of)| Expr::IsType(a, of)),
            1 => vec(inner.clone(), 0..3).prop_map(|arguments| Expr::call("point.distance", arguments)),
            1 => (maybe(one()), vec((inner.clone(), inner.clone()), 1..3), maybe(one()))
                .prop_map(|(subject, arms, otherwise)| Expr::Case { subject, arms, otherwise }),
            1 => (name(), one(), maybe(one()), maybe(one()))
                .prop_map(|(variable, list, filter, map)| Expr::Comprehension { variable, list, filter, map }),
            1 => (name(), one(), one()).prop_map(|(variable, list, test)| {
                Expr::Quantified { quantifier: Quantifier::Any, variable, list, test }
            }),
            1 => (name(), one(), name(), one(), one()).prop_map(|(accumulator, initial, variable, list, step)| {
                Expr::Reduce { accumulator, initial, variable, list, step }
            }),
            1 => (name(), name(), inner.clone()).prop_map(|(variable, key, value)| {
                let items = vec![MapItem::Property(key.clone()), MapItem::Entry(key, value)];
                Expr::MapProjection { variable, items }
            }),
            1 => chain(&inner).prop_map(|pattern| Expr::Pattern(Box::new(pattern))),
            1 => (chain(&inner), maybe(one()), one()).prop_map(|(pattern, filter, map)| {
                Expr::PatternComprehension { pattern: Box::new(pattern), filter, map }
            }),
            1 => (select(&[SubqueryKind::Exists, SubqueryKind::Count][..]), matching(&inner))
                .prop_map(|(kind, clause)| Expr::Subquery(kind, Box::new(Query::of(vec![clause])))),
        ]
    };
    leaf().prop_recursive(3, 24, 2, deeper).boxed()
}

fn clause() -> impl Strategy<Value = Clause> {
    let expr = expr();
    let item = (expr.clone(), maybe(name())).prop_map(|(expr, alias)| Item { expr, alias });
    let key =
        (expr.clone(), any::<bool>()).prop_map(|(expr, descending)| SortItem { expr, descending });
    let projection =
        (any::<[bool; 2]>(), vec(item, 1..3), vec(key, 0..2), rarely(&expr), rarely(&expr))
            .prop_map(|([distinct, star], items, order, skip, limit)| Projection {
                distinct,
                star,
                items,
                order,
                skip,
                limit,
                spelling: Spelling::With,
            })
            .boxed();
    let set =
        prop_oneof![
            (expr.clone(), name(), expr.clone())
                .prop_map(|(target, key, value)| SetItem::Property { target, key, value }),
            (name(), expr.clone())
                .prop_map(|(variable, value)| SetItem::Update { variable, value }),
            (name(), vec(name(), 1..3))
                .prop_map(|(variable, labels)| SetItem::Labels { variable, labels }),
        ];
    let simple = prop_oneof![
        matching(&expr),
        projection.clone().prop_map(Clause::Return),
        (projection, maybe(expr.clone()))
            .prop_map(|(projection, filter)| Clause::With { projection, filter }),
        (expr.clone(), name()).prop_map(|(list, variable)| Clause::Unwind { list, variable }),
        vec(chain(&expr), 1..3).prop_map(Clause::Create),
        (chain(&expr), vec(set.clone(), 0..2), vec(set.clone(), 0..2)).prop_map(
            |(pattern, on_create, on_match)| Clause::Merge { pattern, on_create, on_match }
        ),
        vec(set, 1..3).prop_map(Clause::Set),
        (expr.clone(), name())
            .prop_map(|(target, key)| Clause::Remove(vec![RemoveItem::Property { target, key }])),
        (any::<bool>(), vec(expr.clone(), 1..3))
            .prop_map(|(detach, targets)| Clause::Delete { detach, targets }),
    ];
    simple.prop_recursive(1, 4, 2, move |inner| {
        prop_oneof![
            (name(), expr.clone(), vec(inner.clone(), 1..3))
                .prop_map(|(variable, list, body)| Clause::Foreach { variable, list, body }),
            (
                maybe(vec(name(), 0..3).prop_map(Imports::Named)),
                vec(inner, 1..3),
                select(&CALL_MODES[..])
            )
                .prop_map(|(imports, body, mode)| Clause::Call {
                    imports,
                    body: Query::of(body),
                    mode
                }),
        ]
    })
}

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn expressions(expr in expr()) {
        let query = Query::of(vec![Clause::Return(Projection::of([Item { expr, alias: None }]))]);
        prop_assert_eq!(parse_query(&query.to_string()), Ok(query.clone()), "{}", query);
    }

    #[test]
    fn queries(branches in vec(vec(clause(), 1..3), 1..3), all: bool) {
        let query = Query { union_all: all && branches.len() > 1, branches };
        prop_assert_eq!(parse_query(&query.to_string()), Ok(query.clone()), "{}", query);
    }
}
