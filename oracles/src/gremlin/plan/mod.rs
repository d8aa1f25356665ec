//! An iteration: one schema, one set of traversals, and several graphs on which that set runs
//! again. An engine compiles each script once and is checked often.

mod steps;
mod task;

use std::sync::Arc;

use gdbfuzz_case::Case;
use gdbfuzz_generators::gremlin::{Schema, generate_graph, preset_features, swarm};
use gdbfuzz_generators::{Preset, Random};
use gdbfuzz_gremlin::{Dialect, Feature, Features};

use super::model;
use super::oracle::{Dialects, Oracle};
use crate::Aim;
use crate::oracle::Stage;
use steps::Steps;
use task::Task;

/// What is fixed throughout one iteration.
struct Setting {
    dialects: Dialects,
    schema: Schema,
    preset: Option<Preset>,
    oracles: Vec<&'static Oracle>,
}

impl Setting {
    fn has_model(&self) -> bool {
        self.oracles.iter().any(|oracle| oracle.name == model::ORACLE.name)
    }
}

pub fn iteration(dialects: &Dialects, aim: &Aim, number: u64) -> Case {
    let random = &mut Random::new(aim.seed, number);
    let main = Arc::new(narrowed(dialects, aim));
    let available = aim
        .preset
        .map_or_else(|| main.features.clone(), |it| &preset_features(it) & &main.features);
    let features = swarm(random, number, &available, &features_named(&aim.focus));
    let setting = &Setting {
        schema: Schema::generate(random, &main, features),
        dialects: Dialects { main, against: dialects.against.clone() },
        preset: aim.preset,
        oracles: aim.oracles.iter().filter_map(|name| Oracle::named(name)).collect(),
    };
    let last = dialects.main.iteration.graphs.saturating_sub(1);
    // `None` is before any data.
    let indexed_at = random.pick(&[None, None, None, Some(0), Some(last / 2)]);
    let [reindexed_at, disabled_at] = [(Feature::Reindex, last / 2), (Feature::DisableIndex, last)]
        .map(|(feature, round)| setting.schema.has(feature).then_some(round));

    let mut steps = Steps::new(random, setting);
    steps.declare(indexed_at.is_none());
    let mut tasks = Vec::new();
    for round in 0..=last {
        let graph = generate_graph(steps.random, &setting.schema);
        steps.load(&graph);
        if indexed_at == Some(round) {
            steps.create_indexes();
        }
        match round {
            0 => tasks = Task::generate_all(steps.random, setting, &steps.store),
            _ => steps.update(),
        }
        steps.maintain(reindexed_at == Some(round), disabled_at == Some(round));
        steps.guard();
        steps.run(&tasks, Stage::Reads);
        // These take as long as hundreds of reads, so they wait for the end, unless they are all.
        if round == last || tasks.iter().all(|task| task.oracle.stage == Stage::ChangesIndexes) {
            steps.run(&tasks, Stage::ChangesIndexes);
        }
        steps.run(&tasks, Stage::ChangesData);
    }
    Case { name: format!("iteration_{number}"), steps: steps.finish() }
}

fn features_named(names: &[String]) -> Features {
    names.iter().filter_map(|name| name.parse().ok()).collect()
}

/// The main dialect without what the user switched off or the second engine lacks.
fn narrowed(dialects: &Dialects, aim: &Aim) -> Dialect {
    let mut dialect = Dialect::clone(&dialects.main);
    dialect.features = &dialect.features - &features_named(&aim.without);
    if !dialect.has(Feature::Schema) {
        dialect.features =
            &dialect.features - &[Feature::CompositeIndex, Feature::MixedIndex].into();
    }
    if let Some(other) = &dialects.against {
        dialect.features = &dialect.features & &other.features;
        dialect.property_types = &dialect.property_types & &other.property_types;
        dialect.by_drops_missing &= other.by_drops_missing;
        let mixed = dialect.mixed_indexes.take().zip(other.mixed_indexes.as_ref());
        dialect.mixed_indexes =
            mixed.filter(|(own, other)| own.backend == other.backend).map(|(mut own, other)| {
                own.types = &own.types & &other.types;
                own
            });
    }
    dialect
}
