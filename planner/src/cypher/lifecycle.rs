//! The statements that make and change a database that speaks Cypher.

use gdbfuzz_case::{Check, Control, Side, Statement, Step};
use gdbfuzz_cypher::ast::Query;
use gdbfuzz_cypher::{Cypher, Feature, Store, evaluate, features_of, load};
use gdbfuzz_generators::Random;
use gdbfuzz_generators::cypher::{copy, failing, graphs, history, tables};
use gdbfuzz_graph::{Graph, Parameters};
use gdbfuzz_language::Options;
use gdbfuzz_oracles::cypher::{COLUMN, INDEX, copy_check};
use gdbfuzz_oracles::{ERROR, Stage, Subject, source_of};

use super::generator::scans_once;
use super::transaction;
use crate::plan::Lifecycle;
use crate::task::Task;
use crate::weights::CypherPlanWeight::*;
use crate::writer::Writer;

/// An iteration has so many reads that must fail, and so many writes, if these attempts find them.
const FAILING_STATEMENTS: usize = 2;
const FAILING_ATTEMPTS: usize = 100;

impl Lifecycle for Cypher {
    fn sample(writer: &mut Writer<Cypher>) -> Option<Store> {
        let schema = &writer.setting.schema;
        let graph =
            graphs::as_stored(graphs::small(writer.random, schema), schema, writer.dialect());
        writer.history.loaded = graph.clone();
        let (indexes, tables) = (schema.indexes.clone(), schema.tables.clone());
        Some(Store { graph, indexes, tables, files: schema.files.clone() })
    }

    fn begin(writer: &mut Writer<Cypher>, with_indexes: bool, last_round: usize) {
        writer.history.drops_indexes = last_round > 1 && writer.random.chance(DropIndexes);
        if writer.setting.schema.has(Feature::Maintenance) {
            writer.history.maintained_at = Some(writer.random.count(0, last_round));
        }
        writer.declare_tables();
        writer.store.files = writer.setting.schema.files.clone();
        for (name, text) in writer.store.files.clone() {
            writer.steps.push(Control::File { name, text }.into());
        }
        if with_indexes {
            Self::create_indexes(writer);
        }
    }

    fn load(writer: &mut Writer<Cypher>, round: usize) {
        writer.load((round == 0).then(|| writer.history.loaded.clone()));
    }

    fn create_indexes(writer: &mut Writer<Cypher>) {
        let (dialect, indexes) = (writer.dialect(), &writer.setting.schema.indexes);
        writer.store.indexes = indexes.clone();
        writer.send_and_wait(indexes.iter().filter_map(|it| dialect.create_index(it)).collect());
    }

    fn update(writer: &mut Writer<Cypher>) {
        writer.disturb_storage();
        writer.migrate();
        let (dialect, schema) = (writer.dialect(), &writer.setting.schema);
        for _ in 0..writer.update_count() {
            let update = history::update(writer.random, dialect, schema, &writer.store.graph);
            if let Some((query, parameters)) = update {
                writer.change(&query, parameters);
            }
        }
    }

    fn maintain(writer: &mut Writer<Cypher>, round: usize, last_round: usize) {
        writer.disturb_storage();
        if round == last_round && writer.history.drops_indexes {
            writer.drop_indexes();
        }
        if writer.history.maintained_at == Some(round) {
            writer.send_maintenance();
        }
    }

    fn transact(writer: &mut Writer<Cypher>, reads: &[&Task<Cypher>], round: usize) {
        if writer.setting.schema.has(Feature::Transaction)
            && (round == 0 || writer.random.chance(TransactionInRound))
        {
            transaction::write(writer, reads);
        }
    }

    fn restore(writer: &mut Writer<Cypher>) {
        let size = |graph: &Graph| graph.nodes.len() + graph.relationships.len();
        let (now, loaded) = (size(&writer.store.graph), size(&writer.history.loaded));
        if now * 2 < loaded || now > loaded * 2 + 20 {
            writer.load(Some(writer.history.loaded.clone()));
            writer.guard();
        }
    }

    fn add_failing_reads(writer: &mut Writer<Cypher>) {
        writer.add_failing(|query| !query.writes());
    }

