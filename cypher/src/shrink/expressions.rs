use gdbfuzz_graph::Value;

use super::variants::{shorter, shorter_but_some};
use super::{patterns, simpler_values};
use crate::ast::*;
use crate::is_aggregate;

/// A copy of `tree` with `new` wherever it had `old`.
pub(super) fn replaced<T: Walk + Clone>(tree: &T, old: &Expr, new: &Expr) -> T {
    substituted(tree, &[(old.clone(), new.clone())])
}

/// Makes all the replacements at once, and does not look inside what it puts in.
pub(super) fn substituted<T: Walk + Clone>(tree: &T, pairs: &[(Expr, Expr)]) -> T {
    fn substitute(part: PartMut, pairs: &[(Expr, Expr)]) {
        match part {
            PartMut::Expr(expr) => match pairs.iter().find(|(old, _)| old == expr) {
                Some((_, new)) => *expr = new.clone(),
                None => PartMut::Expr(expr).children(&mut |child| substitute(child, pairs)),
            },
            other => other.children(&mut |child| substitute(child, pairs)),
        }
    }
    let mut tree = tree.clone();
    substitute(tree.part_mut(), pairs);
    tree
}

/// The items of a list that is written out.
pub(super) fn items_of(list: &Expr) -> Vec<Expr> {
    const MOST: usize = 4;
    match list {
        Expr::List(items) => items.iter().take(MOST).cloned().collect(),
        Expr::Literal(Value::List(items)) => {
            items.iter().take(MOST).cloned().map(Expr::Literal).collect()
        }
        _ => Vec::new(),
    }
}

fn operands(expr: &Expr) -> Vec<Expr> {
    let mut operands = Vec::new();
    expr.part().children(&mut |child| {
        if let Part::Expr(operand) = child {
            operands.push(operand.clone());
        }
    });
    operands
}

pub(super) fn of_expr(expr: &Expr) -> Vec<Expr> {
    let mut all = match expr {
        Expr::Map(_) => Vec::new(),
        _ => operands(expr),
    };
    // Two wrappers may cancel out, as in NOT NOT x or [x][0].
    all.extend(all.clone().iter().flat_map(operands));
    all.extend(local_variable_filled(expr));
    all.extend(of_its_kind(expr));
    all
}

/// The inside of a comprehension or a quantifier, for one item of its list.
fn local_variable_filled(expr: &Expr) -> Vec<Expr> {
    let (Expr::Comprehension { variable, list, .. }
    | Expr::Quantified { variable, list, .. }
    | Expr::Reduce { variable, list, .. }) = expr
    else {
        return Vec::new();
    };
    let mut all = Vec::new();
    for item in items_of(list) {
        let mut pairs = vec![(Expr::variable(variable), item)];
        if let Expr::Reduce { accumulator, initial, .. } = expr {
            pairs.push((Expr::variable(accumulator), (**initial).clone()));
        }
        all.extend(operands(expr).iter().map(|inside| substituted(inside, &pairs)));
    }
    all
}

fn of_its_kind(expr: &Expr) -> Vec<Expr> {
    match expr.clone() {
        Expr::Literal(value) => simpler_values(&value).into_iter().map(Expr::Literal).collect(),
        Expr::List(items) => shorter_but_some(&items).into_iter().map(Expr::List).collect(),
        Expr::Map(entries) => shorter_but_some(&entries).into_iter().map(Expr::Map).collect(),
        Expr::Slice { list, from, to } => {
            vec![
                Expr::Slice { list: list.clone(), from, to: None },
                Expr::Slice { list, from: None, to },
            ]
        }
        Expr::Unary(UnaryOp::IsNotNull, inner) | Expr::IsType(inner, _) => {
            vec![inner.unary(UnaryOp::IsNull)]
        }
        Expr::Binary(operator, left, right) => of_binary(operator, &left, &right),
        Expr::HasLabels(inner, labels) => {
            let simpler = patterns::of_labels(&labels).into_iter();
            simpler.map(|labels| Expr::HasLabels(inner.clone(), labels)).collect()
        }
        Expr::Call { name, distinct, arguments } => of_call(&name, distinct, &arguments),
        Expr::Case { subject, arms, otherwise } => {
            let case = |arms, otherwise| Expr::Case { subject: subject.clone(), arms, otherwise };
            let tests = subject.iter().flat_map(|subject| {
                arms.iter()
                    .map(|(when, _)| (**subject).clone().binary(BinaryOp::Equal, when.clone()))
            });
            let fewer = shorter_but_some(&arms).into_iter();
            fewer
                .map(|arms| case(arms, otherwise.clone()))
                .chain([case(arms.clone(), None)])
                .chain(tests)
                .collect()
        }
        Expr::Comprehension { variable, list, filter, map } => [(None, map), (filter, None)]
            .map(|(filter, map)| Expr::Comprehension {
                variable: variable.clone(),
                list: list.clone(),
                filter,
                map,
            })
            .into(),
        Expr::Quantified { variable, list, test, .. } => [Quantifier::All, Quantifier::Any]
            .map(|quantifier| Expr::Quantified {
                quantifier,
                variable: variable.clone(),
                list: list.clone(),
                test: test.clone(),
            })
            .into(),
        Expr::MapProjection { variable, items } => shorter(&items)
            .into_iter()
            .filter(|items| !items.is_empty())
            .map(|items| Expr::MapProjection { variable: variable.clone(), items })
            .collect(),
        Expr::PatternComprehension { pattern, map, .. } => {
            vec![Expr::PatternComprehension { pattern, filter: None, map }]
        }
        Expr::Subquery(_, query) => vec![Expr::Subquery(SubqueryKind::Count, query)],
        _ => Vec::new(),
    }
}

fn of_binary(operator: BinaryOp, left: &Expr, right: &Expr) -> Vec<Expr> {
    use BinaryOp::*;
    let plainer: &[BinaryOp] = match operator {
        Or | Xor => &[And, Or],
        NotEqual | StartsWith | EndsWith | Contains | Matches => &[Equal],
        Less | LessOrEqual | Greater | GreaterOrEqual => &[Equal, Less, Greater],
        Subtract | Multiply | Divide | Modulo | Power | Concatenate => &[Add],
        And | Equal | In | Add => &[],
    };
    let mut all: Vec<_> =
        plainer.iter().map(|plain| left.clone().binary(*plain, right.clone())).collect();
    let mirrored = match operator {
        Greater => Some(Less),
        GreaterOrEqual => Some(LessOrEqual),
        _ => None,
    };
    all.extend(mirrored.map(|operator| right.clone().binary(operator, left.clone())));
    if operator == In {
        all.extend(items_of(right).into_iter().map(|item| left.clone().binary(Equal, item)));
    }
    all
}

fn of_call(name: &str, distinct: bool, arguments: &[Expr]) -> Vec<Expr> {
    let call =
        |name: &str, distinct, arguments| Expr::Call { name: name.into(), distinct, arguments };
    let mut all = vec![call(name, false, arguments.to_vec())];
    all.extend(shorter_but_some(arguments).into_iter().map(|fewer| call(name, distinct, fewer)));
    if is_aggregate(name) {
        all.extend([Expr::CountStar, call("count", distinct, arguments.to_vec())]);
    }
    all
}
