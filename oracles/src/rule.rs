//! The rules by which one language makes the checks of an oracle.

use gdbfuzz_case::{Case, Check, Step};
use gdbfuzz_language::Dialects;

use crate::draft::{Draft, Drafting, Subject};
use crate::oracle::{Need, Oracle};

/// All that a language adds to the oracles.
pub trait Rulebook: Drafting {
    /// The language has only the oracles that are listed here.
    const RULE_SETS: &'static [RuleSet<Self>];

    fn offers(dialects: &Dialects<Self>, need: Need) -> bool;

    /// Whether to try the oracle on a query that was not generated for it.
    fn suits(_oracle: &Oracle, _query: &Self::Query) -> bool {
        true
    }

    /// The query with what the language leaves to an engine written out.
    fn explicit(query: &Self::Query) -> Self::Query {
        query.clone()
    }

    fn without_hints(query: &Self::Query) -> Self::Query {
        query.clone()
    }

    /// The evaluator's check of a statement that is not a query but loads data.
    fn load_check(_text: &str, _setup: &[Step], _dialect: &Self::Dialect) -> Option<Check> {
        None
    }

    /// For each departure that the engine's makers have not declared, a case that shows it.
    fn departure_cases(_dialect: &Self::Dialect) -> Vec<Case> {
        Vec::new()
    }
}

/// One language's rules for one oracle.
pub struct RuleSet<L: Drafting> {
    pub oracle: &'static Oracle,
    pub summary: &'static str,
    pub rules: &'static [Rule<L>],
}

impl<L: Drafting> RuleSet<L> {
    pub(crate) const fn new(oracle: &'static Oracle, rules: &'static [Rule<L>]) -> Self {
        RuleSet { oracle, summary: oracle.summary, rules }
    }

    /// Gives the oracle's summary in the language's own terms.
    pub(crate) const fn summarised(self, summary: &'static str) -> Self {
        RuleSet { summary, ..self }
    }
}

impl Oracle {
    pub fn rule_set<L: Rulebook>(&self) -> Option<&'static RuleSet<L>> {
        L::RULE_SETS.iter().find(|set| set.oracle == self)
    }

    pub fn rules<L: Rulebook>(&self) -> &'static [Rule<L>] {
        self.rule_set().map_or(&[], |set| set.rules)
    }

    /// Whether it has anything to work with on these engines.
    pub fn fits<L: Rulebook>(&self, dialects: &Dialects<L>) -> bool {
        self.rule_set::<L>().is_some() && self.needs.is_none_or(|need| L::offers(dialects, need))
    }
}

/// One way to derive a check. `derive` declines a site at which the rule would be unsound.
pub struct Rule<L: Drafting> {
    pub name: &'static str,
    sites: Sites<L>,
    derive: fn(&mut Draft<L>, usize) -> Option<()>,
}

/// What the number that a rule is given stands for.
pub(crate) enum Sites<L: Drafting> {
    Whole,
    /// A place in the query. The function counts them.
    Places(fn(&L::Query) -> usize),
    /// One of up to so many things that the rule lists itself.
    Choices(usize),
}

impl<L: Drafting> Rule<L> {
    pub(crate) const fn new(
        name: &'static str,
        sites: Sites<L>,
        derive: fn(&mut Draft<L>, usize) -> Option<()>,
    ) -> Self {
        Rule { name, sites, derive }
    }

    pub fn site_count(&self, query: &L::Query) -> usize {
        match self.sites {
            Sites::Whole => 1,
            Sites::Places(count) => count(query),
            Sites::Choices(count) => count,
        }
    }

    pub fn apply<'a>(&self, subject: Subject<'a, L>, site: usize) -> Option<Draft<'a, L>> {
        let mut draft = Draft::new(subject);
        (self.derive)(&mut draft, site)?;
        (!draft.is_broken_by_departures()).then_some(draft)
    }
}
