//! Chooses the iterations that promise new plans and new faults, and never changes one. This is Query
//! Plan Guidance (Ba and Rigger, ICSE 2023), with an iteration's recipe as the thing that is chosen.

mod novelty;
mod yields;

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Context;
use gdbfuzz_connectors::QueryPlan;
use gdbfuzz_language::Ingredients;
use gdbfuzz_replay::write_whole;
use serde::{Deserialize, Serialize};

use novelty::SeenPlans;
pub use novelty::{Novelty, SHAPE_WORTH};
pub use yields::Harvest;
use yields::Yields;

/// In the output folder. It has a file for each dialect.
pub const FOLDER: &str = "steering";
const FORMAT: u32 = 1;
/// One iteration in so many is run, and the others are passed over.
const CANDIDATES: usize = 32;
/// One choice in so many is blind, so that nothing which once did badly is given up for good.
const CHOICES_PER_BLIND_ONE: u64 = 4;
/// An engine that plans slowly gets too few iterations in a night's first hour to learn much from,
/// so this share of its time goes to those that bring the most queries.
const PLANNED_ONCE_SHARE: f64 = 0.67;
const FINDINGS_REMEMBERED: usize = 5_000;

/// What the runs in one output folder have learned of one dialect.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Steering {
    format: u32,
    choices: u64,
    yields: Yields,
    plans: SeenPlans,
    /// The ids of the findings so far.
    findings: BTreeSet<String>,
    /// Whether the last choice had to be an iteration that plans each query once.
    #[serde(skip)]
    is_catching_up: bool,
}

impl Default for Steering {
    fn default() -> Steering {
        let (choices, yields, plans, findings, is_catching_up) = Default::default();
        Steering { format: FORMAT, choices, yields, plans, findings, is_catching_up }
    }
}

pub fn path(output_dir: &Path, dialect: &str) -> PathBuf {
    output_dir.join(FOLDER).join(format!("{dialect}.json"))
}

impl Steering {
    /// Without a file, nothing has been learned.
    pub fn read(path: &Path) -> anyhow::Result<Steering> {
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Steering::default()),
            bytes => bytes?,
        };
        let steering: Steering = serde_json::from_slice(&bytes)?;
        anyhow::ensure!(
            steering.format == FORMAT,
            "it has format {}, and not {FORMAT}",
            steering.format
        );
        Ok(steering)
    }

    pub fn write(&self, path: &Path) -> anyhow::Result<()> {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot write {}", folder.display()))?;
        }
        Ok(write_whole(path, &serde_json::to_string(self)?)?)
    }

    /// Among how many iterations the next choice is to be.
    pub fn next_window(&mut self) -> usize {
        self.choices = self.choices.wrapping_add(1);
        let is_blind = self.choices.is_multiple_of(CHOICES_PER_BLIND_ONE) && !self.is_catching_up;
        if is_blind || self.yields.is_empty() { 1 } else { CANDIDATES }
    }

    /// The place of the most promising recipe, or of the first of several.
    pub fn choose(&mut self, recipes: &[Ingredients]) -> usize {
        let plans_once =
            |it: &Ingredients| it.manner.iter().any(|name| name == Ingredients::PLANNED_ONCE);
        let share = self.yields.share_of(Ingredients::PLANNED_ONCE).unwrap_or_default();
        self.is_catching_up = share < PLANNED_ONCE_SHARE && recipes.iter().any(plans_once);
        let candidates =
            recipes.iter().enumerate().filter(|(_, it)| !self.is_catching_up || plans_once(it));
        let promises = candidates.map(|(at, recipe)| (at, self.yields.promise(recipe)));
        promises.rev().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(at, _)| at)
    }

    pub fn see(&mut self, plan: &QueryPlan) -> Novelty {
        self.plans.see(&plan.operators)
    }

    /// Whether no earlier run has had the finding.
    pub fn meet(&mut self, id: &str) -> bool {
        if self.findings.len() >= FINDINGS_REMEMBERED {
            self.findings.clear();
        }
        self.findings.insert(id.into())
    }

    pub fn learn(&mut self, recipe: &Ingredients, harvest: Harvest) {
        self.yields.add(recipe, harvest);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use gdbfuzz_case::{Check, Source};

    use super::*;

    #[test]
    fn iterations_that_plan_once_get_their_share_of_the_time_though_the_others_promise_more() {
        let recipes = ["lavish", Ingredients::PLANNED_ONCE]
            .map(|name| Ingredients { manner: vec![name.into()], ..Ingredients::default() });
        let check = Check { source: Some(Source::default()), ..Check::default() }.into();
        let (mut steering, mut seconds) = (Steering::default(), [0, 0]);
        for _ in 0..300 {
            let window = steering.next_window().min(recipes.len());
            let at = steering.choose(&recipes[..window]);
            let ((time, plans), mut harvest) = ([(40, 900.0), (10, 1.0)][at], Harvest::default());
            harvest.add_step(&check, Duration::from_secs(time), plans);
            steering.learn(&recipes[at], harvest);
            seconds[at] += time;
        }
        let share = seconds[1] as f64 / (seconds[0] + seconds[1]) as f64;
        assert!((0.6..0.75).contains(&share), "{share}");
    }
}
