//! The maps of `mergeV`, `mergeE` and their options.

use super::predicate::operand;
use super::term::{Member, Term};
use super::{Parsed, outside};
use crate::ast::{Direction, Entity, Entry, Merge, Step};

pub fn merge(entity: Entity, search: &Term) -> Parsed<Step> {
    let merge = Merge { entity, search: entries(search)?, on_create: None, on_match: None };
    Ok(Step::Merge(merge.into()))
}

pub fn add_option(merge: &mut Merge, option: &Member) -> Parsed<()> {
    let (_, [event, map]) = option.call() else { return option.unknown() };
    match event.symbol() {
        Some("onCreate") if merge.on_create.is_none() => merge.on_create = Some(entries(map)?),
        Some("onMatch") if merge.on_match.is_none() => merge.on_match = Some(entries(map)?),
        _ => return option.unknown(),
    }
    Ok(())
}

fn entries(map: &Term) -> Parsed<Vec<Entry>> {
    let Term::Map(pairs) = map else { return outside("a merge whose map is not written out") };
    let mut entries: Vec<Entry> = Vec::new();
    for (key, value) in pairs {
        let entry = match (key.text(), key.symbol(), value) {
            (Some(key), _, Term::Literal(value)) => Entry::Property(key.into(), value.clone()),
            (_, Some("label"), _) if let Some(label) = value.text() => Entry::Label(label.into()),
            (_, Some("OUT" | "from"), _) => Entry::End(Direction::Out, operand(value)?),
            (_, Some("IN" | "to"), _) => Entry::End(Direction::In, operand(value)?),
            _ => return outside("this entry in the map of a merge"),
        };
        // Groovy keeps the last value of a key.
        entries.retain(|earlier| !earlier.has_key_of(&entry));
        entries.push(entry);
    }
    Ok(entries)
}
