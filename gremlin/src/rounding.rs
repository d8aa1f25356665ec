//! A number such as 0.1 is no Float. TinkerPop compares it with one as it is, while JanusGraph
//! first rounds it to the type of its key. An engine may do either, but must always do the same.

use std::collections::BTreeMap;

use crate::ast::{Key, Script, Step};
use crate::{Answer, Dialect, Options, ROUNDING, Store, Type, evaluate};

/// Gives each number that `has` compares with a key the type of that key, where that can hold it.
pub fn with_operands_as_stored(script: &mut Script, keys: &BTreeMap<String, Type>) {
    script.each_step(|step| {
        let Step::Has(Key::Name(key), _) = step else { return };
        let Some(of) = keys.get(key).copied() else { return };
        for value in step.scalars_mut() {
            if let Some(stored) = value.rounded(of) {
                *value = stored;
            }
        }
    });
}

/// The answer of an engine that rounds, if nothing but that choice leaves the answer open. It
/// claims only the order and the exactness that both answers have.
pub fn evaluate_rounded(
    script: &Script,
    store: &Store,
    dialect: &Dialect,
    options: Options,
) -> Option<Answer> {
    let exact = evaluate(script, store, dialect, options).ok()?;
    if exact.open.undetermined != Some(ROUNDING) || exact.open.uncut.is_some() {
        return None;
    }
    let mut script = script.clone();
    with_operands_as_stored(&mut script, &store.schema.keys);
    let mut rounded = evaluate(&script, store, dialect, options).ok().filter(Answer::is_certain)?;
    rounded.open.ordered &= exact.open.ordered;
    rounded.open.tolerance = rounded.open.tolerance.or(exact.open.tolerance);
    Some(rounded)
}
