//! The one implementation of `Language`. It joins a language's reference implementation, its rules
//! and the plan, and passes statements between them as text.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use gdbfuzz_case::{Case, Check, Failure, FailureKind, Statement, Step};
use gdbfuzz_graph::Graph;
use gdbfuzz_language::live::Model;
use gdbfuzz_language::{
    Aim, Dialects, FeatureEntry, Ingredients, Judges, Language, Mutability, NoAnswer, Options,
    OracleEntry, Pass, Reference, Scenario, Traits, UnstoredNames,
};
use gdbfuzz_oracles::{ORACLES, Oracle, Stage, derive_on, stored};
use strum::{EnumMessage, IntoEnumIterator};

use crate::options;
use crate::plan::{Lifecycle, Plan};

/// A language that has all the parts of a tester.
pub trait Testable: Lifecycle {
    /// The evaluator's copy of an empty database.
    fn model(dialects: Dialects<Self>) -> Box<dyn Model>;
}

pub struct Tester<L: Testable> {
    dialects: Dialects<L>,
    /// A reduction derives the checks of many subjects on one setup.
    last_setup: Mutex<Option<(Vec<Step>, Followed<L>)>>,
}

/// The database that a setup leaves, if the evaluator can tell.
type Followed<L> = Option<Arc<<L as Reference>::Store>>;

impl<L: Testable> Tester<L> {
    pub fn new(dialects: Dialects<L>) -> Self {
        Tester { dialects, last_setup: Mutex::default() }
    }

    fn store_after(&self, setup: &[Step]) -> Followed<L> {
        let last = || self.last_setup.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, store)) = last().as_ref().filter(|(steps, _)| steps == setup) {
            return store.clone();
        }
        let store = L::store_after(setup, self.dialect()).map(Arc::new);
        *last() = Some((setup.to_vec(), store.clone()));
        store
    }

    fn plan(&self, aim: &Aim) -> Plan<L> {
        let features = |names: &[String]| names.iter().filter_map(|it| it.parse().ok()).collect();
        Plan {
            dialects: self.dialects.clone(),
            oracles: aim.oracles.iter().filter_map(|name| Oracle::named(name)).collect(),
            focus: features(&aim.focus),
            without: features(&aim.without),
            preset: aim.preset,
            corpus: aim.corpus.clone(),
            seed: aim.seed,
        }
    }

    /// Lets the language change a scenario's history, with the options that are in force before it.
    fn keeping_options(
        scenario: &Scenario,
        change: impl FnOnce(&Scenario) -> Option<Vec<Scenario>>,
    ) -> Option<Vec<Scenario>> {
        let (options, setup) = options::split(&scenario.setup);
        let mut changed = change(&Scenario { setup, subject: scenario.subject.clone() })?;
        for scenario in &mut changed {
            scenario.setup.splice(..0, options.clone());
        }
        Some(changed)
    }

    fn dialect(&self) -> &L::Dialect {
        &self.dialects.main
    }
}

/// Gives a subject's prefix back to the statements that send it as it is, and says whether the check
/// then has the prefix. The plan oracle chooses its prefixes itself.
fn keep_prefix(check: &mut Check, prefix: &str) -> bool {
    let Some(source) = &mut check.source else { return false };
    if check.oracle == Check::PLAN {
        return source.query.starts_with(prefix);
    }
    let mut has_prefix = false;
    for step in &mut check.steps {
        if let Step::Statement(statement) = step
            && statement.text == source.query
        {
            statement.text.insert_str(0, prefix);
            has_prefix = true;
        }
    }
    source.query.insert_str(0, prefix);
    has_prefix
}

impl<L: Testable> Language for Tester<L> {
    fn name(&self) -> &str {
        L::NAME
    }

    fn dialect_name(&self) -> &str {
        L::dialect_name(self.dialect())
    }

    fn oracles(&self) -> Vec<OracleEntry> {
        let oracles = ORACLES.iter().filter(|oracle| oracle.rule_set::<L>().is_some());
        oracles.map(|it| OracleEntry { name: it.name, fits: it.fits(&self.dialects) }).collect()
    }

    fn features(&self) -> Vec<FeatureEntry> {
        let entry = |feature: L::Feature| FeatureEntry {
            name: feature.to_string(),
            about: feature.get_documentation().unwrap_or_default(),
            is_present: L::dialect_features(self.dialect()).contains(&feature),
        };
        L::Feature::iter().map(entry).collect()
    }

    fn iteration(&self, aim: &Aim, number: u64) -> Case {
        self.plan(aim).iteration(number)
    }

    fn ingredients(&self, aim: &Aim, numbers: &[u64]) -> Vec<Ingredients> {
        self.plan(aim).ingredients(numbers)
    }

    fn mutability(&self, statement: &Statement) -> Mutability {
        let text = L::without_parameters(statement, self.dialect());
        match L::parse_prefixed(&text, self.dialect()) {
            Some((_, query)) if L::is_worth_mutating(&query) => {
                Mutability::Query(query.to_string())
            }
            _ if self.parses(statement) => Mutability::Setup,
            _ => Mutability::Unparsed,
        }
    }

    fn model(&self) -> Box<dyn Model> {
        L::model(self.dialects.clone())
    }

    fn parses(&self, statement: &Statement) -> bool {
        L::statement_writes(statement, self.dialect()).is_some()
    }

    fn steps_for(&self, statement: &Statement) -> Vec<Step> {
        let writes = L::statement_writes(statement, self.dialect()).unwrap_or(statement.writes);
        vec![Statement { writes, ..statement.clone() }.into()]
    }

