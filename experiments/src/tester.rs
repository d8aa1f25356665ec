//! A language that also knows the histories of experiments.
//!
//! The reference evaluator would take too long over such a history, and an edit of a statement's text
//! would part it from its operation. So whatever has an operation never reaches the language itself.

use std::collections::BTreeSet;
use std::sync::Arc;

use gdbfuzz_case::{Case, Check, Failure, FailureKind, Statement, Step};
use gdbfuzz_connectors::AnyDialect;
use gdbfuzz_graph::Graph;
use gdbfuzz_language::live::Model;
use gdbfuzz_language::{
    Aim, FeatureEntry, Ingredients, Judges, Language, Mutability, OracleEntry, Pass, Scenario,
    Traits, UnstoredNames,
};

use crate::aging::{self, History};

pub struct WithHistories {
    pub language: Arc<dyn Language>,
    pub dialect: AnyDialect,
}

fn is_history(steps: &[Step]) -> bool {
    steps.iter().any(Step::has_operation)
}

fn is_of_history(scenario: &Scenario) -> bool {
    scenario.subject.operation.is_some() || is_history(&scenario.setup)
}

impl WithHistories {
    /// Smaller forms of a query of the oracles, which are made for a small graph like the history's.
    fn smaller_queries(
        &self,
        scenario: &Scenario,
        pass: Pass,
        site: usize,
    ) -> Option<Vec<Scenario>> {
        let stand_in = aging::stand_in(scenario, &self.dialect)?;
        let mut smaller = self.language.smaller(&stand_in, pass, site)?;
        smaller.retain(|it| it.setup == stand_in.setup);
        Some(
            smaller
                .into_iter()
                .map(|it| Scenario { setup: scenario.setup.clone(), ..it })
                .collect(),
        )
    }
}

impl Language for WithHistories {
    fn parses(&self, statement: &Statement) -> bool {
        statement.operation.is_some() || self.language.parses(statement)
    }

    fn steps_for(&self, statement: &Statement) -> Vec<Step> {
        match statement.operation {
            Some(_) => vec![statement.clone().into()],
            None => self.language.steps_for(statement),
        }
    }

    fn smaller(&self, scenario: &Scenario, pass: Pass, site: usize) -> Option<Vec<Scenario>> {
        match (pass, site) {
            _ if !is_of_history(scenario) => self.language.smaller(scenario, pass, site),
            (Pass::History, 0) => Some(Vec::from_iter(aging::stand_in(scenario, &self.dialect))),
            (Pass::History, _) => aging::smaller(scenario, pass, site - 1, &self.dialect),
            (Pass::Clauses | Pass::Expressions, _) if scenario.subject.operation.is_none() => self
                .smaller_queries(scenario, pass, site)
                .or_else(|| aging::smaller(scenario, pass, site, &self.dialect)),
            _ => aging::smaller(scenario, pass, site, &self.dialect),
        }
    }

    fn repaired(&self, scenario: &Scenario, need: &str) -> Option<Scenario> {
        match is_of_history(scenario) && !need.starts_with(Traits::OPTION) {
            true => aging::repaired(scenario, need, &self.dialect),
            false => self.language.repaired(scenario, need),
        }
    }

    fn unstored_names(&self, scenario: &Scenario) -> Option<UnstoredNames> {
        if is_of_history(scenario) { None } else { self.language.unstored_names(scenario) }
    }

    fn is_well_behaved(&self, scenario: &Scenario) -> bool {
        match is_of_history(scenario) {
            true => History::is_sound(&self.dialect, scenario),
            false => self.language.is_well_behaved(scenario),
        }
    }

    fn is_thrifty(&self, scenario: &Scenario) -> bool {
        is_of_history(scenario) || self.language.is_thrifty(scenario)
    }

    fn may_be_slow(&self, statement: &Statement, history: &[Step]) -> bool {
        match statement.operation {
            Some(_) => History::may_be_slow(&self.dialect, statement, history),
            // A query of the oracles has only the usual time.
            None => is_history(history) || self.language.may_be_slow(statement, history),
        }
    }

