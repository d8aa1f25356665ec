//! Functions of lists, maps and graph elements.

use std::rc::Rc;

use gdbfuzz_graph::{Id, Relationship};

use super::misfit;
use crate::Departure;
use crate::eval::{Due, ErrorKind, Eval, IDS, Run, Val, failure, unsupported};

pub(crate) fn size(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    Ok(Val::Int(match &arguments[0] {
        Val::Str(text) if run.departs(Departure::SizeCountsBytes) => text.len(),
        Val::Str(text) => text.chars().count(),
        Val::List(items, _) => items.len(),
        Val::Map(entries) => entries.len(),
        Val::Path(trail) => trail.relationships.len(),
        _ => return misfit(),
    } as i64))
}

pub(crate) fn is_empty(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    Ok(Val::Bool(matches!(size(run, arguments)?, Val::Int(0))))
}

pub(crate) fn head(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let [Val::List(items, order)] = arguments else { return misfit() };
    Ok(run.item_at(items, *order, 0))
}

pub(crate) fn last(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let [Val::List(items, order)] = arguments else { return misfit() };
    Ok(run.item_at(items, *order, -1))
}

pub(crate) fn tail(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let [Val::List(items, order)] = arguments else { return misfit() };
    run.sublist(items, *order, 1, i64::MAX)
}

pub(crate) fn reverse(_: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let [Val::List(items, order)] = arguments else { return misfit() };
    Ok(Val::List(items.iter().rev().cloned().collect(), *order))
}

pub(crate) fn range(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let [first, last, step] = match *arguments {
        [Val::Int(first), Val::Int(last)] => [first, last, 1],
        [Val::Int(first), Val::Int(last), Val::Int(step)] if step != 0 => [first, last, step],
        [Val::Int(_), Val::Int(_), Val::Int(0)] => return Due::ZeroStep.raise(),
        _ => return failure(ErrorKind::ArgumentError, "range takes integers"),
    }
    .map(i128::from);
    let length = if (last - first) * step.signum() < 0 { 0 } else { (last - first) / step + 1 };
    run.spend(usize::try_from(length).unwrap_or(usize::MAX))?;
    Ok(Val::list((0..length).map(|index| Val::Int((first + index * step) as i64))))
}

pub(crate) fn keys(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let keys = run.entries(&arguments[0])?.into_keys().map(Val::from).collect();
    Ok(run.bag(keys))
}

pub(crate) fn properties(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    if !arguments[0].is_element() && run.departs(Departure::NarrowConversions) {
        return Ok(Val::Null);
    }
    Ok(Val::Map(Rc::new(run.entries(&arguments[0])?)))
}

pub(crate) fn labels(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let [Val::Node(id)] = *arguments else { return misfit() };
    let mut labels = run.labels(id)?;
    if labels.is_empty() && run.departs(Departure::NoLabelIsEmptyText) {
        labels.push("".into());
    }
    Ok(run.bag(labels))
}

/// The one label of a node in a table.
pub(crate) fn label(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let [Val::Node(id)] = *arguments else { return misfit() };
    match run.labels(id)?.as_slice() {
        [only] => Ok(only.clone()),
        _ => unsupported("the label of a node that has none, or several"),
    }
}

pub(crate) fn type_name(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let [Val::Rel(id)] = *arguments else { return misfit() };
    Ok(run.relationship(id)?.kind.as_str().into())
}

fn end(run: &mut Run, arguments: &[Val], pick: fn(&Relationship) -> Id) -> Eval<Val> {
    let [Val::Rel(id)] = *arguments else { return misfit() };
    if run.departs(Departure::NestedElementsAreIds) {
        run.undetermined(IDS);
    }
    Ok(Val::Node(pick(run.relationship(id)?)))
}

pub(crate) fn start_node(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    end(run, arguments, |relationship| relationship.start)
}

pub(crate) fn end_node(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    end(run, arguments, |relationship| relationship.end)
}

pub(crate) fn nodes(_: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let [Val::Path(trail)] = arguments else { return misfit() };
    Ok(Val::list(trail.nodes.iter().copied().map(Val::Node)))
}

pub(crate) fn relationships(_: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let [Val::Path(trail)] = arguments else { return misfit() };
    Ok(Val::list(trail.relationships.iter().copied().map(Val::Rel)))
}

pub(crate) fn id(_: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let [Val::Node(id) | Val::Rel(id)] = *arguments else { return misfit() };
    Ok(Val::Int(id))
}

pub(crate) fn element_id(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let id = id(run, arguments)?;
    run.text(&id).map(Val::from)
}

pub(crate) fn vector(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    match run.exported(&arguments[0])?.to_vector() {
        Some(vector) if arguments[0].is_certain() => Ok(Val::atom(vector)),
        _ => failure(ErrorKind::TypeError, "a vector is made of floats"),
    }
}