    fn smaller(&self, scenario: &Scenario, pass: Pass, site: usize) -> Option<Vec<Scenario>> {
        let smaller = |scenario: &Scenario| L::smaller(scenario, pass, site, &self.dialects);
        match pass {
            Pass::History | Pass::Graph => Self::keeping_options(scenario, smaller),
            _ => smaller(scenario),
        }
    }

    fn repaired(&self, scenario: &Scenario, need: &str) -> Option<Scenario> {
        let repair = |it: &Scenario| L::repaired(it, need, &self.dialects).filter(|new| new != it);
        if need.starts_with(Traits::OPTION) {
            return Some(options::without(scenario, need)).filter(|new| new != scenario);
        }
        Self::keeping_options(scenario, |it| Some(vec![repair(it)?]))?.pop()
    }

    fn is_well_behaved(&self, scenario: &Scenario) -> bool {
        L::is_well_behaved(scenario, self.dialect())
    }

    fn is_thrifty(&self, Scenario { setup, subject }: &Scenario) -> bool {
        let query = L::parse_prefixed(&subject.text, self.dialect());
        let Some(((_, query), store)) = query.zip(self.store_after(setup)) else {
            return true;
        };
        let answer =
            L::evaluate(&query, &store, &subject.parameters, self.dialect(), Options::THRIFTY);
        !matches!(answer, Err(NoAnswer::TooCostly))
    }

    fn unstored_names(&self, scenario: &Scenario) -> Option<UnstoredNames> {
        L::unstored_names(scenario, self.dialect())
    }

    fn may_be_slow(&self, statement: &Statement, history: &[Step]) -> bool {
        L::may_be_slow(statement, history, self.dialect())
    }

    fn rests_on_a_departure(&self, scenario: &Scenario) -> bool {
        L::rests_on_a_departure(scenario, self.dialect())
    }

    fn rules_out(
        &self,
        kind: FailureKind,
        statement: &Statement,
        history: Option<&[Step]>,
    ) -> bool {
        L::rules_out(kind, statement, history, self.dialect())
    }

    fn excuses(&self, failure: &Failure, statement: &Statement, history: Option<&[Step]>) -> bool {
        L::excuses(failure, statement, history, self.dialect())
    }

    fn functions(&self) -> BTreeSet<String> {
        L::functions(self.dialect())
    }

    fn functions_called(&self, query: &str) -> BTreeSet<String> {
        L::parse(query).map(|query| L::functions_called(&query)).unwrap_or_default()
    }

    fn departures_behind(&self, scenario: &Scenario) -> Vec<String> {
        L::departures_behind(scenario, self.dialect())
    }

    fn derive(&self, Scenario { setup, subject }: &Scenario, judges: &Judges) -> Vec<Check> {
        let Some((prefix, query)) = L::parse_prefixed(&subject.text, self.dialect()) else {
            return match judges {
                Judges::Engine => Vec::new(),
                _ => Vec::from_iter(L::load_check(&subject.text, setup, self.dialect())),
            };
        };
        let mut oracles = Vec::from_iter(ORACLES.iter().filter(|it| it.fits(&self.dialects)));
        let mut only_rule = None;
        match judges {
            Judges::Evaluator => oracles.retain(|it| it.uses_evaluator),
            Judges::Answers => oracles.retain(|it| it.uses_evaluator && it.stage != Stage::Fails),
            Judges::Engine => oracles.retain(|it| !it.uses_evaluator && it.stage != Stage::Spoils),
            Judges::Rule { rule, .. } if rule == stored::RULE => {
                let store = self.store_after(setup).filter(|_| subject.text == L::SCAN);
                return Vec::from_iter(store.and_then(|it| stored::check(&self.dialects, &it)));
            }
            Judges::Rule { oracle, rule } => {
                oracles.retain(|it| it.name == oracle);
                only_rule = Some(rule.as_str());
            }
        }
        let (store, parameters) = (self.store_after(setup), &subject.parameters);
        let mut checks =
            derive_on(&self.dialects, store.as_deref(), &query, parameters, &oracles, only_rule);
        if !prefix.is_empty() {
            checks.retain_mut(|check| keep_prefix(check, &prefix));
        }
        checks
    }

    fn trusts_evaluator(&self, oracle: &str) -> bool {
        Oracle::named(oracle).is_none_or(|it| it.uses_evaluator || it.rule_set::<L>().is_none())
    }

    fn oracle_summary(&self, oracle: &str) -> Option<&str> {
        Some(Oracle::named(oracle)?.rule_set::<L>()?.summary)
    }

    fn observed_departures(&self) -> Vec<(String, Case)> {
        L::departure_cases(self.dialect()).into_iter().map(|it| (it.name.clone(), it)).collect()
    }

    fn graph_after(&self, setup: &[Step]) -> Option<Graph> {
        L::store_after(setup, self.dialect()).map(L::graph)
    }

    fn setup_traits(&self, setup: &[Step]) -> Traits {
        let (options, setup) = options::split(setup);
        let mut traits = L::setup_traits(&setup, self.dialect());
        traits.extend(options::traits(&options));
        traits
    }

    fn statement_traits(&self, statement: &Statement) -> Traits {
        L::statement_traits(statement, self.dialect())
    }

    fn computed_values(&self, scenario: &Scenario) -> BTreeSet<String> {
        L::computed_values(scenario, self.dialect())
    }

    fn essence(&self, statement: &Statement) -> String {
        L::essence(statement, self.dialect())
    }

    fn without_parameters(&self, statement: &Statement) -> String {
        L::without_parameters(statement, self.dialect())
    }

    fn clear_statement(&self) -> &str {
        L::CLEAR_STATEMENT
    }
}