    fn add_failing_writes(writer: &mut Writer<Cypher>) {
        writer.add_failing(Query::writes);
    }

    /// A last graph is large enough to fill batches, and gets the reads that can afford it.
    fn end(writer: &mut Writer<Cypher>, tasks: &[Task<Cypher>]) {
        let schema = &writer.setting.schema;
        if schema.has(Feature::ColumnTypes) && writer.setting.has(&INDEX) {
            writer.add_other_types();
        }
        if !schema.has(Feature::ManyRows) {
            return;
        }
        writer.load(None);
        let many_nodes = history::bulk(writer.random, schema);
        writer.change(&many_nodes, Parameters::new());
        writer.disturb_storage();
        writer.guard();
        for task in tasks.iter().filter(|it| it.stage() == Stage::Reads && scans_once(&it.query)) {
            writer.run(task, task.bindings(&writer.setting.shape()));
        }
    }
}

impl Writer<'_, Cypher> {
    fn declare_tables(&mut self) {
        let side = match self.setting.dialects.against.as_ref().filter(|it| it.declares_tables()) {
            Some(_) if self.setting.whole_dialect.declares_tables() => Side::Both,
            Some(_) => Side::Against,
            None => Side::Main,
        };
        self.store.tables = self.setting.schema.tables.clone();
        for table in &self.store.tables {
            let statement = Statement::write(table.to_string(), Parameters::new());
            self.steps.push(Statement { side, ..statement }.into());
        }
    }

    /// Replaces the data with `graph`, or with a new one.
    fn load(&mut self, graph: Option<Graph>) {
        let schema = &self.setting.schema;
        let copies = schema.has(Feature::Copy) && self.random.chance(LoadByCopy);
        let graph = graph.unwrap_or_else(|| {
            let graph = graphs::any(self.random, schema);
            let graph = if copies { copy::with_awkward_text(self.random, graph) } else { graph };
            graphs::as_stored(graph, schema, self.dialect())
        });
        self.steps.push(Step::Clear);
        if copies && let Some(steps) = self.copying(&graph) {
            self.steps.extend(steps);
        } else if self.dialect().iteration.load_by_parameters {
            for (query, parameters) in load::by_parameters(&graph) {
                self.send_data(&query, parameters);
            }
        } else if let Some(query) = load::literal(&graph) {
            self.send_data(&query, Parameters::new());
        }
        (self.history.loaded, self.store.graph) = (graph.clone(), graph);
        self.history.upkeep.clear();
    }

    /// The steps that put `graph` into empty tables from files, if files can hold it.
    fn copying(&mut self, graph: &Graph) -> Option<Vec<Step>> {
        let (dialect, tables) = (self.dialect(), self.store.tables.clone());
        let (mut store, mut steps) = (Store { tables, ..Store::default() }, Vec::new());
        // Each file has a name of its own, so that all of them can stand beside a report.
        let loads = copy::loads(self.random, dialect, &store.tables, graph, self.steps.len())?;
        for copy::Load { copy, text } in loads {
            store.files.insert(copy.file.clone(), text.clone());
            store.graph = store.copied(&copy, dialect).ok()?;
            steps.push(Control::File { name: copy.file.clone(), text }.into());
            steps.push(if self.setting.has(&gdbfuzz_oracles::cypher::WRITE) {
                copy_check(&copy, &store.graph, dialect).into()
            } else {
                Statement::write(dialect.spell(&copy), Parameters::new()).into()
            });
        }
        Some(steps)
    }

    /// Leaves out a write that a constraint or the engine would refuse.
    pub(super) fn change(&mut self, query: &Query, parameters: Parameters) {
        let answer = evaluate(query, &self.store, &parameters, self.dialect(), Options::GENEROUS);
        if let Ok(answer) = answer
            && answer.open.undetermined.is_none()
            && !answer.open.may_fail
            && !self.dialect().refuses_a_part_of(query)
            && let Some(graph) = answer.graph
        {
            self.store.graph = graph;
            self.send_data(query, parameters);
        }
    }

    fn send_data(&mut self, query: &Query, parameters: Parameters) {
        let mut text = self.dialect().spell(query);
        if let Some(other) = &self.setting.dialects.against {
            text = other.spell(text);
        }
        let side = self.setting.dialects.every_side();
        self.steps.push(Statement { side, ..Statement::write(text, parameters) }.into());
    }

    /// Leaves out a migration that an index stands in the way of.
    fn migrate(&mut self) {
        if !self.setting.schema.has(Feature::AlterTable) || !self.random.chance(Migrate) {
            return;
        }
        let statements = tables::migration(self.random, &self.store.tables).unwrap_or_default();
        let (mut store, none) = (self.store.clone(), Parameters::new());
        let texts = Vec::from_iter(statements.iter().map(ToString::to_string));
        if texts
            .iter()
            .all(|text| store.run(text, &none, self.dialect(), Options::GENEROUS).is_ok())
        {
            self.store = store;
            self.history.upkeep.insert(Feature::AlterTable);
            self.steps
                .extend(texts.into_iter().map(|text| Statement::write(text, none.clone()).into()));
        }
    }

    /// Each of these checks makes a table of its own.
    fn add_other_types(&mut self) {
        let (setting, none) = (self.setting, Parameters::new());
        for site in 0..COLUMN.site_count(&Query::default()) {
            let Some(query) = tables::other_type_query(self.random, self.dialect()) else { return };
            let source =
                source_of::<Cypher>(&query, &[Feature::ColumnTypes].into(), self.dialect());
            let draft =
                COLUMN.apply(Subject::new(&setting.dialects, &self.store, &query, &none), site);
            let check = draft.map(|draft| draft.finish(INDEX.name, COLUMN.name, &source).0);
            self.steps.extend(check.map(Step::from));
        }
    }

    fn drop_indexes(&mut self) {
        let dialect = self.dialect();
        let dropped = Vec::from_iter(self.store.indexes.extract_if(.., |it| dialect.can_drop(it)));
        self.send_and_wait(dropped.iter().rev().filter_map(|it| dialect.drop_index(it)).collect());
    }

    fn send_maintenance(&mut self) {
        if let Some(statement) = self.random.choose(&self.dialect().maintenance) {
            self.history.upkeep.insert(Feature::Maintenance);
            self.send_and_wait(vec![statement.clone()]);
        }
    }

    /// An engine that can be reopened keeps new rows, checkpointed rows and changes to those each
    /// in a form of its own. So its histories have maintenance and reopening all through them.
    fn disturb_storage(&mut self) {
        let schema = &self.setting.schema;
        if !self.dialect().has(Feature::Reopen) {
            return;
        }
        if schema.has(Feature::Maintenance) && self.random.chance(MaintainBetweenWrites) {
            self.send_maintenance();
        }
        if schema.has(Feature::Reopen) && self.random.chance(ReopenBetweenWrites) {
            self.history.upkeep.insert(Feature::Reopen);
            self.steps.push(Control::Reopen.into());
        }
    }

    fn send_and_wait(&mut self, statements: Vec<String>) {
        if statements.is_empty() {
            return;
        }
        for text in statements {
            self.steps.push(Statement::write(text, Parameters::new()).into());
        }
        self.steps.push(Step::AwaitIndexes);
    }

    /// These draw from a stream of their own, so the rest of the iteration is the same without
    /// them.
    fn add_failing(&mut self, is_wanted: fn(&Query) -> bool) {
        let random = &mut self.random.aside();
        let checks = (0..FAILING_ATTEMPTS).filter_map(|_| self.failing_check(random, is_wanted));
        let checks = Vec::from_iter(checks.take(FAILING_STATEMENTS).map(Step::from));
        self.steps.extend(checks);
    }

    fn failing_check(&self, random: &mut Random, is_wanted: fn(&Query) -> bool) -> Option<Check> {
        let (setting, dialect) = (self.setting, self.dialect());
        let (query, parameters) = failing::statement(random, dialect, &setting.schema, &self.store)
            .filter(|(query, _)| is_wanted(query) && dialect.takes(query))?;
        let subject = Subject::new(&setting.dialects, &self.store, &query, &parameters);
        let source = source_of::<Cypher>(&query, &features_of(&query), dialect);
        ERROR
            .rules()
            .iter()
            .find_map(|rule| Some(rule.apply(subject, 0)?.finish(ERROR.name, rule.name, &source).0))
    }
}
