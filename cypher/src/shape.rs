//! A query's shape: its text with literals, parameters and names masked.

use gdbfuzz_language::stable_hash;

use crate::ast::*;

const MASK: &str = "x";

/// A hash of the shape, the same on every machine and build.
pub fn shape(query: &Query) -> u64 {
    let mut masked = query.clone();
    masked.walk_mut(mask);
    stable_hash(&masked.to_string())
}

fn mask(part: PartMut) {
    match part {
        PartMut::Query(_) | PartMut::Clauses(_) => {}
        PartMut::Clause(clause) => mask_clause(clause),
        PartMut::Pattern(pattern) => mask_names(&mut pattern.variable),
        PartMut::Node(NodePattern { variable, labels, .. })
        | PartMut::Relationship(RelationshipPattern { variable, types: labels, .. }) => {
            mask_names(variable);
            labels.iter_mut().for_each(mask_labels);
        }
        PartMut::Expr(expr) if expr.is_constant() => *expr = Expr::NULL,
        PartMut::Expr(expr) => match expr {
            Expr::Variable(name)
            | Expr::Property(_, name)
            | Expr::Comprehension { variable: name, .. }
            | Expr::Quantified { variable: name, .. } => mask_names([name]),
            Expr::Reduce { accumulator, variable, .. } => mask_names([accumulator, variable]),
            Expr::Map(entries) => mask_names(entries.iter_mut().map(|(key, _)| key)),
            Expr::HasLabels(_, labels) => mask_labels(labels),
            Expr::MapProjection { variable, items } => {
                mask_names([variable]);
                for item in items {
                    if let MapItem::Property(key) | MapItem::Entry(key, _) = item {
                        mask_names([key]);
                    }
                }
            }
            _ => {}
        },
    }
}

fn mask_clause(clause: &mut Clause) {
    match clause {
        Clause::Match(matching) => {
            for hint in &mut matching.hints {
                match hint {
                    Hint::Index { variable, label, keys } => {
                        mask_names(keys.iter_mut().chain([variable, label]))
                    }
                    Hint::Scan { variable, label } => mask_names([variable, label]),
                    Hint::Join { variable } => mask_names([variable]),
                }
            }
        }
        Clause::Unwind { variable, .. } | Clause::Foreach { variable, .. } => {
            mask_names([variable])
        }
        Clause::With { projection, .. } | Clause::Return(projection) => {
            mask_names(projection.items.iter_mut().flat_map(|item| &mut item.alias))
        }
        Clause::Call { imports: Some(Imports::Named(names)), .. } => mask_names(names),
        Clause::Merge { on_create, on_match, .. } => {
            on_create.iter_mut().chain(on_match).for_each(mask_set_item)
        }
        Clause::Set(items) => items.iter_mut().for_each(mask_set_item),
        Clause::Remove(items) => {
            for item in items {
                match item {
                    RemoveItem::Property { key, .. } => mask_names([key]),
                    RemoveItem::Labels { variable, labels } => {
                        mask_names(labels.iter_mut().chain([variable]))
                    }
                }
            }
        }
        Clause::Call { .. }
        | Clause::When { .. }
        | Clause::Finish
        | Clause::Create(_)
        | Clause::Delete { .. } => {}
    }
}

fn mask_set_item(item: &mut SetItem) {
    match item {
        SetItem::Property { key: name, .. }
        | SetItem::Replace { variable: name, .. }
        | SetItem::Update { variable: name, .. } => mask_names([name]),
        SetItem::Labels { variable, labels } => mask_names(labels.iter_mut().chain([variable])),
    }
}

fn mask_labels(labels: &mut LabelExpr) {
    match labels {
        LabelExpr::Name(name) => mask_names([name]),
        LabelExpr::Any | LabelExpr::Dynamic { .. } => {}
        LabelExpr::Not(inner) => mask_labels(inner),
        LabelExpr::And(left, right) | LabelExpr::Or(left, right) => {
            mask_labels(left);
            mask_labels(right);
        }
    }
}

fn mask_names<'a>(names: impl IntoIterator<Item = &'a mut String>) {
    names.into_iter().for_each(|name| MASK.clone_into(name));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse_query;

    fn of(text: &str) -> u64 {
        shape(&parse_query(text).unwrap())
    }

    #[test]
    fn names_and_values_make_no_difference() {
        let first = of("MATCH (n:A) WHERE n.p IN [1, 2] RETURN n.k AS a");
        assert_eq!(first, of("MATCH (m:B) WHERE m.q IN $list RETURN m.p AS b"));
        assert_eq!(first, of("MATCH (m:B) WHERE m.q IN [date('2020-01-01')] RETURN m.p AS b"));
    }

    #[test]
    fn an_operator_makes_a_difference() {
        assert_ne!(of("MATCH (n) RETURN n.p < 1"), of("MATCH (n) RETURN n.p > 1"));
    }
}
