//! The first choices of an iteration. They take far less time than the rest, so a run can read them
//! for many iterations, and make only the most promising.

use gdbfuzz_generators::{Random, swarm};
use gdbfuzz_language::{Features, Ingredients, stable_hash};

use crate::manner::{Manner, Turns};
use crate::options;
use crate::setting::Generator;

pub struct Recipe<'a, L: Generator> {
    pub features: Features<L>,
    pub manner: Manner<'a>,
}

impl<'a, L: Generator> Recipe<'a, L> {
    /// A parent's features are on, as those of the focus are.
    pub fn draw(
        random: &mut Random,
        number: u64,
        manner: Manner<'a>,
        [available, focus]: [&Features<L>; 2],
    ) -> Self {
        let inherited =
            manner.parent.iter().flat_map(|it| &it.features).filter_map(|it| it.parse().ok());
        let focus = focus.iter().copied().chain(inherited).collect();
        Recipe { features: swarm(random, number, available, &focus), manner }
    }

    pub fn sets_options(&self) -> bool {
        self.features.iter().any(|it| it.to_string() == options::FEATURE)
    }

    pub fn ingredients(&self, plans_slowly: bool) -> Ingredients {
        let Manner { has_few_graphs, has_long_queries, turns, has_second_plans, parent } =
            self.manner;
        let graphs = if has_few_graphs { "few-graphs" } else { "many-graphs" };
        let queries = if has_long_queries { "long-queries" } else { "short-queries" };
        let plans = if has_second_plans { "second-plans" } else { "first-plans" };
        let (judges, sole_oracle) = match turns {
            Turns::All => ("all-oracles", None),
            Turns::Sole(oracle) => ("one-oracle", Some(oracle.name)),
            Turns::Evaluator => ("evaluator-alone", None),
        };
        let mut manner = Vec::from([graphs, queries, plans, judges].map(String::from));
        if let Some(parent) = parent {
            manner.extend(["corpus".into(), format!("corpus:{:016x}", stable_hash(&parent.query))]);
        }
        let features = Vec::from_iter(self.features.iter().map(ToString::to_string));
        // An option may need a second server, whose code is still cold.
        let plans_once =
            matches!(turns, Turns::Evaluator) && !has_second_plans && !self.sets_options();
        manner.extend((plans_slowly && plans_once).then(|| Ingredients::PLANNED_ONCE.into()));
        Ingredients { features, sole_oracle, manner }
    }
}
