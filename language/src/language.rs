//! What a query language offers to the rest of gdbfuzz. Statements cross it as text.

use std::collections::BTreeSet;

use gdbfuzz_case::{Case, Check, Failure, FailureKind, Statement, Step};
use gdbfuzz_graph::Graph;

use crate::aim::{Aim, FeatureEntry, Ingredients, OracleEntry};
use crate::live::Model;

/// What the reducer shrinks: one statement, and the steps that run before it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scenario {
    /// These steps start on an empty database, and hold no checks.
    pub setup: Vec<Step>,
    pub subject: Statement,
}

/// A server may remember names through a reset, and plan otherwise for those that it has met.
#[derive(Debug)]
pub struct UnstoredNames {
    /// The scenario with names in their place that no generated graph has.
    pub renamed: Scenario,
    /// Steps that make a server meet the names, and leave no data.
    pub introduction: Vec<Step>,
}

/// A kind of change that makes a scenario smaller, from the coarsest to the finest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Replaces a history of writes with one statement that creates its outcome.
    History,
    /// Removes nodes, relationships, labels and properties.
    Graph,
    /// Removes or simplifies the subject's clauses and patterns.
    Clauses,
    /// Removes or simplifies the subject's expressions, literals and parameters.
    Expressions,
    /// Replaces a value with a simpler one in every statement at once.
    Values,
    /// Simplifies the statements of the setup, each by itself.
    Setup,
    /// Gives variables, labels, types and keys standard names.
    Names,
}

/// Which checks to derive from a scenario.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Judges {
    /// Those that compare the engine with the reference evaluator.
    Evaluator,
    /// The same, without those that expect an error.
    Answers,
    /// Those that compare the engine with itself.
    Engine,
    /// Those of one rule of one oracle, at any site.
    Rule { oracle: String, rule: String },
}

/// What a corpus can do with a statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mutability {
    /// It is this query, as a corpus entry holds it.
    Query(String),
    /// It only makes a schema or loads data.
    Setup,
    Unparsed,
}

/// What statements are made of, with their names and values masked. A finding's id is made from
/// these keys, so they are never reworded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Traits {
    /// What tells one fault from another. A reduced case has one only if its fault needs it.
    pub telling: BTreeSet<String>,
    /// What makes up a plan: kinds of clauses, subqueries and indexes.
    pub outline: BTreeSet<String>,
    /// The telling traits that are in the data or its history, such as NaN, a date or a loop.
    pub special: BTreeSet<String>,
    /// The telling traits that may be only a way to come by a value or by no rows, or to see one.
    pub means: BTreeSet<String>,
    /// What two reduced cases of one fault may differ in.
    pub incidental: BTreeSet<String>,
    /// The grammar's features, as `--focus` names them.
    pub features: BTreeSet<String>,
}

impl Traits {
    /// Begins the key of what an earlier statement has, and not the subject.
    pub const EARLIER: &str = "earlier:";
    /// Ends the key of each kind of index.
    pub const INDEX: &str = "index";
    /// Begins the key of an option of the server, which `name=value` follows.
    pub const OPTION: &str = "option:";
    pub const LOOP: &str = "loop";
    pub const MANY_ROWS: &str = "many-rows";
    /// The keys of values that everyday data does not hold.
    pub const BOUNDARIES: [&str; 4] = ["nan", "infinity", "negative-zero", "large-number"];

    pub fn tell(&mut self, name: &str) {
        self.telling.insert(name.into());
    }

    pub fn tell_outline(&mut self, name: &str) {
        self.tell(name);
        self.outline.insert(name.into());
    }

    pub fn tell_special(&mut self, name: &str) {
        self.tell(name);
        self.special.insert(name.into());
    }

    pub fn tell_means(&mut self, name: &str) {
        self.tell(name);
        self.means.insert(name.into());
    }

    pub fn note(&mut self, name: &str) {
        self.incidental.insert(name.into());
    }

    /// The telling traits, in the order of how little their removal disturbs a query. Without an
    /// index or a history it still has the same answer.
    pub fn gentlest_first(&self) -> Vec<String> {
        let mut names = Vec::from_iter(self.telling.iter().cloned());
        names.sort_by_key(|name| match name {
            _ if name.starts_with(Traits::OPTION) => 0,
            _ if name.ends_with(Traits::INDEX) || name.starts_with(Traits::EARLIER) => 0,
            _ if self.special.contains(name) => 1,
            _ if self.outline.contains(name) => 3,
            _ => 2,
        });
        names
    }

    pub fn extend(&mut self, other: Traits) {
        self.telling.extend(other.telling);
        self.outline.extend(other.outline);
        self.special.extend(other.special);
        self.means.extend(other.means);
        self.incidental.extend(other.incidental);
        self.features.extend(other.features);
    }
}

