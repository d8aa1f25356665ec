//! An iteration: one schema, one set of queries, and several graphs and parameter bindings over
//! which that set runs again. An engine compiles each statement once and is checked often.
//!
//! Each iteration switches on only some of the language's features. This is swarm testing (Groce
//! and others, ISSTA 2012): a common fault cannot hide the rare ones, and queries stay short.

use std::sync::Arc;

use gdbfuzz_case::{Case, Step};
use gdbfuzz_generators::{Random, SwarmFeature};
use gdbfuzz_language::{Corpus, Dialects, Features, Ingredients, Preset};
use gdbfuzz_oracles::{ERROR, Oracle, PLAN, Stage};

use crate::manner::Manner;
use crate::options;
use crate::recipe::Recipe;
use crate::setting::{Generator, Setting};
use crate::source::parent_of;
use crate::task::Task;
use crate::writer::Writer;

/// An iteration has so many checks of each oracle that spoils the data.
const HAZARDS: usize = 3;

/// The statements with which a language makes its database and changes it. A round is the work on
/// one graph, and rounds are counted from 0.
pub trait Lifecycle: Generator {
    /// The database that the queries are grown on. Without one, they are grown on the first graph
    /// once that is loaded.
    fn sample(_writer: &mut Writer<Self>) -> Option<Self::Store> {
        None
    }

    /// Writes what comes before any data, and chooses the rounds for the upkeep of the indexes.
    fn begin(writer: &mut Writer<Self>, with_indexes: bool, last_round: usize);

    /// Replaces the data with this round's graph.
    fn load(writer: &mut Writer<Self>, round: usize);

    fn create_indexes(writer: &mut Writer<Self>);

    /// Changes a few elements. That leaves indexes and stores in states that loading does not.
    fn update(writer: &mut Writer<Self>);

    /// Writes this round's upkeep, which must change no answer.
    fn maintain(writer: &mut Writer<Self>, round: usize, last_round: usize);

    /// Writes in a transaction, and checks some of these reads inside it and after it.
    fn transact(_writer: &mut Writer<Self>, _reads: &[&Task<Self>], _round: usize) {}

    /// Loads the graph again if the checks that write have made it too small or too large.
    fn restore(_writer: &mut Writer<Self>) {}

    fn add_failing_reads(writer: &mut Writer<Self>);

    fn add_failing_writes(writer: &mut Writer<Self>);

    /// Writes what comes after the last round.
    fn end(_writer: &mut Writer<Self>, _tasks: &[Task<Self>]) {}
}

/// Everything but its number that an iteration depends on.
#[derive(Clone, Debug)]
pub struct Plan<L: Lifecycle> {
    pub dialects: Dialects<L>,
    pub oracles: Vec<&'static Oracle>,
    pub focus: Features<L>,
    pub without: Features<L>,
    pub preset: Option<Preset>,
    pub corpus: Arc<Corpus>,
    pub seed: u64,
}

impl<L: Lifecycle> Plan<L> {
    pub fn iteration(&self, number: u64) -> Case {
        let random = &mut Random::new(self.seed, number);
        let setting = self.setting(random, number);
        let mut writer = Writer::new(random, &setting);
        write_rounds(&mut writer);
        Case { name: format!("iteration_{number}"), steps: writer.steps }
    }

    pub fn ingredients(&self, numbers: &[u64]) -> Vec<Ingredients> {
        let available = self.available(&L::narrowed(&self.dialects, &self.without));
        let recipe = |number| self.recipe(&mut Random::new(self.seed, number), number, &available);
        let plans_slowly = L::iteration_shape(&self.dialects.main).plans_slowly;
        numbers.iter().map(|number| recipe(*number).ingredients(plans_slowly)).collect()
    }

    fn available(&self, dialect: &L::Dialect) -> Features<L> {
        match self.preset {
            Some(preset) => L::dialect_features(dialect) & &L::Feature::of_preset(preset),
            None => L::dialect_features(dialect).clone(),
        }
    }

