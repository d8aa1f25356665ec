//! From a seed to a history. Each one has only some kinds of step, so that a common fault, which ends
//! a history, cannot hide the rare ones.

use gdbfuzz_case::{Ability, Case, Control, Step, Transaction};
use gdbfuzz_connectors::{AnyDialect, Server};
use gdbfuzz_generators::Random;
use gdbfuzz_language::{Judges, Language, stable_hash};
use strum::VariantArray;

use super::history::{Entry, History};
use super::model::Outcome;
use super::operation::{Column, End, MOST_KEYS, Operation, Read, Table};
use super::reads::Reader;
use super::weights::AgingWeight::*;
use super::writes::{Writer, Wrong};

/// The numbers of steps that a history is drawn from.
const LENGTHS: [usize; 7] = [12, 20, 30, 30, 60, 150, 600];
/// A history also ends once its checks have read so many times the elements that its store may hold.
const READS_PER_ELEMENT: usize = 120;
/// Below this many elements, everything is read back after every step.
const SMALL_STORE: usize = 1500;
/// A server that takes seconds to start is reopened at most so often in one history.
const SLOW_REOPENINGS: usize = 1;
/// The evaluator would take long over more.
const EVALUATOR_SIZES: [u32; 2] = [4, 8];

/// How large the stores of a series are.
#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    /// By the sizes in the engine's dialect.
    Engine,
    Evaluator,
}

/// What the histories for one server may do.
pub struct Aging {
    dialect: AnyDialect,
    sizes: Vec<u32>,
    abilities: Vec<Ability>,
    restarts_quickly: bool,
}

#[derive(Clone, Copy, PartialEq, VariantArray)]
enum Kind {
    Load,
    Link,
    Update,
    Delete,
    Fail,
    Transact,
    Index,
    Alter,
    Reopen,
}

impl Aging {
    /// The error says what the engine lacks.
    pub fn new(server: &dyn Server, scale: Scale) -> Result<Aging, &'static str> {
        use gdbfuzz_cypher::Feature::{Arithmetic, Create, Delete, Set, Unwind};
        let dialect = server.dialect();
        let can_write_in_bulk = dialect.cypher().is_none_or(|it| {
            [Arithmetic, Create, Delete, Set, Unwind].iter().all(|feature| it.has(*feature))
                && it.functions.contains("range")
        });
        if !can_write_in_bulk {
            return Err(
                "its dialect lacks one of UNWIND, range(), arithmetic, CREATE, SET and DELETE",
            );
        } else if scale == Scale::Evaluator && dialect.gremlin().is_some() {
            return Err("the evaluator of Gremlin has no loops");
        }
        let mut sizes = match scale {
            Scale::Engine => dialect.store().sizes.clone(),
            Scale::Evaluator => EVALUATOR_SIZES.into(),
        };
        sizes.sort_unstable();
        if sizes.first().is_none_or(|least| *least < 2)
            || sizes.iter().any(|it| i64::from(*it) > MOST_KEYS / 2)
        {
            return Err("the `store.sizes` of its dialect are not all from 2 to 262,144");
        }
        let abilities =
            [Ability::Transactions, Ability::Reopening, Ability::StoreCheck, Ability::Options];
        let abilities = abilities.into_iter().filter(|ability| server.can(*ability)).collect();
        Ok(Aging { dialect, sizes, abilities, restarts_quickly: server.restarts_quickly() })
    }

    /// Also gives the most elements that the store holds on the way.
    pub fn case(&self, seed: u64, language: &dyn Language) -> (Case, u64) {
        let length = Random::new(seed, 1).pick(&LENGTHS);
        self.case_of_length(seed, length, READS_PER_ELEMENT, language)
    }

    pub fn case_of_length(
        &self,
        seed: u64,
        length: usize,
        reads_per_element: usize,
        language: &dyn Language,
    ) -> (Case, u64) {
        let mut author = Author::new(self, seed, language);
        author.begin();
        let mut largest = 0;
        for _ in 0..length {
            author.step();
            largest = largest.max(author.history.model.size() as u64);
            if author.rows_read / author.writer.capacity.max(SMALL_STORE) > reads_per_element {
                break;
            }
        }
        author.end();
        (Case { name: format!("aging_{seed}"), steps: author.history.steps }, largest)
    }

    fn can(&self, ability: Ability) -> bool {
        self.abilities.contains(&ability)
    }
}

