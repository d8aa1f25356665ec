//! The database that the steps of a case leave.

use gdbfuzz_case::{Control, Side, Step, Transaction};
use gdbfuzz_graph::Graph;
use gdbfuzz_language::Options;

use crate::{Dialect, Store, parse_query};

/// The graph and indexes that `setup` leaves, or `None` if the evaluator cannot tell.
pub fn store_after(setup: &[Step], dialect: &Dialect) -> Option<Store> {
    let (mut store, mut knows_graph) = (Store::default(), true);
    let mut before_transaction = None;
    for step in setup.iter().flat_map(Step::parts) {
        let is_in_transaction = before_transaction.is_some();
        match step {
            // Engines differ in what these do to an open transaction.
            Step::Statement(it)
                if is_in_transaction && (it.must_fail() || it.connection.is_some()) =>
            {
                return None;
            }
            Step::Statement(it) if let Some(action) = step.transaction() => {
                match (action, before_transaction.take()) {
                    _ if it.connection.is_some() => return None,
                    (Transaction::Begin, None) => {
                        before_transaction = Some((store.clone(), knows_graph))
                    }
                    (Transaction::Commit, Some(_)) => {}
                    (Transaction::Rollback, Some(before)) => (store, knows_graph) = before,
                    _ => return None,
                }
            }
            Step::Control(Control::Reopen | Control::CheckStore | Control::Renew)
                if is_in_transaction =>
            {
                return None;
            }
            Step::Statement(statement) if statement.must_fail() => {}
            Step::Statement(it) if it.writes && it.side != Side::Against => {
                match store.run(&it.text, &it.parameters, dialect, Options::GENEROUS) {
                    Ok(answer) => {
                        knows_graph &= answer.open.undetermined.is_none() || answer.graph.is_none()
                    }
                    // What a query has done is gone once the data is cleared.
                    Err(_) if parse_query(&it.text).is_ok() => knows_graph = false,
                    Err(_) => return None,
                }
            }
            Step::Control(Control::File { name, text }) => {
                store.files.insert(name.clone(), text.clone());
            }
            Step::Control(Control::Renew) => {
                store = Store { files: store.files, ..Store::default() }
            }
            Step::Clear => (store.graph, knows_graph) = (Graph::default(), true),
            Step::Reset => {
                (store, knows_graph, before_transaction) = (Store::default(), true, None)
            }
            Step::Statement(_) | Step::AwaitIndexes | Step::Control(_) | Step::Check(_) => {}
        }
    }
    knows_graph.then_some(store)
}

impl Dialect {
    /// The dialect as it would be if the engine followed the language in everything.
    pub fn without_departures(&self) -> Dialect {
        Dialect { departures: Vec::new(), ..self.clone() }
    }
}
