use super::expressions::{items_of, replaced, substituted};
use super::patterns;
use super::variants::{Variants, shorter, shorter_but_some};

use crate::ast::*;
use crate::procedure::Procedure;

/// Whether the query can be printed: no list that needs an item is empty.
pub(super) fn is_complete(query: &Query) -> bool {
    !query.any(|part| match part {
        Part::Clauses(clauses) => clauses.is_empty(),
        Part::Clause(Clause::With { projection, .. } | Clause::Return(projection)) => {
            projection.items.is_empty() && !projection.star
        }
        Part::Node(NodePattern { properties: Some(properties), .. })
        | Part::Relationship(RelationshipPattern { properties: Some(properties), .. }) => {
            !matches!(
                properties,
                Expr::Map(_) | Expr::Parameter(_) | Expr::Literal(gdbfuzz_graph::Value::Map(_))
            )
        }
        _ => false,
    })
}

pub(super) fn of_query(query: &Query) -> Vec<Query> {
    if let [only] = &query.branches[..] {
        return only.iter().flat_map(Clause::arms).cloned().collect();
    }
    let width = |branch: &Vec<Clause>| match branch.last() {
        Some(Clause::Return(projection)) => projection.items.len(),
        _ => 0,
    };
    Variants::of(query)
        .edit(|query| query.union_all = true)
        .each(shorter_but_some(&query.branches), |query, branches| {
            query.union_all &= branches.len() > 1;
            query.branches = branches;
        })
        // The branches must keep the same columns.
        .each(0..query.branches.iter().map(width).min().unwrap_or(0), |query, column| {
            for branch in &mut query.branches {
                if let Some(Clause::Return(projection)) = branch.last_mut() {
                    projection.items.remove(column);
                }
            }
        })
        .all
}

pub(super) fn of_list(clauses: &[Clause]) -> Vec<Vec<Clause>> {
    let mut all = shorter_but_some(clauses);
    for (at, clause) in clauses.iter().enumerate() {
        let (before, after) = (&clauses[..at], clauses[at + 1..].to_vec());
        all.push(clauses[at..].to_vec());
        all.push([before, after.get(1..).unwrap_or_default()].concat());
        all.extend(dissolved(clause, &after).into_iter().map(|rest| [before, &rest].concat()));
        all.extend(split(clause).map(|both| [before, &both, &after].concat()));
        if let Some((next, after)) = after.split_first() {
            all.extend(merged(clause, next).map(|both| [before, &[both], after].concat()));
        }
    }
    all
}

/// `clause` and those `after` it, with what the clause defines put where it is used.
fn dissolved(clause: &Clause, after: &Vec<Clause>) -> Vec<Vec<Clause>> {
    let for_each_item = |list: &Expr, variable: &str, body: &Vec<Clause>| {
        let items = items_of(list).into_iter();
        items.map(|item| defined(body, &[item.aliased(variable)])).collect::<Vec<_>>()
    };
    match clause {
        Clause::With { projection, filter } => {
            let filter = filter.clone().map(|filter| Clause::With {
                projection: Projection::star(),
                filter: Some(filter),
            });
            let filtered: Vec<_> = filter.into_iter().chain(after.iter().cloned()).collect();
            let mut all =
                vec![defined(after, &projection.items), defined(&filtered, &projection.items)];
            for (at, item) in projection.items.iter().enumerate() {
                if matches!(item.expr, Expr::Variable(_)) {
                    all.push(defined(
                        &[std::slice::from_ref(clause), after].concat(),
                        std::slice::from_ref(item),
                    ));
                }
                let mut rest = vec![clause.clone()];
                if let Clause::With { projection, .. } = &mut rest[0] {
                    projection.items.remove(at);
                }
                rest.extend(after.iter().cloned());
                all.push(defined(&rest, std::slice::from_ref(item)));
            }
            all
        }
        Clause::Unwind { list, variable } => {
            let mut all = for_each_item(list, variable, after);
            // Some engines unwind what is no list to itself.
            if matches!(list, Expr::Variable(_)) {
                all.push(defined(after, &[list.clone().aliased(variable)]));
            }
            all.extend(items_of(list).into_iter().map(|item| {
                let with = Clause::With {
                    projection: Projection::of([item.aliased(variable)]),
                    filter: None,
                };
                [&[with], &after[..]].concat()
            }));
            all
        }
        Clause::Foreach { variable, list, body } => {
            let bodies = for_each_item(list, variable, body).into_iter().chain([body.clone()]);
            let unwind = Clause::Unwind { list: list.clone(), variable: variable.clone() };
            let unwound = [&[unwind], &body[..]].concat();
            bodies.chain([unwound]).map(|body| [&body[..], after].concat()).collect()
        }
        Clause::Merge { pattern, on_create, on_match } => {
            let found = Clause::matching([pattern.clone()], None);
            let made = Clause::Create(vec![pattern.clone()]);
            let ways = [(found, on_match), (made, on_create)].into_iter();
            ways.filter(|(_, items)| !items.is_empty())
                .map(|(first, items)| [&[first, Clause::Set(items.clone())], &after[..]].concat())
                .collect()
        }
        Clause::Call { body, .. } => {
            let spliced = |branch: &Vec<Clause>| match branch.split_last() {
                Some((Clause::Return(projection), body)) => {
                    let with = Clause::With { projection: projection.clone(), filter: None };
                    vec![
                        [body, &[with], after].concat(),
                        [body, &defined(after, &projection.items)].concat(),
                    ]
                }
                _ => vec![[&branch[..], after].concat()],
            };
            body.branches.iter().flat_map(spliced).collect()
        }
        _ => Vec::new(),
    }
}

