//! One query, and the rule that checks it on each graph of an iteration.

use std::rc::Rc;

use gdbfuzz_case::Check;
use gdbfuzz_generators::{Form, Random};
use gdbfuzz_graph::Parameters;
use gdbfuzz_oracles::{Draft, MODEL, Oracle, PLAN, Rule, Stage, Subject};

use crate::manner::Shape;
use crate::setting::{Generator, Setting};
use crate::source::{Prepared, next_query};
use crate::weights::PlanWeight;

/// An oracle loses its turn when none of so many queries suits it.
const ATTEMPTS: usize = 12;
const MOST_PLANS: usize = 6;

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

    /// A write is checked among the writes, whatever its oracle.
    pub fn stage(&self) -> Stage {
        match self.oracle.stage {
            Stage::Reads if L::writes(&self.query.original) => Stage::ChangesData,
            stage => stage,
        }
    }

    /// Other values seldom change a plan.
    pub fn bindings(&self, shape: &Shape) -> usize {
        if *self.oracle == PLAN { 1 } else { shape.bindings }
    }

    /// The oracles take turns to have a query made for them. The evaluator judges each of the
    /// reads too, since that costs one statement at most.
    pub fn generate_all(random: &mut Random, setting: &Setting<L>, sample: &L::Store) -> Vec<Self> {
        let mut oracles = setting.manner.turns.among(&setting.oracles);
        oracles
            .extend(oracles.clone().into_iter().filter(|it| L::FAVOURED_FORMS.contains(&it.form)));
        random.shuffle(&mut oracles);
        let turns = oracles.iter().cycle().take(setting.shape().queries);
        let mut tasks: Vec<Self> =
            turns.filter_map(|oracle| Task::generate(random, setting, sample, oracle)).collect();
        let (mut judged, mut replanned) = (Vec::new(), Vec::new());
        for task in &tasks {
            if setting.has(&MODEL)
                && let Some(rows) = MODEL.rules().first()
                && !task.oracle.uses_evaluator
                && !L::writes(&task.query.original)
            {
                judged.push(Task::new(&MODEL, rows, task.query.clone()));
            }
            if setting.has(&PLAN) {
                replanned.extend(task.under_other_plans(random, setting, sample));
            }
        }
        tasks.extend(judged.into_iter().chain(replanned));
        tasks
    }

    /// A query that was made for the plan oracle gets every plan, and another may get the likeliest one.
    fn under_other_plans(
        &self,
        random: &mut Random,
        setting: &Setting<L>,
        sample: &L::Store,
    ) -> Vec<Self> {
        let query = &self.query;
        let all = PLAN.rules().iter().flat_map(|rule| {
            let sites = 0..rule.site_count(&query.without_hints);
            sites.map(move |site| Task { oracle: &PLAN, rule, site, query: query.clone() })
        });
        let is_sound = |task: &Self| task.draft(setting, sample, &query.parameters).is_some();
        if *self.oracle == PLAN {
            let mut others = Vec::from_iter(
                all.filter(|it| (it.rule.name, it.site) != (self.rule.name, self.site)),
            );
            random.shuffle(&mut others);
            return others.into_iter().filter(is_sound).take(MOST_PLANS - 1).collect();
        }
        let has_turn =
            setting.manner.has_second_plans && random.chance(PlanWeight::SecondPlanForQuery);
        Vec::from_iter(all.filter(|it| has_turn && it.site == 0).find(is_sound))
    }

    /// Most tasks are informative on `sample`.
    pub fn generate(
        random: &mut Random,
        setting: &Setting<L>,
        sample: &L::Store,
        oracle: &'static Oracle,
    ) -> Option<Self> {
        let may_be_uninformative = random.chance(PlanWeight::UninformativeQuery);
        let writes = *oracle == PLAN && random.chance(PlanWeight::WriteUnderOtherPlans);
        let form = if writes { Form::Write } else { oracle.form };
        for _ in 0..ATTEMPTS {
            let Some(query) = next_query(random, setting, sample, form) else { continue };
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
        setting: &'a Setting<'a, L>,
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
