//! From statements to the lines of a script.

use itertools::Itertools;

use super::manage::Management;
use super::step::{end, property, steps};
use super::term::{Member, Statement, Term};
use super::{Parsed, outside};
use crate::ast::*;
use crate::print::MANAGEMENT;

const WAITS: [&str; 2] = ["awaitGraphIndexStatus", "awaitRelationIndexStatus"];

pub fn script(statements: Vec<Statement>) -> Parsed<Script> {
    let mut lines = Vec::new();
    let mut open: Option<Management> = None;
    for Statement { variable, term } in statements {
        let calls: Vec<_> = term.members().iter().map(Member::call).collect();
        match (calls.as_slice(), &mut open, variable) {
            (_, Some(management), variable) => {
                if let Some(changes) = management.take(variable, &term)? {
                    lines.push(Line::Manage(changes));
                    open = None;
                }
            }
            ([("graph", []), ("openManagement", [])], _, Some(name)) => {
                open = Some(Management::new(name))
            }
            ([("graph", []), ("traversal", [])], _, Some(name)) if name == "g" => {}
            (.., Some(name)) if name == "g" || name == "graph" => {
                return outside(format!("a new value for {name}"));
            }
            (.., variable) => lines.push(line(variable, &term)?),
        }
    }
    let script = Script { lines };
    let takes_name = script.runs().any(|run| run.variable.as_deref() == Some(MANAGEMENT));
    if open.is_some() {
        outside("a management transaction that does not end")
    } else if takes_name && script.changes().next().is_some() {
        outside(format!("a variable {MANAGEMENT} beside a management transaction"))
    } else if script.lines.is_empty() {
        outside("a script that does nothing")
    } else {
        Ok(script)
    }
}

fn line(variable: Option<String>, term: &Term) -> Parsed<Line> {
    let members = term.members();
    let calls: Vec<_> = members.iter().map(Member::call).collect();
    let made = |steps: Option<Traversal>| match steps {
        Some(steps) => {
            let (variable, ending) = (variable.clone(), Some(Ending::Next));
            Ok(Line::Run(Run { variable, steps, ending, ..Run::default() }))
        }
        None => members[1].unknown(),
    };
    match calls.as_slice() {
        [("g" | "graph", []), ("tx", []), ("commit", [])] => Ok(Line::Commit),
        [("g" | "graph", []), ("tx", []), ("rollback", [])] => Ok(Line::Rollback),
        [("g", []), _, ..] => run(variable, &members[1..]),
        [("graph", []), ("traversal", []), _, ..] => run(variable, &members[2..]),
        [("graph", []), ("addVertex", terms)] => made(new_vertex(terms)),
        [(from, []), ("addEdge", [label, to, rest @ ..])] => {
            let (from, to) = (Some(End::Variable(from.to_string())), Some(end(to)?));
            let edge = label.text().map(|label| Step::AddEdge { label: label.into(), from, to });
            made(edge.and_then(|edge| with_properties(edge, rest)))
        }
        [.., (method, [_, names @ ..]), ("call", [])] if WAITS.contains(method) => {
            wait(names, Some("REGISTERED"))
        }
        [.., (method, [_, names @ ..]), ("status", [status]), ("call", [])]
            if WAITS.contains(method) =>
        {
            wait(names, status.symbol())
        }
        _ => match (term.variable(), members.last()) {
            (Some(name), _) if variable.is_none() => Ok(Line::Variable(name.into())),
            (_, Some(last)) => last.unknown(),
            (_, None) => outside("a value by itself"),
        },
    }
}

fn run(variable: Option<String>, mut members: &[Member]) -> Parsed<Line> {
    let mut run = Run { variable, ..Run::default() };
    if let [first, rest @ ..] = members
        && let ("withoutStrategies", classes) = first.call()
    {
        if !classes.iter().all(|class| class.symbol().is_some()) {
            return first.unknown();
        }
        let name = |class: &Term| class.members().iter().map(|member| &member.name).join(".");
        (run.without, members) = (classes.iter().map(name).collect(), rest);
    }
    if let [rest @ .., last] = members
        && let (Ok(ending), Some([])) = (last.name.parse(), last.arguments.as_deref())
    {
        (run.ending, members) = (Some(ending), rest);
    }
    run.steps = steps(members)?;
    if run.steps.is_empty() { outside("a traversal without steps") } else { Ok(Line::Run(run)) }
}

/// `graph.addVertex('A')`, or with keys and values in turn, of which the first may be `T.label`.
fn new_vertex(terms: &[Term]) -> Option<Traversal> {
    let (label, rest) = match terms {
        [label] => (Some(label.text()?), &[][..]),
        [key, label, rest @ ..] if key.symbol() == Some("label") => (Some(label.text()?), rest),
        rest => (None, rest),
    };
    with_properties(Step::AddVertex(label.map(String::from)), rest)
}

fn with_properties(first: Step, terms: &[Term]) -> Option<Traversal> {
    let properties = terms.chunks(2).map(|pair| property(&pair[0], pair.get(1)?));
    [Some(first)].into_iter().chain(properties).collect()
}

/// The names are that of the index, and for a vertex-centric one that of its label.
fn wait(names: &[Term], status: Option<&str>) -> Parsed<Line> {
    let names: Option<Vec<&str>> = names.iter().map(Term::text).collect();
    match (names.as_deref(), status) {
        (Some([name, label @ ..]), Some(status)) if label.len() <= 1 => {
            let edge_label = label.first().map(|label| label.to_string());
            let index = IndexId { name: name.to_string(), edge_label };
            Ok(Line::Await { index, status: status.into() })
        }
        _ => outside("this wait for an index"),
    }
}
