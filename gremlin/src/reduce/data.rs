//! Smaller setups, made from the database that the evaluator says they leave.

use std::collections::BTreeSet;

use gdbfuzz_case::{Side, Statement, Step};
use gdbfuzz_graph::Id;
use gdbfuzz_language::{LONGEST_TAIL, Scenario, runs_at};

use crate::ast::{self, Change, Line, Script};
use crate::load;
use crate::{Dialect, Element, Graph, Scalar, Store, follow, parse};

pub fn script_of(step: &Step) -> Option<Script> {
    match step {
        Step::Statement(statement) => parse(&statement.text).ok(),
        _ => None,
    }
}

/// The statement with another script, for the same engines and connection.
pub fn rewritten(statement: &Statement, script: &Script) -> Statement {
    Statement { text: script.to_string(), writes: script.writes(), ..statement.clone() }
}

pub fn writing(script: &Script, side: Side) -> Step {
    Statement { text: script.to_string(), writes: true, side, ..Statement::default() }.into()
}

pub fn with_script(scenario: &Scenario, at: usize, script: &Script) -> Scenario {
    let mut scenario = scenario.clone();
    if let Step::Statement(statement) = &mut scenario.setup[at] {
        *statement = rewritten(statement, script);
    }
    scenario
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
        let Line::Run(run) = line else { return false };
        let [AddVertex(_) | AddEdge { .. }, rest @ ..] = &run.steps[..] else { return false };
        rest.iter().all(|step| matches!(step, Property(..)))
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

/// The scenario with all but the last `tail` steps of its setup replaced by their outcome: with the
/// indexes made before the data, and then after it.
pub fn flattened(
    scenario: &Scenario,
    dialect: &Dialect,
    side: Side,
    tail: usize,
) -> Option<Vec<Scenario>> {
    use Role::{Data, Schema, Wait};
    let end = scenario.setup.len().checked_sub(tail).filter(|_| tail <= LONGEST_TAIL)?;
    let (head, tail) = scenario.setup.split_at(end);
    let roles: Vec<Role> = head.iter().map(role).filter(|role| *role != Wait).collect();
    let orders = match roles.as_slice() {
        [] | [Schema] | [Data] | [Schema, Data] => return Some(Vec::new()),
        [Data, Schema] | [Schema, Data, Schema] => 1,
        _ => 2,
    };
    let Store { graph, schema } = store_suggested_by(head, dialect);
    let step = |script: Option<Script>| script.map(|script| writing(&script, side));
    let (keys, data) =
        (load::declarations(&schema), step(load::graph(&graph, &schema.cardinalities)));
    let mut heads = vec![vec![step(load::schema(keys.clone(), &schema.indexes)), data.clone()]];
    if let Some(indexes) = step(load::schema(Vec::new(), &schema.indexes)) {
        heads.push(vec![
            step(load::schema(keys, &[])),
            data,
            Some(indexes),
            Some(Step::AwaitIndexes),
        ]);
    }
    let scenarios = heads.into_iter().take(orders).map(|head| Scenario {
        setup: head.into_iter().flatten().chain(tail.iter().cloned()).collect(),
        subject: scenario.subject.clone(),
    });
    Some(scenarios.collect())
}

/// The scenario with less in its first literal graph. The sites are the levels of delta debugging
/// over the elements, then the keys, the labels and the single properties.
pub fn smaller_graphs(
    scenario: &Scenario,
    dialect: &Dialect,
    site: usize,
) -> Option<Vec<Scenario>> {
    let at = scenario.setup.iter().position(|step| role(step) == Role::Data)?;
    let mut store = store_suggested_by(&scenario.setup[..at], dialect);
    store.clear();
    follow(&mut store, &scenario.setup[at], dialect)?;
    let graph = &store.graph;
    let properties =
        || graph.elements.iter().flat_map(|(id, it)| it.properties.iter().map(|each| (*id, each)));
    let ids = |entity| graph.of(entity).map(|(id, _)| Part::Element(id)).collect();
    let labels = graph
        .of(ast::Entity::Node)
        .map(|(_, it)| &it.label)
        .filter(|it| *it != Element::DEFAULT_LABEL);
    let parts: [BTreeSet<Part>; 5] = [
        ids(ast::Entity::Relationship),
        ids(ast::Entity::Node),
        properties().map(|(_, (key, _))| Part::Key(key)).collect(),
        labels.map(Part::Label).collect(),
        properties().map(|(id, (key, value))| Part::Property(id, key, value)).collect(),
    ];
    let smaller = runs_at(&parts.map(Vec::from_iter), site)?.into_iter().filter_map(|run| {
        let mut graph = graph.clone();
        run.into_iter().for_each(|part| part.remove_from(&mut graph));
        Some(with_script(scenario, at, &load::graph(&graph, &store.schema.cardinalities)?))
    });
    Some(smaller.collect())
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part<'a> {
    Element(Id),
    Key(&'a String),
    Label(&'a String),
    Property(Id, &'a String, &'a Scalar),
}

impl Part<'_> {
    fn remove_from(self, graph: &mut Graph) {
        if let Part::Element(id) = self {
            return graph.remove(id);
        }
        for (id, element) in graph.elements_mut() {
            match self {
                Part::Key(key) => element.properties.remove(key),
                Part::Property(owner, key, value) if owner == id => {
                    element.properties.remove_one(key, value)
                }
                Part::Label(label) if element.ends.is_none() && element.label == *label => {
                    element.label = Element::DEFAULT_LABEL.into()
                }
                _ => {}
            }
        }
    }
}
