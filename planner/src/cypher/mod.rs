//! What Cypher adds to the plan.

mod generator;
mod lifecycle;
mod model;
mod transaction;

use std::sync::Arc;

use gdbfuzz_case::Check;
use gdbfuzz_cypher::{Cypher, Dialect, Store};
use gdbfuzz_generators::Random;
use gdbfuzz_generators::cypher::Schema;
use gdbfuzz_language::{Dialects, Language};
use gdbfuzz_oracles::{ORACLES, Oracle, PLAN, Stage};

use crate::setting::Setting;
use crate::task::Task;
use crate::tester::Tester;
use generator::{has_many_nodes, scans_once};

pub fn cypher_tester(main: Arc<Dialect>, against: Option<Arc<Dialect>>) -> Arc<dyn Language> {
    Arc::new(Tester::<Cypher>::new(Dialects { main, against }))
}

/// One check of each oracle that only reads, for a database that holds `store`. Their
/// queries are grown on `sample`, which is small.
pub fn reading_checks(
    random: &mut Random,
    dialect: Arc<Dialect>,
    schema: Schema,
    [sample, store]: [&Store; 2],
) -> Vec<Check> {
    let dialects = Dialects::<Cypher> { main: dialect.clone(), against: None };
    let reads = |oracle: &&Oracle| {
        oracle.stage == Stage::Reads && **oracle != PLAN && oracle.fits(&dialects)
    };
    let oracles = ORACLES.iter().filter(reads).collect();
    let (preset, manner, corpus, options) = Default::default();
    let setting = Setting {
        dialects,
        whole_dialect: dialect,
        schema,
        preset,
        oracles,
        manner,
        corpus,
        options,
    };
    let check = |oracle| {
        let task = Task::generate(random, &setting, sample, oracle)?;
        if has_many_nodes(store) && !scans_once(&task.query) {
            return None;
        }
        Some(task.finish(task.draft(&setting, store, &task.query.parameters)?).0)
    };
    setting.oracles.iter().copied().filter_map(check).filter(Check::only_reads).collect()
}
