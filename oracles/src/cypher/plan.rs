//! A read gives the same rows, and a write leaves the same graph, under a prefix, an option or a hint
//! that changes its plan.
//!
//! This is sound where the answer does not depend on the order of rows, and where the worst plan is
//! still quick.

use gdbfuzz_case::{Relation, Step};
use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Cypher, Feature, features_of};

use super::equivalence::same_graph;
use super::support::{hints_can_be_followed, hints_for};
use crate::draft::{Draft, Subject};
use crate::plan::{ORACLE, SIDES};
use crate::rule::{Rule, RuleSet, Sites};

/// A bad plan may pair up all nodes before it filters them.
const MOST_NODES: usize = 100;

/// The first choice of each rule is the one that changes most plans.
pub const RULES: RuleSet<Cypher> = RuleSet::new(
    &ORACLE,
    &[
        Rule::new("prefix", Sites::Choices(12), prefix),
        Rule::new("option", Sites::Choices(6), option),
        Rule::new("hint", Sites::Choices(4), hint),
    ],
);

fn prefix(draft: &mut Draft<Cypher>, site: usize) -> Option<()> {
    let Subject { query, parameters, .. } = draft.subject;
    let prefix = draft.subject.dialect().plan_prefixes.get(site)?;
    if !prefix.features.is_empty() && prefix.features.is_disjoint(&features_of(query)) {
        return None;
    }
    let mut switched = draft.statement(SIDES[1], query, parameters);
    switched.text = format!("{} {}", prefix.words, switched.text);
    draft.source_query = Some(switched.text.clone());
    compare(draft, vec![switched.into()])
}

fn option(draft: &mut Draft<Cypher>, site: usize) -> Option<()> {
    let Subject { query, parameters, .. } = draft.subject;
    let option = draft.subject.dialect().plan_options.get(site)?;
    let switched = draft.statement(SIDES[1], query, parameters);
    compare(draft, vec![option.on().into(), switched.into(), option.off().into()])
}

/// The query's own hints come first, if it has any.
fn hint(draft: &mut Draft<Cypher>, site: usize) -> Option<()> {
    let Subject { original, query, parameters, store, .. } = draft.subject;
    if !draft.subject.dialect().has(Feature::Hint) {
        return None;
    }
    let own = (original != query).then(|| original.clone());
    let hinted = own.into_iter().chain(hints_for(query, store?)).nth(site)?;
    if !hints_can_be_followed(&hinted, store?) {
        return None;
    }
    let switched = draft.statement(SIDES[1], &hinted, parameters);
    draft.source_query = Some(switched.text.clone());
    compare(draft, vec![switched.into()])
}

/// `switched` holds the statement under its other plan.
fn compare(draft: &mut Draft<Cypher>, switched: Vec<Step>) -> Option<()> {
    let Subject { query, parameters, store, .. } = draft.subject;
    let is_large =
        !features_of(query).is_disjoint(&[Feature::ManyPatterns, Feature::ManyRows].into());
    if is_large || store?.graph.nodes.len() > MOST_NODES {
        return None;
    }
    draft.check.explained = SIDES.map(String::from).into();
    if !query.writes() {
        let usual = draft.read(SIDES[0], query)?;
        draft.record_like(&usual, SIDES[1], switched);
        draft.expect_equal(usual, SIDES[1].into());
        return Some(());
    }
    let usual = draft.statement(SIDES[0], query, parameters);
    let answer = draft.predict(query);
    same_graph(draft, query, [vec![usual.into()], switched])?;
    let returns = matches!(query.branches.first()?.last(), Some(Clause::Return(_)));
    if let Some(answer) = answer.filter(|it| returns && it.open.uncut.is_none()) {
        let [usual, switched] = SIDES.map(|name| draft.note(name, &answer));
        draft.expect(Relation::Equal(usual, switched));
    }
    Some(())
}
