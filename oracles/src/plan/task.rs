//! One generated query, and the rule that checks it on each graph of an iteration.

use std::rc::Rc;

use gdbfuzz_case::{Check, Source};
use gdbfuzz_cypher::ast::{Part, Query, Walk};
use gdbfuzz_cypher::{Feature, Store, features_of};
use gdbfuzz_generators::{Form, Generated, Random, generate_query};
use gdbfuzz_graph::Parameters;

use super::Setting;
use crate::Oracle;
use crate::oracle::{Rule, Stage, source_of};
use crate::support::draft::{Draft, GENEROUS, Subject, THRIFTY};
use crate::support::edits::without_hints;

const ATTEMPTS: usize = 12;
/// A graph with more nodes is meant to fill batches.
pub const MANY_NODES: usize = 1000;

pub struct Task {
    pub oracle: &'static Oracle,
    rule: &'static Rule,
    site: usize,
    query: Rc<Prepared>,
}

/// What is worked out once for a query.
struct Prepared {
    generated: Generated,
    plain: Query,
    source: Source,
    has_many_rows: bool,
}

impl Task {
    /// Mostly a task that is informative on `sample`. Some are not, as engines get the queries
    /// that return nothing wrong too.
    pub fn generate(
        random: &mut Random,
        setting: &Setting,
        sample: &Store,
        oracle: &'static Oracle,
    ) -> Option<Task> {
        let may_be_dull = random.percent(10);
        (0..ATTEMPTS).find_map(|_| {
            let Setting { dialects, schema, preset, .. } = setting;
            // Indexes are where most filters go wrong.
            let aims_at_index = matches!(oracle.form, Form::Filtered | Form::Read)
                && !schema.indexes.is_empty()
                && random.percent(25);
            let form = if aims_at_index { Form::Indexable } else { oracle.form };
            let generated = generate_query(random, &dialects.main, schema, sample, form, *preset)?;
            let features = features_of(&generated.query);
            let query = Rc::new(Prepared {
                plain: without_hints(&generated.query),
                source: source_of(&generated.query, &features, &dialects.main),
                has_many_rows: features.contains(&Feature::ManyRows),
                generated,
            });
            let mut rules: Vec<&Rule> = oracle.rules.iter().collect();
            random.shuffle(&mut rules);
            rules.into_iter().find_map(|rule| {
                let mut sites: Vec<usize> = (0..rule.site_count(&query.plain)).collect();
                random.shuffle(&mut sites);
                let tasks =
                    sites.into_iter().map(|site| Task { oracle, rule, site, query: query.clone() });
                let verdicts = tasks.filter_map(|task| {
                    let is_promising =
                        task.draft(setting, sample, task.first_binding())?.is_promising();
                    Some((task, is_promising))
                });
                verdicts
                    .take(3)
                    .find(|(_, is_promising)| *is_promising || may_be_dull)
                    .map(|(task, _)| task)
            })
        })
    }

    /// The same reading query, for an oracle that has one rule for whole queries.
    pub fn shared_with(&self, oracle: &'static Oracle) -> Option<Task> {
        let is_new = self.oracle.name != oracle.name && self.oracle.form != Form::Write;
        is_new.then(|| Task { oracle, rule: &oracle.rules[0], site: 0, query: self.query.clone() })
    }

    pub fn stage(&self) -> Stage {
        self.oracle.stage
    }

    /// Whether any plan for the query takes time in proportion to the graph. With two patterns or a
    /// shortest path, a correct engine may pair up all nodes first, and seem to hang on many.
    pub fn scans_once(&self) -> bool {
        let mut patterns = self.query.plain.parts().into_iter().filter_map(|part| match part {
            Part::Pattern(pattern) => Some(pattern),
            _ => None,
        });
        let first_is_plain = patterns.next().is_some_and(|pattern| pattern.shortest.is_none());
        first_is_plain && patterns.next().is_none() && !self.query.has_many_rows
    }

    pub fn generated(&self) -> &Generated {
        &self.query.generated
    }

    pub fn first_binding(&self) -> &Parameters {
        &self.query.generated.parameters
    }

    /// `None` where the check would be unsound, or would likely be void.
    pub fn draft<'a>(
        &'a self,
        setting: &'a Setting,
        store: &'a Store,
        parameters: &'a Parameters,
    ) -> Option<Draft<'a>> {
        let is_large = self.query.has_many_rows || store.graph.nodes.len() > MANY_NODES;
        let subject = Subject {
            dialects: &setting.dialects,
            store: Some(store),
            original: &self.query.generated.query,
            query: &self.query.plain,
            parameters,
            options: if is_large { GENEROUS } else { THRIFTY },
        };
        self.rule.apply(subject, self.site).filter(|draft| !draft.doubtful)
    }

    pub fn finish(&self, draft: Draft) -> (Check, Option<Store>) {
        draft.finish(self.oracle.name, self.rule.name, &self.query.source)
    }
}