/// A language in the dialects of the engines at hand. The planner implements this once, for any
/// language that has a [`Reference`](crate::Reference), rules for the oracles, and generators.
pub trait Language: Send + Sync {
    /// The name of the language in a Markdown code block, and the extension of its files.
    fn name(&self) -> &str;

    fn dialect_name(&self) -> &str;

    /// All of the language's oracles, in the order of the registry.
    fn oracles(&self) -> Vec<OracleEntry>;

    /// All of the language's features, in the order of its grammar.
    fn features(&self) -> Vec<FeatureEntry>;

    fn iteration(&self, aim: &Aim, number: u64) -> Case;

    /// For each of these iterations, without making it.
    fn ingredients(&self, aim: &Aim, numbers: &[u64]) -> Vec<Ingredients>;

    fn mutability(&self, statement: &Statement) -> Mutability;

    /// The evaluator's copy of an empty database.
    fn model(&self) -> Box<dyn Model>;

    /// Whether the statement parses. One that does not can only be reduced by tokens.
    fn parses(&self, statement: &Statement) -> bool;

    /// A plain statement as steps, marked as a read if it is one.
    fn steps_for(&self, statement: &Statement) -> Vec<Step>;

    /// Scenarios that are one change smaller at one site, the most promising first, or `None` past
    /// the pass's last site. Each is as valid as `scenario` is.
    fn smaller(&self, scenario: &Scenario, pass: Pass, site: usize) -> Option<Vec<Scenario>>;

    /// The scenario with the least change that rids it of a telling trait, if there is one.
    fn repaired(&self, scenario: &Scenario, need: &str) -> Option<Scenario>;

    /// `None` if the setup stores every label, type and key that the subject names.
    fn unstored_names(&self, scenario: &Scenario) -> Option<UnstoredNames>;

    /// Whether the scenario runs without error, and within bounds, by the rules of the language
    /// itself.
    fn is_well_behaved(&self, scenario: &Scenario) -> bool;

    /// Whether the subject takes no more work than a generated query on a small graph may.
    fn is_thrifty(&self, scenario: &Scenario) -> bool;

    /// Whether a fair plan may overrun the timeout, after the steps of `history`.
    fn may_be_slow(&self, statement: &Statement, history: &[Step]) -> bool;

    /// Whether a correct engine never rejects the statement in this way. `history` holds the steps
    /// that made the database, unless it was filled in some other way.
    fn rules_out(&self, kind: FailureKind, statement: &Statement, history: Option<&[Step]>)
    -> bool;

    /// Whether an error that the dialect does not expect is lawful all the same, since the statement's
    /// input may be bad.
    fn excuses(&self, failure: &Failure, statement: &Statement, history: Option<&[Step]>) -> bool;

    /// The dialect's functions that give the same for the same arguments.
    fn functions(&self) -> BTreeSet<String>;

    fn functions_called(&self, query: &str) -> BTreeSet<String>;

    /// The engine's departures from the language without which the subject would have another
    /// answer.
    fn departures_behind(&self, _draft: &Scenario) -> Vec<String> {
        Vec::new()
    }

    /// Whether there may be any such departure. This is quicker to tell.
    fn rests_on_a_departure(&self, scenario: &Scenario) -> bool;

    /// Checks of the scenario's subject. Each is meant to run alone, straight after the setup.
    fn derive(&self, scenario: &Scenario, judges: &Judges) -> Vec<Check>;

    /// Whether this oracle takes the reference evaluator's word for the right answer.
    fn trusts_evaluator(&self, oracle: &str) -> bool;

    /// What an oracle holds to be true, in one line.
    fn oracle_summary(&self, oracle: &str) -> Option<&str>;

    /// The departures from the language that the engine's makers have not declared intended, by
    /// name, each with a case that fails while the engine has it.
    fn observed_departures(&self) -> Vec<(String, Case)>;

    /// The graph that a setup leaves, if the evaluator can follow it.
    fn graph_after(&self, setup: &[Step]) -> Option<Graph>;

    /// The traits of the data, the indexes and the writes of a setup.
    fn setup_traits(&self, setup: &[Step]) -> Traits;

    fn statement_traits(&self, statement: &Statement) -> Traits;

    /// The keys of the special values, such as NaN, that the subject works out from other values.
    fn computed_values(&self, scenario: &Scenario) -> BTreeSet<String>;

    /// The statement without the words that every reduced case has, for a title.
    fn essence(&self, statement: &Statement) -> String;

    /// The statement with its parameters written out, for pasting into an engine's shell.
    fn without_parameters(&self, statement: &Statement) -> String;

    /// The statement with which the engine's shell deletes all data.
    fn clear_statement(&self) -> &str;
}