    /// An engine may refuse a statement that it lacks, and any change of the schema in a transaction.
    fn rules_out(
        &self,
        kind: FailureKind,
        statement: &Statement,
        history: Option<&[Step]>,
    ) -> bool {
        match (&statement.operation, history) {
            (None, Some(history)) if is_history(history) => false,
            (None, _) => self.language.rules_out(kind, statement, history),
            (Some(_), None) => false,
            (Some(_), Some(history)) => {
                let scenario = Scenario { setup: history.to_vec(), subject: statement.clone() };
                History::must_take(&self.dialect, &scenario, kind)
            }
        }
    }

    fn excuses(&self, failure: &Failure, statement: &Statement, history: Option<&[Step]>) -> bool {
        statement.operation.is_none()
            && !history.is_some_and(is_history)
            && self.language.excuses(failure, statement, history)
    }

    fn departures_behind(&self, scenario: &Scenario) -> Vec<String> {
        if is_of_history(scenario) { Vec::new() } else { self.language.departures_behind(scenario) }
    }

    fn rests_on_a_departure(&self, scenario: &Scenario) -> bool {
        !is_of_history(scenario) && self.language.rests_on_a_departure(scenario)
    }

    fn derive(&self, scenario: &Scenario, judges: &Judges) -> Vec<Check> {
        match is_of_history(scenario) {
            true => aging::checks_of(scenario, judges, &self.dialect, &*self.language)
                .unwrap_or_default(),
            false => self.language.derive(scenario, judges),
        }
    }

    fn graph_after(&self, setup: &[Step]) -> Option<Graph> {
        if is_history(setup) { None } else { self.language.graph_after(setup) }
    }

    fn setup_traits(&self, setup: &[Step]) -> Traits {
        if !is_history(setup) {
            return self.language.setup_traits(setup);
        }
        let options = Vec::from_iter(setup.iter().filter(|step| step.has_options()).cloned());
        let mut traits = aging::setup_traits(setup);
        traits.extend(self.language.setup_traits(&options));
        traits
    }

    fn statement_traits(&self, statement: &Statement) -> Traits {
        match statement.operation {
            Some(_) => aging::subject_traits(statement),
            None => self.language.statement_traits(statement),
        }
    }

    fn computed_values(&self, scenario: &Scenario) -> BTreeSet<String> {
        if is_of_history(scenario) {
            BTreeSet::new()
        } else {
            self.language.computed_values(scenario)
        }
    }

    fn name(&self) -> &str {
        self.language.name()
    }

    fn dialect_name(&self) -> &str {
        self.language.dialect_name()
    }

    fn oracles(&self) -> Vec<OracleEntry> {
        self.language.oracles()
    }

    fn features(&self) -> Vec<FeatureEntry> {
        self.language.features()
    }

    fn iteration(&self, aim: &Aim, number: u64) -> Case {
        self.language.iteration(aim, number)
    }

    fn ingredients(&self, aim: &Aim, numbers: &[u64]) -> Vec<Ingredients> {
        self.language.ingredients(aim, numbers)
    }

    fn mutability(&self, statement: &Statement) -> Mutability {
        match statement.operation {
            Some(_) => Mutability::Setup,
            None => self.language.mutability(statement),
        }
    }

    fn model(&self) -> Box<dyn Model> {
        self.language.model()
    }

    fn functions(&self) -> BTreeSet<String> {
        self.language.functions()
    }

    fn functions_called(&self, query: &str) -> BTreeSet<String> {
        self.language.functions_called(query)
    }

    fn trusts_evaluator(&self, oracle: &str) -> bool {
        self.language.trusts_evaluator(oracle)
    }

    fn oracle_summary(&self, oracle: &str) -> Option<&str> {
        self.language.oracle_summary(oracle)
    }

    fn observed_departures(&self) -> Vec<(String, Case)> {
        self.language.observed_departures()
    }

    fn essence(&self, statement: &Statement) -> String {
        self.language.essence(statement)
    }

    fn without_parameters(&self, statement: &Statement) -> String {
        self.language.without_parameters(statement)
    }

    fn clear_statement(&self) -> &str {
        self.language.clear_statement()
    }
}