/// `clauses` with each item's expression in the place of its alias.
fn defined(clauses: &[Clause], items: &[Item]) -> Vec<Clause> {
    let mut clauses = clauses.to_vec();
    let mut pairs = Vec::new();
    for Item { expr, alias } in items {
        match (expr, alias) {
            (_, None) => {}
            // A variable can also stand where an expression cannot, as in a pattern.
            (Expr::Variable(variable), Some(alias)) => rename(&mut clauses, &mut |kind, name| {
                if kind == NameKind::Variable && name == alias {
                    name.clone_from(variable);
                }
            }),
            (_, Some(alias)) => pairs.push((Expr::variable(alias), expr.clone())),
        }
    }
    keeping_names(&clauses, |clauses| substituted(clauses, &pairs))
}

/// Applies a change of expressions so that `WITH x` becomes `WITH 1 AS x`, and not `WITH 1`.
pub(super) fn keeping_names<T: Walk + Clone>(tree: &T, change: impl FnOnce(&T) -> T) -> T {
    fn set_aliases(tree: &mut impl Walk, alias: impl Fn(&Item) -> Option<String>) {
        tree.walk_mut(|part| {
            if let PartMut::Clause(Clause::With { projection, .. } | Clause::Return(projection)) =
                part
            {
                projection.items.iter_mut().for_each(|item| item.alias = alias(item));
            }
        });
    }
    let mut named = tree.clone();
    set_aliases(&mut named, |item| item.name().map(String::from));
    let mut changed = change(&named);
    set_aliases(&mut changed, |item| {
        item.alias.clone().filter(|alias| item.expr != Expr::variable(alias))
    });
    changed
}

/// A MATCH of several patterns as two clauses, so that a comma stays only if the fault needs it.
fn split(clause: &Clause) -> Option<[Clause; 2]> {
    let Clause::Match(whole @ Match { patterns, .. }) = clause else { return None };
    let (first, rest) = patterns.split_first().filter(|(_, rest)| !rest.is_empty())?;
    let first =
        Match { optional: whole.optional, patterns: vec![first.clone()], ..Match::default() };
    Some([first, Match { patterns: rest.to_vec(), ..whole.clone() }].map(Clause::Match))
}

/// Two neighbouring clauses as one.
fn merged(first: &Clause, second: &Clause) -> Option<Clause> {
    let both =
        |left: &Option<Expr>, right: &Option<Expr>| Expr::all(left.iter().chain(right).cloned());
    match (first, second) {
        (Clause::Match(first), Clause::With { filter, .. }) => {
            Some(Clause::Match(Match { filter: both(&first.filter, filter), ..first.clone() }))
        }
        (Clause::With { projection, filter }, Clause::With { filter: next, .. }) => {
            Some(Clause::With { projection: projection.clone(), filter: both(filter, next) })
        }
        (Clause::Match(first), Clause::Match(second)) => Some(Clause::Match(Match {
            patterns: [&first.patterns[..], &second.patterns].concat(),
            filter: both(&first.filter, &second.filter),
            ..first.clone()
        })),
        _ => None,
    }
}

