//! Drafts a dialect by trying statements on an engine, and goes on learning while that is fuzzed.
//!
//! Only a refusal takes something out of a dialect. What the engine answers wrongly, fails on or
//! dies of stays in, so that fuzzing reports it.

mod catalogue;
mod departures;
mod draft;
mod errors;
mod grammar;
mod gremlin;
mod housekeeping;
mod learner;
mod prober;
mod procedures;
mod schema;
mod tables;
mod values;
mod wording;

use anyhow::{Context, ensure};
use gdbfuzz_connectors::{AnyDialect, Error, Target};
use gdbfuzz_cypher::Dialect;
use gdbfuzz_replay::{Executor, Settings};

pub use departures::explains;
pub use draft::Draft;
pub use learner::{Learner, Lesson};
use prober::Prober;
pub use prober::{LastAnswer, Unprobed};

/// What is probed. The rest of the draft is as the engine's dialect has it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Everything,
    Catalogue,
}

pub struct Probe<'a> {
    pub target: &'a Target,
    pub settings: Settings,
    pub is_verbose: bool,
}

impl Probe<'_> {
    /// Starts the engine under the dialect that it has.
    pub fn start(&self) -> anyhow::Result<Executor> {
        Executor::start(self.target, None, self.settings.clone())?.context("the probe was stopped")
    }

    /// `executor` is what `start` gave. Its engine is shut down at the end.
    pub fn draft(&self, executor: Executor, extent: Extent) -> anyhow::Result<Draft> {
        let (build, start) = (executor.server().build(), executor.server().dialect());
        let (dialect, notes, accepted) = match &start {
            AnyDialect::Cypher(start) => {
                let mut prober = Prober::new(executor, self.is_verbose, Dialect::clone(start));
                match extent {
                    Extent::Everything => prober = self.everything(prober)?,
                    Extent::Catalogue => catalogue(&mut prober)?,
                }
                prober.finish()
            }
            AnyDialect::Gremlin(start) => {
                let only_cypher = "only a dialect of Cypher has a catalogue";
                ensure!(extent == Extent::Everything, Error::Usage(only_cypher.into()));
                let mut prober = Prober::new(executor, self.is_verbose, (**start).clone());
                gremlin::probe(&mut prober)?;
                prober.finish()
            }
        };
        Ok(Draft { dialect, start, build, notes, accepted })
    }

    fn everything(&self, mut prober: Prober) -> anyhow::Result<Prober> {
        // With a way to list them, the indexes and constraints of a user's must be seen before any write.
        if housekeeping::probe(&mut prober)? {
            let target = self.target.with_dialect(prober.draft.clone().into());
            prober = prober.restarted(|| {
                Probe { target: &target, settings: self.settings.clone(), ..*self }.start()
            })?;
        }
        tables::detect(&mut prober)?;
        prober.check_that_it_stores_a_graph()?;
        errors::probe(&mut prober)?;
        tables::probe_types(&mut prober)?;
        grammar::probe(&mut prober)?;
        tables::probe_statements(&mut prober)?;
        values::probe(&mut prober)?;
        schema::probe(&mut prober)?;
        procedures::probe(&mut prober)?;
        departures::probe(&mut prober)?;
        Ok(prober)
    }
}

fn catalogue(prober: &mut Prober) -> anyhow::Result<()> {
    ensure!(
        prober.draft.housekeeping.functions.is_some(),
        Error::Usage(format!(
            "{} has no `housekeeping.functions`, the query that lists the engine's functions",
            prober.draft.name
        ))
    );
    catalogue::probe(prober)?;
    procedures::probe(prober)
}

pub fn parse_name(name: &str) -> Result<String, String> {
    let is_taken = gdbfuzz_connectors::built_in_dialects().iter().any(|it| it.name() == name);
    let is_free = gdbfuzz_language::is_dialect_name(name) && !is_taken;
    is_free.then(|| name.into()).ok_or("expected a new name such as mydb-1.2".into())
}
