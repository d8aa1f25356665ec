//! The database that the steps of a case leave.

use gdbfuzz_case::{Control, Side, Step};
use gdbfuzz_graph::Graph;
use gdbfuzz_language::Options;

use crate::{Dialect, Store};

/// The graph and indexes that `setup` leaves, or `None` if the evaluator cannot tell.
pub fn store_after(setup: &[Step], dialect: &Dialect) -> Option<Store> {
    let mut store = Store::default();
    for step in setup.iter().flat_map(Step::parts) {
        match step {
            Step::Statement(statement) if statement.must_fail() => {}
            Step::Statement(it) if it.writes && it.side != Side::Against => {
                let answer =
                    store.run(&it.text, &it.parameters, dialect, Options::GENEROUS).ok()?;
                if answer.open.undetermined.is_some() && answer.graph.is_some() {
                    return None;
                }
            }
            Step::Control(Control::File { name, text }) => {
                store.files.insert(name.clone(), text.clone());
            }
            Step::Control(Control::Renew) => {
                store = Store { files: store.files, ..Store::default() }
            }
            Step::Clear => store.graph = Graph::default(),
            Step::Reset => store = Store::default(),
            Step::Statement(_) | Step::AwaitIndexes | Step::Control(_) | Step::Check(_) => {}
        }
    }
    Some(store)
}

impl Dialect {
    /// The dialect as it would be if the engine followed the language in everything.
    pub fn without_departures(&self) -> Dialect {
        Dialect { departures: Vec::new(), ..self.clone() }
    }
}
