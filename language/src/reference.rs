//! A language's reference implementation: its parser, printer, evaluator and shrinker.

use std::collections::BTreeSet;
use std::fmt::{Debug, Display};
use std::str::FromStr;
use std::sync::Arc;

use gdbfuzz_case::{Failure, FailureKind, Side, Statement, Step};
use gdbfuzz_graph::{Graph, Parameters, Table};
use strum::{EnumMessage, IntoEnumIterator};

use crate::dialect::OptionValues;
use crate::evaluation::{Openness, Options};
use crate::language::{Pass, Scenario, Traits, UnstoredNames};

/// The typed side of a language, over which the oracles and the planner are written once. The
/// methods that have a namesake in [`Language`](crate::Language) are described there.
pub trait Reference: Copy + Debug + Send + Sync + 'static {
    type Dialect: Clone + Debug + Send + Sync;
    type Feature: Copy + Ord + Debug + Display + FromStr + IntoEnumIterator + EnumMessage;
    type Query: Clone + Default + PartialEq + Display;
    /// A database as the evaluator holds it.
    type Store: Clone + Default + Send + Sync;

    const NAME: &'static str;
    const CLEAR_STATEMENT: &'static str;

    fn dialect_name(dialect: &Self::Dialect) -> &str;
    fn dialect_features(dialect: &Self::Dialect) -> &Features<Self>;

    fn options(dialect: &Self::Dialect) -> &[OptionValues];

    fn parse(text: &str) -> Option<Self::Query>;

    /// Also gives the words before the query that choose its plan, with a space after them.
    fn parse_prefixed(text: &str, _dialect: &Self::Dialect) -> Option<(String, Self::Query)> {
        Some((String::new(), Self::parse(text)?))
    }

    fn print(query: &Self::Query, dialect: &Self::Dialect) -> String;
    fn writes(query: &Self::Query) -> bool;
    fn features_of(query: &Self::Query) -> Features<Self>;
    /// A hash of the query with its literals, parameters and names masked.
    fn shape(query: &Self::Query) -> u64;

    /// Those of the parameters that the query mentions.
    fn used_parameters(_query: &Self::Query, _all: &Parameters) -> Parameters {
        Parameters::new()
    }

    fn evaluate(
        query: &Self::Query,
        store: &Self::Store,
        parameters: &Parameters,
        dialect: &Self::Dialect,
        options: Options,
    ) -> Result<Evaluation<Self>, NoAnswer>;

    /// The database that `setup` leaves, or `None` if the evaluator cannot tell.
    fn store_after(setup: &[Step], dialect: &Self::Dialect) -> Option<Self::Store>;
    fn graph(store: Self::Store) -> Graph;

    /// Whether the statement writes, or `None` if it does not parse.
    fn statement_writes(statement: &Statement, dialect: &Self::Dialect) -> Option<bool>;
    fn statement_traits(statement: &Statement, dialect: &Self::Dialect) -> Traits;
    fn setup_traits(setup: &[Step], dialect: &Self::Dialect) -> Traits;
    fn computed_values(_scenario: &Scenario, _dialect: &Self::Dialect) -> BTreeSet<String> {
        BTreeSet::new()
    }

    fn is_well_behaved(scenario: &Scenario, dialect: &Self::Dialect) -> bool;

    fn smaller(
        scenario: &Scenario,
        pass: Pass,
        site: usize,
        dialects: &Dialects<Self>,
    ) -> Option<Vec<Scenario>>;

    fn repaired(scenario: &Scenario, need: &str, dialects: &Dialects<Self>) -> Option<Scenario>;
    fn essence(statement: &Statement, dialect: &Self::Dialect) -> String;

    fn rules_out(
        kind: FailureKind,
        statement: &Statement,
        history: Option<&[Step]>,
        dialect: &Self::Dialect,
    ) -> bool;

    fn excuses(
        _failure: &Failure,
        _statement: &Statement,
        _history: Option<&[Step]>,
        _dialect: &Self::Dialect,
    ) -> bool {
        false
    }

    fn unstored_names(_scenario: &Scenario, _dialect: &Self::Dialect) -> Option<UnstoredNames> {
        None
    }

    fn may_be_slow(_statement: &Statement, _history: &[Step], _dialect: &Self::Dialect) -> bool {
        false
    }

    fn functions(_dialect: &Self::Dialect) -> BTreeSet<String> {
        BTreeSet::new()
    }

    fn functions_called(_query: &Self::Query) -> BTreeSet<String> {
        BTreeSet::new()
    }

    fn departures_behind(_draft: &Scenario, _dialect: &Self::Dialect) -> Vec<String> {
        Vec::new()
    }

    fn rests_on_a_departure(_scenario: &Scenario, _dialect: &Self::Dialect) -> bool {
        false
    }

    fn without_parameters(statement: &Statement, _dialect: &Self::Dialect) -> String {
        statement.text.clone()
    }
}

pub type Features<L> = BTreeSet<<L as Reference>::Feature>;

/// The dialect of the engine under test, and that of a second engine to compare it with.
#[derive(Clone, Debug)]
pub struct Dialects<L: Reference> {
    pub main: Arc<L::Dialect>,
    pub against: Option<Arc<L::Dialect>>,
}

impl<L: Reference> Dialects<L> {
    /// The side of a statement that goes to every engine.
    pub fn every_side(&self) -> Side {
        if self.against.is_some() { Side::Both } else { Side::Main }
    }

    /// A write without parameters that goes to every engine.
    pub fn writing(&self, query: &L::Query) -> Statement {
        let statement = Statement::write(L::print(query, &self.main), Parameters::new());
        Statement { side: self.every_side(), ..statement }
    }
}

/// One right answer to a query.
pub struct Evaluation<L: Reference> {
    pub table: Table,
    pub open: Openness,
    /// The database after a write.
    pub store: Option<L::Store>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoAnswer {
    /// The query needs more steps or rows than its options allow.
    TooCostly,
    /// The query fails, or uses what the evaluator does not model.
    Error,
}
