//! The query that gives a projection's rows with what they are sorted by.

use gdbfuzz_case::Statement;
use gdbfuzz_graph::{Parameters, Value};
use gdbfuzz_language::live::{MOST_ROWS, Ranking, words};

use crate::Dialect;
use crate::ast::*;

/// The text that comes before some clauses, and what they are sent with.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub head: &'a str,
    pub parameters: &'a Parameters,
    pub dialect: &'a Dialect,
}

/// This is `None` if the SKIP or the LIMIT is neither a literal nor a parameter.
pub(super) fn of(before: &[Clause], projection: &Projection, context: Context) -> Option<Ranking> {
    let number = |expr: &Expr| match expr {
        Expr::Literal(Value::Integer(number)) => usize::try_from(*number).ok(),
        Expr::Parameter(name) => match context.parameters.get(name)? {
            Value::Integer(number) => usize::try_from(*number).ok(),
            _ => None,
        },
        _ => None,
    };
    let skip = projection.skip.as_ref().map_or(Some(0), number)?;
    let limit = match &projection.limit {
        Some(limit) => Some(number(limit)?),
        None => None,
    };
    let most = Some(Expr::of(MOST_ROWS as i64));
    let mut ranked = Projection { skip: None, limit: most, ..projection.clone() };
    for (place, sort) in ranked.order.iter_mut().enumerate() {
        let name = format!("gdbfuzz_key{place}");
        let mut key = std::mem::replace(&mut sort.expr, Expr::variable(&name));
        spell_out(key.part_mut(), &projection.items);
        ranked.items.push(key.aliased(&name));
    }
    let query = Query::of([before, &[Clause::Return(ranked)]].concat());
    let text = format!("{}{}", context.head, context.dialect.spell(query));
    let mut parameters = context.parameters.clone();
    parameters.retain(|name, _| words::has(&text, name));
    let query = Statement::read("ranking", text, parameters);
    Some(Ranking { query, keys: projection.order.len(), skip, limit })
}

/// Replaces the names of columns with their expressions.
fn spell_out(part: PartMut, items: &[Item]) {
    match part {
        PartMut::Expr(expr @ Expr::Variable(_)) => {
            let is_named = |item: &&Item| item.name().is_some_and(|it| *expr == Expr::variable(it));
            if let Some(item) = items.iter().find(is_named) {
                *expr = item.expr.clone();
            }
        }
        other => other.children(&mut |child| spell_out(child, items)),
    }
}
