//! A dialect models an engine's departures from the language, so that they do not flood a run. Those
//! that its makers have not declared intended may still be faults, and each is reported once.

use gdbfuzz_case::{Case, Judges, Language, Step};
use gdbfuzz_replay::{Executor, Standing};

use crate::Error;

#[derive(Clone, Debug)]
pub struct Departure {
    pub name: String,
    /// Statements whose last one the engine answers otherwise than the language says.
    pub probe: Vec<String>,
}

/// Runs each probe, and leaves out the departures that this build does not have.
pub fn observe_departures(
    executor: &mut Executor,
    language: &dyn Language,
) -> Result<Vec<Departure>, Error> {
    let mut observed = Vec::new();
    for (name, draft) in language.observed_departures() {
        let check = language.derive(&draft, &Judges::Evaluator).into_iter().map(Step::from).take(1);
        let case =
            Case { name: name.clone(), steps: draft.setup.iter().cloned().chain(check).collect() };
        if executor.standing(&case, 1)? != Standing::Fails {
            let setup = draft.setup.into_iter().filter_map(|step| match step {
                Step::Statement(statement) => Some(statement.text),
                _ => None,
            });
            observed.push(Departure { name, probe: setup.chain([draft.subject.text]).collect() });
        }
    }
    Ok(observed)
}
