//! What the checks with each ingredient have brought and cost, and what a recipe promises by that.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use gdbfuzz_case::Step;
use gdbfuzz_language::Ingredients;
use serde::{Deserialize, Serialize};

/// Each iteration leaves this share of what was learned before it, as the easy gains run out.
const MEMORY: f64 = 0.995;
/// An ingredient is forgotten when this little is left of its iterations.
const FORGOTTEN: f64 = 0.05;
/// Every ingredient counts as having had so many average iterations, which damps the luck of its first.
const PRIOR_ITERATIONS: f64 = 4.0;
/// Likewise, every oracle counts as having had this share of the time at the average rate.
const PRIOR_TIME: f64 = 0.1;
/// So few findings say only half as much as they seem to.
const PRIOR_FINDINGS: f64 = 10.0;
/// A check has several features, and each is credited with all that it brings.
const FEATURE_SHARE: f64 = 0.3;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Yield {
    /// The worth of the new plans and shapes.
    plans: f64,
    findings: f64,
    /// With the time that its failures took to examine, which is how a known fault counts against it.
    seconds: f64,
    iterations: f64,
}

/// What one iteration has brought and cost so far.
#[derive(Default)]
pub struct Harvest {
    total: Yield,
    by_ingredient: BTreeMap<String, Yield>,
    /// What the steps since the last check took. The next check has the features that they were for.
    upkeep: Duration,
    /// By the shape of a query, the oracle that it was made for. Others may check it too.
    owners: HashMap<u64, String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Yields {
    total: Yield,
    by_ingredient: BTreeMap<String, Yield>,
}

fn oracle_key(name: &str) -> String {
    format!("oracle:{name}")
}

impl Yield {
    fn add(&mut self, other: Yield) {
        self.plans += other.plans;
        self.findings += other.findings;
        self.seconds += other.seconds;
        self.iterations += other.iterations;
    }

    fn fade(&mut self) {
        for part in [&mut self.plans, &mut self.findings, &mut self.seconds, &mut self.iterations] {
            *part *= MEMORY;
        }
    }
}

impl Harvest {
    /// `plans` is the worth of the step's new plans and shapes.
    pub fn add_step(&mut self, step: &Step, time: Duration, plans: f64) {
        self.upkeep += time;
        if matches!(step, Step::Check(check) if check.source.is_some()) {
            let seconds = std::mem::take(&mut self.upkeep).as_secs_f64();
            self.credit(step, Yield { plans, seconds, ..Yield::default() });
        }
    }

    pub fn add_examination(&mut self, step: &Step, time: Duration) {
        self.credit(step, Yield { seconds: time.as_secs_f64(), ..Yield::default() });
    }

    pub fn add_finding(&mut self, step: &Step) {
        self.credit(step, Yield { findings: 1.0, ..Yield::default() });
    }

    pub fn join(&mut self, other: Harvest) {
        self.total.add(other.total);
        self.upkeep += other.upkeep;
        self.owners.extend(other.owners);
        for (name, amount) in other.by_ingredient {
            self.by_ingredient.entry(name).or_default().add(amount);
        }
    }

    fn credit(&mut self, step: &Step, amount: Yield) {
        self.total.add(amount);
        let Step::Check(check) = step else { return };
        let Some(source) = &check.source else { return };
        let oracle = &*self.owners.entry(source.shape).or_insert_with(|| oracle_key(&check.oracle));
        for name in source.features.iter().chain([oracle]) {
            match self.by_ingredient.get_mut(name) {
                Some(sum) => sum.add(amount),
                None => drop(self.by_ingredient.insert(name.clone(), amount)),
            }
        }
    }
}

impl Yields {
    pub fn is_empty(&self) -> bool {
        self.by_ingredient.is_empty()
    }

    pub fn add(
        &mut self,
        recipe: &Ingredients,
        Harvest { mut total, mut by_ingredient, upkeep, .. }: Harvest,
    ) {
        self.total.fade();
        self.by_ingredient.values_mut().for_each(Yield::fade);
        self.by_ingredient.retain(|_, it| it.iterations > FORGOTTEN);

        total.seconds += upkeep.as_secs_f64();
        by_ingredient.extend(recipe.manner.iter().map(|name| (name.clone(), total)));
        let names = BTreeSet::from_iter(by_ingredient.keys().chain(&recipe.features));
        for name in names {
            let amount = by_ingredient.get(name).copied().unwrap_or_default();
            self.by_ingredient
                .entry(name.clone())
                .or_default()
                .add(Yield { iterations: 1.0, ..amount });
        }
        self.total.add(Yield { iterations: 1.0, ..total });
    }

