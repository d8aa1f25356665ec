//! One query, and the rule that checks it on each graph of an iteration.

use std::rc::Rc;

use gdbfuzz_case::Check;
use gdbfuzz_generators::Random;
use gdbfuzz_graph::Parameters;
use gdbfuzz_oracles::{Draft, MODEL, Oracle, Rule, Stage, Subject};

use crate::setting::{Generator, Setting};
use crate::source::{Prepared, next_query};
use crate::weights::PlanWeight;

/// An oracle loses its turn when none of so many queries suits it.
const ATTEMPTS: usize = 12;

pub struct Task<L: Generator> {
    pub oracle: &'static Oracle,
    rule: &'static Rule<L>,
    site: usize,
    pub query: Rc<Prepared<L>>,
}

impl<L: Generator> Task<L> {
    /// A task for a rule that takes the query as a whole.
    pub fn new(oracle: &'static Oracle, rule: &'static Rule<L>, query: Rc<Prepared<L>>) -> Self {
        Task { oracle, rule, site: 0, query }
    }

    /// The oracles take turns to have a query made for them. The evaluator judges each of the
    /// reads too, since that costs one statement.
    pub fn generate_all(random: &mut Random, setting: &Setting<L>, sample: &L::Store) -> Vec<Self> {
        let mut oracles = setting.oracles.clone();
        oracles.extend(setting.oracles.iter().filter(|it| L::FAVOURED_FORMS.contains(&it.form)));
        oracles.retain(|oracle| !matches!(oracle.stage, Stage::Fails | Stage::Spoils));
        random.shuffle(&mut oracles);
        let turns = oracles.iter().cycle().take(L::iteration_shape(&setting.dialects.main).queries);
        let mut tasks: Vec<Self> =
            turns.filter_map(|oracle| Task::generate(random, setting, sample, oracle)).collect();
        if setting.has(&MODEL)
            && let Some(rows) = MODEL.rules().first()
        {
            let unjudged = tasks
                .iter()
                .filter(|task| !task.oracle.uses_evaluator && !L::writes(&task.query.original));
            let shared = unjudged.map(|task| Task::new(&MODEL, rows, task.query.clone()));
            tasks.extend(Vec::from_iter(shared));
        }
        tasks
    }

    /// Most tasks are informative on `sample`.
    pub fn generate(
        random: &mut Random,
        setting: &Setting<L>,
        sample: &L::Store,
        oracle: &'static Oracle,
    ) -> Option<Self> {
        let may_be_uninformative = random.chance(PlanWeight::UninformativeQuery);
        for _ in 0..ATTEMPTS {
            let Some(query) = next_query(random, setting, sample, oracle.form) else { continue };
            let query = Rc::new(query);
            let mut rules = Vec::from_iter(oracle.rules());
            random.shuffle(&mut rules);
            for rule in rules {
                let mut sites = Vec::from_iter(0..rule.site_count(&query.without_hints));
                random.shuffle(&mut sites);
                let mut tried = 0;
                for site in sites {
                    let task = Task { oracle, rule, site, query: query.clone() };
                    let Some(draft) = task.draft(setting, sample, &query.parameters) else {
                        continue;
                    };
                    if may_be_uninformative || draft.is_informative() {
                        drop(draft);
                        return Some(task);
                    }
                    tried += 1;
                    if tried == L::SITES_TRIED {
                        break;
                    }
                }
            }
        }
        None
    }

    /// This is `None` where the check would be unsound, or would likely be void.
    pub fn draft<'a>(
        &'a self,
        setting: &'a Setting<L>,
        store: &'a L::Store,
        parameters: &'a Parameters,
    ) -> Option<Draft<'a, L>> {
        let subject = Subject {
            query: &self.query.without_hints,
            options: L::budget(&self.query.features, store),
            ..Subject::new(&setting.dialects, store, &self.query.original, parameters)
        };
        self.rule.apply(subject, self.site).filter(|draft| !draft.may_fail)
    }

    pub fn finish(&self, draft: Draft<L>) -> (Check, Option<L::Store>) {
        draft.finish(self.oracle.name, self.rule.name, &self.query.source)
    }
}
