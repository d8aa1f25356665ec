//! Gremlin, as the reducer and the findings see it.

mod data;
mod statements;
mod tester;
mod traits;

use std::sync::Arc;

use gdbfuzz_case::{Check, Draft, Judges, Language, Pass, Statement, Step, Traits};
use gdbfuzz_gremlin::{Answer, Dialect, EvalError, parse};

use super::ORACLES;
use super::oracle::{Dialects, Oracle, derive, store_after};
use crate::support::draft::GENEROUS;

pub struct Gremlin {
    dialects: Dialects,
}

impl Gremlin {
    pub fn new(main: Arc<Dialect>, against: Option<Arc<Dialect>>) -> Gremlin {
        Gremlin { dialects: Dialects { main, against } }
    }

    fn dialect(&self) -> &Dialect {
        &self.dialects.main
    }

    /// `None` if the evaluator cannot follow the setup.
    fn answer(&self, draft: &Draft) -> Option<Result<Answer, EvalError>> {
        let mut store = store_after(&draft.setup, self.dialect())?;
        Some(store.run(&draft.subject.text, self.dialect(), GENEROUS))
    }

    fn derive_by(
        &self,
        draft: &Draft,
        chosen: impl Fn(&Oracle) -> bool,
        rule: Option<&str>,
    ) -> Vec<Check> {
        let Ok(script) = parse(&draft.subject.text) else { return Vec::new() };
        derive(&self.dialects, &draft.setup, &script, ORACLES.iter().filter(|it| chosen(it)), rule)
    }
}

impl Language for Gremlin {
    fn parses(&self, statement: &Statement) -> bool {
        parse(&statement.text).is_ok()
    }

    fn steps_for(&self, statement: &Statement) -> Vec<Step> {
        let writes = parse(&statement.text).map_or(statement.writes, |script| script.writes());
        vec![Statement { writes, ..statement.clone() }.into()]
    }

    fn smaller(&self, draft: &Draft, pass: Pass, site: usize) -> Option<Vec<Draft>> {
        match pass {
            Pass::History => data::flattened(draft, &self.dialects, site),
            Pass::Graph => data::smaller_graphs(draft, self.dialect(), site),
            Pass::Clauses => statements::by_steps(draft, &self.dialects, site),
            Pass::Expressions => statements::by_predicates(draft, site),
            Pass::Values => statements::simpler_values(draft, site),
            Pass::Setup => statements::smaller_setups(draft, site),
            Pass::Names => statements::standard_names(draft, site),
        }
    }

    fn is_well_behaved(&self, draft: &Draft) -> bool {
        matches!(self.answer(draft), Some(Ok(answer)) if answer.open.undetermined.is_none())
    }

    fn derive(&self, draft: &Draft, judges: &Judges) -> Vec<Check> {
        match judges {
            Judges::Evaluator => self.derive_by(draft, |oracle| oracle.uses_evaluator, None),
            Judges::Engine => self.derive_by(draft, |oracle| !oracle.uses_evaluator, None),
            Judges::Rule { oracle, rule } => {
                self.derive_by(draft, |it| it.name == oracle, Some(rule))
            }
        }
    }

    fn trusts_evaluator(&self, oracle: &str) -> bool {
        Oracle::named(oracle).is_none_or(|oracle| oracle.uses_evaluator)
    }

    fn oracle_summary(&self, oracle: &str) -> Option<&str> {
        Oracle::named(oracle).map(|oracle| oracle.summary)
    }

    /// Where versions differ, a Gremlin dialect leaves the answer open and models no departure.
    fn observed_departures(&self) -> Vec<(String, Draft)> {
        Vec::new()
    }

    fn graph_after(&self, setup: &[Step]) -> Option<gdbfuzz_graph::Graph> {
        store_after(setup, self.dialect()).map(|store| store.graph.untyped())
    }

    fn setup_traits(&self, setup: &[Step]) -> Traits {
        traits::of_setup(setup, self.dialect())
    }

    fn statement_traits(&self, statement: &Statement) -> Traits {
        traits::of_statement(statement)
    }

    /// A script spells out all its values.
    fn without_parameters(&self, statement: &Statement) -> String {
        statement.text.clone()
    }

    fn clear_statement(&self) -> &str {
        "g.V().drop().iterate()"
    }

    fn name(&self) -> &str {
        "groovy"
    }
}
