use gdbfuzz_graph::Value;

use super::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameKind {
    Variable,
    Parameter,
    /// A label or a relationship type.
    Label,
    Key,
}

type Visit<'a> = &'a mut dyn FnMut(NameKind, &mut String);

/// Visits every name in a tree, and may change it.
pub fn rename(tree: &mut impl Walk, visit: Visit) {
    use NameKind::*;
    tree.walk_mut(|part| match part {
        PartMut::Query(_) | PartMut::Clauses(_) => {}
        PartMut::Clause(clause) => in_clause(clause, visit),
        PartMut::Pattern(pattern) => each(Variable, &mut pattern.variable, visit),
        PartMut::Relationship(RelationshipPattern { variable, types, recursion, .. }) => {
            each(
                Variable,
                variable.iter_mut().chain(recursion.tests.iter_mut().map(|it| &mut it.variable)),
                visit,
            );
            types.iter_mut().for_each(|types| in_labels(types, visit));
        }
        PartMut::Node(NodePattern { variable, labels, .. }) => {
            each(Variable, variable, visit);
            labels.iter_mut().for_each(|labels| in_labels(labels, visit));
        }
        PartMut::Expr(expr) => in_expr(expr, visit),
    });
}

fn each<'a>(kind: NameKind, names: impl IntoIterator<Item = &'a mut String>, visit: Visit) {
    names.into_iter().for_each(|name| visit(kind, name));
}

fn in_labels(labels: &mut LabelExpr, visit: Visit) {
    match labels {
        LabelExpr::Name(name) => visit(NameKind::Label, name),
        LabelExpr::Any | LabelExpr::Dynamic { .. } => {}
        LabelExpr::Not(inner) => in_labels(inner, visit),
        LabelExpr::And(left, right) | LabelExpr::Or(left, right) => {
            in_labels(left, visit);
            in_labels(right, visit);
        }
    }
}

fn in_expr(expr: &mut Expr, visit: Visit) {
    use NameKind::*;
    match expr {
        Expr::Parameter(name) => visit(Parameter, name),
        Expr::Variable(variable)
        | Expr::Comprehension { variable, .. }
        | Expr::Quantified { variable, .. } => visit(Variable, variable),
        Expr::Reduce { accumulator, variable, .. } => {
            each(Variable, [accumulator, variable], visit)
        }
        Expr::Map(entries) => each(Key, entries.iter_mut().map(|(key, _)| key), visit),
        Expr::Property(_, key) => visit(Key, key),
        Expr::HasLabels(_, labels) => in_labels(labels, visit),
        Expr::MapProjection { variable, items } => {
            visit(Variable, variable);
            for item in items {
                if let MapItem::Property(key) | MapItem::Entry(key, _) = item {
                    visit(Key, key);
                }
            }
        }
        _ => {}
    }
}

fn in_clause(clause: &mut Clause, visit: Visit) {
    use NameKind::*;
    match clause {
        Clause::Match(Match { hints, .. }) => {
            hints.iter_mut().for_each(|hint| in_hint(hint, visit))
        }
        Clause::Procedure { call, .. } => {
            each(Variable, call.yields.iter_mut().map(|(_, variable)| variable), visit)
        }
        Clause::Unwind { variable, .. }
        | Clause::Foreach { variable, .. }
        | Clause::LoadCsv { variable, .. } => visit(Variable, variable),
        Clause::With { projection, .. } | Clause::Return(projection) => {
            each(Variable, projection.items.iter_mut().flat_map(|item| &mut item.alias), visit)
        }
        Clause::Call { imports: Some(Imports::Named(names)), .. } => each(Variable, names, visit),
        Clause::Merge { on_create, on_match, .. } => {
            on_create.iter_mut().chain(on_match).for_each(|item| in_set_item(item, visit))
        }
        Clause::Set(items) => items.iter_mut().for_each(|item| in_set_item(item, visit)),
        Clause::Remove(items) => items.iter_mut().for_each(|item| match item {
            RemoveItem::Property { key, .. } => visit(Key, key),
            RemoveItem::DynamicLabels { variable, .. } => visit(Variable, variable),
            RemoveItem::Labels { variable, labels } => {
                visit(Variable, variable);
                each(Label, labels, visit);
            }
        }),
        Clause::Call { .. }
        | Clause::When { .. }
        | Clause::Finish
        | Clause::Create(_)
        | Clause::Delete { .. } => {}
    }
}

fn in_hint(hint: &mut Hint, visit: Visit) {
    let (Hint::Index { variable, .. } | Hint::Scan { variable, .. } | Hint::Join { variable }) =
        hint;
    visit(NameKind::Variable, variable);
    if let Hint::Index { label, .. } | Hint::Scan { label, .. } = hint {
        visit(NameKind::Label, label);
    }
    if let Hint::Index { keys, .. } = hint {
        each(NameKind::Key, keys, visit);
    }
}

fn in_set_item(item: &mut SetItem, visit: Visit) {
    match item {
        SetItem::Property { key, .. } => visit(NameKind::Key, key),
        SetItem::Replace { variable, .. }
        | SetItem::Update { variable, .. }
        | SetItem::DynamicLabels { variable, .. } => visit(NameKind::Variable, variable),
        SetItem::Labels { variable, labels } => {
            visit(NameKind::Variable, variable);
            each(NameKind::Label, labels, visit);
        }
    }
}

impl TableDefinition {
    /// Visits its names of one kind, and may change them.
    pub fn rename(&mut self, wanted: NameKind, visit: &mut dyn FnMut(&mut String)) {
        let (mut labels, mut keys) = (vec![&mut self.name], Vec::new());
        match &mut self.kind {
            TableKind::Nodes { primary_key } => keys.push(primary_key),
            TableKind::Relationships { ends, .. } => {
                labels.extend(ends.iter_mut().flat_map(|(from, to)| [from, to]))
            }
        }
        keys.extend(self.columns.iter_mut().map(|column| &mut column.name));
        match wanted {
            NameKind::Label => labels.into_iter().for_each(visit),
            NameKind::Key => keys.into_iter().for_each(visit),
            NameKind::Variable | NameKind::Parameter => {}
        }
    }
}

impl CopyFrom {
    /// Visits its names of one kind, and may change them.
    pub fn rename(&mut self, wanted: NameKind, visit: &mut dyn FnMut(&mut String)) {
        if wanted == NameKind::Key {
            self.columns.iter_mut().for_each(visit);
        } else if wanted == NameKind::Label {
            visit(&mut self.table);
            for (option, value) in &mut self.options {
                if let ("from" | "to", Expr::Literal(Value::String(table))) =
                    (option.as_str(), value)
                {
                    let mut name = table.to_string();
                    visit(&mut name);
                    *table = name.into();
                }
            }
        }
    }
}
