//! What a statement and a setup are made of.

use gdbfuzz_case::{Control, Step, Transaction};
use gdbfuzz_language::Traits;

use super::script::{Line, store_suggested_by};
use crate::ast::ColumnDefinition;
use crate::{Dialect, Feature, traits_of_graph, traits_of_index, traits_of_query};

/// Begins the key of the words that choose a runtime.
pub const PREFIX: &str = "prefix:";
/// An index that is made after its data.
pub const BACKFILL: &str = "backfill";

pub fn of_line(line: &Line) -> Traits {
    let named = |name: &str| Traits { telling: [name.to_string()].into(), ..Traits::default() };
    match line {
        Line::Query(line) => {
            let mut traits = traits_of_query(&line.query, &line.parameters);
            if !line.prefix.is_empty() {
                traits.tell(&format!("{PREFIX}{}", line.prefix.trim_end()));
            }
            traits
        }
        Line::Index(line) => {
            let mut traits = traits_of_index(&line.index);
            traits.extend(named(if line.creates { "make-schema" } else { "drop-schema" }));
            traits
        }
        Line::Copy(_) => Traits { features: [Feature::Copy.to_string()].into(), ..named("copy") },
        Line::Other(Step::Control(Control::Reopen)) => {
            Traits { features: [Feature::Reopen.to_string()].into(), ..named("reopen") }
        }
        Line::Other(Step::Statement(statement)) if statement.text.starts_with("ALTER TABLE ") => {
            Traits { features: [Feature::AlterTable.to_string()].into(), ..named("alter-table") }
        }
        Line::Other(step) if let Some(action) = step.transaction() => {
            let name = if action == Transaction::Rollback { "rollback" } else { "transaction" };
            Traits { features: [Feature::Transaction.to_string()].into(), ..named(name) }
        }
        // Its leading words are all that is known of a statement that does not parse.
        Line::Other(Step::Statement(statement)) => {
            let words = statement
                .text
                .split(|each: char| !each.is_ascii_alphabetic() && !"._".contains(each));
            let words = Vec::from_iter(words.filter(|word| word.len() > 1).take(2));
            named(&format!("statement:{}", words.join(" ")))
        }
        Line::Other(Step::Clear | Step::Reset) => named("clear"),
        Line::Other(_) | Line::Table(_) => Traits::default(),
    }
}

fn add_column(traits: &mut Traits, column: &ColumnDefinition, dialect: &Dialect) {
    let is_narrow = dialect.column_type(column).is_some_and(|(_, of)| of.bits.is_some());
    for (holds, name, feature) in [
        (column.default.is_some(), "column-default", Feature::ColumnDefault),
        (is_narrow, "narrow-column", Feature::ColumnTypes),
    ] {
        if holds {
            traits.tell_special(name);
            traits.features.insert(feature.to_string());
        }
    }
}

/// The traits of the data and the indexes, and those of any further history as earlier ones.
pub fn of_setup(lines: &[Line], dialect: &Dialect) -> Traits {
    let mut traits = traits_of_graph(&store_suggested_by(lines, dialect).graph);
    let mut has_data = false;
    for line in lines {
        match line {
            Line::Query(line) if line.is_literal_graph() => has_data = true,
            Line::Table(line) => {
                line.table.columns.iter().for_each(|it| add_column(&mut traits, it, dialect))
            }
            Line::Index(line) if line.creates => {
                traits.extend(traits_of_index(&line.index));
                // The reducer makes it first if it can.
                if has_data {
                    traits.tell_special(BACKFILL);
                }
            }
            _ => {
                let Traits { telling, means, features, .. } = of_line(line);
                let names = match line {
                    // It is there for the plan that it leaves in a cache.
                    Line::Query(line) if !line.query.writes() => vec!["read"],
                    _ if telling.is_subset(&means) => telling.iter().map(String::as_str).collect(),
                    _ => telling.difference(&means).map(String::as_str).collect(),
                };
                for name in names {
                    // To a later read, either is a change of the element.
                    let name = if name == "remove" { "set" } else { name };
                    traits.tell_special(&format!("{}{name}", Traits::EARLIER));
                }
                traits.features.extend(features);
            }
        }
        if line.sent().is_some_and(|sent| dialect.maintenance.contains(&sent.text)) {
            traits.features.insert(Feature::Maintenance.to_string());
        }
    }
    traits
}
