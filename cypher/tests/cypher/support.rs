use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gdbfuzz_case::{TestFile, Tolerance};
use gdbfuzz_cypher::{Answer, Dialect, EvalError, Options, Store};
use gdbfuzz_graph::{Graph, Parameters, Row, Value};
use itertools::Itertools;

/// Checks that answers under many seeds stay within what the plain answer says is open.
pub fn check_choices(
    store: &Store,
    text: &str,
    parameters: &Parameters,
    dialect: &Dialect,
    seeds: u64,
) -> Result<(), String> {
    let run = |choices| {
        store.clone().run(text, parameters, dialect, Options { choices, ..Options::default() })
    };
    let Ok(plain) = run(None) else { return Ok(()) };
    if plain.open.undetermined.is_some() {
        return Ok(());
    }
    for seed in 0..seeds {
        match run(Some(seed)) {
            Ok(other) if allows(&plain, &other) => {}
            Err(EvalError::Runtime { .. }) if plain.open.may_fail => {}
            other => return Err(format!("seed {seed} gave {other:?}, which is outside {plain:?}")),
        }
    }
    Ok(())
}

fn allows(plain: &Answer, other: &Answer) -> bool {
    let tolerance = plain.open.tolerance;
    let (expected, actual) = (&plain.table.rows, &other.table.rows);
    let mut pool = plain.open.uncut.as_ref().unwrap_or(expected).iter().collect_vec();
    let is_in_pool = |row: &Row| {
        let found = pool.iter().position(|candidate| rows_alike(candidate, row, tolerance));
        found.map(|index| pool.swap_remove(index)).is_some()
    };
    expected.len() == actual.len()
        && actual.iter().all(is_in_pool)
        && (!plain.open.ordered
            || expected.iter().zip(actual).all(|(a, b)| rows_alike(a, b, tolerance)))
        && plain.graph.as_ref().map(picture) == other.graph.as_ref().map(picture)
}

fn rows_alike(left: &[Value], right: &[Value], tolerance: Tolerance) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(a, b)| alike(a, b, tolerance))
}

fn alike(left: &Value, right: &Value, tolerance: Tolerance) -> bool {
    let number = |value: &Value| match value {
        Value::Integer(integer) if tolerance.number_form => Some(*integer as f64),
        Value::Float(float) => Some(*float),
        _ => None,
    };
    match (left, right, number(left).zip(number(right))) {
        _ if left == right => true,
        (.., Some((left, right))) => match tolerance.float_digits {
            Some(digits) => {
                (left - right).abs() <= left.abs().max(1.0) / 10_f64.powi(digits.into())
            }
            None => tolerance.number_form && left == right,
        },
        (Value::List(a), Value::List(b), _) if !tolerance.list_order => rows_alike(a, b, tolerance),
        (Value::List(_), Value::List(_), _) => alike(
            &lists_sorted(left),
            &lists_sorted(right),
            Tolerance { list_order: false, ..tolerance },
        ),
        (Value::Map(left), Value::Map(right), _) => {
            left.keys().eq(right.keys())
                && left.values().zip(right.values()).all(|(a, b)| alike(a, b, tolerance))
        }
        _ => false,
    }
}

pub fn lists_sorted(value: &Value) -> Value {
    match value {
        Value::List(items) => Value::list(items.iter().map(lists_sorted).sorted()),
        Value::Map(entries) => {
            Value::map(entries.iter().map(|(key, it)| (key.clone(), lists_sorted(it))))
        }
        other => other.clone(),
    }
}

/// Its nodes and its relationships with their ends, without ids.
pub fn picture(graph: &Graph) -> Vec<String> {
    let nodes: BTreeMap<_, _> =
        graph.nodes.iter().map(|(id, node)| (id, node.to_string())).collect();
    let relationships = (graph.relationships.values())
        .map(|each| format!("{}-{each}->{}", nodes[&each.start], nodes[&each.end]));
    nodes.values().cloned().chain(relationships).sorted().collect()
}

const PEOPLE: &str = include_str!("../../../tests/suite/dataset/people.cypher");

/// The statements of the evaluator's case files, which run on [`people`].
pub fn example_statements() -> Vec<String> {
    let inside = |folder: PathBuf| folder.read_dir().unwrap().map(|it| it.unwrap().path()).sorted();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/suite/evaluator");
    let files = inside(folder).flat_map(inside).map(|path| TestFile::read(&path, None).unwrap());
    let steps = files.flat_map(|file| file.cases).flat_map(|it| it.case.steps);
    steps.flat_map(|step| step.subjects()).map(|statement| statement.text).collect()
}

pub fn run(store: &mut Store, text: &str) -> Result<Answer, EvalError> {
    store.run(text, &Parameters::new(), &Dialect::standard(), Options::default())
}

pub fn people() -> Store {
    let mut store = Store::default();
    run(&mut store, PEOPLE).unwrap();
    store
}
