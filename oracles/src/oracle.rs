//! What an oracle is, and how its rules are applied to a query.

use std::sync::Arc;

use gdbfuzz_case::{Check, Control, Side, Source, Step};
use gdbfuzz_cypher::ast::{Query, Walk};
use gdbfuzz_cypher::{Dialect, Feature, Features, Store, features_of, shape};
use gdbfuzz_generators::Form;
use gdbfuzz_graph::{Graph, Parameters};

use crate::ORACLES;
use crate::support::draft::{Draft, GENEROUS, Subject};
use crate::support::dump;
use crate::support::edits::{with_columns_named, without_hints};

#[derive(Clone, Debug)]
pub struct Dialects {
    pub main: Arc<Dialect>,
    pub against: Option<Arc<Dialect>>,
}

#[derive(Debug)]
pub struct Oracle {
    pub name: &'static str,
    pub summary: &'static str,
    /// Whether the evaluator is the judge. Otherwise it only helps to choose the inputs.
    pub uses_evaluator: bool,
    pub(crate) form: Form,
    pub(crate) stage: Stage,
    pub(crate) rules: &'static [Rule],
}

/// What an oracle's checks do to the database, and so when an iteration runs them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Reads,
    ChangesData,
    ChangesIndexes,
}

/// One way to derive a check. `derive` declines a site at which the rule would be unsound.
#[derive(Debug)]
pub(crate) struct Rule {
    pub name: &'static str,
    pub sites: Sites,
    pub derive: fn(&mut Draft, usize) -> Option<()>,
}

/// What the number that a rule is given stands for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Sites {
    Whole,
    /// A clause of a query without UNION.
    Clauses,
    /// A position in the walk of the tree.
    Parts,
    /// One of up to so many things that the rule lists itself.
    Choices(usize),
}

impl Rule {
    pub const fn new(
        name: &'static str,
        sites: Sites,
        derive: fn(&mut Draft, usize) -> Option<()>,
    ) -> Rule {
        Rule { name, sites, derive }
    }

    pub fn site_count(&self, query: &Query) -> usize {
        match self.sites {
            Sites::Whole => 1,
            Sites::Clauses => query.branches.first().map_or(0, Vec::len),
            Sites::Parts => query.parts().len(),
            Sites::Choices(count) => count,
        }
    }

    pub fn apply<'a>(&self, subject: Subject<'a>, site: usize) -> Option<Draft<'a>> {
        let mut draft = Draft::new(subject);
        (self.derive)(&mut draft, site)?;
        (!draft.is_upset_by_departures()).then_some(draft)
    }
}

impl Oracle {
    /// Takes `empty_result` and `Empty-Result` alike.
    pub fn named(name: &str) -> Option<&'static Oracle> {
        ORACLES.iter().find(|oracle| oracle.name.eq_ignore_ascii_case(&name.replace('_', "-")))
    }

    /// Whether it has anything to work with on these engines.
    pub fn fits(&self, dialects: &Dialects) -> bool {
        if self.name == crate::differential::ORACLE.name {
            return dialects.against.is_some() || !dialects.main.runtimes.is_empty();
        }
        let dialect = &dialects.main;
        if self.name == crate::index::ORACLE.name {
            let has_chores = !dialect.maintenance.is_empty() || dialect.has(Feature::Reopen);
            return has_chores || !dialect.indexes.is_empty();
        }
        if self.name == crate::params::ORACLE.name {
            return dialect.has(Feature::Parameter);
        }
        self.form != Form::Write || dump::can_read(dialect)
    }
}

/// The parts of a check's source that depend on the query alone.
pub(crate) fn source_of(query: &Query, features: &Features, dialect: &Dialect) -> Source {
    Source {
        query: dialect.spell(query),
        features: features.iter().map(ToString::to_string).collect(),
        shape: shape(query),
        ..Source::default()
    }
}

/// Every check that `oracles` can make of `query`, by `rule` only if one is given. Each is meant
/// to run alone, straight after `setup`.
pub fn derive(
    dialects: &Dialects,
    setup: &[Step],
    query: &Query,
    parameters: &Parameters,
    oracles: &[&Oracle],
    rule: Option<&str>,
) -> Vec<Check> {
    let store = store_after(setup, &dialects.main);
    let query = &with_columns_named(query);
    let plain = without_hints(query);
    let subject = Subject {
        dialects,
        store: store.as_ref(),
        original: query,
        query: &plain,
        parameters,
        options: GENEROUS,
    };
    let (source, writes) = (source_of(query, &features_of(query), &dialects.main), query.writes());
    let mut checks: Vec<Check> = Vec::new();
    for oracle in oracles.iter().filter(|oracle| (oracle.form == Form::Write) == writes) {
        for each in oracle.rules.iter().filter(|each| rule.is_none_or(|name| name == each.name)) {
            for draft in (0..each.site_count(query)).filter_map(|site| each.apply(subject, site)) {
                let check = draft.finish(oracle.name, each.name, &source).0;
                if !checks
                    .iter()
                    .any(|other| (&other.oracle, &other.steps) == (&check.oracle, &check.steps))
                {
                    checks.push(check);
                }
            }
        }
    }
    checks
}

/// The graph and indexes that `setup` leaves, or `None` if the evaluator cannot tell.
pub fn store_after(setup: &[Step], dialect: &Dialect) -> Option<Store> {
    let mut store = Store::default();
    follow(&mut store, setup, dialect).map(|()| store)
}

fn follow(store: &mut Store, steps: &[Step], dialect: &Dialect) -> Option<()> {
    for step in steps {
        match step {
            Step::Statement(statement) if statement.writes && statement.side != Side::Against => {
                let answer =
                    store.run(&statement.text, &statement.parameters, dialect, GENEROUS).ok()?;
                let is_open = answer.open.undetermined.is_some() && answer.graph.is_some();
                (!is_open).then_some(())?;
            }
            Step::Control(Control::File { name, text }) => {
                store.files.insert(name.clone(), text.clone());
            }
            Step::Control(Control::Renew) => {
                *store = Store { files: std::mem::take(&mut store.files), ..Store::default() }
            }
            Step::Statement(_) | Step::AwaitIndexes | Step::Control(_) => {}
            Step::Clear => store.graph = Graph::default(),
            Step::Reset => *store = Store::default(),
            Step::Check(check) => follow(store, &check.steps, dialect)?,
        }
    }
    Some(())
}
