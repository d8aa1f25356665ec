//! An experiment's case as transactions, each with the state that the evaluator says it leaves.

use std::cell::{Cell, OnceCell};
use std::ops::Range;
use std::time::Duration;

use gdbfuzz_case::{
    Case, Check, Control, Failure, FailureKind, Mismatch, Statement, Step, Strike, Transaction,
};
use gdbfuzz_cypher::{Dialect, Options, Store, dump};
use gdbfuzz_graph::Row;
use gdbfuzz_replay::{Outcome, Record};

use crate::snapshot::{Snapshot, graph_difference, listing_difference, numbers};
use crate::{Profile, lookups};

/// Its cells are filled in by the run with no effects.
pub struct Script<'a> {
    pub steps: &'a [Step],
    pub dialect: &'a Dialect,
    pub profile: &'a Profile,
    pub replicas: u8,
    /// The first has no steps, and stands for the empty database.
    pub units: Vec<Unit>,
    /// The place of `-HEAL`.
    pub heal: usize,
    pub queries: Vec<Probe>,
    /// How long each step took.
    pub times: Vec<Cell<Duration>>,
}

/// A transaction with the effects that land on it, a wait for indexes, or an effect by itself.
#[derive(Default)]
pub struct Unit {
    pub steps: Range<usize>,
    pub is_rolled_back: bool,
    store: Store,
    pub graph: Vec<Row>,
    pub indexes: OnceCell<Vec<Row>>,
    /// Only the last unit has any, and those that strike the primary.
    pub lookups: Vec<Probe>,
}

pub struct Probe {
    pub check: Check,
    /// Its place in the case. A lookup has none.
    pub step: Option<usize>,
    /// Why it says nothing: it does not hold with no effects either.
    pub flaw: OnceCell<String>,
}

/// The place of a step that cannot be run or judged, and why.
pub type Flaw = (usize, String);

