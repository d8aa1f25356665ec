//! The scripts that make and change a database that speaks Gremlin.

use gdbfuzz_case::Step;
use gdbfuzz_generators::gremlin::{failing, generate_graph, history};
use gdbfuzz_gremlin::ast::{Action, Change, Line, Script};
use gdbfuzz_gremlin::{Feature, Gremlin, evaluate, features_of, load};
use gdbfuzz_language::Options;
use gdbfuzz_oracles::gremlin::{CONSTRAINT, EMPTY_NEXT, WRITE};
use gdbfuzz_oracles::{ERROR, MODEL, Oracle, Rule};

use crate::plan::Lifecycle;
use crate::source::Prepared;
use crate::task::Task;
use crate::writer::Writer;

/// These hold of a graph only until the next one is loaded.
const OF_UPDATES: [Feature; 3] = [Feature::Update, Feature::Drop, Feature::Merge];
const OF_DATA: [Feature; 4] =
    [Feature::BoundaryValues, Feature::Schema, Feature::MultiProperties, Feature::Multiplicity];
/// So many writes try to break each constraint.
const REFUSED_WRITES: usize = 3;

impl Lifecycle for Gremlin {
    fn begin(writer: &mut Writer<Gremlin>, with_indexes: bool, _: usize) {
        let schema = &writer.setting.schema;
        writer.history = &schema.features & &OF_DATA.into();
        let indexes = if with_indexes { &schema.indexes[..] } else { &[] };
        if let Some(script) = load::schema(schema.declarations(), indexes) {
            writer.write(&script);
        }
    }

    fn load(writer: &mut Writer<Gremlin>, _: usize) {
        let graph = generate_graph(writer.random, &writer.setting.schema);
        writer.steps.push(Step::Clear);
        writer.store.clear();
        writer.history.retain(|feature| !OF_UPDATES.contains(feature));
        if let Some(script) = load::graph(&graph, &writer.setting.schema.cardinalities()) {
            writer.write(&script);
        }
    }

    fn create_indexes(writer: &mut Writer<Gremlin>) {
        if let Some(script) = load::schema(Vec::new(), &writer.setting.schema.indexes)
            && writer.write(&script)
        {
            writer.steps.push(Step::AwaitIndexes);
        }
    }

    fn update(writer: &mut Writer<Gremlin>) {
        let setting = writer.setting;
        for _ in 0..writer.update_count() {
            let update = history::update(writer.random, &setting.schema, &writer.store.graph);
            let Some(script) = update else { return };
            writer.history.extend(&features_of(&script) & &OF_UPDATES.into());
            if setting.has(&MODEL) {
                writer.check_script(&MODEL, &WRITE, script);
            } else {
                writer.write(&script);
            }
        }
    }

    fn maintain(writer: &mut Writer<Gremlin>, round: usize, last_round: usize) {
        let schema = &writer.setting.schema;
        if round == last_round / 2 && schema.has(Feature::Reindex) {
            writer.update_an_index(Action::Reindex);
        }
        if round == last_round && schema.has(Feature::DisableIndex) {
            writer.update_an_index(Action::DisableIndex);
        }
    }

    fn add_failing_reads(writer: &mut Writer<Gremlin>) {
        writer.check_script(&ERROR, &EMPTY_NEXT, failing::next_of_nothing());
    }

    fn add_failing_writes(writer: &mut Writer<Gremlin>) {
        let (schema, store) = (&writer.setting.schema, writer.store.clone());
        for _ in 0..REFUSED_WRITES {
            let mut scripts = vec![failing::surplus_edge(writer.random, schema, &store.graph)];
            for index in store.schema.indexes.iter().filter(|index| index.unique) {
                scripts.push(failing::duplicate(writer.random, schema, &store.graph, index));
            }
            for script in scripts.into_iter().flatten() {
                writer.check_script(&ERROR, &CONSTRAINT, script);
            }
        }
    }
}

impl Writer<'_, Gremlin> {
    /// Leaves out a write whose outcome the evaluator cannot tell, and says whether it was added.
    fn write(&mut self, script: &Script) -> bool {
        if let Ok(answer) = evaluate(script, &self.store, self.dialect(), Options::GENEROUS)
            && answer.open.undetermined.is_none()
            && let Some(store) = answer.store
        {
            self.store = store;
            self.steps.push(self.setting.dialects.writing(script).into());
            return true;
        }
        false
    }

    fn update_an_index(&mut self, action: Action) {
        let Some(index) = self.random.choose(&self.store.schema.indexes) else { return };
        let script = Line::Manage(vec![Change::Update(index.id(), action)]).into();
        if self.write(&script) {
            self.history.extend(features_of(&script));
            self.steps.push(Step::AwaitIndexes);
        }
    }

    fn check_script(&mut self, oracle: &'static Oracle, rule: &'static Rule<Gremlin>, it: Script) {
        self.run(&Task::new(oracle, rule, Prepared::new(it, self.dialect()).into()), 1);
    }
}
