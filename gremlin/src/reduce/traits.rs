//! What a script and a setup are made of.

use gdbfuzz_case::{Statement, Step};
use gdbfuzz_language::Traits;

use super::data::{is_literal_graph, script_of, store_suggested_by};
use crate::ast::{self, Script};
use crate::{Dialect, features_of, parse, traits_of_graph, traits_of_script};

/// The last methods that it calls are all that is known of a statement that does not parse.
pub fn of_statement(statement: &Statement) -> Traits {
    if let Ok(script) = parse(&statement.text) {
        return traits_of_script(&script);
    }
    let calls = statement.text.rsplit('(').skip(1);
    let names =
        calls.filter_map(|before| before.rsplit(|it: char| !it.is_ascii_alphabetic()).next());
    let telling = names.filter(|name| !name.is_empty()).take(2).map(|name| format!("step:{name}"));
    Traits { telling: telling.collect(), ..Traits::default() }
}

/// The traits of the data and the indexes, and those of any further history as earlier ones.
pub fn of_setup(setup: &[Step], dialect: &Dialect) -> Traits {
    let mut traits = traits_of_graph(&store_suggested_by(setup, dialect).graph);
    for step in setup {
        let earlier = match (step, script_of(step)) {
            (_, Some(script)) if is_literal_graph(&script) => continue,
            (_, Some(script)) if script.is_schema() => {
                traits.extend(traits_of_script(&script));
                continue;
            }
            // How a write finds its elements makes no difference to a later read.
            (_, Some(script)) => {
                traits.features.extend(features_of(&script).iter().map(ToString::to_string));
                let writes: Vec<ast::Step> =
                    script.steps().filter(|it| it.writes()).cloned().collect();
                traits_of_script(&if writes.is_empty() { script } else { Script::of(writes) })
                    .outline
            }
            (Step::Statement(statement), None) => of_statement(statement).telling,
            (Step::Clear, _) => ["step:drop".into()].into(),
            _ => continue,
        };
        for name in earlier {
            traits.tell_special(&format!("{}{name}", Traits::EARLIER));
        }
    }
    traits
}