/// Where any write will do it is `CREATE ()`, and where any source of rows will, `MATCH ()`.
pub(super) fn of_clause(clause: &Clause) -> Vec<Clause> {
    let patterns = vec![Pattern::default()];
    let plainest = match clause {
        Clause::With { .. } | Clause::Unwind { .. } | Clause::LoadCsv { .. } => {
            Some(Clause::Match(Match { patterns, ..Match::default() }))
        }
        _ => clause.is_update().then_some(Clause::Create(patterns)),
    };
    of_its_kind(clause).into_iter().chain(plainest).collect()
}

fn of_its_kind(clause: &Clause) -> Vec<Clause> {
    match clause.clone() {
        Clause::Match(inner) => of_match(&inner).into_iter().map(Clause::Match).collect(),
        Clause::Unwind { .. } | Clause::Foreach { .. } => Vec::new(),
        Clause::Finish => vec![Clause::returning([Expr::of(1)])],
        Clause::Procedure { call, filter } => of_procedure(call, filter),
        Clause::LoadCsv { has_headers, url, variable } => {
            let line = Expr::List(vec![Expr::of("a")]);
            let unwind =
                Clause::Unwind { list: Expr::List(vec![line]), variable: variable.clone() };
            [unwind]
                .into_iter()
                .chain(has_headers.then_some(Clause::LoadCsv { has_headers: false, url, variable }))
                .collect()
        }
        Clause::With { projection, filter } => of_projection(&projection)
            .into_iter()
            .map(|projection| Clause::With { projection, filter: filter.clone() })
            .chain([Clause::With { projection: projection.clone(), filter: None }])
            .collect(),
        Clause::Return(projection) => {
            of_projection(&projection).into_iter().map(Clause::Return).collect()
        }
        Clause::Call { imports, body, mode } => {
            let mut all = vec![(None, mode), (imports.clone(), CallMode::Plain)];
            if let Some(Imports::Named(names)) = imports {
                all.extend(
                    shorter(&names).into_iter().map(|names| (Some(Imports::Named(names)), mode)),
                );
            }
            all.into_iter()
                .map(|(imports, mode)| Clause::Call { imports, body: body.clone(), mode })
                .collect()
        }
        Clause::When { arms, otherwise } => {
            let fewer = shorter_but_some(&arms)
                .into_iter()
                .map(|arms| Clause::When { arms, otherwise: otherwise.clone() });
            fewer.chain([Clause::When { arms, otherwise: None }]).collect()
        }
        Clause::Create(patterns) => {
            shorter_but_some(&patterns).into_iter().map(Clause::Create).collect()
        }
        Clause::Merge { pattern, on_create, on_match } => {
            let merge = |on_create, on_match| Clause::Merge {
                pattern: pattern.clone(),
                on_create,
                on_match,
            };
            let patterns = vec![pattern.clone()];
            let mut all = vec![
                Clause::Create(patterns.clone()),
                Clause::Match(Match { patterns, ..Match::default() }),
            ];
            all.extend(
                fewer_set_items(&on_create).into_iter().map(|items| merge(items, on_match.clone())),
            );
            all.extend(
                fewer_set_items(&on_match).into_iter().map(|items| merge(on_create.clone(), items)),
            );
            all
        }
        Clause::Set(items) => fewer_set_items(&items)
            .into_iter()
            .filter(|items| !items.is_empty())
            .map(Clause::Set)
            .collect(),
        Clause::Remove(items) => shorter_but_some(&items).into_iter().map(Clause::Remove).collect(),
        Clause::Delete { detach, targets } => shorter_but_some(&targets)
            .into_iter()
            .map(|targets| Clause::Delete { detach, targets })
            .chain([Clause::Delete { detach: false, targets: targets.clone() }])
            .collect(),
    }
}

