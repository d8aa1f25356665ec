use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use gdbfuzz_cypher::ast::Clause;
use gdbfuzz_cypher::{Answer, Dialect, EvalError, Options, Store, due_error, parse, parse_query};
use gdbfuzz_graph::{Graph, Node, Parameters, Properties, Row, Value};
use gherkin::Step;
use itertools::Itertools;
use regex::Regex;

use crate::support::{check_choices, lists_sorted};

const OPTIONS: Options = Options { steps: 50_000_000, rows: 2_000_000, choices: None };

pub enum Stop {
    Declined(String),
    Wrong(String),
}

pub struct Example<'a> {
    root: &'a Path,
    dialect: Dialect,
    store: Store,
    parameters: Parameters,
    /// The graph before and after the query under test.
    change: (Graph, Graph),
    outcome: Result<Answer, EvalError>,
}

impl Example<'_> {
    pub fn new(root: &Path) -> Example<'_> {
        Example {
            root,
            dialect: Dialect::standard(),
            store: Store::default(),
            parameters: Parameters::new(),
            change: Default::default(),
            outcome: Err(EvalError::Unsupported("a step before any query".into())),
        }
    }

    pub fn take(&mut self, step: &Step) -> Result<(), Stop> {
        let text = step.docstring.as_deref().unwrap_or(&step.value);
        let table = step.table.as_ref().map_or(&[][..], |table| &table.rows);
        let words = step.value.trim_end_matches(':').split(' ').collect_vec();
        match words[..] {
            ["an", "empty", "graph"] | ["any", "graph"] => Ok(()),
            ["the", name, "graph"] => {
                let script = self.root.join("graphs").join(name).join(format!("{name}.cypher"));
                self.set_up(&std::fs::read_to_string(script).unwrap())
            }
            [.., "having", "executed"] => self.set_up(text),
            ["parameters", "are"] | ["parameter", "values", "are"] => {
                table.iter().try_for_each(|row| {
                    self.parameters.insert(row[0].clone(), value(&row[1])?);
                    Ok(())
                })
            }
            ["executing", "query"] => self.test(text),
            ["executing", "control", "query"] => self.run(text),
            ["the", "result", "should", "be", "empty"] => same(self.answer()?.table.rows.len(), 0),
            ["the", "result", "should", ..] => self.expect_rows(&step.value, table),
            ["no", "side", "effects"] | ["the", "side", "effects", ..] => {
                self.expect_effects(table)
            }
            ["a" | "an", kind, "should", "be", "raised", "at", phase, ..] => {
                self.expect_error(kind, phase.trim_end_matches(':'))
            }
            ["there", "exists", "a", "procedure", ..] => Err(Stop::Declined("procedures".into())),
            _ => Err(Stop::Declined(format!("the step {:?}", step.value))),
        }
    }

    fn run(&mut self, text: &str) -> Result<(), Stop> {
        if let Ok(statement) = parse(text) {
            same(parse(&statement.to_string()).as_ref(), Ok(&statement))?;
        }
        self.outcome = self.store.run(text, &self.parameters, &self.dialect, OPTIONS);
        match &self.outcome {
            Err(stop @ (EvalError::Unsupported(_) | EvalError::Budget)) => {
                Err(Stop::Declined(stop.to_string()))
            }
            _ => Ok(()),
        }
    }

    fn set_up(&mut self, text: &str) -> Result<(), Stop> {
        self.run(text)?;
        self.answer().map(drop)
    }

    fn test(&mut self, text: &str) -> Result<(), Stop> {
        check_choices(&self.store, text, &self.parameters, &self.dialect, 4)
            .map_err(Stop::Wrong)?;
        let (store, parameters, dialect) = (&self.store, &self.parameters, &self.dialect);
        let must_answer = store.must_answer(text, parameters, dialect);
        let due = parse_query(text).ok();
        let due = due.and_then(|query| due_error(&query, store, parameters, dialect, OPTIONS));
        self.change.0 = self.store.graph.clone();
        self.run(text)?;
        self.change.1 = self.store.graph.clone();
        if self.outcome.is_ok() { same(due, None) } else { same(must_answer, false) }
    }

    fn answer(&self) -> Result<&Answer, Stop> {
        self.outcome.as_ref().map_err(|error| Stop::Wrong(format!("{error:?}")))
    }

    fn expect_rows(&self, wording: &str, table: &[Vec<String>]) -> Result<(), Stop> {
        let answer = self.answer()?;
        let columns = &answer.table.columns;
        same(columns.len(), table[0].len())?;
        let place = |name: &String| {
            let place =
                columns.iter().position(|own| own == name || Some(own) == reprinted(name).as_ref());
            place.ok_or_else(|| Stop::Wrong(format!("no column {name} in {columns:?}")))
        };
        let places: Vec<usize> = table[0].iter().map(place).try_collect()?;
        let actual = (answer.table.rows.iter())
            .map(|row| places.iter().map(|&place| as_written(&row[place])).collect())
            .collect();
        let expected = table[1..]
            .iter()
            .map(|row| row.iter().map(|cell| value(cell)).collect())
            .try_collect()?;
        let comparable = |mut rows: Vec<Row>| {
            if wording.contains("ignoring element order") {
                rows.iter_mut().flatten().for_each(|value| *value = lists_sorted(value));
            }
            if !wording.contains("in order") {
                rows.sort();
            }
            rows.iter().map(|row| row.iter().join(" | ")).collect_vec()
        };
        same(comparable(actual), comparable(expected))
    }

    fn expect_effects(&self, table: &[Vec<String>]) -> Result<(), Stop> {
        let mut actual = BTreeMap::new();
        for ((name, before), (_, after)) in facts(&self.change.0).iter().zip(facts(&self.change.1))
        {
            actual.insert(format!("+{name}"), after.difference(before).count());
            actual.insert(format!("-{name}"), before.difference(&after).count());
        }
        let mut expected: BTreeMap<_, _> = actual.keys().map(|name| (name.clone(), 0)).collect();
        expected.extend(table.iter().map(|row| (row[0].clone(), row[1].parse().unwrap())));
        same(actual, expected)
    }

    fn expect_error(&self, expected: &str, phase: &str) -> Result<(), Stop> {
        match (&self.outcome, phase) {
            (Err(EvalError::Invalid { kind, .. }), "compile" | "any")
            | (Err(EvalError::Runtime { kind, .. }), "runtime" | "any")
                if kind.to_string() == expected =>
            {
                Ok(())
            }
            (other, _) => {
                let other = other.as_ref().map(|answer| &answer.table.rows);
                Err(Stop::Wrong(format!("{other:?}, not a {expected} at {phase}")))
            }
        }
    }
}

