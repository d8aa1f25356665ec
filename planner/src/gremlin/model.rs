//! The copy of a database that speaks Gremlin. It cannot be read back: rows do not show how wide
//! a stored number is.

use std::collections::BTreeSet;

use gdbfuzz_case::{Check, Statement, Step, Tolerance};
use gdbfuzz_graph::{Parameters, Row};
use gdbfuzz_gremlin::{EvalError, Gremlin, Store, dump, evaluate, follow, latitude, parse};
use gdbfuzz_language::live::{Effect, Latitude, Model, Predicted, Prediction, Rules};
use gdbfuzz_language::{Dialects, Options};
use gdbfuzz_oracles::{ORACLES, derive_on};

use crate::tester::Testable;

#[derive(Clone)]
struct GremlinModel {
    dialects: Dialects<Gremlin>,
    store: Option<Store>,
}

impl Testable for Gremlin {
    fn model(dialects: Dialects<Gremlin>) -> Box<dyn Model> {
        Box::new(GremlinModel { dialects, store: Some(Store::default()) })
    }
}

impl Model for GremlinModel {
    fn fork(&self) -> Box<dyn Model> {
        Box::new(self.clone())
    }

    fn size(&self) -> Option<usize> {
        self.store.as_ref().map(|store| store.graph.elements.len())
    }

    fn follow(&mut self, step: &Step) {
        if *step == Step::Reset {
            self.store = Some(Store::default());
        }
        self.store.take_if(|store| follow(store, step, &self.dialects.main).is_none());
    }

    fn lose_graph(&mut self) {
        self.store = None;
    }

    fn counting(&self) -> Vec<Statement> {
        let texts = ["g.V().count()", "g.E().count()"];
        texts.map(|text| Statement::read("count", text.into(), Parameters::new())).into()
    }

    fn reading(&self) -> Vec<Statement> {
        dump::reading().into()
    }

    fn graph_rows(&self) -> Option<Vec<Row>> {
        let answers = dump::answers(self.store.as_ref()?, &self.dialects.main)?;
        Some(answers.into_iter().flat_map(|answer| answer.table.rows).collect())
    }

    fn adopt(&mut self, _: &[Row]) {
        self.lose_graph();
    }

    fn tolerance(&self) -> Tolerance {
        // The several values of a key come in no order.
        let list_order = self.store.as_ref().is_some_and(|it| !it.schema.cardinalities.is_empty());
        Tolerance { list_order, ..Tolerance::default() }
    }

    fn effect(&self, statement: &Statement) -> Effect {
        match parse(&statement.text) {
            Ok(script) if script.is_schema() => Effect::Schema,
            Ok(script) if script.writes() => Effect::Writes,
            Ok(_) => Effect::Reads,
            Err(_) if statement.text.contains("openManagement") => Effect::Schema,
            Err(_) => Effect::Unknown,
        }
    }

    fn predict(&self, statement: &Statement, _: Rules) -> Prediction {
        let script = match parse(&statement.text) {
            Ok(script) => script,
            Err(error) => return Prediction::Unknown(format!("gdbfuzz cannot parse it: {error}")),
        };
        let Some(store) = &self.store else {
            return Prediction::Unknown("the reference evaluator does not have the graph".into());
        };
        let answer = match evaluate(&script, store, &self.dialects.main, Options::GENEROUS) {
            Ok(answer) => answer,
            Err(EvalError::Fails(why)) => {
                return Prediction::Error { why: why.into(), is_due: false };
            }
            Err(error) => return Prediction::Unknown(error.to_string()),
        };
        if let Some(why) = answer.open.undetermined {
            return Prediction::Open(why.into());
        }
        let after = |store| {
            Box::new(GremlinModel { store: Some(store), dialects: self.dialects.clone() }) as _
        };
        Prediction::Answer(Box::new(Predicted {
            judge: ["model", if script.writes() { "write" } else { "rows" }],
            table: script.answer().map(|_| answer.table),
            candidates: answer.open.uncut,
            is_ordered: answer.open.ordered,
            tolerance: answer.open.tolerance,
            after: answer.store.map(after),
        }))
    }

    fn is_in_dialect(&self, statement: &Statement) -> bool {
        parse(&statement.text).is_ok()
    }

    fn checks(&self, statement: &Statement, oracles: &[&str]) -> Vec<Check> {
        let Ok(script) = parse(&statement.text) else { return Vec::new() };
        let chosen =
            ORACLES.iter().filter(|it| oracles.contains(&it.name) && it.fits(&self.dialects));
        let (store, parameters) = (self.store.as_ref(), Parameters::new());
        derive_on(&self.dialects, store, &script, &parameters, &Vec::from_iter(chosen), None)
    }

    fn latitude(&self, statement: &Statement, open_keys: &BTreeSet<String>) -> Latitude {
        latitude(statement, open_keys)
    }
}
