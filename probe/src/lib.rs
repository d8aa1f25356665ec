//! `gdbfuzz probe`: drafts a dialect file by trying statements on an engine.
//!
//! Only a refusal takes something out of the draft. What the engine answers wrongly, fails on or
//! dies of stays in, so that fuzzing reports it.

mod catalogue;
mod departures;
mod errors;
mod grammar;
mod prober;
mod procedures;
mod schema;
mod values;

use anyhow::{Context, ensure};
use gdbfuzz_campaign::event::Event;
use gdbfuzz_campaign::exit::Usage;
use gdbfuzz_campaign::session::Session;
use gdbfuzz_campaign::targets::Targets;
use gdbfuzz_cypher::Dialect;
use gdbfuzz_language::write_dialect;
use gdbfuzz_replay::{Executor, Settings};
use itertools::Itertools;

use prober::Prober;

/// What is probed. The rest of the draft is as the engine's dialect has it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Everything,
    Catalogue,
}

/// Prints the draft of a dialect of this name for the main engine.
pub fn run(
    session: &Session,
    targets: &Targets,
    name: String,
    extent: Extent,
) -> anyhow::Result<()> {
    let target = &targets.main;
    let only_cypher = || Usage("probe drafts only dialects of Cypher".into());
    let base = target.built_in_dialect().cypher().ok_or_else(only_cypher)?;
    target.dialect().cypher().ok_or_else(only_cypher)?;
    let settings = Settings { timeout: targets.timeout(), stop: session.stop.clone() };
    let executor = Executor::start(target, None, settings)?.context("the probe was stopped")?;
    let build = executor.server().build();
    let start = executor.server().dialect().cypher().ok_or_else(only_cypher)?;
    ensure!(
        extent == Extent::Catalogue || !start.declares_tables(),
        Usage(format!(
            "probe cannot draft for an engine with declared tables: extend {}",
            start.name
        ))
    );
    ensure!(
        extent == Extent::Everything || start.housekeeping.functions.is_some(),
        Usage(format!(
            "{} has no `housekeeping.functions`, the query that lists the engine's functions",
            start.name
        ))
    );
    let draft = Dialect { name, ..Dialect::clone(&start) };
    let mut prober = Prober::new(executor, session.output.is_verbose(), draft);
    if extent == Extent::Everything {
        prober.check_that_it_stores_a_graph()?;
        errors::probe(&mut prober)?;
        grammar::probe(&mut prober)?;
        values::probe(&mut prober)?;
        schema::probe(&mut prober)?;
        procedures::probe(&mut prober)?;
        departures::probe(&mut prober)?;
    } else {
        catalogue::probe(&mut prober)?;
        procedures::probe(&mut prober)?;
    }
    let text = heading(&build, &prober.notes) + &write_dialect(&prober.draft, &base)?;
    let event = Event::Dialect { build: &build, notes: &prober.notes, text: &text };
    session.output.report(&event, text.trim_end());
    Ok(())
}

fn heading(build: &str, notes: &[String]) -> String {
    let mut lines = vec![
        format!("Drafted by `gdbfuzz probe` from {build}. Read it before you rely on it."),
        "Its departures are only observed: each run reports them until you document them.".into(),
    ];
    if !notes.is_empty() {
        lines.extend(["".into(), "Not modelled, so fuzzing may report it:".into()]);
        lines.extend(notes.iter().map(|note| format!("- {note}")));
    }
    let comment = |line: &String| format!("# {}", line.replace(char::is_control, " "));
    lines.iter().map(|line| comment(line).trim_end().to_owned() + "\n").join("")
}

pub fn parse_name(name: &str) -> Result<String, String> {
    let is_taken = gdbfuzz_connectors::built_in_dialects().iter().any(|it| it.name() == name);
    let is_free = gdbfuzz_language::is_dialect_name(name) && !is_taken;
    is_free.then(|| name.into()).ok_or("expected a new name such as mydb-1.2".into())
}
