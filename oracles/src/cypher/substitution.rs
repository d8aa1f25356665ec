//! An expression gives the same whatever its functions are called, and wherever its values come from.

use gdbfuzz_cypher::Cypher;
use gdbfuzz_cypher::ast::*;
use gdbfuzz_graph::{KEY, Node, Value};

use crate::draft::Draft;

const NODE: &str = "stored";

/// Calls a function by the next of its names.
pub(super) fn alias(draft: &mut Draft<Cypher>, site: usize) -> Option<()> {
    let dialect = draft.subject.dialect();
    let renamed = draft.subject.query.edit(site, |part| {
        let PartMut::Expr(Expr::Call { name, .. }) = part else { return None };
        let names = dialect.aliases_of(name);
        let at = names.iter().position(|it| it == name)?;
        name.clone_from(&names[(at + 1) % names.len()]);
        Some(())
    })?;
    draft.same_rows(&renamed)
}

/// Works out a call on one node's properties, and on constants with their values. An engine folds the
/// constants as it plans, with other code.
pub(super) fn constant(draft: &mut Draft<Cypher>, site: usize) -> Option<()> {
    let subject = draft.subject;
    let Part::Expr(call @ Expr::Call { .. }) = *subject.query.parts().get(site)? else {
        return None;
    };
    let nodes = &subject.store?.graph.nodes;
    let node = nodes.values().nth(site % nodes.len().max(1))?;
    let key = node.properties.get(KEY)?;
    let has_twin = nodes.values().filter(|it| it.properties.get(KEY) == Some(key)).count() > 1;
    let stored = with_properties(call, |key| Expr::variable(NODE).property(key));
    let constant = with_properties(call, |key| value_of(node, key));
    // Where tables are declared, a stored null has its column's type and a literal one has none.
    let loses_a_type = subject.dialect().declares_tables() && constant.any(is_untyped);
    if has_twin || loses_a_type || call.aggregates() || stored == constant {
        return None;
    }
    let pattern = NodePattern {
        labels: node.labels.first().cloned().map(LabelExpr::Name),
        ..NodePattern::named(NODE)
    };
    let is_it = Expr::variable(NODE).property(KEY).binary(BinaryOp::Equal, Expr::of(key.clone()));
    let stored =
        vec![Clause::matching([Pattern::of(pattern)], Some(is_it)), Clause::returning([stored])];
    let stored = draft.read("stored", &Query::of(stored))?;
    let constant = draft.read("constant", &Query::of(vec![Clause::returning([constant])]))?;
    draft.expect_equal(stored, constant);
    Some(())
}

fn is_untyped(part: Part) -> bool {
    match part {
        Part::Expr(Expr::Literal(Value::List(items))) => items.iter().all(Value::is_null),
        Part::Expr(Expr::Literal(value)) => value.is_null(),
        Part::Expr(Expr::List(items)) => items.is_empty(),
        _ => false,
    }
}

fn value_of(node: &Node, key: &str) -> Expr {
    node.properties.get(key).cloned().map_or(Expr::NULL, Expr::of)
}

/// `expr` with something else in the place of each property of a variable.
fn with_properties(expr: &Expr, replace: impl Fn(&str) -> Expr) -> Expr {
    let mut copy = expr.clone();
    copy.walk_mut(|part| {
        if let PartMut::Expr(expr) = part
            && let Expr::Property(target, key) = expr
            && matches!(**target, Expr::Variable(_))
        {
            *expr = replace(key);
        }
    });
    copy
}
