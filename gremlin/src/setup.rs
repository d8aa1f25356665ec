//! The database that the steps of a case leave.

use gdbfuzz_case::{Side, Step};
use gdbfuzz_language::Options;

use crate::ast::{Ending, Line};
use crate::{Dialect, Store, evaluate, parse};

/// The graph and schema that `setup` leaves, or `None` if the evaluator cannot tell.
pub fn store_after(setup: &[Step], dialect: &Dialect) -> Option<Store> {
    let mut store = Store::default();
    setup.iter().flat_map(Step::parts).try_for_each(|step| follow(&mut store, step, dialect))?;
    Some(store)
}

/// Leaves the store as it was if the evaluator cannot tell what the step does.
pub fn follow(store: &mut Store, step: &Step, dialect: &Dialect) -> Option<()> {
    match step {
        Step::Statement(statement) if statement.must_fail() => {}
        Step::Statement(statement) if statement.writes && statement.side != Side::Against => {
            let mut script = parse(&statement.text).ok()?;
            // What a write returns makes no difference to what it leaves.
            if let Some(Line::Run(last)) = script.lines.last_mut() {
                last.ending.get_or_insert(Ending::Iterate);
            }
            script.lines.push(Line::Commit);
            if script.writes() {
                let answer = evaluate(&script, store, dialect, Options::GENEROUS).ok()?;
                *store = answer.store.filter(|_| answer.open.undetermined.is_none())?;
            }
        }
        Step::Clear => store.clear(),
        Step::Reset => *store = Store::default(),
        Step::Control(_) => return (step.only_reads() || step.has_options()).then_some(()),
        Step::Statement(_) | Step::AwaitIndexes | Step::Check(_) => {}
    }
    Some(())
}
