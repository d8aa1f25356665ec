//! The rows and plans of the queries that were sent since the last write, which later checks may share.

use std::collections::BTreeMap;

use gdbfuzz_case::{Check, Results, Side, Statement, Step};
use gdbfuzz_graph::{Parameters, Row};

/// Larger results are not worth their memory.
const MOST_ROWS: usize = 200;

#[derive(Default)]
pub struct Recent<'a> {
    rows: BTreeMap<(&'a str, &'a Parameters), Vec<Row>>,
    plans: BTreeMap<&'a str, String>,
}

/// The name of a step's rows, and what they depend on beside the state.
fn query(step: &Step) -> Option<(&String, (&str, &Parameters))> {
    match step {
        Step::Statement(Statement {
            text,
            parameters,
            name: Some(name),
            side: Side::Main,
            writes: false,
            connection: None,
            expected: None,
            operation: _,
        }) => Some((name, (text, parameters))),
        _ => None,
    }
}

impl<'a> Recent<'a> {
    /// The rows are taken out, so a check that asks the same thing twice hears the engine at least once.
    pub fn take(&mut self, step: &'a Step) -> Option<(String, Vec<Row>)> {
        let (name, key) = query(step)?;
        Some((name.clone(), self.rows.remove(&key)?))
    }

    pub fn keep(&mut self, check: &'a Check, mut results: Results) {
        for (name, key) in check.steps.iter().filter_map(query) {
            let rows = results.remove(name).filter(|rows| rows.len() <= MOST_ROWS);
            self.rows.extend(rows.map(|rows| (key, rows)));
        }
    }

    pub fn plan(&self, text: &str) -> Option<&str> {
        self.plans.get(text).map(String::as_str)
    }

    pub fn keep_plan(&mut self, text: &'a str, plan: String) {
        self.plans.insert(text, plan);
    }

    pub fn forget(&mut self) {
        *self = Recent::default();
    }
}