    fn recipe(&self, random: &mut Random, number: u64, available: &Features<L>) -> Recipe<'_, L> {
        let manner = match self.preset {
            Some(_) => Manner::default(),
            None => Manner::draw(random, number, &self.oracles, self.corpus.entries()),
        };
        Recipe::draw(random, number, manner, [available, &self.focus])
    }

    fn setting(&self, random: &mut Random, number: u64) -> Setting<'_, L> {
        let dialect = L::narrowed(&self.dialects, &self.without);
        let recipe = self.recipe(random, number, &self.available(&dialect));
        let (sets_options, Recipe { features, manner }) = (recipe.sets_options(), recipe);
        let mut schema = L::GENERATE_SCHEMA(random, &dialect, features);
        if let Some(parent) = manner.parent.and_then(parent_of::<L>) {
            L::ADMIT(&mut schema, &parent);
        }
        Setting {
            schema,
            options: if sets_options {
                options::draw(random, L::options(&dialect))
            } else {
                Vec::new()
            },
            dialects: Dialects { main: Arc::new(dialect), against: self.dialects.against.clone() },
            whole_dialect: self.dialects.main.clone(),
            preset: self.preset,
            oracles: self.oracles.clone(),
            manner,
            corpus: self.corpus.entries(),
        }
    }
}

fn write_rounds<L: Lifecycle>(writer: &mut Writer<L>) {
    let (setting, shape) = (writer.setting, writer.setting.shape());
    let last = shape.graphs.saturating_sub(1);
    let provokes_errors = setting.has(&ERROR);
    let mut tasks = L::sample(writer).map(|it| Task::generate_all(writer.random, setting, &it));
    add_hazards(writer);
    let indexed_at = [None, Some(0), Some(last / 2)][writer.random.choice(&L::INDEX_TIMES)];

    writer.set_options();
    L::begin(writer, indexed_at.is_none(), last);
    for round in 0..=last {
        L::load(writer, round);
        if indexed_at == Some(round) {
            L::create_indexes(writer);
        }
        // The queries are grown on the first graph as it is.
        if round > 0 {
            L::update(writer);
        }
        let tasks = &*tasks
            .get_or_insert_with(|| Task::generate_all(writer.random, setting, &writer.store));
        // A slow planner caches no forced plan, so each is tried once, as soon as there are indexes.
        let forces_plans = !shape.changes_indexes_slowly || round == indexed_at.unwrap_or(0);
        let due = tasks.iter().filter(|task| forces_plans || *task.oracle != PLAN);
        let of_stage = |stage| due.clone().filter(move |task| task.stage() == stage);
        L::maintain(writer, round, last);
        writer.guard();
        if round == 0 && provokes_errors {
            L::add_failing_reads(writer);
        }
        for task in of_stage(Stage::Reads) {
            writer.run(task, task.bindings(&shape));
        }
        L::transact(writer, &Vec::from_iter(of_stage(Stage::Reads)), round);
        // Where these are slow they wait for the last round, unless there is nothing else to run.
        let are_all = of_stage(Stage::ChangesIndexes).count() == tasks.len();
        if round == last || are_all || !shape.changes_indexes_slowly {
            for task in of_stage(Stage::ChangesIndexes) {
                writer.run(task, 1);
            }
        }
        for task in of_stage(Stage::ChangesData) {
            L::restore(writer);
            writer.run(task, 1);
        }
    }
    // A write that wrongly succeeds spoils the graph, so these come last.
    if provokes_errors {
        L::add_failing_writes(writer);
    }
    L::end(writer, &tasks.unwrap_or_default());
}

/// Writes the checks that spoil the data, each on a database of its own that holds the sample graph.
/// What they damage may outlast the deletion of the data.
fn add_hazards<L: Lifecycle>(writer: &mut Writer<L>) {
    let setting = writer.setting;
    let has_indexes = !L::iteration_shape(writer.dialect()).changes_indexes_slowly;
    let oracles = setting.oracles.iter().filter(|it| it.stage == Stage::Spoils);
    for (oracle, at) in oracles.flat_map(|oracle| [oracle; HAZARDS]).zip(0..) {
        L::begin(writer, has_indexes && at == 0, 0);
        L::load(writer, 0);
        writer.guard();
        if let Some(task) = Task::generate(writer.random, setting, &writer.store, oracle) {
            writer.run(&task, 1);
        }
        writer.steps.push(Step::Reset);
        writer.store = Default::default();
    }
}
