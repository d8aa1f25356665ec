//! Errors that are due in every order of evaluation.
//!
//! An engine may leave out any work that the answer does not need. So an error is due only where
//! the value that raises it would be returned, stored, or be all that decides a row.

use std::sync::Arc;

use gdbfuzz_graph::{Graph, Parameters, Value};

use super::store::check_unique;
use super::table::check_tables;
use super::{Due, Options, Row, Run, Store, Val};
use crate::ast::*;
use crate::{Dialect, check};

/// The error that every correct engine raises, if there is one.
pub fn due_error(
    query: &Query,
    store: &Store,
    parameters: &Parameters,
    dialect: &Dialect,
    options: Options,
) -> Option<Due> {
    // The batches before the one that fails stay, and a stand-in says nothing of the real value.
    if query.commits_midway() || dialect.has_foreign_call(query) {
        return None;
    }
    let columns = match check::columns(query) {
        Ok(columns) => columns,
        Err(_) => return returns_a_dropped_variable(query).then_some(Due::OutOfScope),
    };
    let mut run = Run::begin(query, store, parameters, dialect, options).ok()?;
    if run.statement(query, &columns).is_ok() {
        return run.broken_promise().filter(|_| query.writes() && run.open.undetermined.is_none());
    }
    let [clauses] = &query.branches[..] else { return None };
    needed_values(clauses).into_iter().find_map(|(before, value)| {
        let mut run = Run::begin(query, store, parameters, dialect, options).ok()?;
        let rows = run.clauses(&before, Row::new(), &Row::new()).ok()?.rows;
        let due = rows.into_iter().find_map(|mut row| run.due_in_whole(value, &mut row));
        due.filter(|_| run.open.undetermined.is_none())
    })
}

/// Whether a query that is otherwise valid returns a variable which is not in scope. Beside an
/// aggregate and in a subquery, some engines see more variables than the language does.
fn returns_a_dropped_variable(query: &Query) -> bool {
    let [clauses] = &query.branches[..] else { return false };
    let Some((Clause::Return(projection), before)) = clauses.split_last() else { return false };
    let Ok(scope) = check::scope_after(before, &check::Scope::new()) else { return false };
    projection.items.iter().any(|item| {
        let root = if let Expr::Property(target, _) = &item.expr { target } else { &item.expr };
        variable_name(root).is_some_and(|name| !scope.contains_key(name))
    })
}

/// The values that an engine has to work out, each with the clauses that give its rows.
fn needed_values(clauses: &[Clause]) -> Vec<(Vec<Clause>, &Expr)> {
    let mut needed = Vec::new();
    // `None` stands for all, as at the end of the statement.
    let mut wanted: Option<Vec<&str>> = None;
    for (at, clause) in clauses.iter().enumerate().rev() {
        let before = &clauses[..at];
        // Of several tests, another may drop the row first.
        if let Some(filter) = clause.filter()
            && !matches!(clause, Clause::Match(Match { optional: true, .. }))
        {
            needed.push(([before, &[clause.filtered(None)]].concat(), filter));
            break;
        }
        match clause {
            Clause::Return(projection) | Clause::With { projection, .. }
                if !projection.cuts() && !projection.aggregates() =>
            {
                let is_wanted = |item: &&Item| {
                    let has = |names: &Vec<&str>| item.name().is_some_and(|it| names.contains(&it));
                    wanted.as_ref().is_none_or(has)
                };
                let values = projection.items.iter().filter(is_wanted).map(|item| &item.expr);
                let values: Vec<&Expr> = values.collect();
                needed.extend(values.iter().map(|value| (before.to_vec(), *value)));
                wanted = Some(values.into_iter().filter_map(variable_name).collect());
            }
            Clause::Create(_) | Clause::Set(_) if wanted.is_none() || at + 2 == clauses.len() => {
                needed.extend(stored_values(clause).into_iter().map(|it| (before.to_vec(), it)));
                break;
            }
            _ => break,
        }
    }
    needed
}

fn variable_name(expr: &Expr) -> Option<&str> {
    if let Expr::Variable(name) = expr { Some(name) } else { None }
}

/// A SET on null stores nothing, so its value counts only where it reads the element itself.
fn stored_values(clause: &Clause) -> Vec<&Expr> {
    match clause {
        Clause::Create(patterns) => {
            let parts = patterns.iter().flat_map(Walk::parts);
            let maps = parts.filter_map(|part| match part {
                Part::Node(NodePattern { properties, .. })
                | Part::Relationship(RelationshipPattern { properties, .. }) => properties.as_ref(),
                _ => None,
            });
            maps.collect()
        }
        Clause::Set(items) => match &items[..] {
            [SetItem::Property { target: Expr::Variable(target), value, .. }]
                if value.mentions(|name| name == target) =>
            {
                vec![value]
            }
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

impl<'q> Run<'q> {
    /// For a value of which every part is needed.
    fn due_in_whole(&mut self, expr: &'q Expr, row: &mut Row<'q>) -> Option<Due> {
        match expr {
            Expr::List(items) => items.iter().find_map(|item| self.due_in_whole(item, row)),
            Expr::Map(entries) => entries.iter().find_map(|(_, it)| self.due_in_whole(it, row)),
            _ => self.due_in(expr, row),
        }
    }

    fn due_in(&mut self, expr: &'q Expr, row: &mut Row<'q>) -> Option<Due> {
        use BinaryOp::*;
        let operands: Vec<&Expr> = match expr {
            Expr::Binary(And | Or | Xor | In, ..) => return None,
            Expr::Binary(_, left, right) => vec![left, right],
            Expr::Unary(UnaryOp::Minus | UnaryOp::Not, operand) => vec![operand],
            Expr::Call { name, arguments, .. } if name != "coalesce" => arguments.iter().collect(),
            _ => return None,
        };
        let mut failing = Vec::new();
        for operand in operands {
            match self.eval(operand, row) {
                // A null operand decides the value, whatever the others are.
                Ok(Val::Null) => return None,
                Ok(_) => {}
                Err(_) => failing.push(operand),
            }
        }
        match failing[..] {
            [] => Due::of(&self.eval(expr, row).err()?),
            [operand] => self.due_in(operand, row),
            _ => None,
        }
    }

    /// What is wrong with the graph that the statement would leave.
    fn broken_promise(&self) -> Option<Due> {
        let error = self.commit().err()?;
        let plain = with_plain_values(&self.graph, self.tables);
        let is_plainly_broken = check_tables(&plain, self.tables).is_err()
            || self.indexes.iter().any(|index| check_unique(&plain, index).is_err());
        Due::of(&error).or(is_plainly_broken.then_some(Due::Constraint))
    }
}

/// Engines differ on whether 1 is 1.0 to a constraint, and on whether it covers lists and dates.
fn with_plain_values(graph: &Graph, tables: &[TableDefinition]) -> Graph {
    let is_plain = |value: &Value| {
        !tables.is_empty()
            || matches!(value, Value::Boolean(_) | Value::Integer(_) | Value::String(_))
    };
    let mut graph = graph.clone();
    for node in graph.nodes.values_mut() {
        Arc::make_mut(node).properties.retain(|_, value| is_plain(value));
    }
    for relationship in graph.relationships.values_mut() {
        Arc::make_mut(relationship).properties.retain(|_, value| is_plain(value));
    }
    graph
}
