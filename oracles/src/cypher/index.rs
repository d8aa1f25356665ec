//! A hint needs its index, so the side without the index has no hints. Each check leaves the
//! indexes as it found them.

use gdbfuzz_case::{Control, Statement, Step};
use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Cypher, Dialect, Feature, Job, Store, load};
use gdbfuzz_graph::{Entity, Index, IndexKind, Parameters};
use itertools::Itertools;

use super::column;
use super::support::{may_show_ids, may_show_sign_of_nan};
use crate::draft::{Draft, Subject};
use crate::index;
use crate::rule::{Rule, RuleSet, Sites};

const CHOICES: Sites<Cypher> = Sites::Choices(12);

pub use crate::index::ORACLE;

pub const COLUMN: Rule<Cypher> = Rule::new("column", Sites::Choices(column::SITES), column::stored);

pub const RULES: RuleSet<Cypher> = RuleSet::new(
    &ORACLE,
    &[
        Rule::new("after-data", CHOICES, |draft, site| with_new_index(draft, site, false)),
        Rule::new("before-data", CHOICES, |draft, site| with_new_index(draft, site, true)),
        Rule::new("dropped", CHOICES, without_index),
        Rule::new("maintenance", Sites::Choices(4), after_maintenance),
        COLUMN,
    ],
);

/// If it `reloads`, the index is made on an empty database and the graph is loaded again.
fn with_new_index(draft: &mut Draft<Cypher>, site: usize, reloads: bool) -> Option<()> {
    let subject = draft.subject;
    // An engine may list the label of an index among those in use.
    let lists_names = subject.query.any(|part| match part {
        Part::Clause(Clause::Procedure { call, .. }) => matches!(call.procedure.job, Job::Names(_)),
        _ => false,
    });
    let shows_the_load =
        may_show_ids(subject.query, subject.dialect()) || may_show_sign_of_nan(subject);
    if lists_names || (reloads && shows_the_load) {
        return None;
    }
    let index = new_indexes(subject)?.into_iter().nth(site)?;
    index::check(draft, [("plain", subject.query), ("indexed", subject.query)], |draft| {
        if reloads {
            draft.step(Step::Clear);
        }
        change(draft, subject.dialect().create_index(&index)?);
        if reloads {
            let text = subject.dialect().spell(load::literal_of(subject.store?)?);
            draft.step(Statement::write(text, Parameters::new()));
        }
        Some(())
    })?;
    change(draft, subject.dialect().drop_index(&index)?);
    Some(())
}

fn without_index(draft: &mut Draft<Cypher>, site: usize) -> Option<()> {
    let subject = draft.subject;
    let (indexes, keys) = (&subject.store?.indexes, keys_read(subject.query));
    let index =
        indexes.get(site).filter(|index| index.keys.iter().any(|key| keys.contains(key)))?;
    let is_constrained =
        indexes.iter().any(|other| other.kind == IndexKind::Unique && overlap(other, index));
    let is_searched = matches!(index.kind, IndexKind::FullText | IndexKind::Vector);
    if is_constrained || is_searched || !subject.dialect().can_drop(index) {
        return None;
    }

    // Here the side without the index is the reference although it comes second.
    let indexed = draft.read("indexed", subject.original)?;
    change(draft, subject.dialect().drop_index(index)?);
    let plain = draft.read("plain", subject.query)?;
    change(draft, subject.dialect().create_index(index)?);
    draft.expect_equal(plain, indexed);
    Some(())
}

fn after_maintenance(draft: &mut Draft<Cypher>, site: usize) -> Option<()> {
    let subject = draft.subject;
    let Dialect { maintenance, .. } = subject.dialect();
    let reopens = site == maintenance.len() && subject.dialect().has(Feature::Reopen);
    if !reopens && site >= maintenance.len() {
        return None;
    }
    index::check(draft, [("before", subject.original), ("after", subject.original)], |draft| {
        match maintenance.get(site) {
            Some(statement) => change(draft, statement.clone()),
            None => draft.step(Control::Reopen),
        }
        Some(())
    })
}

fn change(draft: &mut Draft<Cypher>, statement: String) {
    draft.step(Statement::write(statement, Parameters::new()));
    draft.step(Step::AwaitIndexes);
}

/// The indexes that the dialect has, the database lacks, and the query might use.
fn new_indexes(subject: Subject<Cypher>) -> Option<Vec<Index>> {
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
