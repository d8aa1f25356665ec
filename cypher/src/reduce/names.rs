//! Standard names, given in order of appearance, so that one fault reads the same every time.

use std::collections::BTreeSet;

use gdbfuzz_case::{Statement, Step};
use gdbfuzz_graph::{Graph, Parameters, Properties};
use gdbfuzz_language::{UnstoredNames, name_series};
use itertools::Itertools;

use super::script::{Line, Script};
use crate::ast::{
    Clause, Expr, LabelExpr, NameKind, NodePattern, Part, Query, RelationshipPattern, Walk, rename,
};
use crate::load;

/// The sites are the variables, the labels, the relationship types and the property keys.
pub fn standard<'a>(script: &Script<'a>, site: usize) -> Option<Vec<Script<'a>>> {
    let mut renamed = script.clone();
    let (types, keys) = types_and_keys(script);
    match site {
        0 => renamed.queries_mut().for_each(|line| rename_variables(&mut line.query)),
        1 => rename_all(&mut renamed, NameKind::Label, "ABCDEFGH", |name| !types.contains(name)),
        2 => rename_all(&mut renamed, NameKind::Label, "TUVW", |name| types.contains(name)),
        // Other keys, such as a point's x, mean something to the engine.
        3 => rename_all(&mut renamed, NameKind::Key, "pqrstuvw", |name| keys.contains(name)),
        _ => return None,
    }
    Some(Vec::from_iter((renamed.lines != script.lines).then_some(renamed)))
}

pub fn unstored(script: &Script) -> Option<UnstoredNames> {
    let (mut renamed, mut setup) = (script.clone(), script.clone());
    setup.lines.pop();
    let [labels, keys] = [NameKind::Label, NameKind::Key].map(|kind| {
        let (mut stored, mut unstored) = (BTreeSet::new(), BTreeSet::new());
        each_name(&mut setup, kind, |name| stored.extend([name.clone()]));
        each_name(&mut renamed, kind, |name| {
            if !stored.contains(name) {
                unstored.insert(name.clone());
                name.push_str("_unknown");
            }
        });
        unstored
    });
    if labels.is_empty() && keys.is_empty() {
        return None;
    }
    let (all_types, _) = types_and_keys(script);
    let (types, labels) =
        labels.into_iter().partition::<BTreeSet<_>, _>(|it| all_types.contains(it));
    let mut graph = Graph::default();
    let node = graph.add_node(labels, keys.into_iter().map(|key| (key, 1_i64.into())).collect()).id;
    for kind in types {
        graph.add_relationship(node, kind, node, Properties::new());
    }
    let load = Statement::write(load::literal(&graph)?.to_string(), Parameters::new());
    Some(UnstoredNames {
        renamed: renamed.scenario()?,
        introduction: vec![load.into(), Step::Clear],
    })
}

fn rename_variables(query: &mut Query) {
    let columns: Vec<String> = match query.branches.first().and_then(|clauses| clauses.last()) {
        Some(Clause::Return(projection)) => {
            projection.items.iter().filter_map(|item| item.alias.clone()).collect()
        }
        _ => Vec::new(),
    };
    let mut variables = Vec::new();
    rename(query, &mut |kind, name| {
        variables
            .extend((kind == NameKind::Variable && !columns.contains(name)).then(|| name.clone()))
    });
    let columns = columns.into_iter().zip((0..).map(|number| format!("c{number}")));
    let names: Vec<_> =
        variables.into_iter().unique().zip(name_series("abdefghij")).chain(columns).collect();
    rename(query, &mut |kind, name| replace(name, &names, kind == NameKind::Variable));
}

fn replace(name: &mut String, names: &[(String, String)], is_of_the_kind: bool) {
    if let Some((_, new)) = names.iter().find(|(old, _)| is_of_the_kind && old == name) {
        name.clone_from(new);
    }
}

fn rename_all(
    script: &mut Script,
    kind: NameKind,
    letters: &str,
    chosen: impl Fn(&String) -> bool,
) {
    let mut all = Vec::new();
    each_name(script, kind, |name| all.push(name.clone()));
    let (chosen, others): (Vec<_>, Vec<_>) = all.into_iter().unique().partition(chosen);
    let names: Vec<_> = chosen
        .into_iter()
        .zip(name_series(letters).filter(|name| !others.contains(name)))
        .collect();
    each_name(script, kind, |name| replace(name, &names, true));
}

fn each_name(script: &mut Script, wanted: NameKind, mut visit: impl FnMut(&mut String)) {
    for line in &mut script.lines {
        match line {
            Line::Query(line) => rename(&mut line.query, &mut |kind, name| {
                if kind == wanted {
                    visit(name);
                }
            }),
            Line::Index(line) if wanted == NameKind::Label => visit(&mut line.index.label),
            Line::Index(line) => line.index.keys.iter_mut().for_each(&mut visit),
            Line::Table(line) => line.table.rename(wanted, &mut visit),
            Line::Copy(line) => line.copy.rename(wanted, &mut visit),
            Line::Other(_) => {}
        }
    }
}

/// The relationship types and the property keys that the script's patterns spell out.
fn types_and_keys(script: &Script) -> (BTreeSet<String>, BTreeSet<String>) {
    let (mut types, mut keys) = (BTreeSet::new(), BTreeSet::new());
    for part in script.queries().flat_map(|line| line.query.parts()) {
        if let Part::Relationship(RelationshipPattern {
            types: Some(LabelExpr::Name(name)), ..
        }) = part
        {
            types.insert(name.clone());
        }
        if let Part::Node(NodePattern { properties: Some(Expr::Map(entries)), .. })
        | Part::Relationship(RelationshipPattern {
            properties: Some(Expr::Map(entries)),
            ..
        }) = part
        {
            keys.extend(entries.iter().map(|(key, _)| key.clone()));
        }
    }
    for line in &script.lines {
        if let Line::Table(line) = line {
            types.extend((!line.table.ends().is_empty()).then(|| line.table.name.clone()));
            keys.extend(line.table.columns.iter().map(|column| column.name.clone()));
        }
    }
    (types, keys)
}
