//! The reference evaluator. It runs a script as TinkerPop defines it, and says where the
//! definition leaves the answer open.

mod aggregate;
mod branch;
mod collective;
mod compare;
mod constraints;
mod doubts;
mod has;
mod merge;
mod object;
mod properties;
mod step;
mod store;
mod text;
mod write;

use std::collections::BTreeMap;

use gdbfuzz_case::{Failure, FailureKind};
use gdbfuzz_graph::Table;
pub use gdbfuzz_language::{Openness, Options};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::ast::*;
use crate::{Dialect, ParseError, Scalar, parse, table_of};
use object::{Object, Stream, Traverser};
pub use properties::Properties;
pub use store::{Cardinalities, Element, Graph, Schema, Store};

/// An answer is open for this reason only if it is open for no other.
pub const ROUNDING: &str =
    "an engine may or may not round a number to the Float that it is compared with";

#[derive(Clone, Debug)]
pub struct Answer {
    pub table: Table,
    pub open: Openness,
    /// The database after a script that leaves something behind.
    pub store: Option<Store>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EvalError {
    #[error(transparent)]
    Parse(#[from] ParseError),
    #[error("the evaluator does not model {0}")]
    Unsupported(&'static str),
    /// An error that the language calls for.
    #[error("{0}")]
    Fails(&'static str),
    #[error("it takes more work than the evaluator allows")]
    Budget,
}

type Evaluated<T> = Result<T, EvalError>;

fn unsupported<T>(what: &'static str) -> Evaluated<T> {
    Err(EvalError::Unsupported(what))
}

fn fails<T>(why: &'static str) -> Evaluated<T> {
    Err(EvalError::Fails(why))
}

impl From<EvalError> for Failure {
    fn from(error: EvalError) -> Failure {
        let is_called_for = matches!(error, EvalError::Fails(_));
        let kind = if is_called_for { FailureKind::Expected } else { FailureKind::Refused };
        Failure::new(kind, error.to_string())
    }
}

impl Answer {
    /// Whether every right answer has these rows.
    pub fn is_certain(&self) -> bool {
        self.open.undetermined.is_none() && self.open.uncut.is_none()
    }
}

impl Store {
    /// Runs a statement as an engine does, and keeps what it leaves behind.
    pub fn run(&mut self, text: &str, dialect: &Dialect, options: Options) -> Evaluated<Answer> {
        let answer = evaluate(&parse(text)?, self, dialect, options)?;
        if let Some(store) = &answer.store {
            self.clone_from(store);
        }
        Ok(answer)
    }
}

pub fn evaluate(
    script: &Script,
    store: &Store,
    dialect: &Dialect,
    options: Options,
) -> Evaluated<Answer> {
    let _timing = gdbfuzz_case::Activity::Evaluating.begin();
    let mut machine = Machine {
        store: store.clone(),
        dialect,
        options,
        spent: 0,
        choices: options.choices.map(ChaCha8Rng::seed_from_u64),
        open: Openness::default(),
        variables: BTreeMap::new(),
        tracks_paths: false,
        rests_on_rounding: false,
    };
    let value = machine.script(script)?;
    let rows = |machine: &mut Machine, traversers: &[Traverser]| {
        let items = traversers.iter().map(|each| machine.value(&each.object));
        Ok::<_, EvalError>(table_of(items.collect::<Evaluated<_>>()?))
    };
    let table = rows(&mut machine, &value.traversers)?;
    if let Some(candidates) = &value.candidates {
        machine.open.uncut = Some(rows(&mut machine, candidates)?.rows);
    }
    if machine.rests_on_rounding {
        machine.leave_open(ROUNDING);
    }
    machine.open.ordered = value.is_ordered() && value.traversers.len() > 1;
    Ok(Answer { table, open: machine.open, store: script.writes().then_some(machine.store) })
}

struct Machine<'a> {
    store: Store,
    dialect: &'a Dialect,
    options: Options,
    spent: u64,
    /// Makes the choices that the language leaves to an engine.
    choices: Option<ChaCha8Rng>,
    open: Openness,
    variables: BTreeMap<&'a str, Bound<'a>>,
    tracks_paths: bool,
    rests_on_rounding: bool,
}

/// What a line gave.
#[derive(Clone, Default)]
struct Bound<'a> {
    stream: Stream<'a>,
    is_list: bool,
    /// Whether a write or the end of a transaction has come since.
    is_stale: bool,
}

impl<'a> Machine<'a> {
    fn script(&mut self, script: &'a Script) -> Evaluated<Stream<'a>> {
        let mut committed = self.store.clone();
        let (mut last, mut is_dirty) = (Bound::default(), false);
        for (at, line) in script.lines.iter().enumerate() {
            last = Bound::default();
            is_dirty |= line.writes();
            if line.writes() || matches!(line, Line::Commit | Line::Rollback) {
                self.variables.values_mut().for_each(|bound| bound.is_stale = true);
            }
            match line {
                Line::Run(run) if run.ending.is_none() && at + 1 < script.lines.len() => {
                    return unsupported("a traversal that nothing iterates");
                }
                Line::Run(run) => {
                    last = self.run(run)?;
                    self.variables.extend(run.variable.as_deref().map(|it| (it, last.clone())));
                }
                Line::Variable(name) => last = self.variable(name)?.clone(),
                Line::Commit => (committed, is_dirty) = (self.store.clone(), false),
                Line::Rollback => {
                    // Ids are not given out twice.
                    self.store.graph.elements.clone_from(&committed.graph.elements);
                    (self.store.schema, is_dirty) = (committed.schema.clone(), false);
                }
                Line::Manage(_) if is_dirty => {
                    return unsupported("a change of schema beside writes that are not committed");
                }
                Line::Manage(changes) => {
                    changes.iter().try_for_each(|change| self.store.apply(change))?;
                    committed = self.store.clone();
                }
                Line::Await { .. } => {}
            }
        }
        if last.is_stale && last.stream.traversers.iter().any(|it| it.object.holds_element()) {
            self.leave_open("it returns elements that it read before a write or a rollback");
        }
        self.items(last)
    }

    /// A server sends one list or path as its items.
    fn items(&mut self, bound: Bound<'a>) -> Evaluated<Stream<'a>> {
        match bound.stream.traversers.first().filter(|_| !bound.is_list).map(|it| &it.object) {
            Some(Object::List { .. } | Object::Path(_)) => {
                self.step(&Step::Plain(Plain::Unfold), bound.stream)
            }
            Some(Object::Map(_)) => unsupported("a map as the value of a script"),
            _ => Ok(bound.stream),
        }
    }

    fn run(&mut self, run: &'a Run) -> Evaluated<Bound<'a>> {
        if kind_after(&run.steps).is_none() {
            return fails("a step is handed what it cannot take");
        }
        aggregate::check_scope(&run.steps)?;
        self.doubt(&run.steps);
        self.tracks_paths = any_step(&run.steps, Step::reads_path);
        let mut stream = self.traverse_writing(&run.steps, Stream::of(step::START))?;
        match run.ending {
            None | Some(Ending::ToList) => {
                return Ok(Bound { stream, is_list: true, is_stale: false });
            }
            Some(Ending::Iterate) => stream = Stream::default(),
            Some(Ending::Next) if stream.traversers.is_empty() => {
                return fails("next() finds nothing");
            }
            Some(_) if stream.traversers.len() > 1 && any_step(&run.steps, Step::writes) => {
                return unsupported("a write that is iterated only in part");
            }
            Some(Ending::Next) => stream = self.range(stream, 0, 1),
            Some(Ending::HasNext) => {
                stream = Stream::of(Scalar::Boolean(!stream.traversers.is_empty()).into())
            }
        }
        Ok(Bound { stream, ..Bound::default() })
    }

    fn variable(&self, name: &str) -> Evaluated<&Bound<'a>> {
        self.variables.get(name).ok_or(EvalError::Fails("a variable has no value"))
    }

    /// The objects that the operands stand for, with a list as its items.
    fn operands(&mut self, operands: &[Operand]) -> Evaluated<Vec<Object>> {
        let mut objects = Vec::new();
        for operand in operands {
            let name = match operand {
                Operand::Value(value) => {
                    objects.push(value.clone().into());
                    continue;
                }
                Operand::Variable(name) | Operand::IdOf(name) => name,
            };
            let Bound { stream, is_list, .. } = self.variable(name)?;
            if *is_list && (operands.len() > 1 || matches!(operand, Operand::IdOf(_))) {
                return unsupported("a list among other values");
            }
            objects.extend(stream.traversers.iter().map(|each| match (operand, &each.object) {
                (Operand::IdOf(_), Object::Element(id)) => Object::Id(*id),
                (_, object) => object.clone(),
            }));
            if stream.candidates.is_some() {
                self.leave_open("a variable holds whichever of several values came first");
            }
        }
        self.spend(objects.len())?;
        Ok(objects)
    }

    fn leave_open(&mut self, why: &'static str) {
        self.open.undetermined.get_or_insert(why);
    }

    /// The outcome of a test that the language does not fix.
    fn either(&mut self, why: &'static str) -> bool {
        self.leave_open(why);
        self.choices.as_mut().is_some_and(|choices| choices.random_bool(0.5))
    }

    fn shuffle<T>(&mut self, items: &mut [T]) {
        if let Some(choices) = &mut self.choices {
            items.shuffle(choices);
        }
    }

    fn spend(&mut self, steps: usize) -> Evaluated<()> {
        self.spent += steps as u64;
        if self.spent > self.options.steps { Err(EvalError::Budget) } else { Ok(()) }
    }
}
