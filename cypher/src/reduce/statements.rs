//! Smaller statements, and simpler values in them.

use std::collections::{BTreeMap, BTreeSet};

use gdbfuzz_case::Step;
use gdbfuzz_graph::{IndexKind, Value};
use gdbfuzz_language::Scenario;

use super::script::{IndexLine, Line, QueryLine, Script, store_suggested_by};
use super::{tables, trades};
use crate::shrink::{self, Context, Site};
use crate::{Dialect, Store};

/// Changes to the subject as a whole.
pub fn plainer_subjects<'a>(script: &Script<'a>) -> Vec<Script<'a>> {
    let lines = as_a_whole(&script.lines[script.subject_at()]).into_iter();
    lines.map(|line| with_subject(script, line)).chain(trades::plainer_subjects(script)).collect()
}

/// The sites are the subject's clauses, or its expressions. Most candidates of a reduction come
/// from here, so the setup is read only where a change needs it.
pub fn smaller_subjects(
    Scenario { setup, subject }: &Scenario,
    dialect: &Dialect,
    site: usize,
    expressions: bool,
) -> Option<Vec<Scenario>> {
    let Line::Query(line) = Line::of_statement(subject, dialect) else { return None };
    let sites = shrink::sites(&line.query).into_iter();
    let site = sites.filter(|site| site.is_expression == expressions).nth(site)?;
    let store = match expressions {
        true => store_suggested_by(&Line::read_all(setup, dialect), dialect),
        false => Store::default(),
    };
    let context = Context { store: &store, parameters: &line.parameters, dialect };
    let with = |query| {
        let lines = vec![line.with_query(query)];
        let smaller = Script { lines, dialect }.scenario()?.subject;
        let mut setup = setup.clone();
        // A fault in a cached plan needs the same text twice, so both copies change together.
        for step in &mut setup {
            if let Step::Statement(copy) = step
                && copy.text == subject.text
            {
                copy.parameters.retain(|name, _| smaller.parameters.contains_key(name));
                (copy.text, copy.writes) = (smaller.text.clone(), smaller.writes);
            }
        }
        Some(Scenario { setup, subject: smaller })
    };
    Some(shrink::smaller(&line.query, site, context).into_iter().filter_map(with).collect())
}

/// Earlier copies of the subject change with it.
fn with_subject<'a>(script: &Script<'a>, subject: Line) -> Script<'a> {
    let mut changed = script.clone();
    if let (Some(Line::Query(old)), Line::Query(new)) = (script.lines.last(), &subject) {
        let copies = changed.queries_mut().filter(|line| line.query == old.query);
        copies.for_each(|line| line.query = new.query.clone());
    }
    changed.with_line(script.subject_at(), subject)
}

pub fn smaller_setups<'a>(script: &Script<'a>, site: usize) -> Option<Vec<Script<'a>>> {
    let setup = script.lines[..script.subject_at()].iter().enumerate().rev();
    let mut sites = setup.flat_map(|(at, line)| {
        let parts = match line {
            Line::Query(line) => shrink::sites(&line.query),
            _ => Vec::new(),
        };
        [None].into_iter().chain(parts.into_iter().map(Some)).map(move |site| (at, line, site))
    });
    let (at, line, site) = sites.nth(site)?;
    let lines = match (line, site) {
        (Line::Query(line), Some(site)) => at_site(script, at, line, site),
        _ => as_a_whole(line),
    };
    // A write that became a read would be as good as removed, and that was tried.
    let writes = |line: &Line| !matches!(line, Line::Query(line) if !line.query.writes());
    let lines = lines.into_iter().filter(|smaller| writes(smaller) == writes(line));
    Some(lines.map(|line| script.with_line(at, line)).collect())
}

fn at_site(script: &Script, at: usize, line: &QueryLine, site: Site) -> Vec<Line> {
    let store = store_suggested_by(&script.lines[..at], script.dialect);
    let context = Context { store: &store, parameters: &line.parameters, dialect: script.dialect };
    shrink::smaller(&line.query, site, context)
        .into_iter()
        .map(|query| line.with_query(query))
        .collect()
}

fn as_a_whole(line: &Line) -> Vec<Line> {
    match line {
        Line::Query(line) => {
            let mut lines =
                Vec::from_iter((!line.prefix.is_empty()).then(|| line.without_prefix()));
            if !line.parameters.is_empty() {
                lines.push(
                    line.with_query(shrink::inline_parameters(&line.query, &line.parameters)),
                );
            }
            for (name, value) in &line.parameters {
                lines.extend(shrink::simpler_values(value).into_iter().map(|simpler| {
                    let mut line = line.clone();
                    line.parameters.insert(name.clone(), simpler);
                    Line::Query(line)
                }));
            }
            lines
        }
        Line::Index(line) => plainer_indexes(line).into_iter().map(Line::Index).collect(),
        Line::Table(_) | Line::Copy(_) | Line::Other(_) => Vec::new(),
    }
}

fn plainer_indexes(line: &IndexLine) -> Vec<IndexLine> {
    let mut lines = Vec::new();
    for at in (0..line.index.keys.len()).filter(|_| line.index.keys.len() > 1) {
        let mut line = line.clone();
        line.index.keys.remove(at);
        lines.push(line);
    }
    if line.index.kind != IndexKind::Range {
        let mut line = line.clone();
        line.index.kind = IndexKind::Range;
        lines.push(line);
    }
    lines
}

/// Site 0 replaces all the values of a type, and each other site one value wherever it stands.
pub fn simpler_values<'a>(script: &Script<'a>, site: usize) -> Option<Vec<Script<'a>>> {
    let values: BTreeSet<Value> =
        script.queries().flat_map(|line| shrink::scalars(&line.query, &line.parameters)).collect();
    let replacements = match site.checked_sub(1) {
        None => shrink::by_rank(&values),
        Some(site) => {
            let value = values.iter().nth(site)?;
            let simpler = shrink::simpler_values(value).into_iter();
            simpler.map(|simpler| BTreeMap::from([(value.clone(), simpler)])).collect()
        }
    };
    let replaced = replacements.iter().flat_map(|replacement| {
        let mut script = script.clone();
        for line in script.queries_mut() {
            let change = &mut |value: &Value| replacement.get(value).unwrap_or(value).clone();
            (line.query, line.parameters) =
                shrink::map_scalars(&line.query, &line.parameters, change);
        }
        tables::replaced_in_files(&script, replacement).into_iter().chain([script])
    });
    Some(replaced.collect())
}
