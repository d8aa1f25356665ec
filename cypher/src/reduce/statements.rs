//! Smaller statements, and simpler values in them.

use std::collections::{BTreeMap, BTreeSet};

use gdbfuzz_graph::{IndexKind, Value};

use super::script::{IndexLine, Line, QueryLine, Script, store_suggested_by};
use super::{tables, trades};
use crate::shrink::{self, Context, Site};

/// Site 0 is the statement as a whole, and the others are its clauses or its expressions.
pub fn smaller_subjects<'a>(
    script: &Script<'a>,
    site: usize,
    expressions: bool,
) -> Option<Vec<Script<'a>>> {
    let at = script.subject_at();
    let lines = match (&script.lines[at], site.checked_sub(1)) {
        (line, None) => as_a_whole(line),
        (Line::Query(line), Some(site)) => {
            let mut sites = shrink::sites(&line.query)
                .into_iter()
                .filter(|site| site.is_expression == expressions);
            at_site(script, at, line, sites.nth(site)?)
        }
        _ => return None,
    };
    let traded = if site == 0 { trades::plainer_subjects(script) } else { Vec::new() };
    Some(lines.into_iter().map(|line| with_subject(script, line)).chain(traded).collect())
}

/// A fault in a cached plan needs the same text twice, so both copies change together.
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
