//! A query returns the same rows with and without an index, whether that was made before or after
//! the data, and after reopening or any statement that must change nothing.
//!
//! Constraints change what writes do, so they stay as they are. A hint needs its index, so the
//! side without the index has no hints. Each check leaves the indexes as it found them.

use gdbfuzz_case::{Control, Statement, Step};
use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Dialect, Feature, Store};
use gdbfuzz_generators::{Form, load};
use gdbfuzz_graph::{Entity, Graph, Index, IndexKind, Parameters};
use itertools::Itertools;

use crate::oracle::{Oracle, Rule, Sites, Stage};
use crate::support::draft::{Draft, Subject};
use crate::support::soundness::may_show_ids;

const CHOICES: Sites = Sites::Choices(12);

pub const ORACLE: Oracle = Oracle {
    name: "index",
    summary: "The same rows with and without indexes, and after a checkpoint or reload",
    uses_evaluator: false,
    form: Form::Indexable,
    stage: Stage::ChangesIndexes,
    rules: &[
        Rule::new("after-data", CHOICES, |draft, site| with_new_index(draft, site, None)),
        Rule::new("before-data", CHOICES, |draft, site| {
            with_new_index(draft, site, Some(&draft.subject.store?.graph))
        }),
        Rule::new("dropped", CHOICES, without_index),
        Rule::new("maintenance", Sites::Choices(4), after_maintenance),
    ],
};

/// With `reloaded`, the index is made on an empty database and that graph is loaded again.
fn with_new_index(draft: &mut Draft, site: usize, reloaded: Option<&Graph>) -> Option<()> {
    let subject = draft.subject;
    (reloaded.is_none() || !may_show_ids(subject.query, subject.dialect())).then_some(())?;
    let index = new_indexes(subject)?.into_iter().nth(site)?;
    let plain = draft.read("plain", subject.query)?;
    if reloaded.is_some() {
        draft.step(Step::Clear);
    }
    change(draft, subject.dialect().create_index(&index)?);
    if let Some(graph) = reloaded {
        let text = subject.dialect().spell(load::literal(graph)?);
        draft.step(Statement::write(text, Parameters::new()));
    }
    let indexed = draft.read("indexed", subject.query)?;
    change(draft, subject.dialect().drop_index(&index)?);
    draft.expect_equal(plain, indexed);
    Some(())
}

fn without_index(draft: &mut Draft, site: usize) -> Option<()> {
    let subject = draft.subject;
    let (indexes, keys) = (&subject.store?.indexes, keys_read(subject.query));
    let index =
        indexes.get(site).filter(|index| index.keys.iter().any(|key| keys.contains(key)))?;
    let is_constrained =
        indexes.iter().any(|other| other.kind == IndexKind::Unique && overlap(other, index));
    (!is_constrained && subject.dialect().can_drop(index)).then_some(())?;

    let indexed = draft.read("indexed", subject.original)?;
    change(draft, subject.dialect().drop_index(index)?);
    let plain = draft.read("plain", subject.query)?;
    change(draft, subject.dialect().create_index(index)?);
    draft.expect_equal(plain, indexed);
    Some(())
}

fn after_maintenance(draft: &mut Draft, site: usize) -> Option<()> {
    let subject = draft.subject;
    let Dialect { maintenance, .. } = subject.dialect();
    let reopens = site == maintenance.len() && subject.dialect().has(Feature::Reopen);
    (reopens || site < maintenance.len()).then_some(())?;
    let before = draft.read("before", subject.original)?;
    match maintenance.get(site) {
        Some(statement) => change(draft, statement.clone()),
        None => draft.step(Control::Reopen),
    }
    let after = draft.read("after", subject.original)?;
    draft.expect_equal(before, after);
    Some(())
}

fn change(draft: &mut Draft, statement: String) {
    draft.step(Statement::write(statement, Parameters::new()));
    draft.step(Step::AwaitIndexes);
}

/// The indexes that the dialect has, the database lacks, and the query might use.
fn new_indexes(subject: Subject) -> Option<Vec<Index>> {
    let (Store { indexes: existing, tables, .. }, keys) =
        (subject.store?, keys_read(subject.query));
    let has = |test: fn(&Expr) -> bool| {
        subject.query.any(|part| matches!(part, Part::Expr(expr) if test(expr)))
    };
    let matches_text = has(|expr| {
        matches!(
            expr,
            Expr::Binary(BinaryOp::StartsWith | BinaryOp::EndsWith | BinaryOp::Contains, ..)
        )
    });
    let has_points =
        has(|expr| matches!(expr, Expr::Call { name, .. } if name.starts_with("point")));
    let kinds =
        [(IndexKind::Range, true), (IndexKind::Text, matches_text), (IndexKind::Point, has_points)];
    let key_lists = keys
        .iter()
        .map(|key| vec![key.clone()])
        .chain(keys.iter().cloned().combinations(2).take(1));
    let indexes = itertools::iproduct!(
        key_lists,
        labels_matched(subject.query),
        kinds.into_iter().filter(|kind| kind.1)
    )
    .map(|(keys, (entity, label), (kind, _))| Index {
        name: Some("trial".into()),
        kind,
        entity,
        label,
        keys,
    })
    .filter(|index| subject.dialect().can_drop(index) && subject.dialect().can_index(index, tables))
    .filter(|index| {
        existing.iter().all(|other| !overlap(other, index) && other.name != index.name)
    });
    Some(indexes.collect())
}

fn overlap(left: &Index, right: &Index) -> bool {
    (left.entity, &left.label) == (right.entity, &right.label)
        && left.keys.iter().any(|key| right.keys.contains(key))
}

/// The keys in the query's MATCH clauses and filters.
fn keys_read(query: &Query) -> Vec<String> {
    let mut keys = Vec::new();
    for part in query.parts() {
        let Part::Clause(clause @ (Clause::Match(_) | Clause::With { filter: Some(_), .. })) = part
        else {
            continue;
        };
        clause.walk(|part| match part {
            Part::Expr(Expr::Property(_, key)) => keys.push(key.clone()),
            Part::Expr(Expr::Map(entries)) => {
                keys.extend(entries.iter().map(|(key, _)| key.clone()))
            }
            _ => {}
        });
    }
    keys.into_iter().filter(|key| is_word(key)).unique().collect()
}

fn labels_matched(query: &Query) -> Vec<(Entity, String)> {
    let mut labels = Vec::new();
    query.walk(|part| {
        let (entity, named) = match part {
            Part::Node(node) => (Entity::Node, &node.labels),
            Part::Relationship(relationship) => (Entity::Relationship, &relationship.types),
            _ => return,
        };
        let names = named.iter().filter_map(LabelExpr::conjunction).flatten();
        labels.extend(names.filter(|name| is_word(name)).map(|name| (entity, name.to_string())));
    });
    labels.into_iter().sorted().dedup().collect()
}

/// The dialect's index statements take names as they are, without quotes.
fn is_word(name: &str) -> bool {
    name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
}
