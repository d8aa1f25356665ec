//! Smaller setups, made from the database that the evaluator says they leave.

use std::collections::BTreeSet;

use gdbfuzz_case::{Draft, Statement, Step, without_runs};
use gdbfuzz_generators::gremlin::load;
use gdbfuzz_graph::Id;
use gdbfuzz_gremlin::ast::{self, Change, Line, Script};
use gdbfuzz_gremlin::{Dialect, Element, Graph, Store, parse};

use crate::gremlin::oracle::{Dialects, follow};

/// How many of its last steps a history may keep while the rest is flattened.
const LONGEST_TAIL: usize = 6;

pub fn script_of(step: &Step) -> Option<Script> {
    match step {
        Step::Statement(statement) => parse(&statement.text).ok(),
        _ => None,
    }
}

/// The statement with another script, going where it went.
pub fn rewritten(statement: &Statement, script: &Script) -> Statement {
    Statement { text: script.to_string(), writes: script.writes(), ..statement.clone() }
}

pub fn with_script(draft: &Draft, at: usize, script: &Script) -> Draft {
    let mut draft = draft.clone();
    if let Step::Statement(statement) = &mut draft.setup[at] {
        *statement = rewritten(statement, script);
    }
    draft
}

/// The database after the steps, leaving out those that the evaluator cannot follow. It only
/// suggests candidates, and each of those is judged afresh.
pub fn store_suggested_by(steps: &[Step], dialect: &Dialect) -> Store {
    let mut store = Store::default();
    for step in steps {
        follow(&mut store, step, dialect);
    }
    store
}

/// Whether the script only spells out new elements, one in each line.
pub fn is_literal_graph(script: &Script) -> bool {
    use ast::Step::{AddEdge, AddVertex, Property};
    script.lines.iter().all(|line| {
        matches!(line, Line::Run(run) if matches!(run.steps.as_slice(),
            [AddVertex(_) | AddEdge { .. }, rest @ ..] if rest.iter().all(|it| matches!(it, Property(..)))))
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Schema,
    Data,
    Wait,
    Other,
}

fn role(step: &Step) -> Role {
    let is_update = |change: &Change| matches!(change, Change::Update(..));
    match script_of(step) {
        Some(script) if script.is_schema() && !script.changes().any(is_update) => Role::Schema,
        Some(script) if is_literal_graph(&script) => Role::Data,
        _ if *step == Step::AwaitIndexes => Role::Wait,
        _ => Role::Other,
    }
}

/// The draft with all but the last `tail` steps of its setup replaced by their outcome: with the
/// indexes made before the data, and then after it.
pub fn flattened(draft: &Draft, dialects: &Dialects, tail: usize) -> Option<Vec<Draft>> {
    use Role::{Data, Schema, Wait};
    let end = draft.setup.len().checked_sub(tail).filter(|_| tail <= LONGEST_TAIL)?;
    let (head, tail) = draft.setup.split_at(end);
    let roles: Vec<Role> = head.iter().map(role).filter(|role| *role != Wait).collect();
    let orders = match roles.as_slice() {
        [] | [Schema] | [Data] | [Schema, Data] => return Some(Vec::new()),
        [Data, Schema] | [Schema, Data, Schema] => 1,
        _ => 2,
    };
    let Store { graph, schema } = store_suggested_by(head, &dialects.main);
    let step = |script: Option<Script>| script.map(|script| Step::from(dialects.writing(&script)));
    let (keys, data) = (load::declarations(&schema), step(load::graph(&graph)));
    let mut heads = vec![vec![step(load::schema(keys.clone(), &schema.indexes)), data.clone()]];
    if let Some(indexes) = step(load::schema(Vec::new(), &schema.indexes)) {
        heads.push(vec![
            step(load::schema(keys, &[])),
            data,
            Some(indexes),
            Some(Step::AwaitIndexes),
        ]);
    }
    let drafts = heads.into_iter().take(orders).map(|head| Draft {
        setup: head.into_iter().flatten().chain(tail.iter().cloned()).collect(),
        subject: draft.subject.clone(),
    });
    Some(drafts.collect())
}

/// The draft with less in its first literal graph. The sites are the levels of delta debugging
/// over the elements, then the keys, the labels and the single properties.
pub fn smaller_graphs(draft: &Draft, dialect: &Dialect, site: usize) -> Option<Vec<Draft>> {
    let at = draft.setup.iter().position(|step| role(step) == Role::Data)?;
    let mut store = store_suggested_by(&draft.setup[..at], dialect);
    store.clear();
    follow(&mut store, &draft.setup[at], dialect)?;
    let graph = &store.graph;
    let properties =
        || graph.elements.iter().flat_map(|(id, it)| it.properties.keys().map(|key| (*id, key)));
    let ids = |entity| graph.of(entity).map(|(id, _)| Part::Element(id)).collect();
    let labels = graph
        .of(ast::Entity::Node)
        .map(|(_, it)| &it.label)
        .filter(|it| *it != Element::DEFAULT_LABEL);
    let parts: [BTreeSet<Part>; 5] = [
        ids(ast::Entity::Relationship),
        ids(ast::Entity::Node),
        properties().map(|(_, key)| Part::Key(key)).collect(),
        labels.map(Part::Label).collect(),
        properties().map(|(id, key)| Part::Property(id, key)).collect(),
    ];
    let parts = parts.map(Vec::from_iter);
    let mut levels = parts
        .iter()
        .flat_map(|all| (0..).map_while(move |level| Some((all, without_runs(all, level)?))));
    let (all, choices) = levels.nth(site)?;
    let smaller = choices.into_iter().filter_map(|kept| {
        let (mut graph, kept) = (graph.clone(), BTreeSet::from_iter(kept));
        all.iter()
            .filter(|part| !kept.contains(part))
            .for_each(|part| part.remove_from(&mut graph));
        Some(with_script(draft, at, &load::graph(&graph)?))
    });
    Some(smaller.collect())
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part<'a> {
    Element(Id),
    Key(&'a String),
    Label(&'a String),
    Property(Id, &'a String),
}

impl Part<'_> {
    fn remove_from(self, graph: &mut Graph) {
        if let Part::Element(id) = self {
            return graph.remove(id);
        }
        for (id, element) in graph.elements_mut() {
            match self {
                Part::Key(key) => drop(element.properties.remove(key)),
                Part::Property(owner, key) if owner == id => drop(element.properties.remove(key)),
                Part::Label(label) if element.ends.is_none() && element.label == *label => {
                    element.label = Element::DEFAULT_LABEL.into()
                }
                _ => {}
            }
        }
    }
}
