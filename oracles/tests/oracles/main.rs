//! The rules, on the reference evaluator.

mod rules;

use std::sync::Arc;

use gdbfuzz_case::{Check, Results, Step};
use gdbfuzz_cypher::{Cypher, Dialect, Options, Store};
use gdbfuzz_graph::Graph;
use gdbfuzz_language::Dialects;

/// The standard dialect, with itself as the second engine.
fn dialects() -> Dialects<Cypher> {
    let mut dialect = Dialect::standard();
    dialect.maintenance = vec!["CHECKPOINT".into()];
    dialect.runtimes = vec!["CYPHER runtime=other".into()];
    let option = "{ name = 'optimizer', value = 'off', usual = 'on' }";
    dialect.plan_options = vec![option.parse::<toml::Value>().unwrap().try_into().unwrap()];
    let main = Arc::new(dialect);
    Dialects { against: Some(main.clone()), main }
}

/// Sends a check's statements to the evaluator, as text.
fn results(check: &Check, store: &mut Store, dialect: &Dialect) -> Results {
    let mut results = Results::new();
    for step in &check.steps {
        match step {
            Step::Statement(statement) => {
                let answer =
                    store.run(&statement.text, &statement.parameters, dialect, Options::default());
                if statement.must_fail() {
                    assert!(answer.is_err(), "{}", statement.text);
                    continue;
                }
                let rows =
                    answer.unwrap_or_else(|error| panic!("{}: {error}", statement.text)).table.rows;
                results.extend(statement.name.clone().map(|name| (name, rows)));
            }
            Step::Clear => store.graph = Graph::default(),
            _ => {}
        }
    }
    results
}