    /// How much more than an average iteration it is likely to bring in the same time, as a share.
    pub fn promise(&self, Ingredients { features, sole_oracle, manner }: &Ingredients) -> f64 {
        let of_one = |name: &String| {
            let own = self.by_ingredient.get(name)?;
            Some(self.surplus(own) * self.total.iterations / (own.iterations + PRIOR_ITERATIONS))
        };
        let sum = |names: &[String]| names.iter().filter_map(of_one).sum::<f64>();
        let oracle = sole_oracle.and_then(|name| self.by_ingredient.get(&oracle_key(name)));
        let of_oracle =
            oracle.map_or(0.0, |own| self.surplus(own) / (self.share_of_time(own) + PRIOR_TIME));
        FEATURE_SHARE * sum(features) + of_oracle + sum(manner)
    }

    /// The share of the time that has gone to a manner, if it has come up.
    pub fn share_of(&self, manner: &str) -> Option<f64> {
        self.by_ingredient.get(manner).map(|own| self.share_of_time(own))
    }

    fn share_of_time(&self, own: &Yield) -> f64 {
        own.seconds / self.total.seconds.max(f64::MIN_POSITIVE)
    }

    /// By how much its shares of the new plans and of the findings exceed its share of the time.
    fn surplus(&self, own: &Yield) -> f64 {
        let (total, time) = (self.total, self.share_of_time(own));
        (own.plans - total.plans * time) / (total.plans + 1.0)
            + (own.findings - total.findings * time) / (total.findings + PRIOR_FINDINGS)
    }
}

#[cfg(test)]
mod tests {
    use gdbfuzz_case::{Check, Source};

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn check(feature: &str) -> Step {
        let source = Some(Source { features: vec![feature.into()], ..Source::default() });
        Check { source, ..Check::default() }.into()
    }

    fn recipe(features: &[&str]) -> Ingredients {
        Ingredients {
            features: features.iter().map(|it| it.to_string()).collect(),
            ..Ingredients::default()
        }
    }

    #[test]
    fn new_plans_and_findings_speak_for_a_feature_and_known_faults_against_it() {
        let (mut yields, names) = (Yields::default(), ["plans", "finding", "plain", "known"]);
        for _ in 0..10 {
            let mut harvest = Harvest::default();
            for name in names {
                harvest.add_step(&check(name), SECOND, if name == "plans" { 4.0 } else { 1.0 });
            }
            harvest.add_finding(&check("finding"));
            harvest.add_examination(&check("known"), SECOND);
            yields.add(&recipe(&names), harvest);
        }
        let [plans, finding, plain, known] = names.map(|name| yields.promise(&recipe(&[name])));
        assert!(plans > 0.0 && finding > 0.0 && known < plain && plain < 0.0);
        assert_eq!(yields.promise(&recipe(&["unseen"])), 0.0);
    }

    #[test]
    fn a_slow_load_is_charged_to_the_check_after_it() {
        let (mut yields, mut harvest) = (Yields::default(), Harvest::default());
        harvest.add_step(&check("small"), SECOND, 1.0);
        harvest.add_step(&Step::Clear, SECOND, 0.0);
        harvest.add_step(&check("large"), SECOND, 1.0);
        yields.add(&recipe(&["small", "large"]), harvest);
        assert!(yields.promise(&recipe(&["large"])) < yields.promise(&recipe(&["small"])));
    }

    #[test]
    fn an_ingredient_that_no_longer_comes_up_is_forgotten() {
        let mut yields = Yields::default();
        yields.add(&recipe(&["once"]), Harvest::default());
        (0..1000).for_each(|_| yields.add(&recipe(&["often"]), Harvest::default()));
        assert_eq!(Vec::from_iter(yields.by_ingredient.keys()), ["often"]);
    }
}
