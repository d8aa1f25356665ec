//! What a statement and a setup are made of.

use gdbfuzz_case::{Control, Step};
use gdbfuzz_language::Traits;

use super::script::{Line, store_suggested_by};
use crate::{Dialect, Feature, traits_of_graph, traits_of_index, traits_of_query};

pub fn of_line(line: &Line) -> Traits {
    let named = |name: &str| Traits { telling: [name.to_string()].into(), ..Traits::default() };
    match line {
        Line::Query(line) => {
            let mut traits = traits_of_query(&line.query, &line.parameters);
            traits.telling.extend((!line.prefix.is_empty()).then(|| line.prefix.trim_end().into()));
            traits
        }
        Line::Index(line) => {
            let mut traits = traits_of_index(&line.index);
            traits.extend(named(if line.creates { "CREATE INDEX" } else { "DROP INDEX" }));
            traits
        }
        Line::Copy(_) => Traits { features: [Feature::Copy.to_string()].into(), ..named("COPY") },
        Line::Other(Step::Control(Control::Reopen)) => {
            Traits { features: [Feature::Reopen.to_string()].into(), ..named("reopening") }
        }
        // Its leading words are all that is known of a statement that does not parse.
        Line::Other(Step::Statement(statement)) => {
            let words = statement
                .text
                .split(|each: char| !each.is_ascii_alphabetic() && !"._".contains(each));
            named(&Vec::from_iter(words.filter(|word| word.len() > 1).take(2)).join(" "))
        }
        Line::Other(Step::Clear | Step::Reset) => named("deleting all data"),
        Line::Table(_) | Line::Other(_) => Traits::default(),
    }
}

/// The traits of the data and the indexes, and those of any further history as "earlier ...".
pub fn of_setup(lines: &[Line], dialect: &Dialect) -> Traits {
    let mut traits = traits_of_graph(&store_suggested_by(lines, dialect).graph);
    for line in lines {
        match line {
            Line::Query(line) if line.is_literal_graph() => {}
            Line::Index(line) if line.creates => traits.extend(traits_of_index(&line.index)),
            _ => {
                let Traits { telling, features, .. } = of_line(line);
                telling.iter().for_each(|name| traits.tell_special(&format!("earlier {name}")));
                traits.features.extend(features);
            }
        }
        if line.sent().is_some_and(|sent| dialect.maintenance.contains(&sent.text)) {
            traits.features.insert(Feature::Maintenance.to_string());
        }
    }
    traits
}