/// Where any elements will do, they come from a MATCH.
fn of_procedure(call: Invocation, filter: Option<Expr>) -> Vec<Clause> {
    let scans = call.yields.iter().map(|(_, variable)| {
        Clause::matching([Pattern::of(NodePattern::named(variable))], filter.clone())
    });
    let fewer = shorter_but_some(&call.yields).into_iter().map(|yields| Clause::Procedure {
        call: Invocation { yields, ..call.clone() },
        filter: filter.clone(),
    });
    let plainest =
        plainest_call(&call).map(|call| Clause::Procedure { call, filter: filter.clone() });
    let unfiltered = Clause::Procedure { call: call.clone(), filter: None };
    scans.chain(fewer).chain(plainest).chain([unfiltered]).collect()
}

/// Where any procedure will do it is always the same one, or each would give a finding of its own.
fn plainest_call(call: &Invocation) -> Option<Invocation> {
    let [(_, variable)] = call.yields.as_slice() else { return None };
    let procedure = Procedure::plainest()?;
    let yields = vec![(procedure.columns[0].0.into(), variable.clone())];
    let arguments = vec![Expr::Map(Vec::new())];
    (procedure != call.procedure).then_some(Invocation { procedure, arguments, yields })
}

fn fewer_set_items(items: &Vec<SetItem>) -> Vec<Vec<SetItem>> {
    let plainer = |item: &SetItem| match item {
        SetItem::Labels { variable, labels } => shorter_but_some(labels)
            .into_iter()
            .map(|labels| SetItem::Labels { variable: variable.clone(), labels })
            .collect(),
        SetItem::Replace { variable, .. } | SetItem::Update { variable, .. } => {
            vec![SetItem::Property {
                target: Expr::variable(variable),
                key: "p".into(),
                value: Expr::of(1),
            }]
        }
        SetItem::DynamicLabels {
            variable,
            names: Expr::Literal(gdbfuzz_graph::Value::String(name)),
        } => vec![SetItem::Labels { variable: variable.clone(), labels: vec![name.to_string()] }],
        SetItem::Property { .. } | SetItem::DynamicLabels { .. } => Vec::new(),
    };
    let variants = items.iter().enumerate().fold(Variants::of(items), |variants, (at, item)| {
        variants.each(plainer(item), |items, item| items[at] = item)
    });
    [shorter(items), variants.all].concat()
}

fn of_match(clause: &Match) -> Vec<Match> {
    Variants::of(clause)
        .edit(|clause| clause.optional = false)
        .edit(|clause| clause.mode = None)
        .edit(|clause| clause.filter = None)
        .edit(|clause| *clause = patterns::with_tests_in_where(clause))
        .edit(|clause| {
            if let Some(Expr::Pattern(pattern)) = clause.filter.take() {
                clause.patterns = vec![*pattern];
            }
        })
        .each(shorter(&clause.hints), |clause, hints| clause.hints = hints)
        .each(shorter_but_some(&clause.patterns), |clause, patterns| clause.patterns = patterns)
        .all
}

fn of_projection(projection: &Projection) -> Vec<Projection> {
    let names = projection
        .items
        .iter()
        .filter_map(|item| Some((Expr::variable(item.alias.as_ref()?), &item.expr)));
    Variants::of(projection)
        .edit(|projection| projection.distinct = false)
        .edit(|projection| projection.spelling = Spelling::With)
        .edit(|projection| projection.star = false)
        .edit(|projection| projection.skip = None)
        .edit(|projection| projection.limit = None)
        .edit(|projection| projection.order.iter_mut().for_each(|key| key.descending = false))
        .edit(|projection| {
            (projection.order, projection.skip, projection.limit) = (vec![], None, None)
        })
        .edit(|projection| *projection = Projection::of([Expr::of(1).aliased("c0")]))
        .edit(|projection| {
            (projection.star, projection.items) = (false, vec![Expr::of(1).aliased("c0")])
        })
        .each(shorter(&projection.order), |projection, order| projection.order = order)
        .each(shorter(&projection.items), |projection, items| projection.items = items)
        // A column that is sorted by can only go together with its sort key, or by becoming it.
        .each(names.clone(), |projection, (name, _)| {
            projection.items.retain(|item| item.name().map(Expr::variable).as_ref() != Some(&name));
            projection.order.retain(|key| key.expr != name);
        })
        .each(names, |projection, (name, expr)| {
            projection.items.retain(|item| item.name().map(Expr::variable).as_ref() != Some(&name));
            projection.order.iter_mut().for_each(|key| key.expr = replaced(&key.expr, &name, expr));
        })
        .all
}