fn same<T: PartialEq + std::fmt::Debug>(actual: T, expected: T) -> Result<(), Stop> {
    if actual == expected {
        Ok(())
    } else {
        Err(Stop::Wrong(format!("{actual:?}, not {expected:?}")))
    }
}

/// The kit writes zero without a sign, and a temporal value as text with no seconds of zero.
fn as_written(value: &Value) -> Value {
    static NO_SECONDS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"((?:^|T)\d\d:\d\d):00($|[^.])").unwrap());
    let each = |properties: &Properties| {
        properties.iter().map(|(key, it)| (key.clone(), as_written(it))).collect()
    };
    match value {
        Value::Float(float) => Value::Float(float + 0.0),
        Value::List(items) => Value::list(items.iter().map(as_written)),
        Value::Map(entries) => Value::Map(Arc::new(each(entries))),
        Value::Node(node) => {
            Value::Node(Arc::new(Node { properties: each(&node.properties), ..(**node).clone() }))
        }
        Value::Date(_)
        | Value::LocalTime(_)
        | Value::Time(_)
        | Value::LocalDateTime(_)
        | Value::DateTime(_)
        | Value::Duration(_) => {
            let notation = value.to_string();
            NO_SECONDS.replace(notation.split('\'').nth(1).unwrap(), "$1$2").as_ref().into()
        }
        other => other.clone(),
    }
}

/// Gherkin doubles the backslashes of a cell.
fn value(cell: &str) -> Result<Value, Stop> {
    cell.replace(r"\\", r"\")
        .parse()
        .map_err(|error| Stop::Wrong(format!("cannot read {cell}: {error}")))
}

/// The tree keeps no spelling, so a column without an alias is named as it prints.
fn reprinted(column: &str) -> Option<String> {
    match &parse_query(&format!("RETURN {column}")).ok()?.branches[0][0] {
        Clause::Return(projection) => Some(projection.to_string()),
        _ => None,
    }
}

/// What the kit counts side effects in.
fn facts(graph: &Graph) -> [(&'static str, BTreeSet<String>); 4] {
    let nodes = graph.nodes.values().map(|node| (node.id, &node.properties));
    let elements =
        nodes.chain(graph.relationships.values().map(|each| (each.id, &each.properties)));
    let properties = elements
        .flat_map(|(id, all)| all.iter().map(move |(key, value)| format!("{id} {key} {value}")));
    [
        ("nodes", graph.nodes.keys().map(i64::to_string).collect()),
        ("relationships", graph.relationships.keys().map(i64::to_string).collect()),
        ("labels", graph.nodes.values().flat_map(|node| node.labels.clone()).collect()),
        ("properties", properties.collect()),
    ]
}
