//! One generated script, and the rule that checks it on each graph of an iteration.

use std::rc::Rc;

use gdbfuzz_generators::gremlin::generate_query;
use gdbfuzz_generators::{Form, Random};
use gdbfuzz_gremlin::Store;
use gdbfuzz_gremlin::ast::Script;

use super::Setting;
use crate::gremlin::model;
use crate::gremlin::oracle::{Oracle, Rule};
use crate::gremlin::support::draft::{Draft, Subject};
use crate::support::draft::THRIFTY;

const ATTEMPTS: usize = 12;

pub struct Task {
    pub oracle: &'static Oracle,
    pub rule: &'static Rule,
    site: usize,
    script: Rc<Script>,
}

impl Task {
    /// The oracles take turns to have a script made for them. The evaluator judges each of those
    /// too, since that costs one statement.
    pub fn generate_all(random: &mut Random, setting: &Setting, sample: &Store) -> Vec<Task> {
        let mut oracles = setting.oracles.clone();
        // Their checks change nothing and so cost little.
        oracles.extend(
            setting.oracles.iter().filter(|it| matches!(it.form, Form::Read | Form::Filtered)),
        );
        random.shuffle(&mut oracles);
        let turns = oracles.iter().cycle().take(setting.dialects.main.iteration.queries);
        let mut tasks: Vec<Task> =
            turns.filter_map(|it| Task::generate(random, setting, sample, it)).collect();
        let others = tasks.iter().filter(|task| setting.has_model() && !task.oracle.uses_evaluator);
        let shared: Vec<Task> =
            others.map(|task| Task::modelled(&model::ROWS, task.script.clone())).collect();
        tasks.extend(shared);
        tasks
    }

    pub fn modelled(rule: &'static Rule, script: Rc<Script>) -> Task {
        Task { oracle: &model::ORACLE, rule, site: 0, script }
    }

    /// Mostly a task that is informative on `sample`.
    fn generate(
        random: &mut Random,
        setting: &Setting,
        sample: &Store,
        oracle: &'static Oracle,
    ) -> Option<Task> {
        let Setting { dialects, schema, preset, .. } = setting;
        let may_be_dull = random.percent(10);
        for _ in 0..ATTEMPTS {
            // Indexes are where most filters go wrong.
            let can_aim =
                matches!(oracle.form, Form::Filtered | Form::Read) && !schema.indexes.is_empty();
            let form = if can_aim && random.percent(35) { Form::Indexable } else { oracle.form };
            let Some(script) =
                generate_query(random, &dialects.main, schema, sample, form, *preset)
            else {
                continue;
            };
            let script = Rc::new(script);
            let mut rules: Vec<&Rule> = oracle.rules.iter().collect();
            random.shuffle(&mut rules);
            for rule in rules {
                let mut sites: Vec<usize> = (0..rule.site_count(&script)).collect();
                random.shuffle(&mut sites);
                let mut tasks = sites.into_iter().map(|site| Task {
                    oracle,
                    rule,
                    site,
                    script: script.clone(),
                });
                let fits = |task: &Task| {
                    task.draft(setting, sample).is_some_and(|it| may_be_dull || it.is_promising())
                };
                if let Some(task) = tasks.find(fits) {
                    return Some(task);
                }
            }
        }
        None
    }

    /// `None` where the check would be unsound.
    pub fn draft<'a>(&'a self, setting: &'a Setting, store: &'a Store) -> Option<Draft<'a>> {
        let subject =
            Subject { dialects: &setting.dialects, store, script: &self.script, options: THRIFTY };
        self.rule.apply(subject, self.site)
    }
}
