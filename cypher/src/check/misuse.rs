//! Values that a query uses as elements, though they cannot be any.

use std::collections::BTreeSet;

use super::{Scope, scope_after};
use crate::Type;
use crate::ast::*;

const OF_ELEMENTS: [&str; 6] = ["labels", "type", "keys", "properties", "startNode", "endNode"];

/// Whether a variable that may hold a property or a parameter is used as an element. The checker knows
/// nothing of its type, but an engine may, and refuse the query.
pub(crate) fn may_misuse_a_value(query: &Query) -> bool {
    query.branches.iter().any(|clauses| {
        let (mut scope, mut values) = (Scope::new(), BTreeSet::new());
        clauses.iter().any(|clause| {
            let is_misuse =
                clause.any(|part| used_as_elements(part).iter().any(|it| values.contains(it)));
            let Ok(after) = scope_after(std::slice::from_ref(clause), &scope) else { return false };
            for (name, expr) in definitions(clause) {
                let may_hold_elements = |it: &str| {
                    !values.contains(it) && scope.get(it).is_some_and(|of| is_container(*of))
                };
                match after.get(name) == Some(&Type::ANY) && !expr.mentions(may_hold_elements) {
                    true => values.insert(name),
                    false => values.remove(name),
                };
            }
            scope = after;
            is_misuse
        })
    })
}

/// Whether elements may be taken out of a value of this type.
fn is_container(of: Type) -> bool {
    ![Type::NODE, Type::RELATIONSHIP].contains(&of)
        && (!of.kind.is_plain() || of.kind == Type::ANY.kind)
}

fn definitions(clause: &Clause) -> Vec<(&str, &Expr)> {
    if let Clause::Unwind { list, variable } = clause {
        return vec![(variable, list)];
    }
    let items = clause.projection().into_iter().flat_map(|it| &it.items);
    items.filter_map(|item| Some((item.name()?, &item.expr))).collect()
}

fn used_as_elements(part: Part<'_>) -> Vec<&str> {
    let operands = match part {
        Part::Node(NodePattern { variable, .. })
        | Part::Relationship(RelationshipPattern { variable, .. }) => {
            return Vec::from_iter(variable.as_deref());
        }
        Part::Clause(Clause::Delete { targets, .. }) => Vec::from_iter(targets),
        Part::Clause(Clause::Set(items)) => {
            let targets = items.iter().filter_map(|item| match item {
                SetItem::Property { target, .. } => Some(target),
                _ => None,
            });
            targets.collect()
        }
        Part::Expr(Expr::Property(target, _)) => vec![&**target],
        Part::Expr(Expr::Call { name, arguments, .. }) if OF_ELEMENTS.contains(&name.as_str()) => {
            Vec::from_iter(arguments)
        }
        _ => Vec::new(),
    };
    let names = operands
        .into_iter()
        .filter_map(|it| if let Expr::Variable(name) = it { Some(name.as_str()) } else { None });
    names.collect()
}
