//! The one implementation of `Language`. It joins a language's reference implementation, its rules
//! and the plan, and passes statements between them as text.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use gdbfuzz_case::{Case, Check, Failure, FailureKind, Statement, Step};
use gdbfuzz_graph::Graph;
use gdbfuzz_language::live::Model;
use gdbfuzz_language::{
    Aim, Dialects, FeatureEntry, Judges, Language, NoAnswer, Options, OracleEntry, Pass, Reference,
    Scenario, Traits,
};
use gdbfuzz_oracles::{ORACLES, Oracle, Stage, derive_on};
use strum::{EnumMessage, IntoEnumIterator};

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

    fn dialect(&self) -> &L::Dialect {
        &self.dialects.main
    }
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
        let features = |names: &[String]| names.iter().filter_map(|it| it.parse().ok()).collect();
        let plan = Plan {
            dialects: self.dialects.clone(),
            oracles: aim.oracles.iter().filter_map(|name| Oracle::named(name)).collect(),
            focus: features(&aim.focus),
            without: features(&aim.without),
            preset: aim.preset,
            seed: aim.seed,
        };
        plan.iteration(number)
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
        L::smaller(scenario, pass, site, &self.dialects)
    }

    fn repaired(&self, scenario: &Scenario, need: &str) -> Option<Scenario> {
        L::repaired(scenario, need, &self.dialects).filter(|repaired| repaired != scenario)
    }

    fn is_well_behaved(&self, scenario: &Scenario) -> bool {
        L::is_well_behaved(scenario, self.dialect())
    }

    fn is_thrifty(&self, Scenario { setup, subject }: &Scenario) -> bool {
        let Some((query, store)) = L::parse(&subject.text).zip(self.store_after(setup)) else {
            return true;
        };
        let answer =
            L::evaluate(&query, &store, &subject.parameters, self.dialect(), Options::THRIFTY);
        !matches!(answer, Err(NoAnswer::TooCostly))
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
        let Some(query) = L::parse(&subject.text) else {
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
            Judges::Rule { oracle, rule } => {
                oracles.retain(|it| it.name == oracle);
                only_rule = Some(rule.as_str());
            }
        }
        let (store, parameters) = (self.store_after(setup), &subject.parameters);
        derive_on(&self.dialects, store.as_deref(), &query, parameters, &oracles, only_rule)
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
        L::setup_traits(setup, self.dialect())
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