struct Author<'a> {
    aging: &'a Aging,
    language: &'a dyn Language,
    random: Random,
    history: History,
    writer: Writer,
    kinds: Vec<(u32, Kind)>,
    /// The chance of a checkpoint after a write, in percent.
    maintenance: usize,
    reopenings: usize,
    rows_read: usize,
}

impl<'a> Author<'a> {
    fn new(aging: &'a Aging, seed: u64, language: &'a dyn Language) -> Author<'a> {
        let mut random = Random::new(seed ^ stable_hash("aging"), 0);
        let mut kinds = Vec::new();
        for &kind in Kind::VARIANTS {
            let (is_possible, share) = match kind {
                Kind::Load | Kind::Link | Kind::Update | Kind::Delete => (true, 4),
                Kind::Fail | Kind::Index => (true, 2),
                Kind::Transact => (aging.can(Ability::Transactions), 3),
                Kind::Alter => (aging.dialect.cypher().is_some_and(|it| it.declares_tables()), 1),
                Kind::Reopen => {
                    let is_worth_it = aging.restarts_quickly || random.chance(SlowReopening);
                    (aging.can(Ability::Reopening) && is_worth_it, 1)
                }
            };
            if (random.chance(KindIsOn) && is_possible) || kind == Kind::Load {
                kinds.push((share, kind));
            }
        }
        let history = History::new(&aging.dialect);
        let has_links = kinds.iter().any(|(_, kind)| *kind == Kind::Link);
        let writer = Writer::new(&mut random, &aging.sizes, has_links, &history);
        let maintenance = random.pick(&[0, 15, 50, 100]);
        Author {
            aging,
            language,
            random,
            history,
            writer,
            kinds,
            maintenance,
            reopenings: 0,
            rows_read: 0,
        }
    }

    fn begin(&mut self) {
        // An option that needs a second server is not worth its start.
        let dialect = self.aging.dialect.cypher().filter(|_| self.aging.restarts_quickly);
        if self.aging.can(Ability::Options) && self.random.chance(SetOptions) {
            let options =
                Vec::from_iter(dialect.iter().flat_map(|it| &it.options).flat_map(|it| it.each()));
            self.history.steps.extend(self.random.choose(&options).cloned().map(Step::from));
        }
        for &table in &self.writer.tables {
            self.history
                .operate(&Operation::Declare { table, columns: self.writer.columns.clone() });
        }
        for table in self.writer.tables.clone().into_iter().filter(|table| table.holds_nodes()) {
            let load = self.writer.load(&mut self.random, &self.history.model, table);
            self.write(&load);
            self.maintain();
        }
    }

    fn end(&mut self) {
        self.check_all();
        if self.aging.can(Ability::StoreCheck) && self.random.chance(CheckStoreAtTheEnd) {
            self.history.steps.push(Control::CheckStore.into());
            self.check_all();
        }
    }

    fn step(&mut self) {
        let written = self.history.steps.len();
        match self.random.weighted(&self.kinds).unwrap_or(Kind::Load) {
            Kind::Transact => self.transact(),
            Kind::Reopen if self.aging.restarts_quickly || self.reopenings < SLOW_REOPENINGS => {
                self.reopenings += 1;
                self.history.steps.push(Control::Reopen.into());
                return self.check_all();
            }
            kind => {
                for operation in self.operations(kind) {
                    self.write(&operation);
                }
            }
        }
        if self.history.steps.len() > written {
            self.maintain();
        }
    }

    fn operations(&mut self, kind: Kind) -> Vec<Operation> {
        let (writer, random, model) = (&mut self.writer, &mut self.random, &self.history.model);
        let operation = match kind {
            Kind::Load | Kind::Link if writer.is_full(model) => writer.delete(random, model),
            Kind::Load => {
                let table = writer.node_table(random);
                Some(writer.load(random, model, table))
            }
            Kind::Link => writer.link(random, model),
            Kind::Update => writer.update(random, model),
            Kind::Delete => writer.delete(random, model),
            Kind::Fail => {
                let wrong = random.pick(Wrong::VARIANTS);
                writer.failing(random, model, wrong)
            }
            Kind::Index => {
                let scans = self.aging.dialect.store().constraints_scan;
                return writer.change_indexes(random, model, self.history.spelling.rules(), scans);
            }
            Kind::Alter => writer.alter(random, model),
            Kind::Transact | Kind::Reopen => None,
        };
        Vec::from_iter(operation)
    }

    fn transact(&mut self) {
        let is_of_schema = |kind: &Kind| matches!(kind, Kind::Index | Kind::Alter);
        let changes_schema = self.random.chance(SchemaTransaction);
        let mut kinds = self.kinds.clone();
        kinds.retain(|(_, kind)| !matches!(kind, Kind::Fail | Kind::Transact | Kind::Reopen));
        if !self.history.spelling.rules().declares_tables {
            kinds.retain(|(_, kind)| is_of_schema(kind) == changes_schema);
        }
        let (start, mut afterwards, mut has_written) =
            (self.history.steps.len(), Vec::new(), false);
        self.history.add(&Entry::Transaction(Transaction::Begin));
        for _ in 0..self.random.count(1, 4) {
            let Some(kind) = self.random.weighted(&kinds) else { break };
            for mut operation in self.operations(kind) {
                if let Operation::Load { is_bulk, .. } | Operation::Fan { is_bulk, .. } =
                    &mut operation
                {
                    *is_bulk = false;
                }
                if let Some(reads) = self.write(&operation) {
                    has_written = true;
                    afterwards.extend(reads);
                }
            }
        }
        let ending =
            if self.random.chance(RollBack) { Transaction::Rollback } else { Transaction::Commit };
        self.history.add(&Entry::Transaction(ending));
        if !has_written {
            return self.history.steps.truncate(start);
        }
        self.check(afterwards);
        self.check_all();
    }

    /// Adds a write and the checks after it. Gives those of the reads that are about this write alone.
    fn write(&mut self, operation: &Operation) -> Option<Vec<Read>> {
        let mut reads = self.reader().endangered(operation);
        let outcome = self.history.operate(operation)?;
        reads.extend(self.reader().around(operation));
        self.check(reads.clone());
        let (table, is_small) = (operation.table()?, self.history.model.size() < SMALL_STORE);
        if outcome == Outcome::Fails {
            self.check_all();
        } else if is_small || operation.changes_the_schema() || self.random.chance(CheckLargeStore)
        {
            let is_touched = |other: &Table| match operation {
                Operation::Delete { .. } => {
                    [End::Start, End::End].iter().any(|end| other.at(*end) == Some(table))
                }
                Operation::Sprout { .. } => table.at(End::End) == Some(*other),
                _ => false,
            };
            for other in
                self.writer.tables.clone().into_iter().filter(|it| *it == table || is_touched(it))
            {
                self.check_table(other);
            }
        }
        Some(reads)
    }

    fn maintain(&mut self) {
        let statements =
            self.aging.dialect.cypher().map(|it| it.maintenance.clone()).unwrap_or_default();
        if statements.is_empty() || self.random.count(1, 100) > self.maintenance {
            return;
        }
        // The first is the one that touches the store.
        let at = self.random.count(0, 4 * statements.len());
        self.history
            .operate(&Operation::Maintain(statements.get(at).unwrap_or(&statements[0]).clone()));
        if self.history.model.size() < SMALL_STORE || self.random.chance(CheckLargeStore) {
            self.check_all();
        }
    }

    fn reader(&mut self) -> Reader<'_> {
        Reader {
            random: &mut self.random,
            model: &self.history.model,
            columns: &self.writer.columns,
        }
    }

    fn check_all(&mut self) {
        for table in self.writer.tables.clone() {
            self.check_table(table);
        }
    }

    fn check_table(&mut self, table: Table) {
        let (mut reads, search) = (self.reader().whole(table), self.reader().any_search(table));
        reads.extend(search.clone());
        self.rows_read += self.history.model.elements(table).len();
        self.check(reads);
        let is_on_a_list =
            |read: &Read| read.filter.iter().any(|it| it.value.column == Column::List);
        if let Some(search) = search.filter(|it| table.holds_nodes() && !is_on_a_list(it))
            && !self.history.is_in_transaction()
        {
            self.ask_the_oracles(search);
        }
    }

    fn check(&mut self, reads: Vec<Read>) {
        for read in reads {
            let check = self.history.check(read);
            self.history.steps.extend(check.map(Step::from));
        }
    }

    fn ask_the_oracles(&mut self, search: Read) {
        if self.history.check(search.clone()).is_none() {
            return;
        }
        let Some(mut subject) = self.history.statement(&Operation::Read(search)) else { return };
        subject.operation = None;
        let checks = self.history.query_checks(subject, &Judges::Engine, self.language);
        self.history.steps.extend(self.random.choose(&checks).cloned().map(Step::from));
    }
}
