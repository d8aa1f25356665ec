//! Runs case files as a regression suite, blesses them, and exports findings as tests.

mod bless;
mod collect;
mod export;
mod junit;
mod names;
mod observer;
mod report;
mod result;
mod skip;
mod worker;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Context;
use gdbfuzz_campaign::artifacts::Artifacts;
use gdbfuzz_campaign::exit::Exit;
use gdbfuzz_campaign::output::Output;
use gdbfuzz_campaign::session::Session;
use gdbfuzz_campaign::targets::EngineChoice;
use itertools::Itertools;

use report::Report;
use worker::Pool;

pub use collect::{Collection, Filter};
pub use export::export;

pub struct Settings {
    pub engines: EngineChoice,
    /// Whether the cases marked `-SLOW` run too.
    pub slow: bool,
    pub jobs: u16,
    pub fail_fast: bool,
    /// Whether the engine's answers are written into the files.
    pub bless: bool,
    pub junit: Option<PathBuf>,
    /// Where each case's artifacts are kept, if they are.
    pub output_dir: Option<PathBuf>,
}

/// Names the cases, and runs none.
pub fn list(output: &Output, collection: &Collection, runs_slow: bool) -> Exit {
    let report = Report::new(output, collection);
    let exit = report.unreadable_files();
    report.list(runs_slow);
    exit
}

pub fn run(
    session: &Session,
    collection: &Collection,
    settings: &Settings,
) -> anyhow::Result<Exit> {
    let began = Instant::now();
    let report = Report::new(&session.output, collection);
    let exit = report.unreadable_files();
    let artifacts = Artifacts::new(settings.output_dir.as_deref())?;
    // Before the run, so that a path which cannot be written does not cost one.
    settings.junit.iter().try_for_each(|path| junit::write(path, collection, &[]))?;

    let mut pools: Vec<Pool> = Vec::new();
    for file in &collection.files {
        let pool = Pool::new(settings, session, &artifacts, &report, file);
        let pool = pool.with_context(|| file.cases[0].1.place.path.display().to_string())?;
        match pools.iter_mut().find(|other| other.has_the_engines_of(&pool)) {
            Some(other) => other.absorb(pool),
            None => pools.push(pool),
        }
    }
    let ended: anyhow::Result<Vec<Exit>> = pools.into_iter().map(Pool::run).try_collect();

    let results = report.take_results();
    settings.junit.iter().try_for_each(|path| junit::write(path, collection, &results))?;
    let is_blessed = settings.bless && bless::write(&results, &collection.given, &report)?;
    let verdict = report.conclude(&results, began.elapsed(), is_blessed);
    Ok(ended?.into_iter().fold(exit.and(verdict), Exit::and))
}
