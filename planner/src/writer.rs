//! The steps of an iteration as they are written, with the database that they leave.

use std::collections::{BTreeMap, HashSet};

use gdbfuzz_case::{Check, Side, Step};
use gdbfuzz_generators::Random;
use gdbfuzz_graph::Parameters;
use gdbfuzz_oracles::{MODEL, stored};

use crate::options;
use crate::setting::{Generator, Setting};
use crate::task::Task;

/// An oracle gets one uninformative check for so many informative ones.
const INFORMATIVE_PER_UNINFORMATIVE: usize = 6;
/// An expected row may take a kilobyte, so these limit the checks that list many.
const LARGE_CHECKS_PER_QUERY: usize = 2;
const MOST_LARGE_ROWS: usize = 20_000;

pub struct Writer<'a, L: Generator> {
    pub random: &'a mut Random,
    pub setting: &'a Setting<'a, L>,
    pub steps: Vec<Step>,
    pub store: L::Store,
    pub history: L::History,
    /// For each oracle, how many informative checks have not yet paid for an uninformative one.
    credit: BTreeMap<&'static str, usize>,
    /// The query and the count of expected rows of each large check so far.
    large: Vec<(String, usize)>,
    /// The statements whose plans the engine has been asked for.
    explained: HashSet<String>,
    has_options: bool,
}

impl<'a, L: Generator> Writer<'a, L> {
    pub fn new(random: &'a mut Random, setting: &'a Setting<'a, L>) -> Self {
        let (steps, store, history, credit, large, explained) = Default::default();
        Writer {
            random,
            setting,
            steps,
            store,
            history,
            credit,
            large,
            explained,
            has_options: false,
        }
    }

    pub fn dialect(&self) -> &'a L::Dialect {
        &self.setting.dialects.main
    }

    /// Draws how many updates a graph gets.
    pub fn update_count(&mut self) -> usize {
        [0, 1, 2, 4][self.random.choice(&L::UPDATE_COUNTS)]
    }

    pub fn set_options(&mut self) {
        self.steps.extend(self.setting.options.iter().cloned().map(Step::from));
        self.has_options = !self.setting.options.is_empty();
    }

    /// Reads the graph back, so that no check runs on another than it was made for.
    pub fn guard(&mut self) {
        let read = if self.setting.has(&MODEL) { stored::check } else { stored::guard };
        self.steps.extend(read(&self.setting.dialects, &self.store).map(Step::from));
    }

    /// Adds the task's checks, with up to so many different bindings of its parameters.
    pub fn run(&mut self, task: &Task<L>, bindings: usize) {
        let (mut tried, mut added) = (Vec::new(), 0);
        for attempt in 0..=2 * bindings {
            let query = &task.query;
            let parameters = match attempt {
                0 => query.parameters.clone(),
                _ => L::bind(
                    self.random,
                    (&query.placeholders, &query.parameters),
                    self.setting,
                    &self.store,
                ),
            };
            if added < bindings
                && L::takes_parameters(self.dialect(), &parameters)
                && !tried.contains(&parameters)
            {
                added += usize::from(self.check(task, &parameters).is_some());
                tried.push(parameters);
            }
        }
    }

    fn check(&mut self, task: &Task<L>, parameters: &Parameters) -> Option<()> {
        let draft = task.draft(self.setting, &self.store, parameters)?;
        let credit = self.credit.get(task.oracle.name).copied().unwrap_or(0);
        let credit = if draft.is_informative() {
            credit + 1
        } else {
            credit.checked_sub(INFORMATIVE_PER_UNINFORMATIVE)?
        };
        let (mut check, changed) = task.finish(draft);
        if !self.take_room(&check, &task.query.source.query) {
            return None;
        }
        self.credit.insert(task.oracle.name, credit);

        let after = changed.as_ref().unwrap_or(&self.store);
        let features = &mut check.source.as_mut()?.features;
        let of_state = L::state_features(&self.setting.schema, &self.history, &self.store, after);
        let of_options = self.has_options.then(|| options::FEATURE.to_string());
        for name in of_state.iter().map(ToString::to_string).chain(of_options) {
            if !features.contains(&name) {
                features.push(name);
            }
        }
        self.ask_for_plans(&mut check);
        self.steps.push(check.into());
        if let Some(store) = changed {
            self.store = store;
        }
        Some(())
    }

    /// A run is steered by the plans. A preset sends only what its tool does.
    fn ask_for_plans(&mut self, check: &mut Check) {
        if !check.explained.is_empty() || self.setting.preset.is_some() {
            return;
        }
        let named = check.statements().filter(|it| it.side == Side::Main && it.name.is_some());
        let new =
            named.take(L::PLANS_PER_CHECK).filter(|it| self.explained.insert(it.text.clone()));
        check.explained = new.filter_map(|statement| statement.name.clone()).collect();
    }

    /// Counts the check's expected rows, or says that there is no room for them.
    fn take_room(&mut self, check: &Check, query: &str) -> bool {
        let rows: usize = check.tables.iter().map(|(_, rows)| rows.len()).sum();
        if rows <= L::LARGE_ROWS {
            return true;
        }
        let earlier = self.large.iter().filter(|(other, _)| other == query).count();
        let taken: usize = self.large.iter().map(|(_, rows)| rows).sum();
        let fits = earlier < LARGE_CHECKS_PER_QUERY && taken + rows <= MOST_LARGE_ROWS;
        if fits {
            self.large.push((query.into(), rows));
        }
        fits
    }
}
