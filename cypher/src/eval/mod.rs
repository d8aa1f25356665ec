//! The reference evaluator: a plain interpreter with no planner and no index.
//!
//! Each clause takes all its rows and gives all its rows. Beside one right answer it works out,
//! on the actual data, how the other right answers may differ. It never guesses.

mod access;
mod aggregate;
mod alter;
mod arithmetic;
mod clause;
mod compare;
mod cost;
mod doubt;
mod due;
mod dynamic;
mod element;
mod expr;
mod folding;
mod function;
mod iterate;
mod load_csv;
mod lookup;
mod merge;
mod pattern;
mod procedure;
mod project;
mod recursion;
mod regex;
mod rejection;
mod routes;
mod search;
mod shortest;
mod store;
mod survey;
mod table;
mod temporal;
mod val;
mod write;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

pub use due::due_error;
use gdbfuzz_graph::{Graph, Index, Parameters, Table, Value};
pub use gdbfuzz_language::{Openness, Options};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
pub use search::DIMENSIONS;
pub use store::Store;
use val::Val;

use crate::ast::{BinaryOp, Expr, Part, Query, TableDefinition, Walk};
use crate::dialect::is_standard;
use crate::{Departure, Dialect, Due, ErrorKind, EvalError, bind, check};

pub(crate) type Eval<T> = Result<T, EvalError>;

const IDS: &str = "the engine gives an id in place of the element";

/// Variables and their values. A later one hides an earlier one of the same name.
type Row<'q> = Vec<(&'q str, Val)>;

/// One right answer, and how the other right answers may differ from it.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub table: Table,
    /// The graph after a write.
    pub graph: Option<Graph>,
    pub open: Openness,
    /// The NaNs and infinities that operators and functions gave on the way.
    pub non_finite: BTreeSet<Value>,
}

pub fn evaluate(
    query: &Query,
    store: &Store,
    parameters: &Parameters,
    dialect: &Dialect,
    options: Options,
) -> Result<Answer, EvalError> {
    let _timing = gdbfuzz_case::Activity::Evaluating.begin();
    let columns = check::columns(query)?;
    let writes = query.writes();
    let mut run = Run::begin(query, store, parameters, dialect, options)?;
    run.find_searched_indexes(query)?;
    let rows = run.statement(query, &columns)?;
    if writes {
        run.commit()?;
    }
    if dialect.has_foreign_call(query) {
        run.undetermined(Openness::STAND_IN);
    } else if query.any(|part| matches!(part, Part::Clause(it) if it.searches_vectors())) {
        run.undetermined(Openness::APPROXIMATE);
    }
    let graph = writes.then(|| run.graph.into_owned());
    Ok(Answer { table: Table { columns, rows }, graph, open: run.open, non_finite: run.non_finite })
}

/// The state of one statement as it runs.
pub(crate) struct Run<'q> {
    graph: Cow<'q, Graph>,
    /// Good only while `graph` is borrowed.
    lookup: Option<lookup::Lookup<'q>>,
    /// What the statement has deleted, as it last was.
    deleted: Graph,
    indexes: &'q [Index],
    tables: &'q [TableDefinition],
    files: &'q BTreeMap<String, String>,
    parameters: &'q Parameters,
    dialect: &'q Dialect,
    steps_left: u64,
    most_rows: usize,
    /// How many pattern elements are being matched, one inside the other.
    depth: usize,
    choices: Option<ChaCha8Rng>,
    open: Openness,
    non_finite: BTreeSet<Value>,
    /// Aggregates and repeated items, by address, whose values a projection has worked out.
    known: Vec<(&'q Expr, Val)>,
    watches: Vec<access::Watch>,
    /// How often an aggregation has made its one row out of none.
    empty_groups: usize,
}

impl<'q> Run<'q> {
    /// Fails if a parameter is missing, or the query does not fit the tables.
    fn begin(
        query: &Query,
        store: &'q Store,
        parameters: &'q Parameters,
        dialect: &'q Dialect,
        options: Options,
    ) -> Eval<Run<'q>> {
        let (mut missing, mut unknown) = (None, None);
        query.walk(|part| match part {
            Part::Expr(Expr::Parameter(name)) if !parameters.contains_key(name) => {
                missing = Some(name)
            }
            Part::Expr(Expr::Call { name, arguments, .. })
                if !is_standard(name, arguments.len())
                    && !dialect.catalogue.has(name, arguments.len()) =>
            {
                unknown = Some(name)
            }
            _ => {}
        });
        if let Some(name) = unknown {
            return unsupported(format!("the function {name:?}"));
        }
        if let Some(name) = missing {
            let message = format!("no value was given for ${name}");
            return Err(EvalError::Invalid { kind: ErrorKind::ParameterMissing, message });
        }
        let tables = if dialect.declares_tables() { &store.tables[..] } else { &[] };
        if dialect.declares_tables() {
            bind::bind(query, tables, parameters, dialect)?;
        }
        Ok(Run {
            graph: Cow::Borrowed(&store.graph),
            lookup: lookup::Lookup::of(&store.graph),
            deleted: Graph::default(),
            indexes: &store.indexes,
            files: &store.files,
            tables,
            parameters,
            dialect,
            steps_left: options.steps,
            most_rows: options.rows,
            depth: 0,
            choices: options.choices.map(ChaCha8Rng::seed_from_u64),
            open: Openness::default(),
            non_finite: BTreeSet::new(),
            known: Vec::new(),
            watches: Vec::new(),
            empty_groups: 0,
        })
    }

    pub(crate) fn departs(&self, departure: Departure) -> bool {
        self.dialect.departs(departure)
    }

    pub(crate) fn spend(&mut self, steps: usize) -> Eval<()> {
        self.steps_left = self.steps_left.checked_sub(steps as u64).ok_or(EvalError::Budget)?;
        Ok(())
    }

    /// Pays for a value that was just made. This bounds the size and the depth of values.
    pub(crate) fn built(&mut self, value: Val) -> Eval<Val> {
        self.spend(value.weight()).map(|()| value)
    }

    fn push_row<T>(&mut self, rows: &mut Vec<T>, row: T) -> Eval<()> {
        if rows.len() >= self.most_rows {
            return Err(EvalError::Budget);
        }
        rows.push(row);
        self.spend(1)
    }
}

fn get<'r>(row: &'r Row, variable: &str) -> Option<&'r Val> {
    row.iter().rev().find(|(name, _)| *name == variable).map(|(_, value)| value)
}

pub(crate) fn failure<T>(kind: ErrorKind, message: impl Into<String>) -> Eval<T> {
    Err(EvalError::Runtime { kind, message: message.into() })
}

pub(crate) fn wrong_type<T>(expected: &str, found: &Val) -> Eval<T> {
    failure(ErrorKind::TypeError, format!("expected {expected}, found {}", found.type_of()))
}

pub(crate) fn unsupported<T>(what: impl Into<String>) -> Eval<T> {
    Err(EvalError::Unsupported(what.into()))
}

fn mismatch(operator: BinaryOp, left: &Val, right: &Val) -> Eval<Val> {
    let (left, right) = (left.type_of(), right.type_of());
    failure(ErrorKind::TypeError, format!("there is no {left} {operator} {right}"))
}
