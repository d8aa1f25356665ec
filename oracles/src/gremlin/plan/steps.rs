//! The steps of an iteration as they are written, with the state that they leave.

use std::collections::BTreeMap;

use gdbfuzz_case::Step;
use gdbfuzz_generators::Random;
use gdbfuzz_generators::gremlin::{history, load};
use gdbfuzz_gremlin::ast::{Action, Change, Line, Script};
use gdbfuzz_gremlin::{Feature, Features, Graph, Store, evaluate, features_of, features_of_index};

use super::Setting;
use super::task::Task;
use crate::gremlin::model;
use crate::gremlin::support::dump;
use crate::oracle::Stage;
use crate::plan::INFORMATIVE_PER_DULL;
use crate::support::draft::GENEROUS;

pub struct Steps<'a> {
    pub random: &'a mut Random,
    pub store: Store,
    setting: &'a Setting,
    steps: Vec<Step>,
    /// The features that the data and its history bring to every check.
    background: Features,
    /// For each oracle, how many informative checks have not yet paid for a dull one.
    credit: BTreeMap<&'static str, usize>,
}

impl<'a> Steps<'a> {
    pub fn new(random: &'a mut Random, setting: &'a Setting) -> Steps<'a> {
        let (store, steps, credit) = Default::default();
        let background = &setting.schema.features & &[Feature::EdgeValues].into();
        Steps { random, store, setting, steps, background, credit }
    }

    pub fn finish(self) -> Vec<Step> {
        self.steps
    }

    /// Leaves out a write whose outcome the evaluator cannot tell.
    fn write(&mut self, script: Option<Script>) -> Option<Script> {
        let script = script?;
        let answer = evaluate(&script, &self.store, &self.setting.dialects.main, GENEROUS).ok()?;
        self.store = answer.store.filter(|_| answer.open.undetermined.is_none())?;
        self.steps.push(self.setting.dialects.writing(&script).into());
        Some(script)
    }

    pub fn declare(&mut self, with_indexes: bool) {
        let schema = &self.setting.schema;
        self.write(load::schema(
            schema.declarations(),
            if with_indexes { &schema.indexes } else { &[] },
        ));
        self.background.extend(schema.has(Feature::Schema).then_some(Feature::Schema));
    }

    pub fn create_indexes(&mut self) {
        if self.write(load::schema(Vec::new(), &self.setting.schema.indexes)).is_some() {
            self.steps.push(Step::AwaitIndexes);
        }
    }

    pub fn maintain(&mut self, reindexes: bool, disables: bool) {
        let actions = [(reindexes, Action::Reindex), (disables, Action::DisableIndex)];
        for (_, action) in actions.into_iter().filter(|(is_due, _)| *is_due) {
            let index = self.random.choose(&self.store.schema.indexes);
            let update = index
                .map(|index| Line::Manage(vec![Change::Update(index.name.clone(), action)]).into());
            if let Some(script) = self.write(update) {
                self.background.extend(features_of(&script));
                self.steps.push(Step::AwaitIndexes);
            }
        }
    }

    /// Replaces the data with `graph`.
    pub fn load(&mut self, graph: &Graph) {
        self.steps.push(Step::Clear);
        self.store.clear();
        self.background.retain(|feature| !matches!(feature, Feature::Update | Feature::Drop));
        self.write(load::graph(graph));
    }

    pub fn update(&mut self) {
        for _ in 0..self.random.pick(&[0, 1, 2, 4]) {
            let Some(script) =
                history::update(self.random, &self.setting.schema, &self.store.graph)
            else {
                return;
            };

            self.background
                .extend(&features_of(&script) & &[Feature::Update, Feature::Drop].into());
            if self.setting.has_model() {
                self.check(&Task::modelled(&model::WRITE, script.into()));
            } else {
                self.write(Some(script));
            }
        }
    }

    pub fn guard(&mut self) {
        self.steps.extend(dump::guard(&self.setting.dialects, &self.store).map(Step::from));
    }

    pub fn run(&mut self, tasks: &[Task], stage: Stage) {
        for task in tasks.iter().filter(|task| task.oracle.stage == stage) {
            self.check(task);
        }
    }

    fn check(&mut self, task: &Task) -> Option<()> {
        let draft = task.draft(self.setting, &self.store)?;
        let credit = self.credit.entry(task.oracle.name).or_default();
        *credit = match draft.is_promising() {
            true => *credit + 1,
            false => credit.checked_sub(INFORMATIVE_PER_DULL)?,
        };
        let (mut check, store) = draft.finish(task.oracle.name, task.rule.name);
        let indexes = store.schema.indexes.iter().flat_map(features_of_index);
        let features = &mut check.source.as_mut()?.features;
        for name in self.background.iter().copied().chain(indexes).map(|it| it.to_string()) {
            if !features.contains(&name) {
                features.push(name);
            }
        }
        self.store = store;
        self.steps.push(check.into());
        Some(())
    }
}