impl<'a> Script<'a> {
    pub fn read(
        case: &'a Case,
        dialect: &'a Dialect,
        profile: &'a Profile,
    ) -> Result<Script<'a>, Flaw> {
        let steps = &case.steps[..];
        let heal = steps.iter().position(|step| *step == Control::Heal.into());
        let mut script = Script {
            steps,
            dialect,
            profile,
            replicas: 0,
            units: vec![Unit::default()],
            heal: heal.ok_or((0, "an experiment needs -HEAL after its workload".into()))?,
            queries: Vec::new(),
            times: vec![Cell::default(); steps.len()],
        };
        script.read_workload()?;
        for (at, step) in steps.iter().enumerate().skip(script.heal + 1) {
            let is_named = |step: &Step| matches!(step, Step::Statement(it) if it.name.is_some());
            match step {
                Step::Check(check) if check.steps.iter().all(is_named) => {
                    script.queries.push(Probe::new(Check::clone(check), Some(at)));
                }
                _ => return Err((at, "only checks of rows may follow -HEAL".into())),
            }
        }
        for at in 0..script.units.len() {
            let is_struck = script.strikes(&script.units[at]).any(|it| it.node.is_primary());
            if is_struck || at == script.last() {
                let past = Vec::from_iter(script.units[..=at].iter().map(|unit| &unit.store));
                let checks = lookups::checks(&past, dialect).into_iter();
                script.units[at].lookups = checks.map(|check| Probe::new(check, None)).collect();
            }
        }
        Ok(script)
    }

    fn read_workload(&mut self) -> Result<(), Flaw> {
        let (mut store, mut start) = (Store::default(), 0);
        let (mut is_open, mut is_armed) = (false, false);
        for (at, step) in self.steps[..self.heal].iter().enumerate() {
            let flaw = |why: &str| Err((at, why.to_string()));
            let mut is_rolled_back = false;
            match (statement(step), step) {
                (Some(it), _) if it.connection.is_some() => return flaw("there is one writer"),
                (Some(it), _) => match (Transaction::of(&it.text), is_open) {
                    (Some(Transaction::Begin), false) => is_open = true,
                    (Some(Transaction::Commit), true) => is_open = false,
                    (Some(Transaction::Rollback), true) => {
                        (is_open, is_rolled_back) = (false, true)
                    }
                    (Some(_), _) => return flaw("this begins or ends no transaction that writes"),
                    (None, false) if it.must_fail() => is_rolled_back = true,
                    (None, _) => follow(&mut store, it, self.dialect).or_else(|why| flaw(&why))?,
                },
                (_, Step::Control(Control::Replicas(count))) if at == 0 => {
                    if *count > 0 && self.profile.replicas == 0 {
                        return flaw("the engine has no replicas");
                    }
                    self.replicas = *count;
                }
                (_, Step::Control(Control::Effect(strike))) => {
                    if strike.node.0 > self.replicas {
                        return flaw("the case needs -REPLICAS, as its first step, for this node");
                    } else if is_armed {
                        return flaw("an effect with `at` needs a statement or a wait after it");
                    }
                }
                (_, Step::AwaitIndexes | Step::Control(Control::Log(_))) => {}
                _ => return flaw("a workload has only statements, waits for indexes and effects"),
            }
            is_armed = strike(step).is_some_and(|it| it.at.is_some());
            if !is_open && !is_armed {
                if is_rolled_back {
                    store = self.units[self.last()].store.clone();
                }
                let (steps, graph) = (start..at + 1, dump::rows(&store.graph, self.dialect));
                let store = store.clone();
                self.units.push(Unit { steps, is_rolled_back, store, graph, ..Unit::default() });
                start = at + 1;
            }
        }
        match start == self.heal {
            true => Ok(()),
            false => Err((start, "this transaction or effect is still open at -HEAL".into())),
        }
    }

    pub fn last(&self) -> usize {
        self.units.len() - 1
    }

    /// Of this step and any that is the same, as every commit is. One time alone is often a stall.
    pub fn least_time(&self, place: usize) -> Duration {
        let same = self.steps.iter().zip(&self.times).filter(|(it, _)| **it == self.steps[place]);
        same.map(|(_, time)| time.get()).min().unwrap_or_default()
    }

    pub fn strikes(&self, unit: &Unit) -> impl Iterator<Item = &'a Strike> {
        self.steps[unit.steps.clone()].iter().filter_map(strike)
    }

    pub fn graph_difference(&self, snapshot: &Snapshot, unit: usize) -> Option<Mismatch> {
        graph_difference(&snapshot.graph, &self.units[unit].graph, self.dialect)
    }

    pub fn listing_difference(&self, snapshot: &Snapshot, unit: usize) -> Option<Mismatch> {
        listing_difference(&snapshot.indexes, self.units[unit].indexes.get()?)
    }

    pub fn has_number_of(&self, snapshot: &Snapshot, unit: usize) -> bool {
        numbers(&snapshot.graph) == numbers(&self.units[unit].graph)
    }

    pub fn has_graph_of(&self, snapshot: &Snapshot, unit: usize) -> bool {
        self.has_number_of(snapshot, unit) && self.graph_difference(snapshot, unit).is_none()
    }

    pub fn is_state_of(&self, snapshot: &Snapshot, unit: usize) -> bool {
        self.has_graph_of(snapshot, unit) && self.listing_difference(snapshot, unit).is_none()
    }
}

impl Probe {
    fn new(check: Check, step: Option<usize>) -> Probe {
        Probe { check, step, flaw: OnceCell::new() }
    }
}

/// One that must fail is read from a file as a check of its own.
pub fn statement(step: &Step) -> Option<&Statement> {
    match step.parts() {
        [Step::Statement(it)] if it.name.is_none() && (it.expected.is_none() || it.must_fail()) => {
            Some(it)
        }
        _ => None,
    }
}

pub fn strike(step: &Step) -> Option<&Strike> {
    match step {
        Step::Control(Control::Effect(strike)) => Some(strike),
        _ => None,
    }
}

/// Runs a statement on the evaluator. An error means that it has no one right outcome.
pub fn follow(store: &mut Store, statement: &Statement, dialect: &Dialect) -> Result<(), String> {
    let answer = store.run(&statement.text, &statement.parameters, dialect, Options::default());
    let open = answer.map_err(|error| error.to_string())?.open;
    match open.undetermined.or(open.may_fail.then_some("it may fail")) {
        Some(why) => Err(format!("the reference evaluator knows no one right outcome: {why}")),
        None => Ok(()),
    }
}

/// The record of a case that cannot be judged.
pub fn unjudged(case: &Case, flaw: Flaw) -> Record {
    let mut outcomes = vec![Outcome::StateUnknown; case.steps.len()];
    outcomes[flaw.0] = rejection(&case.steps, flaw.clone());
    Record { outcomes, ..Record::default() }
}

pub fn rejection(steps: &[Step], (step, why): Flaw) -> Outcome {
    let subject = steps[step].subjects().pop().map(|statement| statement.text);
    let statement = subject.unwrap_or_else(|| steps[step].to_string().trim_end().into());
    Outcome::Rejected { statement, failure: Failure::new(FailureKind::Limit, why) }
}
